//! `cargo xtask docs`: writes the manual's list of error codes from the clients' enum and the IDLs.

use std::fs;

use anyhow::Result;
use serde::Deserialize;

use crate::shell;

const PAGE: &str = "docs/errors.md";

const OPENING: &str = "\
# Error codes

Every failure has a `code` that stays the same between releases, and a `message` that gives the cause and what to do
next. `cargo xtask docs` writes this page, and a test fails when it is out of date. A code that is not here is the
name that the Solana runtime, another program or a mounted server gave.
";

const PROGRAMS: [(&str, &str); 2] = [("fuin", "The vault program"), ("dtf", "The basket program")];

#[derive(Deserialize)]
struct Idl {
    errors: Vec<ProgramError>,
}

#[derive(Deserialize)]
struct ProgramError {
    code: u32,
    name: String,
    msg: String,
}

pub fn run() -> Result<()> {
    Ok(fs::write(shell::root().join(PAGE), page()?)?)
}

/// Every code with its cause: the clients', and then the programs'.
pub fn error_codes() -> Result<Vec<(String, String)>> {
    let own = fuin_codes::TOPICS.iter().flat_map(|topic| topic.codes);
    let mut codes: Vec<_> = own.map(|&(name, cause)| (name.into(), cause.into())).collect();
    for (program, _) in PROGRAMS {
        codes.extend(errors_of(program)?.into_iter().map(|error| (error.name, error.msg)));
    }
    Ok(codes)
}

fn errors_of(program: &str) -> Result<Vec<ProgramError>> {
    let idl = fs::read(shell::root().join(format!("idl/{program}.json")))?;
    Ok(serde_json::from_slice::<Idl>(&idl)?.errors)
}

fn page() -> Result<String> {
    let mut page = OPENING.to_owned();
    for (program, title) in PROGRAMS {
        page += &format!("\n## {title}\n\n| Code | Number | Cause |\n|---|--:|---|\n");
        for ProgramError { code, name, msg } in errors_of(program)? {
            page += &format!("| `{name}` | {code} | {msg} |\n");
        }
    }
    for topic in fuin_codes::TOPICS {
        page += &format!("\n## {}\n\n| Code | Cause |\n|---|---|\n", topic.title);
        for (name, cause) in topic.codes {
            page += &format!("| `{name}` | {cause} |\n");
        }
    }
    Ok(page)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_of_codes_is_fresh() {
        let committed = fs::read_to_string(shell::root().join(PAGE)).unwrap();
        assert!(committed.lines().eq(page().unwrap().lines()), "run `cargo xtask docs`");
    }
}
