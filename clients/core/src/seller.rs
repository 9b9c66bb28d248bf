//! Sellers as people write them.

use fuin_sdk::SellerId;
use fuin_session::{Error, Result};

/// A payee's address, or a host in the form that a payment declares it.
pub fn parse(text: &str) -> Result<SellerId> {
    let text = text.trim();
    if let Ok(payee) = text.parse() {
        return Ok(SellerId::Payee(payee));
    }
    let written = if text.contains("://") { text.into() } else { format!("https://{text}") };
    let host = url::Url::parse(&written).ok().and_then(|url| {
        let host = url.host_str()?;
        // A lone word is a key's name or a damaged address, and a path would promise too much.
        let is_host = (host.contains(['.', ':']) || host == "localhost") && !host.contains('*');
        let is_bare = url.path() == "/" && url.query().is_none() && url.username().is_empty();
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        (is_host && is_bare).then(|| format!("{host}{port}"))
    });
    host.map(SellerId::Host).ok_or_else(|| {
        Error::invalid(format!(
            "{} is no seller. Give a whole host with no path, such as api.example.com, or a \
             payee's address.",
            fuin_session::text::quoted(text)
        ))
    })
}
