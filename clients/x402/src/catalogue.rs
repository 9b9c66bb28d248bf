//! A list of paid resources, in the form of a facilitator's `GET /discovery/resources`.

use fuin_io::http::{Http, Url};
use serde_json::Value;

use crate::wire::body_json;
use crate::{Challenge, Error, Request};

pub const MAX_RESOURCES: usize = 5_000;
const MAX_PAGES: usize = 250;

#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    /// Its path may hold parameters, written `:name`.
    pub url: Url,
    pub method: String,
    /// Untrusted text.
    pub description: Option<String>,
    /// As listed. The seller's own 402 is what gets paid.
    pub terms: Challenge,
    /// The seller's examples or descriptions of its input, each null if it gave none. Untrusted.
    pub query: Value,
    pub body: Value,
}

/// Reads page after page, up to [`MAX_RESOURCES`]. The address is the operator's, so it may be private.
pub fn fetch(http: &Http, url: &Url) -> Result<Vec<Resource>, Error> {
    let (mut resources, mut seen, mut page_url) = (Vec::new(), 0, url.clone());
    for _ in 0..MAX_PAGES {
        let response = http.get(&page_url)?;
        if !response.status.is_success() {
            return Err(Error::InvalidCatalogue(format!("it answered {}", response.status)));
        }
        let page = body_json(&response)
            .map_err(|_| Error::InvalidCatalogue("it is not JSON".to_owned()))?;
        let listed = items(&page)?.len() as u64;
        resources.extend(read(&page)?);
        seen += listed;
        let total = page["pagination"]["total"].as_u64().unwrap_or_default();
        if listed == 0 || seen >= total || resources.len() >= MAX_RESOURCES {
            break;
        }
        let kept = url.query_pairs().filter(|(name, _)| name != "offset");
        page_url
            .query_pairs_mut()
            .clear()
            .extend_pairs(kept)
            .append_pair("offset", &seen.to_string());
    }
    resources.truncate(MAX_RESOURCES);
    Ok(resources)
}

/// The HTTP resources on one page. Entries of other kinds, and broken ones, are left out.
pub fn read(page: &Value) -> Result<Vec<Resource>, Error> {
    Ok(items(page)?.iter().filter_map(Resource::read).take(MAX_RESOURCES).collect())
}

fn items(page: &Value) -> Result<&Vec<Value>, Error> {
    let list = [page, &page["items"], &page["resources"]].into_iter().find_map(Value::as_array);
    list.ok_or_else(|| Error::InvalidCatalogue("it has no list of `items`".to_owned()))
}

impl Resource {
    fn read(item: &Value) -> Option<Self> {
        if item["type"].as_str().is_some_and(|kind| kind != "http") {
            return None;
        }
        let terms = Challenge::from_json(item.clone()).ok()?;
        terms.offers.first()?;
        let input = match terms.version {
            Some(1) => &item["accepts"][0]["outputSchema"]["input"],
            _ => &item["extensions"]["bazaar"]["info"]["input"],
        };
        let body = input.get("body").or(input.get("bodyFields")).cloned().unwrap_or_default();
        let method =
            input["method"].as_str().unwrap_or(if body.is_null() { "GET" } else { "POST" });
        let request = Request::new(method, item["resource"].as_str()?).ok()?;
        Some(Self {
            url: request.url().clone(),
            method: request.method().to_owned(),
            description: item["description"].as_str().or(terms.description()).map(str::to_owned),
            query: input["queryParams"].clone(),
            body,
            terms,
        })
    }
}
