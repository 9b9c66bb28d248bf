//! The walk from an intent up to its root, and what rests on it.

use core::num::NonZeroU8;
use core::ops::DerefMut;

use anchor_lang::prelude::{AccountInfo, Pubkey};
use fuin_common::same;

use super::Borrowed;
use crate::error::FuinError::{self, *};
use crate::error::{Checked, ensure};
use crate::policy::{Rule, Verdict, liveness};
use crate::state::*;

/// Shows `judge` the leaf and then each ancestor, with its distance from the leaf, and returns all
/// their verdicts as one.
///
/// `rest` starts with the ancestors, parent first. Whatever follows them is another program's.
#[inline(always)]
pub fn walk<A: Borrowed>(
    leaf: &mut IntentAccount,
    rest: &[A],
    mut judge: impl FnMut(&mut IntentAccount, u8) -> Verdict,
) -> Verdict {
    match ancestors_in(rest, leaf) {
        Some([]) => judge(leaf, 0),
        Some(ancestors) => judge(leaf, 0) | climb(leaf, ancestors, NonZeroU8::MIN, &mut judge),
        None => Rule::BrokenAncestorChain.into(),
    }
}

#[inline(always)]
fn ancestors_in<'a, A: Borrowed>(rest: &'a [A], leaf: &Intent) -> Option<&'a [A]> {
    let (ancestors, others) = rest.split_at_checked(leaf.depth.into())?;
    others.iter().all(|it| !same(it.owner(), &crate::ID)).then_some(ancestors)
}

/// Recurses at most seven times, as no tree is deeper.
fn climb<A: Borrowed>(
    child: &Intent,
    ancestors: &[A],
    distance: NonZeroU8,
    judge: &mut impl FnMut(&mut IntentAccount, u8) -> Verdict,
) -> Verdict {
    let [account, higher @ ..] = ancestors else { return Verdict::ALLOWED };
    match account.state_inline::<Intent>() {
        Ok(mut parent) if parent.answers_to(account.address(), child.parent_link()) => {
            // SAFETY: `derive_child_intent` makes no tree deeper than eight, so this is at most 8.
            let next = unsafe { NonZeroU8::new_unchecked(distance.get().wrapping_add(1)) };
            judge(&mut parent, distance.get()) | climb(&parent, higher, next, judge)
        }
        other => no_parent(other.err()),
    }
}

#[cold]
#[inline(never)]
fn no_parent(unreadable: Option<FuinError>) -> Verdict {
    match unreadable {
        Some(AccountOutdated) => Rule::AccountOutdated.into(),
        Some(UnknownVersion) => Rule::UnknownVersion.into(),
        _ => Rule::BrokenAncestorChain.into(),
    }
}

/// The header of `child`'s parent in either version, from the first of `rest`. `None` for a root,
/// and once the parent is closed.
#[inline(never)]
pub fn surviving_parent<'a, 'info>(
    child: &Intent,
    rest: &'a [AccountInfo<'info>],
) -> Checked<Option<impl DerefMut<Target = Intent> + use<'a, 'info>>> {
    if child.is_root() {
        return Ok(None);
    }
    // Only the parent's own address can prove that the parent is gone.
    let account = rest.first().filter(|account| same(account.key, &child.parent));
    match account.ok_or(BrokenAncestorChain)?.header::<Intent>() {
        Err(UnknownVersion) => Err(UnknownVersion),
        parent => Ok(parent.ok().filter(|it| it.answers_to(&child.parent, child.parent_link()))),
    }
}

/// Checks that `agent` signed, and holds `intent` in the vault at `vault`.
#[inline(always)]
pub fn authenticate<A: Borrowed>(agent: &A, intent: &Intent, vault: &Pubkey) -> Checked {
    ensure(agent.is_signer(), MissingSignature)?;
    ensure(same(&intent.vault, vault), VaultMismatch)?;
    ensure(same(&intent.agent, agent.address()), AgentMismatch)
}

/// Checks that the vault lets agents act at all.
#[inline(always)]
pub fn require_open(vault: &Vault) -> Checked {
    ensure(!vault.is_frozen(), VaultFrozen)?;
    // An exchange holds the agent's signature, and must not grant itself anything with it.
    ensure(vault.loan.open == 0, LoanOutstanding)
}

/// Checks that the vault and the whole lineage let something be done `below` levels under `leaf`.
#[inline(never)]
pub fn require_live<A: Borrowed>(
    vault: &Vault,
    leaf: &mut IntentAccount,
    rest: &[A],
    below: u8,
    now: i64,
) -> Checked {
    require_open(vault)?;
    walk(leaf, rest, |intent, distance| liveness(intent, distance + below, now)).into_result()
}

/// The highest rank that `signer` holds over `leaf`, in a lineage of either version. The guardian's
/// needs no ancestors, so it holds even where one has been closed.
#[inline(never)]
pub fn rank_of(signer: &Pubkey, vault: &Vault, leaf: &Intent, rest: &[AccountInfo]) -> Checked<u8> {
    if *signer == vault.guardian {
        return Ok(RANK_GUARDIAN);
    }
    let ancestors = ancestors_in(rest, leaf).ok_or(BrokenAncestorChain)?;
    let mut highest = (leaf.agent == *signer).then(|| leaf.rank());
    let mut child = *leaf;
    for level in 0..ancestors.len() {
        child = *surviving_parent(&child, &ancestors[level..])?.ok_or(BrokenAncestorChain)?;
        if child.agent == *signer {
            highest = Some(child.rank());
        }
    }
    highest.ok_or(Unauthorized)
}

/// Checks that `signer` may change `target` from above: as the guardian, or as the agent of an
/// ancestor that is live and that outranks any pause of `target`. The whole lineage must be alive.
#[inline(never)]
pub fn require_superior(
    signer: &Pubkey,
    vault: &Vault,
    target: &mut IntentAccount,
    ancestors: &[AccountInfo],
    now: i64,
) -> Checked {
    let rank = rank_of(signer, vault, target, ancestors)?;
    ensure(rank < target.rank(), Unauthorized)?;
    if rank != RANK_GUARDIAN {
        require_open(vault)?;
    }
    let mut paused_from_above = false;
    let verdict = walk(target, ancestors, |intent, _| {
        if intent.rank() <= rank {
            return liveness(intent, 0, now);
        }
        paused_from_above |= intent.paused_by < rank;
        let mut verdict = Verdict::ALLOWED;
        verdict.require(intent.status != STATUS_REVOKED, Rule::IntentRevoked);
        // Under an expired intent, children may have been closed without a refund, so it stays dead.
        verdict.require(!intent.is_expired(now), Rule::IntentExpired);
        verdict
    });
    verdict.into_result()?;
    ensure(!paused_from_above, PausedFromAbove)
}

/// Whether a child of `parent` may list all of `recipients`: the nearest list at or above `parent`
/// holds them. The caller has checked that `ancestors` are `parent`'s.
#[inline(never)]
pub fn may_pay_all(
    parent: &IntentAccount,
    ancestors: &[AccountInfo],
    recipients: &[Pubkey],
) -> Checked<bool> {
    if let (true, [next, higher @ ..]) = (parent.limits.has(FLAG_PARENT_RECIPIENTS), ancestors) {
        return may_pay_all(&next.state::<Intent>()?, higher, recipients);
    }
    Ok(parent.may_pay_all(recipients))
}
