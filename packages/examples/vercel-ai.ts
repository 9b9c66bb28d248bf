// node vercel-ai.ts "Send 5 USDC to alice", with OPENAI_BASE_URL, OPENAI_API_KEY and MODEL set.

import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport as Stdio } from "@ai-sdk/mcp/mcp-stdio";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, stepCountIs } from "ai";
import { mcpServer } from "fuin";

const { OPENAI_BASE_URL: baseURL = "", OPENAI_API_KEY: apiKey, MODEL = "" } = process.env;
const model = createOpenAICompatible({ name: "provider", baseURL, apiKey })(MODEL);
const fuin = await createMCPClient({ transport: new Stdio(mcpServer({ key: "bot" })) });
const tools = await fuin.tools();
const prompt = process.argv[2];
console.log((await generateText({ model, tools, prompt, stopWhen: stepCountIs(8) })).text);
await fuin.close();
