//! Whoever can replace the program can empty every vault, so money goes in only while that is a key
//! that the user knows of.

use fuin_sdk::{Pubkey, chain::Cluster};

use crate::{Code, Error, Operator, Result, config::Config, loader::Deployed};

impl Operator {
    /// Remembers `key` as this cluster's trusted upgrade authority, if it is the authority now.
    pub fn trust_authority(&self, key: Option<Pubkey>) -> Result<()> {
        let Some(key) = key else { return Ok(()) };
        if self.upgrade_authority()? == Some(key) {
            Config::edit(self.home(), |config| {
                config.entry("authorities").or_insert(toml_edit::table())[&self.cluster()] =
                    toml_edit::value(key.to_string());
                Ok(())
            })?;
        }
        Ok(())
    }

    /// On a public cluster, refuses a program that nobody named, or that anyone can replace but
    /// `guardian` and the key that was trusted.
    pub fn require_trusted_program(&self, guardian: Pubkey) -> Result<()> {
        let Some(authority) = self.upgrade_authority()?.filter(|key| *key != guardian) else {
            return Ok(());
        };
        // Read afresh, so that a running dashboard hears of a later `--trust-authority`.
        let before = match Config::load(self.home())?.trusted_authority(self.network())? {
            Some(trusted) if trusted == authority => return Ok(()),
            Some(trusted) => format!(", nor {trusted}, which you trusted before"),
            None => String::new(),
        };
        Err(Error::invalid(format!(
            "{authority} can replace the program at {}, and so empty every vault. It is not the \
             guardian{before}. Only if that key is yours or you trust its holder, run the command \
             with --trust-authority {authority}.",
            self.client()?.programs().fuin
        )))
    }

    /// `None` if nobody can replace the program, or the cluster is not public.
    fn upgrade_authority(&self) -> Result<Option<Pubkey>> {
        let client = self.client()?;
        if matches!(client.chain().cluster()?, Cluster::Sandbox | Cluster::Other(_)) {
            return Ok(None);
        }
        self.require_named_program()?;
        let id = client.programs().fuin;
        let deployed = Deployed::program(&client, &id)?.ok_or_else(|| {
            let message = format!("There is no program of the upgradeable loader at {id}.");
            Error::new(Code::ProgramNotDeployed, message)
        })?;
        Ok(deployed.authority)
    }
}
