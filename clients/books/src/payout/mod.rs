//! Payments with memos and references, one at a time or from a spreadsheet.
//!
//! A vault pays one recipient once for a reference, whichever key asks. The index shows what has
//! landed from anywhere, and [`claims`] what this machine has signed. [`rounds`] keeps two machines
//! from acting on the same reading.

mod check;
mod claims;
mod pack;
mod rounds;
mod runs;
mod sheet;
mod single;
mod solana_pay;

use std::{collections::HashSet, fmt};

use fuin_core::transfer::Order;
use fuin_sdk::{Pubkey, Signature, TokenAmount};
use fuin_session::{Acting, Code, Error, Result, Session};
use serde::Serialize;
use sha2::{Digest, Sha256};
#[doc(hidden)] // For the fuzzer.
pub use sheet::read as read_sheet;
pub use single::{Noted, send, sol, spl};

use crate::history::Amount;
pub use crate::spreadsheet::MAX_BYTES;
use claims::Claims;

/// How many problems one error lists.
const SHOWN_PROBLEMS: usize = 10;

/// One payment of a run.
struct Payment {
    /// Its row, if it came from a sheet.
    row: Option<u64>,
    order: Order,
    tokens: TokenAmount,
    /// For a token account, its owner.
    wallet: Pubkey,
    /// Names it for good: by its reference, or else by its row in this run.
    claim: [u8; 32],
    /// For a row with no reference, a second claim that names it by its content, and lasts only until
    /// its run is complete. An edited sheet is another run, and this keeps it from paying the row again.
    interim_claim: Option<[u8; 32]>,
    /// The transaction that paid it.
    signature: Option<Signature>,
    was_paid: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Payout {
    pub dry_run: bool,
    /// Every row had been paid already, and nothing more was sent.
    pub duplicate: bool,
    /// How many rows this run paid, or would pay.
    pub paid: usize,
    pub already_paid: usize,
    pub transactions: usize,
    /// Of the rows in `paid`.
    pub totals: Vec<Amount>,
    pub rows: Vec<PaidRow>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PaidRow {
    pub row: Option<u64>,
    pub recipient: String,
    pub amount: String,
    pub asset: String,
    pub reference: Option<String>,
    pub already_paid: bool,
    pub signature: Option<String>,
}

/// Pays the rows of a CSV file that are not paid yet. If any row or the total breaks a limit, it pays none.
pub fn pay_sheet(session: &Session, file: &[u8], acting: &Acting, dry_run: bool) -> Result<Payout> {
    let orders = sheet::read(session, file)?;
    let mut digest = Sha256::new();
    for (_, order) in &orders {
        digest.update(order.identity()?.to_string());
    }
    let (session, call) = acting.begin(session, "payout", &hex::encode(digest.finalize()))?;
    let context = session.intent(acting.intent.as_deref())?;
    let intent = Some(context.intent().address);
    let ticket = if dry_run {
        session.earlier_ticket(call, intent)?
    } else {
        Some(session.ticket(call, intent)?)
    };

    let claims = Claims::take_turn(&session, &context.vault, dry_run)?;
    let context = session.client()?.context(context.intent().address)?;
    let run = ticket.as_ref().map_or_else(fuin_io::random, |ticket| ticket.id());
    let mut payments = check::resolve(&session, &context, orders, run)?;
    ticket.iter().try_for_each(|ticket| claims.require_record(&session, ticket, &payments))?;
    if ticket.as_ref().map(|ticket| claims.is_overtaken(ticket)).transpose()? == Some(true) {
        if let Some(ticket) = ticket.filter(|_| !dry_run) {
            claims.end(&ticket, &payments)?;
            ticket.release()?;
        }
        let message = "This sheet stopped part way, and another has since gone on with rows of it. Nothing \
                       was sent. Its run is now over, so running it once more pays every row anew.";
        let message = if dry_run {
            "This sheet stopped part way, and another has since gone on with rows of it."
        } else {
            message
        };
        return Err(Error::new(Code::AlreadyPaid, message));
    }
    let (paying, mut planned) = (ticket.as_ref().filter(|_| !dry_run), 0);
    let paid = rounds::pay(&session, context, &claims, &mut payments, |batches, payments| {
        planned = batches.len();
        paying.map_or(Ok(false), |ticket| claims.begin(&session, ticket, payments).and(Ok(true)))
    });
    let paid = paid.and_then(|()| {
        let Some(ticket) = paying else { return Ok(planned) };
        claims.end(ticket, &payments)?;
        let own = payments.iter().filter(|it| !it.was_paid);
        Ok(own.map(|it| it.signature).collect::<HashSet<_>>().len())
    });
    let transactions = match (paid, ticket.filter(|_| !dry_run)) {
        (Ok(transactions), ticket) => {
            ticket.into_iter().for_each(|ticket| ticket.finish());
            transactions
        }
        (Err(error), Some(ticket)) if !claims.has_any(&payments)? => {
            claims.end(&ticket, &payments)?;
            return ticket.release().and(Err(error));
        }
        (Err(error), _) => return Err(error),
    };
    Ok(Payout::new(&payments, transactions, dry_run))
}

impl Payout {
    fn new(payments: &[Payment], transactions: usize, dry_run: bool) -> Self {
        let due = payments.iter().filter(|it| !it.was_paid);
        let row = |it: &Payment| PaidRow {
            row: it.row,
            recipient: it.order.recipient.address.to_string(),
            amount: it.tokens.number(),
            asset: it.tokens.token.symbol(),
            reference: it.order.note.reference().map(Into::into),
            already_paid: it.was_paid,
            signature: it.signature.map(|it| it.to_string()),
        };
        let paid = due.clone().count();
        Self {
            dry_run,
            duplicate: paid == 0,
            paid,
            already_paid: payments.len() - paid,
            transactions,
            totals: check::totals(due)
                .into_iter()
                .map(|it| crate::index::Leg::from(it).into())
                .collect(),
            rows: payments.iter().map(row).collect(),
        }
    }
}

/// `error`, said of a row if there is one.
fn in_row(row: Option<u64>, error: impl Into<Error>) -> Error {
    let error = error.into();
    row.map_or(error.clone(), |row| Error::new(error.code.clone(), format!("Row {row}: {error}")))
}

/// All of the values, or else one error that lists what is wrong with the first few.
fn all_or_problems<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let (mut values, mut problems) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(error) if error.code == Code::ChainUnavailable => return Err(error),
            Err(error) => problems.push(error),
        }
    }
    let Some(first) = problems.first() else { return Ok(values) };
    let mut lines: Vec<_> = problems.iter().take(SHOWN_PROBLEMS).map(Error::to_string).collect();
    if problems.len() > SHOWN_PROBLEMS {
        lines.push(format!("There are {} more problems.", problems.len() - SHOWN_PROBLEMS));
    }
    Err(Error::new(first.code.clone(), lines.join("\n") + "\nNothing was paid."))
}

impl fmt::Display for Payout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { paid, already_paid, transactions, .. } = self;
        if self.duplicate {
            return write!(
                f,
                "Every row is paid already ({already_paid} in all). Nothing more was sent."
            );
        }
        let (verb, totals) =
            (if self.dry_run { "Would pay" } else { "Paid" }, Amount::list(&self.totals));
        let count = |number: &usize, noun| {
            format!("{number} {noun}{}", if *number == 1 { "" } else { "s" })
        };
        write!(
            f,
            "{verb} {totals}: {} in {}.",
            count(paid, "row"),
            count(transactions, "transaction")
        )?;
        if *already_paid > 0 {
            write!(f, " Left out {} paid earlier.", count(already_paid, "row"))?;
        }
        Ok(())
    }
}
