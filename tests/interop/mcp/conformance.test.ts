import { join } from "node:path";
import { test } from "node:test";
import { Fuin } from "./fuin.ts";

// The other scenarios call the suite's own `test_*` tools, or need prompts, resources, logging,
// completions or tasks, which Fuin does not declare.
const SCENARIOS = [
  "server-initialize",
  "server-session-lifecycle",
  "server-stateless",
  "server-sse-multiple-streams",
  "ping",
  "tools-list",
  "caching",
  "dns-rebinding-protection",
  "http-header-validation",
  "input-required-result-unsupported-methods",
];

test("the official conformance suite", async (t) => {
  const fuin = new Fuin(t);
  // The suite cannot send a token.
  const url = await fuin.host("--no-auth", "--key", "bot");
  const excused = join(import.meta.dirname, "not-applicable.yml");
  for (const scenario of SCENARIOS) {
    await t.test(scenario, async () => {
      const words = [
        "server",
        "--url",
        url,
        "--scenario",
        scenario,
        "--expected-failures",
        excused,
      ];
      await fuin.tool("conformance", words);
    });
  }
});
