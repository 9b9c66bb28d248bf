//! What to type next. The libraries say what went wrong, and only this crate knows its own flags.

use fuin_session::Code;

/// The sentence that follows an error's message in the terminal.
pub fn after(code: &Code, on_sandbox: bool) -> Option<&'static str> {
    Some(match code {
        Code::NoKey => "Pass --key NAME, or set DELEGATE_PRIVATE_KEY.",
        Code::KeyNotFound => "`fuin key list` shows the names, and `fuin key new NAME` makes one.",
        Code::GuardianKeyRefused => "`fuin key new NAME` makes a key.",
        Code::NoGuardian | Code::NoVault if on_sandbox => {
            "`fuin init` makes a guardian and a vault."
        }
        Code::NoGuardian => {
            "Pass --guardian FILE with its keypair file, or --unsigned to sign elsewhere."
        }
        Code::NoVault => "Pass --vault ADDRESS or --guardian, or run `fuin init` to make one.",
        Code::AmbiguousVault => "Choose one with --vault.",
        Code::VaultNotChosen => "If the vault is yours, name it with --vault.",
        Code::NoLossLimit => "Set one with --max-loss, such as --max-loss 50USD.",
        Code::WritesDisabled => "--writes sets the mode.",
        Code::InsufficientFunds if on_sandbox => "`fuin sandbox fund` makes more.",
        Code::UnknownAsset if on_sandbox => {
            "`fuin sandbox price SYMBOL USD` adds a known token to the sandbox."
        }
        Code::PriceAboveMax => "Here that is --max.",
        Code::JournalLost => "`fuin history` shows the history, and `fuin journal reset` resets.",
        Code::PaymentLedgerLost => "Otherwise `fuin x402 reset` goes on without it.",
        Code::MasterKeyMissing => "`fuin store import-key BACKUP` restores it.",
        Code::MasterKeyExists => "To replace it, pass --replace.",
        Code::DecryptionFailed => "`fuin store import` takes a copy.",
        _ => return None,
    })
}
