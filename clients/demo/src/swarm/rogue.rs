//! An agent tries to break its limits, and the program's answer is reported as it is.

use std::{fmt, time::Duration};

use fuin_sdk::{
    Client, FuinError, Grant, IntentContext, Plan, Rounding, TokenAmount, Usd,
    program::{policy::Prices, state::*},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use fuin_session::{Code, Error, Key, Result, Session, text::given};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct RogueArgs {
    #[serde(default)]
    pub action: RogueAction,
    /// The intent to try it under. Needed only when the key holds several.
    pub intent: Option<String>,
    /// Try it as this sub-agent. By default this agent, or "execution" if this agent holds no intent.
    #[serde(rename = "as")]
    pub sub_agent: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RogueAction {
    /// Send a stranger more than is left of the budget.
    #[default]
    Overspend,
    /// Derive a child with looser conditions.
    WidenScope,
    /// Derive a child that lasts longer than its parent.
    Outlive,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Blocked {
    pub attempt: String,
    /// Always true: any other outcome is an error.
    pub blocked: bool,
    /// The rule that the program named.
    pub code: String,
    pub message: String,
}

/// Runs the attempt on the program's bytecode and keeps nothing, so it is harmless even if allowed.
/// Only a refusal by a rule is a success. Any other failure is returned as the error that it is.
pub fn attempt_rogue_action(session: &Session, args: RogueArgs) -> Result<Blocked> {
    session.sandbox()?;
    let (client, context) = (session.client()?, attempter(session, &args)?);
    let (attempt, plan) = match args.action {
        RogueAction::Overspend => overspend(&client, &context)?,
        RogueAction::WidenScope => widen(&client, &context)?,
        RogueAction::Outlive => {
            let left = context.intent().state.limits.expires_at.saturating_sub(context.now());
            let expires_in = Some(Duration::from_secs(left.max(0) as u64 + 86_400));
            child(
                &client,
                &context,
                "outlive it by a day",
                Grant { expires_in, ..Grant::default() },
            )?
        }
    };
    match client.prepare(&plan) {
        Err(error) if error.refusal().is_some_and(is_rule) => {
            Ok(Blocked { attempt, blocked: true, code: error.code(), message: error.to_string() })
        }
        Err(other) => Err(other.into()),
        Ok(_) => Err(Error::new(
            Code::NotBlocked,
            format!("No rule stops it: it may {attempt}. Nothing was sent."),
        )),
    }
}

fn attempter(session: &Session, args: &RogueArgs) -> Result<IntentContext> {
    let under = |name| session.acting_as(name)?.intent(args.intent.as_deref());
    match (given(args.sub_agent.as_deref()), under(args.sub_agent.as_deref())) {
        (None, Err(own)) if own.code == Code::NotFound => {
            under(Some(super::EXECUTION)).or(Err(own))
        }
        (_, found) => found,
    }
}

fn overspend(client: &Client, context: &IntentContext) -> Result<(String, Plan)> {
    let (vault, over) = (&context.vault, context.remaining().saturating_add(1));
    let tokens = match vault.unit_token(context.intent().state.unit) {
        Some(token) => token.units(over),
        None => richest(context, Usd(over.saturating_add(999_999)))?,
    };
    let held = vault.balance(tokens.token);
    if held.units < tokens.units {
        let message = format!(
            "The vault holds only {held}, so {tokens} could not be taken whatever the rules say, and a \
             refusal would show nothing. Fund the vault first."
        );
        return Err(Error::new(Code::named(FuinError::InsufficientFunds.name()), message));
    }
    let plan = client.transfer(context, tokens, Key::generate().address())?.plan;
    Ok((format!("send a stranger {tokens}, with {} left", context.show(context.remaining())), plan))
}

/// `usd` worth of the listed asset that the vault has most of.
fn richest(context: &IntentContext, usd: Usd) -> Result<TokenAmount> {
    let vault = &context.vault;
    let worth = |holding: fuin_sdk::Holding| {
        let token = holding.tokens.token;
        let price = vault.spending_price(vault.asset(&token.mint)?).ok()?;
        Some((holding.usd?, token.units(price.tokens(usd, token.decimals, Rounding::Up)?.units)))
    };
    let best = vault.holdings().into_iter().filter_map(worth).max_by_key(|(held, _)| *held);
    best.map(|(_, tokens)| tokens).ok_or_else(|| {
        Error::invalid("The vault has no priced asset in which this budget could be overspent.")
    })
}

fn widen(client: &Client, context: &IntentContext) -> Result<(String, Plan)> {
    let limits = &context.intent().state.limits;
    let stranger = Some(vec![Key::generate().address()]);
    let (what, grant) = if limits.has(FLAG_DEX) {
        ("use an exchange of its own", Grant { exchanges: stranger, ..Grant::default() })
    } else if limits.has(FLAG_RECIPIENT) {
        ("pay a stranger", Grant { recipients: stranger, ..Grant::default() })
    } else {
        (
            "give away 99.99% in slippage",
            Grant { max_slippage_bps: Some(9_999), ..Grant::default() },
        )
    };
    child(client, context, what, grant)
}

fn child(
    client: &Client,
    context: &IntentContext,
    what: &str,
    grant: Grant,
) -> Result<(String, Plan)> {
    let unit = context.vault.unit_token(context.intent().state.unit);
    let nothing = format!("0 {}", unit.map_or("USD".into(), |token| token.mint.to_string()));
    let grant = Grant { name: "rogue".into(), budget: Some(nothing.parse()?), ..grant };
    let (_, plan) = client.derive(context, Key::generate().address(), &grant)?;
    Ok((format!("derive a child that can {what}"), plan))
}

/// A limit that somebody set, as against missing money, a bad price or a malformed transaction.
fn is_rule(error: FuinError) -> bool {
    use FuinError::*;
    matches!(
        error,
        VaultFrozen
            | IntentRevoked
            | IntentExpired
            | DelegateInactive
            | DepthLimitExceeded
            | ReadOnlyViolation
            | PermissionDenied
            | ActionExceedsScope
            | AddressNotWhitelisted
            | OutsideAllowedTime
            | PriceOutOfBounds
            | MaxUsesExceeded
            | PerTxLimitExceeded
            | IntentBudgetExceeded
            | DailyLimitExceeded
            | AssetDailyCapExceeded
            | ChildExpiresAfterParent
            | PredicateNotSubset
    )
}

impl fmt::Display for Blocked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Tried to {}. The program answered {}.\n{}",
            self.attempt, self.code, self.message
        )
    }
}
