//! The person at the machine, who may do what no agent's [`Session`] can.

mod authority;
mod done;
mod guardian;
mod trust;

use std::ops::Deref;

pub use authority::Authority;
pub use done::{Change, Done, Unsigned};
use fuin_sdk::Pubkey;

use crate::{
    Code, Error, Home, Key, Network, Result, Session, Writes, config::Config, keys::Keys,
    session::SANDBOX_GUARDIAN,
};

/// Opens any key, and signs as the guardian. Never give one to a model's tools: they take a
/// [`Session`], which has no way to do either.
///
/// It dereferences to a session with no agent key, for everything that only reads.
#[derive(Clone)]
pub struct Operator {
    session: Session,
    /// Absent when the guardian was named by address, or not at all.
    guardian_key: Option<Key>,
    unsigned: bool,
    idempotency_key: Option<String>,
}

impl Operator {
    /// On the cluster that [`Session::open`] chooses.
    pub fn open(home: Home, url: Option<&str>) -> Result<Self> {
        Ok(Self::over(Session::open(home, url)?.unconfined()))
    }

    /// As [`open`](Self::open), for freezing, pausing and revoking, which a faulty config must not block.
    pub fn open_to_stop(home: Home, url: Option<&str>) -> Result<Self> {
        Ok(Self::over(Session::open_to_stop(home, url)?.unconfined()))
    }

    /// On this cluster, whatever the environment and the config say.
    pub fn on(home: Home, network: Network) -> Result<Self> {
        Ok(Self::over(Session::on(home, network)?.unconfined()))
    }

    /// On the sandbox, has an agent sign as the guardian with its own key, and with no other.
    pub fn for_sandbox_agent(session: &Session) -> Result<Self> {
        if !session.capabilities().agent_may_guard {
            return Err(Error::new(
                Code::NoGuardian,
                "Only the guardian can sign this, and no agent.",
            ));
        }
        Ok(Self {
            guardian_key: Some(session.agent()?.clone()),
            ..Self::over(session.confined().without_agent())
        })
    }

    fn over(session: Session) -> Self {
        Self { session, guardian_key: None, unsigned: false, idempotency_key: None }
    }

    /// The same person, with other settings in their session.
    pub fn configured(&self, change: impl FnOnce(&Session) -> Session) -> Self {
        Self { session: change(&self.session), ..self.clone() }
    }

    /// As [`Session::with_vault`].
    pub fn with_vault(&self, vault: Option<&str>) -> Self {
        self.configured(|session| session.with_vault(vault))
    }

    /// As [`Session::with_writes`].
    pub fn with_writes(&self, writes: Writes) -> Self {
        self.configured(|session| session.with_writes(writes))
    }

    /// Names the guardian: a keypair file, an address (which cannot sign), or on the sandbox a key's
    /// name. `None` keeps it as it is, which on the sandbox is the key `guardian`.
    pub fn with_guardian(&self, guardian: Option<&str>) -> Result<Self> {
        let Some(text) = guardian else { return Ok(self.clone()) };
        let (address, guardian_key) = match text.trim().parse() {
            Ok(address) => (address, None),
            Err(_) => self.key(text).map(|key| (key.address(), Some(key)))?,
        };
        Ok(Self { guardian_key, ..self.configured(|session| session.with_named_guardian(address)) })
    }

    /// Has guardian actions return their transaction instead of signing it.
    pub fn unsigned(&self) -> Self {
        Self { unsigned: true, ..self.configured(Session::without_signing) }
    }

    pub fn is_unsigned(&self) -> bool {
        self.unsigned
    }

    /// Names the guardian's next action, so that repeating it never repeats its effect.
    pub fn with_idempotency_key(&self, key: Option<&str>) -> Self {
        Self { idempotency_key: key.map(Into::into), ..self.clone() }
    }

    pub fn has_idempotency_key(&self) -> bool {
        self.idempotency_key.is_some()
    }

    /// Every key saved in this home.
    pub fn keys(&self) -> Keys {
        self.session.keys()
    }

    /// A key to sign with, by its name or its keypair file.
    pub fn key(&self, text: &str) -> Result<Key> {
        self.session.key(text)
    }

    /// A session for the agent that `key` names, or else for `DELEGATE_PRIVATE_KEY`, or else for nobody.
    pub fn with_key(&self, key: Option<&str>) -> Result<Session> {
        let key = key.map_or_else(Key::from_environment, |text| self.key(text).map(Some))?;
        Ok(key.map_or_else(|| self.session.clone(), |key| self.with_agent(key)))
    }

    /// The address of the guardian that was named, or of the sandbox's.
    pub fn guardian(&self) -> Result<Pubkey> {
        match (&self.guardian_key, self.named_guardian()) {
            (None, Some(address)) => Ok(address),
            _ => Ok(self.signing_key()?.address()),
        }
    }

    /// Refuses unless a guardian's key is at hand, so that nobody is asked to confirm in vain.
    pub fn require_guardian(&self) -> Result<()> {
        self.signing_key().map(drop)
    }

    /// Lets later commands find this guardian's vaults without being told.
    pub fn remember_guardian(&self, guardian: Pubkey) -> Result<()> {
        let known = self.known_guardians()?;
        if self.capabilities().local_guardian || known.contains(&guardian) {
            return Ok(());
        }
        let all: toml_edit::Array =
            known.iter().chain([&guardian]).map(Pubkey::to_string).collect();
        Config::edit(self.home(), |config| {
            config.entry("guardians").or_insert(toml_edit::table())[&self.cluster()] =
                toml_edit::value(all);
            Ok(())
        })?;
        Ok(())
    }

    fn signing_key(&self) -> Result<Key> {
        let missing = |message| Error::new(Code::NoGuardian, message);
        let may_be_named = self.capabilities().local_guardian;
        match &self.guardian_key {
            Some(key) if may_be_named || matches!(key.origin(), crate::keys::Origin::File(_)) => {
                Ok(key.clone())
            }
            Some(_) => Err(missing(
                "Off the sandbox a guardian's key must not be one of Fuin's named keys, which \
                 agents use.",
            )),
            None if may_be_named && self.named_guardian().is_none() => self
                .keys()
                .get(SANDBOX_GUARDIAN)?
                .ok_or_else(|| missing("This sandbox has no guardian yet.")),
            None => Err(missing("The guardian must sign this, and its key was not given.")),
        }
    }
}

impl Deref for Operator {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.session
    }
}
