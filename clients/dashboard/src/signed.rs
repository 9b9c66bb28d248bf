//! A transaction that a browser wallet has signed.

use fuin_sdk::{
    Signed,
    chain::{RecentBlockhash, rpc},
};
use fuin_session::{Error, Result, Session};

/// Reads what a wallet returned, in base64. `last_valid_height` is that of the one that was `prepared`.
pub fn by_wallet(
    session: &Session,
    prepared: &str,
    transaction: &str,
    last_valid_height: u64,
) -> Result<Signed> {
    let transaction = rpc::decode(transaction);
    let transaction = transaction.filter(|it| it.verify_with_results().iter().all(|valid| *valid));
    let transaction = transaction.ok_or_else(|| {
        Error::invalid("The wallet did not return a signed transaction. Nothing was sent.")
    })?;
    // The wallet may have put in a newer blockhash, and "expired" must be said only when it is sure.
    let blockhash = *transaction.message.recent_blockhash();
    let is_ours =
        rpc::decode(prepared).is_some_and(|it| *it.message.recent_blockhash() == blockhash);
    let last_valid_height = match is_ours {
        true => last_valid_height,
        false => session.chain()?.recent_blockhash()?.last_valid_height.max(last_valid_height),
    };
    Ok(Signed { transaction, recent: RecentBlockhash { blockhash, last_valid_height } })
}
