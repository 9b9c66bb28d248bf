//! Hands a payment to an HTTP seller, in as many requests as its scheme takes.

use std::{thread, time::Duration};

use fuin_session::Result;
use fuin_x402::{Fetched, Fetcher, Payment, Receipt, Request};

use crate::purchase::Purchase;

const IDEMPOTENCY_KEY: &str = "idempotency-key";
/// Together, longer than a block takes to be finalized.
const RESENDS: u32 = 10;
const RESEND_PAUSE: Duration = Duration::from_secs(2);

/// Sends a payment, after the opening of its session if that is still needed.
pub fn send(
    purchase: &mut Purchase,
    fetcher: &mut Fetcher,
    mut request: Request,
    payment: &Payment,
) -> Result<Fetched> {
    if let Some(opening) = purchase.opening()? {
        // Some sellers serve the request that carries an opening, and no answer says whether one
        // has. So a request that acts carries it only if a HEAD cannot, and is then not sent again.
        let by_head = request.may_act()
            && has_receipt(&fetcher.send(request.head(), Some(opening.header()))?);
        if !by_head {
            let opened = fetcher.send(request.clone(), Some(opening.header()))?;
            if opened.status.as_u16() >= 400 && !has_receipt(&opened) {
                return Ok(opened);
            }
            if request.may_act() {
                // The next voucher's total covers this call.
                purchase.note_opened();
                purchase.note_voucher(true);
                purchase.carried_opening = true;
                return Ok(opened);
            }
        }
        purchase.note_opened();
    }
    // A seller that signs the vouchers itself tells a retry from a new call by this header.
    if payment.json()["payload"]["action"] == "use" && !request.has_header(IDEMPOTENCY_KEY) {
        request = request.header(IDEMPOTENCY_KEY, &hex::encode(purchase.name))?;
    }
    let mut paid =
        purchase.while_drawing_ahead(|| fetcher.send(request, Some(payment.header())))?;
    for _ in 0..RESENDS {
        if !(is_failed_charge(payment, &paid) && purchase.is_uncollected()) {
            break;
        }
        purchase.session().progress(0, None, "Waiting for the seller's node to catch up");
        thread::sleep(RESEND_PAUSE);
        paid = fetcher.send(paid.request, Some(payment.header()))?;
    }
    // A gateway may have answered for a seller that never saw the voucher.
    if !is_transient(&paid) || has_receipt(&paid) {
        purchase.note_voucher(paid.status != 402);
    }
    Ok(paid)
}

/// Whether the status invites the same request again.
pub fn is_transient(answer: &Fetched) -> bool {
    matches!(answer.status.as_u16(), 408 | 425 | 429 | 500..)
}

fn has_receipt(answer: &Fetched) -> bool {
    Receipt::from_headers(&answer.headers).is_some_and(|receipt| receipt.success)
}

/// `@solana/mpp` tries a charge against finalized state, which has neither a fresh blockhash nor a
/// fresh draw. It serves nothing until a charge has settled, so sending one again is safe.
fn is_failed_charge(payment: &Payment, answer: &Fetched) -> bool {
    payment.json()["payload"]["type"] == "transaction"
        && [402, 500].contains(&answer.status.as_u16())
        && answer
            .header("content-type")
            .is_some_and(|it| it.starts_with("application/problem+json"))
}
