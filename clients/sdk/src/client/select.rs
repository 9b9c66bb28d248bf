//! Which intent an agent acts under.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Client, both};
use crate::{Error, IntentContext, IntentView, Pubkey, Result, Snapshot, Token};

/// The most intents that are read in full to choose among, or named in an error.
const MAX_CHOICES: usize = 12;
/// The most selectors whose addresses are remembered.
const MAX_HINTS: usize = 1024;

/// The agent's only live intent is the default. With several, `vault` or `intent` must choose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Selector {
    pub agent: Pubkey,
    pub vault: Option<Pubkey>,
    pub intent: Option<Pubkey>,
}

impl From<Pubkey> for Selector {
    fn from(agent: Pubkey) -> Self {
        Self { agent, vault: None, intent: None }
    }
}

impl Selector {
    fn admits(&self, intent: &IntentView) -> bool {
        intent.state.agent == self.agent
            && self.vault.is_none_or(|vault| vault == intent.state.vault)
            && self.intent.is_none_or(|address| address == intent.address)
    }
}

/// The addresses that each selector led to last time, so that one batch can read them all. Only
/// addresses are kept: every account is read afresh, and a wrong hint costs one more round trip.
#[derive(Default)]
pub(super) struct Hints(Mutex<HashMap<Selector, Hint>>);

#[derive(Clone, Default)]
struct Hint {
    /// The intent that was chosen, and the serial number of its vault's newest intent then.
    chosen: Option<(Pubkey, u64)>,
    addresses: Vec<Pubkey>,
    tokens: Vec<Token>,
}

impl Hints {
    fn lock(&self) -> MutexGuard<'_, HashMap<Selector, Hint>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn remember(&self, selector: Selector, context: &IntentContext) {
        let addresses = context
            .lineage
            .iter()
            .map(|intent| intent.address)
            .chain(context.vault.related())
            .collect();
        let tokens = context.vault.state.listed().iter().map(Token::from).collect();
        let chosen = Some((context.intent().address, context.vault.state.last_serial));
        let mut hints = self.lock();
        if hints.len() >= MAX_HINTS {
            hints.clear();
        }
        hints.insert(selector, Hint { chosen, addresses, tokens });
    }
}

impl Client {
    pub fn select(&self, selector: impl Into<Selector>) -> Result<IntentContext> {
        self.select_reading(selector.into(), None)
    }

    /// As [`Client::select`], and reads the recipient's accounts in the same round trip.
    pub fn select_to_pay(
        &self,
        selector: impl Into<Selector>,
        recipient: Pubkey,
    ) -> Result<IntentContext> {
        self.select_reading(selector.into(), Some(recipient))
    }

    fn select_reading(
        &self,
        selector: Selector,
        recipient: Option<Pubkey>,
    ) -> Result<IntentContext> {
        let Hint { chosen, mut addresses, tokens } =
            self.hints.lock().get(&selector).cloned().unwrap_or_default();
        if let Some(recipient) = recipient {
            addresses
                .extend(tokens.iter().map(|token| token.account_of(&recipient)).chain([recipient]));
        }
        let context = match (selector.intent, chosen) {
            (Some(intent), _) => {
                self.named(selector, intent, self.snapshot(addresses.into_iter().chain([intent]))?)?
            }
            (None, Some(chosen)) => self.again(selector, chosen, self.snapshot(addresses)?)?,
            (None, None) => {
                let (held, snapshot) =
                    both(|| self.intents_of(&selector.agent), || self.snapshot(addresses));
                self.only(selector, &held?, snapshot?)?
            }
        };
        self.hints.remember(selector, &context);
        Ok(context)
    }

    fn named(
        &self,
        selector: Selector,
        intent: Pubkey,
        snapshot: Snapshot,
    ) -> Result<IntentContext> {
        match IntentContext::read(self.chain(), &self.programs.fuin, intent, snapshot) {
            Ok(context) if selector.admits(context.intent()) => Ok(context),
            Ok(_) | Err(Error::NotFound(_)) => {
                Err(no_match(selector, &self.intents_of(&selector.agent)?))
            }
            Err(error) => Err(error),
        }
    }

    /// The same choice with no scan, while that intent lives and its vault has granted no other.
    fn again(
        &self,
        selector: Selector,
        (intent, serial): (Pubkey, u64),
        snapshot: Snapshot,
    ) -> Result<IntentContext> {
        let holds = |it: &IntentContext| {
            selector.admits(it.intent())
                && !it.status().is_dead()
                && it.vault.state.last_serial == serial
        };
        match IntentContext::read(self.chain(), &self.programs.fuin, intent, snapshot.clone()) {
            Ok(context) if holds(&context) => Ok(context),
            Ok(_) | Err(Error::NotFound(_)) => {
                self.only(selector, &self.intents_of(&selector.agent)?, snapshot)
            }
            Err(error) => Err(error),
        }
    }

    fn only(
        &self,
        selector: Selector,
        held: &[IntentView],
        snapshot: Snapshot,
    ) -> Result<IntentContext> {
        let now = snapshot.now();
        let read = |intent: &IntentView| {
            IntentContext::read(self.chain(), &self.programs.fuin, intent.address, snapshot.clone())
        };
        let admitted = || held.iter().filter(|intent| selector.admits(intent));

        let mut live: Vec<_> =
            admitted().filter(|intent| !intent.state.is_dead(now)).cloned().collect();
        if (2..=MAX_CHOICES).contains(&live.len()) {
            // Some may be dead through an ancestor, which their own accounts do not show.
            let contexts = live.iter().map(read).collect::<Result<Vec<_>>>()?;
            live = contexts
                .iter()
                .filter(|it| !it.status().is_dead())
                .map(|it| it.intent().clone())
                .collect();
        }
        match &live[..] {
            [only] => read(only),
            // The newest dead one, so that the refusal says what became of it.
            [] => read(admitted().next_back().ok_or_else(|| no_match(selector, held))?),
            several => Err(choose(
                format!("The key {} holds {} intents.", selector.agent, several.len()),
                several,
            )),
        }
    }
}

fn no_match(selector: Selector, held: &[IntentView]) -> Error {
    let agent = selector.agent;
    match (held, selector.intent) {
        ([], _) => Error::NotFound(format!(
            "The key {agent} holds no delegate or intent on this cluster. The guardian must issue it one."
        )),
        (_, Some(intent)) => {
            choose(format!("The key {agent} holds no intent {intent} in the vault selected."), held)
        }
        (_, None) => {
            choose(format!("The key {agent} holds no intent in the vault selected."), held)
        }
    }
}

fn choose(problem: String, choices: &[IntentView]) -> Error {
    let name = |intent: &IntentView| {
        format!("{} ({:?}, vault {})", intent.address, intent.name(), intent.state.vault)
    };
    let mut names: Vec<_> = choices.iter().take(MAX_CHOICES).map(name).collect();
    if choices.len() > MAX_CHOICES {
        names.push(format!("and {} more", choices.len() - MAX_CHOICES));
    }
    let message = format!("{problem} Say which intent to use: {}.", names.join("; "));
    Error::Ambiguous { message, choices: choices.iter().map(|intent| intent.address).collect() }
}
