use fuin_session::{Result, Session};

use super::KeyFlag;
use crate::{context::Context, flags::OnceFlags};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create the factory, signed by the program's upgrade authority
    #[command(after_help = "Example:\n  fuin --url devnet dtf factory init --key ./deployer.json")]
    Init {
        #[command(flatten)]
        flags: FactoryFlags,
        /// The mint that deposits are made in
        #[arg(long, default_value = "USDC", value_name = "MINT")]
        usdc: String,
        /// Its push account under either of Pyth's programs [default: the newer, if live]
        #[arg(long, value_name = "ADDR")]
        price_account: Option<String>,
    },
    /// Change the admin, the treasury or the creation fee
    Update(FactoryFlags),
    /// Let baskets hold a token, or change its entry. A new price account or age waits a day
    #[command(after_help = "Examples:
  fuin --url devnet dtf factory register SOL --key ./deployer.json
  fuin --url devnet dtf factory register MINT --symbol PYTH --feed FEED_ID --key ./deployer.json")]
    Register {
        /// A preset's symbol, or a mint
        asset: String,
        /// What baskets call it
        #[arg(long)]
        symbol: Option<String>,
        /// Its Pyth feed id in hex, which can never change
        #[arg(long, value_name = "ID")]
        feed: Option<String>,
        /// The feed's push account under either of Pyth's programs [default: the newer, if live]
        #[arg(long, value_name = "ADDR")]
        price_account: Option<String>,
        /// The oldest price that is accepted, up to 10m [default: 2m, or on devnet 10m]
        #[arg(long, value_name = "DUR")]
        max_age: Option<String>,
        /// Stop baskets from adding it. Those that hold it are not affected
        #[arg(long)]
        disable: bool,
        #[command(flatten)]
        key: KeyFlag,
        #[command(flatten)]
        once: OnceFlags,
    },
}

#[derive(clap::Args)]
pub struct FactoryFlags {
    /// Who may register tokens and change these terms [at first: the key]
    #[arg(long, value_name = "ADDR")]
    admin: Option<String>,
    /// Who receives creation fees [at first: the key]
    #[arg(long, value_name = "ADDR")]
    treasury: Option<String>,
    /// What a launch costs, such as 0.1SOL [at first: nothing]
    #[arg(long, value_name = "AMT")]
    creation_fee: Option<String>,
    #[command(flatten)]
    key: KeyFlag,
    #[command(flatten)]
    once: OnceFlags,
}

impl Command {
    pub fn run(self, cx: &Context) -> Result<()> {
        cx.print(&match self {
            Self::Init { flags, usdc, price_account } => {
                let (session, args) = flags.open(cx)?;
                let name = || Some("USDC".to_owned());
                let usdc = fuin_baskets::RegisterArgs {
                    asset: usdc,
                    symbol: name(),
                    feed: name(),
                    price_account,
                    ..Default::default()
                };
                fuin_baskets::init_factory(&session, args, usdc)?
            }
            Self::Update(flags) => {
                let (session, args) = flags.open(cx)?;
                fuin_baskets::update_factory(&session, args)?
            }
            Self::Register { asset, symbol, feed, price_account, max_age, disable, key, once } => {
                let (session, idempotency_key) = once.apply(&key.session(cx)?);
                let args = fuin_baskets::RegisterArgs {
                    asset,
                    symbol,
                    feed,
                    price_account,
                    max_age,
                    disable,
                    idempotency_key,
                };
                fuin_baskets::register(&session, args)?
            }
        })
    }
}

impl FactoryFlags {
    fn open(self, cx: &Context) -> Result<(Session, fuin_baskets::FactoryArgs)> {
        let Self { admin, treasury, creation_fee, key, once } = self;
        let (session, idempotency_key) = once.apply(&key.session(cx)?);
        Ok((session, fuin_baskets::FactoryArgs { admin, treasury, creation_fee, idempotency_key }))
    }
}
