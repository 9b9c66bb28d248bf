// Each example, run as a program against a model that pays 5 USDC and then tries 50.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { Sandbox } from "fuin";

interface Chat {
  messages: { role: string; content: unknown }[];
  tools: { function: { name: string } }[];
}

/** The prompt is the recipient's name. The last answer repeats what the tool said last. */
function answer({ messages, tools }: Chat): object {
  assert.ok(tools.some((tool) => tool.function.name === "transfer-spl"));
  const destination = messages.find((message) => message.role === "user")?.content;
  const results = messages.filter((message) => message.role === "tool");
  const amount = ["5 USDC", "50 USDC"][results.length];
  if (!amount) {
    const content = JSON.stringify(results.at(-1)?.content);
    return { index: 0, finish_reason: "stop", message: { role: "assistant", content } };
  }
  const args = JSON.stringify({ mint: "USDC", amount, destination });
  const id = `call_${results.length}`;
  const call = { id, type: "function", function: { name: "transfer-spl", arguments: args } };
  const message = { role: "assistant", content: null, tool_calls: [call] };
  return { index: 0, finish_reason: "tool_calls", message };
}

const model = createServer(async (request, response) => {
  const choices = [answer((await json(request)) as Chat)];
  response.setHeader("content-type", "application/json");
  response.end(
    JSON.stringify({ id: "1", object: "chat.completion", created: 1, model: "m", choices }),
  );
});
await once(model.listen(0, "127.0.0.1"), "listening");
after(() => model.close());

async function example(sandbox: Sandbox, file: string, ...prompts: string[]): Promise<string> {
  const env = {
    ...sandbox.options.env,
    FUIN_HOME: sandbox.home,
    MODEL: "scripted",
    OPENAI_AGENTS_DISABLE_TRACING: "1",
    OPENAI_API_KEY: "none",
    OPENAI_BASE_URL: `http://127.0.0.1:${(model.address() as AddressInfo).port}/v1`,
  };
  const program = file.endsWith(".py") ? "python" : "node";
  return (await promisify(execFile)(program, [`examples/${file}`, ...prompts], { env })).stdout;
}

for (const file of ["vercel-ai.ts", "langchain_agent.py", "openai_agents.py"]) {
  test(`${file} pays, and its model reads the refusal`, async () => {
    await using sandbox = await Sandbox.create();
    await sandbox.agent("bot", { budget: "100USD", perDay: "20USD" });
    await sandbox.wallet("alice");

    assert.match(await example(sandbox, file, "alice"), /is over the daily cap/);
    assert.equal(await sandbox.balance("alice", "USDC"), "5");
  });
}

test("the orchestrator's workers keep to their budgets, and give back the rest", async () => {
  await using sandbox = await Sandbox.create();
  const bot = await sandbox.agent("bot", { budget: "100USD" });
  await Promise.all(["alice", "bob"].map((name) => sandbox.wallet(name)));

  const printed = await example(sandbox, "orchestrator.ts", "alice", "bob");

  assert.equal(printed.match(/\$3\.00 of \$8\.00 is left.*\n/g)?.length, 2, printed);
  assert.equal(await sandbox.balance("alice", "USDC"), "5");
  assert.equal(await sandbox.balance("bob", "USDC"), "5");
  assert.equal((await bot.getDelegateInfo()).remaining, "90");
});
