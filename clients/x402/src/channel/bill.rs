//! An offer that is paid through a channel, and the payloads that pay it.

use fuin_sdk::chain::{Hash, RecentBlockhash};
use fuin_sdk::{Pubkey, Signer, Token};
use serde_json::{Value, json};

use super::{Channel, Opening, PROGRAM, voucher_message};
use crate::error::signing;
use crate::solana::{compute_budget, memo, partly_signed, sponsor};
use crate::terms::{address, whole_number};
use crate::{Error, Offer};

const WHOLE_BPS: u16 = 10_000;
const MAX_SHARES: usize = 8;
/// The longest that a seller may hold a refund back.
const MAX_GRACE_SECS: u64 = 30 * 86_400;
const OPEN_COMPUTE_UNITS: u32 = 90_000;
const UNITS_PER_MEMO_BYTE: u32 = 600;
const MAX_MEMO_BYTES: usize = 256;
/// A seller's node may be ahead of ours, so its blockhash may outlive ours by this many blocks.
const BLOCKS_AHEAD: u64 = 150;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// x402: a channel for one call. The deposit is a ceiling, and the seller names the charge.
    UpTo,
    /// MPP: a channel for many calls, each paid with a voucher.
    Session,
    /// The same, but the seller signs the vouchers, and so can take the whole deposit.
    SellerSignedSession,
}

/// An offer whose scheme and addresses have been checked. Its network and asset are for the caller
/// to judge.
#[derive(Clone, Debug)]
pub struct Bill {
    pub kind: Kind,
    pub pay_to: Pubkey,
    /// In base units. At least the price of one call.
    pub least_deposit: u64,
    payer: Pubkey,
    fee_payer: Pubkey,
    voucher_signer: Pubkey,
    grace_secs: u32,
    shares: Vec<(Pubkey, u16)>,
    offer: Offer,
}

impl Bill {
    /// Reads an offer that `payer` is to pay. `None` if it is not for a channel.
    pub fn read(offer: &Offer, payer: &Pubkey) -> Result<Option<Self>, Error> {
        let number = |field| whole_number(offer.detail(field));
        let key = |field| address::<Pubkey>(field, offer.extra(field));
        let kind = match (&*offer.scheme, offer.is_mpp(), offer.extra("voucherSigner")) {
            ("upto", false, _) => Kind::UpTo,
            ("session", true, None | Some("client")) => Kind::Session,
            ("session", true, Some(_)) => Kind::SellerSignedSession,
            _ => return Ok(None),
        };
        let pay_to = address("payTo", Some(&offer.pay_to))?;
        let (voucher_signer, grace, shares) = match kind {
            Kind::UpTo => (key("receiverAuthorizer")?, "withdrawDelay", vec![(pay_to, WHOLE_BPS)]),
            Kind::Session => (*payer, "gracePeriodSeconds", shares(offer)?),
            Kind::SellerSignedSession => (key("operator")?, "gracePeriodSeconds", shares(offer)?),
        };
        let grace_secs = number(grace).filter(|secs| (1..=MAX_GRACE_SECS).contains(secs));
        let grace_secs =
            grace_secs.ok_or_else(|| unpayable(format!("`{grace}` is not 1 s to 30 days")))?;
        let bill = Self {
            kind,
            pay_to,
            least_deposit: whole_number(&offer.raw["minimumDeposit"])
                .filter(|_| offer.is_mpp())
                .map_or(offer.amount, |least| least.max(offer.amount)),
            payer: *payer,
            fee_payer: sponsor(offer, payer)?.unwrap_or(*payer),
            voucher_signer,
            grace_secs: grace_secs as u32,
            shares,
            offer: offer.clone(),
        };
        let unit = offer.raw["unitType"].as_str().unwrap_or("request");
        let fault = if offer.amount == 0 {
            "the amount is zero"
        } else if bill.payees().any(|payee| payee == *payer) {
            "the seller names the agent as payee"
        } else if offer.extra("channelProgram").is_some_and(|id| id != PROGRAM.to_string()) {
            "the seller names another channel program"
        } else if !["request", "call"].contains(&unit) {
            "the price is for a unit other than a request"
        } else if number("minVoucherDelta").is_some_and(|least| least > offer.amount) {
            "each voucher must be for more than the price"
        } else if offer.extra("memo").is_some_and(|memo| memo.len() > MAX_MEMO_BYTES) {
            "the memo is longer than 256 bytes"
        } else {
            return bill.sellers_blockhash().map(|_| Some(bill));
        };
        Err(unpayable(fault))
    }

