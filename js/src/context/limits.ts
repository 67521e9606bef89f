/** The limits that JavaScript has to know. The engine enforces them, and `limits.rs` has each under the same name. */

const MIB = 1024 * 1024;

/** UTF-8 bytes in an id or a key. */
export const KEY_BYTES = 4096;
/** Documents in a page. */
export const PAGE_ITEMS = 100;
/** Bytes in one bridge message. */
export const MESSAGE_BYTES = 32 * MIB;
/** Steps in one `atomic`. */
export const ATOMIC_STEPS = 1000;
/** Bytes in the documents that the updates of one `atomic` give back. Each has an equal share. */
export const ATOMIC_RESULT_BYTES = 15 * MIB;
/** Messages in one `receive`, and receipts in one `ackMany`. */
export const RECEIVE_MESSAGES = 1000;
/** The UTF-8 bytes that are kept of a message's error. */
export const ERROR_BYTES = 2048;
/** Milliseconds that one call waits for a message or a change. */
export const WAIT_MS = 60_000;
