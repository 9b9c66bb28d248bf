use std::path::PathBuf;

use fuin_session::{Code, Result, journal};
use serde_json::json;

use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Say whether the journal is whole
    Check(Place),
    /// Carry on after JournalLost. A call that the journal has lost pays again if it is repeated
    Reset {
        #[command(flatten)]
        place: Place,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
}

#[derive(clap::Args)]
pub struct Place {
    /// The folder that holds journal.db, such as a hosted user's [default: the home]
    folder: Option<PathBuf>,
}

impl Command {
    pub fn run(self, cx: &Context) -> Result<()> {
        let (Self::Check(place) | Self::Reset { place, .. }) = &self;
        let folder = cx.folder(place.folder.as_deref())?;
        match (journal::check(folder), &self) {
            (Ok(()), _) => cx.print_as(&json!({ "reset": false }), "The journal is whole."),
            (Err(lost), Self::Reset { yes, .. }) if lost.code == Code::JournalLost => {
                let risk = "After a reset, a call that the journal has lost pays again if it is \
                            repeated, even with its idempotency key. `fuin history` shows what was paid.";
                cx.confirm(risk, *yes)?;
                let reset = journal::reset(folder)?;
                cx.print_as(
                    &json!({ "reset": reset }),
                    "The journal is reset. Payments work again.",
                )
            }
            (Err(error), _) => Err(error),
        }
    }
}