    /// Whether the seller's side pays the opening's fee and rent.
    pub fn is_sponsored(&self) -> bool {
        self.fee_payer != self.payer
    }

    /// Everyone who gets a share, the recipient first.
    pub fn payees(&self) -> impl Iterator<Item = Pubkey> {
        [self.pay_to].into_iter().chain(self.shares.iter().map(|(owner, _)| *owner))
    }

    /// A new channel with this deposit. `slot` is that of the payer's own cluster: the program takes
    /// only a recent one, which ties the opening to that cluster whoever chose its blockhash.
    pub fn channel(&self, token: &Token, deposit: u64, slot: u64) -> Channel {
        let sellers_slot = whole_number(self.offer.detail("recentSlot"));
        Channel {
            payer: self.payer,
            payee: if self.kind == Kind::UpTo { self.fee_payer } else { self.pay_to },
            rent_payer: self.fee_payer,
            voucher_signer: self.voucher_signer,
            mint: token.mint,
            token_program: token.program,
            salt: u64::from_le_bytes(fuin_io::random()),
            open_slot: sellers_slot
                .filter(|it| it.abs_diff(slot) < 1_000)
                .map_or(slot, |it| it.min(slot)),
            deposit,
            grace_secs: self.grace_secs,
            shares: self.shares.clone(),
        }
    }

    /// Whether a channel that is open already could pay this bill.
    pub fn fits(&self, channel: &Channel) -> bool {
        self.kind != Kind::UpTo
            && (channel.payee, channel.voucher_signer) == (self.pay_to, self.voucher_signer)
            && (channel.rent_payer, channel.grace_secs) == (self.fee_payer, self.grace_secs)
            && channel.shares == self.shares
    }

    /// Signs the transaction that opens `channel`, and returns the payload that carries it. `now` is
    /// in Unix seconds.
    pub fn open(
        &self,
        channel: &Channel,
        payer: &dyn Signer,
        recent: RecentBlockhash,
        now: u64,
    ) -> Result<(Value, Opening), Error> {
        let (blockhash, last_valid_height) = match self.sellers_blockhash()? {
            Some(theirs) => (theirs, recent.last_valid_height + BLOCKS_AHEAD),
            None => (recent.blockhash, recent.last_valid_height),
        };
        let nonce = || hex::encode(fuin_io::random::<16>());
        let note = (self.kind == Kind::UpTo)
            .then(|| self.offer.extra("memo").map_or_else(nonce, str::to_owned));
        let units = UNITS_PER_MEMO_BYTE * note.as_ref().map_or(0, String::len) as u32;
        let instructions = compute_budget(OPEN_COMPUTE_UNITS + units).into_iter();
        let instructions: Vec<_> =
            instructions.chain([channel.open()]).chain(note.map(memo)).collect();
        let (transaction, signature) =
            partly_signed(&self.fee_payer, &instructions, payer, blockhash)?;

        let mut payload = json!({
            "channelId": channel.address().to_string(),
            "authorizedSigner": channel.voucher_signer.to_string(),
            "openSlot": channel.open_slot.to_string(),
        });
        let (from, deposit, salt) =
            (channel.payer.to_string(), channel.deposit.to_string(), channel.salt.to_string());
        let share =
            |(owner, bps): &(Pubkey, u16)| json!({"recipient": owner.to_string(), "shareBps": bps});
        let rest = match self.kind {
            Kind::UpTo => json!({
                "from": from,
                "maxAmount": deposit,
                "deposit": deposit,
                "nonce": salt,
                "validAfter": whole_number(self.offer.detail("validAfter")).unwrap_or(now),
                "expiresAt": now.saturating_add(self.offer.timeout_secs),
                "openTransaction": transaction,
            }),
            Kind::Session | Kind::SellerSignedSession => json!({
                "action": "open",
                "payer": from,
                "payee": channel.payee.to_string(),
                "mint": channel.mint.to_string(),
                "salt": salt,
                "depositAmount": deposit,
                "gracePeriodSeconds": channel.grace_secs,
                "distributionSplits": channel.shares.iter().map(share).collect::<Vec<_>>(),
                "transaction": transaction,
            }),
        };
        rest.as_object()
            .into_iter()
            .flatten()
            .for_each(|(name, value)| payload[name] = value.clone());
        if self.kind == Kind::SellerSignedSession {
            payload["authentication"] = self.authentication(channel, payer)?;
        }
        Ok((payload, Opening { signature, blockhash, last_valid_height }))
    }

