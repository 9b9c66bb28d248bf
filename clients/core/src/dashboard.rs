//! Where the dashboard listens, for the links that lead to it.

use fuin_sdk::Pubkey;
use serde::Deserialize;
use serde_json::Value;
use url::form_urlencoded::Serializer;

use fuin_session::{Result, Session};

const DEFAULT_PORT: u16 = 7420;

/// The config's `[dashboard]` table.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    port: Option<u16>,
}

pub fn port(session: &Session) -> Result<u16> {
    Ok(session.config().section::<Settings>("dashboard")?.port.unwrap_or(DEFAULT_PORT))
}

/// The form for issuing a root, filled in. The link holds no token, so a model may have it.
pub fn issue_link(session: &Session, vault: &Pubkey, grant: &Value) -> Result<String> {
    let mut query = Serializer::new(String::new());
    query.append_pair("vault", &vault.to_string()).append_pair("grant", &grant.to_string());
    Ok(format!("http://127.0.0.1:{}/#/issue?{}", port(session)?, query.finish()))
}

/// A vault's requests. Like every link here, it holds no token.
pub fn inbox_link(session: &Session, vault: &Pubkey) -> Result<String> {
    Ok(format!("http://127.0.0.1:{}/#/inbox?vault={vault}", port(session)?))
}
