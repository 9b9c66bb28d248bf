use std::sync::Arc;

use ::dtf::{Basket, Factory, Zap};
use anchor_lang::{AccountDeserialize, Discriminator};

use super::{BasketView, Dtf, FactoryView, ZapView};
use crate::chain::{Account, Filter};
use crate::view::missing;
use crate::{Client, Error, Pubkey, Result};

/// Where a zap's account names its owner: after the discriminator, the version and the basket.
const ZAP_OWNER: usize = 8 + 1 + 32;
/// Where a mint names its authority: after the tag that says whether it has one.
const MINT_AUTHORITY: usize = 4;

impl Client {
    pub fn dtf(&self) -> Dtf {
        Dtf { program: self.programs().dtf }
    }

    pub fn factory(&self) -> Result<Arc<FactoryView>> {
        self.factory_with(None)
    }

    pub fn basket(&self, address: Pubkey) -> Result<BasketView> {
        let factory = self.factory_with(Some(address))?;
        self.view(address, factory.accounts.get(&address), &factory)
    }

    /// The basket whose shares `mint` is, if any. It needs no scan: a basket is its mint's authority.
    pub fn basket_of_shares(&self, mint: Pubkey) -> Result<Option<BasketView>> {
        let account = self.chain().accounts(&[mint])?.pop().flatten();
        let authority =
            account.and_then(|it| it.data.get(MINT_AUTHORITY..)?.first_chunk().copied());
        let basket = authority.map(Pubkey::from).filter(|it| self.dtf().share_mint(it) == mint);
        basket.map(|basket| self.basket(basket)).transpose()
    }

    /// Every basket on the cluster, in the order of their symbols.
    pub fn baskets(&self) -> Result<Vec<BasketView>> {
        let factory = self.factory()?;
        let found =
            self.chain().scan(&self.programs().dtf, &[Filter::at(0, Basket::DISCRIMINATOR)])?;
        let read = found.iter().map(|(address, it)| self.view(*address, Some(it), &factory));
        let mut baskets = read.collect::<Result<Vec<_>>>()?;
        baskets.sort_by(|a, b| (&a.state.symbol, a.address).cmp(&(&b.state.symbol, b.address)));
        Ok(baskets)
    }

    /// An owner has at most one zap in a basket, besides those that are parked.
    pub fn zap(&self, basket: &Pubkey, owner: &Pubkey) -> Result<Option<ZapView>> {
        self.zap_at(self.dtf().zap_address(basket, owner))
    }

    /// As [`Client::zap`], or else the owner's oldest parked zap in the basket.
    pub fn zap_or_parked(&self, basket: &Pubkey, owner: &Pubkey) -> Result<Option<ZapView>> {
        match self.zap(basket, owner)? {
            None => Ok(self.zaps(Some(owner))?.into_iter().find(|it| it.state.basket == *basket)),
            open => Ok(open),
        }
    }

    pub fn zap_at(&self, address: Pubkey) -> Result<Option<ZapView>> {
        Ok(self.read_dtf(address, "zap")?.map(|state| ZapView { address, state }))
    }

    /// The zaps of one owner, or of everyone, oldest first.
    pub fn zaps(&self, owner: Option<&Pubkey>) -> Result<Vec<ZapView>> {
        let mut filters = vec![Filter::at(0, Zap::DISCRIMINATOR)];
        filters.extend(owner.map(|owner| Filter::at(ZAP_OWNER, owner)));
        let found = self.chain().scan(&self.programs().dtf, &filters)?;
        let read = found.iter().map(|(address, account)| self.zap_view(*address, account));
        let mut zaps = read.collect::<Result<Vec<_>>>()?;
        zaps.sort_by_key(|zap| (zap.state.opened_at, zap.address));
        Ok(zaps)
    }

    /// The zaps that `keeper` could take to their end. One that names an intent needs its owner's
    /// signature, which a keeper can get only from the vault program.
    pub fn zaps_for_keeper(&self, keeper: &Pubkey) -> Result<Vec<ZapView>> {
        let mut zaps = self.zaps(None)?;
        let needs_owner = |zap: &Zap| zap.is_supervised() && zap.owner != *keeper;
        if zaps.iter().any(|zap| needs_owner(&zap.state)) {
            let states = zaps.iter().map(|zap| &zap.state);
            let owners = self.snapshot(states.filter(|it| needs_owner(it)).map(|it| it.owner))?;
            let is_vault =
                |owner| owners.get(&owner).is_some_and(|it| it.owner == self.programs().fuin);
            zaps.retain(|zap| !needs_owner(&zap.state) || is_vault(zap.state.owner));
        }
        Ok(zaps)
    }

    pub(super) fn read_dtf<T: AccountDeserialize + Discriminator>(
        &self,
        address: Pubkey,
        kind: &str,
    ) -> Result<Option<T>> {
        let account = self.chain().accounts(&[address])?.pop().flatten();
        // Lamports that were sent to the address do not make an account of the program.
        let account = account.filter(|account| account.owner == self.programs().dtf);
        account.map(|account| self.decode(address, Some(&account), kind)).transpose()
    }

    fn factory_with(&self, other: Option<Pubkey>) -> Result<Arc<FactoryView>> {
        let (dtf, address) = (self.dtf(), self.dtf().factory_address());
        let mut accounts = self.snapshot([address].into_iter().chain(other))?;
        let state: Factory = match self.decode(address, accounts.get(&address), "factory") {
            Err(Error::NotFound(_)) => Err(Error::NotFound(format!(
                "The basket program {} has no factory on this cluster. Whoever deploys it creates one.",
                dtf.program
            ))),
            read => read,
        }?;
        accounts.load(self.chain(), state.assets.iter().map(|asset| asset.price_account))?;
        Ok(Arc::new(FactoryView { dtf, state, accounts }))
    }

    fn view(
        &self,
        address: Pubkey,
        account: Option<&Account>,
        factory: &Arc<FactoryView>,
    ) -> Result<BasketView> {
        let mut state: Basket = self.decode(address, account, "basket")?;
        state.accrue(factory.accounts.now());
        Ok(BasketView { address, state, factory: factory.clone() })
    }

    fn zap_view(&self, address: Pubkey, account: &Account) -> Result<ZapView> {
        Ok(ZapView { address, state: self.decode(address, Some(account), "zap")? })
    }

    pub(super) fn decode<T: AccountDeserialize + Discriminator>(
        &self,
        address: Pubkey,
        account: Option<&Account>,
        kind: &str,
    ) -> Result<T> {
        let ours = account.filter(|account| account.owner == self.programs().dtf);
        let mut data = ours.map_or(&[][..], |account| &account.data);
        match data.strip_prefix(T::DISCRIMINATOR) {
            Some(&[version, ..]) if version > ::dtf::VERSION => {
                Err(Error::NewerFormat { address, version })
            }
            _ => T::try_deserialize(&mut data).map_err(|_| missing(kind, address)),
        }
    }
}
