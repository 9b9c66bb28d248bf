//! From a transaction to postings. Its instructions say what happened, and its balances how much.

use std::collections::{BTreeMap, HashMap};

use fuin_sdk::{
    Programs, Pubkey, Token, VaultView,
    chain::{Balance, Record, TokenBalance},
    history::{self, Operation},
};
use fuin_session::Result;

use super::{Details, Index, Leg, Posting, describe, escrows, rent};
use crate::Kind;

pub struct Poster<'a> {
    vault: &'a VaultView,
    programs: Programs,
    decimals: HashMap<Pubkey, u8>,
}

impl<'a> Poster<'a> {
    pub fn new(
        index: &'a Index,
        records: &[Record],
        decoded: &[Vec<history::Entry>],
    ) -> Result<Self> {
        let (vault, client) = (&index.vault, index.session.client()?);
        let listed = vault.state.listed().iter().map(|asset| (asset.mint, asset.decimals));
        let moved = records.iter().flat_map(|it| &it.balances).filter_map(|it| it.tokens);
        let mut decimals: HashMap<_, _> =
            listed.chain(moved.map(|it| (it.mint, it.decimals))).collect();
        decimals.insert(Token::SOL.mint, Token::SOL.decimals);

        let named = decoded.iter().flatten().filter_map(|entry| match entry.operation {
            Operation::Deposit { mint, .. } | Operation::Withdrawal { mint, .. } => Some(mint),
            _ => None,
        });
        let unknown: Vec<_> = named.filter(|mint| !decimals.contains_key(mint)).collect();
        if !unknown.is_empty() {
            let accounts = client.snapshot(unknown.iter().copied())?;
            let tokens = unknown.iter().filter_map(|it| Token::read(*it, accounts.get(it)).ok());
            decimals.extend(tokens.map(|token| (token.mint, token.decimals)));
        }
        Ok(Self { vault, programs: client.programs(), decimals })
    }

    pub fn postings(&self, record: &Record, decoded: &[history::Entry]) -> Vec<(Posting, Details)> {
        let leg = |mint: &Pubkey, units| self.leg(*mint, units);
        let mut all: Vec<_> = decoded.iter().map(|it| describe::operation(it, leg)).collect();
        let is_basket = record.instructions.iter().any(|it| it.program == self.programs.dtf);
        let mut vault_rent = rent::into_vault(&self.programs, &self.vault.address, record);
        // A sandbox's oldest transactions have no balances, and their instructions are taken at their word.
        if !record.balances.is_empty() {
            for (mint, difference) in self.unexplained(record, &all, vault_rent) {
                if mint == Token::SOL.mint && difference < 0 {
                    // SOL leaves only by the vault's own instructions, or as the rent of a list that shrank.
                    vault_rent += difference;
                } else {
                    self.explain(record, &mut all, mint, difference);
                }
            }
        }
        for ((posting, details), entry) in
            all.iter_mut().zip(decoded.iter().map(Some).chain(std::iter::repeat(None)))
        {
            if is_basket && posting.kind == Kind::Deposit {
                // The basket's own address signs the transfer, and anyone may have sent it.
                (posting.kind, posting.signer) = (Kind::BasketProceeds, None);
            }
            if posting.kind == Kind::Withdrawal {
                // The instruction names a token account, and its owner is who was paid.
                let paid =
                    record.balances.iter().find(|it| Some(it.address) == posting.counterparty);
                posting.counterparty =
                    paid.and_then(|it| Some(it.tokens?.owner)).or(posting.counterparty);
            }
            details.by_guardian =
                posting.kind.needs_guardian() || posting.signer == Some(self.vault.state.guardian);
            details.summary = describe::summary(self.vault, posting, entry.map(|it| &it.operation));
        }
        // What a stranger paid to make a deposit is no cost of this vault's.
        let is_own = |(posting, details): &&mut (Posting, Details)| {
            details.by_guardian
                || !matches!(posting.kind, Kind::Deposit | Kind::BasketProceeds | Kind::Outflow)
        };
        if let Some((posting, _)) = all.iter_mut().find(is_own) {
            let rent = vault_rent + rent::elsewhere(&self.programs, &self.vault.address, record);
            (posting.fee, posting.rent) = (record.fee, rent.try_into().unwrap_or_default());
        } else if let Some((proceeds, _)) =
            all.iter_mut().find(|(it, _)| it.kind == Kind::BasketProceeds)
        {
            // Whoever ends an escrow, its rent goes back to the key that paid it.
            let rent = escrows::rent_freed(&self.programs, &self.vault.address, record);
            proceeds.rent = (-rent).try_into().unwrap_or_default();
        }
        all
    }

