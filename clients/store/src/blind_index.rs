//! Marks let a search pass over most records without decrypting them.
//!
//! A record has a random salt and 32 two-byte slots. Each tag fills a slot with the start of the
//! salt's encryption under a key that is the tag's own, and the other slots stay random. Without the
//! master key it is all noise, and one tag looks different on every record. With it, testing a tag
//! costs one AES block. About one record in 2,000 passes by chance, so its head has the last word.

use aes_gcm::aes::Aes256;
use aes_gcm::aes::cipher::{BlockCipherEncrypt, KeyInit};

use crate::MasterKey;
use crate::tags::{MAX_TAGS, fold};
use fuin_io::random;

const SALT_BYTES: usize = 16;
const BYTES: usize = SALT_BYTES + 2 * MAX_TAGS;

pub type Marks = [u8; BYTES];

pub fn new<'a>(master: &MasterKey, tags: impl Iterator<Item = &'a str>) -> Marks {
    let mut marks: Marks = random();
    for (slot, tag) in tags.take(MAX_TAGS).enumerate() {
        let mark = Marker::new(master, &fold(tag)).mark(&marks);
        marks[SALT_BYTES..].as_chunks_mut().0[slot] = mark;
    }
    marks
}

/// One tag's key.
pub struct Marker(Aes256);

impl Marker {
    pub fn new(master: &MasterKey, folded_tag: &str) -> Self {
        Self(Aes256::new((&*master.derive(&format!("fuin/v1/tag/{folded_tag}"))).into()))
    }

    pub fn is_among(&self, marks: &Marks) -> bool {
        marks[SALT_BYTES..].as_chunks().0.contains(&self.mark(marks))
    }

    fn mark(&self, marks: &Marks) -> [u8; 2] {
        let mut block = std::array::from_fn::<u8, SALT_BYTES, _>(|index| marks[index]).into();
        self.0.encrypt_block(&mut block);
        [block[0], block[1]]
    }
}
