//! Labels and tags: their limits, and matching in any letter case.

use unicode_normalization::UnicodeNormalization;

use crate::{Error, Result};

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

pub fn is(tag: &str, folded: &str) -> bool {
    if tag.is_ascii() { tag.eq_ignore_ascii_case(folded) } else { fold(tag) == folded }
}
