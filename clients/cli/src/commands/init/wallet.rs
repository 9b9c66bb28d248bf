//! Finding, or making, the guardian's keypair file.

use std::{
    io::{self, IsTerminal},
    path::{self, Path},
};

use fuin_sdk::Pubkey;
use fuin_session::{Code, Error, Key, Result, keys, secrets};

use crate::{context::Context, flags::GuardianFlags};

/// What names the guardian: the flag, or else the answer to a prompt.
pub fn guardian(cx: &Context, flags: &GuardianFlags, new_wallet: bool) -> Result<Option<String>> {
    let text = match flags.named() {
        Some(text) => text.to_owned(),
        None if io::stdin().is_terminal() => ask(cx, flags)?,
        None if new_wallet => {
            return Err(Error::invalid(
                "--new-wallet needs --guardian FILE, to say where it goes.",
            ));
        }
        None => return Ok(None),
    };
    let file = Path::new(text.trim());
    if flags.is_unsigned() || file.exists() || text.trim().parse::<Pubkey>().is_ok() {
        return Ok(Some(text));
    }
    let was_asked = flags.named().is_none();
    if was_asked && !new_wallet {
        cx.confirm(
            format!("There is no {}. This makes a new wallet there.", file.display()),
            false,
        )?;
    }
    if was_asked || new_wallet {
        make(cx, file)?;
    } else if keys::name(&text).is_none() {
        secrets::refuse(&text)?;
        return Err(Error::invalid(
            "--guardian names no file. To make a wallet there, add --new-wallet.",
        ));
    }
    Ok(Some(text))
}

fn make(cx: &Context, file: &Path) -> Result<()> {
    let absolute = |it: &Path| path::absolute(it).map_err(|cause| Error::io(it, cause));
    let file = absolute(file)?;
    if file.starts_with(absolute(cx.session.home().path())?) {
        return Err(Error::invalid(
            "Agents read Fuin's home, so a guardian's wallet must be kept somewhere else.",
        ));
    }
    let address = Key::in_file_or_new(&file)?.address();
    cx.output.note(format!(
        "Made the wallet {address} in {}. Back that file up: there is no other copy.",
        file.display()
    ));
    Ok(())
}

fn ask(cx: &Context, flags: &GuardianFlags) -> Result<String> {
    cx.output.note(match flags.is_unsigned() {
        true => "The guardian owns the vault. What is its address?",
        false => "The guardian owns the vault. Where is its keypair file, or where should one go?",
    });
    let answer = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    secrets::refuse(&answer)?;
    // No shell has seen this, so quotes from a dragged-in file and `~` are still there.
    let answer = answer.trim().trim_matches(['\'', '"']);
    match (answer.strip_prefix("~/"), std::env::home_dir()) {
        _ if answer.is_empty() => {
            Err(Error::new(Code::Cancelled, "Cancelled. Nothing was changed."))
        }
        (Some(rest), Some(home)) => Ok(home.join(rest).to_string_lossy().into()),
        _ => Ok(answer.into()),
    }
}
