/** Why a site cannot run on CubbyDB. */

import { type ErrorCode, StorageError } from "../errors.js";

function refusal(code: ErrorCode, message: string, options?: { cause: unknown }): StorageError {
  return new StorageError(`cubbydb/emdash cannot start: ${message}`, { code, retryable: false }, options);
}

export const unsupported = (message: string): StorageError => refusal("STORAGE_UNSUPPORTED", message);
export const misconfigured = (message: string): StorageError => refusal("STORAGE_INVALID_CONFIG", message);
export const incomplete = (message: string): StorageError => refusal("STORAGE_FAILURE", message);

/** Runs a step of the start, and says which it was if it fails. */
export async function step<T>(failure: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    // A refused connection to a name with several addresses has only a code.
    const { message, code } = cause as NodeJS.ErrnoException;
    throw refusal(cause instanceof StorageError ? cause.code : "STORAGE_FAILURE", `${failure}: ${message || code}`, { cause });
  }
}

export const codeOf = (error: unknown): unknown => (error as { code?: unknown } | null)?.code;
