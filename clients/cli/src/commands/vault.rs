use fuin_core::vault::{self, AssetInfo, ListingArgs, VaultInfo};
use fuin_session::Result;

use crate::{
    context::Context,
    flags::{GuardianFlags, TrustFlags},
    output::{table, usd},
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin vault show
  fuin vault withdraw 250USDC
  fuin vault asset SOL --daily-cap 5SOL
  fuin vault program jupiter
  fuin vault freeze --url mainnet --guardian ~/.config/solana/id.json")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    guardian: GuardianFlags,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Create an empty vault
    Create {
        /// Up to four presets to list at once [default: SOL,USDC]
        #[arg(long, value_name = "LIST", value_delimiter = ',')]
        assets: Option<Vec<String>>,
        #[command(flatten)]
        trust: TrustFlags,
    },
    /// List your vaults
    List,
    /// Show balances, assets, exchanges and what agents can still spend
    Show {
        /// The same as --vault
        address: Option<String>,
    },
    /// Move money from the guardian's wallet into the vault
    Deposit {
        /// Such as 100USDC
        amount: String,
        #[command(flatten)]
        trust: TrustFlags,
    },
    /// Take any token out, listed or not, frozen or not
    Withdraw {
        /// Such as 100USDC, or "all USDC"
        amount: String,
        /// [default: the guardian]
        #[arg(long, value_name = "ADDR")]
        to: Option<String>,
    },
    /// Stop every agent at once
    Freeze {
        /// The same as --vault
        address: Option<String>,
    },
    /// Let agents act again
    Unfreeze {
        /// The same as --vault
        address: Option<String>,
    },
    /// Let agents touch an asset, or change how it is priced and capped
    Asset(AssetFlags),
    /// Allow an exchange for swaps
    Program {
        /// jupiter, meteora, mock-amm or a program's address
        exchange: String,
        /// Take it off the list instead
        #[arg(long)]
        remove: bool,
    },
    /// Let agents with the lp permission enter a basket
    Basket {
        address: String,
        /// Take it off the list instead
        #[arg(long)]
        remove: bool,
    },
    /// Name a key that can freeze the vault and do nothing else
    Freezer {
        #[arg(required_unless_present = "remove")]
        address: Option<String>,
        /// Have no such key
        #[arg(long, conflicts_with = "address")]
        remove: bool,
    },
    /// Offer the vault to another guardian. Nothing changes until they accept
    Guardian {
        #[arg(required_unless_present = "cancel")]
        address: Option<String>,
        /// Take the offer back
        #[arg(long, conflicts_with = "address")]
        cancel: bool,
    },
    /// As the key that --guardian names, take over a vault that was offered to it
    AcceptGuardian {
        /// The same as --vault
        address: Option<String>,
    },
    /// Let a key that `fuin panic --agent` banned be given intents again
    Unban {
        #[arg(value_name = "KEY")]
        agent: String,
    },
    /// Move a retired key's SOL, listed tokens and lookup tables' rent into the vault
    Sweep {
        /// A key that holds no live intent: its name, address or keypair file
        #[arg(value_name = "KEY")]
        agent: String,
    },
}

