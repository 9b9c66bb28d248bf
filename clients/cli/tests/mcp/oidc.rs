use std::{
    sync::{Arc, Mutex},
    time::{SystemTime, UNIX_EPOCH},
};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use fuin_io::http::Response;
use fuin_sdk::{Keypair, Signer};
use fuin_tests::{
    cli::Cli,
    hosted::Hosted,
    server::{Reply, Server},
};
use serde_json::{Value, json};

use crate::{configure, eventually, turned_away};

/// A provider that publishes one Ed25519 key, and a server on which its `account-1` is a user.
struct Setup {
    server: Hosted,
    provider: Server,
    key: Arc<Mutex<Keypair>>,
    fuin: Cli,
}

impl Setup {
    fn new() -> Self {
        let key = Arc::new(Mutex::new(Keypair::new()));
        let published = key.clone();
        let provider = Server::start(move |request| {
            let (issuer, key) = (
                format!("http://{}", request.header("host").unwrap()),
                published.lock().unwrap().pubkey(),
            );
            let jwk = json!({"kty": "OKP", "crv": "Ed25519", "kid": key.to_string(), "x": BASE64.encode(key)});
            match request.path.as_str() {
                "/.well-known/openid-configuration" => Reply::json(
                    200,
                    json!({"jwks_uri": format!("{issuer}/keys"), "issuer": issuer}),
                ),
                "/keys" => Reply::json(200, json!({"keys": [{"kty": "unheard-of"}, jwk]})),
                _ => Reply::text(404, ""),
            }
        });
        let fuin = fuin_tests::cli!();
        configure(&fuin, &format!("[mcp.oidc]\nissuer = '{}'", provider.url()));
        fuin.json("user add ops --tier pro --subject account-1");
        Self { server: Hosted::start(&fuin, ""), provider, key, fuin }
    }

    /// A token's header and claims, which are valid but for `changes`. Null removes a claim.
    fn unsigned(&self, algorithm: &str, changes: Value) -> String {
        let header =
            json!({"alg": algorithm, "kid": self.key.lock().unwrap().pubkey().to_string()});
        let mut claims = json!({
            "iss": self.provider.url(), "aud": self.server.url, "sub": "account-1", "scope": "openid fuin", "exp": now() + 600,
        });
        let fields = claims.as_object_mut().unwrap();
        fields.extend(changes.as_object().unwrap().clone());
        fields.retain(|_, value| !value.is_null());
        format!("{}.{}", BASE64.encode(header.to_string()), BASE64.encode(claims.to_string()))
    }

    fn token(&self, changes: Value) -> String {
        let unsigned = self.unsigned("EdDSA", changes);
        sign(&unsigned, &self.key.lock().unwrap())
    }

    fn present(&self, token: &str) -> Response {
        self.server.visitor(token).get("/tools")
    }
}

fn sign(unsigned: &str, key: &Keypair) -> String {
    format!("{unsigned}.{}", BASE64.encode(key.sign_message(unsigned.as_bytes())))
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs()
}

#[test]
fn a_stranger_is_shown_the_way_to_the_provider() {
    let Setup { server, provider, fuin: _fuin, .. } = Setup::new();
    let (stranger, metadata) =
        (server.visitor(""), server.url.join("/.well-known/oauth-protected-resource/mcp").unwrap());
    let challenge = format!(r#"Bearer resource_metadata="{metadata}", scope="fuin""#);
    assert_eq!(stranger.get("/mcp").header("www-authenticate"), Some(challenge.as_str()));

    let document =
        |name: &str| stranger.get(&format!("/.well-known/{name}")).json::<Value>().unwrap();
    for name in ["oauth-protected-resource", "oauth-protected-resource/mcp"] {
        assert_eq!(document(name)["resource"], server.url.as_str());
        assert_eq!(document(name)["authorization_servers"], json!([provider.url()]));
    }
    for name in ["oauth-authorization-server", "openid-configuration"] {
        assert_eq!(document(name)["issuer"], provider.url());
    }
}

#[test]
fn only_a_live_signed_token_for_this_server_gets_in() {
    let setup = Setup::new();
    assert_eq!(setup.present(&setup.token(json!({}))).json::<Value>().unwrap()["tier"], "pro");
    for (token, reason) in [
        (setup.token(json!({"exp": now() - 30})), "expired"),
        (setup.token(json!({"nbf": now() + 600})), "not valid yet"),
        (setup.token(json!({"exp": null})), "lacks"),
        (setup.token(json!({"aud": null})), "lacks"),
        (setup.token(json!({"aud": "https://other.example.com/mcp"})), "another audience"),
        (setup.token(json!({"iss": "https://other.example.com"})), "another issuer"),
        (format!("{}.", setup.unsigned("none", json!({}))), "not a signed JWT"),
        (format!("{}.", setup.unsigned("EdDSA", json!({}))), "signature"),
        (format!("{}.AAAA", setup.unsigned("HS256", json!({}))), "signature"),
        (sign(&setup.unsigned("EdDSA", json!({})), &Keypair::new()), "signature"),
    ] {
        let response = setup.present(&token);
        let message = turned_away(&response, 401, "InvalidToken");
        assert!(message.contains(reason), "{message} should say {reason}");
        assert!(
            response
                .header("www-authenticate")
                .unwrap()
                .starts_with(r#"Bearer error="invalid_token", resource_metadata="#)
        );
    }
    assert_eq!(setup.provider.requests().len(), 2, "the keys are fetched once");
}

#[test]
fn too_little_scope_an_unknown_subject_and_a_revoked_user_are_forbidden() {
    let setup = Setup::new();
    let narrow = setup.present(&setup.token(json!({"scope": "openid fuin-other"})));
    turned_away(&narrow, 403, "InsufficientScope");
    assert!(
        narrow
            .header("www-authenticate")
            .unwrap()
            .starts_with(r#"Bearer error="insufficient_scope""#)
    );
    assert!(
        turned_away(&setup.present(&setup.token(json!({"sub": "account-2"}))), 403, "NotAUser")
            .contains("account-2")
    );

    let token = setup.token(json!({"scope": null, "scp": ["fuin"]}));
    assert_eq!(setup.present(&token).status, 200);
    setup.fuin.json("user revoke ops");
    turned_away(&setup.present(&token), 403, "NotAUser");
}

#[test]
fn a_rotated_key_is_picked_up_and_the_old_one_dropped() {
    let setup = Setup::new();
    let old = setup.token(json!({}));
    assert_eq!(setup.present(&old).status, 200);

    *setup.key.lock().unwrap() = Keypair::new();
    let new = setup.token(json!({}));
    eventually("the new key was accepted", || setup.present(&new).status == 200);
    turned_away(&setup.present(&old), 401, "InvalidToken");
}

#[test]
fn a_provider_that_is_down_lets_nobody_in() {
    let mut setup = Setup::new();
    setup.provider = Server::script([]);
    configure(&setup.fuin, &format!("[mcp.oidc]\nissuer = '{}'", setup.provider.url()));
    setup.server = Hosted::start(&setup.fuin, "");
    turned_away(&setup.present(&setup.token(json!({}))), 503, "Unavailable");
}
