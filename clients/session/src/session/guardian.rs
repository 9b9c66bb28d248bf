//! The one place where the guardian signs, or is handed a transaction to sign elsewhere.

use std::{collections::BTreeMap, fmt};

use fuin_sdk::{Plan, Pubkey, chain::rpc::encode};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Code, Error, Key, Result, Session, Writes, config::Config, keys::Origin};

/// The name of the key that `fuin init` makes.
pub const SANDBOX_GUARDIAN: &str = "guardian";

#[derive(Clone)]
pub(super) enum Guardian {
    Key(Key),
    Address(Pubkey),
}

/// A change that was made, or under `--unsigned`, the transaction that would make it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Done {
    /// What it does, such as "freeze vault ADDRESS".
    pub action: String,
    /// The vault, intent or request concerned.
    pub address: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsigned: Option<Unsigned>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Unsigned {
    /// Who must sign, and pays the fee.
    pub signer: String,
    /// A v0 transaction in base64.
    pub transaction: String,
    /// Its message alone in base58, as multisigs import it.
    pub message: String,
    /// Its blockhash is good up to this block height.
    pub last_valid_height: u64,
}

impl Session {
    /// Names the guardian: a keypair file, an address (which cannot sign), or on the sandbox a key's
    /// name. `None` keeps it as it is, which on the sandbox is the key `guardian`.
    pub fn with_guardian(&self, guardian: Option<&str>) -> Result<Self> {
        let Some(text) = guardian else { return Ok(self.clone()) };
        let guardian = match text.trim().parse() {
            Ok(address) => Guardian::Address(address),
            Err(_) => Guardian::Key(self.key(text)?),
        };
        Ok(Self { guardian: Some(guardian), ..self.clone() })
    }

    /// Has guardian actions return their transaction instead of signing it.
    pub fn unsigned(&self) -> Self {
        Self { unsigned: true, ..self.clone() }
    }

    pub fn is_unsigned(&self) -> bool {
        self.unsigned
    }

    /// The address of the guardian that was named, or of the sandbox's.
    pub fn guardian(&self) -> Result<Pubkey> {
        match &self.guardian {
            Some(Guardian::Address(address)) => Ok(*address),
            _ => Ok(self.guardian_key()?.address()),
        }
    }

    /// Refuses unless a guardian's key is at hand, so that nobody is asked to confirm in vain.
    pub fn require_guardian(&self) -> Result<()> {
        self.guardian_key().map(drop)
    }

    /// Signs and sends `plan` as its payer, who is the guardian. `action` and `subject` describe it.
    pub fn as_guardian(&self, action: String, subject: Pubkey, plan: &Plan) -> Result<Done> {
        let client = self.client()?;
        let done = Done { action, address: subject.to_string(), signature: None, unsigned: None };
        if self.unsigned {
            let prepared = client.prepare(plan)?;
            let unsigned = Unsigned {
                signer: plan.payer.to_string(),
                transaction: encode(&prepared.transaction)?,
                message: bs58::encode(prepared.transaction.message.serialize()).into_string(),
                last_valid_height: prepared.recent.last_valid_height,
            };
            return Ok(Done { unsigned: Some(unsigned), ..done });
        }
        self.require_writes(Writes::Vault)?;
        let key = self.guardian_key()?;
        if key.address() != plan.payer {
            let (given, needed) = (key.address(), plan.payer);
            let message = format!("Only the vault's guardian, {needed}, may do this, not {given}.");
            return Err(Error::new(Code::NotGuardian, message));
        }
        Ok(Done { signature: Some(client.execute(plan, &[key.signer()])?.to_string()), ..done })
    }

    /// The guardians whose vaults were created from this home, on this cluster. Only addresses are kept.
    pub fn known_guardians(&self) -> Result<Vec<Pubkey>> {
        if self.is_sandbox() {
            return Ok(self.keys().get(SANDBOX_GUARDIAN)?.iter().map(Key::address).collect());
        }
        // Read afresh, since a long-running dashboard may have created a vault meanwhile.
        let config = Config::load(self.home())?;
        let mut known: BTreeMap<String, Vec<String>> = config.section("guardians")?;
        let here = known.remove(&self.cluster()).unwrap_or_default();
        here.iter().map(|address| self.address(address)).collect()
    }

    /// Lets later commands find this guardian's vaults without being told.
    pub fn remember_guardian(&self, guardian: Pubkey) -> Result<()> {
        let known = self.known_guardians()?;
        if self.is_sandbox() || known.contains(&guardian) {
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

    /// A model signs as a guardian only on the sandbox, and only when that is its own key.
    fn guardian_key(&self) -> Result<Key> {
        let missing = |message| Error::new(Code::NoGuardian, message);
        match &self.guardian {
            _ if self.confined && self.is_sandbox() => self.agent().cloned(),
            _ if self.confined => Err(missing("Only the guardian can sign this, and no agent.")),
            Some(Guardian::Key(key))
                if self.is_sandbox() || matches!(key.origin(), Origin::File(_)) =>
            {
                Ok(key.clone())
            }
            Some(Guardian::Key(_)) => Err(missing(
                "Off the sandbox a guardian's key must not be one of Fuin's named keys, which \
                 agents use. Pass --guardian FILE, or --unsigned.",
            )),
            None if self.is_sandbox() => self
                .keys()
                .get(SANDBOX_GUARDIAN)?
                .ok_or_else(|| missing("This sandbox has no guardian yet. Run `fuin init`.")),
            _ => Err(missing(
                "The guardian must sign this. Pass --guardian FILE with its keypair file, or \
                 --unsigned to sign elsewhere.",
            )),
        }
    }
}

impl fmt::Display for Done {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.signature, &self.unsigned) {
            (_, Some(Unsigned { signer, transaction, message, .. })) => write!(
                f,
                "Nothing was sent. To {}, {signer} must sign this.\n\n\
                 Transaction (base64):\n{transaction}\n\nMessage (base58):\n{message}",
                self.action
            ),
            (signature, None) => {
                write!(
                    f,
                    "Done: {}.\nSignature: {}",
                    self.action,
                    signature.as_deref().unwrap_or("")
                )
            }
        }
    }
}
