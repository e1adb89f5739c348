export { Client, type ClientOptions } from "./client.js";
export { CcsError, ConnectionError } from "./errors.js";
export type { CallOptions } from "./methods.js";
export type * from "./types.js";