#[derive(clap::Args)]
struct AssetFlags {
    /// SOL, USDC, USDT, BTC, ETH, JUP, BONK, RAY, WIF, or any mint
    asset: String,
    /// A Pyth feed id, a preset's symbol for its feed, or none
    #[arg(long, value_name = "ID")]
    feed: Option<String>,
    /// The feed's account [default: its sponsored push account]
    #[arg(long, value_name = "ADDR")]
    price_account: Option<String>,
    /// The oldest price that is accepted [default: 2m, or 10m on devnet]
    #[arg(long, value_name = "DUR")]
    max_age: Option<String>,
    /// Charge this for one token in place of the feed's price, or none
    #[arg(long, value_name = "USD")]
    fixed_price: Option<String>,
    /// The most that all agents together may spend in a UTC day, or unlimited
    #[arg(long, value_name = "AMT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    daily_cap: Option<String>,
    /// Stop agents from touching it instead
    #[arg(long, alias = "remove")]
    #[arg(conflicts_with_all = ["feed", "price_account", "max_age", "fixed_price", "daily_cap"])]
    disable: bool,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let session = &self.guardian.session(cx)?;
        let at = |address: Option<String>| session.with_vault(address.as_deref());
        cx.print(&match self.command {
            Command::List => {
                let list = vault::list(session)?;
                let header = ["vault", "state", "worth", "live intents"];
                let rows = list.vaults.iter().map(|it| {
                    [
                        it.address.clone(),
                        state(it).into(),
                        usd(Some(it.total_usd)),
                        it.live_intents.to_string(),
                    ]
                });
                return cx
                    .print_as(&list, table(header, rows, "No vaults. `fuin init` makes one."));
            }
            Command::Show { address } => {
                let shown = vault::show(&at(address))?;
                return cx.print_as(&shown, describe(&shown));
            }
            Command::Create { assets, trust } => {
                fuin_setup::require_trusted_authority(session, trust.trust_authority)?;
                vault::create(session, vault::CreateArgs { assets })
            }
            Command::Deposit { amount, trust } => {
                session.trust_authority(trust.trust_authority)?;
                vault::deposit(session, vault::DepositArgs { amount })
            }
            Command::Withdraw { amount, to } => {
                vault::withdraw(session, vault::WithdrawArgs { amount, to })
            }
            Command::Freeze { address } => vault::freeze(&at(address)),
            Command::Unfreeze { address } => vault::unfreeze(&at(address)),
            Command::Asset(AssetFlags { asset, disable: true, .. }) => {
                vault::disable_asset(session, vault::DisableArgs { asset })
            }
            Command::Asset(AssetFlags {
                asset,
                feed,
                price_account,
                max_age,
                fixed_price,
                daily_cap,
                ..
            }) => vault::set_asset(
                session,
                vault::AssetArgs { asset, feed, price_account, max_age, fixed_price, daily_cap },
            ),
            Command::Program { exchange, remove } => {
                vault::set_program(session, ListingArgs { address: exchange, remove })
            }
            Command::Basket { address, remove } => {
                vault::set_basket(session, ListingArgs { address, remove })
            }
            Command::Freezer { address, .. } => {
                vault::set_freezer(session, vault::FreezerArgs { address })
            }
            Command::Guardian { address, .. } => {
                if let Some(next) = &address {
                    let warning = format!(
                        "Once {} accepts, it can withdraw everything, and you can do nothing more.",
                        next.trim()
                    );
                    self.guardian.consent(cx, warning)?;
                }
                vault::offer(session, vault::OfferArgs { address })
            }
            Command::AcceptGuardian { address } => {
                let done = vault::accept(&at(address))?;
                let next = "From now on, give that key as --guardian or FUIN_GUARDIAN.";
                return cx.print_as(&done, format!("{done}\n{next}"));
            }
            Command::Unban { agent } => vault::unban(session, vault::KeyArgs { key: agent }),
            Command::Sweep { agent } => {
                return cx.print(&vault::sweep(session, vault::KeyArgs { key: agent })?);
            }
        }?)
    }
}

pub fn sweep_offer(key: &str, vault: Option<&str>) -> String {
    let vault = vault.map(|vault| format!(" --vault {vault}")).unwrap_or_default();
    format!("\nBring the key's SOL back with `fuin vault sweep {key}{vault}`.")
}

fn state(vault: &VaultInfo) -> &'static str {
    if vault.frozen { "FROZEN" } else { "active" }
}

fn describe(vault: &VaultInfo) -> String {
    let list = |items: &[String]| if items.is_empty() { "none".into() } else { items.join(", ") };
    let shares =
        vault.shares.iter().chain(&vault.escrowed).map(|it| {
            [it.asset.clone(), it.amount.clone(), usd(it.usd), String::new(), String::new()]
        });
    let assets = table(
        ["asset", "amount", "worth", "price", "agents"],
        vault.assets.iter().map(asset).chain(shares),
        "",
    );
    let offer = vault.next_guardian.as_ref().map(|next| format!(" (offered to {next})"));
    let guardian = format!("{}{}", vault.guardian, offer.unwrap_or_default());
    let banned = match &vault.banned[..] {
        [] => String::new(),
        keys => format!("Banned      {}\n", list(keys)),
    };
    format!(
        "Vault       {} ({})\nGuardian    {}\nFreeze key  {}\nExchanges   {}\nBaskets     {}\n{banned}\n\
         {assets}\n\nIt is worth {}. {}",
        vault.address,
        state(vault),
        guardian,
        vault.freezer.as_deref().unwrap_or("none"),
        list(&vault.programs),
        list(&vault.baskets),
        usd(Some(vault.total_usd)),
        vault.exposure(),
    )
}

fn asset(it: &AssetInfo) -> [String; 5] {
    let price = match (&it.price_usd, &it.price_account) {
        (Some(price), _) => price.to_string() + if it.fixed_price { " (fixed)" } else { "" },
        (None, Some(_)) => "stale or unusable".into(),
        (None, None) => "none".into(),
    };
    let access = match &it.daily_cap {
        _ if !it.enabled => "no".into(),
        Some(cap) => format!("{} of {cap} spent today", it.spent_today),
        None => "yes".into(),
    };
    [it.balance.asset.clone(), it.balance.amount.clone(), usd(it.balance.usd), price, access]
}
