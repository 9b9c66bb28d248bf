mod auction;
mod crank;
mod factory;
mod holder;
mod manager;
mod reader;

use fuin_session::{Code, Decimal, Error, Result, Session, amounts};

use crate::{context::Context, flags::OnceFlags};

const USDC: &[&str] = &["USDC"];
const SHARES: &[&str] = &["shares", "share"];

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    Reader(reader::Command),
    #[command(flatten)]
    Holder(holder::Command),
    #[command(flatten)]
    Manager(manager::Command),
    #[command(flatten)]
    Auction(auction::Command),
    /// Keep finishing everybody's escrows, at this key's cost in fees
    Crank(crank::Args),
    /// Set up the registry of tokens on a cluster
    #[command(subcommand)]
    Factory(factory::Command),
}

impl Command {
    pub fn run(self, cx: &Context) -> Result<()> {
        match self {
            Self::Reader(command) => command.run(cx),
            Self::Holder(command) => command.run(cx),
            Self::Manager(command) => command.run(cx),
            Self::Auction(command) => command.run(cx),
            Self::Crank(args) => args.run(cx),
            Self::Factory(command) => command.run(cx),
        }
    }
}

#[derive(clap::Args)]
pub struct KeyFlag {
    /// A key's name or a keypair file [default: DELEGATE_PRIVATE_KEY]
    #[arg(long)]
    key: Option<String>,
}

impl KeyFlag {
    fn session(&self, cx: &Context) -> Result<Session> {
        cx.session.with_key(self.key.as_deref())
    }
}

#[derive(clap::Args)]
pub struct Managed {
    /// An address, or on the sandbox a symbol
    basket: String,
    #[command(flatten)]
    key: KeyFlag,
    #[command(flatten)]
    once: OnceFlags,
}

impl Managed {
    fn open(self, cx: &Context) -> Result<(Session, fuin_baskets::Managed)> {
        let (session, idempotency_key) = self.once.apply(&self.key.session(cx)?);
        Ok((session, fuin_baskets::Managed { vault: self.basket, idempotency_key }))
    }
}

/// Requires one of `units`, since the tools take a bare number as base units.
fn with_unit(text: &str, units: &[&str]) -> Result<Decimal> {
    let is_known = |unit: &str| units.iter().any(|it| it.eq_ignore_ascii_case(unit));
    if amounts::of_token(text).is_ok_and(|(_, unit)| is_known(&unit)) {
        return Ok(text.into());
    }
    Err(Error::new(Code::InvalidAmount, format!("Write the amount like 12.5{}.", units[0])))
}

/// A rate with its unit, `1.5%` or `150bps`, in basis points.
fn bps(text: &str) -> std::result::Result<u16, String> {
    let text = text.trim().to_lowercase();
    let (number, decimals) = match (text.strip_suffix('%'), text.strip_suffix("bps")) {
        (Some(percent), _) => (percent, 2),
        (_, Some(bps)) => (bps, 0),
        _ => return Err("give it a unit, as in 1.5% or 150bps".into()),
    };
    let bps = fuin_sdk::amount::parse_units(number.trim(), decimals).ok();
    let bps = bps.and_then(|bps| u16::try_from(bps).ok()).filter(|&bps| bps <= 10_000);
    bps.ok_or_else(|| "a rate is from 0% to 100%, in steps of 0.01%".into())
}
