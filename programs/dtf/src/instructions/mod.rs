mod auction;
mod cancel;
mod close_deposit;
mod factory;
mod fees;
mod inspect;
mod launch;
mod leg;
mod loosen;
mod manage;
mod open;
mod park;
mod pay_owner;
mod rebalance;

pub use auction::*;
pub use cancel::*;
pub use close_deposit::*;
pub use factory::*;
pub use fees::*;
pub use inspect::*;
pub use launch::*;
pub use leg::*;
pub use loosen::*;
pub use manage::*;
pub use open::*;
pub use park::*;
pub use pay_owner::*;
pub use rebalance::*;

fn now() -> anchor_lang::Result<i64> {
    use anchor_lang::prelude::{Clock, SolanaSysvar};
    Ok(Clock::get()?.unix_timestamp)
}
