//! Finding the reply that a cancellation names.

use std::{
    collections::VecDeque,
    hash::{BuildHasher, Hash, RandomState},
    sync::Mutex,
};

use crate::{Fate, lock};

const MAX_WRITTEN: usize = 256;

/// One caller's replies: those on their way, and the latest written ones that matter. A client
/// chooses the names and their length, so only their hashes are kept.
#[derive(Default)]
pub struct Recent {
    hasher: RandomState,
    newest_first: Mutex<VecDeque<(u64, Fate)>>,
}

impl Recent {
    /// A name that is used again means the later request from then on.
    pub fn add(&self, name: impl Hash, fate: Fate) {
        let (name, mut written) = (self.hasher.hash_one(name), 0);
        let mut replies = lock(&self.newest_first);
        replies.retain(|(other, fate)| {
            if *other == name || fate.is_waiting() {
                return *other != name;
            }
            written += usize::from(fate.matters());
            fate.matters() && written <= MAX_WRITTEN
        });
        replies.push_front((name, fate));
    }

    pub fn find(&self, name: impl Hash) -> Option<Fate> {
        let name = self.hasher.hash_one(name);
        let replies = lock(&self.newest_first);
        replies.iter().find(|(other, _)| *other == name).map(|(_, fate)| fate.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Unwritten;

    #[test]
    fn only_waiting_replies_and_the_latest_that_matter_are_kept() {
        let (recent, slow) = (Recent::default(), Unwritten::default());
        recent.add("slow", slow.fate());
        for number in 0..1000 {
            let fate = Unwritten::default().written();
            if number % 2 == 0 {
                fate.on_lost(|| ());
            }
            recent.add(number, fate);
        }

        let kept: Vec<_> = (0..999).filter(|number| recent.find(number).is_some()).collect();
        assert_eq!(kept, (488..999).step_by(2).collect::<Vec<_>>());
        assert!(recent.find("slow").is_some());
    }
}
