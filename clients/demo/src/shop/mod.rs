//! A small paid API on the sandbox, to try payments on.

mod server;

use fuin_sdk::{Keypair, Signer, Token, chain::Cluster, presets::USDC};
use fuin_x402::{
    Network, Till,
    wire::{RECEIPT_HEADERS, TERMS_HEADER, decode_header, encode_header},
};
use serde_json::{Value, json};
pub use server::Serving;

use fuin_session::{Result, Session};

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
    till: Till,
    url: String,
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
    pub fn open(session: &Session, url: &str) -> Result<Self> {
        let (sandbox, usdc) = (session.sandbox()?, session.token(USDC.symbol)?);
        let (fee_payer, pay_to) = (Keypair::new(), Keypair::new().pubkey());
        sandbox.fund(&fee_payer.pubkey(), &Token::SOL.mint, 1_000_000_000)?;
        sandbox.fund(&pay_to, &usdc.mint, 0)?;
        let till = Till::new(sandbox, Network::of(Cluster::Sandbox), usdc, pay_to, fee_payer);
        Ok(Self { till, url: url.to_owned() })
    }

    /// Answers a request for `path`, given its `PAYMENT-SIGNATURE` header.
    pub fn answer(&self, path: &str, payment: Option<&[u8]>) -> Sale {
        let sale = |status, header, body| Sale { status, header, body };
        if path == Self::CATALOGUE {
            return sale(200, None, json!({"items": ITEMS.map(|item| self.listing(&item))}));
        }
        let Some(item) = ITEMS.iter().find(|item| item.path == path) else {
            return sale(404, None, json!({"for_sale": ITEMS.map(|item| item.path)}));
        };
        let Some(payment) = payment else {
            return sale(402, Some((TERMS_HEADER, encode_header(&self.terms(item)))), json!({}));
        };
        let receipt = self.till.settle(&decode_header(payment).unwrap_or_default(), item.micro_usd);
        let header = Some((RECEIPT_HEADERS[1], encode_header(&json!(receipt))));
        match receipt.success {
            true => sale(200, header, json!({"weather": item.goods})),
            false => sale(402, header, json!({})),
        }
    }

    fn terms(&self, item: &Item) -> Value {
        self.till.terms(&format!("{}{}", self.url, item.path), item.description, item.micro_usd)
    }

    fn listing(&self, item: &Item) -> Value {
        let mut listing = self.terms(item);
        listing["resource"] = listing["resource"]["url"].take();
        listing["description"] = json!(item.description);
        listing
    }
}
