use core::ops::DerefMut;

use anchor_lang::prelude::*;
use fuin_common::{Price, same};

use super::{Borrowed, lineage, now};
use crate::error::FuinError::*;
use crate::error::{Checked, ensure};
use crate::events::{Spent, emit_in_place};
use crate::policy::{Action, Prices, Purpose, Spend};
use crate::state::*;

/// The accounts that every action by an agent brings. None is trusted yet.
pub struct Spender<'a, A> {
    pub agent: &'a A,
    pub vault: &'a A,
    pub intent: &'a A,
    /// An approved request for this action.
    pub approval: Option<&'a A>,
    /// The ancestors, parent first, and then the price accounts in any order.
    pub rest: &'a [A],
}

impl<'a, A: Borrowed> Spender<'a, A> {
    /// The vault, and the intent that the signing agent holds in it.
    #[inline(always)]
    pub fn load(
        &self,
    ) -> Checked<(
        impl DerefMut<Target = VaultAccount> + use<'a, A>,
        impl DerefMut<Target = IntentAccount> + use<'a, A>,
    )> {
        let vault = self.vault.state_inline::<Vault>()?;
        let intent = self.intent.state_inline::<Intent>()?;
        lineage::authenticate(self.agent, &intent, self.vault.address())?;
        Ok((vault, intent))
    }

    #[inline(always)]
    pub fn prices(&self, now: i64) -> impl Prices + use<'a, A> {
        PriceAccounts { accounts: self.rest, now }
    }
}

/// Checks the vault, values the action, then checks and charges the intent and each ancestor.
///
/// The caller moves the money, from the vault and asset row that this returns. If it fails to, the
/// transaction fails and takes the charges with it.
#[inline(always)]
pub fn spend<'a, 'b, A: Borrowed>(
    spender: &Spender<'a, A>,
    action: Action<'b>,
) -> Checked<(impl DerefMut<Target = VaultAccount> + use<'a, A>, Spend<'b>)> {
    let (mut vault, mut leaf) = spender.load()?;
    // Said here as well as by the policy, so that a freeze outranks a stale price.
    ensure(!vault.is_frozen(), VaultFrozen)?;
    ensure(vault.loan.open == 0, LoanOutstanding)?;
    if let Purpose::Transfer { recipient } = action.purpose {
        ensure(!same(recipient, spender.vault.address()), SelfTransfer)?;
    }

    let now = now()?;
    let prices = spender.prices(now);
    let mut spend = Spend::by(&leaf, action, &vault, now, &prices)?;
    if let Some(approval) = spender.approval {
        let holder =
            Link { address: spender.intent.address(), vault: &leaf.vault, serial: leaf.serial };
        use_approval(approval, holder, &spend.action, now)?;
        spend.approved = true;
    }

    // A refusal higher up fails the transaction, and so undoes the charges below it.
    let of_vault = spend.charge_vault(&mut vault);
    let of_intents = lineage::walk(
        &mut leaf,
        spender.rest,
        #[inline(always)]
        |intent, distance| spend.charge_intent(intent, distance, &vault, &prices),
    );
    (of_vault | of_intents).into_result()?;
    if spend.trade.is_some() {
        spend.debit_position(&mut leaf, &vault)?;
    }

    emit_in_place(Spent {
        intent: *spender.intent.address(),
        amount: action.amount,
        value: spend.value,
    });
    Ok((vault, spend))
}

#[cold]
#[inline(never)]
fn use_approval(account: &impl Borrowed, holder: Link, action: &Action, now: i64) -> Checked {
    ensure(*account.owner() == crate::ID, InvalidAccount)?;
    let mut data = account.part_mut(|data| Some(data)).ok_or(InvalidAccount)?;
    Request::consume(&mut data, holder, now, &|request| action.is_asked_by(request))
}

struct PriceAccounts<'a, A> {
    accounts: &'a [A],
    now: i64,
}

impl<A: Borrowed> Prices for PriceAccounts<'_, A> {
    fn feed_price(&self, asset: &Asset) -> Checked<Price> {
        // From the end, where price accounts stand.
        let listed =
            self.accounts.iter().rfind(|account| same(account.address(), &asset.price_account));
        let account = listed.ok_or(InvalidPrice)?;
        asset.read_price(account.owner(), &account.bytes()?, self.now)
    }
}
