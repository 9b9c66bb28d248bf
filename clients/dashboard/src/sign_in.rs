//! At the public URL, a guardian proves who they are by signing a message with their wallet.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use fuin_core::sign_in::Challenges;
use fuin_sdk::{Pubkey, Signature};
use fuin_session::{Code, Error, Operator, Result};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;
use url::Url;

const LASTS: Duration = Duration::from_secs(12 * 3600);
const MAX_SIGNED_IN: usize = 100;

pub struct SignIn {
    url: Url,
    operator: Operator,
    /// Empty for those that the home knows, which can become more while the server runs.
    guardians: Vec<Pubkey>,
    challenges: Challenges,
    /// Oldest first. They end with the process.
    signed_in: Mutex<Vec<SignedIn>>,
}

struct SignedIn {
    token: String,
    wallet: Pubkey,
    since: Instant,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Args {
    wallet: String,
    message: String,
    signature: Vec<u8>,
    token: String,
}

impl SignIn {
    pub fn new(operator: &Operator, url: Url, guardians: Vec<Pubkey>) -> Result<Self> {
        if guardians.is_empty() && operator.known_guardians()?.is_empty() {
            let message = format!(
                "This home knows no guardian on {}, so nobody could sign in at {url}. Name the \
                 wallet with --guardian.",
                operator.cluster()
            );
            return Err(Error::new(Code::NoGuardian, message));
        }
        let (challenges, signed_in) = (Challenges::new(url.clone()), Mutex::default());
        Ok(Self { url, operator: operator.clone(), guardians, challenges, signed_in })
    }

    pub fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    /// A proxy may pass the host on with its port or without.
    pub fn is_host(&self, host: &str) -> bool {
        let names = [self.url.authority(), self.url.host_str().unwrap_or_default()];
        names.iter().any(|name| name.eq_ignore_ascii_case(host.trim_end_matches(":443")))
    }

    pub fn wallet_of(&self, token: &str) -> Option<Pubkey> {
        self.current().iter().find(|it| it.has(token)).map(|it| it.wallet)
    }

    pub fn step(&self, step: &str, body: &[u8]) -> Result<Value> {
        let args: Args = serde_json::from_slice(body).map_err(Error::invalid)?;
        match step {
            "challenge" => {
                let wallet = args.wallet.parse().map_err(Error::invalid)?;
                Ok(self.challenges.issue(wallet, self.admits(&wallet)?, Timestamp::now()))
            }
            "prove" => self.prove(&args.message, args.signature),
            "leave" => {
                self.current().retain(|it| !it.has(&args.token));
                Ok(json!({}))
            }
            _ => Err(Error::new(Code::NotFound, "There is no such call.")),
        }
    }

    fn prove(&self, message: &str, signature: Vec<u8>) -> Result<Value> {
        let signature = Signature::try_from(signature).ok();
        let wallet =
            signature.and_then(|it| self.challenges.redeem(message, &it, Timestamp::now()));
        // A home goes on knowing a guardian that has been replaced, perhaps because it leaked.
        let wallet = match wallet {
            Some(it) if self.guardians.is_empty() && !self.guards_a_vault(it)? => None,
            wallet => wallet,
        };
        let wallet = wallet.ok_or_else(|| {
            let message = "This wallet is no guardian that the dashboard admits, or it took over \
                           five minutes to sign. `fuin dashboard --guardian ADDR` admits another.";
            Error::new(Code::Unauthorized, message)
        })?;
        let (token, mut all) = (hex::encode(fuin_io::random::<32>()), self.current());
        if all.len() == MAX_SIGNED_IN {
            all.remove(0);
        }
        all.push(SignedIn { token: token.clone(), wallet, since: Instant::now() });
        Ok(json!({ "token": token }))
    }

    fn admits(&self, wallet: &Pubkey) -> Result<bool> {
        Ok(match &self.guardians[..] {
            [] => self.operator.known_guardians()?.contains(wallet),
            named => named.contains(wallet),
        })
    }

    fn guards_a_vault(&self, wallet: Pubkey) -> Result<bool> {
        Ok(self.operator.client()?.vaults(&wallet)?.iter().any(|it| it.state.guardian == wallet))
    }

    fn current(&self) -> MutexGuard<'_, Vec<SignedIn>> {
        let mut all = self.signed_in.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|it| it.since.elapsed() < LASTS);
        all
    }
}

impl SignedIn {
    fn has(&self, token: &str) -> bool {
        self.token.as_bytes().ct_eq(token.as_bytes()).into()
    }
}
