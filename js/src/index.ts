/** `cubbydb`: a store in this process, through the addon. */

export type { Retention, RetentionReport, RetentionTally } from "./addon/retention.js";
export * from "./addon/store.js";
export type { Additions, BackupReport, CheckProblem, CheckReport, PluginInfo, Stats, Usage } from "./addon/upkeep.js";
export * from "./portable.js";
