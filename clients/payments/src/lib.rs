//! Paying for APIs that answer 402.
//!
//! On Solana the money is drawn from the vault, where the program judges it, and then paid from the
//! agent's account. On Base it comes from a key of its own, and only the operator's ceilings bound
//! it. Either way each step is written to the ledger before it is taken.

mod catalogue;
mod discover;
mod entry;
mod failure;
mod fetch;
mod funding;
mod ledger;
mod payer;
mod purchase;
mod quote;
mod recovery;
mod settings;
mod terms;

pub use catalogue::{CallArgs, Listed, catalogue};
pub use discover::{DiscoverArgs, Discovery, OfferView, discover};
pub use entry::{PaymentStatus, PaymentView};
pub use fetch::{Answer, PayArgs, PayReply, pay};
pub use payer::{BasePayer, PayerInfo, Recovered, base_payer, payer_info, recover};
pub use terms::{PaidResult, Purchase, pay_terms};

/// The wall clock, in Unix seconds. The ceilings bound real money, so a sandbox's clock has no say.
fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}
