/** The errors that calls fail with. They are the same on every transport. */

export type ErrorCode =
  | "STORAGE_INVALID_ARGUMENT"
  | "STORAGE_LIMIT_EXCEEDED"
  | "STORAGE_FIELD_NOT_INDEXED"
  | "STORAGE_INVALID_CURSOR"
  | "STORAGE_ACCESS_DENIED"
  | "STORAGE_UNIQUE_VIOLATION"
  | "STORAGE_QUOTA_EXCEEDED"
  | "STORAGE_SERIALIZATION_FAILURE"
  | "STORAGE_UNAVAILABLE"
  | "STORAGE_OUTCOME_UNKNOWN"
  | "STORAGE_INVALID_MANIFEST"
  | "STORAGE_INVALID_CONFIG"
  | "STORAGE_UNSUPPORTED"
  | "STORAGE_CORRUPT"
  | "STORAGE_FAILURE";

/** What every error carries, the `TypeError` of a malformed call included. */
export interface ErrorDetails {
  readonly code: ErrorCode;
  /** Whether nothing was applied and the same call may succeed later. */
  readonly retryable: boolean;
  readonly sqlState?: string;
  readonly field?: string;
  readonly suggestion?: string;
  /** How long a server asks the caller to wait. */
  readonly retryAfterMs?: number;
}

/** A failure of storage. A malformed call or one past a limit is a `TypeError` instead. */
export class StorageError extends Error implements ErrorDetails {
  override name = "StorageError";
  declare readonly code: ErrorCode;
  declare readonly retryable: boolean;
  declare readonly sqlState?: string;
  declare readonly field?: string;
  declare readonly suggestion?: string;
  declare readonly retryAfterMs?: number;

  constructor(message: string, details: ErrorDetails, options?: { cause?: unknown }) {
    super(message, options);
    Object.assign(this, details);
  }
}

/** A filter or an order on a field that the manifest does not declare. */
export class StorageQueryError extends StorageError {
  override name = "StorageQueryError";
}

/** A damaged cursor, or one from another collection or order. */
export class InvalidCursorError extends StorageError {
  override name = "InvalidCursorError";
}

/** An undeclared collection, a method outside the scope, or a token that is not accepted. */
export class StorageAccessError extends StorageError {
  override name = "StorageAccessError";
}

/** Two documents would hold the same values in a unique index. */
export class StorageUniqueError extends StorageError {
  override name = "StorageUniqueError";
}

/** A write would take the plugin past its quota. */
export class StorageQuotaError extends StorageError {
  override name = "StorageQuotaError";
}

/** The database gave up on a write that raced with another. Nothing was applied. */
export class StorageSerializationError extends StorageError {
  override name = "StorageSerializationError";
}
