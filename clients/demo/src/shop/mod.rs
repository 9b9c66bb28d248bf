//! A small paid API on the sandbox, to try payments on.

mod channels;
mod facilitator;
mod pricing;
mod server;

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
};

use axum::http::{HeaderMap, HeaderValue, Uri};
use fuin_sdk::{Keypair, Signer, Token, chain::Cluster, presets::USDC};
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

use self::channels::Sessions;
pub use self::{
    facilitator::{Facilitator, decode},
    pricing::{Pricing, Scheme, price},
    server::Serving,
};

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

pub struct Shop {
    facilitator: Facilitator,
    sessions: Sessions,
    served: Mutex<HashMap<HeaderValue, Sale>>,
    url: String,
    pricing: Pricing,
    /// Binds each MPP challenge to this shop.
    secret: String,
}

/// An HTTP response.
#[derive(Clone)]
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
        let fee_payer = Keypair::new();
        let pay_to = fee_payer.pubkey();
        sandbox.add_program(&fuin_x402::channel::PROGRAM, channels::BYTECODE)?;
        sandbox.fund(&fee_payer.pubkey(), &Token::SOL.mint, 100_000_000_000)?;
        sandbox.fund(&pay_to, &usdc.mint, 0)?;
        let network = Network::of(Cluster::Sandbox);
        Ok(Self {
            facilitator: Facilitator::new(sandbox, network, usdc, pay_to, fee_payer),
            sessions: Sessions::default(),
            served: Mutex::default(),
            url: url.to_owned(),
            pricing,
            secret: mpp::base64url_encode(&fuin_io::random::<32>()),
        })
    }

    pub fn answer(&self, uri: &Uri, headers: &HeaderMap) -> Sale {
        let sale = |status, body| Sale { status, header: None, body };
        if uri.path() == Self::CATALOGUE {
            // A catalogue holds x402's terms, and has no form for MPP's.
            let is_x402 = matches!(self.pricing.scheme, Scheme::Exact | Scheme::Upto);
            let listed = ITEMS.iter().filter(|_| is_x402).map(|item| self.listing(item));
            return sale(200, json!({"items": listed.collect::<Vec<_>>()}));
        }
        let Some(item) = ITEMS.iter().find(|item| item.path == uri.path()) else {
            return sale(404, json!({"for_sale": ITEMS.map(|item| item.path)}));
        };
        let pricing = self.pricing.asked_in(uri.query().unwrap_or_default());
        let sold = pricing.and_then(|pricing| self.sell(item, pricing, headers));
        sold.unwrap_or_else(|error| sale(400, json!({"error": error})))
    }

    fn sell(&self, item: &Item, pricing: Pricing, headers: &HeaderMap) -> Result<Sale> {
        let payment = headers.get(PAYMENT_HEADERS[1]).or(headers.get(mpp::AUTHORIZATION_HEADER));
        let payment = payment.filter(|_| pricing.replays);
        let mut served = self.served.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(sale) = payment.and_then(|payment| served.get(payment)) {
            return Ok(sale.clone());
        }
        let sale = match pricing.scheme {
            Scheme::Exact | Scheme::Upto => Ok(self.sell_x402(item, pricing, headers)),
            Scheme::Charge => self.sell_charge(item, pricing.of(item), headers),
            Scheme::Session => self.sell_session(item, pricing.of(item), headers),
        };
        let sale = sale.map_err(Error::internal)?;
        served.extend(payment.filter(|_| sale.status == 200).map(|it| (it.clone(), sale.clone())));
        Ok(sale)
    }

    /// Settles the sessions that have ended.
    pub fn collect(&self) {
        self.sessions.collect(&self.facilitator);
    }

    fn sell_x402(&self, item: &Item, pricing: Pricing, headers: &HeaderMap) -> Sale {
        let Some(payment) = headers.get(PAYMENT_HEADERS[1]) else {
            return Sale::refused(TERMS_HEADER, encode_header(&self.terms(item, pricing)));
        };
        let (payment, price) =
            (decode_header(payment.as_bytes()).unwrap_or_default(), pricing.of(item));
        item.sold_with(&match pricing.scheme {
            Scheme::Upto => self.facilitator.settle_upto(&payment, price, price.div_ceil(2)),
            _ => self.facilitator.settle(&payment, price),
        })
    }

    fn sell_session(&self, item: &Item, price: u64, headers: &HeaderMap) -> mpp::Result<Sale> {
        let payload = self.credential(headers).unwrap_or_default();
        let (status, channel) = match payload["action"].as_str() {
            Some("open") => (204, self.sessions.open(&self.facilitator, &payload)),
            _ => (200, self.sessions.accept(&payload, item.path, price)),
        };
        let Some(channel) = channel else {
            let challenge = self.challenge("session", &self.facilitator.session(price))?;
            return Ok(Sale::refused(mpp::WWW_AUTHENTICATE_HEADER, challenge.to_header()?));
        };
        let receipt = mpp::format_receipt(&mpp::Receipt::success("solana", channel.to_string()))?;
        Ok(Sale { status, ..item.sold(MPP_RECEIPT_HEADER, receipt) })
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

    fn terms(&self, item: &Item, pricing: Pricing) -> Value {
        let url = format!("{}{}", self.url, item.path);
        let mut terms = self.facilitator.terms(&url, item.description, pricing.of(item));
        if pricing.scheme == Scheme::Upto {
            let offer = &mut terms["accepts"][0];
            (offer["scheme"], offer["extra"]) = (json!("upto"), self.facilitator.upto_extra());
        }
        terms
    }

    fn listing(&self, item: &Item) -> Value {
        let mut listing = self.terms(item, self.pricing);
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
