//! Clients that outlive a call, so that calls in a row share a connection and its TLS handshake.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use fuin_io::http::{Http, Limits};

const MAX_CLIENTS: usize = 32;
/// Well under the five seconds after which Node and uvicorn close a connection, so that a payment is
/// not sent into one as it closes.
const IDLE_TIME: Duration = Duration::from_secs(2);

/// Everything that a client is built from.
type Key = (String, Vec<IpAddr>, Duration, usize);

/// A client that reaches `name` only at `addresses`, which the caller has just checked.
pub fn client(name: String, addresses: Vec<IpAddr>, loopback: bool, limits: Limits) -> Arc<Http> {
    static CLIENTS: Mutex<BTreeMap<Key, Arc<Http>>> = Mutex::new(BTreeMap::new());
    let sockets: Vec<_> = addresses.iter().map(|ip| SocketAddr::new(*ip, 0)).collect();
    let mut key = (name.clone(), addresses, limits.time, limits.body_bytes);
    // A resolver may rotate its answers.
    key.1.sort_unstable();

    let mut clients = CLIENTS.lock().unwrap_or_else(PoisonError::into_inner);
    if clients.len() >= MAX_CLIENTS && !clients.contains_key(&key) {
        clients.clear();
    }
    let build = || {
        Arc::new(Http::adjusted(limits, move |builder| {
            let builder = builder.resolve_to_addrs(&name, &sockets).pool_idle_timeout(IDLE_TIME);
            if loopback { builder.no_proxy() } else { builder }
        }))
    };
    clients.entry(key).or_insert_with(build).clone()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_is_shared_only_while_its_name_leads_to_the_same_addresses() {
        let at = |last: [u8; 2]| {
            let addresses = last.map(|last| IpAddr::from([127, 0, 0, last]));
            client("seller.example".into(), addresses.into(), true, Limits::default())
        };

        assert!(Arc::ptr_eq(&at([1, 2]), &at([2, 1])));
        assert!(!Arc::ptr_eq(&at([1, 2]), &at([1, 3])));
    }
}
