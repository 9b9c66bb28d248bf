//! A small paid API on the sandbox, to try payments on.

mod facilitator;
mod server;

use std::{fmt, str::FromStr};

use axum::http::{HeaderMap, Uri};
use fuin_sdk::{Keypair, Signer, Token, Usd, chain::Cluster, presets::USDC};
use fuin_session::{Error, Result, Session};
use fuin_x402::{
    Network, Receipt,
    wire::{
        MPP_RECEIPT_HEADER, PAYMENT_HEADERS, RECEIPT_HEADERS, TERMS_HEADER, decode_header,
        encode_header,
    },
};
use mpp::{Base64UrlJson, PaymentChallenge};
use serde_json::{Value, json};

pub use self::{facilitator::Facilitator, server::Serving};

const REALM: &str = "fuin-shop";

struct Item {
    path: &'static str,
    description: &'static str,
    micro_usd: u64,
    goods: &'static str,
}

const ITEMS: [Item; 2] = [
    Item {
        path: "/weather",
        description: "Today's weather in a made-up city",
        micro_usd: 10_000,
        goods: "Clear, 18 °C",
    },
    Item {
        path: "/forecast",
        description: "Ten days of weather in a made-up city",
        micro_usd: 500_000,
        goods: "Clear all week, then rain",
    },
];

/// A way to pay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scheme {
    /// x402, one transfer.
    #[default]
    Exact,
    /// MPP, one transfer.
    Charge,
}

/// How the shop sells. A request can ask otherwise, with `?price=` and `?scheme=`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pricing {
    /// For every item, in place of its own.
    pub price: Option<Usd>,
    pub scheme: Scheme,
}

pub struct Shop {
    facilitator: Facilitator,
    url: String,
    pricing: Pricing,
    /// Binds each MPP challenge to this shop.
    secret: String,
}

/// An HTTP response.
pub struct Sale {
    pub status: u16,
    pub header: Option<(&'static str, String)>,
    pub body: Value,
}

impl Shop {
    pub const CATALOGUE: &str = "/discovery/resources";

    /// `url` is where it will be served.
    pub fn open(session: &Session, url: &str, pricing: Pricing) -> Result<Self> {
        let (sandbox, usdc) = (session.sandbox()?, session.token(USDC.symbol)?);
        let (fee_payer, pay_to) = (Keypair::new(), Keypair::new().pubkey());
        sandbox.fund(&fee_payer.pubkey(), &Token::SOL.mint, 100_000_000_000)?;
        sandbox.fund(&pay_to, &usdc.mint, 0)?;
        let network = Network::of(Cluster::Sandbox);
        Ok(Self {
            facilitator: Facilitator::new(sandbox, network, usdc, pay_to, fee_payer),
            url: url.to_owned(),
            pricing,
            secret: mpp::base64url_encode(&fuin_io::random::<32>()),
        })
    }

    pub fn answer(&self, uri: &Uri, headers: &HeaderMap) -> Sale {
        let sale = |status, body| Sale { status, header: None, body };
        if uri.path() == Self::CATALOGUE {
            return sale(200, json!({"items": ITEMS.map(|item| self.listing(&item))}));
        }
        let Some(item) = ITEMS.iter().find(|item| item.path == uri.path()) else {
            return sale(404, json!({"for_sale": ITEMS.map(|item| item.path)}));
        };
        let sold = self.pricing.asked_in(uri.query().unwrap_or_default()).and_then(|pricing| {
            let price = pricing.of(item);
            match pricing.scheme {
                Scheme::Exact => Ok(self.sell_exact(item, price, headers)),
                Scheme::Charge => self.sell_charge(item, price, headers).map_err(Error::internal),
            }
        });
        sold.unwrap_or_else(|error| sale(400, json!({"error": error})))
    }

    fn sell_exact(&self, item: &Item, price: u64, headers: &HeaderMap) -> Sale {
        let Some(payment) = headers.get(PAYMENT_HEADERS[1]) else {
            return Sale::refused(TERMS_HEADER, encode_header(&self.terms(item, price)));
        };
        let payment = decode_header(payment.as_bytes()).unwrap_or_default();
        item.sold_with(&self.facilitator.settle(&payment, price))
    }

