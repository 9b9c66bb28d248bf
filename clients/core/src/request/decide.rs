//! The guardian's side.

use fuin_sdk::{
    Plan, Pubkey,
    program::state::{Ask, RequestStatus},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{digest, in_words, read};
use fuin_session::{Authority, Call, Change, Code, Done, Error, Operator, Result, duration};

use crate::recipient::{Recipient, split_override};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct RequestArgs {
    pub request: String,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ApproveArgs {
    pub request: String,
    /// The digest of the request as the guardian saw it.
    pub digest: String,
    /// How long the agent has to use the approval. A day by default, and at most a week.
    pub valid_for: Option<String>,
}

pub fn approve(session: &Operator, args: ApproveArgs) -> Result<Done> {
    let valid_for = duration::parse(args.valid_for.as_deref().unwrap_or("1d"))?;
    let (address, unchecked) = split_override(&args.request);
    let asked = (session.address(address)?, args.digest.trim().to_lowercase());
    // An agent can file another request at an address once the first is used. So unless the caller
    // names this approval or means to repeat it, the address does, and is approved once for good.
    let is_named = session.has_idempotency_key() || session.is_again();
    let call = match is_named || is_rejected(session, asked.0) {
        true => Call::new("approve", &(&asked, valid_for.as_secs())),
        false => Call::new("approve", &asked).key(Some(&format!("approve {}", asked.0))),
    };
    let stands = |address| Ok(!is_rejected(session, address));
    let approval = || {
        let (vault, request) = read(session, &args.request)?;
        let action = in_words(&vault, &request.state.ask).1;
        if !digest(&request).eq_ignore_ascii_case(args.digest.trim()) {
            let message = format!("This is not the request that you saw. It now asks to {action}.");
            return Err(Error::new(Code::RequestMismatch, message));
        }
        // The agent's home may not know the addresses that the guardian's does.
        if let Ask::Transfer { recipient, .. } = request.state.ask {
            Recipient { address: recipient, unchecked }.check_in_request(
                session,
                &vault,
                request.address,
            )?;
        }
        let plan = session.client()?.approve(&vault, &request, valid_for)?;
        Ok((Change::new(format!("approve the request to {action}"), request.address, plan), ()))
    };
    match session.once_as_guardian_while(call, stands, approval) {
        Err(reused) if reused.code == Code::IdempotencyKeyReused && !is_named => Err(Error::new(
            Code::RequestMismatch,
            "You approved a request at this address before, and this is not that one. Nothing was \
             signed. To allow this one as well, approve it under a new idempotency key.",
        )),
        Ok((done, ())) if done.duplicate => {
            let note = "Duplicate: this request was approved earlier, and may have been used since. \
                        Nothing more was allowed. A new request has an address of its own.";
            Ok(Done { note: Some(note.into()), ..done })
        }
        outcome => Ok(outcome?.0),
    }
}

fn is_rejected(session: &Operator, request: Pubkey) -> bool {
    let found = session.client().ok().and_then(|client| client.request(request).ok());
    found.is_some_and(|request| request.state.status == RequestStatus::Rejected)
}

pub fn reject(session: &Operator, args: RequestArgs) -> Result<Done> {
    let (vault, request) = read(session, &args.request)?;
    let verb = match request.state.status {
        RequestStatus::Approved => "take back the approval",
        _ => "reject the request",
    };
    let action = format!("{verb} to {}", in_words(&vault, &request.state.ask).1);
    session.as_guardian(action, request.address, &session.client()?.reject(&vault, &request))
}

/// Returns a request's rent to whoever paid it. Its agent may while it is pending, and the guardian once it
/// is finished.
pub fn close(by: &dyn Authority, args: RequestArgs) -> Result<Done> {
    let (vault, request) = read(by.session(), &args.request)?;
    let (closer, address) = (by.signer(&vault)?, request.address);
    let close =
        by.session().client()?.programs().close_request(closer, address, request.state.payer);
    by.apply(Change::new(format!("close request {address}"), address, Plan::new(closer, [close])))
}
