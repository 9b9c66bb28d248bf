use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::{Path, PathBuf},
};

use fuin_core::{
    data::{self, IdArgs, PageArgs},
    store::{self, MAX_BODY_BYTES, Passphrase},
};
use fuin_session::{Code, Error, Result, files};

use crate::{context::Context, output::table};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the master key's fingerprint, and count the records
    Status,

    /// Decrypt every record, to find damage while a good copy still exists
    Check,

    /// Encrypt and keep a text
    #[command(after_help = "Examples:
  fuin store put 'Q3 thesis' thesis.md --tag research --tag q3
  echo 'Invoice 17 is paid' | fuin store put 'Invoice 17'")]
    Put {
        label: String,
        /// A UTF-8 file of up to 1 MB [default: standard input]
        file: Option<PathBuf>,
        #[arg(long = "tag", value_name = "TAG")]
        tags: Vec<String>,
    },

    /// Decrypt a record
    Get {
        id: String,
        /// Write the exact text to a new file that only you can read
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },

    /// List records, newest first, without decrypting any
    List {
        /// List the deleted ones, which can still be restored
        #[arg(long)]
        deleted: bool,
        #[command(flatten)]
        page: Page,
    },

    /// Find records by tag, in any letter case. With no tag, show every label
    #[command(after_help = "Example:\n  fuin store search research q3")]
    Search {
        tags: Vec<String>,
        /// Match any one of the tags, instead of all
        #[arg(long)]
        any: bool,
        #[command(flatten)]
        page: Page,
    },

    /// Hide a record until it is restored or purged
    Delete { id: String },

    /// Bring back a deleted record
    Restore { id: String },

    /// Wipe every deleted record and strategy for good
    Purge,

    /// Write the master key to a file, wrapped by a passphrase
    #[command(after_help = PASSPHRASE_HELP)]
    Backup { file: PathBuf },

    /// Take the master key from a backup, or from VeilNet's master.key or wrapped key
    #[command(after_help = PASSPHRASE_HELP)]
    ImportKey {
        file: PathBuf,
        /// Replace a different key. The records are kept, and the Base payer's address changes
        #[arg(long)]
        replace: bool,
    },

    /// Move every record under a new master key, keeping the Base payer's address
    Rotate,

    /// Write a copy that holds only ciphertext, hosted users' stores included, for keeping elsewhere
    Export { file: PathBuf },

    /// Merge a copy into the store
    #[command(after_help = PASSPHRASE_HELP)]
    Import {
        file: PathBuf,
        /// The key or backup that opens the copy, if that is not a current or retired key here
        #[arg(long, value_name = "FILE")]
        key_file: Option<PathBuf>,
    },
}

const PASSPHRASE_HELP: &str =
    "A passphrase comes from FUIN_PASSPHRASE, or else the terminal, or else standard input.";

#[derive(clap::Args)]
pub struct Page {
    /// How many to show, up to 500 [default: 50]
    #[arg(long)]
    limit: Option<usize>,
    /// Where the page before ended
    #[arg(long)]
    cursor: Option<String>,
}

impl From<Page> for PageArgs {
    fn from(Page { limit, cursor }: Page) -> Self {
        Self { limit, cursor }
    }
}

