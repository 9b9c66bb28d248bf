//! A search by tags.

use crate::blind_index::Marker;
use crate::tags::{clean_tags, fold, is};
use crate::{MasterKey, Result};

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
