//! Whose money a zap moves: the vault's, within an intent's limits, or the agent's own.

use fuin_sdk::{
    IntentContext, Pubkey,
    dtf::BasketView,
    program::state::{CAN_LP, CAN_TRADE},
};

use fuin_session::{Code, Error, Result, Session, Writes, text::given};

use crate::crank::Crank;

pub(super) enum Owner {
    Vault(Box<IntentContext>),
    Wallet(Pubkey),
}

impl Owner {
    /// The vault, if the key was ever granted baskets, so that a revoked agent is refused instead of
    /// turning to its own wallet. Also the vault if the wallet is off limits and the key holds any
    /// intent, since the program's refusal then says what is missing.
    pub fn of(session: &Session, intent: Option<&str>, own_wallet: bool) -> Result<Self> {
        let agent = session.agent()?.address();
        match (own_wallet, given(intent)) {
            (true, None) => return Ok(Self::Wallet(agent)),
            (true, Some(_)) => {
                return Err(Error::invalid("Give an intent or ownWallet, not both."));
            }
            (false, Some(_)) => return Ok(Self::Vault(session.intent(intent)?.into())),
            (false, None) => {}
        }
        let held = session.client()?.intents_of(&agent)?;
        let granted = held.iter().any(|intent| intent.state.limits.permissions & CAN_LP != 0);
        if granted || (!held.is_empty() && session.writes() < Writes::All) {
            return Ok(Self::Vault(session.intent(None)?.into()));
        }
        Ok(Self::Wallet(agent))
    }

    /// As [`Owner::of`], for a call that signs.
    pub fn acting(session: &Session, intent: Option<&str>, own_wallet: bool) -> Result<Self> {
        session.require_writes(Writes::Vault)?;
        let owner = Self::of(session, intent, own_wallet)?;
        if matches!(owner, Self::Wallet(_)) && session.writes() < Writes::All {
            return Err(Error::new(
                Code::WritesDisabled,
                "Using the agent's own wallet needs the write mode all. To use a vault's money, its \
                 guardian must list the basket and grant this key the lp permission.",
            ));
        }
        Ok(owner)
    }

    pub fn address(&self) -> Pubkey {
        match self {
            Self::Vault(context) => context.vault.address,
            Self::Wallet(address) => *address,
        }
    }

    /// The intent that a vault's money is spent under.
    pub fn intent(&self) -> Option<Pubkey> {
        if let Self::Vault(context) = self { Some(context.intent().address) } else { None }
    }

    /// A charge to the intent's budget, with its unit.
    pub fn show_charge(&self, value: u64) -> Option<String> {
        if let Self::Vault(context) = self { Some(context.show(value)) } else { None }
    }

    /// Takes this owner's zaps to their end.
    pub fn crank<'a>(&'a self, session: &'a Session) -> Crank<'a> {
        let intent = if let Self::Vault(context) = self { Some(&**context) } else { None };
        Crank { intent, ..Crank::owners(session) }
    }

    /// What "all" means, of the shares `held`: for an intent that trades, only its position.
    pub fn all_shares(&self, basket: &BasketView, held: u64) -> u64 {
        match self {
            Self::Vault(context) if context.intent().state.limits.can(CAN_TRADE) => {
                held.min(context.intent().state.shares(&basket.address))
            }
            _ => held,
        }
    }

    /// The most slippage that the program would let this owner choose.
    pub fn max_slippage_bps(&self) -> u16 {
        let most = *fuin_sdk::dtf::program::limits::SLIPPAGE_BPS.end();
        match self {
            Self::Vault(context) => context.max_slippage_bps().min(most),
            Self::Wallet(_) => most,
        }
    }
}

/// The agent's vaults and then its wallet, or without a key, the guardian's vaults. Never empty.
pub(super) fn own_addresses(session: &Session) -> Result<Vec<Pubkey>> {
    let mut addresses: Vec<_> = match session.agent() {
        Ok(agent) => session
            .client()?
            .intents_of(&agent.address())?
            .iter()
            .map(|it| it.state.vault)
            .collect(),
        Err(_) => session.vaults()?.iter().map(|vault| vault.address).collect(),
    };
    addresses.sort_unstable();
    addresses.dedup();
    if session.has_agent() || addresses.is_empty() {
        addresses.push(session.agent()?.address());
    }
    Ok(addresses)
}
