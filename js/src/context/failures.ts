/** Makes errors, from the wire's description or for a call that is refused before it is sent. */

import {
  type ErrorDetails,
  InvalidCursorError,
  StorageAccessError,
  StorageError,
  StorageQueryError,
  StorageQuotaError,
  StorageSerializationError,
  StorageUniqueError,
} from "../errors.js";

export interface WireError {
  message: string;
  data: ErrorDetails & { name: string };
}

const CLASSES: Record<string, typeof StorageError> = {
  InvalidCursorError,
  StorageAccessError,
  StorageQueryError,
  StorageQuotaError,
  StorageSerializationError,
  StorageUniqueError,
};

export function fromWire({ message, data: { name, ...details } }: WireError): Error {
  if (name === "TypeError") return Object.assign(new TypeError(message), details);
  return new (CLASSES[name] ?? StorageError)(message, details);
}

export function invalid(message: string): Error {
  return fromWire({ message, data: { name: "TypeError", code: "STORAGE_INVALID_ARGUMENT", retryable: false } });
}

export function overLimit(message: string): Error {
  return fromWire({ message, data: { name: "TypeError", code: "STORAGE_LIMIT_EXCEEDED", retryable: false } });
}
