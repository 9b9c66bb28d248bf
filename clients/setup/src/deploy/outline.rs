//! What a deployment would do and cost, and doing it.

use std::{
    fmt,
    path::PathBuf,
    thread::sleep,
    time::{Duration, Instant},
};

use fuin_io::files;
use fuin_sdk::{Instruction, Plan, Pubkey, Signer, Token, TokenAmount, chain::Cluster};
use fuin_session::{Code, Error, Result, loader::LOADER};
use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};
use solana_loader_v3_interface::{
    instruction::{self as loader, MINIMUM_EXTEND_PROGRAM_BYTES},
    state::UpgradeableLoaderState as State,
};
use solana_system_interface::instruction as system;

use super::{
    Build, Deployed, Deployment, Features, Program,
    authority::holder,
    bytecode::holds_id,
    upload::{Buffer, CHUNK_BYTES, open_account},
};

/// A signature, and a write's priority fee at up to ten times the default cap.
const LAMPORTS_PER_WRITE: u64 = 8_000;
/// The few transactions around the writes.
const OTHER_FEES: u64 = 200_000;
const SLOT: Duration = Duration::from_millis(400);
/// A local validator may make blocks only when it has transactions.
const SLOT_PATIENCE: Duration = Duration::from_secs(10);

pub struct Outline<'a> {
    deployment: &'a Deployment,
    steps: Vec<Step>,
    features: Features,
    /// Stays in the programs' accounts.
    pub rent: TokenAmount,
    /// Goes with the buffers that another authority is given.
    given_away: TokenAmount,
    /// What unfinished uploads hold already.
    uploaded: TokenAmount,
    pub fees: TokenAmount,
    /// The most that the wallet is short of at any moment, its own rent included.
    pub needed: TokenAmount,
    pub balance: TokenAmount,
}

struct Step {
    program: Program,
    id: Pubkey,
    bytecode: Vec<u8>,
    buffer: Buffer,
    /// The bytes that the program's account must grow by first.
    growth: u32,
    change: Change,
    /// The upgrade authority once the step is done.
    authority: Option<Pubkey>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Unchanged,
    Deployed,
    Upgraded,
    /// Another key is the upgrade authority, so it is given the filled buffer to upgrade from.
    #[serde(serialize_with = "proposed", untagged)]
    Proposed(Pubkey),
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub programs: Vec<Outcome>,
    pub folder: PathBuf,
    /// Only the binary's own build comes with them.
    pub idls: Option<PathBuf>,
}

#[derive(Debug, Serialize)]
pub struct Outcome {
    pub name: String,
    pub address: String,
    pub change: Change,
    /// Who can replace it, or "nobody".
    pub authority: String,
    /// For a proposed upgrade.
    pub buffer: Option<String>,
}

