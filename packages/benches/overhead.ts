// Times each call through the client and as bare lines on a pipe, in turns, and prints the medians.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mcpServer, Sandbox } from "fuin";

const ROUNDS = 500;

await using sandbox = await Sandbox.create();
const bot = await sandbox.agent("bot", { budget: "100USD" });
const destination = await sandbox.wallet("alice");
const { command, args, env } = mcpServer({ ...sandbox.options, key: "bot" });
const bare = spawn(command, args, { env });

async function exchange(method: string, params: object): Promise<number> {
  const line = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method, params })}\n`;
  const start = performance.now();
  bare.stdin.write(line);
  const [reply] = await once(bare.stdout, "data");
  const time = performance.now() - start;
  if (reply.includes('"error"')) throw new Error(String(reply));
  return time;
}

const median = (times: number[]) => times.sort((a, b) => a - b)[times.length >> 1];
const clientInfo = { name: "bench", version: "1" };
await exchange("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });

const payment = { mint: "USDC", amount: "0.01 USDC", destination };
const calls = {
  "get-balance": () => ({}),
  "transfer-spl": () => ({ ...payment, idempotency_key: crypto.randomUUID() }),
};
for (const [name, given] of Object.entries(calls)) {
  const [piped, called]: number[][] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    piped.push(await exchange("tools/call", { name, arguments: given() }));
    const start = performance.now();
    await bot.call(name, given());
    called.push(performance.now() - start);
  }
  const times = [median(piped), median(called), median(called) - median(piped)];
  console.log(
    `| TypeScript | \`${name}\` | ${times.map((it) => `${it.toFixed(2)}ms`).join(" | ")} |`,
  );
}
bare.stdin.end();
await once(bare, "close");
