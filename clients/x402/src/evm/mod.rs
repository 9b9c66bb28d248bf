//! The `exact` scheme on Base: an EIP-3009 authorization to move USDC, which the facilitator sends.

mod node;

pub use alloy_primitives::{Address, B256};
use alloy_primitives::{Signature, U256, address, eip191_hash_message};
use alloy_sol_types::{SolStruct, eip712_domain, sol};
use k256::ecdsa::SigningKey;
pub use node::Node;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::signing;
use crate::{Error, Offer, terms};

/// Until it lapses an authorization is as good as cash, so a seller cannot ask for a long one.
const LONGEST_SECS: u64 = 600;
/// Facilitators refuse one that is about to lapse.
const SHORTEST_SECS: u64 = 30;

sol! {
    struct TransferWithAuthorization {
        address from;
        address to;
        uint256 value;
        uint256 validAfter;
        uint256 validBefore;
        bytes32 nonce;
    }
}

/// Circle's USDC on one chain. No other token is signed for, since only this one's base units are
/// known to be micro-dollars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usdc {
    pub chain_id: u64,
    pub address: Address,
    domain_name: &'static str,
}

impl Usdc {
    pub const BASE: Self = Self {
        chain_id: 8453,
        address: address!("0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913"),
        domain_name: "USD Coin",
    };
    pub const BASE_SEPOLIA: Self = Self {
        chain_id: 84532,
        address: address!("0x036CbD53842c5426634e7929541eC2318f3dCF7e"),
        domain_name: "USDC",
    };

    pub fn on(chain_id: u64) -> Option<Self> {
        [Self::BASE, Self::BASE_SEPOLIA].into_iter().find(|usdc| usdc.chain_id == chain_id)
    }

    /// Whether an offer's `asset` is this token's address or symbol.
    pub fn is_named(&self, asset: &str) -> bool {
        asset.eq_ignore_ascii_case("USDC") || asset.parse() == Ok(self.address)
    }
}

/// An offer whose scheme, network, asset and payee have been checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bill {
    pub token: Usdc,
    pub pay_to: Address,
    /// Micro-dollars.
    pub amount: u64,
    valid_secs: u64,
}

impl Bill {
    pub fn read(offer: &Offer) -> Result<Self, Error> {
        offer.require_single_transfer()?;
        let Offer { network, asset, .. } = offer;
        let token = network.evm_chain_id().and_then(Usdc::on).ok_or_else(|| {
            Error::Unpayable(format!("the network is {network}, not Solana or Base"))
        })?;
        if !token.is_named(asset) {
            return Err(Error::Unpayable(format!("the asset {asset} is not USDC on {network}")));
        }
        if offer.extra("assetTransferMethod").is_some_and(|method| method != "eip3009") {
            return Err(Error::Unpayable("the transfer method is not EIP-3009".to_owned()));
        }
        Ok(Self {
            token,
            pay_to: terms::address("payTo", Some(&offer.pay_to))?,
            amount: offer.amount,
            valid_secs: offer.timeout_secs.clamp(SHORTEST_SECS, LONGEST_SECS),
        })
    }
}

/// What is needed to learn, later, whether an authorization was used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trace {
    pub chain_id: u64,
    pub token: Address,
    pub payer: Address,
    pub nonce: B256,
    /// Seconds since the Unix epoch.
    pub valid_before: u64,
}

/// The key that pays on Base. It needs USDC and no ETH.
pub struct Payer(SigningKey);

impl Payer {
    pub fn from_secret(secret: &[u8; 32]) -> Result<Self, Error> {
        SigningKey::from_slice(secret).map(Self).map_err(signing)
    }

    pub fn address(&self) -> Address {
        Address::from_private_key(&self.0)
    }

    /// An EIP-191 signature, which no contract takes for an authorization.
    pub(crate) fn sign_text(&self, text: &str) -> Result<String, Error> {
        self.sign(eip191_hash_message(text))
    }

    fn sign(&self, digest: B256) -> Result<String, Error> {
        let signed = self.0.sign_prehash_recoverable(digest.as_slice()).map_err(signing)?;
        Ok(Signature::from(signed).to_string())
    }

    /// Signs for `bill` at `now`, in Unix seconds, and returns the payment's payload.
    pub fn authorize(&self, bill: &Bill, now: u64) -> Result<(Value, Trace), Error> {
        let trace = Trace {
            chain_id: bill.token.chain_id,
            token: bill.token.address,
            payer: self.address(),
            nonce: fuin_io::random::<32>().into(),
            valid_before: now.saturating_add(bill.valid_secs),
        };
        let transfer = TransferWithAuthorization {
            from: trace.payer,
            to: bill.pay_to,
            value: U256::from(bill.amount),
            validAfter: U256::ZERO,
            validBefore: U256::from(trace.valid_before),
            nonce: trace.nonce,
        };
        // The seller also names a domain, in `extra`, but has no say in what is signed.
        let domain = eip712_domain! {
            name: bill.token.domain_name,
            version: "2",
            chain_id: bill.token.chain_id,
            verifying_contract: bill.token.address,
        };
        let payload = json!({
            "signature": self.sign(transfer.eip712_signing_hash(&domain))?,
            "authorization": {
                "from": transfer.from.to_string(),
                "to": transfer.to.to_string(),
                "value": transfer.value.to_string(),
                "validAfter": transfer.validAfter.to_string(),
                "validBefore": transfer.validBefore.to_string(),
                "nonce": transfer.nonce.to_string(),
            },
        });
        Ok((payload, trace))
    }
}
