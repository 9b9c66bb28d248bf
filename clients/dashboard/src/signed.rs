//! A transaction that a browser wallet has signed.

use fuin_sdk::{
    Signed,
    chain::{RecentBlockhash, rpc},
};
use fuin_session::{Error, Result, Session};

/// Reads what a wallet returned, in base64. `last_valid_height` is that of the transaction it was given.
pub fn by_wallet(session: &Session, transaction: &str, last_valid_height: u64) -> Result<Signed> {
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
