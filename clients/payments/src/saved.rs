//! Reading a saved answer again, in parts or into a file.

use std::{fmt, path::PathBuf};

use fuin_session::{Code, Error, Result, Session};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    answer::{Answer, FileSink, SealedReader, Sink},
    ledger::{CallId, Ledger},
};

/// About as much as a model's client passes on from one tool call.
const PART_BYTES: usize = 48 << 10;

#[derive(Debug, Deserialize, JsonSchema)]
pub struct ReadAnswerArgs {
    /// A reply's `savedAs`.
    pub id: String,
    /// In bytes: 0, or the last part's `next`.
    #[serde(default)]
    pub offset: u64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct AnswerPart {
    #[serde(flatten)]
    pub answer: Answer,
    /// Where the next part starts. Null after the last.
    pub next: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct Exported {
    pub output: PathBuf,
    pub size: u64,
}

/// One part of a saved answer, small enough for a model to read.
pub fn read_answer(session: &Session, args: ReadAnswerArgs) -> Result<AnswerPart> {
    let mut saved = open(session, &args.id)?;
    let mut bytes = saved.read_at(args.offset, PART_BYTES)?;
    // A part ends between characters, so that each part of a text is text.
    if let Err(cut) = str::from_utf8(&bytes)
        && cut.error_len().is_none()
        && bytes.len() == PART_BYTES
    {
        bytes.truncate(cut.valid_up_to());
    }
    Ok(part(&saved, args.offset, bytes))
}

/// At most `most` bytes of a saved answer, with its media type and where the rest starts.
pub fn read_bytes(
    session: &Session,
    id: &str,
    offset: u64,
    most: usize,
) -> Result<(String, Vec<u8>, Option<u64>)> {
    let mut saved = open(session, id)?;
    let bytes = saved.read_at(offset, most)?;
    let next = next_offset(&saved, offset, &bytes);
    Ok((saved.head.media_type(), bytes, next))
}

pub fn export_answer(session: &Session, id: &str, mut file: FileSink) -> Result<Exported> {
    let mut saved = open(session, id)?;
    saved.for_each(|frame| file.write(frame))?;
    file.finish()?;
    Ok(Exported { output: file.path().into(), size: saved.size })
}

fn part(saved: &SealedReader, offset: u64, bytes: Vec<u8>) -> AnswerPart {
    let next = next_offset(saved, offset, &bytes);
    AnswerPart { answer: Answer::new(&saved.head, saved.size, Some(bytes)), next }
}

fn next_offset(saved: &SealedReader, offset: u64, read: &[u8]) -> Option<u64> {
    Some(offset.saturating_add(read.len() as u64)).filter(|&end| end < saved.size)
}

fn open(session: &Session, id: &str) -> Result<SealedReader> {
    let mut name = CallId::default();
    let found = match hex::decode_to_slice(id.trim(), &mut name) {
        Ok(()) if Ledger::exists(session) => Ledger::open(session, session)?.saved_answer(&name)?,
        _ => None,
    };
    let message = "No answer is saved under that id. An answer is kept for a day.";
    found.ok_or_else(|| Error::new(Code::NotFound, message))
}

impl fmt::Display for AnswerPart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.answer.size;
        match self.next {
            Some(next) => write!(f, "Up to byte {next} of {size}. Read on from offset {next}.")?,
            None => write!(f, "The last part of {size} bytes.")?,
        }
        self.answer.body.iter().try_for_each(|body| write!(f, "\nUntrusted body: {body}"))
    }
}

impl fmt::Display for Exported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Wrote {} bytes to {}.", self.size, self.output.display())
    }
}
