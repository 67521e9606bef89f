//! Returns all of a queue's dead messages.

use super::Json;
use crate::error::Result;
use crate::limits;
use crate::plugin::Queue;

/// It takes as many as were dead at the start, since a worker may fail them again as fast as they return.
pub async fn requeue_all(queue: &Queue<Json>) -> Result<u64> {
    let mut left = usize::try_from(queue.stats().await?.dead).unwrap_or(usize::MAX);
    let mut requeued = 0;
    while left > 0 {
        let page = queue.dead(left.min(limits::PAGE_ITEMS), None).await?;
        requeued += queue.requeue(page.items.iter().map(|letter| &letter.id)).await?;
        left = if page.has_more { left.saturating_sub(page.items.len()) } else { 0 };
    }
    Ok(requeued)
}
