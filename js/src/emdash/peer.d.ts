/** As much of EmDash's types as compiling this folder takes. A site sees the real ones. */
declare module "emdash/astro" {
  export interface EmDashConfig {
    plugins?: { id: string; format?: string; storage?: Record<string, object> }[];
    sandboxRunner?: string;
  }
  export default function emdash(config?: EmDashConfig): { name: string; hooks: Record<string, unknown> };
}
