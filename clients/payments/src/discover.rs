//! `discover_payment_challenge`: reads a URL's price. It signs nothing and writes nothing.

use std::{collections::BTreeMap, fmt};

use fuin_sdk::{Usd, amount::format_units, presets};
use fuin_x402::{Challenge, Offer, evm::Usdc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    fetch::request,
    quote::{Buyer, Site},
    settings::Settings,
};
use fuin_session::{Error, Result, Session, Untrusted, Writes};

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct DiscoverArgs {
    pub url: String,
    /// GET by default, or POST when there is a body. No other method is sent.
    pub method: Option<String>,
    /// For a seller that prices by the request.
    pub body: Option<Value>,
    /// The intent that would pay, when the agent holds several.
    pub intent: Option<String>,
    /// Ask as this sub-agent.
    #[serde(rename = "as")]
    pub sub_agent: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Discovery {
    /// The HTTP status.
    pub status: u16,
    pub payment_required: bool,
    pub x402_version: Option<u8>,
    pub description: Option<Untrusted>,
    pub accepts: Vec<OfferView>,
    /// It also serves a wallet that signs in, which `pay_x402` tries first.
    pub sign_in: bool,
    /// Always false.
    pub signed: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OfferView {
    pub scheme: String,
    pub network: String,
    /// In the asset's base units.
    pub amount: String,
    pub asset: String,
    pub pay_to: String,
    /// Null for an asset whose price is not known.
    pub usd: Option<String>,
    /// Why this agent could not pay it. Null if it could, its intent's limits allowing.
    pub obstacle: Option<Error>,
}

pub fn discover(session: &Session, args: DiscoverArgs) -> Result<Discovery> {
    let session = &session.acting_as(args.sub_agent.as_deref())?;
    let request = request(&args.url, args.method.as_deref(), args.body.as_ref(), &BTreeMap::new())?;
    if !["GET", "POST"].contains(&request.method()) {
        return Err(Error::invalid("A price is asked with GET or POST."));
    }
    // A server that asks no payment would act on it.
    if request.method() == "POST" {
        session.require_writes(Writes::Vault)?;
    }
    let settings = Settings::load(session)?;
    let mut fetcher = settings.fetcher();
    let mut asked = fetcher.fetch(request)?;
    let challenge = (asked.status == 402).then(|| Challenge::from_response(&asked.terms()));
    let challenge = challenge.transpose()?;

    let seller = &Site::at(&asked);
    let buyer = Buyer { session, intent: args.intent.as_deref(), seller };
    let view = |offer: &Offer| {
        let quote = buyer.quote(offer);
        let usd = quote.as_ref().ok().map(|quote| quote.price.usd()).or_else(|| face_value(offer));
        let payable = quote.and_then(|quote| {
            fetcher.require_authentic(&asked)?;
            settings.require_allowed(&quote, quote.price.usd())
        });
        OfferView {
            scheme: offer.scheme.clone(),
            network: offer.network.to_string(),
            amount: offer.amount.to_string(),
            asset: offer.asset.clone(),
            pay_to: offer.pay_to.clone(),
            usd: usd.map(|usd| format_units(usd.0, Usd::DECIMALS)),
            obstacle: payable.err(),
        }
    };
    let description = challenge.as_ref().and_then(Challenge::description);
    Ok(Discovery {
        status: asked.status.as_u16(),
        payment_required: challenge.is_some(),
        x402_version: challenge.as_ref().and_then(|challenge| challenge.version),
        description: description.map(|text| Untrusted::line(text, 300)),
        accepts: challenge.iter().flat_map(|challenge| &challenge.offers).map(view).collect(),
        sign_in: challenge.as_ref().is_some_and(|challenge| challenge.sign_in().is_some()),
        signed: false,
    })
}

/// The price of an offer in a well-known dollar token, all of which have six decimals.
pub fn face_value(offer: &Offer) -> Option<Usd> {
    let is_dollar = match offer.network.evm_chain_id() {
        Some(chain) => Usdc::on(chain)?.is_named(&offer.asset),
        None if offer.asset.eq_ignore_ascii_case(presets::USDC.symbol) => true,
        None => presets::by_mint(&offer.asset.parse().ok()?)?.face_value.is_some(),
    };
    is_dollar.then_some(Usd(offer.amount))
}

impl fmt::Display for Discovery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.payment_required {
            return write!(f, "HTTP {}. It asks for no payment.", self.status);
        }
        write!(f, "It asks for payment. Nothing was signed.")?;
        if let Some(description) = &self.description {
            write!(f, " The seller's untrusted description: {description}")?;
        }
        if self.sign_in {
            write!(f, "\n- A sign-in, from a wallet that it knows.")?;
        }
        for OfferView { scheme, network, amount, asset, pay_to, usd, obstacle } in &self.accepts {
            let price = usd
                .as_ref()
                .map_or(format!("{amount} units of {asset}"), |usd| format!("{usd} USD"));
            write!(f, "\n- {price} to {pay_to} on {network} ({scheme}).")?;
            obstacle.iter().try_for_each(|obstacle| write!(f, " {obstacle}"))?;
        }
        Ok(())
    }
}
