//! The workload: form submissions of about 400 bytes, with seven indexes.

use cubbydb::{Collection, Manifest, Store};
use serde::{Deserialize, Serialize};

use crate::Result;

/// How many submissions the workload has.
pub const DOCUMENTS: usize = 100_000;
/// A quarter of the submissions has each.
pub const STATUSES: [&str; 4] = ["approved", "new", "pending", "spam"];

/// One document.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Submission {
    pub form_id: String,
    pub status: String,
    pub created_at: String,
    pub score: i64,
    pub email: String,
    pub subject: String,
    pub message: String,
    pub review_count: i64,
}

/// Spreads consecutive numbers evenly, the same way in every run.
pub fn scatter(number: usize) -> usize {
    let mixed = (number as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((mixed ^ (mixed >> 31)).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 33) as usize
}

/// The id of submission `number`. Ids do not follow creation order.
pub fn id(number: usize) -> String {
    format!("sub_{:08x}{number:07}", scatter(number))
}

/// The submission that was created `number` seconds into the workload.
pub fn submission(number: usize) -> Submission {
    let random = scatter(number);
    let (day, hour, minute, second) =
        (1 + number / 86_400, number / 3600 % 24, number / 60 % 60, number % 60);
    Submission {
        form_id: format!("form-{:02}", random % 20),
        status: STATUSES[random / 20 % 4].to_owned(),
        created_at: format!("2026-01-{day:02}T{hour:02}:{minute:02}:{second:02}.000Z"),
        score: (random / 80 % 1000) as i64,
        email: format!("{random:08x}@example.com"),
        subject: format!("A question about order {number}"),
        message: "Could you tell me when this will be back in stock? ".repeat(4),
        review_count: 0,
    }
}

/// Ids and submissions for a range of numbers.
pub fn batch(numbers: std::ops::Range<usize>) -> Vec<(String, Submission)> {
    numbers.map(|number| (id(number), submission(number))).collect()
}

/// Loads the forms plugin under `id`, and gives its submissions.
pub async fn install(store: &Store, id: &str) -> Result<Collection<Submission>> {
    let manifest = Manifest::builder(id).collection("submissions", |mut collection| {
        for field in ["formId", "status", "createdAt", "score", "email"] {
            collection = collection.index([field]);
        }
        collection.index(["formId", "createdAt"]).index(["status", "createdAt"])
    });
    Ok(store.load(manifest.build()?).await?.collection("submissions")?)
}

/// Stores submission `number`.
pub async fn put(submissions: &Collection<Submission>, number: usize) -> Result {
    Ok(submissions.put(&id(number), &submission(number)).await?)
}

/// Stores the first `count` submissions.
pub async fn fill(submissions: &Collection<Submission>, count: usize) -> Result {
    import(submissions, count, submission).await
}

/// Stores what `document` makes of each number below `count`, under the ids of this workload.
pub async fn import<T: Serialize>(
    collection: &Collection<T>,
    count: usize,
    document: impl Fn(usize) -> T,
) -> Result {
    let mut import = collection.import().await?;
    for number in 0..count {
        import.put(number as u64, &id(number), &document(number)).await?;
    }
    import.commit().await?;
    Ok(())
}
