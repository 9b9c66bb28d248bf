#!/usr/bin/env node
// The `fuin` command: runs this platform's binary, and ends as it does.

import { spawn } from "node:child_process";
import { constants } from "node:os";
import { binaryPath } from "./binary.ts";

function fail(error: unknown): never {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
}

try {
  const child = spawn(binaryPath(), process.argv.slice(2), { stdio: "inherit" });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    // On Windows the console signals the child too, and `kill` would give it no time to finish.
    process.on(signal, () => process.platform === "win32" || child.kill(signal));
  }
  child.on("error", fail);
  child.on("exit", (status, signal) => {
    process.exit(signal ? 128 + constants.signals[signal] : status);
  });
} catch (error) {
  fail(error);
}
