//! Checking access tokens from an OAuth or OpenID Connect provider.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use fuin_io::http::{Http, Limits};
use fuin_session::{Code, Error};
use jsonwebtoken::{
    AlgorithmFamily, DecodingKey, Validation,
    errors::ErrorKind,
    jwk::{Jwk, PublicKeyUse},
};
use serde_json::Value;
use url::Url;

use super::Denied;
use crate::config::{self, SecureUrl};

/// How long a key that the provider has withdrawn may still be trusted.
const KEYS_LAST: Duration = Duration::from_secs(300);
/// An unknown key id fetches the keys again, but no more often than this.
const BETWEEN_FETCHES: Duration = Duration::from_secs(2);
const CLOCK_SKEW_SECONDS: u64 = 5;

pub(crate) struct Oidc {
    config: config::Oidc,
    issuer: Url,
    audience: String,
    http: Http,
    known: Mutex<Option<Arc<Provider>>>,
    /// The latest fetch. It is held while fetching, so that only one request at a time does.
    attempt: Mutex<Option<Attempt>>,
}

struct Attempt {
    ended: Instant,
    result: Result<Arc<Provider>, Error>,
}

struct Provider {
    metadata: Value,
    keys: Vec<(Option<String>, DecodingKey)>,
    fetched: Instant,
}

impl Oidc {
    pub fn new(config: config::Oidc, resource: &Url) -> Result<Self, Error> {
        let invalid = |cause: String| config::invalid("mcp.oidc", cause);
        let SecureUrl(issuer) = config.issuer.clone().try_into().map_err(invalid)?;
        if config.scope.is_empty()
            || !config.scope.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte))
        {
            return Err(invalid("scope must be one word, such as \"fuin\"".into()));
        }
        let audience = config.audience.clone().unwrap_or_else(|| resource.to_string());
        let http = Http::new(Limits { time: Duration::from_secs(5), body_bytes: 1 << 20 });
        Ok(Self {
            config,
            issuer,
            audience,
            http,
            known: Mutex::default(),
            attempt: Mutex::default(),
        })
    }

    pub fn issuer(&self) -> &str {
        &self.config.issuer
    }

    pub fn scope(&self) -> &str {
        &self.config.scope
    }

    pub fn metadata(&self) -> Result<Value, Error> {
        Ok(self.provider(|_| true)?.metadata.clone())
    }

    /// Returns the subject of a valid token.
    pub fn verify(&self, token: &str) -> Result<String, Denied> {
        let header = jsonwebtoken::decode_header(token)
            .map_err(|_| Denied::Invalid("It is not a signed JWT"))?;
        let mut validation = Validation::new(header.alg);
        validation.leeway = CLOCK_SKEW_SECONDS;
        validation.validate_nbf = true;
        validation.set_issuer(&[self.issuer()]);
        validation.set_audience(&[&self.audience]);
        validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);

        let provider = self.provider(|provider| provider.key(&header.kid).is_some())?;
        let key = provider
            .key(&header.kid)
            .ok_or(Denied::Invalid("The provider does not list its key"))?;
        let claims = jsonwebtoken::decode::<Value>(token, key, &validation).map_err(|error| {
            Denied::Invalid(match error.kind() {
                ErrorKind::ExpiredSignature => "It has expired",
                ErrorKind::ImmatureSignature => "It is not valid yet",
                ErrorKind::InvalidAudience => "It is meant for another audience",
                ErrorKind::InvalidIssuer => "It comes from another issuer",
                ErrorKind::MissingRequiredClaim(_) => "It lacks one of exp, iss, aud and sub",
                _ => "Its signature is wrong",
            })
        })?;
        if !grants(&claims.claims, self.scope()) {
            return Err(Denied::Scope(self.scope().into()));
        }
        claims.claims["sub"]
            .as_str()
            .map(String::from)
            .ok_or(Denied::Invalid("It names no subject"))
    }

    /// The provider's documents, fetched again if they are old or do not suffice.
    fn provider(&self, suffices: impl Fn(&Provider) -> bool) -> Result<Arc<Provider>, Error> {
        let known = self.known.lock().unwrap_or_else(PoisonError::into_inner).clone();
        if let Some(known) =
            known.filter(|known| known.fetched.elapsed() < KEYS_LAST && suffices(known))
        {
            return Ok(known);
        }
        let mut attempt = self.attempt.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(recent) =
            attempt.as_ref().filter(|attempt| attempt.ended.elapsed() < BETWEEN_FETCHES)
        {
            return recent.result.clone();
        }
        let result = self.fetch().map(Arc::new).map_err(|cause| {
            Error::new(
                Code::ProviderUnavailable,
                format!("Cannot get the keys of {}: {cause}.", self.issuer()),
            )
        });
        if let Ok(provider) = &result {
            *self.known.lock().unwrap_or_else(PoisonError::into_inner) = Some(provider.clone());
        }
        attempt.insert(Attempt { ended: Instant::now(), result }).result.clone()
    }

    fn fetch(&self) -> Result<Provider, String> {
        let (origin, path) =
            (self.issuer.origin().ascii_serialization(), self.issuer.path().trim_end_matches('/'));
        // OpenID Connect puts its name after the issuer's path, and RFC 8414 before it.
        let metadata =
            self.get(&format!("{origin}{path}/.well-known/openid-configuration")).or_else(
                |_| self.get(&format!("{origin}/.well-known/oauth-authorization-server{path}")),
            )?;
        if metadata["issuer"] != self.issuer() {
            return Err(format!(
                "it calls itself {}, so set issuer in config.toml to exactly that",
                metadata["issuer"]
            ));
        }
        let key_set =
            self.get(metadata["jwks_uri"].as_str().ok_or("its metadata has no jwks_uri")?)?;
        let keys = key_set["keys"]
            .as_array()
            .ok_or("its key set has no keys")?
            .iter()
            .filter_map(signing_key)
            .collect();
        Ok(Provider { metadata, keys, fetched: Instant::now() })
    }

    fn get(&self, url: &str) -> Result<Value, String> {
        let SecureUrl(url) = url.to_owned().try_into()?;
        let response = self.http.get(&url).map_err(|error| error.to_string())?;
        if !response.status.is_success() {
            return Err(format!("{} answered {}", url.path(), response.status));
        }
        response.json().map_err(|error| format!("{} is not JSON: {error}", url.path()))
    }
}

impl Provider {
    /// A token may leave its key unnamed only if there is no choice.
    fn key(&self, wanted: &Option<String>) -> Option<&DecodingKey> {
        let found = self
            .keys
            .iter()
            .find(|(id, _)| if wanted.is_some() { id == wanted } else { self.keys.len() == 1 });
        found.map(|(_, key)| key)
    }
}

/// Skips keys of kinds that we do not know. A shared secret in a public list would let anyone sign.
fn signing_key(listed: &Value) -> Option<(Option<String>, DecodingKey)> {
    let jwk: Jwk = serde_json::from_value(listed.clone()).ok()?;
    let key = DecodingKey::from_jwk(&jwk).ok()?;
    let signs = matches!(jwk.common.public_key_use, None | Some(PublicKeyUse::Signature));
    (signs && key.family() != AlgorithmFamily::Hmac).then_some((jwk.common.key_id, key))
}

/// RFC 9068 puts scopes in `scope`; some providers use `scp`, as text or as a list.
fn grants(claims: &Value, scope: &str) -> bool {
    [&claims["scope"], &claims["scp"]].into_iter().any(|granted| match granted {
        Value::String(words) => words.split(' ').any(|word| word == scope),
        Value::Array(words) => words.iter().any(|word| word == scope),
        _ => false,
    })
}
