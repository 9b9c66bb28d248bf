//! The walk from an intent up to its root, and what rests on it.

use core::num::NonZeroU8;
use core::ops::DerefMut;

use anchor_lang::prelude::Pubkey;
use fuin_common::same;

use super::Borrowed;
use crate::error::FuinError::*;
use crate::error::{Checked, ensure};
use crate::policy::{Verdict, liveness};
use crate::state::{Intent, RANK_GUARDIAN, Vault};

/// Shows `judge` the leaf and then each ancestor, with its distance from the leaf, and returns all
/// their verdicts as one.
///
/// `rest` starts with the ancestors, parent first. Whatever follows them is another program's.
#[inline(always)]
pub fn walk<A: Borrowed>(
    leaf: &mut Intent,
    rest: &[A],
    mut judge: impl FnMut(&mut Intent, u8) -> Verdict,
) -> Verdict {
    let foreign = |accounts: &[A]| accounts.iter().all(|it| !same(it.program(), &crate::ID));
    match rest.split_at_checked(leaf.depth.into()) {
        Some((ancestors, others)) if foreign(others) => {
            judge(leaf, 0) | climb(leaf, ancestors, NonZeroU8::MIN, &mut judge)
        }
        _ => BrokenAncestorChain.into(),
    }
}

/// Recurses at most seven times, as no tree is deeper.
fn climb<A: Borrowed>(
    child: &Intent,
    ancestors: &[A],
    distance: NonZeroU8,
    judge: &mut impl FnMut(&mut Intent, u8) -> Verdict,
) -> Verdict {
    let [account, higher @ ..] = ancestors else { return Verdict::ALLOWED };
    let Some(mut parent) = parent_in(account, child) else { return BrokenAncestorChain.into() };
    judge(&mut parent, distance.get()) | climb(&parent, higher, distance.saturating_add(1), judge)
}

/// `child`'s parent, unless `account` is some other account or that parent has been closed.
#[inline(always)]
fn parent_in<'a, A: Borrowed>(
    account: &'a A,
    child: &Intent,
) -> Option<impl DerefMut<Target = Intent> + use<'a, A>> {
    account
        .state::<Intent>()
        .filter(|parent| parent.answers_to(account.address(), child.parent_link()))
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
    Ok(parent_in(account.ok_or(BrokenAncestorChain)?, child))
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
    // An exchange holds the agent's signature, and must not derive itself a child with it.
    ensure(vault.loan.open == 0, LoanOutstanding)?;
    walk(leaf, rest, |intent, distance| liveness(intent, distance + below, now)).into_result()
}

/// The highest rank that `signer` holds over `leaf`. The guardian's needs no ancestors, so it
/// holds even where one has been closed.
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
        Verdict::ALLOWED
    })
    .into_result()?;
    highest.ok_or(Unauthorized)
}
