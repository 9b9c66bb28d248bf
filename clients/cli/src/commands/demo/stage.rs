use std::{
    env,
    fmt::Display,
    path::Path,
    process::{Command, Stdio},
};

use fuin_mcp::{Client, Outcome};
use fuin_session::{Code, Error, Result};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::output::Output;

/// The throwaway home, and the means to act in it and tell what happened.
pub struct Stage {
    home: TempDir,
    output: Output,
    acts: usize,
    steps: Vec<Value>,
}

impl Stage {
    pub fn new(output: &Output) -> Result<Self> {
        let home = tempfile::tempdir().map_err(|cause| Error::io(&env::temp_dir(), cause))?;
        let mut output = output.clone();
        output.cluster = Some("sandbox".into());
        Ok(Self { home, output, acts: 0, steps: Vec::new() })
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn act(&mut self, title: &str) -> Result<()> {
        self.acts += 1;
        let title = format!("{}. {title}", self.acts);
        self.say(format!("\n\n{title}\n{}", "─".repeat(title.chars().count())))
    }

    pub fn say(&self, text: impl Display) -> Result<()> {
        if self.output.json { Ok(()) } else { self.output.raw(&format!("{text}\n")) }
    }

    /// Narration that opens a step.
    pub fn step(&self, text: &str) -> Result<()> {
        self.say(format!("\n{text}"))
    }

    /// Shows and runs a command of the guardian's, and returns its JSON.
    pub fn run(&mut self, line: &str) -> Result<Value> {
        self.say(format!("  $ fuin {line}"))?;
        let reply = self.quietly(line)?;
        self.steps.push(json!({ "command": line, "result": reply }));
        Ok(reply)
    }

    /// Shows and runs a command, and shows what it prints.
    pub fn show(&self, line: &str) -> Result<()> {
        let printed = self.execute(line)?;
        self.say(format!("  $ fuin {line}"))?;
        self.result(printed.trim_end().trim_end_matches("Cluster: sandbox"))
    }

    /// Shows text under the command or call that it came from.
    pub fn result(&self, text: &str) -> Result<()> {
        text.lines().try_for_each(|line| self.say(format!("    {line}")))
    }

    /// Starts the MCP server with these options, as an agent's client would.
    pub fn agent(&self, options: &str) -> Result<Client> {
        let line = format!("mcp {options}");
        self.say(format!("  $ fuin {line}"))?;
        Client::spawn(&mut self.command(&line)?).map_err(failed)
    }

    /// Calls a tool that must succeed, and returns its result.
    pub fn allowed(&mut self, agent: &mut Client, tool: &str, arguments: Value) -> Result<Value> {
        match self.call(agent, tool, arguments)? {
            outcome if outcome.is_error => {
                Err(failed(format!("{tool} was refused: {}", outcome.text)))
            }
            outcome => Ok(outcome.data),
        }
    }

    /// Calls a tool that must be refused with `code`.
    pub fn refused(
        &mut self,
        agent: &mut Client,
        tool: &str,
        arguments: Value,
        code: &str,
    ) -> Result<()> {
        match self.call(agent, tool, arguments)? {
            outcome if outcome.code() == Some(code) => Ok(()),
            outcome => {
                Err(failed(format!("{tool} should be refused with {code}: {}", outcome.text)))
            }
        }
    }

    /// Checks on the chain that `owner` holds exactly `amount` of `asset`.
    pub fn holds(&self, owner: &str, amount: &str, asset: &str) -> Result<()> {
        let found = self.quietly(&format!("balance {owner} --asset {asset}"))?;
        match text(&found, "amount")? {
            held if held == amount => Ok(()),
            held => Err(failed(format!("{owner} holds {held} {asset}, not {amount}."))),
        }
    }

    pub fn finish(self, closing: &str) -> Result<()> {
        self.output.reply(&json!({ "steps": self.steps }), format!("\n\n{closing}"))
    }

    /// Runs a command without showing it, and returns its JSON.
    pub fn quietly(&self, line: &str) -> Result<Value> {
        serde_json::from_str(&self.execute(&format!("{line} --json"))?).map_err(failed)
    }

    fn call(&mut self, agent: &mut Client, tool: &str, arguments: Value) -> Result<Outcome> {
        self.say(format!("  → {tool} {arguments}"))?;
        let outcome = agent.call(tool, arguments.clone()).map_err(failed)?;
        let told = outcome
            .text
            .trim_start_matches("[sandbox] ")
            .lines()
            .filter(|line| !line.starts_with("Signature: "));
        let mark = if outcome.is_error { '✗' } else { '✓' };
        self.result(&format!("{mark} {}", told.collect::<Vec<_>>().join("\n  ")))?;
        self.steps.push(json!({ "tool": tool, "arguments": arguments, "result": outcome.data }));
        Ok(outcome)
    }

    fn execute(&self, line: &str) -> Result<String> {
        let ran = self.command(line)?.stdin(Stdio::null()).output().map_err(failed)?;
        let printed = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into_owned();
        if ran.status.success() {
            Ok(printed)
        } else {
            Err(failed(format!("`fuin {line}`: {printed}")))
        }
    }

    /// No variable of the user's gets through, so the tour can reach no real cluster or key.
    fn command(&self, line: &str) -> Result<Command> {
        let mut command = Command::new(env::current_exe().map_err(failed)?);
        command.args(line.split_whitespace()).env_clear().env("FUIN_HOME", self.home.path());
        command.envs(env::var_os("SYSTEMROOT").map(|root| ("SYSTEMROOT", root)));
        Ok(command)
    }
}

/// A string field of a result.
pub fn text<'a>(result: &'a Value, field: &str) -> Result<&'a str> {
    result[field].as_str().ok_or_else(|| failed(format!("No `{field}` in {result}")))
}

pub fn failed(cause: impl Display) -> Error {
    Error::new(Code::DemoFailed, format!("The demo went wrong. {cause}"))
}
