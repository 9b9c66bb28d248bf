//! What the dashboard needs beyond the other operations: links to it, and a browser wallet's signatures.

use fuin_sdk::{
    Pubkey, Signed,
    chain::{RecentBlockhash, rpc},
};
use serde::Deserialize;
use serde_json::Value;
use url::form_urlencoded::Serializer;

use fuin_session::{Error, Result, Session};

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

/// Reads what a wallet returned, in base64. `last_valid_height` is that of the transaction it was given.
pub fn signed_by_wallet(
    session: &Session,
    transaction: &str,
    last_valid_height: u64,
) -> Result<Signed> {
    let transaction = rpc::decode(transaction);
    let transaction = transaction.filter(|it| it.verify_with_results().iter().all(|valid| *valid));
    let transaction = transaction.ok_or_else(|| {
        Error::invalid("The wallet did not return a signed transaction. Nothing was sent.")
    })?;
    // The wallet may have put in a newer blockhash, and "expired" must be said only when it is sure.
    let newest = session.chain()?.recent_blockhash()?.last_valid_height;
    let recent = RecentBlockhash {
        blockhash: *transaction.message.recent_blockhash(),
        last_valid_height: newest.max(last_valid_height),
    };
    Ok(Signed { transaction, recent })
}
