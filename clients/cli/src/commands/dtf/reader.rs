use fuin_baskets::{Basket, percent};
use fuin_session::Result;

use super::KeyFlag;
use crate::{context::Context, output::table};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List baskets, the largest first
    List {
        /// Only those with this in their name or symbol
        query: Option<String>,
        /// At most 200
        #[arg(long, default_value_t = 50)]
        limit: usize,
        /// How many to skip
        #[arg(long, default_value_t = 0)]
        offset: usize,
    },
    /// Show a basket's holdings, value and fees
    Show {
        /// An address or a symbol
        basket: String,
    },
    /// List the tokens that a basket may hold
    Tokens {
        /// On the sandbox, first add enough tokens for a basket of 15
        #[arg(long)]
        add_samples: bool,
    },
    /// Show the shares and open escrows of a key and its vaults
    Portfolio {
        /// Any other owner
        user: Option<String>,
        #[command(flatten)]
        key: KeyFlag,
    },
    /// Show an open escrow, leg by leg
    Status {
        /// An address or a symbol
        basket: String,
        /// Its owner [default: the key's vault or wallet]
        #[arg(long, value_name = "ADDR")]
        user: Option<String>,
        #[command(flatten)]
        key: KeyFlag,
    },
}

impl Command {
    pub fn run(self, cx: &Context) -> Result<()> {
        match self {
            Self::List { query, limit, offset } => {
                list(cx, fuin_baskets::ListArgs { query, limit: Some(limit), offset: Some(offset) })
            }
            Self::Show { basket } => cx.print(&fuin_baskets::get(
                &cx.session,
                fuin_baskets::BasketArgs { address: basket },
            )?),
            Self::Tokens { add_samples } => tokens(cx, add_samples),
            Self::Portfolio { user, key } => cx.print(&fuin_baskets::portfolio(
                &key.session(cx)?,
                fuin_baskets::PortfolioArgs { user },
            )?),
            Self::Status { basket, user, key } => cx.print(&fuin_baskets::status(
                &key.session(cx)?,
                fuin_baskets::StatusArgs { vault: basket, user },
            )?),
        }
    }
}

fn list(cx: &Context, args: fuin_baskets::ListArgs) -> Result<()> {
    let (skipped, is_search) = (args.offset.unwrap_or(0), args.query.is_some());
    let list = fuin_baskets::list(&cx.session, args)?;
    let rows = list.dtfs.iter().map(|basket| {
        [
            basket.symbol.clone(),
            basket.name.to_string(),
            Basket::worth(&basket.nav_usd),
            basket.assets.len().to_string(),
            percent(basket.management_fee_bps),
            percent(basket.exit_fee_bps),
            basket.address.clone(),
        ]
    });
    let header = ["symbol", "name", "value", "assets", "yearly", "exit", "address"];
    let (total, next) = (list.total, skipped.saturating_add(list.dtfs.len()));
    let empty = match total {
        0 if is_search => "No basket matches.".into(),
        0 => "No baskets. Launch one with `fuin dtf launch`.".into(),
        _ => format!("The list ends at {total}."),
    };
    let mut text = table(header, rows, &empty);
    if next < total {
        text += &format!("\n{next} of {total}. See more with --offset {next}.");
    }
    cx.print_as(&list, text)
}

fn tokens(cx: &Context, add_samples: bool) -> Result<()> {
    let read = if add_samples { fuin_baskets::add_sample_tokens } else { fuin_baskets::registry };
    let registry = read(&cx.session)?;
    let rows = registry.tokens.iter().map(|token| {
        let price = token.price_usd.as_ref().map_or("-".into(), |price| format!("${price}"));
        let note = match (token.enabled, token.feed_changes_at) {
            (false, _) => "disabled",
            (_, Some(_)) => "its price account or maximum age is about to change",
            _ => "",
        };
        [token.symbol.clone(), price, token.mint.clone(), note.into()]
    });
    let tokens = table(["symbol", "price", "mint", ""], rows, "");
    cx.print_as(
        &registry,
        format!("{tokens}\nA launch costs {} SOL, and rent.", registry.creation_fee_sol),
    )
}