impl Command {
    pub fn run(self, cx: &Context) -> Result<()> {
        let session = &cx.session;
        match self {
            Self::Status => cx.print(&store::status(session)?),
            Self::Check => cx.print(&store::check(session)?),
            Self::Put { label, file, tags } => {
                let data = read_note(cx, file.as_deref())?;
                cx.print(&data::put(session, data::StoreArgs { label, data, tags })?)
            }
            Self::Get { id, out: None } => cx.print(&data::fetch(session, IdArgs { id })?),
            Self::Get { id, out: Some(out) } => {
                let note = data::fetch(session, IdArgs { id })?;
                if !files::create(&out, note.data.as_bytes())? {
                    return Err(Error::new(Code::FileExists, format!("{out:?} already exists.")));
                }
                cx.print_as(&note.about, format!("Wrote {}.", out.display()))
            }
            Self::List { deleted, page } => {
                let list = if deleted { data::list_deleted } else { data::list };
                let page = list(session, page.into())?;
                let rows = page.records.iter();
                let rows =
                    rows.map(|it| [it.id.clone(), it.bytes.to_string(), it.created_at.clone()]);
                let text = table(["id", "bytes", "stored"], rows, "No records.");
                cx.print_as(&page, text + &page.footer())
            }
            Self::Search { tags, any, page } => {
                let args = data::SearchArgs { tags, match_all: Some(!any), page: page.into() };
                let page = data::search(session, args)?;
                let rows = page.records.iter();
                let rows =
                    rows.map(|it| [it.summary.id.clone(), it.label.clone(), it.tags.join(", ")]);
                let text = table(["id", "label", "tags"], rows, "No record matches.");
                cx.print_as(&page, text + &page.footer())
            }
            Self::Delete { id } => cx.print(&data::delete(session, IdArgs { id })?),
            Self::Restore { id } => cx.print(&data::restore(session, IdArgs { id })?),
            Self::Purge => cx.print(&store::purge(session)?),
            Self::Backup { file } => {
                cx.print(&store::back_up_key(session, &file, &passphrase(Ask::Twice)?)?)
            }
            Self::ImportKey { file, replace } => {
                cx.print(&store::import_key(session, &file, replace, || passphrase(Ask::Once))?)
            }
            Self::Rotate => cx.print(&store::rotate(session)?),
            Self::Export { file } => cx.print(&store::export(session, &file)?),
            Self::Import { file, key_file } => {
                let ask = || passphrase(Ask::Once);
                cx.print(&store::import(
                    session,
                    &file,
                    key_file.as_deref(),
                    ask,
                    fuin_strategies::paused,
                )?)
            }
        }
    }
}

fn read_note(cx: &Context, file: Option<&Path>) -> Result<String> {
    let file = file.filter(|file| *file != Path::new("-"));
    let name = file.unwrap_or(Path::new("Standard input"));
    let source: Box<dyn Read> = match file {
        Some(file) => Box::new(File::open(file).map_err(|cause| Error::io(name, cause))?),
        None => Box::new(io::stdin()),
    };
    if file.is_none() && io::stdin().is_terminal() {
        cx.output.note("Type the text, then press Enter and Ctrl-D.");
    }
    let mut bytes = Vec::new();
    let mut source = source.take(MAX_BODY_BYTES as u64 + 1);
    if source.read_to_end(&mut bytes).map_err(|cause| Error::io(name, cause))? > MAX_BODY_BYTES {
        let message = format!("A record holds at most {MAX_BODY_BYTES} bytes. Split the text.");
        return Err(Error::new(Code::RecordTooLarge, message));
    }
    String::from_utf8(bytes).map_err(|_| {
        Error::io(name, "not UTF-8 text. Save it as UTF-8, or encode binary data as base64.")
    })
}

#[derive(PartialEq)]
enum Ask {
    Once,
    Twice,
}

fn passphrase(ask: Ask) -> Result<Passphrase> {
    if let Ok(passphrase) = std::env::var("FUIN_PASSPHRASE") {
        return Ok(passphrase.into());
    }
    let unread = |cause| Error::new(Code::NoPassphrase, format!("{cause}. {PASSPHRASE_HELP}"));
    if !io::stdin().is_terminal() {
        let text = Passphrase::new(io::read_to_string(io::stdin().take(4096)).map_err(unread)?);
        let line = text.trim_start_matches('\u{feff}').lines().next();
        return Ok(line
            .ok_or_else(|| unread(io::Error::other("Nothing was piped in")))?
            .to_owned()
            .into());
    }
    let terminal = console::Term::stderr();
    let prompt = |text| {
        terminal.write_str(text).and_then(|()| terminal.read_secure_line()).map(Passphrase::new)
    };
    let passphrase = prompt("Passphrase: ").map_err(unread)?;
    if ask == Ask::Twice && prompt("Once more: ").map_err(unread)? != passphrase {
        return Err(Error::new(
            Code::WrongPassphrase,
            "The two passphrases differ. Nothing was written.",
        ));
    }
    Ok(passphrase)
}
