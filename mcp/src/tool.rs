//! The declaration that turns an operation into a tool.

use std::{
    fmt::Display,
    sync::{Arc, OnceLock},
};

use fuin_session::{Error, Session, Writes, text::quoted};
use rmcp::model::{self, CallToolResult, JsonObject, MetaObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{Tier, outcome, schema};

type Handler<T> = Box<dyn Fn(&Session, JsonObject) -> Result<T, Error> + Send + Sync>;

/// One tool. Start from [`Tool::read`], [`Tool::write`] or [`Tool::spend`].
pub struct Tool {
    pub(crate) name: String,
    pub(crate) category: String,
    pub(crate) writes: Writes,
    pub(crate) sandbox_only: bool,
    tier: Option<Tier>,
    tags: &'static [&'static str],
    hints: ToolAnnotations,
    /// Schemas are made on first use, so a server pays only for the tools that it lists.
    describe: Box<dyn Fn() -> model::Tool + Send + Sync>,
    definition: OnceLock<model::Tool>,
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
        let (name, description) = (name.into(), description.into());
        let listed_name = name.clone();
        let describe = move || {
            model::Tool::new(listed_name.clone(), description.clone(), schema::input::<Args>())
                .with_raw_output_schema(Arc::new(schema::output::<Reply>()))
        };
        let run = move |session: &Session, arguments| {
            let reply = operation(session, parse(arguments)?)?;
            let data = serde_json::to_value(&reply).map_err(Error::internal)?;
            Ok(outcome::reply(session, reply.to_string(), data))
        };
        Self::raw(name, describe, run)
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
        let mut tool = Self::read(name, description, operation).writes(Writes::Vault);
        tool.hints = tool.hints.read_only(false).idempotent(false);
        tool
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

    /// A tool that brings its own definition and results, as a mounted server's do.
    pub(crate) fn raw(
        name: String,
        describe: impl Fn() -> model::Tool + Send + Sync + 'static,
        run: impl Fn(&Session, JsonObject) -> Result<CallToolResult, Error> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name,
            category: String::new(),
            writes: Writes::None,
            sandbox_only: false,
            tier: None,
            tags: &[],
            hints: ToolAnnotations::new()
                .read_only(true)
                .destructive(false)
                .idempotent(true)
                .open_world(false),
            describe: Box::new(describe),
            definition: OnceLock::new(),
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

    /// The tool as `tools/list` shows it.
    pub(crate) fn definition(&self) -> &model::Tool {
        self.definition.get_or_init(|| {
            let mut definition = (self.describe)();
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
            .map(|question| question(&self.acting(session)?, self.known(arguments.clone())?))
            .transpose()
    }

    pub(crate) fn run(
        &self,
        session: &Session,
        arguments: JsonObject,
    ) -> Result<CallToolResult, Error> {
        (self.run)(&self.acting(session)?, self.known(arguments)?)
    }

    /// Tools act as the wallet that the caller has chosen, except those that make the choice.
    fn acting(&self, session: &Session) -> Result<Session, Error> {
        if self.category == "wallet" { Ok(session.clone()) } else { fuin_wallet::active(session) }
    }

    /// Refuses an argument that the tool does not list: a misspelt limit or idempotency key must
    /// not be dropped in silence. Null stands for an optional argument left out.
    fn known(&self, mut arguments: JsonObject) -> Result<JsonObject, Error> {
        let schema = &self.definition().input_schema;
        let is_open = schema.get("additionalProperties").is_some_and(|extra| *extra != false);
        let Some(listed) = schema.get("properties").and_then(Value::as_object).filter(|_| !is_open)
        else {
            return Ok(arguments);
        };
        let required =
            schema.get("required").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        arguments
            .retain(|name, value| !value.is_null() || required.iter().any(|needed| needed == name));
        // Serde cannot name a field of a flattened struct, so the usual slips are named here.
        for (name, value) in &arguments {
            let wanted = listed.get(name).and_then(|schema| schema["type"].as_str());
            match (wanted, value) {
                (Some(wanted @ ("integer" | "boolean")), Value::String(_)) => {
                    let message = format!("{name} must be a JSON {wanted}, with no quotes.");
                    return Err(Error::invalid(message));
                }
                (Some("string"), Value::Number(_) | Value::Bool(_)) => {
                    return Err(Error::invalid(format!(
                        "{name} must be a JSON string, in quotes."
                    )));
                }
                _ => {}
            }
        }
        let Some(unknown) = arguments.keys().find(|name| !listed.contains_key(*name)) else {
            return Ok(arguments);
        };
        let names: Vec<_> = listed.keys().map(String::as_str).collect();
        let takes = if names.is_empty() { "none".into() } else { names.join(", ") };
        Err(Error::invalid(format!(
            "{} is not an argument of {}. It takes: {takes}.",
            quoted(unknown),
            self.name
        )))
    }
}

fn parse<Args: DeserializeOwned>(arguments: JsonObject) -> Result<Args, Error> {
    serde_path_to_error::deserialize(Value::Object(arguments))
        .map_err(|error| Error::invalid(format!("Invalid arguments: {error}.")))
}
