use std::path::PathBuf;

use fuin_agent::{Event, Model, Task, ToolResult, ToolSpec, Tools};
use fuin_mcp::{Outcome, Toolbox};
use fuin_session::{Result, Untrusted, Writes};
use serde_json::Value;

use crate::context::Context;

const EXAMPLES: &str = "\
Examples:
  export LLM_BASE_URL=http://localhost:11434/v1 LLM_MODEL=qwen3
  fuin agent --key bot \"Pay 5 USDC to shop, if the limits allow it\"
  fuin agent --key bot --writes none --trajectory run.json \"What can I still spend today?\"

Any OpenAI-compatible endpoint will do. Its key, if it needs one, is in LLM_API_KEY or a file.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// What the agent should do, in quotes
    goal: String,

    /// The agent's key: a name or a keypair file [default: DELEGATE_PRIVATE_KEY, or else read only]
    #[arg(long)]
    key: Option<String>,

    /// Toolsets to offer, or all [default: vault, intents, guard, x402 and any mounts]
    #[arg(long, value_name = "LIST", env = "FUIN_TOOLSETS")]
    tools: Option<String>,

    /// none, vault (only what the chain polices) or all
    #[arg(long, value_name = "MODE", default_value_t)]
    writes: Writes,

    /// The most replies that the model may give
    #[arg(long, value_name = "N", default_value_t = fuin_agent::DEFAULT_STEPS)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=200))]
    max_steps: u32,

    /// Save every step to this file as JSON, with secrets removed
    #[arg(long, value_name = "FILE")]
    trajectory: Option<PathBuf>,

    /// A file that holds the endpoint's API key [default: LLM_API_KEY, or LLM_API_KEY_FILE]
    #[arg(long, value_name = "FILE")]
    api_key_file: Option<PathBuf>,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let model = Model::from_environment(self.api_key_file.as_deref())?;
        let session = cx.session.with_key(self.key.as_deref())?.with_writes(self.writes);
        session.refuse_guardian_key()?;
        // A spinner would draw over the lines below.
        let toolbox = Toolbox::open(session.with_progress(|_| ()), self.tools.as_deref())?;
        let (goal, trajectory) = (&self.goal, self.trajectory.as_deref());
        let task = Task { goal, max_steps: self.max_steps, trajectory };
        let show = |event: Event| cx.output.note(line(event));
        cx.print(&fuin_agent::run(&session, &model, &InProcess(toolbox), task, &show)?)
    }
}

fn line(event: Event) -> String {
    let short = |text: &str| {
        let line = Untrusted::line(text.trim(), 300);
        format!("{}{}", line.as_str(), if line.is_truncated() { "…" } else { "" })
    };
    match event {
        Event::Said { step, text } => format!("{step:>2}. The model says: {}", short(text)),
        Event::Calling { step, tool, arguments } => {
            format!("{step:>2}. {}", short(&format!("{tool} {arguments}")))
        }
        Event::Answered { is_error, summary } => {
            format!("    {} {}", if is_error { "✗" } else { "✓" }, short(summary))
        }
    }
}

/// The MCP server's own tools, with no transport in between.
struct InProcess(Toolbox);

impl Tools for InProcess {
    fn list(&self) -> Vec<ToolSpec> {
        let specs = self.0.list().into_iter().map(|tool| ToolSpec {
            private: self.0.is_private(&tool.name),
            name: tool.name.into(),
            description: tool.description.unwrap_or_default().into(),
            parameters: Value::Object((*tool.input_schema).clone()),
        });
        specs.collect()
    }

    fn call(&self, name: &str, arguments: Value) -> ToolResult {
        let Outcome { is_error, text, data, .. } = self.0.call(name, arguments);
        ToolResult { is_error, text, data }
    }
}
