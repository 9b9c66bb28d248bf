//! What is decided from the line as a whole, before any command runs.

use clap::ArgMatches;

/// The commands that only take power away. A faulty config must not block them.
const STOPPING: [&[&str]; 8] = [
    &["panic"],
    &["vault", "freeze"],
    &["delegate", "pause"],
    &["delegate", "revoke"],
    &["intent", "pause"],
    &["intent", "revoke"],
    &["strategy", "pause"],
    &["dtf", "recall"],
];

pub fn stops_agents(matches: &ArgMatches) -> bool {
    let path = std::iter::successors(matches.subcommand(), |(_, below)| below.subcommand());
    STOPPING.contains(&&path.map(|(name, _)| name).collect::<Vec<_>>()[..])
}

/// The arguments, joined, since a shell splits an unquoted keypair file's numbers into several.
pub fn arguments() -> String {
    let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    words.collect::<Vec<_>>().join(" ")
}

/// Hides whatever `message` repeats of a possible key in the arguments or in Fuin's variables.
pub fn redact(message: &str) -> String {
    let variables = std::env::vars_os().filter(|(name, _)| {
        let name = name.to_string_lossy();
        ["FUIN_", "DELEGATE_", "SOLANA_", "BASE_"].iter().any(|prefix| name.starts_with(prefix))
    });
    let input = variables.fold(arguments(), |all, (_, value)| all + ";" + &value.to_string_lossy());
    fuin_session::secrets::redact(message, &input)
}
