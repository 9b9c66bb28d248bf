//! Where the dashboard is, for the events and replies that send a guardian there.

use std::{
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
};

use fuin_sdk::Pubkey;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::{Url, form_urlencoded::Serializer};

use fuin_session::{Error, Result, Session, files, text::quoted};

const DEFAULT_PORT: u16 = 7420;
/// In the home. A dashboard writes `PORT.json` there, and holds `PORT.lock` while it runs.
const RUNNING: &str = "dashboards";
const VERSION: u32 = 1;

/// The config's `[dashboard]` table.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    port: Option<u16>,
    public_url: Option<String>,
}

/// Where a dashboard answers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Location {
    pub port: u16,
    /// That of a TLS proxy in front of it.
    pub public_url: Option<Url>,
}

#[derive(Serialize, Deserialize)]
struct Announcement {
    version: u32,
    cluster: String,
    location: Location,
}

impl Location {
    /// What is not given comes from the config.
    pub fn chosen(session: &Session, port: Option<u16>, public_url: Option<&str>) -> Result<Self> {
        let settings = session.config().section::<Settings>("dashboard")?;
        Ok(Self {
            port: port.or(settings.port).unwrap_or(DEFAULT_PORT),
            public_url: public_url.or(settings.public_url.as_deref()).map(public).transpose()?,
        })
    }

    /// Has this home's links lead here, for as long as the returned file is open.
    pub fn announce(&self, session: &Session) -> Result<File> {
        let folder = session.home().join(RUNNING);
        files::create_folder(&folder)?;
        for ended in announcements(session).filter(|path| !is_running(path)) {
            let _ = [ended.with_extension("lock"), ended].map(fs::remove_file);
        }
        let path = folder.join(format!("{}.json", self.port));
        let held = files::lock(&path.with_extension("lock"))?;
        let announcement =
            Announcement { version: VERSION, cluster: session.cluster(), location: self.clone() };
        files::replace(&path, &serde_json::to_vec(&announcement).map_err(Error::internal)?)?;
        Ok(held)
    }

    /// That of a dashboard that runs on the session's cluster, or else where one would start.
    fn current(session: &Session) -> Result<Self> {
        let running = announcements(session)
            .filter(|path| is_running(path))
            .filter_map(|path| serde_json::from_slice::<Announcement>(&fs::read(path).ok()?).ok())
            .filter(|it| it.version == VERSION && it.cluster == session.cluster())
            .map(|it| it.location)
            .min_by_key(|it| (it.public_url.is_none(), it.port));
        running.map_or_else(|| Self::chosen(session, None, None), Ok)
    }

    /// No link holds a token, so a model or a webhook may have it.
    fn link(&self, view: &str, pairs: &[(&str, String)]) -> String {
        let local = || format!("http://127.0.0.1:{}/", self.port);
        let page = self.public_url.as_ref().map_or_else(local, Url::to_string);
        format!("{page}#/{view}?{}", Serializer::new(String::new()).extend_pairs(pairs).finish())
    }
}

/// The form for issuing a root, filled in.
pub fn issue(session: &Session, vault: &Pubkey, grant: &Value) -> Result<String> {
    let query = [("vault", vault.to_string()), ("grant", grant.to_string())];
    Ok(Location::current(session)?.link("issue", &query))
}

/// One request, in its vault's inbox.
pub fn request(session: &Session, vault: &Pubkey, request: &Pubkey) -> Result<String> {
    let query = [("vault", vault.to_string()), ("request", request.to_string())];
    Ok(Location::current(session)?.link("inbox", &query))
}

fn public(text: &str) -> Result<Url> {
    let is_bare = |url: &Url| url.as_str() == url.origin().ascii_serialization() + "/";
    let url = Url::parse(text.trim()).ok().filter(|url| url.scheme() == "https" && is_bare(url));
    url.ok_or_else(|| {
        Error::invalid(format!(
            "{} cannot be the dashboard's public URL. Give https and a host with no path, such as \
             https://fuin.example.com.",
            quoted(text)
        ))
    })
}

fn announcements(session: &Session) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(session.home().join(RUNNING)).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|it| it == "json"))
}

fn is_running(announcement: &Path) -> bool {
    File::open(announcement.with_extension("lock"))
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}
