//! Asking the human to confirm a call, through the client's elicitation.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use fuin_session::{Code, Error};
use rmcp::{
    RoleServer,
    model::{
        CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction,
        ElicitationSchema, InputRequest, InputRequiredResult,
    },
    service::RequestContext,
};
use sha2::{Digest, Sha256};

use crate::{
    revision::{is_stateless, shows_forms},
    secret,
};

/// How long the human has to answer.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(600);
const MAX_OPEN_PER_CALLER: usize = 64;
const FIELD: &str = "confirm";

/// Questions that await a retry under the 2026-07-28 revision. `requestState` is only a random
/// handle to an entry here, so it cannot be forged, and taking the entry makes it single-use.
#[derive(Default)]
pub(crate) struct Confirmations(Mutex<HashMap<String, Question>>);

struct Question {
    caller: String,
    call: [u8; 32],
    asked: Instant,
}

pub(crate) enum Consent {
    Given,
    /// The client must put this to the human, and call again with the answer.
    Pending(Box<InputRequiredResult>),
}

impl Confirmations {
    pub async fn obtain(
        &self,
        caller: &str,
        call: &CallToolRequestParams,
        question: String,
        context: &RequestContext<RoleServer>,
    ) -> Result<Consent, Error> {
        if !shows_forms(context) {
            return Err(unavailable(&call.name));
        }
        let answer = if !is_stateless(context) {
            context.peer.create_elicitation_with_timeout(form(question), Some(TIMEOUT)).await.ok()
        } else if let Some(handle) = &call.request_state {
            self.redeem(handle, caller, call)?
        } else {
            let ask = InputRequest::Elicitation(ElicitRequest::new(form(question)));
            let handle = self.open(caller, call)?;
            return Ok(Consent::Pending(Box::new(InputRequiredResult::new(
                Some([(FIELD.into(), ask)].into()),
                Some(handle),
            ))));
        };
        match answer {
            Some(ElicitResult {
                action: ElicitationAction::Accept, content: Some(form), ..
            }) if form[FIELD] == true => Ok(Consent::Given),
            _ => Err(Error::new(
                Code::NotConfirmed,
                format!("The human did not confirm {}, so nothing was done.", call.name),
            )),
        }
    }

    fn open(&self, caller: &str, call: &CallToolRequestParams) -> Result<String, Error> {
        let mut open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|_, question| question.asked.elapsed() < TIMEOUT);
        if open.values().filter(|question| question.caller == caller).count() >= MAX_OPEN_PER_CALLER
        {
            return Err(Error::new(
                Code::RateLimited,
                "Too many confirmations are unanswered. Answer one, or wait ten minutes.",
            ));
        }
        let handle = secret::random();
        open.insert(
            handle.clone(),
            Question { caller: caller.into(), call: digest(call), asked: Instant::now() },
        );
        Ok(handle)
    }

    fn redeem(
        &self,
        handle: &str,
        caller: &str,
        call: &CallToolRequestParams,
    ) -> Result<Option<ElicitResult>, Error> {
        let question = self.0.lock().unwrap_or_else(PoisonError::into_inner).remove(handle);
        if !question.is_some_and(|it| {
            it.caller == caller && it.call == digest(call) && it.asked.elapsed() < TIMEOUT
        }) {
            let message = "This confirmation has expired, was used, or belongs to another call. Call the tool afresh.";
            return Err(Error::new(Code::StaleConfirmation, message));
        }
        let answer = call.input_responses.as_ref().and_then(|answers| answers.get(FIELD));
        Ok(answer.and_then(|answer| serde_json::from_value(answer.clone()).ok()))
    }
}

pub(crate) fn unavailable(tool: &str) -> Error {
    let message = format!(
        "{tool} needs the human's confirmation, and this client cannot ask for it. \
         Use a client that supports MCP elicitation, or the fuin command."
    );
    Error::new(Code::ConfirmationRequired, message)
}

fn form(message: String) -> ElicitRequestParams {
    let schema = ElicitationSchema::builder()
        .required_bool_with(FIELD, |field| field.title("Go ahead").with_default(false));
    ElicitRequestParams::FormElicitationParams {
        meta: None,
        message,
        requested_schema: schema.build_unchecked(),
    }
}

fn digest(call: &CallToolRequestParams) -> [u8; 32] {
    let mut call = serde_json::json!([call.name, call.arguments]);
    call.sort_all_objects();
    Sha256::digest(call.to_string()).into()
}
