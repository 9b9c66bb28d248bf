use fuin_session::{Result, amounts};

use super::{KeyFlag, Managed, bps};
use crate::{context::Context, flags::OnceFlags};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Launch a basket, with the key as its admin
    #[command(after_help = "Example:
  fuin dtf launch BLUE ETH=50% JUP=50% --management-fee 1% --exit-fee 1% --key alice")]
    Launch {
        /// Up to 10 of A-Z, 0-9, _ and -
        symbol: String,
        /// Up to 15, such as ETH=50%, summing to 100%. See `fuin dtf tokens`
        #[arg(required = true, value_parser = allocation, value_name = "ASSET=WEIGHT")]
        assets: Vec<fuin_baskets::Allocation>,
        /// Up to 32 characters [default: the symbol]
        #[arg(long)]
        name: Option<String>,
        /// A year, up to 20%
        #[arg(long, default_value = "0%", value_parser = bps, value_name = "RATE")]
        management_fee: u16,
        /// Of each redemption, up to 10%. It can never change
        #[arg(long, default_value = "0%", value_parser = bps, value_name = "RATE")]
        exit_fee: u16,
        /// Let the admin change the management fee later
        #[arg(long)]
        mutable_fee: bool,
        #[command(flatten)]
        key: KeyFlag,
        #[command(flatten)]
        once: OnceFlags,
    },
    /// Propose new assets. After 24 hours the same command applies them
    #[command(after_help = "Example:\n  fuin dtf assets BLUE ETH=60% SOL=40% --key alice")]
    Assets {
        #[command(flatten)]
        of: Managed,
        #[arg(required_unless_present = "withdraw", value_parser = allocation, value_name = "ASSET=WEIGHT")]
        assets: Vec<fuin_baskets::Allocation>,
        /// Withdraw the proposal
        #[arg(long, conflicts_with = "assets")]
        withdraw: bool,
        /// Off the sandbox, do not ask first
        #[arg(long, short)]
        yes: bool,
    },
    /// Change a mutable management fee
    Fee {
        #[command(flatten)]
        of: Managed,
        /// A year, such as 1.5%
        #[arg(value_parser = bps)]
        rate: u16,
    },
    /// Mint the shares that the admin has earned
    CollectFees(Managed),
    /// Offer the basket to a new admin
    TransferAdmin {
        #[command(flatten)]
        of: Managed,
        #[arg(required_unless_present = "withdraw")]
        to: Option<String>,
        /// Withdraw the offer
        #[arg(long, conflicts_with = "to")]
        withdraw: bool,
        /// Off the sandbox, do not ask first
        #[arg(long, short)]
        yes: bool,
    },
    /// Become the admin of a basket that was offered to the key
    AcceptAdmin(Managed),
    /// Name the key that may rebalance, and what it may lose
    InitRebalancer {
        #[command(flatten)]
        of: Managed,
        /// [default: the present one, or else the admin]
        #[arg(long, value_name = "ADDR")]
        rebalancer: Option<String>,
        /// Of one trade, up to 3% [at first: 1%]
        #[arg(long, value_parser = bps, value_name = "RATE")]
        slippage: Option<u16>,
        /// Of the basket's value in 30 days, up to 2% [at first: 1%]
        #[arg(long, value_parser = bps, value_name = "RATE")]
        max_loss: Option<u16>,
    },
    /// Trade one holding for another
    #[command(after_help = "Examples:
  fuin dtf rebalance BLUE 0.1ETH --for JUP --key alice
  fuin dtf rebalance BLUE --all JUP --for SOL --key alice")]
    Rebalance {
        #[command(flatten)]
        of: Managed,
        /// What to sell, such as 0.1ETH
        #[arg(required_unless_present = "all")]
        amount: Option<String>,
        /// Sell the whole of this holding
        #[arg(long, value_name = "ASSET", conflicts_with = "amount")]
        all: Option<String>,
        /// The asset to buy
        #[arg(long = "for", value_name = "ASSET")]
        output: String,
    },
}

impl Command {
    pub fn run(self, cx: &Context) -> Result<()> {
        let confirm = |question, yes| {
            if cx.session.capabilities().play_money { Ok(()) } else { cx.confirm(question, yes) }
        };
        match self {
            Self::Launch {
                symbol,
                assets,
                name,
                management_fee,
                exit_fee,
                mutable_fee,
                key,
                once,
            } => {
                let (session, idempotency_key) = once.apply(&key.session(cx)?);
                let args = fuin_baskets::LaunchArgs {
                    name: name.unwrap_or_else(|| symbol.clone()),
                    symbol,
                    assets,
                    management_fee_bps: management_fee,
                    exit_fee_bps: exit_fee,
                    fees_mutable: mutable_fee,
                    idempotency_key,
                };
                cx.print(&fuin_baskets::launch(&session, args)?)
            }
            Self::Assets { of, assets, yes, .. } => {
                let (session, basket) = of.open(cx)?;
                let args = fuin_baskets::AssetsArgs { basket, assets };
                confirm(fuin_baskets::assets_question(&session, &args)?, yes)?;
                cx.print(&fuin_baskets::update_assets(&session, args)?)
            }
            Self::Fee { of, rate } => {
                let (session, basket) = of.open(cx)?;
                let args = fuin_baskets::FeeArgs { basket, management_fee_bps: rate };
                cx.print(&fuin_baskets::update_fee(&session, args)?)
            }
            Self::CollectFees(of) => {
                let (session, basket) = of.open(cx)?;
                cx.print(&fuin_baskets::collect_fees(&session, basket)?)
            }
            Self::TransferAdmin { of, to, yes, .. } => {
                let (session, basket) = of.open(cx)?;
                let args = fuin_baskets::AdminArgs { basket, new_admin: to };
                confirm(fuin_baskets::transfer_question(&session, &args)?, yes)?;
                cx.print(&fuin_baskets::transfer_admin(&session, args)?)
            }
            Self::AcceptAdmin(of) => {
                let (session, basket) = of.open(cx)?;
                cx.print(&fuin_baskets::accept_admin(&session, basket)?)
            }
            Self::InitRebalancer { of, rebalancer, slippage, max_loss } => {
                let (session, basket) = of.open(cx)?;
                let args = fuin_baskets::GuardArgs {
                    basket,
                    rebalancer,
                    max_slippage_bps: slippage,
                    max_nav_loss_bps: max_loss,
                };
                cx.print(&fuin_baskets::init_rebalancer(&session, args)?)
            }
            Self::Rebalance { of, amount, all, output } => {
                let (session, fuin_baskets::Managed { vault, idempotency_key }) = of.open(cx)?;
                let (input_mint, amount_in) = match all {
                    Some(asset) => (asset, "all".into()),
                    None => {
                        let amount = amount.unwrap_or_default();
                        (amounts::of_token(&amount)?.1, amount.into())
                    }
                };
                let args = fuin_baskets::RebalanceArgs {
                    vault,
                    input_mint,
                    output_mint: output,
                    amount_in,
                    idempotency_key,
                };
                cx.print(&fuin_baskets::rebalance(&session, args)?)
            }
        }
    }
}

fn allocation(text: &str) -> std::result::Result<fuin_baskets::Allocation, String> {
    let (asset, weight) = text.split_once('=').ok_or("write it like ETH=50%")?;
    Ok(fuin_baskets::Allocation {
        mint: Some(asset.into()),
        symbol: None,
        allocation_bps: bps(weight)?,
    })
}
