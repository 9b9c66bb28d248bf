//! A blocking wrapper of rmcp's client, for driving a stdio server as an agent would.

use std::{
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver, Sender},
    time::Duration,
};

use fuin_session::{Code, Error};
use rmcp::{
    ClientHandler, ErrorData, RoleClient, ServiceError,
    model::{
        CallToolRequestParams, ClientCapabilities, ClientConfig, ElicitRequestParams, ElicitResult,
        ElicitationAction, Implementation, ProgressNotificationParam, ProtocolVersion,
        ReadResourceRequestParams,
    },
    service::{
        ClientCacheConfig, ClientLifecycleMode, ClientServiceExt, NotificationContext,
        RequestContext, RunningService,
    },
};
use serde_json::{Value, json};
use tokio::{
    process::{ChildStdin, ChildStdout},
    runtime::{Builder, Runtime},
    time::timeout,
};

use crate::Outcome;

const TIMEOUT: Duration = Duration::from_secs(120);

/// A connection to a server that this client started. Dropping it kills the server.
pub struct Client {
    server: Server,
    connection: RunningService<RoleClient, Listener>,
    runtime: Runtime,
    events: Receiver<Event>,
    /// The message of every step of progress so far.
    pub progress: Vec<String>,
    /// Every question that the server has put to the human.
    pub questions: Vec<String>,
}

impl Client {
    /// Starts `command` and speaks the current revision to it, with no human to ask.
    pub fn spawn(command: &mut Command) -> Result<Self, Error> {
        Self::spawn_with(command, &ProtocolVersion::V_2026_07_28, None)
    }

    /// `consent` is the human's answer to every confirmation; `None` declares no elicitation.
    pub fn spawn_with(
        command: &mut Command,
        version: &ProtocolVersion,
        consent: Option<bool>,
    ) -> Result<Self, Error> {
        let runtime = Builder::new_current_thread().enable_all().build().map_err(failed)?;
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut server = Server(spawned.map_err(failed)?);
        let (sender, events) = mpsc::channel();
        let listener = Listener { version: version.clone(), consent, events: sender };
        let connection = runtime.block_on(async {
            let connecting = timeout(TIMEOUT, listener.connect(&mut server.0));
            connecting.await.map_err(|_| failed("it did not answer in time"))?
        })?;
        Ok(Self {
            server,
            connection,
            runtime,
            events,
            progress: Vec::new(),
            questions: Vec::new(),
        })
    }

    /// The server's process id.
    pub fn pid(&self) -> u32 {
        self.server.0.id()
    }

    /// The definitions from `tools/list`.
    pub fn tools(&mut self) -> Result<Vec<Value>, Error> {
        Ok(self.wait(self.connection.list_all_tools())?.iter().map(|tool| json!(tool)).collect())
    }

    pub fn tool_names(&mut self) -> Result<Vec<String>, Error> {
        let tools = self.wait(self.connection.list_all_tools())?;
        Ok(tools.into_iter().map(|tool| tool.name.into()).collect())
    }

    /// Calls a tool. A refusal is an [`Outcome`] too; only a failure of the protocol is an error.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<Outcome, Error> {
        let mut call = CallToolRequestParams::new(tool.to_owned());
        call.arguments = serde_json::from_value(arguments).map_err(Error::invalid)?;
        let result = self.wait(self.connection.call_tool(call));
        for event in self.events.try_iter() {
            match event {
                Event::Progress(message) => self.progress.push(message),
                Event::Question(question) => self.questions.push(question),
            }
        }
        result.map(Outcome::from)
    }

    /// The first of the contents that `resources/read` returns.
    pub fn read(&mut self, uri: &str) -> Result<Value, Error> {
        let read = self.wait(self.connection.read_resource(ReadResourceRequestParams::new(uri)))?;
        Ok(json!(read.contents.first()))
    }

    fn wait<T>(&self, request: impl Future<Output = Result<T, ServiceError>>) -> Result<T, Error> {
        let answer = self.runtime.block_on(async {
            let answer = timeout(TIMEOUT, request).await;
            // Each notification is handled on a task of its own, which may trail the response.
            tokio::task::yield_now().await;
            answer
        });
        answer.map_err(|_| failed("it did not answer in time"))?.map_err(|error| match error {
            ServiceError::McpError(refusal) => Error::new(Code::McpRefused, refusal.message),
            other => failed(other),
        })
    }
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        // Both fail only if the server has already gone.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

enum Event {
    Progress(String),
    Question(String),
}

struct Listener {
    version: ProtocolVersion,
    consent: Option<bool>,
    events: Sender<Event>,
}

impl Listener {
    async fn connect(self, server: &mut Child) -> Result<RunningService<RoleClient, Self>, Error> {
        let (stdout, stdin) =
            server.stdout.take().zip(server.stdin.take()).expect("both are piped");
        let pipes = (
            ChildStdout::from_std(stdout).map_err(failed)?,
            ChildStdin::from_std(stdin).map_err(failed)?,
        );
        let lifecycle = match self.version.has_initialize() {
            true => ClientLifecycleMode::Initialize,
            false => {
                ClientLifecycleMode::Discover { preferred_versions: vec![self.version.clone()] }
            }
        };
        let connection = self.serve_with_lifecycle(pipes, lifecycle).await.map_err(failed)?;
        connection.set_response_cache_config(ClientCacheConfig::disabled()).await;
        Ok(connection)
    }
}

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        let capabilities = match self.consent {
            Some(_) => ClientCapabilities::builder().enable_elicitation().build(),
            None => ClientCapabilities::default(),
        };
        ClientConfig::new(capabilities, Implementation::new("fuin", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(self.version.clone())
    }

    async fn on_progress(
        &self,
        step: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        let _ = self.events.send(Event::Progress(step.message.unwrap_or_default()));
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        if let ElicitRequestParams::FormElicitationParams { message, .. } = request {
            let _ = self.events.send(Event::Question(message));
        }
        Ok(match self.consent {
            Some(true) => {
                ElicitResult::new(ElicitationAction::Accept).with_content(json!({"confirm": true}))
            }
            _ => ElicitResult::new(ElicitationAction::Decline),
        })
    }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::McpConnection, format!("The MCP server failed: {cause}."))
}
