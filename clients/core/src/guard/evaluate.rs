//! `evaluate_spend`: the program's own policy, run on live state.

use fuin_io::http;
use fuin_sdk::{
    Client, IntentContext, Plan, Pubkey, Seller, TokenAmount,
    program::policy::{Action, Purpose},
};
use fuin_session::Quantity;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, Evaluation, Finding, InlinePolicy, swap};
use fuin_session::{Code, Decimal, Error, Result, Session, Untrusted, text::given};

use crate::{recipient::Recipient, swap::SwapTerms};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EvaluateArgs {
    /// Who would be paid: an address, or a key's name. A swap has none.
    #[serde(default)]
    pub recipient: String,
    /// Such as "1.5 USDC"; a bare number is whole tokens.
    pub amount: Decimal,
    /// A symbol that the vault lists, such as USDC or SOL, or a mint.
    pub asset: String,
    /// How it would be paid: by a transfer (the default), by pay_x402, or as a swap.
    #[serde(default)]
    pub kind: Kind,
    /// For x402, the API's URL, since a seller list may name its host.
    pub url: Option<String>,
    /// For a swap, the asset to buy.
    pub output_asset: Option<String>,
    /// For a swap, the pool to trade in.
    pub pool_address: Option<String>,
    /// For a swap. By default, the intent's own limit.
    pub max_slippage_bps: Option<u16>,
    /// The delegate or intent to judge by. Needed only when the key holds several.
    pub intent: Option<String>,
    /// Judge as this sub-agent.
    #[serde(rename = "as")]
    pub sub_agent: Option<String>,
    /// Judge by these limits instead of the vault's. Leave it out unless the user gave them.
    pub policy: Option<InlinePolicy>,
    /// For an inline policy's maxRepeats.
    pub context: Option<Context>,
    /// solana or base. A spend on Base needs an inline policy.
    pub chain: Option<String>,
    /// Any text. It is returned as it is.
    pub request_id: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Transfer,
    X402,
    Swap,
}

pub fn evaluate(session: &Session, args: EvaluateArgs) -> Result<Evaluation> {
    let is_swap = args.kind == Kind::Swap || given(args.output_asset.as_deref()).is_some();
    if !is_swap && args.recipient.trim().is_empty() {
        return Err(Error::invalid("Give the recipient, or for a swap the outputAsset."));
    }
    // Models fill optional objects with {}, which must not stand in for the vault's limits.
    let evaluation = match args.policy.as_ref().filter(|it| **it != InlinePolicy::default()) {
        Some(_) if is_swap => {
            return Err(Error::invalid(
                "A swap is judged by the vault's limits. Leave out policy.",
            ));
        }
        Some(policy) => {
            let context = args.context.unwrap_or_default();
            Evaluation::new(
                policy.findings(&args.recipient, &args.amount, &args.asset, &context)?,
                None,
            )
        }
        None => by_the_vault(session, &args, is_swap)?,
    };
    let request_id = args.request_id.map(|id| Untrusted::line(&id, 200).as_str().to_owned());
    Ok(Evaluation { request_id, ..evaluation })
}

fn by_the_vault(session: &Session, args: &EvaluateArgs, is_swap: bool) -> Result<Evaluation> {
    let elsewhere =
        given(args.chain.as_deref()).is_some_and(|it| !it.eq_ignore_ascii_case("solana"));
    if elsewhere || args.recipient.trim().starts_with("0x") {
        return Err(Error::invalid(
            "A vault's limits apply on Solana only. For another chain, give an inline policy.",
        ));
    }
    let session = session.acting_as(given(args.sub_agent.as_deref()))?;
    if is_swap {
        let terms = SwapTerms {
            input_mint: args.asset.clone(),
            output_mint: args.output_asset.clone(),
            pool_address: args.pool_address.clone(),
            amount_in: None,
            amount_ui: Some(args.amount.clone()),
            max_slippage_bps: args.max_slippage_bps,
        };
        return swap::evaluate(&session, args.intent.as_deref(), &terms);
    }
    let recipient = Recipient::read(&session, &args.recipient)?;
    let context = session.intent_to_pay(args.intent.as_deref(), recipient.address)?;
    let quantity = Quantity::whole(&args.amount, &[&args.asset])?;
    let judged = match context.vault.token(&args.asset) {
        Ok(_) => findings(
            &session.client()?,
            &context,
            recipient.address,
            quantity.of(&context.vault)?,
            seller(args, recipient.address)?.as_ref(),
        ),
        Err(unlisted) => Err(unlisted),
    };
    let mut findings = match judged {
        Ok(findings) => findings,
        Err(fuin_sdk::Error::Refused(refusal)) => {
            [refusal].into_iter().chain(context.liveness_findings(0)).map(Finding::from).collect()
        }
        Err(error) => return Err(error.into()),
    };
    match recipient.check_for(&session, &context) {
        Ok(_) => {}
        Err(Error {
            code: code @ (Code::KeylessRecipient | Code::LookalikeRecipient),
            message,
            ..
        }) => {
            findings.insert(0, Finding::refused(code.to_string(), message));
        }
        Err(error) => return Err(error),
    }
    Ok(Evaluation::new(findings, Some(context.intent().address.to_string())))
}

/// What the draw would declare. `None` for a transfer.
fn seller(args: &EvaluateArgs, payee: Pubkey) -> Result<Option<Seller>> {
    let host = given(args.url.as_deref()).map(|url| {
        let url =
            http::parse_url(url).ok_or(Error::invalid("url starts with https:// or http://."));
        url.map(|url| http::host(&url))
    });
    let host = host.transpose()?.unwrap_or_default();
    Ok((args.kind == Kind::X402).then_some(Seller { payee, host }))
}

fn findings(
    client: &Client,
    context: &IntentContext,
    recipient: Pubkey,
    tokens: TokenAmount,
    seller: Option<&Seller>,
) -> fuin_sdk::Result<Vec<Finding>> {
    let (payee, spending) = match seller {
        None => (
            // For a token account, the program judges its owner.
            Some(client.wallet_behind(context, tokens, recipient)?),
            client.transfer(context, tokens, recipient)?,
        ),
        Some(seller) => (None, client.draw_payment_to(context, tokens, seller)?),
    };
    let purpose = payee
        .as_ref()
        .map_or(Purpose::Payment { seller }, |recipient| Purpose::Transfer { recipient });
    let action = Action { mint: &tokens.token.mint, amount: tokens.units, purpose };
    let approved = client.approval_for(context, action)?.is_some();
    let broken = context.findings(action, approved);
    if broken.is_empty() {
        return Ok(runtime_finding(client, &spending.plan)?.into_iter().collect());
    }
    Ok(broken.into_iter().map(Finding::from).collect())
}

/// What no rule of the vault's can foresee, such as a frozen token account, or too little SOL to
/// open the recipient's account. The fee is left out, since a relayer may pay it.
fn runtime_finding(client: &Client, plan: &Plan) -> fuin_sdk::Result<Option<Finding>> {
    let draft = plan.draft()?;
    let run = client.chain().simulate(&draft, &[])?;
    Ok(match run.error.map(|error| client.explain(&draft, &error, &run.logs)) {
        Some(fuin_sdk::Error::Failed { code, message })
            if Code::named(&code) != Code::InsufficientFundsForFee =>
        {
            Some(Finding::refused(code, message))
        }
        _ => None,
    })
}