impl Deployment {
    /// Reads the cluster, and sends nothing.
    pub fn outline(&self) -> Result<Outline<'_>> {
        let (features, wallet) = (Features::of(&self.client)?, self.wallet.address());
        if !features.sbpf_v3 {
            let message = "This cluster has not activated SBPF v3, so it cannot run the programs.";
            return Err(Error::new(Code::WrongCluster, message));
        }
        let accounts = self.client.snapshot([wallet])?;
        let rent_of = |bytes| accounts.rent.minimum_balance(bytes);
        let (mut steps, mut rent, mut fees, mut lent, mut uploaded) = (Vec::new(), 0, 0, 0, 0);
        let mut given_away = 0;
        for &program in self.programs {
            let (step, current) = self.step(program)?;
            let length = step.bytecode.len();
            if step.change != Change::Unchanged {
                fees += length.div_ceil(CHUNK_BYTES) as u64 * LAMPORTS_PER_WRITE + OTHER_FEES;
                uploaded +=
                    Deployed::at(&self.client, step.buffer.address)?.map_or(0, |it| it.lamports);
            }
            let buffer = rent_of(State::size_of_buffer(length));
            match (step.change, current) {
                (Change::Unchanged, _) => {}
                // The buffer's rent moves into the new program's account.
                (_, None) => {
                    rent += rent_of(State::size_of_programdata(length))
                        + rent_of(State::size_of_program());
                }
                (change, Some(current)) => {
                    let size =
                        State::size_of_programdata(current.bytes.len() + step.growth as usize);
                    rent += rent_of(size).saturating_sub(current.lamports);
                    match change {
                        Change::Upgraded => lent = buffer.max(lent),
                        _ => given_away += buffer,
                    }
                }
            }
            steps.push(step);
        }
        let needed = if fees == 0 { 0 } else { rent + fees + lent + given_away + rent_of(0) };
        let balance = accounts.get(&wallet).map_or(0, |account| account.lamports);
        let needed = needed.saturating_sub(uploaded);
        let [rent, given_away, uploaded, fees, needed, balance] =
            [rent, given_away, uploaded, fees, needed, balance].map(|it| Token::SOL.units(it));
        Ok(Outline {
            deployment: self,
            steps,
            features,
            rent,
            given_away,
            uploaded,
            fees,
            needed,
            balance,
        })
    }

    fn step(&self, program: Program) -> Result<(Step, Option<Deployed>)> {
        let (id, wallet) = (program.id(&self.ids), self.wallet.address());
        let bytecode = self.build.bytecode(program, &self.ids)?;
        let current = Deployed::program(&self.client, &id)?;
        if program == Program::Fuin
            && current.as_ref().is_some_and(|it| !holds_id(&it.bytes, &self.ids.dtf))
        {
            return Err(Error::invalid(format!(
                "fuin at {id} was built for another dtf than {}, and an upgrade would cut it off from \
                 its baskets. Name that one with `fuin use --dtf-program ADDR`.",
                self.ids.dtf
            )));
        }
        let change = match &current {
            None => Change::Deployed,
            Some(current) if current.holds(&bytecode) => Change::Unchanged,
            Some(Deployed { authority: Some(key), .. }) if *key == wallet => Change::Upgraded,
            Some(Deployed { authority: Some(key), .. }) => Change::Proposed(*key),
            Some(Deployed { authority: None, .. }) => {
                let message =
                    format!("{program} at {id} has no upgrade authority, so it cannot change.");
                return Err(Error::new(Code::NotUpgradeAuthority, message));
            }
        };
        let buffer = match change {
            Change::Proposed(_) => self.buffer_to_propose(&bytecode)?,
            _ => self.buffer(program)?,
        };
        let growth =
            match current.as_ref().map_or(0, |it| bytecode.len().saturating_sub(it.bytes.len())) {
                0 => 0,
                bytes => MINIMUM_EXTEND_PROGRAM_BYTES.max(bytes as u32),
            };
        let authority = current.as_ref().map_or(Some(wallet), |it| it.authority);
        Ok((Step { program, id, bytecode, buffer, growth, change, authority }, current))
    }

    pub(super) fn buffer(&self, program: Program) -> Result<Buffer> {
        Buffer::new(&self.wallet.address(), &program.id(&self.ids).to_string())
    }

    /// A buffer that was handed over cannot be written again, so each build gets its own.
    pub(super) fn buffer_to_propose(&self, bytecode: &[u8]) -> Result<Buffer> {
        Buffer::new(&self.wallet.address(), &hex::encode(Sha256::digest(bytecode)))
    }

    pub(super) fn send(
        &self,
        instructions: Vec<Instruction>,
        also: Option<&dyn Signer>,
    ) -> Result<()> {
        let signers: Vec<_> = [self.wallet.signer()].into_iter().chain(also).collect();
        Ok(self
            .client
            .execute(&Plan::new(self.wallet.address(), instructions), &signers)
            .map(drop)?)
    }

    /// A program cannot be called in the slot in which it was deployed or upgraded.
    fn await_next_slot(&self) -> Result<()> {
        let slot = || self.rpc.call::<u64>("getSlot", json!([{ "commitment": "confirmed" }]));
        let (landed, started) = (slot()?, Instant::now());
        while slot()? <= landed && started.elapsed() < SLOT_PATIENCE {
            sleep(SLOT);
        }
        Ok(())
    }

    fn take(&self, step: &Step) -> Result<()> {
        let Step { program, id, bytecode, buffer, growth, change, .. } = step;
        let (wallet, address) = (self.wallet.address(), &buffer.address);
        // A program cannot be upgraded in the slot in which it grew, so this comes before the upload.
        if *growth > 0 {
            self.send(vec![loader::extend_program(id, Some(&wallet), *growth)], None)?;
        }
        let fill = || {
            buffer.fill(&self.client, &self.rpc, &self.wallet, bytecode, |done, total| {
                self.session.progress(
                    done as u64,
                    Some(total as u64),
                    format!("Uploading {program}"),
                );
            })
        };
        match change {
            Change::Unchanged => Ok(()),
            Change::Deployed => {
                fill()?;
                let rent = self.client.snapshot([])?.rent.minimum_balance(State::size_of_program());
                let deploy = loader::deploy_with_max_program_len(
                    &wallet,
                    id,
                    address,
                    &wallet,
                    rent,
                    bytecode.len(),
                );
                let (mut deploy, size) =
                    (deploy.map_err(Error::internal)?, State::size_of_program());
                let claim = [system::allocate(id, size as u64), system::assign(id, &LOADER)];
                deploy.splice(..1, open_account(&self.client, &wallet, id, rent, claim)?);
                self.send(deploy, Some(self.key(*program)?.signer()))
            }
            Change::Upgraded => {
                fill()?;
                self.send(vec![loader::upgrade(id, address, &wallet, &wallet)], None)
            }
            Change::Proposed(authority) => {
                fill()?;
                if Deployed::at(&self.client, *address)?
                    .is_some_and(|it| it.authority == Some(*authority))
                {
                    return Ok(());
                }
                self.send(vec![loader::set_buffer_authority(address, &wallet, authority)], None)
            }
        }
    }
}

