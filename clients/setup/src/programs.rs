//! Whether a cluster runs the programs that this binary was built with.

use fuin_session::{Result, Session};

use crate::{
    Report,
    deploy::{Build, Deployed, Features, Program},
};

pub(crate) fn compare(session: &Session, report: &mut Report) -> Result<()> {
    let client = session.client()?;
    let ids = client.programs();
    for program in Program::ALL {
        let Some(deployed) = Deployed::program(&client, &program.id(&ids))? else { continue };
        let authority = deployed.authority.map_or("Nobody".into(), |key| key.to_string());
        if deployed.holds(&Build::Embedded.bytecode(program, &ids)?) {
            let finding =
                format!("{program} is this Fuin's own build. {authority} can replace it.");
            report.ok("bytecode", finding);
        } else {
            report.warning(
                "bytecode",
                format!("{program} is not this Fuin's own build. {authority} can replace it."),
                "Only if it is an earlier release, upgrade it with `fuin deploy --wallet FILE`, and --from if it came from there.",
            );
        }
    }
    if !Features::of(&client)?.p_token {
        let finding = "This cluster does not run p-token, so swaps into SOL are refused.";
        report.warning("features", finding.into(), "Swap into a token other than SOL.");
    }
    Ok(())
}
