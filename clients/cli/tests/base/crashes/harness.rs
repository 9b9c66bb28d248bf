//! Stops a command at one of its writes, repeats it, and checks that it happened once.

use std::{
    path::PathBuf,
    process::{Command, Output},
    time::Duration,
};

use fuin_tests::{cli::Cli, dice::Dice};
use serde_json::Value;

/// How many of a command's writes are tried with each fault. `FUIN_TEST_CRASHES=all` tries them all.
const SAMPLE: usize = 2;
/// Longer than the duplicate minute and a blockhash, and shorter than a basket's escrow.
const LATER: Duration = Duration::from_secs(120);

pub struct Crashes<'a> {
    pub fuin: &'a Cli,
    pub library: PathBuf,
}

impl<'a> Crashes<'a> {
    pub fn new(fuin: &'a Cli) -> Self {
        let source = fuin.write("faults.c", include_str!("faults.c"));
        let library = source.with_extension("so");
        let mut compile = Command::new("cc");
        compile.args(["-shared", "-fPIC", "-Wall", "-Werror", "-o"]).args([&library, &source]);
        assert!(compile.arg("-ldl").status().unwrap().success());
        Self { fuin, library }
    }

    /// Each time that `line` is carried out, `measure` must change by exactly `step`.
    pub fn check(&self, line: &str, step: i64, measure: impl Fn() -> i64) {
        self.check_each(|| line.into(), step, measure);
    }

    /// `next` prepares a round, and gives its command. Most rounds give the same one, so a round also
    /// fails if the one before it has left something that makes it a duplicate.
    pub fn check_each(&self, next: impl Fn() -> String, step: i64, measure: impl Fn() -> i64) {
        let round = |fault: &str, at: Option<u64>, waits: bool| {
            self.warp();
            let (line, before) = (next(), measure());
            let first = self.run(&line, fault, at);
            let printed = String::from_utf8_lossy(&first.stdout);
            let context =
                format!("`fuin {line}`, {fault} at write {at:?}, waits: {waits}: {printed}");
            let reply = serde_json::from_str::<Value>(&printed).ok();

            if reply.is_none_or(|reply| reply.get("error").is_some()) {
                if waits {
                    self.warp();
                }
                let retry = self.fuin.outcome(&line);
                assert!(retry.is_ok(), "{context}\nThe retry gave {retry:?}");
                assert_eq!(measure() - before, step, "{context}\nThe retry gave {retry:?}");
            } else {
                assert_eq!(measure() - before, step, "{context}");
                if at.is_some() {
                    self.repeat_after_reply(&line, step, &measure, &context);
                }
            }
            first.stderr.iter().filter(|&&byte| byte == 1).count() as u64
        };

        // The first run also creates files and accounts, so the second has the usual writes.
        let writes = [(); 2].map(|()| round("none", None, false))[1];
        assert!(writes > 0, "the writes are not being seen");
        let mut dice = Dice::new(writes);
        let is_full = std::env::var("FUIN_TEST_CRASHES").is_ok_and(|setting| setting == "all");
        for fault in ["kill", "full disk"] {
            let points: Vec<u64> = match is_full {
                true => (1..=writes).collect(),
                false => (0..SAMPLE).map(|_| dice.within(1..writes + 1)).collect(),
            };
            for at in points {
                round(fault, Some(at), !dice.one_in(3));
            }
        }
        println!("{writes} writes");
    }

    /// The reply was written, but the journal may not have recorded that. A repeat is then answered as
    /// a duplicate. Whichever it is, it must say truly what it did.
    fn repeat_after_reply(&self, line: &str, step: i64, measure: impl Fn() -> i64, context: &str) {
        let before = measure();
        let repeat = self.fuin.outcome(line);
        let is_new = repeat.as_ref().is_ok_and(|reply| reply["duplicate"] == false);
        let expected = if is_new { step } else { 0 };
        assert_eq!(measure() - before, expected, "{context}\nThe repeat gave {repeat:?}");
    }

    fn run(&self, line: &str, fault: &str, at: Option<u64>) -> Output {
        let mut command = self.fuin.command(&format!("--json {line}"));
        command.env("LD_PRELOAD", &self.library).env("FAULT", fault);
        command.envs(at.map(|at| ("FAULT_AT", at.to_string()))).output().unwrap()
    }

    fn warp(&self) {
        crate::sandbox(self.fuin).warp(LATER).unwrap();
    }
}
