//! What `fuin doctor` found.

use std::fmt;

use fuin_session::Error;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Report {
    pub checks: Vec<Check>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Check {
    /// files, config, cluster, program, bytecode, features, keys, relay, fees, vault or price.
    pub topic: &'static str,
    pub health: Health,
    pub finding: String,
    /// What to do about it, unless it is fine.
    pub fix: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    /// Payments work, but something else does not.
    Warning,
    Problem,
}

impl Report {
    pub fn problems(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| check.health == Health::Problem)
    }

    /// Adds the faults that features found in their own sections of the config.
    pub fn add_config_faults(&mut self, faults: impl IntoIterator<Item = Error>) {
        for fault in faults {
            self.problem("config", fault.message, "Correct that setting, or remove it.");
        }
    }

    pub(super) fn ok(&mut self, topic: &'static str, finding: String) {
        self.checks.push(Check { topic, health: Health::Ok, finding, fix: None });
    }

    pub(super) fn warning(&mut self, topic: &'static str, finding: String, fix: impl Into<String>) {
        self.checks.push(Check { topic, health: Health::Warning, finding, fix: Some(fix.into()) });
    }

    pub(super) fn problem(&mut self, topic: &'static str, finding: String, fix: impl Into<String>) {
        self.checks.push(Check { topic, health: Health::Problem, finding, fix: Some(fix.into()) });
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Check { topic, health, finding, fix } in &self.checks {
            let mark = match health {
                Health::Ok => "ok",
                Health::Warning => "warning",
                Health::Problem => "PROBLEM",
            };
            writeln!(f, "{mark:<9}{topic:<9}{finding}")?;
            if let Some(fix) = fix {
                writeln!(f, "{:18}Fix: {fix}", "")?;
            }
        }
        Ok(())
    }
}
