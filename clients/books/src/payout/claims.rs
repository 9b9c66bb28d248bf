//! What this machine has signed for each reference or row. A claim is on disk before its transaction
//! is sent, and is given up only on proof that the transaction can never land.

use std::{
    fs::File,
    sync::{Mutex, MutexGuard, PoisonError},
};

use fuin_io::files;
use fuin_sdk::{
    Pubkey, Signature, Signed, VaultView, VersionedTransaction,
    chain::{RecentBlockhash, TransactionStatus},
    memo::MAX_REFERENCE_BYTES,
};
use fuin_session::{Code, Error, Result, Session, text::quoted};
use rusqlite::{Connection, OptionalExtension, TransactionBehavior};

use super::{Payment, all_or_problems, in_row};
use crate::{
    index::{Index, Leg},
    progress,
};

pub struct Claims {
    session: Session,
    /// The chain and the vault.
    vault: String,
    sql: Mutex<Connection>,
    _turn: File,
}

impl Claims {
    /// Waits for any other run on this vault, and settles what earlier ones left on its way.
    pub fn take_turn(session: &Session, vault: &VaultView, dry_run: bool) -> Result<Self> {
        let sql = Mutex::new(progress::open(session)?);
        let folder = session.home().join("paying");
        files::create_folder(&folder)?;
        let _turn = files::lock(&folder.join(format!("{}.lock", vault.address)))?;
        let vault = format!("{} {}", session.genesis()?, vault.address);
        let claims = Self { session: session.clone(), vault, sql, _turn };
        for signed in claims.unconfirmed()? {
            let chain = session.chain()?;
            let status = match dry_run {
                true => chain.status(&signed.signature(), &signed.recent)?,
                false => chain.send(&signed.transaction, &signed.recent)?,
            };
            if !(dry_run && status == TransactionStatus::Unknown) {
                claims.settle(&signed.signature(), &status)?;
            }
        }
        Ok(claims)
    }

    /// Marks the payments that have been made, by this machine or any other. Returns how far into
    /// the vault's sequence it has seen, which is 0 if no payment has a reference.
    pub fn mark_paid(&self, vault: &VaultView, payments: &mut [Payment]) -> Result<u64> {
        let has_references = payments.iter().any(|it| it.order.note.reference().is_some());
        let index = has_references.then(|| self.whole_index(vault)).transpose()?;
        // Counted first, because another process may post to the index meanwhile.
        let seen = index.as_ref().map_or(Ok(0), Index::sequence)?;
        let mark = |payment: &mut Payment| {
            let mut earlier = Vec::from_iter(self.claim(&payment.claim)?);
            if let Some(name) =
                payment.interim_claim.filter(|_| earlier.is_empty() && !self.session.is_again())
                && let Some((_, signature)) = self.claim(&name)?
            {
                let message = format!(
                    "Another sheet that stopped part way has paid this, in {signature}. Take the row out, \
                     or give it a reference to pay it again."
                );
                return Err(in_row(payment.row, Error::new(Code::ReferenceAlreadyPaid, message)));
            }
            let mut payer = None;
            if let Some((index, reference)) = index.as_ref().zip(payment.order.note.reference()) {
                for entry in index.with_reference(reference)? {
                    if let Some(leg) = entry
                        .posting
                        .sent
                        .filter(|_| entry.posting.counterparty == Some(payment.wallet))
                    {
                        earlier.push((leg, index.signature(entry.position)?));
                        payer = entry.posting.intent;
                    }
                }
            }
            let same = earlier.iter().find(|(leg, _)| {
                (leg.mint, leg.units) == (payment.tokens.token.mint, payment.tokens.units)
            });
            if let (None, Some((leg, signature))) = (same, earlier.last()) {
                let token = vault.asset(&leg.mint).map_or(leg.tokens().token, Into::into);
                let (paid, reference) =
                    (token.units(leg.units), payment.order.note.reference().unwrap_or_default());
                let by = payer.map(|it| format!(" by the intent {it}")).unwrap_or_default();
                // Every machine suggests the same one, so what is still owed is also paid only once.
                let next =
                    Some(format!("{reference}/2")).filter(|it| it.len() <= MAX_REFERENCE_BYTES);
                let such_as =
                    next.map(|it| format!(", such as {}", quoted(&it))).unwrap_or_default();
                let message = format!(
                    "{} has been paid {paid} for the reference {}{by}, in {signature}, and this is for {}. \
                     If more is owed, pay it under another reference{such_as}.",
                    payment.wallet,
                    quoted(reference),
                    payment.tokens
                );
                return Err(in_row(payment.row, Error::new(Code::ReferenceAlreadyPaid, message)));
            }
            (payment.signature, payment.was_paid) =
                (same.map(|(_, signature)| *signature), same.is_some());
            Ok(())
        };
        all_or_problems(payments.iter_mut().filter(|it| it.is_due()).map(mark)).and(Ok(seen))
    }

