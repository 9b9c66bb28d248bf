//! Everything that the CLI prints passes through here, and loses its terminal controls on the way.

use std::{
    fmt::Display,
    io::{self, Write},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use comfy_table::{Table, presets};
use fuin_session::{
    Code, Dollars, Error, Network, Result,
    text::{escaped, printable},
};
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone)]
pub struct Output {
    pub json: bool,
    /// Unknown until the config is read.
    pub cluster: Option<String>,
    lost_a_write: Arc<AtomicBool>,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json, cluster: None, lost_a_write: Arc::default() }
    }

    /// Prints `reply` under `--json` and `text` otherwise. Both say which cluster it concerns.
    pub fn reply(&self, reply: &impl Serialize, text: impl Display) -> Result<()> {
        let (value, text) =
            (serde_json::to_value(reply).map_err(Error::internal)?, text.to_string());
        // A reference is paid once, whatever flags are given.
        let has_reference = |it: &Value| it["reference"].is_string();
        let is_paid_by_reference = has_reference(&value)
            || value["rows"].as_array().is_some_and(|rows| rows.iter().all(has_reference));
        let (has_signature, is_duplicate) =
            (value["signature"].is_string(), value["duplicate"] == true);
        let written = if self.json {
            self.raw(&format!("{}\n", escaped(&self.with_cluster(value).to_string())))
        } else {
            self.raw(&format!("{}\n{}", text.trim_end(), self.cluster_line()))
        };
        match written {
            Err(cause) if has_signature => Err(Error {
                message: format!("{cause}\nThe command itself succeeded:\n{text}"),
                ..cause
            }),
            Ok(()) if is_duplicate && !is_paid_by_reference && !self.json => {
                self.note(
                    "To do it again on purpose, add --again or give a new --idempotency-key.",
                );
                Ok(())
            }
            written => written,
        }
    }

    /// Prints text for another program to read, such as CSV, with nothing added.
    pub fn raw(&self, text: &str) -> Result<()> {
        let mut stdout = io::stdout().lock();
        let written = stdout.write_all(printable(text).as_bytes()).and_then(|()| stdout.flush());
        self.lost_a_write.fetch_or(written.is_err(), Relaxed);
        match written {
            // `fuin history | head` is no failure.
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::new(Code::Io, format!("Could not write the output: {cause}")))
            }
            _ => Ok(()),
        }
    }

    /// Whether something that was printed reached nobody.
    pub fn lost_a_write(&self) -> bool {
        self.lost_a_write.load(Relaxed)
    }

    /// Whether stdout still has a reader. A command that runs until stopped ends when it has none.
    pub fn is_read(&self) -> bool {
        !self.lost_a_write() && !is_hung_up()
    }

    /// Tells the person something on stderr, leaving stdout to the reply.
    pub fn note(&self, text: impl Display) {
        // With stderr gone there is nobody left to tell.
        let _ = to_stderr(text);
    }

    pub fn error(&self, error: &Error) {
        let mut error =
            Error { message: crate::command_line::redact(&error.message), ..error.clone() };
        let on_sandbox = self.cluster.as_deref() == Some(&Network::Sandbox.name());
        if let Some(advice) = crate::advice::after(&error.code, on_sandbox) {
            error.message = format!("{} {advice}", error.message);
        }
        if !(self.json && self.reply(&json!({ "error": error }), "").is_ok()) {
            let written = to_stderr(format!("{error} [{}]\n{}", error.code, self.cluster_line()));
            self.lost_a_write.fetch_or(written.is_err(), Relaxed);
        }
    }

    fn with_cluster(&self, mut value: Value) -> Value {
        if let (Some(fields), Some(cluster)) = (value.as_object_mut(), &self.cluster) {
            fields.entry("cluster").or_insert(json!(cluster));
        }
        value
    }

    fn cluster_line(&self) -> String {
        self.cluster.as_ref().map(|name| format!("Cluster: {name}\n")).unwrap_or_default()
    }
}

fn to_stderr(text: impl Display) -> io::Result<()> {
    writeln!(io::stderr(), "{}", printable(&text.to_string()).trim_end())
}

/// What is wrong in a loop that runs until stopped.
#[derive(Default)]
pub struct Outage(Option<Code>);

impl Outage {
    /// Passes a failure on only if the round before did not fail in the same way.
    pub fn filter<T>(&mut self, round: Result<T>) -> Option<Result<T>> {
        let now = round.as_ref().err().map(|error| error.code.clone());
        let before = std::mem::replace(&mut self.0, now);
        (round.is_ok() || before != self.0).then_some(round)
    }
}

/// Asks without writing, so that it is known even while there is nothing to print.
#[cfg(unix)]
fn is_hung_up() -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    let stdout = io::stdout();
    let mut watched = [PollFd::new(&stdout, PollFlags::OUT)];
    poll(&mut watched, Some(&Timespec::default())).is_ok()
        && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}

#[cfg(not(unix))]
fn is_hung_up() -> bool {
    false
}

/// Lays rows out in columns, or says `empty` when there are none. Nothing wraps, so addresses copy whole.
pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
    empty: &str,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header.map(str::to_uppercase));
    table.add_rows(rows.into_iter().map(|row| row.map(|cell| printable(&cell))));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    if table.is_empty() { empty.into() } else { table.trim_fmt() }
}

/// Dollars for a table, cut to whole cents. `None` is a blank cell.
pub fn usd(dollars: Option<Dollars>) -> String {
    dollars.map(|it| it.whole_cents().to_string()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_told_once_until_it_changes_or_passes() {
        let mut outage = Outage::default();
        let rounds = [Some(Code::Io), Some(Code::Io), Some(Code::Usage), None, Some(Code::Usage)];
        let round = |code: Option<Code>| code.map_or(Ok(()), |code| Err(Error::new(code, "")));
        let told = rounds.map(|code| matches!(outage.filter(round(code)), Some(Err(_))));
        assert_eq!(told, [true, false, true, false, true]);
    }
}
