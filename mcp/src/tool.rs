//! The declaration that turns an operation into a tool.

use std::{
    fmt::Display,
    sync::{Arc, OnceLock},
};

use fuin_session::{Error, Session, Writes, secrets};
use rmcp::model::{self, CallToolResult, JsonObject, MetaObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;

use crate::{
    Attachment, Tier,
    arguments::{self, parse},
    outcome,
    schema::{
        self,
        listing::{self, Described},
    },
};

type Handler<T> = Box<dyn Fn(&Session, JsonObject) -> Result<T, Error> + Send + Sync>;

/// One tool. Start from [`Tool::read`], [`Tool::write`] or [`Tool::spend`].
pub struct Tool {
    pub(crate) name: String,
    pub(crate) category: String,
    pub(crate) writes: Writes,
    pub(crate) sandbox_only: bool,
    pub(crate) is_private: bool,
    tier: Option<Tier>,
    tags: &'static [&'static str],
    hints: ToolAnnotations,
    pub(crate) is_foreign: bool,
    described: Described,
    ignores_override: bool,
    /// Schemas are made on first use, so a server pays only for the tools that it lists.
    describe: Box<dyn Fn() -> model::Tool + Send + Sync>,
    full: OnceLock<model::Tool>,
    listed: OnceLock<model::Tool>,
    question: Option<Handler<String>>,
    run: Handler<CallToolResult>,
}

impl Tool {
    /// A tool that changes nothing.
    pub fn read<Args, Reply>(
        name: impl Into<String>,
        description: impl Into<String>,
        operation: impl Fn(&Session, Args) -> Result<Reply, Error> + Send + Sync + 'static,
    ) -> Self
    where
        Args: DeserializeOwned + JsonSchema,
        Reply: Serialize + JsonSchema + Display,
    {
        Self::typed(name.into(), description.into(), operation, |_, _| Ok(Vec::new()))
    }

    fn typed<Args, Reply>(
        name: String,
        description: String,
        operation: impl Fn(&Session, Args) -> Result<Reply, Error> + Send + Sync + 'static,
        attach: impl Fn(&Session, &Reply) -> Result<Vec<Attachment>, Error> + Send + Sync + 'static,
    ) -> Self
    where
        Args: DeserializeOwned + JsonSchema,
        Reply: Serialize + JsonSchema + Display,
    {
        let listed_name = name.clone();
        let describe = move || {
            model::Tool::new(listed_name.clone(), description.clone(), schema::input::<Args>())
                .with_raw_output_schema(Arc::new(schema::output::<Reply>()))
        };
        let run = move |session: &Session, arguments| {
            let reply = operation(session, parse(arguments)?)?;
            let data = serde_json::to_value(&reply).map_err(Error::internal)?;
            let mut result = outcome::reply(session, reply.to_string(), data);
            result.content.extend(attach(session, &reply)?.into_iter().map(Into::into));
            Ok(result)
        };
        Self { is_foreign: false, ..Self::foreign(name, describe, run) }
    }

    /// A tool that changes something, but spends nothing. `--writes none` hides it.
    pub fn write<Args, Reply>(
        name: impl Into<String>,
        description: impl Into<String>,
        operation: impl Fn(&Session, Args) -> Result<Reply, Error> + Send + Sync + 'static,
    ) -> Self
    where
        Args: DeserializeOwned + JsonSchema,
        Reply: Serialize + JsonSchema + Display,
    {
        Self::read(name, description, operation).writing()
    }

    /// A tool that moves money. `--writes none` hides it.
    pub fn spend<Args, Reply>(
        name: impl Into<String>,
        description: impl Into<String>,
        operation: impl Fn(&Session, Args) -> Result<Reply, Error> + Send + Sync + 'static,
    ) -> Self
    where
        Args: DeserializeOwned + JsonSchema,
        Reply: Serialize + JsonSchema + Display,
    {
        Self::write(name, description, operation).destructive().open_world()
    }

    /// As [`spend`](Self::spend), with what `attach` returns after the reply's text.
    pub fn spend_with<Args, Reply>(
        name: impl Into<String>,
        description: impl Into<String>,
        operation: impl Fn(&Session, Args) -> Result<Reply, Error> + Send + Sync + 'static,
        attach: impl Fn(&Session, &Reply) -> Result<Vec<Attachment>, Error> + Send + Sync + 'static,
    ) -> Self
    where
        Args: DeserializeOwned + JsonSchema,
        Reply: Serialize + JsonSchema + Display,
    {
        let tool = Self::typed(name.into(), description.into(), operation, attach);
        tool.writing().destructive().open_world()
    }

    fn writing(mut self) -> Self {
        self.hints = self.hints.read_only(false).idempotent(false);
        self.writes(Writes::Vault)
    }

