//! The file that holds a saved answer, encrypted in frames so that its size costs no memory.
//!
//! It starts with a format mark, a random salt and the length of the first frame, which is the head.
//! The body follows in frames of 64 KiB. Each file has a key of its own, and a frame's nonce is its
//! number and whether it is the last, so frames cannot be reordered, swapped or cut off unnoticed.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom, Write},
    path::PathBuf,
};

use fuin_io::files::{self, FileError};
use fuin_session::{Code, Error, Result};
use ring::{
    aead::{AES_256_GCM, Aad, LessSafeKey, Nonce},
    hkdf::{HKDF_SHA256, Salt},
};

use super::Head;

const MARK: &[u8; 8] = b"FUINANS1";
const SALT_BYTES: usize = 32;
const PREFIX_BYTES: usize = MARK.len() + SALT_BYTES + 4;
const FRAME_BYTES: usize = 64 << 10;
const TAG_BYTES: usize = 16;
const SEALED_FRAME_BYTES: u64 = (FRAME_BYTES + TAG_BYTES) as u64;

pub struct SealedWriter {
    path: PathBuf,
    file: File,
    key: LessSafeKey,
    frames: u64,
    pending: Vec<u8>,
}

pub struct SealedReader {
    pub head: Head,
    pub size: u64,
    path: PathBuf,
    file: File,
    key: LessSafeKey,
    body_start: u64,
}

fn file_key(secret: &[u8; 32], salt: &[u8]) -> LessSafeKey {
    let extracted = Salt::new(HKDF_SHA256, salt).extract(secret);
    let key = extracted.expand(&[b"fuin/v1/x402-answer"], &AES_256_GCM);
    LessSafeKey::new(key.expect("HKDF gives up to 8,160 bytes").into())
}

fn nonce(frame: u64, last: bool) -> Nonce {
    let mut bytes = [0; 12];
    bytes[..8].copy_from_slice(&frame.to_le_bytes());
    bytes[8] = last.into();
    Nonce::assume_unique_for_key(bytes)
}

impl SealedWriter {
    pub fn create(path: PathBuf, secret: &[u8; 32], head: &Head) -> Result<Self> {
        let salt = fuin_io::random::<SALT_BYTES>();
        let pending = serde_json::to_vec(head).map_err(Error::internal)?;
        let prefix = [&MARK[..], &salt, &(pending.len() as u32).to_le_bytes()].concat();
        files::remove(&path)?;
        let mut file = files::touch(&path)?;
        file.write_all(&prefix).map_err(FileError::at(&path))?;
        let mut writer = Self { path, file, key: file_key(secret, &salt), frames: 0, pending };
        writer.seal(false).map(|()| writer)
    }

    pub fn write(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            let (fits, rest) = bytes.split_at(bytes.len().min(FRAME_BYTES - self.pending.len()));
            self.pending.extend_from_slice(fits);
            bytes = rest;
            if self.pending.len() == FRAME_BYTES {
                self.seal(false)?;
            }
        }
        Ok(())
    }

    /// Writes the last frame, which is always short, and waits for the disk.
    pub fn finish(mut self) -> Result<()> {
        self.seal(true)?;
        Ok(self.file.sync_all().map_err(FileError::at(&self.path))?)
    }

    fn seal(&mut self, last: bool) -> Result<()> {
        (self.key)
            .seal_in_place_append_tag(nonce(self.frames, last), Aad::empty(), &mut self.pending)
            .expect("AES-GCM refuses only messages of 64 GB and more");
        self.file.write_all(&self.pending).map_err(FileError::at(&self.path))?;
        self.frames += 1;
        self.pending.clear();
        Ok(())
    }
}

impl SealedReader {
    /// `None` if the file was never finished.
    pub fn open(path: PathBuf, secret: &[u8; 32]) -> Result<Option<Self>> {
        let mut file = File::open(&path).map_err(FileError::at(&path))?;
        let length = file.metadata().map_err(FileError::at(&path))?.len();
        let mut prefix = [0; PREFIX_BYTES];
        if length < PREFIX_BYTES as u64 {
            return Ok(None);
        }
        file.read_exact(&mut prefix).map_err(FileError::at(&path))?;
        let (mark, rest) = prefix.split_at(MARK.len());
        if mark != MARK {
            return Err(Error::io(&path, "it is not an answer that this Fuin saved."));
        }
        let (salt, head_bytes) = rest.split_last_chunk::<4>().expect("the prefix ends in a length");
        let head_bytes = u32::from_le_bytes(*head_bytes) as usize;
        let body_start = (PREFIX_BYTES + head_bytes + TAG_BYTES) as u64;
        let Some(sealed) = length.checked_sub(body_start + TAG_BYTES as u64) else {
            return Ok(None);
        };
        let size = sealed / SEALED_FRAME_BYTES * FRAME_BYTES as u64 + sealed % SEALED_FRAME_BYTES;
        let (key, head) = (file_key(secret, salt), Head::of_type(0, None));
        let mut reader = Self { head, size, path, file, key, body_start };
        let head = reader.unseal(PREFIX_BYTES as u64, head_bytes, nonce(0, false));
        let (Ok(head), Ok(_)) = (head, reader.frame(size / FRAME_BYTES as u64)) else {
            return Ok(None);
        };
        reader.head = serde_json::from_slice(&head).map_err(Error::internal)?;
        Ok(Some(reader))
    }

