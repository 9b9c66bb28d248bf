//! Judging every payment of a run, and all of them together, before any is made.

use std::collections::{HashMap, HashSet};

use fuin_core::{recipient, transfer::Order};
use fuin_sdk::{
    FuinError, IntentContext, Pubkey, Token, TokenAmount,
    program::policy::{Action, Purpose},
};
use fuin_session::{Code, Error, Result, Session};
use sha2::{Digest, Sha256};

use super::{
    Payment, all_or_problems, in_row,
    pack::{self, Batch},
};

/// Each payment reads two accounts, and one request reads a hundred.
const READ_TOGETHER: usize = 50;

impl Payment {
    pub fn is_due(&self) -> bool {
        self.signature.is_none()
    }

    pub fn action(&self) -> Action<'_> {
        let purpose = Purpose::Transfer { recipient: &self.wallet };
        Action { mint: &self.tokens.token.mint, amount: self.tokens.units, purpose }
    }
}

/// Finds each order's token and wallet, and names its claim. `run` names this run and its repeats.
pub fn resolve(
    session: &Session,
    context: &IntentContext,
    orders: Vec<(Option<u64>, Order)>,
    run: [u8; 16],
) -> Result<Vec<Payment>> {
    let (client, genesis) = (session.client()?, session.genesis()?);
    let payment = |(row, order): (Option<u64>, Order)| {
        let tokens = order.quantity.of(&context.vault).map_err(|cause| in_row(row, cause))?;
        let wallet = order.recipient.address;
        Ok(Payment {
            row,
            order,
            tokens,
            wallet,
            claim: [0; 32],
            interim_claim: None,
            signature: None,
            was_paid: false,
        })
    };
    let mut payments = all_or_problems(orders.into_iter().map(payment))?;
    let (mut results, mut rows) = (Vec::new(), HashMap::new());
    for (chunk, payments) in payments.chunks_mut(READ_TOGETHER).enumerate() {
        let context = with_accounts(session, context, payments.iter())?;
        for (place, payment) in (chunk * READ_TOGETHER..).zip(payments) {
            results.push(
                client
                    .wallet_behind(&context, payment.tokens, payment.wallet)
                    .map_err(Error::from)
                    .and_then(|wallet| {
                        let name = match payment.order.note.reference().map(crate::index::folded) {
                            Some(reference) => {
                                format!("{genesis} {} {wallet} {reference}", context.vault.address)
                            }
                            None => format!("{} {place}", hex::encode(run)),
                        };
                        (payment.wallet, payment.claim) = (wallet, Sha256::digest(name).into());
                        rows.insert(payment.claim, payment.row).flatten().map_or(Ok(()), |row| {
                            Err(Error::invalid(format!(
                                "It has the same recipient and reference as row {row}."
                            )))
                        })
                    })
                    .map_err(|cause| in_row(payment.row, cause)),
            );
        }
    }
    all_or_problems(results)?;

    let mut alike = HashMap::<_, u32>::new();
    for payment in payments.iter_mut().filter(|it| it.order.note.reference().is_none()) {
        let content = format!("{genesis} {} {}", context.vault.address, payment.order.identity()?);
        let count = alike.entry(content.clone()).and_modify(|count| *count += 1).or_default();
        payment.interim_claim = Some(Sha256::digest(format!("{count} {content}")).into());
    }
    Ok(payments)
}

