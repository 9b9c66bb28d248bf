//! The guardian's side.

use fuin_sdk::Plan;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{digest, in_words, read};
use fuin_session::{Code, Done, Error, Result, Session, duration};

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

pub fn approve(session: &Session, args: ApproveArgs) -> Result<Done> {
    let valid_for = duration::parse(args.valid_for.as_deref().unwrap_or("1d"))?;
    let (vault, request) = read(session, &args.request)?;
    let action = in_words(&vault, &request.state.ask).1;
    if !digest(&request).eq_ignore_ascii_case(args.digest.trim()) {
        let message = format!("This is not the request that you saw. It now asks to {action}.");
        return Err(Error::new(Code::RequestMismatch, message));
    }
    let plan = session.client()?.approve(&vault, &request, valid_for)?;
    session.as_guardian(format!("approve the request to {action}"), request.address, &plan)
}

pub fn reject(session: &Session, args: RequestArgs) -> Result<Done> {
    let (vault, request) = read(session, &args.request)?;
    let action = format!("reject the request to {}", in_words(&vault, &request.state.ask).1);
    session.as_guardian(action, request.address, &session.client()?.reject(&vault, &request))
}

/// Returns a request's rent to whoever paid it. Its agent may at any time, and the guardian once it
/// is finished.
pub fn close(session: &Session, args: RequestArgs) -> Result<Done> {
    let (vault, request) = read(session, &args.request)?;
    let closer = session.agent().map_or(vault.state.guardian, |key| key.address());
    let close =
        session.client()?.programs().close_request(closer, request.address, request.state.payer);
    session.as_either(
        format!("close request {}", request.address),
        request.address,
        &Plan::new(closer, [close]),
    )
}
