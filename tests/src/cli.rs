//! Runs the `fuin` binary as a user would, in a home of its own.

use std::{
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use serde_json::Value;
use tempfile::TempDir;

/// A [`Cli`] on the binary that cargo built for this test.
#[macro_export]
macro_rules! cli {
    () => {
        $crate::cli::Cli::new(env!("CARGO_BIN_EXE_fuin"))
    };
}

/// The binary and a temporary folder. Command lines split on spaces, except inside 'single quotes'.
pub struct Cli {
    binary: PathBuf,
    folder: TempDir,
    environment: Vec<(String, String)>,
}

impl Cli {
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        Self { binary: binary.into(), folder: tempfile::tempdir().unwrap(), environment: vec![] }
    }

    /// The working directory and `HOME` of every command: a place for a test's own files.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// `FUIN_HOME`.
    pub fn home(&self) -> PathBuf {
        self.folder().join("fuin")
    }

    /// Sets a variable for every later command.
    pub fn set_env(&mut self, name: &str, value: &str) {
        self.environment.push((name.into(), value.into()));
    }

    /// Writes a file under [`folder`](Self::folder).
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// A command ready to spawn. It inherits no cluster, key or proxy from whoever runs the tests.
    pub fn command(&self, line: &str) -> Command {
        let words = line.split('\'').enumerate().flat_map(|(index, part)| match index % 2 {
            0 => part.split_whitespace().collect(),
            _ => vec![part],
        });
        let mut command = Command::new(&self.binary);
        command.args(words).current_dir(self.folder()).stdin(Stdio::null()).env_clear();
        command.envs(std::env::vars().filter(|(name, _)| name == "PATH" || name == "SYSTEMROOT"));
        command.env("HOME", self.folder()).env("FUIN_HOME", self.home());
        command.envs(self.environment.iter().cloned());
        command
    }

    /// Runs a command that must succeed, and returns what it printed on stdout.
    #[track_caller]
    pub fn text(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert!(output.status.success(), "`fuin {line}` failed: {}", printed(&output));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs a command under `--json` that must succeed.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.outcome(line).unwrap_or_else(|error| panic!("`fuin {line}` was refused: {error}"))
    }

    /// One string field of a successful command's JSON, such as `address`.
    #[track_caller]
    pub fn field(&self, line: &str, name: &str) -> String {
        let reply = self.json(line);
        reply[name].as_str().unwrap_or_else(|| panic!("no string `{name}` in {reply}")).into()
    }

    /// Runs a command that must be refused with `code`, and returns the message.
    #[track_caller]
    pub fn refused(&self, line: &str, code: &str) -> String {
        let error = match self.outcome(line) {
            Ok(reply) => panic!("`fuin {line}` should be refused with {code}, but gave {reply}"),
            Err(error) => error,
        };
        assert_eq!(error["code"], code, "`fuin {line}`: {error}");
        error["message"].as_str().unwrap().into()
    }

    /// Runs a command under `--json`, and returns its reply or its `{code, message}`.
    #[track_caller]
    pub fn outcome(&self, line: &str) -> Result<Value, Value> {
        let output = self.command(&format!("--json {line}")).output().unwrap();
        let value: Value = serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("`fuin {line}` printed no JSON: {}", printed(&output)));
        if output.status.success() { Ok(value) } else { Err(value["error"].clone()) }
    }
}

fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr[..]].concat()).into()
}
