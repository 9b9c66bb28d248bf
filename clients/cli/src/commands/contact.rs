use std::path::PathBuf;

use fuin_books::contacts;
use fuin_session::Result;

use super::send::read_sheet;
use crate::{context::Context, output::table};

#[derive(clap::Subcommand)]
#[command(
    after_help = "A contact's name works wherever an address does. No model can add or change one.

Examples:
  fuin contact add acme 9WzDXwBbmkg8ZTbNMqUxvQRAyrZzDsGYdLVL9zYtAWWM
  fuin send 5USDC --to acme --key bot"
)]
pub enum Command {
    /// Name an address
    Add { name: String, address: String },
    /// List the names
    List,
    /// Add every row of a CSV file with the columns `name` and `address`
    Import { file: PathBuf },
    /// Forget a name. Past payments keep it
    Remove { name: String },
}

impl Command {
    pub fn run(self, cx: &Context) -> Result<()> {
        match self {
            Self::Add { name, address } => {
                let added = contacts::add(&cx.session, &name, &address)?;
                cx.print_as(&added, format!("{} is {}.", added.name, added.address))
            }
            Self::List => {
                let all = contacts::list(&cx.session, contacts::ListArgs {})?;
                let rows = all.contacts.iter().map(|it| [it.name.clone(), it.address.clone()]);
                cx.print_as(&all, table(["name", "address"], rows, "No contacts yet."))
            }
            Self::Import { file } => {
                let it = contacts::import(&cx.session, &read_sheet(&file)?)?;
                cx.print_as(&it, format!("Added {}. Already there: {}.", it.added, it.unchanged))
            }
            Self::Remove { name } => {
                let removed = contacts::remove(&cx.session, &name)?;
                cx.print_as(
                    &removed,
                    format!("Removed {}, which was {}.", removed.name, removed.address),
                )
            }
        }
    }
}
