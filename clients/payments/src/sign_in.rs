//! Asks for a URL without paying, and signs in if the seller takes that in place of a payment.

use fuin_session::{Code, Error, Result, Session, Writes};
use fuin_x402::{
    Challenge, Fetched, Fetcher, Request,
    sign_in::{HEADER, Wallet},
};

use crate::payer::base_key;

/// The server's answer, and its terms if it still wants to be paid.
pub fn ask(
    session: &Session,
    fetcher: &mut Fetcher,
    request: Request,
) -> Result<(Fetched, Option<Challenge>)> {
    let mut asked = fetcher.fetch(request)?;
    let mut challenge = terms(fetcher, &mut asked)?;
    // Either key may be the one that paid. Each try uses the nonce of the latest refusal.
    for on_solana in [true, false] {
        let Some(sign_in) = challenge.as_ref().and_then(Challenge::sign_in) else { break };
        let url = asked.request.url();
        let proof = match on_solana {
            true if sign_in.takes_solana() && session.has_agent() => {
                sign_in.sign(url, Wallet::Solana(session.agent()?.signer()))
            }
            false if sign_in.takes_base() && session.writes() == Writes::All => {
                sign_in.sign(url, Wallet::Base(&base_key(session)?))
            }
            _ => continue,
        };
        let can_pay = challenge.as_ref().is_some_and(|terms| !terms.offers.is_empty());
        let proof = match proof {
            Err(_) if can_pay => break,
            proof => proof?,
        };
        let answered = fetcher.send(asked.request.clone(), Some((HEADER, proof)))?;
        // Some sellers turn an unknown wallet away without repeating their terms.
        if !(can_pay && [401, 403].contains(&answered.status.as_u16())) {
            asked = fetcher.follow(answered)?;
            challenge = terms(fetcher, &mut asked)?;
        }
    }
    if challenge.as_ref().is_some_and(|terms| terms.offers.is_empty()) {
        let message = "The server serves only a wallet that signs in, and took none of this \
                       agent's. Call it with the key that paid.";
        return Err(Error::new(Code::SignInRefused, message));
    }
    Ok((asked, challenge))
}

fn terms(fetcher: &Fetcher, asked: &mut Fetched) -> Result<Option<Challenge>> {
    if asked.status != 402 {
        return Ok(None);
    }
    fetcher.require_authentic(asked)?;
    Ok(Some(Challenge::from_response(&asked.terms())?))
}
