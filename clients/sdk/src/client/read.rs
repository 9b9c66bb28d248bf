use std::mem::offset_of;

use anchor_lang::Discriminator;
use fuin::state::{Intent, Request, Vault};

use super::{Client, both};
use crate::chain::{Account, ChainError, Filter};
use crate::token::{TOKEN_2022_PROGRAM, TOKEN_PROGRAM, TokenAccount, units_in};
use crate::{
    Error, IntentContext, IntentView, Pubkey, RequestView, Result, Snapshot, Token, TokenAmount,
    Tree, VaultView,
};

impl Client {
    /// The cluster's time, in Unix seconds.
    pub fn now(&self) -> Result<i64> {
        Ok(self.snapshot([])?.now())
    }

    pub fn snapshot(&self, addresses: impl IntoIterator<Item = Pubkey>) -> Result<Snapshot> {
        Snapshot::read(self.chain(), addresses)
    }

    pub fn vault(&self, address: Pubkey) -> Result<VaultView> {
        VaultView::read(self.chain(), &self.programs.fuin, address, self.snapshot([address])?)
    }

    /// A guardian's vaults, in the order of their nonces. If the endpoint allows no scan and the
    /// guardian's history is too long to read, as after a deployment, only those that it made.
    pub fn vaults(&self, guardian: &Pubkey) -> Result<Vec<VaultView>> {
        let found = match self.scan::<Vault>(offset_of!(Vault, guardian), guardian) {
            Err(Error::Chain(ChainError::Unusable(_))) => return self.vaults_made_by(guardian),
            found => found?,
        };
        let mut vaults = found
            .into_iter()
            .map(|(address, _)| self.vault(address))
            .collect::<Result<Vec<_>>>()?;
        vaults.sort_by_key(|vault| vault.state.nonce);
        Ok(vaults)
    }

    /// Any intent, with its ancestors and vault. An agent finds its own with [`Client::select`].
    pub fn context(&self, intent: Pubkey) -> Result<IntentContext> {
        IntentContext::read(self.chain(), &self.programs.fuin, intent, self.snapshot([intent])?)
    }

    pub fn tree(&self, vault: &VaultView) -> Result<Tree> {
        Ok(Tree::new(self.intents_by(offset_of!(Intent, vault), &vault.address)?, vault.now()))
    }

    /// Every intent that a key holds, in any vault, oldest first.
    pub fn intents_of(&self, agent: &Pubkey) -> Result<Vec<IntentView>> {
        let mut intents = self.intents_by(offset_of!(Intent, agent), agent)?;
        intents.sort_unstable_by_key(|intent| (intent.state.created_at, intent.state.serial));
        Ok(intents)
    }

    pub fn request(&self, address: Pubkey) -> Result<RequestView> {
        RequestView::read(&self.programs.fuin, address, self.snapshot([address])?.get(&address))
    }

    /// A vault's requests that have not been closed, oldest first.
    pub fn requests(&self, vault: &Pubkey) -> Result<Vec<RequestView>> {
        const VAULT: usize = 2;
        let found = self.scan::<Request>(VAULT, vault)?;
        let read = found.iter().map(|(address, account)| {
            RequestView::read(&self.programs.fuin, *address, Some(account))
        });
        let mut requests = read.collect::<Result<Vec<_>>>()?;
        requests.sort_by_key(|request| (request.state.created_at, request.address));
        Ok(requests)
    }

    /// Any mint, listed in a vault or not.
    pub fn token(&self, mint: Pubkey) -> Result<Token> {
        if mint == Token::SOL.mint {
            Ok(Token::SOL)
        } else {
            Token::read(mint, self.snapshot([mint])?.get(&mint))
        }
    }

    /// An address's lamports for SOL, and otherwise what its associated token account holds.
    pub fn balance(&self, owner: &Pubkey, token: Token) -> Result<TokenAmount> {
        let address = if token.is_sol() { *owner } else { token.account_of(owner) };
        let snapshot = self.snapshot([address])?;
        let account = snapshot.get(&address);
        Ok(token.units(if token.is_sol() {
            account.map_or(0, |account| account.lamports)
        } else {
            units_in(account)
        }))
    }

    /// Every token account of `owner` under both token programs, with what it holds.
    pub fn token_accounts(&self, owner: &Pubkey) -> Result<Vec<(Pubkey, TokenAmount)>> {
        let owned = [Filter::at(32, owner)];
        let (classic, extended) = both(
            || self.chain.scan(&TOKEN_PROGRAM, &owned),
            || self.chain.scan(&TOKEN_2022_PROGRAM, &owned),
        );
        let found = [classic?, extended?].concat();
        let held: Vec<_> = found
            .iter()
            .filter_map(|(address, it)| Some((*address, TokenAccount::parse(&it.owner, &it.data)?)))
            .collect();
        let mints = self.snapshot(held.iter().map(|(_, account)| *account.mint()))?;
        let tokens = |account: TokenAccount| {
            Some(
                Token::read(*account.mint(), mints.get(account.mint()))
                    .ok()?
                    .units(account.amount()),
            )
        };
        Ok(held
            .into_iter()
            .filter_map(|(address, account)| Some((address, tokens(account)?)))
            .collect())
    }

    /// Those that it still guards. This client gives out nonces in order, and no vault is ever closed.
    fn vaults_made_by(&self, guardian: &Pubkey) -> Result<Vec<VaultView>> {
        let mut vaults = Vec::new();
        for nonce in 0.. {
            match self.vault(self.programs.vault_address(guardian, nonce)) {
                Err(Error::NotFound(_)) => break,
                vault => vaults.push(vault?),
            }
        }
        vaults.retain(|vault| vault.state.guardian == *guardian);
        Ok(vaults)
    }

    fn intents_by(&self, field: usize, key: &Pubkey) -> Result<Vec<IntentView>> {
        let found = self.scan::<Intent>(field, key)?;
        found
            .into_iter()
            .map(|(address, account)| {
                IntentView::read(&self.programs.fuin, address, Some(&account))
            })
            .collect()
    }

    /// Accounts of type `T` that hold `key` in the field that starts `field` bytes in.
    fn scan<T: Discriminator>(&self, field: usize, key: &Pubkey) -> Result<Vec<(Pubkey, Account)>> {
        let filters =
            [Filter::at(0, T::DISCRIMINATOR), Filter::at(T::DISCRIMINATOR.len() + field, key)];
        Ok(self.chain.scan(&self.programs.fuin, &filters)?)
    }
}
