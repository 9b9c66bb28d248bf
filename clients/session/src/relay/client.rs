//! The agent's side: have a relay pay the fee.

use std::sync::OnceLock;

use fuin_io::http::{self, Http, Method, Url};
use fuin_sdk::{
    Client, FuinError, Instruction, Plan, Pubkey, Signature, Signed, Signer,
    chain::{Executed, rpc},
};
use serde::{Deserialize, de::DeserializeOwned};

use super::{Cosigned, RelayInfo, SignRequest, actions, challenge};
use crate::{Code, Error, Result, Untrusted};

/// The variable that names the relay.
pub const ENVIRONMENT: &str = "FUIN_RELAYER_URL";

/// The refusals that are passed on by name. Any other code could pose as one of Fuin's own.
const CODES: [Code; 5] = [
    Code::NotAFuinAction,
    Code::RelayFeeTooHigh,
    Code::RelayKeyMisused,
    Code::RelayQuotaExceeded,
    Code::VaultNotServed,
];

pub struct Relayer {
    url: Url,
    http: Http,
    fee_payer: OnceLock<Pubkey>,
}

impl Relayer {
    /// The relay at `FUIN_RELAYER_URL`, if that is set.
    pub fn from_environment() -> Result<Option<Self>> {
        let text = std::env::var(ENVIRONMENT).unwrap_or_default();
        if text.trim().is_empty() { Ok(None) } else { Self::new(&text).map(Some) }
    }

    fn new(url: &str) -> Result<Self> {
        let url =
            Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| {
            Error::invalid(format!("{ENVIRONMENT} must be an http or https URL."))
        })?;
        Ok(Self { url, http: Http::default(), fee_payer: OnceLock::new() })
    }

    pub fn fee_payer(&self) -> Result<Pubkey> {
        if let Some(known) = self.fee_payer.get() {
            return Ok(*known);
        }
        let terms: RelayInfo = self.read(self.http.get(&self.url))?;
        let address =
            terms.fee_payer.parse().map_err(|_| self.unavailable("it names no fee payer"))?;
        Ok(*self.fee_payer.get_or_init(|| address))
    }

    /// As [`Client::sign`], with the relay paying the fee if the plan is an agent's action.
    pub fn sign(&self, client: &Client, plan: &Plan, signers: &[&dyn Signer]) -> Result<Signed> {
        let top_level = |it: &Instruction| Executed {
            program: it.program_id,
            accounts: it.accounts.iter().map(|meta| meta.pubkey).collect(),
            data: it.data.clone(),
            stack_height: 1,
        };
        let instructions: Vec<_> = plan.instructions.iter().map(top_level).collect();
        if actions(&client.programs(), &instructions).all(|vault| vault.is_none()) {
            return Ok(client.sign(plan, signers)?);
        }
        let payer = self.fee_payer()?;
        let mut prepared = client.prepare(&Plan { payer, ..plan.clone() })?;

        let challenge = challenge(&prepared.transaction);
        let prove = |address: &Pubkey| {
            let signer = signers.iter().find(|signer| signer.pubkey() == *address);
            let proof = signer.and_then(|signer| signer.try_sign_message(&challenge).ok());
            proof
                .map(|it| it.to_string())
                .ok_or_else(|| Error::invalid(format!("{address} did not sign.")))
        };
        let request = SignRequest {
            transaction: rpc::encode(&prepared.transaction)?,
            proofs: prepared.missing_signers()[1..].iter().map(prove).collect::<Result<_>>()?,
        };
        let mut url = self.url.clone();
        url.set_path(&format!("{}/sign", self.url.path().trim_end_matches('/')));
        let reply: Cosigned =
            self.read(self.http.send(Method::POST, &url, |post| post.json(&request)))?;

        let message = prepared.transaction.message.serialize();
        let signature = reply.signature.parse::<Signature>().ok();
        let signature = signature.filter(|it| it.verify(payer.as_ref(), &message));
        prepared.transaction.signatures[0] =
            signature.ok_or_else(|| self.unavailable("its signature is wrong"))?;
        Ok(prepared.sign(signers)?)
    }

    fn read<T: DeserializeOwned>(
        &self,
        reply: Result<http::Response, http::HttpError>,
    ) -> Result<T> {
        #[derive(Deserialize)]
        struct Refused {
            error: Error,
        }
        let reply = reply.map_err(|cause| self.unavailable(cause))?;
        if reply.status.is_success() {
            return reply
                .json()
                .map_err(|_| self.unavailable("it does not answer as a Fuin relay"));
        }
        let Refused { error } =
            reply.json().map_err(|_| self.unavailable(format!("HTTP {}", reply.status)))?;
        // Another payer can land between our simulation and the relay's, and the caller then reads again.
        let mut passed_on = CODES.into_iter().chain([Code::named(FuinError::StaleSequence.name())]);
        let code = passed_on.find(|code| *code == error.code).unwrap_or(Code::RelayRefused);
        let said = Untrusted::line(&error.message, 300);
        Err(Error::new(
            code,
            format!("Nothing was sent. The relay at {} says: {said}", http::host(&self.url)),
        ))
    }

    fn unavailable(&self, cause: impl std::fmt::Display) -> Error {
        let host = http::host(&self.url);
        let next =
            format!("Nothing was sent. Unset {ENVIRONMENT} to have the agent pay its own fee.");
        Error::new(
            Code::RelayUnavailable,
            format!("The relay at {host} cannot be used: {cause}. {next}"),
        )
    }
}