    /// A tool that brings its own definition and results, as a mounted server's do.
    pub(crate) fn foreign(
        name: String,
        describe: impl Fn() -> model::Tool + Send + Sync + 'static,
        run: impl Fn(&Session, JsonObject) -> Result<CallToolResult, Error> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name,
            category: String::new(),
            writes: Writes::None,
            sandbox_only: false,
            is_private: false,
            tier: None,
            tags: &[],
            hints: ToolAnnotations::new()
                .read_only(true)
                .destructive(false)
                .idempotent(true)
                .open_world(false),
            is_foreign: true,
            described: Described::All,
            ignores_override: false,
            describe: Box::new(describe),
            full: OnceLock::new(),
            listed: OnceLock::new(),
            question: None,
            run: Box::new(run),
        }
    }

    /// Sets the lowest tier that may use the tool. Without it, that is `dev` for a sandbox tool,
    /// `pro` for one that needs `--writes all`, `member` for other writes, and `guest` for reads.
    pub fn tier(mut self, tier: Tier) -> Self {
        self.tier = Some(tier);
        self
    }

    /// Sets the `--writes` mode that the tool needs.
    pub fn writes(mut self, writes: Writes) -> Self {
        self.writes = writes;
        self
    }

    pub fn sandbox_only(mut self) -> Self {
        self.sandbox_only = true;
        self
    }

    /// Marks a tool whose arguments and replies are the plain text of encrypted records.
    pub fn private(mut self) -> Self {
        self.is_private = true;
        self
    }

    /// Tells clients that the tool's effect cannot be undone.
    pub fn destructive(mut self) -> Self {
        self.hints.destructive_hint = Some(true);
        self
    }

    /// Tells clients that the tool deals with outside parties.
    pub fn open_world(mut self) -> Self {
        self.hints.open_world_hint = Some(true);
        self
    }

    pub fn tags(mut self, tags: &'static [&'static str]) -> Self {
        self.tags = tags;
        self
    }

    /// Keeps the list short: only these arguments are described there. The reference has them all.
    pub fn describing(mut self, arguments: &'static [&'static str]) -> Self {
        self.described = Described::Only(arguments);
        self
    }

    /// Keeps a reply short: the items of each list named `list` keep only these fields.
    pub(crate) fn summarizing(
        mut self,
        list: &'static str,
        fields: &'static [&'static str],
    ) -> Self {
        let (run, describe) = (self.run, self.describe);
        self.describe = Box::new(move || {
            let mut definition = describe();
            if let Some(reply) = &mut definition.output_schema {
                schema::summarize(Arc::make_mut(reply), list, fields);
            }
            definition
        });
        self.run = Box::new(move |session, arguments| {
            let mut result = run(session, arguments)?;
            result
                .structured_content
                .iter_mut()
                .for_each(|data| outcome::summarize(data, list, fields));
            Ok(result)
        });
        self
    }

    /// Runs as the caller's own key, even while they have chosen to act as a sub-agent.
    pub(crate) fn ignoring_override(mut self) -> Self {
        self.ignores_override = true;
        self
    }

    /// Runs the tool only after the human has said yes to `question`, which words these very arguments.
    pub fn confirm<Args: DeserializeOwned>(
        mut self,
        question: impl Fn(&Session, &Args) -> Result<String, Error> + Send + Sync + 'static,
    ) -> Self {
        self.question =
            Some(Box::new(move |session, arguments| question(session, &parse(arguments)?)));
        self
    }

    pub(crate) fn lowest_tier(&self) -> Tier {
        self.tier.unwrap_or(match self.writes {
            _ if self.sandbox_only => Tier::Dev,
            Writes::All => Tier::Pro,
            Writes::Vault => Tier::Member,
            Writes::None => Tier::Guest,
        })
    }

    pub(crate) fn needs_confirmation(&self) -> bool {
        self.question.is_some()
    }

    /// The tool with its whole schemas.
    pub(crate) fn full_definition(&self) -> &model::Tool {
        self.full.get_or_init(&self.describe)
    }

    /// The tool as `tools/list` shows it.
    pub(crate) fn definition(&self) -> &model::Tool {
        self.listed.get_or_init(|| {
            let mut definition = self.full_definition().clone();
            definition.input_schema = Arc::new(match self.is_foreign {
                true => listing::foreign(&definition.input_schema),
                false => listing::input(&definition.input_schema, self.described),
            });
            definition.output_schema =
                definition.output_schema.map(|reply| Arc::new(listing::output(&reply)));
            definition.annotations.get_or_insert_with(|| self.hints.clone());
            let meta =
                json!({"category": self.category, "access": self.lowest_tier(), "tags": self.tags});
            definition.with_meta(MetaObject(model::object(meta)))
        })
    }

    /// What to ask the human before this call, if anything.
    pub(crate) fn question(
        &self,
        session: &Session,
        arguments: &JsonObject,
    ) -> Result<Option<String>, Error> {
        self.question
            .as_ref()
            .map(|question| self.handle(question, session, arguments.clone()))
            .transpose()
    }

    pub(crate) fn run(
        &self,
        session: &Session,
        arguments: JsonObject,
    ) -> Result<CallToolResult, Error> {
        self.handle(&self.run, session, arguments)
    }

    /// A key in an argument could reach the chain, a seller or a mounted server. Only the encrypted
    /// store may be given one.
    fn handle<T>(
        &self,
        handler: &Handler<T>,
        session: &Session,
        arguments: JsonObject,
    ) -> Result<T, Error> {
        let given = serde_json::Value::Object(arguments.clone());
        if !self.is_private {
            secrets::refuse_within(&given)?;
        }
        let outcome =
            self.acting(session).and_then(|session| handler(&session, self.normalize(arguments)?));
        outcome.map_err(|error| Error {
            message: secrets::redact(&error.message, &given.to_string()),
            ..error
        })
    }

    fn acting(&self, session: &Session) -> Result<Session, Error> {
        if self.ignores_override { Ok(session.clone()) } else { fuin_wallet::active(session) }
    }

    fn normalize(&self, arguments: JsonObject) -> Result<JsonObject, Error> {
        arguments::normalize(
            &self.name,
            &self.full_definition().input_schema,
            arguments,
            self.is_foreign,
        )
    }
}
