//! Which build a cluster runs, and who can replace it.

use fuin_sdk::{Pubkey, chain::Cluster};
use fuin_session::{Key, Operator, Result, Session};

use crate::{
    Report,
    deploy::{Build, Deployed, Features, Program},
    doctor::label,
};

/// `keys` are those that an agent here can read.
pub(crate) fn compare(
    session: &Session,
    build: &Build,
    keys: &[Key],
    report: &mut Report,
) -> Result<()> {
    let client = session.client()?;
    let ids = client.programs();
    for program in Program::ALL {
        let Some(deployed) = Deployed::program(&client, &program.id(&ids))? else { continue };
        let authority = deployed.authority.map_or("Nobody".into(), |key| key.to_string());
        if deployed.holds(&build.bytecode(program, &ids)?) {
            report.ok("bytecode", format!("{program} is {build}. {authority} can replace it."));
        } else {
            report.warning(
                "bytecode",
                format!("{program} is not {build}. {authority} can replace it."),
                "If it came from a folder, check it with `fuin doctor --from DIR`. Only if it is an \
                 earlier release, upgrade it with `fuin deploy --wallet FILE`.",
            );
        }
        if let Some(key) = keys.iter().find(|key| Some(key.address()) == deployed.authority) {
            report.problem(
                "keys",
                format!("{} can replace {program}, and no limit binds that.", label(key)),
                "Hand that to a key that agents cannot read: `fuin deploy --wallet FILE --authority ADDR`.",
            );
        }
    }
    if !Features::of(&client)?.p_token {
        let finding = "This cluster does not run p-token, so swaps into SOL are refused.";
        report.warning("features", finding.into(), "Swap into a token other than SOL.");
    }
    Ok(())
}

/// On a public cluster, refuses a program that is missing, or that anyone but the guardian, `trusted`
/// or a key that was trusted before can replace.
pub fn require_trusted_authority(session: &Operator, trusted: Option<Pubkey>) -> Result<()> {
    if matches!(session.chain()?.cluster()?, Cluster::Sandbox | Cluster::Other(_)) {
        return Ok(());
    }
    crate::needs_deployment(session, false)?;
    session.trust_authority(trusted)?;
    session.require_trusted_program(session.guardian()?)
}
