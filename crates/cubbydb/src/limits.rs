//! Every limit of size, count and depth. A call past one fails at once and changes nothing.

use crate::error::{Error, ErrorKind, Result};

const MIB: usize = 1024 * 1024;

/// UTF-8 bytes in an id or a key.
pub const KEY_BYTES: usize = 4096;
/// UTF-16 code units in the key of a call that uses revisions.
pub const VERSIONED_KEY_UNITS: usize = 1024;
/// Characters in a revision.
pub const REVISION_CHARS: usize = 128;
/// Bytes of JSON in a document or a value.
pub const DOCUMENT_BYTES: usize = 16 * MIB;
/// UTF-8 bytes in a value of the host's provider.
pub const VALUE_BYTES: usize = 16 * MIB;
/// Bytes of stored keys and values that one `get_many` or `entries` of the host's provider gives.
pub const READ_BYTES: usize = 64 * MIB;
/// Bytes in the name of an object on S3: the provider's prefix and the encoded key.
pub const S3_NAME_BYTES: usize = 1024;
/// Bytes of JSON in the value of a compare-and-set.
pub const COMPARE_AND_SET_BYTES: usize = MIB;
/// Bytes in a document and its id on D1, whose rows hold 2,000,000 bytes in all.
pub const D1_ROW_BYTES: usize = 1_999_000;
/// Fields in all the indexes of a collection together on D1, where those of a unique index count
/// three times. D1 limits the size of a compiled statement, and a write holds code for each.
pub const D1_INDEX_FIELDS: usize = 256;
/// How many times each field of an index on an array's elements counts towards that.
pub(crate) const D1_ELEMENTS_WEIGHT: usize = 8;
/// Levels of arrays and objects in a document.
pub const DOCUMENT_DEPTH: usize = 100;
/// Ids or items in one batch call.
pub const BATCH_ITEMS: usize = 100_000;
/// Values in one `in` filter.
pub const IN_VALUES: usize = 10_000;
/// Conditions in all the branches of a filter's `$or` together, and so also branches.
pub const OR_CONDITIONS: usize = 100;
/// Values in all the conditions of a filter that has an `$or`.
pub const FILTER_VALUES: usize = 100_000;
/// Bytes that one document repeats in an index on an array's elements and other fields: for each
/// element, 16 and the values of those fields.
pub const ELEMENT_BYTES: usize = 64 * MIB;
/// Paths in a collection's `search`.
pub const SEARCH_FIELDS: usize = 64;
/// UTF-8 bytes in the text of a search.
pub const SEARCH_BYTES: usize = 64 * 1024;
/// Different words in the text of a search.
pub const SEARCH_WORDS: usize = 1024;
/// Bytes of its index that one search reads: about 4 for each document that has each word.
pub const SEARCH_INDEX_BYTES: usize = 64 * MIB;
/// The UTF-8 bytes at the start of a word by which a search compares it.
pub const WORD_BYTES: usize = 128;
/// Bytes of JSON in the body of a queue's message.
pub const BODY_BYTES: usize = MIB;
/// A queue's `maxAttempts`.
pub const ATTEMPTS: usize = 1000;
/// Messages in one `receive`, whose higher `limit` is lowered to this, and receipts in one `ackMany`.
pub const RECEIVE_MESSAGES: usize = 1000;
/// The UTF-8 bytes that are kept of a message's error.
pub const ERROR_BYTES: usize = 2048;
/// Milliseconds that one call waits for a message or a change. A longer wait is shortened to this.
pub const WAIT_MS: usize = 60_000;
/// Bytes in a feed's cursor. It holds two snapshots at most, and a server has only so many transactions.
pub(crate) const FEED_CURSOR_BYTES: usize = MIB;
/// Steps in one atomic write.
pub const ATOMIC_STEPS: usize = 1000;
/// Bytes of JSON in the documents that the updates of one atomic write give back. Each has an equal share.
pub const ATOMIC_RESULT_BYTES: usize = 15 * MIB;
/// Groups in an aggregate.
pub const GROUPS: usize = 10_000;
/// Fields in each of an aggregate's four measures.
pub const MEASURE_FIELDS: usize = 16;
/// Fields in one filter, and in one update.
pub const CALL_FIELDS: usize = 256;
/// Documents in a page. A higher `limit` is lowered to this.
pub const PAGE_ITEMS: usize = 100;
/// Bytes of ids and JSON after which a page ends early. A page always holds one document.
pub const PAGE_BYTES: usize = 8 * MIB;
/// Collections and queues in a plugin.
pub const COLLECTIONS: usize = 256;
/// Indexes in a collection.
pub const INDEXES: usize = 64;
/// Distinct indexed fields in a collection.
pub const INDEXED_FIELDS: usize = 64;
/// Fields in one index, and fields to group by.
pub const INDEX_FIELDS: usize = 8;
/// Characters in a slug, and in each part of a scoped plugin id.
pub const SLUG_CHARS: usize = 64;
/// Characters in the name of a collection or of an indexed field, when a load first declares it.
pub const NAME_CHARS: usize = 128;
/// Bytes in a manifest file.
pub const MANIFEST_BYTES: usize = 8 * MIB;
/// Bytes in one line of a backup: a host's value in which every character is escaped twice, and more.
pub const BACKUP_LINE_BYTES: usize = 7 * VALUE_BYTES + MIB;
/// Bytes in one bridge message, either way.
pub const MESSAGE_BYTES: usize = 32 * MIB;
/// Bytes in the `id` of a JSON-RPC request.
pub const REQUEST_ID_BYTES: usize = 1024;
/// Calls in one JSON-RPC batch.
pub const MESSAGE_CALLS: usize = 1000;

/// Refuses `amount` when it is over `limit`. `what` reads like "bytes in an id".
pub(crate) fn check(amount: usize, limit: usize, what: &str) -> Result<()> {
    if amount > limit { Err(exceeded(limit, what)) } else { Ok(()) }
}

pub(crate) fn exceeded(limit: usize, what: &str) -> Error {
    let in_mib = match (limit / MIB, limit % MIB) {
        (mib @ 1.., 0) => format!(" ({mib} MiB)"),
        _ => String::new(),
    };
    Error::new(ErrorKind::LimitExceeded, format!("over the limit of {limit} {what}{in_mib}"))
}
