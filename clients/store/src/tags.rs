//! Labels and tags: their limits, and matching in any letter case.

use unicode_normalization::UnicodeNormalization;

use crate::blind_index::Marker;
use crate::{Error, MasterKey, Result};

pub const MAX_TAGS: usize = 32;
const MAX_TAG_CHARS: usize = 64;
const MAX_LABEL_CHARS: usize = 256;

pub fn clean_label(label: &str) -> Result<String> {
    clean("The label", label, MAX_LABEL_CHARS)
}

/// Trims each tag, and keeps the first spelling of one that is repeated.
pub fn clean_tags(tags: &[impl AsRef<str>]) -> Result<Vec<String>> {
    if tags.len() > MAX_TAGS {
        let count = tags.len();
        return Err(Error::Invalid(format!(
            "There are {count} tags, and the limit is {MAX_TAGS}."
        )));
    }
    let mut kept: Vec<String> = Vec::new();
    for (position, tag) in (1..).zip(tags) {
        let tag = clean(&format!("Tag {position}"), tag.as_ref(), MAX_TAG_CHARS)?;
        let folded = fold(&tag);
        if !kept.iter().any(|other| is(other, &folded)) {
            kept.push(tag);
        }
    }
    Ok(kept)
}

fn clean(what: &str, text: &str, limit: usize) -> Result<String> {
    let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let problem = match text.nfc().count() {
        0 => "is empty".into(),
        length if length > limit => format!("has {length} characters, and the limit is {limit}"),
        _ if text.contains(char::is_control) => "holds a line break or a control character".into(),
        _ => return Ok(text.into()),
    };
    Err(Error::Invalid(format!("{what} {problem}.")))
}

/// Passing through upper case makes "ß" meet "SS", and either Greek sigma meet the other.
pub fn fold(tag: &str) -> String {
    let lower = tag.nfd().flat_map(char::to_lowercase);
    lower.flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

fn is(tag: &str, folded: &str) -> bool {
    if tag.is_ascii() { tag.eq_ignore_ascii_case(folded) } else { fold(tag) == folded }
}

/// Which tags a record must carry. With no tags, every record matches.
pub struct TagQuery {
    folded: Vec<String>,
    all: bool,
}

impl TagQuery {
    pub const EVERYTHING: Self = Self { folded: Vec::new(), all: true };

    pub fn all(tags: &[impl AsRef<str>]) -> Result<Self> {
        Ok(Self { folded: clean_tags(tags)?.iter().map(|tag| fold(tag)).collect(), all: true })
    }

    pub fn any(tags: &[impl AsRef<str>]) -> Result<Self> {
        Ok(Self { all: tags.is_empty(), ..Self::all(tags)? })
    }

    /// A quick test of a sealed head, which is false only for a record that cannot match.
    pub(crate) fn sieve(&self, master: &MasterKey) -> impl Fn(&[u8]) -> bool {
        let markers: Vec<_> = self.folded.iter().map(|tag| Marker::new(master, tag)).collect();
        move |head| {
            head.first_chunk().is_none_or(|marks| self.holds(&markers, |it| it.is_among(marks)))
        }
    }

    fn holds<T>(&self, wanted: &[T], test: impl Fn(&T) -> bool) -> bool {
        if self.all { wanted.iter().all(test) } else { wanted.iter().any(test) }
    }

    pub(crate) fn matches<'a>(&self, tags: impl Iterator<Item = &'a str> + Clone) -> bool {
        self.holds(&self.folded, |wanted| tags.clone().any(|tag| is(tag, wanted)))
    }
}