    /// At most `most` bytes of the body, from `offset` on.
    pub fn read_at(&mut self, offset: u64, most: usize) -> Result<Vec<u8>> {
        let (mut at, end) = (offset, self.size.min(offset.saturating_add(most as u64)));
        let mut bytes = Vec::with_capacity(end.saturating_sub(offset) as usize);
        while at < end {
            let frame = self.frame(at / FRAME_BYTES as u64)?;
            let rest = &frame[(at % FRAME_BYTES as u64) as usize..];
            let wanted = &rest[..rest.len().min((end - at) as usize)];
            bytes.extend_from_slice(wanted);
            at += wanted.len() as u64;
        }
        Ok(bytes)
    }

    /// Hands the whole body to `take`, a frame at a time.
    pub fn for_each(&mut self, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        (0..=self.size / FRAME_BYTES as u64).try_for_each(|index| take(&self.frame(index)?))
    }

    fn frame(&mut self, index: u64) -> Result<Vec<u8>> {
        let bytes = (self.size - index * FRAME_BYTES as u64).min(FRAME_BYTES as u64) as usize;
        let position = self.body_start + index * SEALED_FRAME_BYTES;
        self.unseal(position, bytes, nonce(index + 1, bytes < FRAME_BYTES))
    }

    fn unseal(&mut self, position: u64, bytes: usize, nonce: Nonce) -> Result<Vec<u8>> {
        let mut frame = vec![0; bytes + TAG_BYTES];
        (self.file.seek(SeekFrom::Start(position)).and_then(|_| self.file.read_exact(&mut frame)))
            .map_err(FileError::at(&self.path))?;
        if self.key.open_in_place(nonce, Aad::empty(), &mut frame).is_err() {
            return Err(Error::new(Code::Io, format!("{} is damaged.", self.path.display())));
        }
        frame.truncate(bytes);
        Ok(frame)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECRET: [u8; 32] = [7; 32];

    fn saved(folder: &tempfile::TempDir, body: &[u8]) -> PathBuf {
        let (path, head) = (folder.path().join("answer"), Head::of_type(200, Some("text/csv")));
        let mut writer = SealedWriter::create(path.clone(), &SECRET, &head).unwrap();
        body.chunks(50_000).for_each(|chunk| writer.write(chunk).unwrap());
        writer.finish().unwrap();
        path
    }

    #[test]
    fn a_stored_answer_opens() {
        let path =
            concat!(env!("CARGO_MANIFEST_DIR"), "/../../migrations/fixtures/x402-answer-1.bin");
        let mut reader = SealedReader::open(path.into(), &SECRET).unwrap().unwrap();

        assert_eq!(reader.head, Head::of_type(200, Some("text/csv")));
        assert_eq!(reader.read_at(0, 100).unwrap(), b"day,close\n");
    }

    #[test]
    fn a_body_of_any_length_reads_back_from_any_offset() {
        let folder = tempfile::tempdir().unwrap();
        for size in [0, 1, FRAME_BYTES - 1, FRAME_BYTES, FRAME_BYTES + 1, 3 * FRAME_BYTES] {
            let body: Vec<u8> = (0..size).map(|index| (index % 251) as u8).collect();
            let mut reader = SealedReader::open(saved(&folder, &body), &SECRET).unwrap().unwrap();

            assert_eq!((reader.size, reader.head.content_type()), (size as u64, Some("text/csv")));
            assert_eq!(reader.read_at(0, usize::MAX).unwrap(), body);
            assert_eq!(
                reader.read_at(size as u64 / 2, size / 3).unwrap(),
                body[size / 2..][..size / 3]
            );
            assert_eq!(reader.read_at(u64::MAX, 1).unwrap(), [0; 0]);
        }
    }

    #[test]
    fn a_file_that_was_cut_anywhere_is_no_answer() {
        let folder = tempfile::tempdir().unwrap();
        let path = saved(&folder, &[1; 2 * FRAME_BYTES + 5]);
        let whole = std::fs::read(&path).unwrap();
        let near_frames = [0, FRAME_BYTES, 2 * FRAME_BYTES].map(|start| start..start + 200);

        for length in near_frames.into_iter().flatten().filter(|&length| length < whole.len()) {
            std::fs::write(&path, &whole[..length]).unwrap();
            assert!(SealedReader::open(path.clone(), &SECRET).unwrap().is_none(), "{length}");
        }
    }

    #[test]
    fn a_changed_byte_or_another_key_is_noticed() {
        let folder = tempfile::tempdir().unwrap();
        let path = saved(&folder, &[1; 2 * FRAME_BYTES]);
        assert!(SealedReader::open(path.clone(), &[8; 32]).unwrap().is_none());

        let mut bytes = std::fs::read(&path).unwrap();
        bytes[1_000] ^= 1;
        std::fs::write(&path, bytes).unwrap();
        let mut reader = SealedReader::open(path, &SECRET).unwrap().unwrap();
        assert!(reader.read_at(0, 1).unwrap_err().message.ends_with("is damaged."));
    }
}
