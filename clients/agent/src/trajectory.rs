//! The record of a run.

use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::redact::{REMOVED, Secrets};
use fuin_io::files;
use fuin_session::{Error, Result};

const VERSION: u32 = 1;

#[derive(Serialize)]
pub(super) struct Trajectory {
    version: u32,
    goal: String,
    model: String,
    cluster: String,
    pub steps: Vec<Step>,
    /// Null while the run goes on.
    pub outcome: Value,
}

/// One reply of the model, and the calls in it that were run.
#[derive(Serialize)]
pub(super) struct Step {
    pub text: String,
    pub calls: Vec<Call>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Call {
    pub tool: String,
    pub arguments: Value,
    pub is_error: bool,
    /// The tool's short text.
    pub summary: String,
    pub result: Value,
}

impl Call {
    /// Leaves only the fact of the call, and a refusal's code.
    pub fn withhold(&mut self) {
        let code = self.result["error"]["code"].as_str().unwrap_or(REMOVED);
        self.summary = code.to_owned();
        (self.arguments, self.result) = (json!(REMOVED), json!(REMOVED));
    }
}

impl Trajectory {
    pub fn new(goal: &str, model: &str, cluster: String) -> Self {
        let (goal, model) = (goal.to_owned(), model.to_owned());
        Self { version: VERSION, goal, model, cluster, steps: Vec::new(), outcome: Value::Null }
    }

    pub fn save(&self, path: &Path, secrets: &Secrets) -> Result<()> {
        let mut record = serde_json::to_value(self).map_err(Error::internal)?;
        secrets.scrub(&mut record);
        Ok(files::replace(path, format!("{record:#}\n").as_bytes())?)
    }
}
