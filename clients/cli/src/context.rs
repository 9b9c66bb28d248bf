//! What a command is given to work with.

use std::{
    fmt::Display,
    io::{self, IsTerminal},
    path::Path,
    time::Duration,
};

use fuin_session::{Code, Error, Operator, Progress, Result, Writes, text::printable};
use indicatif::ProgressBar;
use serde::Serialize;

use crate::output::Output;

pub struct Context {
    /// The person at the terminal. A server or a model gets only a session of theirs.
    pub session: Operator,
    pub output: Output,
    spinner: ProgressBar,
}

impl Context {
    pub fn new(operator: Operator, output: Output) -> Self {
        // It draws on stderr, only on a terminal, and only once an operation reports a step.
        let spinner = if output.json { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
        let shown = spinner.clone();
        let show = move |step: Progress| {
            let count = step.total.map(|total| format!("[{}/{total}] ", step.done));
            shown.set_message(count.unwrap_or_default() + &printable(&step.message));
            if !shown.is_hidden() {
                shown.enable_steady_tick(Duration::from_millis(120));
            }
        };
        let session = operator.configured(|it| it.with_writes(Writes::All).with_progress(show));
        Self { session, output, spinner }
    }

    /// Prints a reply: its JSON under `--json`, and otherwise its own short text.
    pub fn print(&self, reply: &(impl Serialize + Display)) -> Result<()> {
        self.print_as(reply, reply)
    }

    /// Prints a reply with other text, such as a [`table`](crate::output::table).
    pub fn print_as(&self, reply: &impl Serialize, text: impl Display) -> Result<()> {
        self.spinner.finish_and_clear();
        self.output.reply(reply, text)
    }

    pub fn refuse_two_formats(&self, csv: bool) -> Result<()> {
        if csv && self.output.json {
            Err(Error::invalid("Choose --csv or --json."))
        } else {
            Ok(())
        }
    }

    /// The folder that was named, such as a hosted user's, or else the operator's own.
    pub fn folder<'a>(&'a self, named: Option<&'a Path>) -> Result<&'a Path> {
        match named {
            Some(folder) if !folder.is_dir() => Err(Error::io(folder, "no such folder.")),
            named => Ok(named.unwrap_or(self.session.folder())),
        }
    }

    /// Shows what is about to happen and waits for a yes, unless `--yes` gave it already.
    pub fn confirm(&self, what: impl Display, yes: bool) -> Result<()> {
        if !yes && !io::stdin().is_terminal() {
            let message = format!("{what}\nThere is no terminal to ask on. Add --yes to go ahead.");
            return Err(Error::new(Code::ConfirmationNeeded, message));
        }
        self.output.note(&what);
        if yes {
            return Ok(());
        }
        self.output.note(format!("Go ahead on {}? [y/N]", self.session.cluster()));
        let answer = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
        match answer.trim().to_lowercase().as_str() {
            "y" | "yes" => Ok(()),
            _ => Err(Error::new(Code::Cancelled, "Cancelled. Nothing was changed.")),
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}
