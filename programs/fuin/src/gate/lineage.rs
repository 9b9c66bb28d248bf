//! The walk from an intent up to its root, and what rests on it.

use core::ops::DerefMut;

use anchor_lang::prelude::Pubkey;
use fuin_common::same;

use super::Borrowed;
use crate::error::FuinError::*;
use crate::error::{Checked, ensure};
use crate::policy::{Verdict, liveness};
use crate::state::{Intent, RANK_GUARDIAN, Vault};

/// Calls `visit` with `leaf` and then each ancestor, with its distance from the leaf.
///
/// `rest` starts with the ancestors, parent first. Whatever follows them is another program's.
#[inline(always)]
pub fn walk<A: Borrowed>(
    leaf: &mut Intent,
    rest: &[A],
    mut visit: impl FnMut(&mut Intent, u8),
) -> Checked {
    let (ancestors, others) =
        rest.split_at_checked(leaf.depth.into()).ok_or(BrokenAncestorChain)?;
    ensure(!others.iter().any(|account| same(account.program(), &crate::ID)), BrokenAncestorChain)?;

    visit(leaf, 0);
    let Some((first, higher)) = ancestors.split_first() else { return Ok(()) };
    let mut current = parent_in(first, leaf)?;
    let mut higher = higher.iter();
    let mut distance = 1;
    loop {
        visit(&mut current, distance);
        let Some(account) = higher.next() else { return Ok(()) };
        current = parent_in(account, &current)?;
        distance += 1;
    }
}

/// `child`'s parent, unless `account` is some other account or that parent has been closed.
#[inline(always)]
fn parent_in<'a, A: Borrowed>(
    account: &'a A,
    child: &Intent,
) -> Checked<impl DerefMut<Target = Intent> + use<'a, A>> {
    let parent = account.state::<Intent>().ok_or(BrokenAncestorChain)?;
    ensure(parent.answers_to(account.address(), child.parent_link()), BrokenAncestorChain)?;
    Ok(parent)
}

/// `child`'s parent from the first of `rest`. `None` for a root, and once the parent is closed.
pub fn surviving_parent<'a, A: Borrowed>(
    child: &Intent,
    rest: &'a [A],
) -> Checked<Option<impl DerefMut<Target = Intent> + use<'a, A>>> {
    if child.is_root() {
        return Ok(None);
    }
    // Only the parent's own address can prove that the parent is gone.
    let account = rest.first().filter(|account| same(account.address(), &child.parent));
    Ok(parent_in(account.ok_or(BrokenAncestorChain)?, child).ok())
}

/// Checks that `agent` signed, and holds `intent` in the vault at `vault`.
#[inline(always)]
pub fn authenticate<A: Borrowed>(agent: &A, intent: &Intent, vault: &Pubkey) -> Checked {
    ensure(agent.signed(), MissingSignature)?;
    ensure(same(&intent.vault, vault), VaultMismatch)?;
    ensure(same(&intent.agent, agent.address()), AgentMismatch)
}

/// Checks that the vault and the whole lineage let something be done `below` levels under `leaf`.
pub fn require_live<A: Borrowed>(
    vault: &Vault,
    leaf: &mut Intent,
    rest: &[A],
    below: u8,
    now: i64,
) -> Checked {
    ensure(!vault.is_frozen(), VaultFrozen)?;
    let mut verdict = Verdict::ALLOWED;
    walk(leaf, rest, |intent, distance| verdict |= liveness(intent, distance + below, now))?;
    verdict.into_result()
}

/// The highest rank that `signer` holds over `leaf`. The guardian's needs no ancestors, so nothing
/// that agents do to theirs can stand in its way.
pub fn rank_of<A: Borrowed>(
    signer: &Pubkey,
    vault: &Vault,
    leaf: &mut Intent,
    rest: &[A],
) -> Checked<u8> {
    if *signer == vault.guardian {
        return Ok(RANK_GUARDIAN);
    }
    let mut highest = None;
    walk(leaf, rest, |intent, _| {
        if intent.agent == *signer {
            highest = Some(intent.rank());
        }
    })?;
    highest.ok_or(Unauthorized)
}
