//! Managing the users of a hosted server. Each has a folder of their own, with an agent key in it.

pub(crate) mod store;

use std::fmt;

use fuin_core::sandbox;
use fuin_session::{Caller, Code, Error, Session, Writes, duration, keys, text::quoted};
use serde::Serialize;

use self::store::{BY_OPERATOR, Store};
pub use self::store::{TokenInfo, User};
use crate::{Tier, config::Config};

/// The name of a user's agent key, in their own folder.
const AGENT_KEY: &str = "agent";
/// How long a token lasts, unless the operator says.
pub const TOKEN_LIFE: &str = "90d";

/// What to set on a user. `None` leaves a field as it is, and empty text clears it.
#[derive(Default)]
pub struct Changes {
    pub tier: Option<Tier>,
    pub wallet: Option<String>,
    pub subject: Option<String>,
}

/// A user, and any token made just now.
#[derive(Serialize)]
pub struct Account {
    #[serde(flatten)]
    pub user: User,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    pub tokens: Vec<TokenInfo>,
}

#[derive(Serialize)]
pub struct Accounts {
    pub users: Vec<Account>,
}

/// Adds a member, unless another tier is given. One with no other way to sign in gets a token.
pub fn add(session: &Session, name: &str, changes: Changes) -> Result<Account, Error> {
    let store = Store::open(session.home())?;
    let name = keys::name(name).ok_or_else(|| {
        Error::invalid(format!(
            "{} cannot name a user. Use up to 31 letters, digits, - and _.",
            quoted(name)
        ))
    })?;
    if store.named(&name)?.is_some() {
        let why = "A name is never used twice, since its key and records stay";
        return Err(Error::new(
            Code::UserExists,
            format!("There is or was a user named {name}. {why}."),
        ));
    }
    let mut user = User {
        name,
        tier: Tier::Member,
        address: String::new(),
        wallet: None,
        issuer: None,
        subject: None,
        revoked: false,
    };
    apply(session, &store, &mut user, changes)?;
    let own = own_session(session, &user, BY_OPERATOR);
    // An earlier attempt may have stopped after saving the key.
    let address = keys::Keys::under(own.folder()).get_or_create(None, AGENT_KEY)?.address();
    sandbox::give_fee_money(session, address)?;
    user.address = address.to_string();
    store.save(&user)?;
    let needs_token = user.wallet.is_none() && user.subject.is_none();
    account(&store, user, needs_token.then_some(TOKEN_LIFE))
}

pub fn update(session: &Session, name: &str, changes: Changes) -> Result<Account, Error> {
    let (store, mut user) = active(session, name)?;
    apply(session, &store, &mut user, changes)?;
    store.save(&user)?;
    account(&store, user, None)
}

pub fn list(session: &Session) -> Result<Accounts, Error> {
    let store = Store::open(session.home())?;
    let users = store.all()?.into_iter().map(|user| account(&store, user, None));
    Ok(Accounts { users: users.collect::<Result<_, _>>()? })
}

/// Makes one more token, which lasts for a time such as `30d`.
pub fn token(session: &Session, name: &str, lasts: &str) -> Result<Account, Error> {
    let (store, user) = active(session, name)?;
    account(&store, user, Some(lasts))
}

/// Revokes the token with this id or, without one, the user for good.
pub fn revoke(session: &Session, name: &str, token_id: Option<&str>) -> Result<Account, Error> {
    let (store, mut user) = active(session, name)?;
    if let Some(id) = token_id {
        store.revoke_token(&user.name, id)?;
    } else {
        user.revoked = true;
        store.save(&user)?;
    }
    account(&store, user, None)
}

/// A session that reaches this user's keys, journal and store, and nobody else's.
fn own_session(session: &Session, user: &User, method: &str) -> Session {
    let caller =
        Caller { name: user.name.clone(), tier: user.tier.to_string(), method: method.into() };
    session.for_user(caller, session.home().join("users").join(&user.name))
}

/// The user's own session, with their agent key.
pub(crate) fn agent_session(
    session: &Session,
    user: &User,
    method: &str,
) -> Result<Session, Error> {
    let session = own_session(session, user, method);
    let key = keys::Keys::under(session.folder()).get(AGENT_KEY)?;
    let key =
        key.ok_or_else(|| Error::io(session.folder(), "this user's agent key is missing."))?;
    // A guest signs nothing, not even the payment that a mounted read may ask for.
    let writes = if user.tier == Tier::Guest { Writes::None } else { session.writes() };
    Ok(session.with_agent(key).with_writes(writes))
}

fn active(session: &Session, name: &str) -> Result<(Store, User), Error> {
    let store = Store::open(session.home())?;
    match store.named(&name.trim().to_lowercase())? {
        Some(user) if user.revoked => Err(Error::new(
            Code::UserRevoked,
            format!("{} was revoked, and that is final.", user.name),
        )),
        Some(user) => Ok((store, user)),
        None => Err(Error::new(
            Code::UserNotFound,
            format!("{} is no user. `fuin user list` shows them.", quoted(name)),
        )),
    }
}

fn apply(session: &Session, store: &Store, user: &mut User, changes: Changes) -> Result<(), Error> {
    let unclaimed =
        |holder: Option<User>, what: &str| match holder.filter(|holder| holder.name != user.name) {
            Some(holder) => Err(Error::new(
                Code::IdentityTaken,
                format!("That {what} already signs in as {}.", holder.name),
            )),
            None => Ok(()),
        };
    user.tier = changes.tier.unwrap_or(user.tier);
    match changes.wallet.as_deref().map(str::trim) {
        None => {}
        Some("") => user.wallet = None,
        Some(wallet) => {
            let wallet = session.beneficiary(wallet)?.to_string();
            unclaimed(store.with_wallet(&wallet)?, "wallet")?;
            user.wallet = Some(wallet);
        }
    }
    match changes.subject.as_deref().map(str::trim) {
        None => {}
        Some("") => (user.issuer, user.subject) = (None, None),
        Some(subject) => {
            let unset = "A subject belongs to a provider. First set issuer under [mcp.oidc] in config.toml.";
            let issuer =
                Config::of(session)?.oidc.ok_or_else(|| Error::new(Code::NoOAuth, unset))?.issuer;
            unclaimed(store.with_subject(&issuer, subject)?, "subject")?;
            (user.issuer, user.subject) = (Some(issuer), Some(subject.into()));
        }
    }
    Ok(())
}

fn account(store: &Store, user: User, new_token_lasts: Option<&str>) -> Result<Account, Error> {
    let issued = new_token_lasts
        .map(|lasts| store.issue(&user.name, BY_OPERATOR, duration::parse(lasts)?))
        .transpose()?;
    Ok(Account { token: issued.map(|(token, _)| token), tokens: store.tokens(&user.name)?, user })
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let User { name, tier, address, .. } = &self.user;
        if self.user.revoked {
            return write!(
                f,
                "{name} can no longer sign in. To end their key's grants too:\n  fuin panic --agent {address}"
            );
        }
        writeln!(f, "{name} has the {tier} tier, and the agent key {address}.")?;
        for token in &self.tokens {
            writeln!(f, "Token {} lasts until {}.", token.id, token.expires)?;
        }
        match &self.token {
            Some(token) => write!(f, "\nThe new token, shown only now:\n  {token}"),
            None => Ok(()),
        }
    }
}
