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

/// A change of upgrade authority that has been checked, and not yet sent.
pub struct HandOver<'a> {
    deployment: &'a Deployment,
    to: Option<Pubkey>,
    /// The programs that `to` is not yet the authority of.
    programs: Vec<Pubkey>,
    /// What a person must know first.
    pub warning: Option<String>,
}

impl Deployment {
    /// Makes `to` the upgrade authority of every program that is deployed. `None` gives it up for
    /// good. Unless `without_baskets`, refuses while `dtf` has no factory.
    pub fn hand_over(&self, to: Option<Pubkey>, without_baskets: bool) -> Result<HandOver<'_>> {
        let (wallet, mut programs, mut found) = (self.wallet.address(), Vec::new(), Vec::new());
        for program in Program::ALL {
            let id = program.id(&self.ids);
            let Some(Deployed { authority, .. }) = Deployed::program(&self.client, &id)? else {
                continue;
            };
            found.push(program);
            if authority == to {
                continue;
            }
            if authority != Some(wallet) {
                let message = format!(
                    "The upgrade authority of {program} at {id} is {}, not {wallet}.",
                    holder(authority)
                );
                return Err(Error::new(Code::NotUpgradeAuthority, message));
            }
            programs.push(id);
        }
        if found.is_empty() {
            return Err(Error::new(
                Code::ProgramNotDeployed,
                "Nothing is deployed on this cluster.",
            ));
        }
        let (dtf, factory) = (self.ids.dtf, self.client.dtf().factory_address());
        let mut warning = (!found.contains(&Program::Dtf)).then(|| {
            format!(
                "dtf is not deployed, so this wallet, or a key file for {dtf}, can still put any \
                 program there. A vault trusts that program once it lists a basket."
            )
        });
        // Anyone can send lamports to the factory's address.
        let has_factory =
            self.client.snapshot([factory])?.get(&factory).is_some_and(|it| it.owner == dtf);
        if programs.contains(&dtf) && !has_factory {
            let lack = "dtf has no factory yet, and only its upgrade authority can make one.";
            if !without_baskets {
                return Err(Error::invalid(format!(
                    "{lack} Run `fuin dtf factory init --key WALLET` first, or add --without-baskets \
                     to go on without them."
                )));
            }
            warning = Some(format!("{lack} Without it there are no baskets."));
        }
        Ok(HandOver { deployment: self, to, programs, warning })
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

impl HandOver<'_> {
    pub fn changes_anything(&self) -> bool {
        !self.programs.is_empty()
    }

    pub fn holder(&self) -> String {
        holder(self.to)
    }

    /// One transaction covers both programs.
    pub fn run(&self) -> Result<()> {
        let wallet = self.deployment.wallet.address();
        let set = |id| loader::set_upgrade_authority(id, &wallet, self.to.as_ref());
        self.deployment.send(self.programs.iter().map(set).collect(), None)
    }
}

pub(super) fn holder(authority: Option<Pubkey>) -> String {
    authority.map_or("nobody".into(), |key| key.to_string())
}

impl fmt::Display for HandOver<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let holder = self.holder();
        write!(f, "From now on {holder} can upgrade the programs. This wallet cannot undo that.")?;
        self.warning.iter().try_for_each(|warning| write!(f, "\n{warning}"))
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
