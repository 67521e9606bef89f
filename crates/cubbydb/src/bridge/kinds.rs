//! What a transport can know of a message before it is answered.

use super::{Bridge, envelope};

const READS: [&str; 10] = [
    "get",
    "getVersioned",
    "getMany",
    "list",
    "entries",
    "query",
    "search",
    "changes",
    "dead",
    "aggregate",
];
const SMALL_READS: [&str; 5] = ["stats", "describe", "exists", "explain", "count"];
const WRITES_WITH_DOCUMENTS: [&str; 5] = ["receive", "sendMany", "updateIf", "upsert", "atomic"];

impl Bridge {
    /// Whether a message may write, and whether its reply may hold documents. It is for the server.
    #[doc(hidden)]
    pub fn classify(message: &[u8]) -> (bool, bool) {
        let requests = match envelope::parse(message) {
            Ok(batch) if batch.get().starts_with('[') => envelope::batch(batch).unwrap_or_default(),
            request => request.into_iter().collect(),
        };
        let (mut writes, mut gives_documents) = (false, false);
        for request in requests.into_iter().filter_map(|json| envelope::request(json).ok()) {
            let name = request.method.rsplit('.').next().unwrap_or_default();
            writes |= !(READS.contains(&name) || SMALL_READS.contains(&name));
            gives_documents |= READS.contains(&name) || WRITES_WITH_DOCUMENTS.contains(&name);
        }
        (writes, gives_documents)
    }
}