/// The transactions that pay what is due, if every rule allows all of it. `seen` is the vault's
/// sequence as the books had it.
pub fn plan(
    session: &Session,
    context: &IntentContext,
    payments: &[Payment],
    seen: u64,
) -> Result<Vec<Batch>> {
    let due: Vec<_> = payments.iter().enumerate().filter(|(_, it)| it.is_due()).collect();
    if due.is_empty() {
        return Ok(Vec::new());
    }
    let recipients: Vec<_> = due.iter().map(|(_, it)| it.order.recipient).collect();
    recipient::check_all_for(session, &recipients, context)?;
    let judged = judge(session, context, &due);
    judged.inspect_err(|error| session.note_refusal(error, Some(context.intent().address)))?;

    let (client, run) = (session.client()?, u64::from_le_bytes(fuin_io::random()));
    let advance = client.agent(context).advance_sequence(seen, run);
    let (mut packer, mut opened) = (pack::Packer::new(session, advance)?, HashSet::new());
    let mut rent = 0;
    for chunk in due.chunks(READ_TOGETHER) {
        let context = with_accounts(session, context, chunk.iter().map(|(_, it)| *it))?;
        for &(place, payment) in chunk {
            let (to, token) = (payment.order.recipient.address, payment.tokens.token);
            let spending = client
                .transfer(&context, payment.tokens, to)
                .map_err(|cause| in_row(payment.row, cause))?;
            let (accounts, account) = (&context.vault.accounts, token.account_of(&to));
            if !token.is_sol()
                && to == payment.wallet
                && accounts.get(&account).is_none()
                && opened.insert(account)
            {
                rent += accounts.rent.minimum_balance(TOKEN_ACCOUNT_BYTES);
            }
            packer.add(place, payment, payment.order.note.attach(spending.plan))?;
        }
    }
    let batches = packer.finish();
    if payments.len() > 1 {
        require_lamports(
            session,
            context,
            rent + batches.len() as u64 * fuin_sdk::plan::LAMPORTS_PER_SIGNATURE,
        )?;
        pack::simulate(session, &batches, payments)?;
    }
    Ok(batches)
}

const TOKEN_ACCOUNT_BYTES: usize = 165;

/// For each token, in the order that they first appear.
pub fn totals<'a>(payments: impl Iterator<Item = &'a Payment>) -> Vec<TokenAmount> {
    let mut totals = Vec::<TokenAmount>::new();
    for Payment { tokens, .. } in payments {
        match totals.iter_mut().find(|total| total.token == tokens.token) {
            Some(total) => total.units = total.units.saturating_add(tokens.units),
            None => totals.push(*tokens),
        }
    }
    totals
}

/// Runs the program's own rules on each payment alone, and then on each after those before it.
fn judge(session: &Session, context: &IntentContext, due: &[(usize, &Payment)]) -> Result<()> {
    let client = session.client()?;
    let refusal = |context: &IntentContext, payment: &Payment| {
        let approved = client.approval_for(context, payment.action())?.is_some();
        let finding = context.findings(payment.action(), approved).into_iter().next();
        finding.map_or(Ok(()), |finding| Err(Error::from(fuin_sdk::Error::Refused(finding))))
    };
    all_or_problems(
        due.iter().map(|(_, it)| refusal(context, it).map_err(|cause| in_row(it.row, cause))),
    )?;

    let totals = totals(due.iter().map(|(_, it)| *it));
    let too_much = |code, why: String| {
        let totals: Vec<_> = totals.iter().map(TokenAmount::to_string).collect();
        Error::new(
            code,
            format!("The rows come to {}, so nothing was paid. {why}", totals.join(" and ")),
        )
    };
    let mut after = context.clone();
    for (_, payment) in due {
        refusal(&after, payment).map_err(|cause| {
            let row = payment.row.unwrap_or_default();
            too_much(
                cause.code.clone(),
                format!("After the rows above it, row {row} would be told: {cause}"),
            )
        })?;
        after.charge(payment.action());
    }
    match totals
        .iter()
        .map(|total| (total, context.vault.balance(total.token)))
        .find(|(total, held)| held.units < total.units)
    {
        Some((_, held)) => Err(too_much(
            Code::named(FuinError::InsufficientFunds.name()),
            format!("The vault holds {held}."),
        )),
        None => Ok(()),
    }
}

fn require_lamports(session: &Session, context: &IntentContext, needed: u64) -> Result<()> {
    let held = session.client()?.balance(&context.agent(), Token::SOL)?;
    if held.units >= needed || session.relayer()?.is_some() {
        return Ok(());
    }
    let (needed, agent) = (Token::SOL.units(needed), context.agent());
    let message = format!(
        "The fees and the recipients' new token accounts need at least {needed}, and the agent {agent} has {held}. Nothing was paid."
    );
    Err(Error::new(Code::InsufficientFundsForFee, message))
}

fn with_accounts<'a>(
    session: &Session,
    context: &IntentContext,
    payments: impl Iterator<Item = &'a Payment>,
) -> Result<IntentContext> {
    let both = |it: &Payment| -> [Pubkey; 2] {
        let to = it.order.recipient.address;
        [to, it.tokens.token.account_of(&to)]
    };
    let mut context = context.clone();
    context.vault.accounts.load(&*session.chain()?, payments.flat_map(both))?;
    Ok(context)
}
