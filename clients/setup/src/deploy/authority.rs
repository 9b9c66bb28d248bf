//! Handing over the upgrade authority, and taking back the rent of uploads that were never finished.

use std::{fmt, fs};

use fuin_sdk::{Pubkey, Token, TokenAmount};
use fuin_session::{Code, Error, Key, Result};
use solana_loader_v3_interface::instruction as loader;

use super::{Deployed, Deployment, Program};

/// Buffers that the wallet may close.
pub struct Reclaimable<'a> {
    deployment: &'a Deployment,
    buffers: Vec<Pubkey>,
    pub rent: TokenAmount,
}

/// Makes `to` the upgrade authority of every program that is deployed, in one transaction. `None`
/// gives it up for good. Returns the programs that changed.
pub fn hand_over(deployment: &Deployment, to: Option<Pubkey>) -> Result<Vec<Pubkey>> {
    let (wallet, mut changed, mut found) = (deployment.wallet.address(), Vec::new(), false);
    for program in Program::ALL {
        let id = program.id(&deployment.ids);
        let Some(Deployed { authority, .. }) = Deployed::program(&deployment.client, &id)? else {
            continue;
        };
        found = true;
        match authority {
            _ if authority == to => {}
            Some(authority) if authority == wallet => changed.push(id),
            _ => {
                let holder = authority.map_or("nobody".into(), |key| key.to_string());
                let message = format!(
                    "The upgrade authority of {program} at {id} is {holder}, not {wallet}."
                );
                return Err(Error::new(Code::NotUpgradeAuthority, message));
            }
        }
    }
    if !found {
        return Err(Error::new(Code::ProgramNotDeployed, "Nothing is deployed on this cluster."));
    }
    if !changed.is_empty() {
        let set = |id| loader::set_upgrade_authority(id, &wallet, to.as_ref());
        deployment.send(changed.iter().map(set).collect(), None)?;
    }
    Ok(changed)
}

impl Deployment {
    /// What a person must know before they hand over the upgrade authority.
    pub fn loose_ends(&self) -> Result<Option<String>> {
        let (dtf, factory) = (self.ids.dtf, self.client.dtf().factory_address());
        Ok(if Deployed::program(&self.client, &dtf)?.is_none() {
            Some(format!(
                "dtf is not deployed, so this wallet, or a key file for {dtf}, can still put any \
                 program there. A vault trusts that program once it lists a basket."
            ))
        } else if self.client.snapshot([factory])?.get(&factory).is_none() {
            Some("dtf has no factory yet, and only its upgrade authority can make one. Without it there are no baskets.".into())
        } else {
            None
        })
    }

    /// This deployment's own buffers, and those whose keys Anchor left in its folder.
    pub fn reclaimable(&self) -> Result<Reclaimable<'_>> {
        let mut candidates = Vec::new();
        for program in Program::ALL {
            candidates.push(self.buffer(program)?.address);
            let bytecode = self.build.bytecode(program, &self.ids)?;
            candidates.push(self.buffer_to_propose(&bytecode)?.address);
        }
        let folder = self.folder.join("deploy");
        for file in fs::read_dir(&folder).into_iter().flatten().flatten() {
            if file.file_name().to_string_lossy().contains("buffer") {
                candidates.extend(Key::from_file(&file.path())?.map(|key| key.address()));
            }
        }
        let (mut buffers, mut lamports) = (Vec::new(), 0);
        for address in candidates {
            let found = Deployed::at(&self.client, address)?;
            if let Some(buffer) = found.filter(|it| it.authority == Some(self.wallet.address())) {
                buffers.push(address);
                lamports += buffer.lamports;
            }
        }
        Ok(Reclaimable { deployment: self, buffers, rent: Token::SOL.units(lamports) })
    }
}

impl Reclaimable<'_> {
    pub fn close(&self) -> Result<()> {
        let wallet = self.deployment.wallet.address();
        self.buffers.iter().try_for_each(|buffer| {
            self.deployment.send(vec![loader::close(buffer, &wallet, &wallet)], None)
        })
    }
}

impl fmt::Display for Reclaimable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.buffers.len() {
            0 => f.write_str("No upload was left unfinished."),
            count => write!(f, "Unfinished uploads: {count}, holding {}.", self.rent),
        }
    }
}
