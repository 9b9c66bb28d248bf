//! Opening a sandbox, and the controls that no real cluster has.

use std::path::Path;
use std::time::Duration;

use fuin_common::Price;
use fuin_sdk::Pubkey;
use fuin_sdk::chain::{Account, Hash};

use crate::error::{Error, Result};
use crate::ledger::{Database, Ledger};
use crate::{Token, genesis, market, programs, tokens};

/// A local chain. It starts with SOL at $100, USDC at $1, JUP at $0.50 and ETH at $2,000, each with
/// a price feed, and a deep pool for every pair.
pub struct Sandbox {
    pub(crate) database: Database,
    pub(crate) checks_signatures: bool,
}

impl Sandbox {
    /// Opens the sandbox in this file, creating it and its folder if need be.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Database::open(path, genesis::write)
            .map(Self::on)
            .map_err(|cause| Error::Open { path: path.into(), cause: Box::new(cause) })
    }

    pub fn in_memory() -> Result<Self> {
        Database::in_memory(None, genesis::write).map(Self::on)
    }

    /// In memory, with a clock that shows `unix_time` and moves only by [`Sandbox::warp`].
    pub fn frozen_at(unix_time: i64) -> Result<Self> {
        Database::in_memory(Some(unix_time), genesis::write).map(Self::on)
    }

    fn on(database: Database) -> Self {
        Self { database, checks_signatures: true }
    }

    /// Lets this handle send with any signature, for speed or to act as an address that has no key.
    /// The first signature still names the transaction, so it must be unique.
    pub fn without_signature_checks(self) -> Self {
        Self { checks_signatures: false, ..self }
    }

    /// Identifies this chain. A reset changes it.
    pub fn genesis_hash(&self) -> Result<Hash> {
        self.database.read(|ledger| Ok(Hash::new_from_array(ledger.timeline.genesis)))
    }

    /// Forgets every account and transaction, and all warps unless the clock is frozen. Other
    /// processes may keep the sandbox open meanwhile.
    pub fn reset(&self) -> Result<()> {
        self.database.write(|ledger| {
            let frozen_at = ledger.timeline.lead.is_none().then_some(ledger.timeline.now);
            *ledger = Ledger::begin_anew(ledger.sql, frozen_at, genesis::write)?;
            Ok(())
        })
    }

    /// The clock, in seconds since the Unix epoch.
    pub fn now(&self) -> Result<i64> {
        self.database.read(|ledger| Ok(ledger.timeline.now))
    }

    /// Moves the clock forward by whole seconds, and returns the new time.
    pub fn warp(&self, by: Duration) -> Result<i64> {
        self.database.write(|ledger| ledger.timeline.warp(by).map(|()| ledger.timeline.now))
    }

    /// Moves on by `count` slots. Otherwise a slot passes only with a transaction.
    pub fn skip_slots(&self, count: u32) -> Result<()> {
        self.database.write(|ledger| {
            ledger.timeline.slot += u64::from(count);
            Ok(())
        })
    }

    /// Stops the clock from following wall time, for every process.
    pub fn freeze_clock(&self) -> Result<()> {
        self.database.write(|ledger| {
            ledger.timeline.lead = None;
            Ok(())
        })
    }

    /// The tokens that have a price and pools, in the order in which they were added.
    pub fn tokens(&self) -> Result<Vec<Token>> {
        self.database.read(market::tokens)
    }

    /// Adds a token's price feed and its pools, and its mint unless that exists. To get a mint with
    /// Token-2022 extensions, create it first. Adding a token again replaces its feed and price.
    pub fn add_token(&self, token: &Token) -> Result<()> {
        self.database.write(|ledger| market::list(ledger, token))
    }

    /// Sets a token's feed, and refills each of its pools to quote the new mid price.
    pub fn set_price(&self, mint: &Pubkey, price: Price) -> Result<()> {
        self.database.write(|ledger| {
            let token = market::tokens(ledger)?.into_iter().find(|token| token.mint == *mint);
            market::list(ledger, &Token { price, ..token.ok_or(Error::UnknownToken(*mint))? })
        })
    }

    /// Creates `units` base units for `owner`, and returns its new balance. [`SOL`](crate::SOL) goes
    /// to the address itself. A token goes to the owner's associated token account, which is made
    /// if need be, or to `owner` itself if that is an account for the token.
    pub fn fund(&self, owner: &Pubkey, mint: &Pubkey, units: u64) -> Result<u64> {
        self.database.write(|ledger| tokens::fund(ledger, owner, mint, units))
    }

    /// What `owner` has, in the place where [`Sandbox::fund`] would put it.
    pub fn balance(&self, owner: &Pubkey, mint: &Pubkey) -> Result<u64> {
        self.database.read(|ledger| tokens::balance(ledger, owner, mint))
    }

    /// Overwrites an account, or deletes it if it has no lamports. A price account that is set this
    /// way stops following the clock until the next [`Sandbox::set_price`].
    pub fn set_account(&self, address: &Pubkey, account: &Account) -> Result<()> {
        self.database.write(|ledger| {
            ledger.put(address, account)?;
            ledger.set_feed(address, None)
        })
    }

    /// Deploys a further program. Unlike those that are built in, it is stored as an account, and
    /// compiled for each transaction that names it.
    pub fn add_program(&self, id: &Pubkey, bytecode: &[u8]) -> Result<()> {
        self.set_account(id, &programs::program(bytecode))
    }
}
