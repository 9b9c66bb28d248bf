//! What a basket's admin does.

use fuin_sdk::{
    Pubkey,
    dtf::{BasketView, Target, program::limits::TIMELOCK_SECONDS},
    text::moment,
};
use fuin_session::{Code, Error, Result, Session, text::given};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Allocation,
    change::{Change, Changed, Managed, change_basket},
    describe::weights,
    launch::targets,
    listed, percent, trusted_basket,
};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AssetsArgs {
    #[serde(flatten)]
    pub basket: Managed,
    /// The whole new list, summing to 10000 bps. An empty one withdraws the proposal.
    pub assets: Vec<Allocation>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FeeArgs {
    #[serde(flatten)]
    pub basket: Managed,
    /// A year, up to 2000.
    pub management_fee_bps: u16,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AdminArgs {
    #[serde(flatten)]
    pub basket: Managed,
    /// Who may accept it. Leave it out to withdraw the offer.
    pub new_admin: Option<String>,
}

/// Proposes the assets, or once that very proposal's timelock has run out, applies it.
pub fn update_assets(session: &Session, args: AssetsArgs) -> Result<Changed> {
    change_basket(session, "basket_assets", &args, &args.basket, |admin, basket| {
        let wanted = wanted(basket, &args)?;
        let (mix, now) = (listed(weights(basket, &wanted)), basket.now());
        let pending = basket.state.proposal.as_ref().filter(|proposal| proposal.targets == wanted);
        Ok(match (pending, basket.apply_due_assets()) {
            (Some(_), Some(apply)) => {
                let summary =
                    format!("The targets are now {mix}. Rebalance to trade towards them.");
                Change::new(summary, [apply])
            }
            // Proposing it again would start the day anew.
            (Some(pending), None) => {
                let due = moment(pending.effective_at, now);
                Change::new(format!("{mix} is proposed already, for {due}."), None)
            }
            (None, _) if wanted.is_empty() => {
                Change::new("Withdrew the proposal.", [basket.propose_assets(admin, wanted)])
            }
            (None, _) => {
                let summary = format!(
                    "Proposed {mix}, for {}. Then a keeper, a rebalance or this same call applies it.",
                    moment(now + TIMELOCK_SECONDS, now)
                );
                Change::new(summary, [basket.propose_assets(admin, wanted)])
            }
        })
    })
}

/// What the human is asked before [`update_assets`].
pub fn assets_question(session: &Session, args: &AssetsArgs) -> Result<String> {
    let basket = trusted_basket(session, &args.basket.vault)?;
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
    change_basket(session, "basket_fee", &args, &args.basket, |admin, basket| {
        let fee_bps = args.management_fee_bps;
        let summary = format!("The management fee is now {} a year.", percent(fee_bps));
        Ok(Change::new(summary, [basket.update_management_fee(admin, fee_bps)]))
    })
}

/// Collects the fees first, since what is uncollected goes with the basket.
pub fn transfer_admin(session: &Session, args: AdminArgs) -> Result<Changed> {
    change_basket(session, "basket_admin", &args, &args.basket, |admin, basket| {
        let heir = heir(session, &args)?;
        let summary = match heir {
            Some(heir) => {
                format!("Offered the basket to {heir}, who becomes admin on accepting it.")
            }
            None => "Withdrew the offer.".into(),
        };
        let collect = (basket.state.fees.owed_shares > 0).then(|| basket.collect_fees(admin));
        let offer = [basket.transfer_admin(admin, heir)].into_iter();
        Ok(Change::new(summary, offer.chain(collect.into_iter().flatten())))
    })
}

/// What the human is asked before [`transfer_admin`].
pub fn transfer_question(session: &Session, args: &AdminArgs) -> Result<String> {
    let basket = named(&trusted_basket(session, &args.basket.vault)?);
    Ok(match heir(session, args)? {
        Some(heir) => format!(
            "Offer {basket} to {heir}? Once they accept, its assets and its fees are theirs to \
             control, and this cannot be undone."
        ),
        None => format!("Withdraw the offer of {basket}?"),
    })
}

pub fn accept_admin(session: &Session, args: Managed) -> Result<Changed> {
    change_basket(session, "accept_basket", &args, &args, |heir, basket| {
        let accept = (basket.state.admin != heir).then(|| basket.accept_admin(heir));
        Ok(Change::new(format!("{heir} is the admin."), accept))
    })
}

pub fn collect_fees(session: &Session, args: Managed) -> Result<Changed> {
    change_basket(session, "collect_fees", &args, &args, |payer, basket| {
        let (owed, admin) =
            (basket.share().units(basket.state.fees.owed_shares), basket.state.admin);
        if owed.units == 0 {
            return Err(Error::new(Code::NoFees, "The basket owes its admin nothing yet."));
        }
        let summary = format!("Minted {} shares to the admin, {admin}.", owed.number());
        Ok(Change::new(summary, basket.collect_fees(payer)))
    })
}

fn wanted(basket: &BasketView, args: &AssetsArgs) -> Result<Vec<Target>> {
    if args.assets.is_empty() {
        Ok(Vec::new())
    } else {
        targets(&basket.factory, &basket.state.holdings, &args.assets)
    }
}

fn heir(session: &Session, args: &AdminArgs) -> Result<Option<Pubkey>> {
    given(args.new_admin.as_deref()).map(|text| session.beneficiary(text)).transpose()
}

/// Without its name, which is its creator's own words.
fn named(basket: &BasketView) -> String {
    format!("basket {} ({})", basket.state.symbol, basket.address)
}
