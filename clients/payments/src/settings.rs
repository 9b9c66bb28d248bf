//! The operator's settings: `[x402]` in the config, and the variables that override it.

use fuin_sdk::{Amount, Limit, Usd, amount::format_usd};
use fuin_x402::{AddressFilter, Fetcher, channel::Kind, evm::Node};
use serde::Deserialize;
use url::Url;

use fuin_session::{Code, Decimal, Error, Result, Session, config::Config};

use crate::quote::Quote;

const DEFAULT_MAX: Usd = Usd(100_000);
/// The advice in `PriceAboveMax`, which the proxy words in its own way.
pub const RAISE_MAX: &str = "call again with a higher maxUsd";
const DEFAULT_PER_CALL: Usd = Usd(1_000_000);
const DEFAULT_PER_DAY: Usd = Usd(10_000_000);
const DEFAULT_DRAW_AHEAD: Usd = Usd(250_000);

pub struct Settings {
    pub per_call: Usd,
    pub per_day: Usd,
    /// The most that one intent may hold for calls that have not been made.
    pub draw_ahead: Usd,
    seller_signed_vouchers: bool,
    /// A URL or a file.
    pub catalogue: Option<String>,
    pub base_node: Option<Node>,
    filter: AddressFilter,
    smart_wallet_hosts: AddressFilter,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    max_per_call: Option<Decimal>,
    max_per_day: Option<Decimal>,
    draw_ahead: Option<Decimal>,
    seller_signed_vouchers: bool,
    allow_hosts: Vec<String>,
    smart_wallet_hosts: Vec<String>,
    catalogue: Option<String>,
    base_rpc_url: Option<String>,
}

impl Settings {
    /// Reads the file afresh, so that a lowered ceiling binds a server that is already running.
    pub fn load(session: &Session) -> Result<Self> {
        let written: Written = Config::load(session.home())?.section("x402")?;
        let variable = |name| std::env::var(name).ok().filter(|text| !text.trim().is_empty());
        let ceiling = |name, setting: &str, written: Option<Decimal>, default| {
            let text = variable(name).or(written.map(|amount| amount.to_string()));
            text.map_or(Ok(default), |text| match text.parse() {
                Ok(Amount::Usd(usd)) => Ok(usd),
                Ok(Amount::Unlimited) => Ok(Usd(u64::MAX)),
                _ => Err(invalid(setting, name, "dollars with a unit, such as \"5USD\"")),
            })
        };
        let hosts = |name, setting: &str, written: Vec<String>| {
            let hosts =
                variable(name).map_or(written, |list| list.split(',').map(Into::into).collect());
            let form = "hosts such as \"api.lan\" or \"127.0.0.1:4021\", not URLs or patterns";
            match hosts.iter().any(|host| host.contains(['/', '*'])) {
                true => Err(invalid(setting, name, form)),
                false => Ok(hosts),
            }
        };
        let node = variable("BASE_RPC_URL").or(written.base_rpc_url).map(|url| Url::parse(&url));
        let node =
            node.transpose().map_err(|_| invalid("base_rpc_url", "BASE_RPC_URL", "a URL"))?;
        let (per_call, per_day) = (written.max_per_call, written.max_per_day);
        Ok(Self {
            per_call: ceiling(
                "FUIN_X402_MAX_PER_CALL",
                "max_per_call",
                per_call,
                DEFAULT_PER_CALL,
            )?,
            per_day: ceiling("FUIN_X402_MAX_PER_DAY", "max_per_day", per_day, DEFAULT_PER_DAY)?,
            draw_ahead: ceiling(
                "FUIN_X402_DRAW_AHEAD",
                "draw_ahead",
                written.draw_ahead,
                DEFAULT_DRAW_AHEAD,
            )?,
            seller_signed_vouchers: written.seller_signed_vouchers,
            catalogue: variable("FUIN_X402_CATALOGUE").or(written.catalogue),
            base_node: node.map(Node::new),
            filter: AddressFilter {
                loopback: session.capabilities().loopback_sellers,
                hosts: hosts("FUIN_X402_ALLOW_HOSTS", "allow_hosts", written.allow_hosts)?,
            },
            smart_wallet_hosts: AddressFilter {
                loopback: false,
                hosts: hosts(
                    "FUIN_X402_SMART_WALLET_HOSTS",
                    "smart_wallet_hosts",
                    written.smart_wallet_hosts,
                )?,
            },
        })
    }