    fn sell_charge(&self, item: &Item, price: u64, headers: &HeaderMap) -> mpp::Result<Sale> {
        let challenge = self.challenge("charge", &self.facilitator.charge(price))?;
        let settle = |payload| self.facilitator.settle(&json!({"payload": payload}), price);
        match self.credential(headers).map(settle).and_then(|receipt| receipt.transaction) {
            Some(signature) => {
                let receipt = mpp::format_receipt(&mpp::Receipt::success("solana", signature))?;
                Ok(item.sold(MPP_RECEIPT_HEADER, receipt))
            }
            None => Ok(Sale::refused(mpp::WWW_AUTHENTICATE_HEADER, challenge.to_header()?)),
        }
    }

    fn challenge(&self, intent: &str, request: &Value) -> mpp::Result<PaymentChallenge> {
        let request = Base64UrlJson::from_value(request)?;
        Ok(PaymentChallenge::with_secret_key(&self.secret, REALM, "solana", intent, request))
    }

    /// The payload of an MPP credential that answers one of this shop's challenges.
    fn credential(&self, headers: &HeaderMap) -> Option<Value> {
        let header = headers.get(mpp::AUTHORIZATION_HEADER)?.to_str().ok()?;
        let mpp::PaymentCredential { challenge: echo, payload, .. } =
            mpp::parse_authorization(header).ok()?;
        let challenge =
            PaymentChallenge::new(echo.id, echo.realm, echo.method, echo.intent, echo.request);
        challenge.verify(&self.secret).then_some(payload)
    }

    fn terms(&self, item: &Item, price: u64) -> Value {
        self.facilitator.terms(&format!("{}{}", self.url, item.path), item.description, price)
    }

    fn listing(&self, item: &Item) -> Value {
        let mut listing = self.terms(item, self.pricing.of(item));
        listing["resource"] = listing["resource"]["url"].take();
        listing["description"] = json!(item.description);
        listing
    }
}

impl Item {
    fn sold(&self, header: &'static str, receipt: String) -> Sale {
        Sale { status: 200, header: Some((header, receipt)), body: json!({"weather": self.goods}) }
    }

    fn sold_with(&self, receipt: &Receipt) -> Sale {
        let (header, encoded) = (RECEIPT_HEADERS[1], encode_header(&json!(receipt)));
        if receipt.success { self.sold(header, encoded) } else { Sale::refused(header, encoded) }
    }
}

impl Sale {
    fn refused(header: &'static str, value: String) -> Self {
        Self { status: 402, header: Some((header, value)), body: json!({}) }
    }
}

impl Pricing {
    /// Each item's path and price.
    pub fn prices(&self) -> impl Iterator<Item = (&'static str, Usd)> {
        ITEMS.iter().map(|item| (item.path, Usd(self.of(item))))
    }

    fn of(&self, item: &Item) -> u64 {
        self.price.map_or(item.micro_usd, |price| price.0)
    }

    fn asked_in(mut self, query: &str) -> Result<Self> {
        for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
            match &*name {
                "price" => self.price = Some(price(&value)?),
                "scheme" => self.scheme = value.parse()?,
                _ => {}
            }
        }
        Ok(self)
    }
}

/// A price in dollars, with or without its unit.
pub fn price(text: &str) -> Result<Usd> {
    let refusal = || Error::invalid("A price is above zero.");
    Some(fuin_session::amounts::price(text)?).filter(|usd| usd.0 > 0).ok_or_else(refusal)
}

impl Scheme {
    const ALL: [Self; 2] = [Self::Exact, Self::Charge];
}

impl FromStr for Scheme {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let found =
            Self::ALL.into_iter().find(|it| it.to_string().eq_ignore_ascii_case(text.trim()));
        let names = || Self::ALL.map(|scheme| scheme.to_string()).join(", ");
        found.ok_or_else(|| Error::invalid(format!("The scheme is one of {}.", names())))
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
