//! Lets a request in: its token is valid, and within its rate.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cubbydb::{Bridge, Result, Store};
use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use parking_lot::RwLock;
use tokio::sync::Mutex;

use crate::budget::Budget;
use crate::options::Options;
use crate::places::Places;
use crate::refusal::Refusal;
use crate::tokens::{self, Hash, TokenInfo, Tokens};

/// How long the database's word on a token and on its plugin's manifest is taken to hold.
const TRUSTED_FOR: Duration = Duration::from_secs(1);
/// A token that has been idle for this long is dropped from memory.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(60);

pub(crate) struct Access {
    store: Store,
    tokens: Tokens,
    options: Options,
    budget: Arc<Budget>,
    /// Only valid tokens come in here, so a stranger cannot make it grow.
    holders: RwLock<HashMap<Hash, Arc<Holder>>>,
}

/// A token that has been valid.
pub(crate) struct Holder {
    pub(crate) info: TokenInfo,
    pub(crate) places: Places,
    pub(crate) budget: Arc<Budget>,
    limiter: Option<DefaultDirectRateLimiter>,
    /// The bridge, and when the database was asked for it. One request asks again for all.
    checked: Mutex<Option<(Bridge, Instant)>>,
    standing: Mutex<Standing>,
    /// Held by the waiting call that keeps checking the token.
    lookout: Mutex<()>,
}

/// The database's last word on a token.
enum Standing {
    ValidAt(Instant),
    Revoked,
}

impl Access {
    pub(crate) async fn new(store: &Store, options: Options) -> Result<Self> {
        let tokens = Tokens::open(store).await?;
        let budget = Budget::new(options.max_buffered);
        Ok(Self { store: store.clone(), tokens, options, budget, holders: RwLock::default() })
    }

    pub(crate) async fn identify(&self, token: &str) -> Result<Arc<Holder>, Refusal> {
        let hash = tokens::hash(token);
        if let Some(holder) = self.holders.read().get(&hash) {
            return Ok(Arc::clone(holder));
        }
        let standing = Mutex::new(Standing::ValidAt(Instant::now()));
        let info = self.tokens.verify(token).await?.ok_or(Refusal::UnknownToken)?;
        let limiter =
            self.options.rate_limit.map(|rate| RateLimiter::direct(Quota::per_second(rate)));
        let mut holders = self.holders.write();
        holders.retain(|_, holder| Arc::strong_count(holder) > 1 || !holder.is_idle());
        let (places, budget) = (Places::among(self.options.max_connections), self.budget.share());
        let (checked, lookout) = (Mutex::default(), Mutex::default());
        let holder = Holder { info, places, budget, limiter, checked, standing, lookout };
        Ok(Arc::clone(holders.entry(hash).or_insert(Arc::new(holder))))
    }

    /// Counts a request. While the database cannot be asked, nobody is let in.
    pub(crate) async fn admit(&self, holder: &Holder, token: &str) -> Result<Bridge, Refusal> {
        let (bridge, _) = self.check(holder, token).await?;
        if let Some(limiter) = &holder.limiter {
            let wait = limiter.check().map_err(|until| until.wait_time_from(limiter.clock().now()));
            wait.map_err(Refusal::TooFast)?;
        }
        Ok(bridge)
    }

    /// Ready once the token is revoked or its plugin is gone. One of its waiting calls looks for all.
    pub(crate) async fn lost(&self, holder: &Holder, token: &str) -> Refusal {
        let _turn = holder.lookout.lock().await;
        loop {
            let checked = match self.check(holder, token).await {
                Ok((_, at)) => at,
                Err(refusal) if refusal.is_passing() => Instant::now(),
                Err(refusal) => return refusal,
            };
            tokio::time::sleep_until((checked + TRUSTED_FOR).into()).await;
        }
    }

    /// Fails unless the database has vouched for the token after `since`.
    pub(crate) async fn verify(
        &self,
        holder: &Holder,
        token: &str,
        since: Instant,
    ) -> Result<(), Refusal> {
        let mut standing = holder.standing.lock().await;
        match *standing {
            Standing::Revoked => return Err(Refusal::UnknownToken),
            Standing::ValidAt(at) if at > since => return Ok(()),
            Standing::ValidAt(_) => {}
        }
        let asked = Instant::now();
        if self.tokens.verify(token).await?.is_none() {
            *standing = Standing::Revoked;
            self.holders.write().remove(&tokens::hash(token));
            return Err(Refusal::UnknownToken);
        }
        *standing = Standing::ValidAt(asked);
        Ok(())
    }

    /// The token's bridge, and when the database was asked for it.
    async fn check(&self, holder: &Holder, token: &str) -> Result<(Bridge, Instant), Refusal> {
        let mut checked = holder.checked.lock().await;
        if let Some(recent) = checked.as_ref().filter(|(_, at)| at.elapsed() < TRUSTED_FOR) {
            return Ok(recent.clone());
        }
        let asked = Instant::now();
        self.verify(holder, token, asked).await?;
        Ok(checked.insert((holder.info.scope.bridge(&self.store).await?, asked)).clone())
    }
}

impl Holder {
    fn is_idle(&self) -> bool {
        self.checked.try_lock().is_ok_and(|checked| {
            checked.as_ref().is_none_or(|(_, at)| at.elapsed() > FORGOTTEN_AFTER)
        })
    }
}
