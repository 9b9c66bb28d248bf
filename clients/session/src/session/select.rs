//! Which vault, intent and token a caller means. The only one is the default; among several, nothing
//! is guessed.

use fuin_sdk::{IntentContext, IntentView, Pubkey, Selector, Token, VaultView, presets};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Call, Code, Error, Result, SANDBOX_GUARDIAN, Session,
    config::Config,
    text::{given, quoted},
};

/// What every spending operation takes besides its own arguments.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Acting {
    /// The delegate or intent to act under, by address or name. Needed only when the key holds several.
    pub intent: Option<String>,
    /// Any text that names this one action. Repeating a call with the same key never repeats the
    /// action. Without one, an identical call within a minute counts as a duplicate.
    pub idempotency_key: Option<String>,
    /// Act as this sub-agent, by the name it was derived for.
    #[serde(rename = "as")]
    pub sub_agent: Option<String>,
}

impl Acting {
    /// The session that signs, and the call for its journal.
    pub fn begin(
        &self,
        session: &Session,
        operation: &str,
        arguments: &impl Serialize,
    ) -> Result<(Session, Call)> {
        let call = Call::new(
            operation,
            &(arguments, given(self.intent.as_deref()), session.selected_vault()),
        );
        Ok((
            session.acting_as(self.sub_agent.as_deref())?,
            call.key(self.idempotency_key.as_deref()),
        ))
    }
}

impl Session {
    /// The intent that the agent acts under: the one that `intent` names, or else its only live one.
    pub fn intent(&self, intent: Option<&str>) -> Result<IntentContext> {
        self.admit(self.client()?.select(self.selector(intent)?)?)
    }

    /// As [`intent`](Self::intent), and reads the recipient's accounts in the same round trip.
    pub fn intent_to_pay(&self, intent: Option<&str>, recipient: Pubkey) -> Result<IntentContext> {
        self.admit(self.client()?.select_to_pay(self.selector(intent)?, recipient)?)
    }

    /// Anybody's intent: by its address, or by the name or address of the key that holds it.
    pub fn any_intent(&self, text: &str) -> Result<IntentContext> {
        let (client, address) = (self.client()?, self.address(text)?);
        match client.context(address) {
            Err(absent @ fuin_sdk::Error::NotFound(_)) => {
                let selector =
                    Selector { agent: address, vault: self.vault_address()?, intent: None };
                match client.select(selector) {
                    Err(fuin_sdk::Error::NotFound(_)) if text.trim() == address.to_string() => {
                        Err(absent.into())
                    }
                    found => Ok(found?),
                }
            }
            found => Ok(found?),
        }
    }

    /// The vault that `--vault` names, or else the only one of [`vaults`](Self::vaults).
    pub fn vault(&self) -> Result<VaultView> {
        let mut vaults = self.vaults()?;
        if vaults.len() > 1 {
            let choices: Vec<_> = vaults.iter().map(|vault| vault.address.to_string()).collect();
            let message =
                format!("There are several vaults, and none is selected: {}.", choices.join(", "));
            return Err(Error::new(Code::AmbiguousVault, message));
        }
        vaults.pop().ok_or_else(|| self.no_vault())
    }

    /// The vault that `--vault` names; or else those in which the agent holds an intent; or else the
    /// guardian's.
    pub fn vaults(&self) -> Result<Vec<VaultView>> {
        let client = self.client()?;
        if let Some(address) = self.vault_address()? {
            return Ok(vec![client.vault(address)?]);
        }
        if let Some(agent) = &self.agent {
            let (mut held, now) = (client.intents_of(&agent.address())?, client.now()?);
            if held.iter().any(|intent| !intent.state.is_dead(now)) {
                held.retain(|intent| !intent.state.is_dead(now));
            }
            let mut addresses: Vec<_> = held.iter().map(|intent| intent.state.vault).collect();
            addresses.sort_unstable();
            addresses.dedup();
            if !addresses.is_empty() {
                return addresses.into_iter().map(|address| Ok(client.vault(address)?)).collect();
            }
            let own = client.vaults(&agent.address())?;
            if !own.is_empty() {
                return Ok(own);
            }
        }
        let named = self.guardian;
        let mut guardians =
            if self.caller.is_some() { Vec::new() } else { self.known_guardians()? };
        guardians.extend(named.filter(|named| !guardians.contains(named)));
        let mut vaults = Vec::new();
        for guardian in guardians {
            vaults.extend(client.vaults(&guardian)?);
        }
        if vaults.is_empty() && self.caller.is_none() && self.capabilities().local_guardian {
            // The sandbox's guardian may have handed its vault to another key of this home.
            let creator = self.named_address(SANDBOX_GUARDIAN)?;
            for (_, key) in self.keys().addresses() {
                vaults.extend(client.vaults(&key)?);
            }
            vaults.retain(|it| Some(it.state.creator) == creator);
        }
        vaults.retain(|it| {
            named.is_none_or(|key| [it.state.guardian, it.state.freezer].contains(&key))
        });
        Ok(vaults)
    }