    /// The vault's token accounts that these postings moved. Basket shares arrive later, in an account
    /// that the deposit opens.
    pub fn accounts_used(
        &self,
        record: &Record,
        postings: &[(Posting, Details)],
    ) -> Vec<(Pubkey, Pubkey)> {
        let uses = |mint: &Pubkey| {
            postings.iter().any(|(it, _)| {
                it.kind == Kind::BasketDeposit || it.sent.is_some_and(|leg| leg.mint == *mint)
            })
        };
        let own = self.own_tokens(record).map(|(account, tokens)| (account, tokens.mint));
        own.filter(|(_, mint)| uses(mint)).collect()
    }

    /// For each asset, what the vault gained beyond what the postings say.
    fn unexplained(
        &self,
        record: &Record,
        postings: &[(Posting, Details)],
        rent: i128,
    ) -> BTreeMap<Pubkey, i128> {
        let own = record.balances.iter().find(|it| it.address == self.vault.address);
        let lamports = own.map_or(0, |it| it.lamports.difference());
        let mut left = BTreeMap::from([(Token::SOL.mint, lamports - rent)]);
        let mut add = |mint, units: i128| *left.entry(mint).or_default() += units;
        self.own_tokens(record).for_each(|(_, it)| add(it.mint, it.units.difference()));
        for (posting, _) in postings {
            posting.sent.inspect(|leg| add(leg.mint, leg.units.into()));
            posting.received.inspect(|leg| add(leg.mint, -i128::from(leg.units)));
        }
        left.retain(|_, units| *units != 0);
        left
    }

    /// Corrects the posting that a difference belongs to, or adds one for it.
    fn explain(
        &self,
        record: &Record,
        all: &mut Vec<(Posting, Details)>,
        mint: Pubkey,
        difference: i128,
    ) {
        let size = self.leg(mint, difference.unsigned_abs().try_into().unwrap_or(u64::MAX));
        let mut postings = all.iter_mut().map(|(posting, _)| posting);
        if difference < 0 {
            for posting in postings.by_ref() {
                match &mut posting.received {
                    // The token's transfer fee.
                    Some(leg) if leg.mint == mint && leg.units >= size.units => {
                        return leg.units -= size.units;
                    }
                    _ if posting.kind == Kind::BasketRedemption && posting.sent.is_none() => {
                        return posting.sent = Some(size);
                    }
                    _ => {}
                }
            }
        }
        let posting = match difference {
            ..0 => Posting { sent: Some(size), ..Posting::new(record.time, Kind::Outflow) },
            _ => {
                let counterparty = self.source(record, &mint);
                let signer = counterparty.filter(|source| *source == record.fee_payer);
                Posting {
                    received: Some(size),
                    counterparty,
                    signer,
                    ..Posting::new(record.time, Kind::Deposit)
                }
            }
        };
        all.push((posting, Details::default()));
    }

    /// Whose balance of `mint` fell the most.
    fn source(&self, record: &Record, mint: &Pubkey) -> Option<Pubkey> {
        let change = |it: &Balance| match it.tokens {
            Some(tokens) => {
                (tokens.mint == *mint).then(|| (tokens.units.difference(), tokens.owner))
            }
            None => (*mint == Token::SOL.mint).then(|| (it.lamports.difference(), it.address)),
        };
        let (difference, owner) = record.balances.iter().filter_map(change).min()?;
        (difference < 0).then_some(owner)
    }

    fn own_tokens(&self, record: &Record) -> impl Iterator<Item = (Pubkey, TokenBalance)> {
        let held = record.balances.iter().filter_map(|it| Some((it.address, it.tokens?)));
        held.filter(|(_, tokens)| tokens.owner == self.vault.address)
    }

    /// A mint that has been closed no longer tells its decimals, so it shows in base units.
    fn leg(&self, mint: Pubkey, units: u64) -> Leg {
        Leg { mint, decimals: self.decimals.get(&mint).copied().unwrap_or(0), units }
    }
}
