//! A stdio server that hands every call to a hosted one.

use std::{sync::Arc, time::Duration};

use fuin_delivery::Fate;
use fuin_session::Error;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ClientCapabilities,
        InputRequest, InputRequests, InputResponses, ListToolsResult, PaginatedRequestParams,
        ProgressNotificationParam, ReadResourceRequestParams, ReadResourceResponse,
        RequestMetaObject, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};
use serde_json::json;

use super::upstream::{Endpoint, Upstream};
use crate::{config::SecureUrl, confirm, revision, server, stdio};

/// Long enough for a basket deposit of many legs.
const TIMEOUT: Duration = Duration::from_secs(600);
/// Room for the largest part of a resource, however it is escaped.
const MAX_REPLY_BYTES: usize = 32 << 20;

/// Serves the hosted server at `url` on stdin and stdout, narrowed to any `toolsets` given.
pub fn serve_bridge(url: &str, token: Option<String>, toolsets: Option<&str>) -> Result<(), Error> {
    let SecureUrl(mut url) = url
        .to_owned()
        .try_into()
        .map_err(|cause| Error::invalid(format!("Cannot connect: {cause}.")))?;
    if url.path() == "/" {
        url.set_path("/mcp");
    }
    if let Some(toolsets) = toolsets {
        url.query_pairs_mut().append_pair("tools", toolsets);
    }
    let label = format!("The server at {}", fuin_io::http::host(&url));
    let endpoint = Endpoint::Http { url, token };
    let upstream = Arc::new(Upstream::new(label, endpoint, TIMEOUT, MAX_REPLY_BYTES));
    stdio::run(async {
        let served = stdio::answer(Bridge(upstream.clone())).await;
        upstream.cancellations_sent().await;
        served
    })
}

struct Bridge(Arc<Upstream>);

impl Bridge {
    async fn forward(
        &self,
        call: CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> CallToolResponse {
        let mut meta = RequestMetaObject::new();
        if revision::shows_forms(context) {
            meta.set_client_capabilities(
                ClientCapabilities::builder().enable_elicitation().build(),
            );
        }
        let (peer, token) = (context.peer.clone(), context.meta.get_progress_token());
        let relay = move |mut step: ProgressNotificationParam| {
            let (peer, token) = (peer.clone(), token.clone());
            async move {
                let Some(token) = token else { return };
                step.progress_token = token;
                let _ = peer.notify_progress(step).await;
            }
        };
        let reply = revision::extension::<Fate>(context);
        let response = self.0.call(call, meta, relay, &context.ct, reply).await;
        match response {
            Ok(CallToolResponse::Complete(mut result)) => {
                revision::adapt(&mut result, context);
                result.into()
            }
            Ok(question) => question,
            Err(error) => CallToolResult::structured_error(json!({"error": error})).into(),
        }
    }
}

impl ServerHandler for Bridge {
    fn get_info(&self) -> ServerConfig {
        let mut info = server::info();
        info.capabilities = ServerCapabilities::builder().enable_resources().enable_tools().build();
        info
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.0.list().await.map_err(server::internal)?;
        Ok(ListToolsResult::with_all_items(tools)
            .with_ttl_ms(0)
            .with_cache_scope(CacheScope::Private))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        self.0.read(request.uri).await.map(Into::into).map_err(server::internal)
    }

    async fn call_tool(
        &self,
        mut call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        call.meta = None;
        match self.forward(call.clone(), &context).await {
            // An older client cannot retry with its answers, so it is asked directly.
            CallToolResponse::InputRequired(asked) if !revision::is_stateless(&context) => {
                call.input_responses =
                    Some(answers(asked.input_requests.unwrap_or_default(), &context).await);
                call.request_state = asked.request_state;
                Ok(self.forward(call, &context).await)
            }
            response => Ok(response),
        }
    }
}

async fn answers(questions: InputRequests, context: &RequestContext<RoleServer>) -> InputResponses {
    let mut answers = InputResponses::new();
    for (name, question) in questions {
        if let InputRequest::Elicitation(form) = question
            && let Ok(answer) = context
                .peer
                .create_elicitation_with_timeout(form.params, Some(confirm::TIMEOUT))
                .await
        {
            answers.insert(name, json!(answer));
        }
    }
    answers
}
