//! Which programs a wallet deploys, under which ids.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use fuin_sdk::{Client, Programs, Pubkey, chain::rpc::Rpc};
use fuin_session::{Code, Error, Key, Result, Session};

use super::{Build, Deployed, Program};
use crate::choose::use_with;

pub struct Options {
    /// Pays, and becomes the upgrade authority.
    pub wallet: Key,
    /// Where the program keys and IDLs are kept. By default, `deployment` in the home.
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
}

impl Deployment {
    /// A program keeps the id that the config names, if it is deployed there. Otherwise it takes the
    /// id of its key in the folder, which is made if there is none.
    pub fn new(session: &Session, options: Options) -> Result<Self> {
        let Options { wallet, folder, build, baskets } = options;
        let Some(rpc) = session.rpc()? else {
            let message = "The sandbox runs its own programs. Name a cluster to deploy to.";
            return Err(Error::new(Code::WrongCluster, message));
        };
        let (client, configured) =
            (session.client()?, session.config().programs(session.network())?);
        let mut deployment = Self {
            session: session.clone(),
            folder: folder.unwrap_or_else(|| default_folder(session)),
            programs: if baskets { &Program::ALL } else { &[Program::Fuin] },
            ids: Programs::default(),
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

    /// Makes this cluster and these ids what later commands use.
    pub fn remember(&self) -> Result<()> {
        use_with(&self.session, Program::ALL.map(|program| Some(program.id(&self.ids))))
    }

    /// Whether `fuin` is on the cluster, in any build.
    pub fn exists(&self) -> Result<bool> {
        Ok(Deployed::program(&self.client, &self.ids.fuin)?.is_some())
    }

    fn id(&self, program: Program, configured: Option<Pubkey>) -> Result<Pubkey> {
        match configured {
            Some(id) if Deployed::program(&self.client, &id)?.is_some() => Ok(id),
            _ => Ok(self.key(program)?.address()),
        }
    }

    /// Signs a program's first deployment, and nothing after it. Anchor looks for it in the same place.
    pub(super) fn key(&self, program: Program) -> Result<Key> {
        Key::in_file_or_new(&key_file(&self.folder, program))
    }
}

/// The id that this home deploys `fuin` at, once it has made one.
pub(crate) fn own_id(session: &Session) -> Result<Option<Pubkey>> {
    let key = Key::from_file(&key_file(&default_folder(session), Program::Fuin))?;
    Ok(key.map(|key| key.address()))
}

fn default_folder(session: &Session) -> PathBuf {
    session.home().join("deployment")
}

fn key_file(folder: &Path, program: Program) -> PathBuf {
    folder.join(format!("deploy/{program}-keypair.json"))
}
