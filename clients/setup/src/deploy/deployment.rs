//! Which programs a wallet deploys, under which ids.

use std::{fs::File, path::PathBuf, sync::Arc};

use fuin_io::files;
use fuin_sdk::{Client, Programs, Pubkey, chain::rpc::Rpc};
use fuin_session::{Code, Error, Key, Result, Session};

use super::{Build, Deployed, Program};
use crate::choose::{store_ids, use_from_now_on};

pub struct Options {
    /// Pays, and becomes the upgrade authority.
    pub wallet: Key,
    /// Where program keys and IDLs are kept. By default `deployment` in the home, which gets no keys.
    pub folder: Option<PathBuf>,
    pub build: Build,
    /// Whether to deploy `dtf`, which only baskets need.
    pub baskets: bool,
}

pub struct Deployment {
    pub(super) session: Session,
    pub(super) client: Client,
    pub(super) rpc: Arc<Rpc>,
    pub(super) wallet: Key,
    pub(super) folder: PathBuf,
    pub(super) build: Build,
    pub(super) programs: &'static [Program],
    pub(super) ids: Programs,
    makes_key_files: bool,
    /// Held from before the cluster is read, so that no run acts on what another has since changed.
    _turn: File,
}

impl Deployment {
    /// A program keeps the id that the config names, if it is deployed there. Otherwise it takes the
    /// id of its own key.
    pub fn new(session: &Session, options: Options) -> Result<Self> {
        let Options { wallet, folder, build, baskets } = options;
        let Some(rpc) = session.rpc()? else {
            let message = "The sandbox runs its own programs. Name a cluster to deploy to.";
            return Err(Error::new(Code::WrongCluster, message));
        };
        let (client, configured) =
            (session.client()?, session.config().programs(session.network())?);
        let makes_key_files = folder.is_some();
        let folder = folder.unwrap_or_else(|| session.home().join("deployment"));
        fuin_session::files::create_folder(&folder)?;
        let mut deployment = Self {
            _turn: files::lock(&folder.join("deploy.lock"))?,
            session: session.clone(),
            programs: if baskets { &Program::ALL } else { &[Program::Fuin] },
            ids: Programs::default(),
            makes_key_files,
            folder,
            client,
            rpc,
            wallet,
            build,
        };
        deployment.ids = Programs {
            fuin: deployment.id(Program::Fuin, configured.fuin)?,
            dtf: deployment.id(Program::Dtf, configured.dtf)?,
        };
        Ok(deployment)
    }

    /// Stores these ids for this cluster.
    pub fn remember(&self) -> Result<()> {
        store_ids(&self.session, &self.ids)
    }

    /// The same, and makes this cluster what later commands use.
    pub fn select(&self) -> Result<()> {
        self.remember().and_then(|()| use_from_now_on(&self.session))
    }

    /// Whether `fuin` is on the cluster, in any build.
    pub fn exists(&self) -> Result<bool> {
        Ok(Deployed::program(&self.client, &self.ids.fuin)?.is_some())
    }

    fn id(&self, program: Program, configured: Option<Pubkey>) -> Result<Pubkey> {
        let Some(id) = configured else { return Ok(self.key(program)?.address()) };
        // An upgrade without baskets keeps the id that `fuin` knows `dtf` by, whoever has its key.
        let is_left_out = !self.programs.contains(&program) && self.is_an_upgrade()?;
        if is_left_out || Deployed::program(&self.client, &id)?.is_some() {
            return Ok(id);
        }
        let own = self.key(program)?.address();
        if own == id {
            return Ok(id);
        }
        let option = if program == Program::Fuin { "--program" } else { "--dtf-program" };
        let message = format!(
            "There is no program at {id}, where the config expects {program}, and this wallet would \
             deploy it at {own}. Correct that with `fuin use {option} ADDR`."
        );
        Err(Error::new(Code::ProgramNotDeployed, message))
    }

    fn is_an_upgrade(&self) -> Result<bool> {
        Ok(Deployed::program(&self.client, &self.client.programs().fuin)?.is_some())
    }

    /// Signs a program's first deployment. Whoever has it can deploy anything at an id that is still
    /// free, and agents read the home, so by default it is derived from the wallet and never stored.
    /// A key file is where Anchor would look for it.
    pub(super) fn key(&self, program: Program) -> Result<Key> {
        let file = self.folder.join(format!("deploy/{program}-keypair.json"));
        if !self.makes_key_files && !file.exists() {
            let seed = self.wallet.derive_secret(&format!("fuin program key: {program}"));
            return Ok(Key::from_seed(&seed));
        }
        Key::in_file_or_new(&file)
    }
}
