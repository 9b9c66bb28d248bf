//! What a basket's admin does. Each is harmless to repeat, so none is journalled.

use std::fmt;

use fuin_sdk::{
    Instruction, Pubkey,
    dtf::{BasketView, Target, program::limits::TIMELOCK_SECONDS},
    text::moment,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Allocation, describe::weights, launch::targets, listed, own_key, percent, send, trusted_basket,
};
use fuin_session::{Code, Error, Result, Session, text::given};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct VaultArgs {
    /// The basket's address.
    pub vault: String,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct AssetsArgs {
    /// The basket's address.
    pub vault: String,
    /// The whole new list, summing to 10000 bps. An empty one withdraws the proposal.
    pub assets: Vec<Allocation>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FeeArgs {
    /// The basket's address.
    pub vault: String,
    /// A year, up to 2000.
    pub management_fee_bps: u16,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AdminArgs {
    /// The basket's address.
    pub vault: String,
    /// Who may accept it. Leave it out to withdraw the offer.
    pub new_admin: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Changed {
    /// The basket, or the factory.
    pub address: String,
    pub summary: String,
    /// Absent when there was nothing to send.
    pub signature: Option<String>,
}

/// Proposes the assets, or once that very proposal's timelock has run out, applies it.
pub fn update_assets(session: &Session, args: AssetsArgs) -> Result<Changed> {
    let (admin, basket) = (own_key(session)?, trusted_basket(session, &args.vault)?);
    let wanted = wanted(&basket, &args)?;
    let (mix, now) = (listed(weights(&basket, &wanted)), basket.now());
    let pending = basket.state.proposal.as_ref().filter(|proposal| proposal.targets == wanted);
    let (summary, instruction) = match (pending, basket.apply_due_assets()) {
        (Some(_), Some(apply)) => {
            (format!("The targets are now {mix}. Rebalance to trade towards them."), Some(apply))
        }
        // Proposing it again would start the day anew.
        (Some(pending), None) => {
            (format!("{mix} is proposed already, for {}.", moment(pending.effective_at, now)), None)
        }
        (None, _) if wanted.is_empty() => {
            ("Withdrew the proposal.".into(), Some(basket.propose_assets(admin, wanted)))
        }
        (None, _) => {
            let due = moment(now + TIMELOCK_SECONDS, now);
            let next = "Then a keeper, a rebalance or this same call applies it.";
            (
                format!("Proposed {mix}, for {due}. {next}"),
                Some(basket.propose_assets(admin, wanted)),
            )
        }
    };
    changed(session, basket.address, summary, instruction)
}

/// What the human is asked before [`update_assets`].
pub fn assets_question(session: &Session, args: &AssetsArgs) -> Result<String> {
    let basket = trusted_basket(session, &args.vault)?;
    Ok(match &wanted(&basket, args)?[..] {
        [] => format!("Withdraw the proposed assets of {}?", named(&basket)),
        wanted => format!(
            "Replace the assets of {} with {}? It takes effect 24 hours after it is proposed, for every holder.",
            named(&basket),
            listed(weights(&basket, wanted))
        ),
    })
}

pub fn update_fee(session: &Session, args: FeeArgs) -> Result<Changed> {
    let (admin, basket) = (own_key(session)?, trusted_basket(session, &args.vault)?);
    let summary = format!("The management fee is now {} a year.", percent(args.management_fee_bps));
    let update = basket.update_management_fee(admin, args.management_fee_bps);
    changed(session, basket.address, summary, [update])
}

/// Collects the fees first, since what is uncollected goes with the basket.
pub fn transfer_admin(session: &Session, args: AdminArgs) -> Result<Changed> {
    let (admin, basket) = (own_key(session)?, trusted_basket(session, &args.vault)?);
    let heir = heir(session, &args)?;
    let summary = match heir {
        Some(heir) => format!("Offered the basket to {heir}, who becomes admin on accepting it."),
        None => "Withdrew the offer.".into(),
    };
    let collect = (basket.state.fees.owed_shares > 0).then(|| basket.collect_fees(admin));
    let offer = [basket.transfer_admin(admin, heir)].into_iter();
    changed(session, basket.address, summary, offer.chain(collect.into_iter().flatten()))
}

/// What the human is asked before [`transfer_admin`].
pub fn transfer_question(session: &Session, args: &AdminArgs) -> Result<String> {
    let basket = named(&trusted_basket(session, &args.vault)?);
    Ok(match heir(session, args)? {
        Some(heir) => format!(
            "Offer {basket} to {heir}? Once they accept, its assets and its fees are theirs to \
             control, and this cannot be undone."
        ),
        None => format!("Withdraw the offer of {basket}?"),
    })
}

pub fn accept_admin(session: &Session, args: VaultArgs) -> Result<Changed> {
    let (heir, basket) = (own_key(session)?, trusted_basket(session, &args.vault)?);
    let accept = (basket.state.admin != heir).then(|| basket.accept_admin(heir));
    changed(session, basket.address, format!("{heir} is the admin."), accept)
}

pub fn collect_fees(session: &Session, args: VaultArgs) -> Result<Changed> {
    let (payer, basket) = (own_key(session)?, trusted_basket(session, &args.vault)?);
    let owed = basket.share().units(basket.state.fees.owed_shares);
    if owed.units == 0 {
        return Err(Error::new(Code::NoFees, "The basket owes its admin nothing yet."));
    }
    let summary = format!("Minted {} shares to the admin, {}.", owed.number(), basket.state.admin);
    changed(session, basket.address, summary, basket.collect_fees(payer))
}

pub(super) fn changed(
    session: &Session,
    address: Pubkey,
    summary: String,
    instructions: impl IntoIterator<Item = Instruction>,
) -> Result<Changed> {
    let instructions: Vec<_> = instructions.into_iter().collect();
    let signature = (!instructions.is_empty()).then(|| send(session, instructions)).transpose()?;
    Ok(Changed { address: address.to_string(), summary, signature })
}

fn wanted(basket: &BasketView, args: &AssetsArgs) -> Result<Vec<Target>> {
    if args.assets.is_empty() { Ok(Vec::new()) } else { targets(&basket.factory, &args.assets) }
}

fn heir(session: &Session, args: &AdminArgs) -> Result<Option<Pubkey>> {
    given(args.new_admin.as_deref()).map(|text| session.address(text)).transpose()
}

/// Without its name, which is its creator's own words.
fn named(basket: &BasketView) -> String {
    format!("basket {} ({})", basket.state.symbol, basket.address)
}

impl fmt::Display for Changed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)?;
        self.signature.iter().try_for_each(|signature| write!(f, "\nSignature: {signature}"))
    }
}
