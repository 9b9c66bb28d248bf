//! The seller's side of x402's `upto` and MPP's `session`, on the stand-in for the channel program.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use fuin_sdk::{AccountMeta, Client, Instruction, Plan, Pubkey, Signature, Signer};
use fuin_x402::{
    Receipt,
    channel::{Channel, PROGRAM, State, voucher_message},
    solana::MEMO_PROGRAM,
};
use serde_json::{Value, json};

use super::{Facilitator, facilitator::decode};

/// Built by `cargo xtask programs`.
pub const BYTECODE: &[u8] = include_bytes!("../../programs/mock_channels.so");
const GRACE_SECS: u32 = 900;
const IDLE: Duration = Duration::from_secs(300);
const SETTLE_AND_SEAL: u8 = 4;
const INSTRUCTIONS_SYSVAR: Pubkey =
    Pubkey::from_str_const("Sysvar1nstructions1111111111111111111111111");

/// The open sessions. The facilitator's fee payer must be its payee too, since the payee settles.
#[derive(Default)]
pub struct Sessions(Mutex<HashMap<Pubkey, Session>>);

struct Session {
    channel: Channel,
    total: u64,
    /// The path and the price of what the last voucher bought.
    bought: Option<(&'static str, u64)>,
    used_at: Instant,
}

impl Facilitator {
    /// The `extra` of an `upto` offer.
    pub(super) fn upto_extra(&self) -> Value {
        let key = self.pay_to.to_string();
        json!({"feePayer": key, "receiverAuthorizer": key, "withdrawDelay": GRACE_SECS})
    }

    /// Opens a payment's channel, takes `charge` of its `ceiling`, and refunds the rest.
    pub(super) fn settle_upto(&self, payment: &Value, ceiling: u64, charge: u64) -> Receipt {
        let payload = &payment["payload"];
        let collect = || {
            let channel = Channel {
                voucher_signer: self.pay_to,
                shares: vec![(self.pay_to, 10_000)],
                ..self.channel(
                    &payload["from"],
                    &payload["nonce"],
                    &payload["openSlot"],
                    ceiling,
                )?
            };
            self.open(&channel, &payload["openTransaction"])?;
            self.pay_out(&channel, charge)
        };
        match collect().map(|signature| signature.to_string()) {
            Some(id) => Receipt { success: true, transaction: Some(id), ..Receipt::default() },
            None => Receipt { error_reason: Some("invalid_payment".into()), ..Receipt::default() },
        }
    }

    /// The request of an MPP session at `amount` base units a call.
    pub(super) fn session(&self, amount: u64) -> Value {
        let mut request = self.charge(amount);
        request["unitType"] = json!("request");
        request["methodDetails"]["channelProgram"] = json!(PROGRAM.to_string());
        request["methodDetails"]["gracePeriodSeconds"] = json!(GRACE_SECS);
        request
    }

    fn channel(&self, payer: &Value, salt: &Value, slot: &Value, deposit: u64) -> Option<Channel> {
        let payer = parsed(payer)?;
        Some(Channel {
            payer,
            payee: self.pay_to,
            rent_payer: self.pay_to,
            voucher_signer: payer,
            mint: self.token.mint,
            token_program: self.token.program,
            salt: parsed(salt)?,
            open_slot: parsed(slot)?,
            deposit,
            grace_secs: GRACE_SECS,
            shares: Vec::new(),
        })
    }

    /// Sends a transaction that opens `channel` and does nothing else.
    fn open(&self, channel: &Channel, transaction: &Value) -> Option<()> {
        let (transaction, expected) = (decode(transaction)?, channel.open());
        let keys = transaction.message.static_account_keys();
        let key = |index: &u8| keys.get(usize::from(*index));
        let harmless = [solana_compute_budget_interface::ID, MEMO_PROGRAM];
        let mut rest = transaction.message.instructions().iter().filter(|it| {
            !(it.accounts.is_empty()
                && key(&it.program_id_index).is_some_and(|id| harmless.contains(id)))
        });
        let (Some(only), None) = (rest.next(), rest.next()) else { return None };
        let is_expected = key(&only.program_id_index) == Some(&PROGRAM)
            && only.data == expected.data
            && only
                .accounts
                .iter()
                .map(key)
                .eq(expected.accounts.iter().map(|it| Some(&it.pubkey)));
        is_expected.then(|| self.send(transaction).ok())?.map(drop)
    }

    fn pay_out(&self, channel: &Channel, total: u64) -> Option<Signature> {
        let accounts = vec![
            AccountMeta::new_readonly(self.pay_to, true),
            AccountMeta::new(channel.address(), false),
            AccountMeta::new_readonly(INSTRUCTIONS_SYSVAR, false),
        ];
        // The real program reads the voucher from an Ed25519 instruction, which the sandbox cannot run.
        let data =
            [&[SETTLE_AND_SEAL, 1][..], &voucher_message(&channel.address(), total)].concat();
        let settle = Instruction { program_id: PROGRAM, accounts, data };
        let plan = Plan::new(self.pay_to, [settle, channel.distribute(&self.pay_to)]);
        Client::new(self.chain.clone()).execute(&plan, &[&*self.fee_payer() as &dyn Signer]).ok()
    }
}

impl Sessions {
    /// Returns the channel's address, if it is open now.
    pub fn open(&self, facilitator: &Facilitator, payload: &Value) -> Option<Pubkey> {
        let deposit = parsed(&payload["depositAmount"])?;
        let channel = facilitator.channel(
            &payload["payer"],
            &payload["salt"],
            &payload["openSlot"],
            deposit,
        )?;
        let (address, mut sessions) = (channel.address(), self.all());
        if let Entry::Vacant(place) = sessions.entry(address) {
            facilitator.open(&channel, &payload["transaction"])?;
            place.insert(Session { channel, total: 0, bought: None, used_at: Instant::now() });
        }
        Some(address)
    }

    /// Returns the channel's address, if the voucher adds `price` to it, or is a retry of the last
    /// purchase.
    pub fn accept(&self, payload: &Value, path: &'static str, price: u64) -> Option<Pubkey> {
        let (address, voucher) = (parsed(&payload["channelId"])?, &payload["voucher"]);
        let total: u64 = parsed(&voucher["voucher"]["cumulativeAmount"])?;
        let signature: Signature = parsed(&voucher["signature"])?;
        let mut sessions = self.all();
        let session = sessions.get_mut(&address)?;
        let is_valid = signature
            .verify(session.channel.payer.as_ref(), &voucher_message(&address, total))
            && (price..=session.channel.deposit).contains(&total)
            && (total - price >= session.total
                || (total, Some((path, price))) == (session.total, session.bought));
        is_valid.then(|| {
            (session.total, session.bought) = (total, Some((path, price)));
            session.used_at = Instant::now();
            address
        })
    }

    /// Collects from each channel that is idle, or whose payer has asked to close it.
    pub fn collect(&self, facilitator: &Facilitator) {
        self.all().retain(|_, Session { channel, total, used_at, .. }| {
            match channel.stored_state(&*facilitator.chain) {
                Ok(Some(State::Open)) if used_at.elapsed() < IDLE => true,
                Ok(Some(State::Open | State::Closing { .. })) => {
                    facilitator.pay_out(channel, *total).is_none()
                }
                state => state.is_err(),
            }
        });
    }

    fn all(&self) -> MutexGuard<'_, HashMap<Pubkey, Session>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn parsed<T: std::str::FromStr>(text: &Value) -> Option<T> {
    text.as_str()?.parse().ok()
}
