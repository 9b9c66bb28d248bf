//! From a bearer token to a user. Every way of signing in ends in the same list of users.

mod oidc;

use std::time::Duration;

use fuin_core::sign_in::Challenges;
use fuin_sdk::Pubkey;
use fuin_session::{Error, Session, Untrusted};
use jiff::Timestamp;
use serde_json::{Value, json};
use url::Url;

pub(crate) use self::oidc::Oidc;
use crate::{
    config,
    toolbox::Caller,
    users::{
        self, User,
        store::{BY_WALLET, Store, TOKEN_PREFIX},
    },
};

const WALLET_TOKEN_LIFE: Duration = Duration::from_secs(3600);

#[derive(Debug, thiserror::Error)]
pub(crate) enum Denied {
    #[error("Send a token in the header `Authorization: Bearer TOKEN`.")]
    NoToken,
    #[error("The credential was refused. {0}.")]
    Invalid(&'static str),
    #[error("The token lacks the scope {0:?}.")]
    Scope(String),
    #[error(
        "You signed in, but are not a user of this server. Give its operator your subject: {0}."
    )]
    NotAUser(String),
    #[error(transparent)]
    Unavailable(#[from] Error),
}

/// Every method blocks.
pub(crate) struct Authenticator {
    session: Session,
    users: Store,
    challenges: Challenges,
    pub oidc: Option<Oidc>,
}

impl Authenticator {
    pub fn new(
        session: Session,
        oidc: Option<config::Oidc>,
        resource: &Url,
    ) -> Result<Self, Error> {
        Ok(Self {
            users: Store::open(session.home())?,
            challenges: Challenges::new(resource.clone()),
            oidc: oidc.map(|oidc| Oidc::new(oidc, resource)).transpose()?,
            session,
        })
    }

    pub fn identify(&self, token: &str) -> Result<Caller, Denied> {
        let (user, method) = match &self.oidc {
            Some(oidc) if !token.starts_with(TOKEN_PREFIX) => {
                let subject = oidc.verify(token)?;
                let user = self.users.with_subject(oidc.issuer(), &subject)?;
                (
                    user.ok_or_else(|| {
                        Denied::NotAUser(Untrusted::line(&subject, 255).to_string())
                    })?,
                    "oidc".into(),
                )
            }
            _ => self
                .users
                .with_token(token)?
                .ok_or(Denied::Invalid("It is unknown, expired or revoked"))?,
        };
        Ok(self.caller(user, &method)?)
    }

    pub fn challenge(&self, wallet: Pubkey) -> Result<Value, Denied> {
        let allowed = self.users.with_wallet(&wallet.to_string())?.is_some();
        Ok(self.challenges.issue(wallet, allowed, Timestamp::now()))
    }

    /// Trades a signed challenge for a short-lived token.
    pub fn sign_in(&self, message: &str, signature: &str) -> Result<Value, Denied> {
        let signature = signature.trim().parse();
        let signature =
            signature.or(Err(Denied::Invalid("The signature is not 64 bytes in base58")))?;
        let wallet = self.challenges.redeem(message, &signature, Timestamp::now()).ok_or(
            Denied::Invalid(
                "It is not a listed wallet's signature on an open challenge from this server",
            ),
        )?;
        let user = self
            .users
            .with_wallet(&wallet.to_string())?
            .ok_or(Denied::Invalid("The wallet is no longer listed"))?;
        let (token, _) = self.users.issue(&user.name, BY_WALLET, WALLET_TOKEN_LIFE)?;
        Ok(
            json!({"access_token": token, "token_type": "Bearer", "expires_in": WALLET_TOKEN_LIFE.as_secs()}),
        )
    }

    fn caller(&self, user: User, method: &str) -> Result<Caller, Error> {
        let session = users::agent_session(&self.session, &user, method)?;
        Ok(Caller { name: user.name, tier: user.tier, session, only: None })
    }
}
