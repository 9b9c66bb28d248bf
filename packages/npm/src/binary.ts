import { createRequire } from "node:module";
import { FuinError } from "./error.ts";

/** The `fuin` executable: `FUIN_BIN`, or else the one in this platform's package. */
export function binaryPath(): string {
  if (process.env.FUIN_BIN) return process.env.FUIN_BIN;
  const name = `@fuin/${process.platform}-${process.arch}`;
  const file = process.platform === "win32" ? "fuin.exe" : "fuin";
  try {
    return createRequire(import.meta.url).resolve(`${name}/${file}`);
  } catch {
    const message =
      `Fuin's binary is in the package ${name}, which is not installed. Install it too, ` +
      "or set FUIN_BIN to the path of a fuin that you built.";
    throw new FuinError({ code: "Io", message });
  }
}