impl Outline<'_> {
    pub fn changes_anything(&self) -> bool {
        self.steps.iter().any(|step| step.change != Change::Unchanged)
    }

    /// Refuses a wallet that would run dry part of the way through.
    pub fn require_funds(&self) -> Result<()> {
        let Self { needed, balance, deployment, .. } = self;
        if balance.units >= needed.units {
            return Ok(());
        }
        let wallet = deployment.wallet.address();
        let message = format!(
            "The wallet {wallet} has {balance}, and this needs {needed}. Nothing was sent."
        );
        Err(Error::new(Code::InsufficientFunds, message))
    }

    pub fn run(self) -> Result<Report> {
        self.require_funds()?;
        let Deployment { folder, build, ids, .. } = self.deployment;
        let mut programs = Vec::new();
        for step in &self.steps {
            self.deployment.take(step)?;
            let Step { program, id, buffer, change, .. } = step;
            if matches!(build, Build::Embedded) {
                files::replace(
                    &folder.join(format!("idl/{program}.json")),
                    program.idl(ids).as_bytes(),
                )?;
            }
            let buffer = matches!(change, Change::Proposed(_)).then(|| buffer.address.to_string());
            programs.push(Outcome {
                name: program.to_string(),
                address: id.to_string(),
                change: *change,
                authority: holder(step.authority),
                buffer,
            });
        }
        if self.steps.iter().any(|it| matches!(it.change, Change::Deployed | Change::Upgraded)) {
            self.deployment.await_next_slot()?;
        }
        let idls = matches!(build, Build::Embedded).then(|| folder.join("idl"));
        Ok(Report { programs, folder: folder.clone(), idls })
    }
}

fn proposed<S: serde::Serializer>(_authority: &Pubkey, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str("proposed")
}

impl fmt::Display for Outline<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { deployment, steps, features, rent, given_away, uploaded, fees, needed, balance } =
            self;
        let build = &deployment.build;
        for Step { program, id, change, bytecode, .. } in steps {
            match change {
                Change::Unchanged => writeln!(f, "{program} at {id} is this build already."),
                Change::Deployed => writeln!(f, "This deploys {program} at {id}, from {build}."),
                Change::Upgraded => writeln!(f, "This replaces {program} at {id} with {build}."),
                Change::Proposed(authority) => writeln!(
                    f,
                    "Only {authority} can upgrade {program} at {id}. This uploads the build, and \
                     gives that key the buffer and its rent."
                ),
            }?;
            if *change != Change::Unchanged {
                writeln!(
                    f,
                    "Under these ids its SHA-256 is {}.",
                    hex::encode(Sha256::digest(bytecode))
                )?;
            }
        }
        write!(
            f,
            "It costs {rent} in rent and up to {fees} in fees. The wallet {} needs {needed} while \
             it runs, and has {balance}.",
            deployment.wallet.address()
        )?;
        if given_away.units > 0 {
            write!(
                f,
                "\nA further {given_away} of rent goes with the upload, and this wallet cannot take it back."
            )?;
        }
        if uploaded.units > 0 {
            write!(f, "\nAn earlier upload has paid {uploaded} of that.")?;
        }
        if steps.iter().any(|step| step.change == Change::Deployed) {
            f.write_str("\nThat wallet becomes the upgrade authority, which can replace the program and empty every vault.")?;
        }
        if matches!(build, Build::Embedded)
            && deployment.client.chain().cluster() == Ok(Cluster::Mainnet)
        {
            f.write_str("\nThat build is from stock Rust. For mainnet, prefer one from Solana's platform-tools, with --from.")?;
        }
        write!(f, "\nLater commands will use {}.", deployment.session.cluster())?;
        if !features.p_token {
            f.write_str("\nThis cluster does not run p-token, so swaps into SOL will be refused.")?;
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Outcome { name, address, change, authority, buffer } in &self.programs {
            match change {
                Change::Unchanged => writeln!(
                    f,
                    "{name} at {address} is this build already, and {authority} can replace it."
                ),
                Change::Deployed => writeln!(f, "Deployed {name} at {address}."),
                Change::Upgraded => writeln!(f, "Upgraded {name} at {address}."),
                Change::Proposed(_) => writeln!(
                    f,
                    "{name} at {address} is unchanged until {authority} upgrades it from the buffer {}.",
                    buffer.as_deref().unwrap_or_default()
                ),
            }?;
        }
        self.idls.iter().try_for_each(|idls| write!(f, "The IDLs are in {}.", idls.display()))
    }
}
