//! Reads a transaction's logs, believing only the lines that the runtime writes.

use anchor_lang::Discriminator;
use base64::prelude::{BASE64_STANDARD, Engine};
use fuin::events::Spent;

use crate::Pubkey;

enum Line<'a> {
    Invoke(Pubkey),
    Success,
    Failed(Pubkey),
    Data(&'a str),
    Log(&'a str),
}

/// Whatever a program logs starts with `Program log:` or `Program data:`, never with an address.
fn lines(logs: &[String]) -> impl Iterator<Item = Line<'_>> {
    // Shorter lines may still follow the cut, with no telling whose they are.
    logs.iter().take_while(|line| *line != "Log truncated").filter_map(|line| {
        let (subject, rest) = line.strip_prefix("Program ")?.split_once(' ')?;
        match rest.split(' ').next()? {
            _ if subject == "data:" => Some(Line::Data(rest)),
            _ if subject == "log:" => Some(Line::Log(rest)),
            "invoke" => subject.parse().ok().map(Line::Invoke),
            "success" => subject.parse::<Pubkey>().ok().map(|_| Line::Success),
            "failed:" => subject.parse().ok().map(Line::Failed),
            _ => None,
        }
    })
}

/// For each call of `program` in turn, as far as the logs reach, the `Spent` event that it emitted.
pub(super) fn spent_events(program: &Pubkey, logs: &[String]) -> Vec<Option<Spent>> {
    let (mut events, mut stack) = (Vec::new(), Vec::new());
    for line in lines(logs) {
        match (line, stack.last()) {
            (Line::Invoke(callee), _) if callee == *program => {
                stack.push(Some(events.len()));
                events.push(None);
            }
            (Line::Invoke(_), _) => stack.push(None),
            (Line::Success | Line::Failed(_), _) => drop(stack.pop()),
            (Line::Data(encoded), Some(&Some(call))) => {
                events[call] = spent(encoded).or(events[call])
            }
            (Line::Data(_) | Line::Log(_), _) => {}
        }
    }
    events
}

fn spent(encoded: &str) -> Option<Spent> {
    let bytes = BASE64_STANDARD.decode(encoded).ok()?;
    bytemuck::try_pod_read_unaligned(bytes.strip_prefix(Spent::DISCRIMINATOR)?).ok()
}

/// The innermost program that failed.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Failure<'a> {
    pub program: Pubkey,
    /// The name and message of the Anchor error that this very call logged.
    pub said: Option<(&'a str, &'a str)>,
}

pub(crate) fn failure(logs: &[String]) -> Option<Failure<'_>> {
    let mut said = Vec::new();
    for line in lines(logs) {
        match (line, said.last_mut()) {
            (Line::Invoke(_), _) => said.push(None),
            (Line::Success, _) => drop(said.pop()),
            (Line::Log(text), Some(last)) => *last = anchor_error(text).or(*last),
            (Line::Failed(program), last) => {
                return Some(Failure { program, said: last.and_then(|it| *it) });
            }
            _ => {}
        }
    }
    None
}

fn anchor_error(text: &str) -> Option<(&str, &str)> {
    let (_, rest) = text.strip_prefix("AnchorError ")?.split_once("Error Code: ")?;
    let (name, rest) = rest.split_once(". Error Number: ")?;
    let named = name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric());
    named.then_some((name, rest.split_once("Error Message: ")?.1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_call_that_failed_names_the_error() {
        let (outer, inner) = (Pubkey::new_unique(), Pubkey::new_unique());
        let error = |name| {
            format!(
                "Program log: AnchorError occurred. Error Code: {name}. Error Number: 1. Error Message: No."
            )
        };
        let failing = |said: Option<String>| -> Vec<String> {
            let before = [
                format!("Program {outer} invoke [1]"),
                format!("Program {inner} invoke [2]"),
                error("OutcomeUnknown"),
                format!("Program {inner} success"),
            ];
            before.into_iter().chain(said).chain([format!("Program {outer} failed: no")]).collect()
        };

        assert_eq!(failure(&failing(None)), Some(Failure { program: outer, said: None }));
        let own = failing(Some(error("TooLow")));
        assert_eq!(failure(&own), Some(Failure { program: outer, said: Some(("TooLow", "No.")) }));
    }
}
