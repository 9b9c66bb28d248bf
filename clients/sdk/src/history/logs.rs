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
}

/// Whatever a program logs starts with `Program log:` or `Program data:`, never with an address.
fn lines(logs: &[String]) -> impl Iterator<Item = Line<'_>> {
    // Shorter lines may still follow the cut, with no telling whose they are.
    logs.iter().take_while(|line| *line != "Log truncated").filter_map(|line| {
        let (subject, rest) = line.strip_prefix("Program ")?.split_once(' ')?;
        match rest.split(' ').next()? {
            _ if subject == "data:" => Some(Line::Data(rest)),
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
            (Line::Data(_), _) => {}
        }
    }
    events
}

fn spent(encoded: &str) -> Option<Spent> {
    let bytes = BASE64_STANDARD.decode(encoded).ok()?;
    bytemuck::try_pod_read_unaligned(bytes.strip_prefix(Spent::DISCRIMINATOR)?).ok()
}

/// The innermost program that failed.
pub(crate) fn failed_program(logs: &[String]) -> Option<Pubkey> {
    lines(logs).find_map(|line| if let Line::Failed(program) = line { Some(program) } else { None })
}
