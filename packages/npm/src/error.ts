import type { ErrorCode } from "./generated.ts";

/** An error as Fuin writes it in JSON. */
export interface Failure {
  code: string;
  message: string;
  signature?: string;
}

/** A refusal or a failure. Its message gives the cause, and what to do next. */
export class FuinError extends Error {
  override readonly name = "FuinError";
  /** One of Fuin's stable codes, or the name that another program or server gave. */
  readonly code: ErrorCode | (string & {});
  /** The transaction that was sent before the failure, if there was one. */
  readonly signature: string | undefined;

  constructor({ code, message, signature }: Failure) {
    super(message);
    this.code = code;
    this.signature = signature;
  }

  /** Whether `error` is a `FuinError` with one of these codes. A misspelt code does not compile. */
  static is<Code extends ErrorCode>(
    error: unknown,
    ...codes: [Code, ...Code[]]
  ): error is FuinError & { code: Code } {
    return error instanceof FuinError && codes.some((code) => code === error.code);
  }
}
