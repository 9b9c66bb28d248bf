//! A seller on the sandbox, who answers each payment as a test tells it to.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use fuin_demo::shop::Facilitator;
use fuin_sdk::chain::Cluster;
use fuin_tests::server::{Reply, Server};
use fuin_tests::world::USDC;
use fuin_x402::Network;
use fuin_x402::wire::{decode_header, encode_header};
use serde_json::{Value, json};

use crate::scene::Scene;

pub const CENT: u64 = 10_000;

/// Asks a cent, or the base units in `?price=`.
pub struct Seller {
    pub server: Server,
    pub facilitator: Arc<Facilitator>,
}

/// A request that carries a payment.
pub struct Visit<'a> {
    /// How many such requests came before.
    pub earlier: usize,
    facilitator: &'a Facilitator,
    payment: Value,
    price: u64,
}

impl Seller {
    pub fn honest(scene: &Scene) -> Self {
        Self::new(scene, |visit| visit.collect(Reply::text(200, "goods")))
    }

    pub fn new(scene: &Scene, answer: impl Fn(Visit) -> Reply + Send + Sync + 'static) -> Self {
        let world = &scene.world;
        world.open(world.shop(), USDC);
        let (network, fee_payer) = (Network::of(Cluster::Sandbox), world.keypair(world.key()));
        let facilitator = Arc::new(Facilitator::new(
            world.sandbox.clone(),
            network,
            USDC,
            world.shop(),
            fee_payer,
        ));
        let (shared, visits) = (facilitator.clone(), AtomicUsize::new(0));
        let server = Server::start(move |request| {
            let price = request.query.get("price").map_or(CENT, |price| price.parse().unwrap());
            let Some(header) = request.header("payment-signature") else {
                return demand(shared.terms("/", "Goods", price));
            };
            let payment = decode_header(header.as_bytes()).unwrap();
            answer(Visit {
                earlier: visits.fetch_add(1, Ordering::SeqCst),
                facilitator: &shared,
                payment,
                price,
            })
        });
        Self { server, facilitator }
    }

    pub fn url(&self, path: impl std::fmt::Display) -> String {
        format!("{}/{path}", self.server.url())
    }

    /// Every payment that it was handed, repeats included.
    pub fn payments(&self) -> Vec<Value> {
        payments(&self.server)
    }

    pub fn distinct_payments(&self) -> usize {
        self.payments().iter().collect::<HashSet<_>>().len()
    }
}

impl Visit<'_> {
    /// Settles the payment, and gives `reply` if that worked.
    pub fn collect(&self, reply: Reply) -> Reply {
        let receipt = self.facilitator.settle(&self.payment, self.price);
        with_receipt(
            if receipt.success { reply } else { Reply::json(402, json!({})) },
            json!(receipt),
        )
    }

    pub fn ask_again(&self) -> Reply {
        demand(self.facilitator.terms("/", "Goods", self.price))
    }
}

pub fn demand(terms: Value) -> Reply {
    Reply::json(402, json!({})).header("payment-required", encode_header(&terms))
}

pub fn with_receipt(reply: Reply, receipt: Value) -> Reply {
    reply.header("payment-response", encode_header(&receipt))
}

pub fn payments(server: &Server) -> Vec<Value> {
    let requests = server.requests();
    let headers =
        requests.iter().filter_map(|it| it.header("payment-signature").or(it.header("x-payment")));
    headers.map(|header| decode_header(header.as_bytes()).unwrap()).collect()
}
