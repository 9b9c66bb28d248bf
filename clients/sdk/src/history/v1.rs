//! The instructions whose arguments were different under layout 1. History still holds them.

use anchor_lang::AnchorDeserialize;
use fuin::instructions::RootGrant;
use fuin::state::{Ask, GoalPredicate, NO_LIMIT, PeriodCap, Terms};

const ISSUE_DELEGATE: [u8; 8] = [92, 118, 198, 58, 211, 45, 226, 120];
const SIGN_ROOT_INTENT: [u8; 8] = [30, 107, 127, 79, 167, 210, 56, 249];
const DERIVE_CHILD_INTENT: [u8; 8] = [214, 159, 195, 42, 231, 51, 224, 20];
const UPDATE_INTENT: [u8; 8] = [214, 203, 249, 158, 90, 27, 54, 17];
const APPROVE_REQUEST: [u8; 8] = [89, 68, 167, 104, 93, 25, 178, 205];

pub(super) enum Instruction {
    Root(RootGrant),
    Derive(String, Terms),
    Update(Terms),
    Approve(Ask),
}

pub(super) fn decode(data: &[u8]) -> Option<Instruction> {
    let (tag, mut args) = data.split_first_chunk()?;
    let args = &mut args;
    Some(match *tag {
        ISSUE_DELEGATE | SIGN_ROOT_INTENT => {
            let (_nonce, name, unit, period): (u64, _, _, _) = next(args)?;
            Instruction::Root(RootGrant { name, unit, terms: terms(args, period)? })
        }
        DERIVE_CHILD_INTENT => {
            let (_nonce, name): (u64, _) = next(args)?;
            Instruction::Derive(name, terms(args, 0)?)
        }
        UPDATE_INTENT => Instruction::Update(terms(args, 0)?),
        APPROVE_REQUEST => Instruction::Approve(next(args)?),
        _ => return None,
    })
}

/// The fields are read in the order in which they are written here.
fn terms(args: &mut &[u8], period_seconds: u32) -> Option<Terms> {
    Some(Terms {
        budget: next(args)?,
        per_action: next(args)?,
        caps: [PeriodCap { amount: next(args)?, period_seconds }, PeriodCap::NONE],
        max_uses: next(args)?,
        approve_above: next(args)?,
        approve_above_daily: NO_LIMIT,
        max_loss: 0,
        expires_at: next(args)?,
        permissions: next(args)?,
        levels_below: next(args)?,
        predicate: GoalPredicate {
            flags: next(args)?,
            max_slippage_bps: next(args)?,
            price_asset: next(args)?,
            min_price: next(args)?,
            max_price: next(args)?,
            opens_at: next(args)?,
            closes_at: next(args)?,
            assets: next(args)?,
            exchanges: next(args)?,
            sellers: Vec::new(),
            recipients: next(args)?,
        },
    })
}

fn next<T: AnchorDeserialize>(args: &mut &[u8]) -> Option<T> {
    T::deserialize(args).ok()
}