    /// The payload for one call in a session, which brings the channel to `total`. `opened_with` is the
    /// payload that opened it.
    pub fn call(
        &self,
        channel: &Channel,
        opened_with: &Value,
        total: u64,
        payer: &dyn Signer,
    ) -> Result<Value, Error> {
        let (address, id) = (channel.address(), channel.address().to_string());
        if self.kind == Kind::SellerSignedSession {
            let proof = &opened_with["authentication"];
            return Ok(json!({"action": "use", "channelId": id, "authentication": proof}));
        }
        let signature =
            payer.try_sign_message(&voucher_message(&address, total)).map_err(signing)?;
        let voucher = json!({
            "voucher": {"channelId": id, "cumulativeAmount": total.to_string()},
            "signer": channel.voucher_signer.to_string(),
            "signature": signature.to_string(),
            "signatureType": "ed25519",
        });
        Ok(json!({"action": "voucher", "channelId": id, "voucher": voucher}))
    }

    /// The bearer secret by which the seller knows the payer's calls.
    fn authentication(&self, channel: &Channel, payer: &dyn Signer) -> Result<Value, Error> {
        let (challenge, from) = (self.offer.challenge_id(), channel.payer.to_string());
        // Canonical JSON: these names are in order, and no value needs escaping differently.
        let message = json!({
            "channelId": channel.address().to_string(),
            "domain": "mpp-session-auth-v1",
            "payer": from,
            "sessionChallengeId": challenge,
        });
        let signature = payer.try_sign_message(message.to_string().as_bytes()).map_err(signing)?;
        Ok(
            json!({"type": "proof", "challengeId": challenge, "payer": from, "signature": signature.to_string()}),
        )
    }

    /// A session's server takes only the blockhash that it named.
    fn sellers_blockhash(&self) -> Result<Option<Hash>, Error> {
        let named = self.offer.extra("recentBlockhash").filter(|_| self.kind != Kind::UpTo);
        named
            .map(|text| text.parse().map_err(|_| unpayable("`recentBlockhash` is malformed")))
            .transpose()
    }
}

fn shares(offer: &Offer) -> Result<Vec<(Pubkey, u16)>, Error> {
    let listed = offer.detail("distributionSplits").as_array().map_or(&[][..], Vec::as_slice);
    if listed.len() > MAX_SHARES {
        return Err(unpayable(format!("there are more than {MAX_SHARES} splits")));
    }
    let read = |share: &Value| {
        let bps = whole_number(&share["shareBps"]).filter(|bps| *bps <= WHOLE_BPS.into());
        let bps = bps.ok_or_else(|| unpayable("`shareBps` is not 0 to 10,000"))?;
        Ok((address("distributionSplits.recipient", share["recipient"].as_str())?, bps as u16))
    };
    let shares = listed.iter().map(read).collect::<Result<Vec<_>, Error>>()?;
    if shares.iter().map(|(_, bps)| u32::from(*bps)).sum::<u32>() > WHOLE_BPS.into() {
        return Err(unpayable("the splits add up to more than the whole"));
    }
    Ok(shares)
}

fn unpayable(why: impl Into<String>) -> Error {
    Error::Unpayable(why.into())
}
