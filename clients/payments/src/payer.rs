//! Who pays, how much is left today, and which payments are unfinished.

use std::{collections::HashSet, fmt};

use fuin_sdk::{Limit, Usd};
use fuin_store::MasterKey;
use fuin_x402::{
    Network,
    evm::{self, Usdc},
};
use schemars::JsonSchema;
use serde::Serialize;

use fuin_session::{Result, Session, Writes};

use crate::{
    channel::UnrecordedChannel,
    ledger::{Ledger, PaymentStatus, PaymentView, Stage},
    recovery::{Payer, in_passing},
    settings::Settings,
};

#[derive(Debug, Serialize, JsonSchema)]
pub struct BasePayer {
    /// Send USDC on Base here. It needs no ETH.
    pub address: String,
    /// Whether `--writes` lets it pay.
    pub enabled: bool,
    /// The network of the node in `BASE_RPC_URL`. Null without one that answers.
    pub network: Option<String>,
    /// Its balance there, in whole USDC.
    pub usdc: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PayerInfo {
    /// The key that pays on Solana, with money drawn from its vault.
    pub agent: Option<String>,
    pub base: BasePayer,
    pub max_per_call_usd: String,
    pub max_per_day_usd: String,
    /// By this agent in this UTC day, pending payments included.
    pub spent_today_usd: String,
    /// Payments that may still settle, and drawn money that waits to be reused or returned.
    pub unfinished: Vec<PaymentView>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Recovered {
    /// Drawn money that went back to the vault just now.
    pub returned: Vec<PaymentView>,
    /// Payments that turned out to have settled.
    pub settled: Vec<PaymentView>,
    /// Payments that may still settle. Ask again in a few minutes.
    pub pending: Vec<PaymentView>,
    /// The agent's channels that this home has no record of, as after a reset.
    pub unrecorded: Vec<UnrecordedChannel>,
    /// Why there may be more of those.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

pub fn base_key(session: &Session) -> Result<evm::Payer> {
    Ok(evm::Payer::from_secret(&MasterKey::open(session.folder())?.payer_secret())?)
}

/// The key that pays on Base, made on first use.
pub fn base_payer(session: &Session) -> Result<BasePayer> {
    let address = base_key(session)?.address();
    let held = Settings::load(session)?.base_node.and_then(|node| {
        let token = Usdc::on(node.chain_id().ok()?)?;
        let network = Network::new(&format!("eip155:{}", token.chain_id));
        Some((network.to_string(), dollars(Usd(node.balance(token, address).ok()?))))
    });
    let (network, usdc) = held.unzip();
    Ok(BasePayer {
        address: address.to_string(),
        enabled: session.writes() == Writes::All,
        network,
        usdc,
    })
}

pub fn payer_info(session: &Session) -> Result<PayerInfo> {
    let (mut spent, mut unfinished) = (Usd(0), Vec::new());
    if Ledger::exists(session) {
        let payer = Payer::open(session, session)?;
        for mut entry in payer.ledger.unfinished()? {
            if !matches!(entry.stage, Stage::Drawing) {
                in_passing(payer.refresh(&mut entry));
            }
            unfinished.extend(entry.is_unfinished().then(|| entry.view()));
        }
        for mut channel in payer.ledger.open_channels()? {
            in_passing(payer.refresh_channel(&mut channel));
            unfinished.extend(channel.view());
        }
        let draws = payer.ledger.open_draws()?;
        unfinished.extend(draws.iter().filter(|draw| draw.unspent > 0).map(|draw| draw.view()));
        spent = payer.ledger.spent_today()?;
    }
    let settings = Settings::load(session)?;
    Ok(PayerInfo {
        agent: session.agent().ok().map(|key| key.address().to_string()),
        base: base_payer(session)?,
        max_per_call_usd: dollars(settings.per_call),
        max_per_day_usd: dollars(settings.per_day),
        spent_today_usd: dollars(spent),
        unfinished,
    })
}

/// Follows up every unfinished payment of the agent and its sub-agents, and returns to the vault what
/// can no longer be collected.
pub fn recover(session: &Session) -> Result<Recovered> {
    session.require_writes(Writes::Vault)?;
    let mut recovered = Recovered::default();
    let (mut seen, mut failures) = (HashSet::new(), Vec::new());
    for key in session.family()? {
        let payer = Payer::open(&session.with_agent(key), session)?;
        for mut channel in payer.ledger.open_channels()? {
            // A seller that settles at the same moment makes a step fail, and leaves nothing to do.
            let closed = payer
                .close_channel(&mut channel)
                .or_else(|_| payer.close_channel(&mut channel))
                .or_else(|failure| channel.settled().map(drop).ok_or(failure));
            failures.extend(closed.err());
            recovered.pending.extend(channel.view());
        }
        // Every key sees the payments on Base.
        for mut entry in payer.ledger.unfinished()?.into_iter().filter(|it| seen.insert(it.row.id))
        {
            failures.extend(payer.refresh(&mut entry).err());
            match entry.view() {
                view if view.status == PaymentStatus::Settled => recovered.settled.push(view),
                view if entry.is_unfinished() => recovered.pending.push(view),
                _ => {}
            }
        }
        for mut draw in payer.ledger.open_draws()? {
            let view = draw.view();
            if payer.give_back(&mut draw).map_err(|failure| failures.push(failure)) == Ok(true) {
                recovered.returned.push(view);
            } else if draw.unspent > 0 && draw.is_on_its_way() {
                recovered.pending.push(PaymentView { status: PaymentStatus::Pending, ..view });
            }
        }
        // An endpoint that cannot be searched must not fail the recovery of what is recorded.
        let unrecorded = payer.unrecorded_channels().inspect_err(|cause| {
            let what =
                "The chain could not be searched for channels that this home has no record of.";
            recovered.note = Some(format!("{what} {}", cause.message));
        });
        for channel in unrecorded.unwrap_or_default() {
            match payer.close_unrecorded(channel) {
                Ok(channel) => recovered.unrecorded.extend(channel),
                Err(failure) => failures.push(failure),
            }
        }
    }
    // One failure holds nothing else back.
    let Some(mut failure) = failures.into_iter().next() else { return Ok(recovered) };
    for PaymentView { amount, asset, .. } in &recovered.returned {
        failure.message += &format!(" Apart from that, {amount} {asset} went back to the vault.");
    }
    recovered.unrecorded.iter().for_each(|channel| failure.message += &format!(" {channel}"));
    Err(failure)
}

fn dollars(usd: Usd) -> String {
    Limit::new(usd.0).map(Usd).map(fuin_session::amounts::dollars).to_string()
}

impl fmt::Display for PayerInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.agent {
            Some(agent) => {
                writeln!(f, "Solana: {agent} pays from its vault, if its intent can pay.")?
            }
            None => writeln!(f, "Solana: no agent key is set, so no agent's payments are shown.")?,
        }
        write!(f, "Base: {} pays when the write mode is all.", self.base.address)?;
        if let (Some(usdc), Some(network)) = (&self.base.usdc, &self.base.network) {
            write!(f, " It holds {usdc} USDC on {network}.")?;
        }
        let Self { max_per_call_usd: call, max_per_day_usd: day, spent_today_usd: spent, .. } =
            self;
        write!(f, "\nCeilings in USD: {call} a call and {day} a day")?;
        match self.agent {
            Some(_) => write!(f, ", of which {spent} is spent.")?,
            None => write!(f, " for each agent. Payments on Base have used {spent}.")?,
        }
        self.unfinished.iter().try_for_each(|payment| write!(f, "\n{}", unfinished(payment)))
    }
}

fn unfinished(payment: &PaymentView) -> String {
    let PaymentView { amount, asset, pay_to, .. } = payment;
    match (payment.status, &payment.channel) {
        (PaymentStatus::Unpaid, _) => {
            format!("The agent holds {amount} {asset} for {pay_to}, to use or recover.")
        }
        (_, Some(channel)) => format!("{amount} {asset} is in channel {channel} with {pay_to}."),
        _ => payment.to_string(),
    }
}

impl fmt::Display for Recovered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for PaymentView { amount, asset, .. } in &self.returned {
            writeln!(f, "Returned {amount} {asset} to the vault.")?;
        }
        self.settled.iter().try_for_each(|payment| writeln!(f, "{payment}"))?;
        self.pending.iter().try_for_each(|payment| writeln!(f, "{}", unfinished(payment)))?;
        self.unrecorded.iter().try_for_each(|channel| writeln!(f, "{channel}"))?;
        self.note.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        match self.pending.is_empty() && self.unrecorded.iter().all(|it| it.refund.is_some()) {
            true => write!(f, "No recorded payment is left unfinished."),
            false => write!(f, "Ask again in a few minutes."),
        }
    }
}
