//! Hearing of new transactions. A plain token deposit does not name the vault, so each of the vault's
//! token accounts is listed too.

use fuin_sdk::{
    Pubkey, Signature, Token,
    chain::{Listed, Page},
    token::units_in,
};
use fuin_session::Result;
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior};

use super::Index;

/// The newest transaction that was listed for an address, and its balance then.
type Cursor = (Option<Signature>, Option<i64>);

impl Index {
    pub fn refresh(&mut self) -> Result<()> {
        self.list_since(Self::cursor)
    }

    /// Lists everything again. That fills any gap which an endpoint with a short memory has left.
    pub fn relist(&mut self) -> Result<()> {
        self.list_since(|_, _| Ok(Cursor::default()))
    }

    /// Takes in the transactions of an account that is not the vault's, which need not name the vault.
    pub(super) fn hear_of(&self, address: &Pubkey) -> Result<()> {
        let found = self.session.chain()?.signatures(address, &Page::newest(usize::MAX))?;
        let sql = Transaction::new_unchecked(&self.sql, TransactionBehavior::Immediate)?;
        found.iter().rev().try_for_each(|listed| insert(&sql, listed))?;
        Ok(sql.commit()?)
    }

    fn list_since(&mut self, cursor: fn(&Self, &Pubkey) -> Result<Cursor>) -> Result<()> {
        let chain = self.session.chain()?;
        let list = |address: &Pubkey, until| {
            chain.signatures(address, &Page { before: None, until, limit: usize::MAX })
        };
        let own = list(&self.vault.address, cursor(self, &self.vault.address)?.0)?;
        let was_named = !own.is_empty();
        let mut lists = vec![(self.vault.address, own, None)];

        let accounts = self.token_accounts()?;
        self.vault.accounts.load(&*chain, accounts.iter().map(|(account, _)| *account))?;
        for (account, _) in accounts {
            let (newest, listed_at) = cursor(self, &account)?;
            let Some(held) = self.vault.accounts.get(&account) else { continue };
            let units = units_in(Some(held)).cast_signed();
            // Without the vault, tokens can only arrive, so an unchanged balance means no news.
            if was_named || listed_at != Some(units) {
                let found = list(&account, newest)?;
                // A node's list can lag behind its balances, and then it is asked again.
                let settled = (!found.is_empty() || units == 0).then_some(units);
                lists.push((account, found, settled.or(listed_at)));
            }
        }
        if lists.iter().any(|(_, found, _)| !found.is_empty()) {
            self.store(&lists)?;
        }
        Ok(())
    }

    /// The vault's token accounts with their mints: those of its listed assets, and any other that its
    /// own instructions have used.
    pub fn token_accounts(&self) -> Result<Vec<(Pubkey, Pubkey)>> {
        let mut query = self
            .sql
            .prepare_cached("SELECT address, mint FROM addresses WHERE mint IS NOT NULL")?;
        let used = query.query_map([], |row| {
            let (account, mint): ([u8; 32], [u8; 32]) = row.try_into()?;
            Ok((account.into(), mint.into()))
        })?;
        let mut accounts = used.collect::<rusqlite::Result<Vec<_>>>()?;
        let listed = self.vault.state.listed().iter().filter(|asset| asset.mint != Token::SOL.mint);
        accounts.extend(listed.map(|asset| (asset.token_account, asset.mint)));
        accounts.push((Token::SOL.account_of(&self.vault.address), Token::SOL.mint));
        accounts.sort_unstable();
        accounts.dedup();
        Ok(accounts)
    }

    fn cursor(&self, address: &Pubkey) -> Result<Cursor> {
        let mut query =
            self.sql.prepare_cached("SELECT newest, units FROM addresses WHERE address = ?")?;
        let found = query.query_row([address.as_array()], |row| row.try_into()).optional()?;
        let (newest, units): (Option<[u8; 64]>, _) = found.unwrap_or_default();
        Ok((newest.map(Signature::from), units))
    }

    fn store(&mut self, lists: &[(Pubkey, Vec<Listed>, Option<i64>)]) -> Result<()> {
        let mut all: Vec<_> = lists.iter().flat_map(|(_, found, _)| found.iter().rev()).collect();
        // The sort is stable, so within a slot each list keeps the chain's order.
        all.sort_by_key(|listed| listed.slot);
        let sql = self.sql.transaction_with_behavior(TransactionBehavior::Immediate)?;
        all.into_iter().try_for_each(|listed| insert(&sql, listed))?;
        for (address, found, units) in lists {
            sql.execute(
                "INSERT INTO addresses VALUES (?1, NULL, ?2, ?3)
                 ON CONFLICT DO UPDATE SET newest = coalesce(?2, newest), units = ?3",
                (address.as_array(), found.first().map(|it| it.signature.as_array()), units),
            )?;
        }
        Ok(sql.commit()?)
    }
}

/// Lists this token account from now on.
pub(super) fn follow(sql: &Connection, account: &Pubkey, mint: &Pubkey) -> rusqlite::Result<()> {
    sql.prepare_cached(
        "INSERT INTO addresses VALUES (?1, ?2, NULL, NULL)
         ON CONFLICT DO UPDATE SET mint = ?2 WHERE mint IS NULL",
    )?
    .execute((account.as_array(), mint.as_array()))
    .map(drop)
}

fn insert(sql: &Connection, listed: &Listed) -> rusqlite::Result<()> {
    sql.prepare_cached("INSERT OR IGNORE INTO transactions VALUES (NULL, ?, ?, 0)")?
        .execute((listed.signature.as_array(), listed.slot))
        .map(drop)
}