    /// Whether any of these has been paid from here, or may yet be.
    pub fn has_any(&self, payments: &[Payment]) -> Result<bool> {
        payments
            .iter()
            .try_fold(false, |any, payment| Ok(any || self.claim(&payment.claim)?.is_some()))
    }

    /// Whether each payment with no reference has its claim. The index cannot stand in for those.
    pub fn has_all_rows(&self, payments: &[Payment]) -> Result<bool> {
        for payment in payments.iter().filter(|it| it.order.note.reference().is_none()) {
            if self.claim(&payment.claim)?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn record<'a>(
        &self,
        signed: &Signed,
        payments: impl Iterator<Item = &'a Payment>,
    ) -> Result<()> {
        let (signature, mut connection) = (signed.signature(), self.sql());
        let bytes = wincode::serialize(&signed.transaction).map_err(Error::internal)?;
        let sql = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for Payment { claim, interim_claim, tokens, .. } in payments {
            for name in interim_claim.iter().chain([claim]) {
                let values = (
                    name,
                    tokens.token.mint.as_array(),
                    tokens.units.cast_signed(),
                    signature.as_array(),
                );
                sql.execute("INSERT OR REPLACE INTO claims VALUES (?, ?, ?, ?)", values)?;
            }
        }
        let values = (signature.as_array(), &self.vault, bytes, signed.recent.last_valid_height);
        sql.execute("INSERT INTO unconfirmed VALUES (?, ?, ?, ?)", values)?;
        Ok(sql.commit()?)
    }

    pub fn settle(&self, signature: &Signature, status: &TransactionStatus) -> Result<()> {
        if *status == TransactionStatus::Unknown {
            let message = format!(
                "Transaction {signature} may or may not have landed. Repeat this exact call to find out; it cannot pay twice."
            );
            return Err(Error::new(Code::OutcomeUnknown, message).with_signature(signature));
        }
        let mut connection = self.sql();
        let sql = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if !matches!(status, TransactionStatus::Landed { .. }) {
            sql.execute("DELETE FROM claims WHERE signature = ?", [signature.as_array()])?;
        }
        sql.execute("DELETE FROM unconfirmed WHERE signature = ?", [signature.as_array()])?;
        Ok(sql.commit()?)
    }

    fn whole_index(&self, vault: &VaultView) -> Result<Index> {
        let mut index = Index::current(&self.session, vault.clone())?;
        index.post_all()?;
        if !index.is_whole()? {
            // It may have been filled from an endpoint with a shorter memory than this one's.
            index.relist()?;
            index.post_all()?;
        }
        if index.is_whole()? {
            return Ok(index);
        }
        Err(Error::new(
            Code::HistoryIncomplete,
            "This endpoint has forgotten the vault's oldest transactions, so it cannot show that a reference \
             is unpaid. Nothing was paid. Use an endpoint that keeps all history.",
        ))
    }

    fn claim(&self, name: &[u8; 32]) -> Result<Option<(Leg, Signature)>> {
        let sql = self.sql();
        let mut query =
            sql.prepare_cached("SELECT mint, units, signature FROM claims WHERE name = ?")?;
        let found: Option<([u8; 32], i64, [u8; 64])> =
            query.query_row([name], |row| row.try_into()).optional()?;
        let leg = |mint, units: i64| Leg {
            mint: Pubkey::from(mint),
            decimals: 0,
            units: units.cast_unsigned(),
        };
        Ok(found.map(|(mint, units, signature)| (leg(mint, units), signature.into())))
    }

    fn unconfirmed(&self) -> Result<Vec<Signed>> {
        let sql = self.sql();
        let mut query =
            sql.prepare("SELECT bytes, last_valid_height FROM unconfirmed WHERE vault = ?")?;
        let rows = query.query_map([&self.vault], |row| row.try_into())?;
        let signed = |row: rusqlite::Result<(Vec<u8>, u64)>| {
            let (bytes, last_valid_height) = row?;
            let transaction: VersionedTransaction =
                wincode::deserialize(&bytes).map_err(Error::internal)?;
            let recent = RecentBlockhash {
                blockhash: *transaction.message.recent_blockhash(),
                last_valid_height,
            };
            Ok(Signed { transaction, recent })
        };
        rows.map(signed).collect()
    }

    pub fn sql(&self) -> MutexGuard<'_, Connection> {
        self.sql.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
