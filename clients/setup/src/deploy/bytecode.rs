//! The programs' bytecode, moved to a deployment's own ids.

use std::{fmt, fs, path::PathBuf};

use fuin_sdk::{Programs, Pubkey};
use fuin_session::{Error, Result};

/// The opcode that loads a 64-bit constant. It takes two instruction slots.
const LDDW: u8 = 0x18;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Fuin,
    Dtf,
}

/// Where the bytecode comes from.
#[derive(Clone, Debug)]
pub enum Build {
    /// What this binary's sandbox runs.
    Embedded,
    /// `fuin.so` and `dtf.so` in a folder, compiled for the default ids or for the deployment's.
    Folder(PathBuf),
}

impl Program {
    pub const ALL: [Self; 2] = [Self::Fuin, Self::Dtf];

    pub fn id(self, ids: &Programs) -> Pubkey {
        match self {
            Self::Fuin => ids.fuin,
            Self::Dtf => ids.dtf,
        }
    }

    /// The IDL of the embedded build, under `ids`.
    pub(super) fn idl(self, ids: &Programs) -> String {
        let idl = match self {
            Self::Fuin => include_str!("../../../../idl/fuin.json"),
            Self::Dtf => include_str!("../../../../idl/dtf.json"),
        };
        Self::ALL.into_iter().fold(idl.to_owned(), |idl, program| {
            idl.replace(&program.id(&Programs::default()).to_string(), &program.id(ids).to_string())
        })
    }
}

impl Build {
    /// The program as it would be compiled under `ids`.
    pub fn bytecode(&self, program: Program, ids: &Programs) -> Result<Vec<u8>> {
        let default = Programs::default();
        let mut bytecode = match self {
            Self::Embedded => {
                fuin_sandbox::bytecode(&program.id(&default)).unwrap_or_default().into()
            }
            Self::Folder(folder) => {
                let file = folder.join(format!("{program}.so"));
                fs::read(&file).map_err(|cause| Error::io(&file, cause))?
            }
        };
        for each in Program::ALL {
            relocate(&mut bytecode, &each.id(&default), &each.id(ids))?;
        }
        let id = program.id(ids);
        // `fuin` holds both ids, and `dtf` only its own.
        let is_that_program = holds_id(&bytecode, &ids.dtf)
            && holds_id(&bytecode, &ids.fuin) == (program == Program::Fuin);
        if !bytecode.starts_with(b"\x7fELF") || !is_that_program {
            return Err(Error::invalid(format!(
                "{program}.so is not that program, compiled for its default id or for {id}."
            )));
        }
        Ok(bytecode)
    }
}

/// Replaces a program id wherever the compiler puts one: whole in read-only data, and as four 64-bit
/// constants in the code. Fails if any part of it is left, so a build that holds it in some other form
/// is never deployed half moved.
pub fn relocate(bytecode: &mut [u8], from: &Pubkey, to: &Pubkey) -> Result<()> {
    if from == to {
        return Ok(());
    }
    let (old, new) = (from.as_array(), to.as_array());
    for at in 0..bytecode.len() {
        let rest = &mut bytecode[at..];
        if rest.starts_with(old) {
            rest[..new.len()].copy_from_slice(new);
        } else if let (0, Some(slots @ [LDDW, ..])) = (at % 8, rest.first_chunk_mut::<16>()) {
            let loads = |word: &[u8]| word[..4] == slots[4..8] && word[4..] == slots[12..];
            if let Some(index) = old.chunks(8).position(loads) {
                slots[4..8].copy_from_slice(&new[index * 8..][..4]);
                slots[12..].copy_from_slice(&new[index * 8 + 4..][..4]);
            }
        }
    }
    if halves(from).any(|half| holds(bytecode, half)) {
        return Err(Error::invalid(format!(
            "This build holds the id {from} in a form that cannot be moved. Compile it for {to}."
        )));
    }
    Ok(())
}

pub(super) fn holds_id(bytecode: &[u8], id: &Pubkey) -> bool {
    halves(id).all(|half| holds(bytecode, half))
}

/// The 32-bit halves of the id's four constants.
fn halves(id: &Pubkey) -> impl Iterator<Item = &[u8]> {
    id.as_array().chunks(4)
}

fn holds(bytecode: &[u8], bytes: &[u8]) -> bool {
    bytecode.windows(bytes.len()).any(|window| window == bytes)
}

impl fmt::Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Embedded => f.write_str("this binary's own build"),
            Self::Folder(folder) => write!(f, "the build in {}", folder.display()),
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Fuin => "fuin",
            Self::Dtf => "dtf",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids() -> Programs {
        let id =
            |seed: &str| Pubkey::find_program_address(&[seed.as_bytes()], &Pubkey::default()).0;
        Programs { fuin: id("fuin"), dtf: id("dtf") }
    }

    #[test]
    fn moving_the_embedded_programs_there_and_back_changes_nothing() {
        for program in Program::ALL {
            let original = Build::Embedded.bytecode(program, &Programs::default()).unwrap();
            let mut moved = Build::Embedded.bytecode(program, &ids()).unwrap();
            assert!(moved != original);
            for each in Program::ALL {
                relocate(&mut moved, &each.id(&ids()), &each.id(&Programs::default())).unwrap();
            }
            assert!(moved == original);
        }
    }

    #[test]
    fn an_id_in_another_form_is_refused() {
        let Programs { fuin: from, dtf: to } = ids();
        let mut store_of_a_half = [&[0x62, 0x0a, 0, 0], &from.as_array()[4..8]].concat();
        let refusal = relocate(&mut store_of_a_half, &from, &to).unwrap_err();
        assert!(refusal.message.contains("cannot be moved"), "{refusal}");
    }

    #[test]
    fn one_program_is_not_deployed_as_the_other() {
        let folder = tempfile::tempdir().unwrap();
        let dtf = Build::Embedded.bytecode(Program::Dtf, &Programs::default()).unwrap();
        fs::write(folder.path().join("fuin.so"), dtf).unwrap();
        let refusal = Build::Folder(folder.path().into()).bytecode(Program::Fuin, &ids());
        assert!(refusal.unwrap_err().message.starts_with("fuin.so is not that program"));
    }
}
