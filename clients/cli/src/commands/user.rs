use fuin_mcp::{
    Tier,
    users::{self, Account, Changes},
};
use fuin_session::Result;

use crate::{context::Context, output::table};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a user with an agent key of their own. Without --wallet or --subject they get a token
    #[command(after_help = "Examples:
  fuin user add research
  fuin user add ops --tier pro --wallet ADDR
  fuin delegate issue --agent AGENT_ADDR --budget 100USD --expires 7d")]
    Add(Settings),

    /// Change a user's tier, or how they sign in
    #[command(after_help = "Example:\n  fuin user update ops --tier guest --wallet ''")]
    Update(Settings),

    /// List users, their agent keys and their tokens' ids
    List,

    /// Make one more bearer token for a user
    #[command(after_help = "Example:\n  fuin user token research --expires 7d")]
    Token {
        name: String,
        /// How long it lasts
        #[arg(long, value_name = "DUR", default_value = users::TOKEN_LIFE)]
        expires: String,
    },

    /// Shut a user out for good, or end one of their tokens
    #[command(
        after_help = "Examples:\n  fuin user revoke research --token 3f9c2a71b0de\n  fuin user revoke research"
    )]
    Revoke {
        name: String,
        /// End only the token with this id
        #[arg(long, value_name = "ID")]
        token: Option<String>,
    },
}

#[derive(clap::Args)]
pub struct Settings {
    name: String,

    /// guest, member, pro, dev or internal. A new user is a member
    #[arg(long)]
    tier: Option<Tier>,

    /// The wallet that may Sign In With Solana as this user
    #[arg(long, value_name = "ADDR")]
    wallet: Option<String>,

    /// The `sub` that the OAuth provider gives this user
    #[arg(long, value_name = "SUB")]
    subject: Option<String>,
}

impl Command {
    pub fn run(self, cx: &Context) -> Result<()> {
        let account = match self {
            Self::Add(Settings { name, tier, wallet, subject }) => {
                users::add(&cx.session, &name, Changes { tier, wallet, subject })
            }
            Self::Update(Settings { name, tier, wallet, subject }) => {
                users::update(&cx.session, &name, Changes { tier, wallet, subject })
            }
            Self::Token { name, expires } => users::token(&cx.session, &name, &expires),
            Self::Revoke { name, token } => users::revoke(&cx.session, &name, token.as_deref()),
            Self::List => {
                let list = users::list(&cx.session)?;
                let empty = "No users yet. Add one with `fuin user add NAME`.";
                return cx.print_as(
                    &list,
                    table(
                        ["name", "tier", "agent key", "signs in with"],
                        list.users.iter().map(row),
                        empty,
                    ),
                );
            }
        };
        cx.print(&account?)
    }
}

fn row(Account { user, tokens, .. }: &Account) -> [String; 4] {
    let tokens = tokens.iter().map(|token| format!("token {} until {}", token.id, token.expires));
    let wallet = user.wallet.iter().map(|wallet| format!("wallet {wallet}"));
    let subject = user.subject.iter().map(|subject| format!("subject {subject}"));
    let ways = if user.revoked {
        "(revoked)".into()
    } else {
        tokens.chain(wallet).chain(subject).collect::<Vec<_>>().join("\n")
    };
    [user.name.clone(), user.tier.to_string(), user.address.clone(), ways]
}
