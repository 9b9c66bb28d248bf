//! A view of the index that holds still while other processes post to it.

use std::ops::Deref;

use fuin_session::Result;
use rusqlite::Transaction;

use super::{FixedPrices, Index};

/// Its intents and prices are those of the entries that it shows. It keeps no writer waiting.
pub struct Snapshot<'a> {
    index: &'a Index,
    _reading: Transaction<'a>,
}

impl Index {
    /// Everything that any process has posted so far.
    pub fn snapshot(&mut self) -> Result<Snapshot<'_>> {
        let reading = self.sql.unchecked_transaction()?;
        self.intents.catch_up(&reading)?;
        self.fixed_prices = FixedPrices::load(&reading)?;
        Ok(Snapshot { index: self, _reading: reading })
    }
}

impl Deref for Snapshot<'_> {
    type Target = Index;

    fn deref(&self) -> &Index {
        self.index
    }
}

#[cfg(test)]
mod tests {
    use fuin_session::{Home, Operator};

    use super::*;
    use crate::{index::Position, subtree::Subtree};

    #[test]
    fn what_another_process_posts_shows_only_in_the_next_snapshot() {
        let folder = tempfile::tempdir().unwrap();
        let operator = Operator::open(Home::at(folder.path()), Some("sandbox")).unwrap();
        fuin_core::sandbox::init(&operator).unwrap();
        let open =
            || Index::current(&operator, Subtree::select(&operator, None).unwrap().0).unwrap();
        let (mut reader, mut writer) = (open(), open());
        let seen = |index: &Index| {
            let is_posted = index.posted_since(Position::END).unwrap() == Position::START;
            (is_posted, index.is_whole().unwrap())
        };

        let before = reader.snapshot().unwrap();
        writer.post_all().unwrap();

        assert_eq!(seen(&before), (false, false));
        drop(before);
        assert_eq!(seen(&reader.snapshot().unwrap()), (true, true));
    }
}
