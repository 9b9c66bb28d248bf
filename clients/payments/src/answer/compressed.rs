//! A paid body as it came, which is saved if it turns out that it cannot be decompressed.

use fuin_session::{Error, Result};
use fuin_x402::Fetched;

use super::{Head, INLINE_BYTES, SealedWriter};
use crate::{
    ledger::{CallId, Ledger},
    recovery::in_passing,
};

pub struct CompressedCopy<'a> {
    ledger: &'a Ledger,
    name: CallId,
    head: Head,
    /// What is not in the file yet. A small body never needs one.
    pending: Vec<u8>,
    file: Option<Result<SealedWriter>>,
}

impl<'a> CompressedCopy<'a> {
    /// `None` if the body is not decompressed. Call it before the first read.
    pub fn of(ledger: &'a Ledger, fetched: &mut Fetched) -> Option<Self> {
        let head = Head::new(fetched.status.as_u16(), fetched.compressed_headers()?);
        let (name, pending) = (fuin_io::random(), fetched.take_compressed());
        Some(Self { ledger, name, head, pending, file: None })
    }

    /// As [`Fetched::read`]. If the body cannot be decompressed, the error says where it is saved.
    pub fn read(&mut self, fetched: &mut Fetched, buffer: &mut [u8]) -> Result<usize> {
        let count = fetched.read(buffer);
        self.keep(&fetched.take_compressed(), INLINE_BYTES);
        let Err(fault @ fuin_x402::Error::Undecodable { .. }) = count else { return Ok(count?) };
        let (mut fault, id) = (Error::from(fault), hex::encode(self.name));
        if self.save_rest(fetched, buffer).is_ok() {
            fault.message += &format!(
                " It is saved as it came: `fuin x402 answer {id} --output FILE`, or x402_read_answer."
            );
        }
        Err(fault)
    }

    fn save_rest(&mut self, fetched: &mut Fetched, buffer: &mut [u8]) -> Result<()> {
        fetched.stop_decompressing();
        self.keep(&[], 0);
        while let count @ 1.. = fetched.read(buffer)? {
            self.keep(&buffer[..count], 0);
        }
        self.file.take().map_or(Ok(()), |file| file?.finish())
    }

    /// Writes to the file once `at_least` bytes are waiting.
    fn keep(&mut self, bytes: &[u8], at_least: usize) {
        self.pending.extend_from_slice(bytes);
        if self.pending.len() >= at_least {
            let start = || self.ledger.save_answer(&self.name, &self.head, true);
            let file = self.file.take().unwrap_or_else(start);
            self.file = Some(file.and_then(|mut file| file.write(&self.pending).map(|()| file)));
            self.pending.clear();
        }
    }
}

impl Drop for CompressedCopy<'_> {
    fn drop(&mut self) {
        if self.file.take().is_some() {
            in_passing(self.ledger.delete_answer(&self.name));
        }
    }
}
