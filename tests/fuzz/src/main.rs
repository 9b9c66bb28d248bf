//! Fuzz targets for the parsers. `cargo xtask fuzz` runs them under libFuzzer.
//!
//! In an ordinary build, `fuzz NAME FILE...` replays inputs, and `fuzz` alone lists the names.

mod amounts;
mod entrypoint;
mod introspection;
mod libfuzzer;
mod prices;
mod relay;
mod scene;
mod sheets;
mod sign_in;
mod terms;
mod vouchers;

use std::{env, fs};

use fuin_sdk::text::is_unprintable;

/// Says whether the input was accepted, and panics if a property does not hold.
type Check = Box<dyn Fn(&[u8]) -> bool>;

struct Target {
    /// Inputs that are accepted, to start from.
    seeds: Vec<Vec<u8>>,
    check: Check,
}

type Setup = fn() -> Target;

const TARGETS: [(&str, Setup); 9] = [
    ("amounts", amounts::target),
    ("entrypoint", entrypoint::target),
    ("introspection", introspection::target),
    ("prices", prices::target),
    ("relay", relay::target),
    ("sheets", sheets::target),
    ("sign-in", sign_in::target),
    ("terms", terms::target),
    ("vouchers", vouchers::target),
];

fn main() {
    let Some(name) = env::args().nth(1) else {
        return TARGETS.iter().for_each(|(name, _)| println!("{name}"));
    };
    let (_, setup) = TARGETS.iter().find(|it| it.0 == name).expect("no target has that name");
    let (target, arguments) = (setup(), env::args().skip(2));
    if libfuzzer::IS_LINKED {
        libfuzzer::run(target, arguments);
    } else {
        for file in arguments {
            let accepted = (target.check)(&fs::read(&file).expect("cannot read the input"));
            println!("{file}: {}", if accepted { "accepted" } else { "refused" });
        }
    }
}

impl Target {
    fn new(
        seeds: impl IntoIterator<Item: Into<Vec<u8>>>,
        check: impl Fn(&[u8]) -> bool + 'static,
    ) -> Self {
        Self { seeds: seeds.into_iter().map(Into::into).collect(), check: Box::new(check) }
    }
}

/// An error may quote its input, but nothing of it that could control a terminal or hide.
fn refused(error: impl ToString) -> bool {
    let message = error.to_string();
    assert!(!message.contains(|c| c != '\n' && is_unprintable(c)), "{message:?}");
    false
}

/// A seed that is refused would leave the fuzzer stuck at the first check.
#[test]
fn every_seed_is_accepted() {
    for (name, setup) in TARGETS {
        let Target { seeds, check } = setup();
        for (index, seed) in seeds.iter().enumerate() {
            assert!(check(seed), "seed {index} of {name}: {}", seed.escape_ascii());
        }
    }
}
