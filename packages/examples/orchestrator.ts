// node orchestrator.ts "Send 5 USDC to alice" "Send 5 USDC to bob", set up as for vercel-ai.ts.
// Each task gets a worker with $8 of bot's budget. bot's grant comes from `fuin intent sign`.

import { createMCPClient, type MCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport as Stdio } from "@ai-sdk/mcp/mcp-stdio";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, stepCountIs } from "ai";
import { Fuin, mcpServer } from "fuin";

const { OPENAI_BASE_URL: baseURL = "", OPENAI_API_KEY: apiKey, MODEL = "" } = process.env;
const model = createOpenAICompatible({ name: "provider", baseURL, apiKey })(MODEL);
const boss = await Fuin.connect({ key: "bot" });

async function work(prompt: string): Promise<void> {
  const name = `worker-${crypto.randomUUID().slice(0, 8)}`;
  const grant = await boss.deriveChildIntent({
    child_actor: name,
    budget: "8USD",
    expires_in: "1h",
  });
  let worker: MCPClient | undefined;
  try {
    worker = await createMCPClient({ transport: new Stdio(mcpServer({ key: name })) });
    const tools = await worker.tools();
    console.log((await generateText({ model, tools, prompt, stopWhen: stepCountIs(8) })).text);
  } finally {
    await worker?.close();
    await boss.revokeIntent({ pda: grant.address }); // what it did not spend comes back
  }
}

// One failure must not end the program while other workers still hold budgets.
const outcomes = await Promise.allSettled(process.argv.slice(2).map(work));
for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
