//! The agent's side.

use std::fmt;

use fuin_sdk::{IntentContext, Pubkey, program::state::Ask, token::TokenAccount};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{in_words, is_pending};
use crate::exchanges;
use fuin_session::{Acting, Code, Draft, Error, Receipt, Result, Session, amounts, text::given};

use crate::recipient::Recipient;

/// Describes the exact action: give one of destination, output_mint, basket and x402.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ApprovalArgs {
    /// Exactly what will be spent, with its token, such as "60 USDC".
    pub amount: String,
    /// For a transfer, its recipient.
    pub destination: Option<String>,
    /// For a swap, the symbol or mint to buy.
    pub output_mint: Option<String>,
    /// For a basket deposit or redemption, the basket's address. The amount is then in USDC.
    pub basket: Option<String>,
    /// True if it leaves that basket.
    #[serde(default)]
    pub redeem: bool,
    /// True for an x402 payment.
    #[serde(default)]
    pub x402: bool,
    /// For an x402 payment, the seller's host.
    pub seller: Option<String>,
    /// Why, for the guardian to read. It is public, and at most 200 bytes.
    pub reason: String,
    #[serde(flatten)]
    pub acting: Acting,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ProgramArgs {
    /// The exchange's program address, or jupiter or meteora.
    pub program_address: String,
    /// Why, for the guardian to read. It is public, and at most 200 bytes.
    pub reason: String,
    #[serde(flatten)]
    pub acting: Acting,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Filed {
    /// The request.
    pub address: String,
    pub action: String,
}

pub fn ask_approval(session: &Session, args: ApprovalArgs) -> Result<Receipt<Filed>> {
    let (number, asset) = amounts::of_token(&args.amount)?;
    let [to, output, basket] =
        [&args.destination, &args.output_mint, &args.basket].map(|it| given(it.as_deref()));
    let seller = given(args.seller.as_deref()).map(crate::seller::parse).transpose()?;
    if args.redeem && basket.is_none() {
        return Err(Error::invalid("A redemption needs its basket."));
    }
    let x402 = args.x402 || seller.is_some();
    let mut asked = json!((&number, &asset, to, output, basket, x402));
    // The journal knows earlier requests by the fields above alone.
    if args.redeem || seller.is_some() {
        asked = json!((asked, args.redeem, seller.as_ref().map(fuin_sdk::text::seller)));
    }
    file(session, &args.acting, &asked, &args.reason, |context| {
        let tokens = context.vault.token(&asset)?.whole(&number)?;
        let (mint, amount) = (tokens.token.mint, tokens.units);
        Ok(match (to, output, basket, x402) {
            (Some(to), None, None, false) => {
                Ask::Transfer { mint, amount, recipient: wallet(session, context, to)? }
            }
            (None, Some(output), None, false) => {
                Ask::Swap { mint, amount, output_mint: context.vault.token(output)?.mint }
            }
            (None, None, Some(basket), false) if args.redeem => {
                Ask::Redeem { mint, amount, basket: session.address(basket)? }
            }
            (None, None, Some(basket), false) => {
                Ask::Basket { mint, amount, basket: session.address(basket)? }
            }
            (None, None, None, true) => match seller.clone() {
                Some(seller) => Ask::PaymentTo { mint, amount, seller },
                None => Ask::Payment { mint, amount },
            },
            _ => {
                return Err(Error::invalid(
                    "Say what the amount is for with exactly one of: a destination, an asset to swap for, a basket, or x402.",
                ));
            }
        })
    })
}

pub fn ask_program(session: &Session, args: ProgramArgs) -> Result<Receipt<Filed>> {
    let program = exchanges::parse(&args.program_address)?;
    file(session, &args.acting, &program, &args.reason, |context| {
        if context.vault.state.programs().contains(&program) {
            return Err(Error::new(
                Code::AlreadyAllowed,
                "The vault allows this exchange already. If a swap on it is refused, the intent's own \
                 list forbids it, and only an update from above can change that.",
            ));
        }
        Ok(Ask::Program { program })
    })
}

fn file(
    session: &Session,
    acting: &Acting,
    asked: &impl Serialize,
    reason: &str,
    ask: impl Fn(&IntentContext) -> Result<Ask>,
) -> Result<Receipt<Filed>> {
    let (session, call) = acting.begin(session, "request", &(asked, reason))?;
    // Once it has been decided or withdrawn, asking again is a new request.
    let stands = |filed: &Filed| is_pending(&session, session.address(&filed.address)?);
    session.once_while(call, stands, || {
        let context = session.intent(acting.intent.as_deref())?;
        let ask = ask(&context)?;
        let (address, plan) =
            session.client()?.file_request(&context, ask.clone(), reason.trim())?;
        let filed =
            Filed { address: address.to_string(), action: in_words(&context.vault, &ask).1 };
        Ok(Draft::new(plan, filed).under(context.intent().address))
    })
}

/// The program matches an approval against the wallet, also when a transfer names its token account.
fn wallet(session: &Session, context: &IntentContext, text: &str) -> Result<Pubkey> {
    let address = Recipient::read(session, text)?.check_for(session, context)?;
    let accounts = session.client()?.snapshot([address])?;
    let held = accounts.get(&address).and_then(|it| TokenAccount::parse(&it.owner, &it.data));
    Ok(held.map_or(address, |account| *account.owner()))
}

impl fmt::Display for Filed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Asked the guardian for permission to {}. Try again once request {} is approved.",
            self.action, self.address
        )
    }
}
