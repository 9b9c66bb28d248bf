//! Paying for APIs that answer 402.
//!
//! On Solana the money is drawn from the vault, where the program judges it, and then paid from the
//! agent's account. On Base it comes from a key of its own, and only the operator's ceilings bound
//! it. Either way each step is written to the ledger before it is taken.
//!
//! ```no_run
//! use fuin_payments::{PayArgs, pay};
//!
//! # fn buy(session: &fuin_session::Session) -> fuin_session::Result<()> {
//! let url = "https://api.example.com/weather".to_owned();
//! let reply = pay(session, PayArgs { url, ..PayArgs::default() })?;
//! println!("{reply}");
//! # Ok(())
//! # }
//! ```

mod answer;
mod catalogue;
mod channel;
mod direct;
mod discover;
mod draw_ahead;
mod draws;
mod failure;
mod fetch;
mod funding;
mod ledger;
mod mcp_tool;
mod payer;
pub mod proxy;
mod purchase;
mod quote;
mod recovery;
mod reply;
mod saved;
mod search;
mod send;
mod settings;
mod sign_in;

pub use answer::{Answer, FileSink, Head, Sink};
pub use catalogue::{CallArgs, Listed, catalogue};
pub use channel::UnrecordedChannel;
pub use discover::{DiscoverArgs, Discovery, OfferView, discover};
pub use draws::{DrawSummary, draws};
pub use fetch::{PayArgs, pay, pay_to_file};
pub use ledger::{PaymentStatus, PaymentView, check_ledger, reset_ledger};
pub use mcp_tool::{PaidResult, ToolPurchase, pay_terms};
pub use payer::{BasePayer, PayerInfo, Recovered, base_payer, payer_info, recover};
pub use recovery::resume_recovery;
pub use reply::PayReply;
pub use saved::{AnswerPart, Exported, ReadAnswerArgs, export_answer, read_answer, read_bytes};
pub use search::{Found, SearchArgs, search};
pub use settings::{ceilings_note, check_settings};

const DAY: i64 = 86_400;

/// In Unix seconds. It times whatever is real even when the cluster is the sandbox.
fn wall_clock() -> i64 {
    jiff::Timestamp::now().as_second()
}
