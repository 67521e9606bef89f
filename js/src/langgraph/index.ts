/** `cubbydb/langgraph`: LangGraph's checkpointer and long-term store, in a CubbyDB store. */

export { CubbySaver, type CubbySaverOptions } from "./saver/saver.js";
export { CubbyStore, type CubbyStoreOptions } from "./store/store.js";