    pub fn fetcher(&self) -> Fetcher {
        Fetcher::new(self.filter.clone())
    }

    /// Whether the operator knows that this seller's facilitator allows Fuin as a smart wallet.
    pub fn takes_smart_wallets(&self, url: &str) -> bool {
        Url::parse(url).is_ok_and(|url| self.smart_wallet_hosts.lists(&url))
    }

    pub fn require_allowed(&self, quote: &Quote, max: Usd) -> Result<()> {
        if quote.channel_kind() == Some(Kind::SellerSignedSession) && !self.seller_signed_vouchers {
            let why = "the seller would sign its own vouchers, and so could take the whole deposit. \
                       The operator can allow that with seller_signed_vouchers under [x402]";
            return Err(fuin_x402::Error::Unpayable(why.into()).into());
        }
        self.require_price(quote.price.usd(), max)
    }

    /// A caller's `max` can only lower the operator's ceiling.
    pub fn require_price(&self, price: Usd, max: Usd) -> Result<()> {
        let [asked, max_text, ceiling] = [price, max, self.per_call].map(format_usd);
        if price > self.per_call {
            let message = format!(
                "Refused: the seller asks {asked}, and the operator's ceiling for one call is \
                 {ceiling}. Nothing was paid. Only the operator can raise max_per_call under [x402]."
            );
            return Err(Error::new(Code::PerCallCeilingExceeded, message));
        }
        if price > max {
            let message = format!(
                "Refused: the seller asks {asked}, and this call allows {max_text}. Nothing was \
                 paid. If it is worth that, {RAISE_MAX}."
            );
            return Err(Error::new(Code::PriceAboveMax, message));
        }
        Ok(())
    }
}

/// The most that a caller will pay. The argument's name gives the unit, so a bare number will do.
pub fn max_usd(given: Option<&Decimal>) -> Result<Usd> {
    let Some(text) = given.map(Decimal::as_str) else { return Ok(DEFAULT_MAX) };
    match text.parse().or_else(|_| format!("{text}USD").parse()) {
        Ok(Amount::Usd(usd)) => Ok(usd),
        Ok(Amount::Unlimited) => Ok(Usd(u64::MAX)),
        _ => Err(Error::new(
            Code::InvalidAmount,
            "maxUsd is in dollars, such as 0.25, to 6 decimals.",
        )),
    }
}

fn invalid(setting: &str, variable: &str, form: &str) -> Error {
    Error::new(Code::InvalidConfig, format!("{setting} under [x402], or {variable}, takes {form}."))
}

/// Fails as a payment would, if `[x402]` or one of its variables is faulty.
pub fn check_settings(session: &Session) -> Result<()> {
    Settings::load(session).map(drop)
}

/// The ceilings, for a guardian who is granting the right to pay. They bind beside the grant's limits.
pub fn ceilings_note(session: &Session) -> Result<String> {
    let Settings { per_call, per_day, .. } = Settings::load(session)?;
    let shown =
        |usd: Usd| Limit::new(usd.0).map(Usd).bound().map_or("any amount".into(), format_usd);
    let [per_call, per_day] = [per_call, per_day].map(shown);
    Ok(format!(
        "On this machine an agent pays APIs up to {per_call} a call and {per_day} a day. Those \
         ceilings are max_per_call and max_per_day under [x402] in the config."
    ))
}
