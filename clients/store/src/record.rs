//! Records as callers see them.

use zeroize::Zeroizing;

use crate::{Error, Result, tags};

pub const MAX_BODY_BYTES: usize = 1024 * 1024;

/// What a record is for. One kind never opens as another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Data = 1,
    Strategy = 2,
}

impl Kind {
    pub(crate) fn from_number(number: u8) -> Option<Self> {
        [Self::Data, Self::Strategy].into_iter().find(|kind| *kind as u8 == number)
    }

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Data => "record",
            Self::Strategy => "strategy",
        }
    }
}

/// The part of a record that is stored in the clear. All of it is authenticated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Thirty-two random hexadecimal digits.
    pub id: String,
    pub kind: Kind,
    /// Starts at 1, and rises with every change, deletion included.
    pub revision: u32,
    /// Bytes in the body.
    pub size: u32,
    /// Unix seconds by this machine's clock, as is `updated_at`.
    pub created_at: i64,
    pub updated_at: i64,
    pub deleted: bool,
}

/// The part of a record that is encrypted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Content {
    pub(crate) label: String,
    pub(crate) tags: Vec<String>,
    pub(crate) body: Zeroizing<Vec<u8>>,
}

impl Content {
    pub fn new(label: &str, tags: &[&str], body: impl Into<Vec<u8>>) -> Result<Self> {
        let body = Zeroizing::new(body.into());
        if body.len() > MAX_BODY_BYTES {
            return Err(Error::TooLarge { size: body.len(), limit: MAX_BODY_BYTES });
        }
        Ok(Self { label: tags::clean_label(label)?, tags: tags::clean_tags(tags)?, body })
    }

    /// The same label and tags, with another body.
    pub fn with_body(&self, body: impl Into<Vec<u8>>) -> Result<Self> {
        Self::new(&self.label, &self.tags.iter().map(String::as_str).collect::<Vec<_>>(), body)
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    pub fn tags(&self) -> &[String] {
        &self.tags
    }

    pub fn body(&self) -> &[u8] {
        &self.body
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub entry: Entry,
    pub content: Content,
}

/// An id as it is stored, from an id as it was typed.
pub(crate) fn parse_id(text: &str) -> Result<String> {
    let id = text.trim();
    if id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        Ok(id.to_ascii_lowercase())
    } else {
        Err(Error::Invalid(
            "An id is 32 hexadecimal digits, as a list or a search shows it.".into(),
        ))
    }
}
