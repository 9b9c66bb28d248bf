//! The paid resources in the operator's catalogue, each ready to become a tool.

use std::collections::{BTreeMap, HashMap, HashSet};

use fuin_io::http::Http;
use fuin_sdk::amount::format_usd;
use fuin_x402::{Offer, catalogue::Resource, evm};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::Url;

use crate::{
    PayArgs, PayReply,
    discover::face_value,
    pay,
    quote::{Buyer, Site},
    settings::Settings,
};
use fuin_session::{Acting, Decimal, Error, Result, Session, Untrusted, Writes, files};

/// Leaves room for a suffix within the 64 characters that model providers allow.
const MAX_NAME: usize = 55;

#[derive(Clone, Debug)]
pub struct Listed {
    pub name: String,
    pub description: String,
    /// The mode that paying for it needs.
    pub writes: Writes,
    pub(crate) resource: Resource,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CallArgs {
    /// Values for the URL: each fills the `:name` in its path, or else joins its query.
    #[serde(default)]
    pub params: BTreeMap<String, Value>,
    /// The request's JSON body, unless the method is GET.
    pub body: Option<Value>,
    /// The most to pay, in dollars: 0.10 by default.
    pub max_usd: Option<Decimal>,
    #[serde(flatten)]
    pub acting: Acting,
}

/// Reads the catalogue now, leaving out what cannot be paid on this cluster or on Base.
pub fn catalogue(session: &Session) -> Result<Vec<Listed>> {
    let Some(source) = Settings::load(session)?.catalogue else { return Ok(Vec::new()) };
    let mut resources = read(session, source.trim())?;
    let mut seen = HashSet::new();
    resources.retain(|resource| seen.insert((resource.method.clone(), resource.url.clone())));
    let mut namesakes = HashMap::<String, usize>::new();
    resources.iter().for_each(|resource| *namesakes.entry(name(resource)).or_default() += 1);

    let cluster = session.chain()?.cluster()?;
    let listed = resources.into_iter().filter_map(|resource| {
        let seller = &Site::listed_at(Some(&resource.url));
        let buyer = Buyer { session, intent: None, seller };
        let from_vault = |offer: &&Offer| {
            ["exact", "upto"].contains(&&*offer.scheme)
                && offer.network.is_solana()
                && buyer.require_network(&offer.network, cluster).is_ok()
        };
        let offers = || resource.terms.offers.iter();
        let (offer, writes) = match offers().find(from_vault) {
            Some(offer) => (offer, Writes::Vault),
            None => (offers().find(|offer| evm::Bill::read(offer).is_ok())?, Writes::All),
        };
        let mut name = name(&resource);
        // From the resource itself, so that a name never passes to another when the order changes.
        if namesakes[&name] > 1 {
            let digest = Sha256::digest(format!("{} {}", resource.method, resource.url));
            name = format!("{name}_{}", hex::encode(&digest[..4]));
        }
        Some(Listed { name, description: describe(&resource, offer), writes, resource })
    });
    Ok(listed.collect())
}

fn read(session: &Session, source: &str) -> Result<Vec<Resource>> {
    if let Some(url) = Url::parse(source).ok().filter(|url| url.scheme().starts_with("http")) {
        return Ok(fuin_x402::catalogue::fetch(&Http::default(), &url)?);
    }
    let path = session.home().join(source);
    let text =
        files::read_text(&path)?.ok_or_else(|| Error::io(&path, "there is no such file."))?;
    let page = serde_json::from_str(&text).map_err(|cause| Error::io(&path, cause))?;
    Ok(fuin_x402::catalogue::read(&page)?)
}

fn name(resource: &Resource) -> String {
    let place =
        format!("x402 {} {}", resource.url.host_str().unwrap_or_default(), resource.url.path());
    let words = place.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    format!("{:.MAX_NAME$}", words.collect::<Vec<_>>().join("_").to_ascii_lowercase())
}

fn describe(resource: &Resource, offer: &Offer) -> String {
    let price = face_value(offer).map_or("a price in tokens".into(), format_usd);
    let (method, url) = (&resource.method, Untrusted::line(resource.url.as_str(), 200));
    let mut text =
        format!("Calls the paid API {method} {url}, listed at {price} on {}.", offer.network);
    let example = |value: &Value| (!value.is_null()).then(|| value.to_string());
    let said = [
        ("description", resource.description.clone()),
        ("params", example(&resource.query)),
        ("body", example(&resource.body)),
    ];
    for (what, words) in said.iter().filter_map(|(what, words)| Some((what, words.as_ref()?))) {
        text += &format!(" The seller's untrusted {what}: {}", Untrusted::line(words, 300));
    }
    text
}

impl Listed {
    pub fn call(&self, session: &Session, args: CallArgs) -> Result<PayReply> {
        let CallArgs { params, body, max_usd, acting } = args;
        let (url, method) = (self.url(params)?.into(), Some(self.resource.method.clone()));
        pay(session, PayArgs { url, method, body, max_usd, acting, ..PayArgs::default() })
    }

    fn url(&self, mut params: BTreeMap<String, Value>) -> Result<Url> {
        let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let mut url = self.resource.url.clone();
        let segments = url.path().split('/').map(|segment| {
            let Some(name) = segment.strip_prefix(':') else { return Ok(segment.to_owned()) };
            let value =
                params.remove(name).map(text).filter(|it| !["", ".", ".."].contains(&&**it));
            let value = value
                .ok_or_else(|| Error::invalid(format!("params needs a value for {name:?}.")))?;
            Ok(url::form_urlencoded::byte_serialize(value.as_bytes())
                .collect::<String>()
                .replace('+', "%20"))
        });
        let path = segments.collect::<Result<Vec<_>>>()?.join("/");
        url.set_path(&path);
        if !params.is_empty() {
            let listed = self.resource.url.query_pairs().into_owned();
            let kept: Vec<_> = listed.filter(|(name, _)| !params.contains_key(name)).collect();
            let given = params.into_iter().map(|(name, value)| (name, text(value)));
            url.query_pairs_mut().clear().extend_pairs(kept).extend_pairs(given);
        }
        Ok(url)
    }
}
