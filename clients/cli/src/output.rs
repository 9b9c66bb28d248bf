//! Everything that the CLI prints passes through here, and loses its terminal controls on the way.

use std::{
    fmt::Display,
    io::{self, Write},
};

use comfy_table::{Table, presets};
use fuin_session::{Code, Error, Result, text::printable};
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone)]
pub struct Output {
    pub json: bool,
    /// Unknown until the config is read.
    pub cluster: Option<String>,
}

impl Output {
    /// Prints `reply` under `--json` and `text` otherwise. Both say which cluster it concerns.
    pub fn reply(&self, reply: &impl Serialize, text: impl Display) -> Result<()> {
        if self.json {
            let value = serde_json::to_value(reply).map_err(Error::internal)?;
            return self.raw(&format!("{}\n", self.with_cluster(value)));
        }
        let text = text.to_string();
        self.raw(&format!("{}\n{}", text.trim_end(), self.cluster_line()))
    }

    /// Prints text for another program to read, such as CSV, with nothing added.
    pub fn raw(&self, text: &str) -> Result<()> {
        match io::stdout().lock().write_all(printable(text).as_bytes()) {
            // `fuin history | head` is no failure.
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::new(Code::Io, format!("Could not write the output: {cause}")))
            }
            _ => Ok(()),
        }
    }

    /// Tells the person something on stderr, leaving stdout to the reply.
    pub fn note(&self, text: impl Display) {
        // With stderr gone there is nobody left to tell.
        let _ = writeln!(io::stderr(), "{}", printable(&text.to_string()).trim_end());
    }

    pub fn error(&self, error: &Error) {
        if !(self.json && self.reply(&json!({ "error": error }), "").is_ok()) {
            self.note(format!("{error} [{}]\n{}", error.code, self.cluster_line()));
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

/// A reply's dollars for a table, cut to whole cents. `None` is a blank cell.
pub fn usd(number: Option<&str>) -> String {
    let cents = |number: &str| {
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        format!("${whole}.{fraction:0<2.2}")
    };
    number.map(cents).unwrap_or_default()
}