    /// Any token, listed in a vault or not, by a preset's symbol or by its mint.
    pub fn token(&self, text: &str) -> Result<Token> {
        let client = self.client()?;
        let mint = match presets::by_symbol(text) {
            Some(preset) => preset.mint_on(client.chain().cluster()?),
            None => text.trim().parse().ok(),
        };
        let mint = mint.ok_or_else(|| {
            let symbols: Vec<_> = presets::ALL.iter().map(|preset| preset.symbol).collect();
            let message = format!(
                "{} is no known token on {}. Give its mint's address. Symbols known on mainnet: {}.",
                quoted(text),
                self.cluster(),
                symbols.join(", ")
            );
            Error::new(Code::UnknownAsset, message)
        })?;
        Ok(client.token(mint)?)
    }

    /// Refuses a model a key that guards any vault, off the sandbox. A server calls it on starting.
    pub fn refuse_guardian_key(&self) -> Result<()> {
        match &self.agent {
            Some(key)
                if !self.capabilities().agent_may_guard
                    && !self.client()?.vaults(&key.address())?.is_empty() =>
            {
                Err(guardian_key_refused())
            }
            _ => Ok(()),
        }
    }

    pub fn no_vault(&self) -> Error {
        let next = if self.confined { " The guardian must issue this key a delegate." } else { "" };
        Error::new(Code::NoVault, format!("No vault is known on {}.{next}", self.cluster()))
    }

    /// The guardians whose vaults were created from this home, on this cluster. Only addresses are kept.
    pub fn known_guardians(&self) -> Result<Vec<Pubkey>> {
        if self.capabilities().local_guardian {
            return Ok(self.named_address(SANDBOX_GUARDIAN)?.into_iter().collect());
        }
        // Read afresh, since a long-running dashboard may have created a vault meanwhile.
        // It must still find the vault to freeze if the file has been broken since.
        let here = Config::salvage(self.home()).config.guardians(self.network())?;
        here.iter().map(|address| self.address(address)).collect()
    }

    fn admit(&self, context: IntentContext) -> Result<IntentContext> {
        let guards = context.vault.state.guardian == context.agent();
        if guards && self.confined && !self.capabilities().agent_may_guard {
            return Err(guardian_key_refused());
        }
        Ok(context)
    }

    fn vault_address(&self) -> Result<Option<Pubkey>> {
        self.selected_vault().map(|text| self.address(text)).transpose()
    }

    fn selector(&self, intent: Option<&str>) -> Result<Selector> {
        let (agent, vault) = (self.agent()?.address(), self.vault_address()?);
        let intent = given(intent).map(|text| text.parse().or_else(|_| self.intent_named(text)));
        Ok(Selector { agent, vault, intent: intent.transpose()? })
    }

    /// Anyone can issue any key an intent of any name, so a name counts only while it is unique.
    fn intent_named(&self, name: &str) -> Result<Pubkey> {
        let client = self.client()?;
        let (mut held, now) = (client.intents_of(&self.agent()?.address())?, client.now()?);
        held.retain(|intent| !intent.state.is_dead(now));
        let named: Vec<_> = held.iter().filter(|it| it.name().eq_ignore_ascii_case(name)).collect();
        if let [only] = named[..] {
            return Ok(only.address);
        }
        let choice = |intent: &IntentView| format!("{} ({:?})", intent.address, intent.name());
        let choices: Vec<_> = held.iter().take(12).map(choice).collect();
        let message = format!(
            "{} names {} of this key's live intents. Give the address of one: {}.",
            quoted(name),
            named.len(),
            if choices.is_empty() { "it has none".into() } else { choices.join("; ") }
        );
        Err(Error::new(Code::AmbiguousIntent, message))
    }
}

fn guardian_key_refused() -> Error {
    Error::new(
        Code::GuardianKeyRefused,
        "This key is a vault's guardian, and no limit binds a guardian. Make the agent a key of its \
         own, and issue that a delegate.",
    )
}
