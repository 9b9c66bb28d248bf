use fuin_session::{Error, Result, Session, duration};

use super::{KeyFlag, SHARES, USDC, bps, with_unit};
use crate::{
    context::Context,
    flags::{AgentFlags, GuardianFlags, OnceFlags},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Buy shares with USDC: the vault's if the key may use baskets, or else its own
    #[command(after_help = "Example:\n  fuin dtf deposit BLUE 12USDC --key bot")]
    Deposit {
        /// An address, or on the sandbox a symbol
        basket: String,
        /// Such as 12USDC
        amount: String,
        #[command(flatten)]
        zap: ZapFlags,
    },
    /// Sell shares for USDC
    #[command(after_help = "Examples:
  fuin dtf redeem BLUE all --key bot
  fuin dtf redeem BLUE 2.5shares --in-kind --key alice")]
    Redeem {
        /// An address, or on the sandbox a symbol
        basket: String,
        /// Such as 2.5shares, or all
        amount: String,
        /// Take the basket's tokens instead, which needs no price and no exchange
        #[arg(long)]
        in_kind: bool,
        #[command(flatten)]
        zap: ZapFlags,
    },
    /// Finish an open escrow, and never open one
    Finish(OpenZap),
    /// Lower the floors of a stalled escrow
    Loosen {
        #[command(flatten)]
        zap: OpenZap,
        /// From where they stand, in whole percent
        #[arg(long, default_value = "5%", value_parser = bps, value_name = "RATE")]
        by: u16,
        #[command(flatten)]
        once: OnceFlags,
    },
    /// Cancel an escrow, and get its holdings back as they are
    Cancel {
        #[command(flatten)]
        zap: OpenZap,
        /// Another owner, whose escrow has expired
        #[arg(long, value_name = "ADDR")]
        user: Option<String>,
        #[command(flatten)]
        once: OnceFlags,
    },
    /// As the guardian or the freeze key, cancel the vault's escrow in a basket
    Recall {
        /// An address or a symbol
        basket: String,
        #[command(flatten)]
        guardian: GuardianFlags,
    },
}

#[derive(clap::Args)]
pub struct ZapFlags {
    /// How far under the oracle's rate a leg may fill, from 0.1% to 10% [default: 1%]
    #[arg(long, value_parser = bps, value_name = "RATE")]
    slippage: Option<u16>,
    /// How long the legs may trade, from 1m to 30m [default: 5m]
    #[arg(long, value_name = "DUR")]
    expires: Option<String>,
    /// The least to accept, such as 11.9shares for a deposit or 11.9USDC for a redemption
    #[arg(long, value_name = "AMT")]
    min_out: Option<String>,
    /// Only open the escrow. Anyone may then fill its legs, and keep the slippage
    #[arg(long)]
    open_only: bool,
    /// Use the key's own wallet even though it may use a vault
    #[arg(long)]
    own_wallet: bool,
    #[command(flatten)]
    agent: AgentFlags,
}

#[derive(clap::Args)]
pub struct OpenZap {
    /// An address, or on the sandbox a symbol
    basket: String,
    /// The escrow is the key's own, and not its vault's
    #[arg(long)]
    own_wallet: bool,
    /// The delegate or intent to act under, when the key holds several
    #[arg(long, value_name = "ADDR")]
    intent: Option<String>,
    #[command(flatten)]
    key: KeyFlag,
}

impl Command {
    pub fn run(self, cx: &Context) -> Result<()> {
        match self {
            Self::Deposit { basket, amount, zap } => {
                let (usdc_amount, (session, options)) =
                    (with_unit(&amount, USDC)?, zap.options(cx, SHARES)?);
                cx.print(&fuin_baskets::deposit(
                    &session,
                    fuin_baskets::DepositArgs { vault: basket, usdc_amount, options },
                )?)
            }
            Self::Redeem { basket, amount, in_kind, zap } => {
                let all = amount.trim().eq_ignore_ascii_case("all");
                let shares = if all { "all".into() } else { with_unit(&amount, SHARES)? };
                let (session, options) = zap.options(cx, USDC)?;
                cx.print(&fuin_baskets::redeem(
                    &session,
                    fuin_baskets::RedeemArgs { vault: basket, shares, in_kind, options },
                )?)
            }
            Self::Finish(zap) => {
                let (session, zap) = zap.args(cx)?;
                cx.print(&fuin_baskets::finish(&session, zap)?)
            }
            Self::Loosen { zap, by, once } => {
                if by % 100 != 0 {
                    return Err(Error::invalid("Loosen by a whole percentage, such as 2%."));
                }
                let ((session, zap), loosen_pct) = (zap.args(cx)?, Some((by / 100) as u8));
                let (session, idempotency_key) = once.apply(&session);
                let args = fuin_baskets::LoosenArgs { zap, loosen_pct, idempotency_key };
                cx.print(&fuin_baskets::loosen(&session, args)?)
            }
            Self::Cancel { zap, user, once } => {
                let (session, zap) = zap.args(cx)?;
                let (session, idempotency_key) = once.apply(&session);
                let args = fuin_baskets::CancelArgs { zap, user, idempotency_key };
                cx.print(&fuin_baskets::cancel(&session, args)?)
            }
            Self::Recall { basket, guardian } => {
                cx.print(&fuin_core::vault::recall(&guardian.session(cx)?, &basket)?)
            }
        }
    }
}

impl ZapFlags {
    /// `output` has the names of what the zap returns.
    fn options(self, cx: &Context, output: &[&str]) -> Result<(Session, fuin_baskets::ZapOptions)> {
        let (session, acting) = self.agent.acting(&cx.session)?;
        let expires = self.expires.as_deref().map(duration::parse).transpose()?;
        let options = fuin_baskets::ZapOptions {
            slippage_bps: self.slippage,
            expiry_secs: expires.map(|time| time.as_secs().try_into().unwrap_or(u32::MAX)),
            min_out: self.min_out.map(|text| with_unit(&text, output)).transpose()?,
            open_only: self.open_only,
            own_wallet: self.own_wallet,
            acting,
        };
        Ok((session, options))
    }
}

impl OpenZap {
    fn args(self, cx: &Context) -> Result<(Session, fuin_baskets::ZapArgs)> {
        let Self { basket, own_wallet, intent, key } = self;
        Ok((
            key.session(cx)?,
            fuin_baskets::ZapArgs { vault: basket, own_wallet, intent, sub_agent: None },
        ))
    }
}
