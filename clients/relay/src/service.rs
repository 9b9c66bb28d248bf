//! The relay's side: check a transaction, count its fee, sign it.

use fuin_sdk::{Client, Pubkey, Signature, Token, VersionedTransaction, chain::rpc};

use super::{inspect, quota::Quota, refuse};
use fuin_session::{
    Code, Error, Key, Result, Session,
    relay::{Cosigned, RelayInfo, SignRequest, challenge},
};

pub struct Settings {
    /// Pays the fees, and should hold nothing else.
    pub key: Key,
    pub vaults: Vec<Pubkey>,
    pub max_fee_lamports: u64,
    /// For each vault and UTC day.
    pub quota_lamports: u64,
}

pub struct Relay {
    client: Client,
    settings: Settings,
    quota: Quota,
}

impl Relay {
    pub fn open(session: &Session, settings: Settings) -> Result<Self> {
        let client = session.client()?;
        for vault in &settings.vaults {
            if client.vault(*vault)?.state.guardian == settings.key.address() {
                let why = "A relay's key lives on a server, so it must not be a vault's guardian.";
                return Err(Error::new(Code::GuardianKeyRefused, why));
            }
        }
        let quota = Quota::open(&session.folder().join("relay.db"), settings.quota_lamports)?;
        Ok(Self { client, settings, quota })
    }

    pub fn info(&self) -> RelayInfo {
        RelayInfo {
            fee_payer: self.settings.key.address().to_string(),
            max_fee_lamports: self.settings.max_fee_lamports,
            quota_lamports: self.settings.quota_lamports,
        }
    }

    /// Answers the body of `POST /sign`. The checks that need no cluster come first.
    pub fn sign(&self, body: &[u8]) -> Result<Cosigned> {
        let Settings { key, vaults, max_fee_lamports, .. } = &self.settings;
        let programs = self.client.programs();
        let transaction = self.authentic(body)?;
        let instructions = self.client.instructions_of(&transaction.message)?;

        let vault = inspect::vault(&programs, &key.address(), &instructions)?;
        if !vaults.contains(&vault) {
            return Err(refuse(
                Code::VaultNotServed,
                format!("it does not serve the vault {vault}"),
            ));
        }
        let fee = inspect::fee(transaction.signatures.len(), &instructions);
        if fee > *max_fee_lamports {
            let [fee, most] = [fee, *max_fee_lamports].map(|lamports| Token::SOL.units(lamports));
            return Err(refuse(
                Code::RelayFeeTooHigh,
                format!("its fee is {fee}, and the most is {most}"),
            ));
        }
        let view = self.client.vault(vault)?;
        inspect::other_instructions(&programs, view.state.programs(), &instructions)?;

        // The program decides whether the signer is this vault's agent. A stranger fails here, and
        // so cannot use up the quota.
        let simulation = self.client.chain().simulate(&transaction, &[])?;
        if let Some(error) = &simulation.error {
            return Err(self.client.explain(&transaction, error, &simulation.logs).into());
        }
        let signature = key.signer().sign_message(&transaction.message.serialize());
        self.quota.charge(&vault, &signature, fee, view.now())?;
        Ok(Cosigned { signature: signature.to_string() })
    }

    /// A well-formed transaction that names us as fee payer, from all of its other signers.
    fn authentic(&self, body: &[u8]) -> Result<VersionedTransaction> {
        let invalid = |why| refuse(Code::InvalidTransaction, why);
        let request: SignRequest = serde_json::from_slice(body)
            .map_err(|_| invalid("the body is not JSON with `transaction` and `proofs`"))?;
        let transaction = rpc::decode(&request.transaction)
            .ok_or_else(|| invalid("it is not a legacy or v0 transaction in base64"))?;
        let signers = &transaction.message.static_account_keys()[..transaction.signatures.len()];
        if signers[0] != self.settings.key.address() {
            return Err(invalid("it names another fee payer"));
        }
        let challenge = challenge(&transaction);
        let proves = |(signer, proof): (&Pubkey, &String)| {
            proof.parse::<Signature>().is_ok_and(|proof| proof.verify(signer.as_ref(), &challenge))
        };
        let others = &signers[1..];
        if others.len() != request.proofs.len() || !others.iter().zip(&request.proofs).all(proves) {
            return Err(refuse(Code::InvalidProof, "it lacks a valid proof from each signer"));
        }
        Ok(transaction)
    }
}
