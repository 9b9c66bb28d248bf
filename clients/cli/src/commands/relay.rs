use std::net::SocketAddr;

use fuin_relay::{Relay, Settings};
use fuin_sdk::{Amount, Token};
use fuin_session::Result;
use serde_json::json;

use crate::context::Context;

#[derive(clap::Args)]
#[command(after_help = "Example:
  fuin key new fees
  fuin relay VAULT --key fees --quota 0.05SOL
Agents use it when FUIN_RELAYER_URL is set.")]
pub struct Args {
    /// The vaults whose agents it pays for
    #[arg(value_name = "VAULT", required = true)]
    vaults: Vec<String>,

    /// The key that pays the fees, by name or file
    #[arg(long)]
    key: String,

    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8410")]
    listen: SocketAddr,

    /// The most that one transaction may cost
    #[arg(long, value_name = "AMT", default_value = "0.0001SOL", value_parser = lamports)]
    max_fee: u64,

    /// The most that one vault's agents may cost in a UTC day
    #[arg(long, value_name = "AMT", default_value = "0.01SOL", value_parser = lamports)]
    quota: u64,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let settings = Settings {
            key: cx.session.key(&self.key)?,
            vaults: self.vaults.iter().map(|it| cx.session.address(it)).collect::<Result<_>>()?,
            max_fee_lamports: self.max_fee,
            quota_lamports: self.quota,
        };
        let relay = Relay::open(&cx.session, settings)?;
        let fee_payer = relay.info().fee_payer;
        fuin_relay::serve(relay, self.listen, |address| {
            let url = format!("http://{address}");
            let text = format!("Paying fees from {fee_payer}. Give agents FUIN_RELAYER_URL={url}");
            cx.print_as(&json!({ "url": url, "fee_payer": fee_payer }), text)
        })
    }
}

fn lamports(text: &str) -> Result<u64, String> {
    match text.parse() {
        Ok(Amount::Token { number, asset }) if asset.eq_ignore_ascii_case("SOL") => {
            Token::SOL.whole(&number).map(|tokens| tokens.units).map_err(|error| error.to_string())
        }
        _ => Err("give an amount of SOL, such as 0.01SOL".into()),
    }
}
