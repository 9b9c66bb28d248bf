//! Cutting swaps into steps that an intent's caps allow.

use fuin_sdk::{
    FuinError::{
        self, AssetDailyCapExceeded, DailyLimitExceeded, PerTxLimitExceeded, RequiresGuardianCosign,
    },
    IntentContext, Pubkey, Token, TokenAmount,
    program::policy::{Action, Purpose},
};

use super::{leg::Leg, weights::SMALLEST_SWAP};

/// The most swaps of one turn, or of one position's sale. The rest waits for the next.
const MAX_STEPS: usize = 32;
/// The rules that a smaller swap gets past. The budget is not one, since it never fills again.
pub const CAPS: &[FuinError] = &[PerTxLimitExceeded, DailyLimitExceeded, AssetDailyCapExceeded];
/// A guardian wants to be asked about a large trade, but a sale at the loss limit cannot wait.
pub const CAPS_AND_APPROVAL: &[FuinError] =
    &[PerTxLimitExceeded, DailyLimitExceeded, AssetDailyCapExceeded, RequiresGuardianCosign];

pub struct Steps {
    pub legs: Vec<Leg>,
    /// The caps leave no room for some of what was wanted.
    pub is_partial: bool,
}

/// If the caps allow nothing at all, the one step is a swap whose refusal says why.
pub fn within(rules: &[FuinError], context: &IntentContext, wanted: &[Leg]) -> Steps {
    let mut steps = Steps { legs: Vec::new(), is_partial: false };
    let mut charged = context.clone();
    for leg in wanted {
        let (mut left, mut last) = (*leg, 0);
        loop {
            let step = largest(&charged, left, rules);
            // A step much smaller than the last would only use up the end of a period's cap.
            let is_worth_a_fee = |it: &Leg| *it == left || it.sell.units >= last / 2;
            let Some(step) = step.filter(is_worth_a_fee).filter(|_| steps.legs.len() < MAX_STEPS)
            else {
                steps.is_partial = true;
                break;
            };
            charged.charge(action(&step.sell, &step.buy));
            steps.legs.push(step);
            (left, last) = (left.selling(left.sell.units - step.sell.units), step.sell.units);
            if left.sell.units == 0 || is_dust(context, left.sell) {
                break;
            }
        }
    }
    if let ([], [first, ..]) = (&steps.legs[..], wanted) {
        steps.legs.push(largest(context, *first, &[PerTxLimitExceeded]).unwrap_or(*first));
    }
    steps
}

pub fn is_dust(context: &IntentContext, tokens: TokenAmount) -> bool {
    context.vault.worth(tokens).is_some_and(|usd| usd < SMALLEST_SWAP)
}

/// All of `leg` if that breaks none of `rules`. Otherwise the most that does, with 2% to spare for a
/// price that moves.
fn largest(context: &IntentContext, leg: Leg, rules: &[FuinError]) -> Option<Leg> {
    let fits = |units| {
        let findings = context.findings(action(&leg.sell.token.units(units), &leg.buy), false);
        findings.iter().all(|finding| !rules.contains(&finding.error))
    };
    if fits(leg.sell.units) {
        return Some(leg);
    }
    let (mut allowed, mut refused) = (0, leg.sell.units);
    while refused - allowed > 1 {
        let middle = allowed.midpoint(refused);
        *(if fits(middle) { &mut allowed } else { &mut refused }) = middle;
    }
    let step = leg.selling(allowed - allowed / 50);
    (step.sell.units > 0 && !is_dust(context, step.sell)).then_some(step)
}

/// No cap depends on the exchange or the slippage.
fn action<'a>(sell: &'a TokenAmount, buy: &'a Token) -> Action<'a> {
    const ANY: &Pubkey = &Pubkey::new_from_array([0; 32]);
    let purpose = Purpose::Swap { exchange: ANY, output_mint: &buy.mint, slippage_bps: 0 };
    Action { mint: &sell.token.mint, amount: sell.units, purpose }
}
