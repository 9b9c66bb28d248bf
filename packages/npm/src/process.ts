import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { type Failure, FuinError } from "./error.ts";
import { type Command, command, type Options } from "./options.ts";

/** A running `fuin`, which prints lines of JSON and stops when its input is closed. */
export class Process<Line> {
  /** Resolves with why it has ended. */
  readonly ended: Promise<Failure>;
  readonly #child: ChildProcessByStdio<Writable, Readable, null>;

  constructor({ command, args, env }: Command, onLine: (line: Line) => void) {
    // Ctrl-C is for this program to handle, which may still have a payment to finish.
    const detached = process.platform !== "win32";
    this.#child = spawn(command, ["--json", ...args], {
      env,
      detached,
      stdio: ["pipe", "pipe", "inherit"],
      windowsHide: true,
    });
    // A write fails only when the process has ended, which `ended` reports.
    this.#child.stdin.on("error", () => {});
    let cause: Failure | undefined;
    eachLine(this.#child.stdout, (text) => {
      try {
        const line = JSON.parse(text);
        if (line.error?.code && !line.jsonrpc) cause = line.error;
        else onLine(line);
      } catch {
        cause = { code: "Io", message: `${command} printed something that is not Fuin's JSON.` };
        this.#child.stdin.end();
      }
    });
    this.ended = new Promise((resolve) => {
      this.#child.on("error", (error) => {
        resolve({ code: "Io", message: `Cannot start ${command}: ${error.message}` });
      });
      this.#child.on("close", (status, signal) => {
        const message =
          `fuin has stopped (${signal ?? `status ${status}`}). If a payment was under way, ` +
          "connect again and repeat the call: it is paid only once.";
        resolve(cause ?? { code: "McpConnection", message });
      });
    });
  }

  get hasSucceeded(): boolean {
    return this.#child.exitCode === 0;
  }

  write(line: string): void {
    this.#child.stdin.write(`${line}\n`);
  }

  /** Says whether Node must keep running for it. */
  hold(isNeeded: boolean): void {
    // The pipes to a child are sockets.
    for (const handle of [this.#child, this.#child.stdout as Socket]) {
      if (isNeeded) handle.ref();
      else handle.unref();
    }
  }

  /** For when a connection to it broke, which is heard of a moment before its end is. */
  async throwIfStopped(): Promise<void> {
    const cause = await Promise.race([this.ended, setTimeout(250)]);
    if (cause) throw new FuinError(cause);
  }

  /** Lets it finish what it has begun. */
  async close(): Promise<void> {
    this.hold(true);
    this.#child.stdin.end();
    await this.ended;
  }
}

/** `readline` also splits at U+2028 and U+2029, which JSON's strings may hold. */
function eachLine(stream: Readable, onLine: (text: string) => void): void {
  let begun = "";
  stream.setEncoding("utf8").on("data", (chunk: string) => {
    const lines = chunk.split("\n");
    lines[0] = begun + lines[0];
    begun = lines.pop() ?? "";
    for (const line of lines) onLine(line);
  });
}

/** Starts a command, and waits for the first value that it prints. */
function start<Reply>(started: Command): Promise<[Reply, Process<Reply>]> {
  return new Promise((resolve, reject) => {
    const running: Process<Reply> = new Process(started, (line) => resolve([line, running]));
    running.ended.then((cause) => reject(new FuinError(cause)));
  });
}

/** Runs any `fuin` command, such as `["history"]`, and returns its JSON. */
export async function run<Reply = Record<string, unknown>>(
  args: readonly string[],
  options: Pick<Options, "home" | "url" | "vault" | "env"> = {},
): Promise<Reply> {
  let reply: Reply | undefined;
  const running = new Process<Reply>(command(args, options), (line) => {
    reply = line;
  });
  await running.close();
  if (reply === undefined || !running.hasSucceeded) throw new FuinError(await running.ended);
  return reply;
}

/** One of Fuin's loopback servers, started on first use. */
export class Server<Address> {
  readonly #command: Command;
  #started: Promise<[Address, Process<Address>]> | undefined;
  #isClosed = false;

  constructor(args: readonly string[], options: Options) {
    this.#command = command([...args, "--port=0", "--until-stdin-closes"], options);
  }

  /** Starts it again if it has stopped, so that nothing is sent to a port that it has given up. */
  async running(): Promise<[Address, Process<Address>]> {
    if (this.#isClosed) throw new FuinError(CLOSED);
    this.#started ??= this.#start();
    return this.#started;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const started = await this.#started?.catch(() => undefined);
    await started?.[1].close();
  }

  #start(): Promise<[Address, Process<Address>]> {
    const forget = () => {
      this.#started = undefined;
    };
    const started = start<Address>(this.#command);
    started.then(([, running]) => {
      running.hold(false);
      running.ended.then(forget);
    }, forget);
    return started;
  }
}

export const CLOSED: Failure = { code: "McpConnection", message: "This client has been closed." };
