//! Anchor adds its own entrypoint unless the `no-entrypoint` feature is on, and this program has
//! another. So Anchor always sees that feature, and ours follows what Cargo was really asked for.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(with_entrypoint)");
    if std::env::var_os("CARGO_FEATURE_NO_ENTRYPOINT").is_none() {
        println!("cargo::rustc-cfg=with_entrypoint");
        println!("cargo::rustc-cfg=feature=\"no-entrypoint\"");
    }
}
