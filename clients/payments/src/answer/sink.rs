//! Where an answer goes as it arrives, when it is not wanted in the reply.

use std::{fs::File, io::Write, path::Path};

use fuin_io::files::{Draft, FileError};
use fuin_session::{Error, Result};

use super::Head;

pub trait Sink {
    /// The answer that follows is an earlier call's.
    fn mark_duplicate(&mut self) {}

    /// The answer that follows is not one that was bought.
    fn mark_free(&mut self) {}

    /// Returns whether it takes this answer. One that it leaves goes into the reply.
    fn begin(&mut self, head: &Head) -> Result<bool>;

    fn write(&mut self, bytes: &[u8]) -> Result<()>;

    /// The whole body has been written.
    fn finish(&mut self) -> Result<()>;
}

/// A file that is replaced only by a whole answer, and never by an error page.
pub struct FileSink<'a> {
    path: &'a Path,
    target: Option<Target<'a>>,
}

enum Target<'a> {
    Draft(Draft<'a>),
    /// A pipe or a device, which must not be replaced.
    Stream(Box<dyn Write>),
}

impl<'a> FileSink<'a> {
    /// Fails now, before anything is paid, if the file cannot be written.
    pub fn open(path: &'a Path) -> Result<Self> {
        let target = match path.metadata() {
            Ok(found) if found.is_dir() => return Err(Error::io(path, "it is a folder.")),
            Ok(found) if !found.is_file() => {
                let file = File::options().write(true).open(path).map_err(FileError::at(path))?;
                Target::Stream(Box::new(file))
            }
            _ => Target::Draft(Draft::new(path, &[])?),
        };
        Ok(Self { path, target: Some(target) })
    }

    /// A stream that is open already. Messages call it `name`.
    pub fn stream(name: &'a Path, stream: impl Write + 'static) -> Self {
        Self { path: name, target: Some(Target::Stream(Box::new(stream))) }
    }

    pub fn path(&self) -> &Path {
        self.path
    }
}

impl Sink for FileSink<'_> {
    fn begin(&mut self, head: &Head) -> Result<bool> {
        Ok(head.status < 400)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let written = match &mut self.target {
            Some(Target::Draft(draft)) => draft.write_all(bytes),
            Some(Target::Stream(stream)) => stream.write_all(bytes).and_then(|()| stream.flush()),
            None => Ok(()),
        };
        Ok(written.map_err(FileError::at(self.path))?)
    }

    fn finish(&mut self) -> Result<()> {
        match self.target.take() {
            Some(Target::Draft(draft)) => Ok(draft.replace()?),
            _ => Ok(()),
        }
    }
}
