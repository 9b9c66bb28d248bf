mod close_deposit;
mod factory;
mod fees;
mod launch;
mod leg;
mod manage;
mod open;
mod pay_owner;
mod rebalance;
mod steer;

pub use close_deposit::*;
pub use factory::*;
pub use fees::*;
pub use launch::*;
pub use leg::*;
pub use manage::*;
pub use open::*;
pub use pay_owner::*;
pub use rebalance::*;
pub use steer::*;

fn now() -> anchor_lang::Result<i64> {
    use anchor_lang::prelude::{Clock, SolanaSysvar};
    Ok(Clock::get()?.unix_timestamp)
}
