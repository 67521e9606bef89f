/** The parts of EmDash that this entry is handed. */

import type { Additions } from "../../addon/upkeep.js";
import type { StorageDeclaration } from "../../types.js";

export interface Declared {
  id: string;
  version: string;
  storage?: StorageDeclaration;
}

/** What `sqlite()`, `libsql()` and `postgres()` of `emdash/db` give. */
export interface DatabaseDescriptor {
  type: string;
  config: {
    url?: string;
    connectionString?: string;
    host?: string;
    port?: number;
    database?: string;
    user?: string;
    password?: string;
    ssl?: boolean | { rejectUnauthorized?: boolean };
  };
}

export interface Connection {
  executeQuery<Row>(query: { sql: string; parameters: unknown[] }): Promise<{ rows: Row[] }>;
}

/** Kysely's. */
interface Driver {
  init(): Promise<void>;
  acquireConnection(): Promise<Connection>;
  releaseConnection(connection: Connection): Promise<void>;
  destroy(): Promise<void>;
}

export interface Host {
  /** The setting `cubbydb.url`. */
  url: string | undefined;
  /** The setting `cubbydb.extend`. */
  extend: Record<string, Additions> | undefined;
  /** By id, the `storage` that the configuration has for each plugin in the standard format. */
  standard: Record<string, StorageDeclaration>;
  database: DatabaseDescriptor | undefined;
  createDialect(config: unknown): { createDriver(): Driver };
  /** Those that run in this process. */
  plugins(): Declared[];
  /** The sandboxed ones of the configuration. Those that an admin has installed come later. */
  sandboxedPlugins: Declared[];
}
