//! The names that the server answers to, and the pages that may call it.

use std::net::SocketAddr;

use axum::http::uri::Authority;
use fuin_session::Error;
use url::{Origin, Url};

use crate::config::{self, Config};

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

pub(crate) struct Site {
    /// The MCP endpoint as clients name it, which is also its OAuth resource identifier.
    pub resource: Url,
    origins: Vec<Origin>,
}

impl Site {
    pub fn new(address: SocketAddr, config: &Config) -> Result<Self, Error> {
        let invalid = |cause: String| config::invalid("mcp", cause);
        let mut origins: Vec<_> = config.origins.iter().map(|page| page.0.origin()).collect();
        let resource = match &config.public_url {
            Some(public) if matches!(public.0.path(), "/" | "/mcp" | "/mcp/") => {
                public.0.join("/mcp")
            }
            Some(_) => return Err(invalid("public_url must be a host with the path /mcp".into())),
            None if address.ip().is_loopback() => {
                let own =
                    LOOPBACK.map(|host| Url::parse(&format!("http://{host}:{}", address.port())));
                origins.extend(own.iter().flatten().map(Url::origin));
                Url::parse(&format!("http://{address}/mcp"))
            }
            None => {
                return Err(invalid(format!(
                    "to listen on {}, which is not loopback, put a TLS proxy in front and set public_url",
                    address.ip()
                )));
            }
        };
        let resource =
            resource.map_err(|error| invalid(format!("the server has no valid URL: {error}")))?;
        origins.push(resource.origin());
        Ok(Self { resource, origins })
    }

    /// A page that rebinds its own name to our address still sends that name.
    pub fn answers_to(&self, host: &str) -> bool {
        let mut names = LOOPBACK.into_iter().chain(self.resource.host_str());
        host.parse::<Authority>()
            .is_ok_and(|host| names.any(|name| host.host().eq_ignore_ascii_case(name)))
    }

    pub fn welcomes(&self, origin: &str) -> bool {
        Url::parse(origin).is_ok_and(|origin| self.origins.contains(&origin.origin()))
    }

    pub fn metadata_url(&self) -> String {
        format!(
            "{}/.well-known/oauth-protected-resource/mcp",
            self.resource.origin().ascii_serialization()
        )
    }
}
