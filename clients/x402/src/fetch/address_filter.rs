//! Which hosts a URL chosen by an agent may reach.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use url::Url;

use crate::Error;

const LOOPBACK: &str = "a loopback address";
const PRIVATE: &str = "a private address";
const LINK_LOCAL: &str = "a link-local address";
const RESERVED: &str = "a reserved address";

/// The public internet, and whatever the operator adds.
#[derive(Clone, Debug, Default)]
pub struct AddressFilter {
    pub loopback: bool,
    /// Each is `host` or `host:port`, and is allowed wherever it resolves to.
    pub hosts: Vec<String>,
}

impl AddressFilter {
    /// Whether the operator listed this URL's host.
    pub fn lists(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default().trim_end_matches('.');
        let with_port = format!("{host}:{}", url.port_or_known_default().unwrap_or_default());
        self.hosts.iter().map(|listed| listed.trim()).any(|listed| {
            listed.eq_ignore_ascii_case(host) || listed.eq_ignore_ascii_case(&with_port)
        })
    }

    /// Refuses a host if any one of its addresses is out of reach.
    pub(super) fn check(&self, url: &Url, addresses: &[IpAddr]) -> Result<(), Error> {
        let mut kinds = addresses.iter().filter_map(|address| not_public(*address));
        match kinds.find(|kind| !(self.loopback && *kind == LOOPBACK)) {
            Some(kind) if !self.lists(url) => Err(refused(url, kind)),
            _ => Ok(()),
        }
    }
}

pub(super) fn refused(url: &Url, kind: &'static str) -> Error {
    Error::AddressRefused { host: url.host_str().unwrap_or_default().to_owned(), kind }
}

/// Whether a name means something only inside a network, going by its form alone.
pub(super) fn is_internal_name(name: &str) -> bool {
    const SUFFIXES: [&str; 9] =
        ["arpa", "corp", "home", "internal", "intranet", "lan", "local", "localhost", "svc"];
    name.trim_end_matches('.').rsplit_once('.').is_none_or(|(_, last)| SUFFIXES.contains(&last))
}

/// What an address is, unless it is on the public internet (IANA's special-purpose registries).
fn not_public(address: IpAddr) -> Option<&'static str> {
    match address.to_canonical() {
        IpAddr::V4(address) => not_public_v4(address),
        IpAddr::V6(address) => not_public_v6(address),
    }
}

fn not_public_v4(address: Ipv4Addr) -> Option<&'static str> {
    match address.octets() {
        [127, ..] => Some(LOOPBACK),
        [10, ..] | [172, 16..=31, ..] | [192, 168, ..] | [100, 64..=127, ..] => Some(PRIVATE),
        // Azure's platform address is public in form, and answers only inside its machines.
        [169, 254, ..] | [168, 63, 129, 16] => Some(LINK_LOCAL),
        [0 | 224.., ..] | [192, 0, 0, _] | [192, 88, 99, _] | [198, 18..=19, ..] => Some(RESERVED),
        _ => address.is_documentation().then_some(RESERVED),
    }
}

fn not_public_v6(address: Ipv6Addr) -> Option<&'static str> {
    match address.segments() {
        [0, 0, 0, 0, 0, 0, 0, 1] => Some(LOOPBACK),
        [0xfc00..=0xfdff | 0xfec0..=0xfeff, ..] => Some(PRIVATE),
        [0xfe80..=0xfebf, ..] => Some(LINK_LOCAL),
        // NAT64 reaches the IPv4 address in its last 32 bits, from the gateway's side.
        [0x64, 0xff9b, 0, 0, 0, 0, ..] => {
            not_public_v4(Ipv4Addr::from_bits(address.to_bits() as u32)).map(|_| RESERVED)
        }
        // Teredo and other protocol ranges, documentation, and 6to4.
        [0x2001, 0..=0x1ff | 0xdb8, ..] | [0x2002 | 0x3fff, ..] => Some(RESERVED),
        [0x2000..=0x3fff, ..] => None,
        _ => Some(RESERVED),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_kind(kind: Option<&str>, addresses: &str) {
        for address in addresses.split_whitespace() {
            assert_eq!(not_public(address.parse().unwrap()), kind, "{address}");
        }
    }

    #[test]
    fn addresses_are_classified_up_to_the_edges_of_their_ranges() {
        assert_kind(Some(LOOPBACK), "127.0.0.1 127.255.255.254 ::1 ::ffff:127.0.0.1");
        assert_kind(Some(PRIVATE), "10.0.0.0 172.16.0.0 172.31.255.255 192.168.1.1 100.64.0.0");
        assert_kind(Some(PRIVATE), "100.127.255.255 fc00:: fdff::1 fec0::1 ::ffff:10.0.0.1");
        assert_kind(Some(LINK_LOCAL), "169.254.0.1 169.254.255.255 fe80::1 febf::1");
        assert_kind(Some(RESERVED), "0.0.0.0 0.1.2.3 224.0.0.1 255.255.255.255 198.19.0.1");
        assert_kind(Some(RESERVED), "192.0.0.1 192.0.2.1 203.0.113.9 :: ::7f00:1 ff02::1");
        assert_kind(Some(RESERVED), "64:ff9b::7f00:1 64:ff9b:1::1 2002:a00:1:: 2001::1 2001:db8::");
        assert_kind(None, "9.255.255.255 11.0.0.0 172.15.255.255 172.32.0.0 100.63.255.255");
        assert_kind(None, "100.128.0.0 223.255.255.255 2001:200::1 2600::1 64:ff9b::b00:1");
    }

    #[test]
    fn one_private_address_among_public_ones_refuses_the_host() {
        let url = "https://shop.example/".parse().unwrap();
        let addresses = ["11.0.0.1".parse().unwrap(), "10.0.0.1".parse().unwrap()];
        let sandbox = AddressFilter { loopback: true, hosts: vec![] };

        assert!(sandbox.check(&url, &addresses[..1]).is_ok());
        let refusal = sandbox.check(&url, &addresses).unwrap_err();
        assert!(matches!(refusal, Error::AddressRefused { kind: PRIVATE, .. }));
    }

    #[test]
    fn a_listed_host_matches_whole_and_in_any_case() {
        let hosts = vec![" Shop.Example ".to_owned(), "api.example:8443".to_owned()];
        let filter = AddressFilter { loopback: false, hosts };
        let lists = |url: &str| filter.lists(&url.parse().unwrap());

        assert!(lists("http://SHOP.example:81/") && lists("https://api.example:8443/"));
        assert!(!lists("https://api.example/") && !lists("https://my.shop.example/"));
        assert!(!lists("https://shop.example.other.example/"));
    }

    #[test]
    fn names_that_only_a_private_network_knows_are_recognised() {
        assert!(["printer", "db.internal", "nas.local."].into_iter().all(is_internal_name));
        assert!(!is_internal_name("internal.example"));
    }
}
