//! Finds resources in a catalogue that is too large to list as tools.

use std::{cmp::Reverse, fmt};

use fuin_session::Untrusted;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Listed;

const SHOWN: usize = 10;

#[derive(Debug, Deserialize, JsonSchema)]
pub struct SearchArgs {
    /// Words to look for in URLs and descriptions.
    pub query: String,
    /// How many of the best matches to skip.
    #[serde(default)]
    pub offset: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Found {
    /// How many resources match.
    pub total: usize,
    /// The best ten.
    pub resources: Vec<Match>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Match {
    /// A part of the path such as `:city` is yours to fill in.
    pub url: Untrusted,
    pub method: String,
    /// The listed price, and what the seller says of it.
    pub description: String,
}

/// Those with the most words of the query come first. An empty query matches everything.
pub fn search(catalogue: &[Listed], args: &SearchArgs) -> Found {
    let query = args.query.to_lowercase();
    let words = query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let words: Vec<_> = words.take(32).collect();
    let scored = catalogue.iter().map(|listed| {
        let about = listed.resource.description.as_deref().unwrap_or_default();
        let text = format!("{} {about}", listed.resource.url).to_lowercase();
        (words.iter().filter(|word| text.contains(**word)).count(), listed)
    });
    let mut matches: Vec<_> = scored.filter(|(score, _)| *score > 0 || words.is_empty()).collect();
    matches.sort_by_key(|(score, _)| Reverse(*score));
    let shown = matches.iter().skip(args.offset).take(SHOWN).map(|(_, listed)| Match {
        url: Untrusted::line(listed.resource.url.as_str(), 2_000),
        method: listed.resource.method.clone(),
        description: listed.description.clone(),
    });
    Found { total: matches.len(), resources: shown.collect() }
}

impl fmt::Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} matches. Call one with pay_x402.", self.resources.len(), self.total)?;
        self.resources.iter().try_for_each(|found| write!(f, "\n- {}", found.description))
    }
}
