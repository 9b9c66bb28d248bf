/// <reference lib="esnext.disposable" preserve="true" />

export { binaryPath } from "./binary.ts";
export { Fuin } from "./client.ts";
export { FuinError } from "./error.ts";
export type { FetchOptions } from "./fetch.ts";
export type * from "./generated.ts";
export { type Command, mcpServer, type Options } from "./options.ts";
export { run } from "./process.ts";
export { type Limits, Sandbox } from "./sandbox.ts";
