//! Off the sandbox: the wallet, the faucet, the program, the vault and its funds.

use fuin_core::vault;
use fuin_sdk::Listing;
use fuin_session::{Operator, Result};
use fuin_setup::{
    Faucet, FirstVault, Wishes,
    deploy::{Build, Deployment, Options},
};

use super::{Reply, agent, as_a_step, deposit, funds, wallet};
use crate::{
    context::Context,
    flags::{GuardianFlags, TrustFlags},
};

pub struct Wanted<'a> {
    pub new_wallet: bool,
    pub fund: &'a [String],
    pub trust: TrustFlags,
    pub agent: Option<agent::Wanted>,
}

const NEXT: &str = "Next, fund it and give an agent a budget. Run this again with:
  --fund 0.5SOL --agent bot --budget 20USD --per-day 5USD";

pub fn init(cx: &Context, flags: &GuardianFlags, wanted: Wanted) -> Result<Reply> {
    let faucet = Faucet::of(&cx.session)?;
    // Where money is real, the build and the upgrade authority deserve a decision of their own.
    let may_deploy = faucet.is_some() && !flags.is_unsigned();
    let needs_deployment = fuin_setup::needs_deployment(&cx.session, may_deploy)?;
    let named = wallet::guardian(cx, flags, wanted.new_wallet)?;
    let mut session = flags.session_as(cx, named.as_deref())?;
    let mut reply = Reply { guardian: session.guardian()?.to_string(), ..Reply::default() };

    if let Some(faucet) = &faucet
        && faucet.set_up_market()?
    {
        reply.text.push("Surfpool now has SOL and USDC, at prices that stay as they are.".into());
    }
    let mut deployment = None;
    if let Some(named) = named.filter(|_| needs_deployment) {
        session.require_guardian()?;
        let (wallet, build) = (session.key(&named)?, Build::Embedded);
        let own =
            Deployment::new(&session, Options { wallet, folder: None, build, baskets: false })?;
        // This home may have deployed it through another URL, and `init` never upgrades.
        if own.exists()? {
            session = adopt(&session, &own)?;
            reply.text.push(format!("Found this wallet's deployment on {}.", session.cluster()));
        } else {
            deployment = Some(own);
        }
    }
    let wishes = Wishes {
        deployment: deployment.as_ref().map(Deployment::outline).transpose()?,
        funds: &funds(&session, wanted.fund)?,
        budget: wanted.agent.as_ref().map(agent::Wanted::budget),
        trusted_authority: wanted.trust.trust_authority,
    };
    let outline = FirstVault::outline(&session, faucet.as_ref(), wishes)?;
    if outline.changes_anything() {
        if !session.is_unsigned() {
            session.require_guardian()?;
        }
        // The flags know nothing of a guardian that was named at the prompt.
        if flags.asks(cx) { cx.confirm(&outline, false) } else { flags.consent(cx, &outline) }?;
    }

    outline.gather_funds(&session)?;
    if let Some(deployment) = &deployment {
        // Read again, now that the wallet is funded.
        let report = deployment.outline()?.run()?;
        deployment.select()?;
        session = adopt(&session, deployment)?;
        reply.deployed = Some(session.client()?.programs().fuin.to_string());
        reply.text.push(report.to_string());
    }
    match outline.existing {
        Some(vault) => {
            let rest = if outline.changes_anything() { "" } else { " Nothing was changed." };
            reply.text.push(format!("This guardian has the vault {vault} already.{rest}"));
            reply.vault = vault.to_string();
        }
        None => create(&session, &outline.listings, &mut reply)?,
    }
    // What follows is done only while it is lacking, so it needs no key to be done once.
    let session = session.with_vault(Some(&reply.vault)).with_idempotency_key(None);
    for tokens in &outline.deposits {
        let done = as_a_step(&session, |session| deposit(session, *tokens))?;
        reply.text.push(done.to_string());
        reply.deposits.push(done);
    }
    if let Some(agent) = wanted.agent {
        fuin_setup::use_from_now_on(&session)?;
        let ready = agent.set_up(&session, flags.asks(cx).then_some(cx))?;
        reply.text.push(ready.to_string());
        reply.agent = Some(ready);
    } else if reply.created {
        reply.text.push(NEXT.into());
    }
    Ok(reply)
}

fn adopt(session: &Operator, deployment: &Deployment) -> Result<Operator> {
    deployment.remember()?;
    let reloaded = session.reloaded()?;
    Ok(session.configured(|_| reloaded))
}

fn create(session: &Operator, listings: &[Listing], reply: &mut Reply) -> Result<()> {
    let done = vault::create_with(session, listings)?;
    reply.text.push(done.to_string());
    reply.created = done.signature.is_some();
    (reply.vault, reply.signature, reply.unsigned) = (done.address, done.signature, done.unsigned);
    Ok(())
}
