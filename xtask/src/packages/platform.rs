//! The platforms that have a binary, as npm and pip name them.

use std::env::consts::{ARCH, OS};

use anyhow::{Context, Result};

pub struct Platform {
    /// `process.platform`.
    pub os: &'static str,
    /// `process.arch`.
    pub cpu: &'static str,
    /// A wheel's tag. `GLIBC` stands for the version that the binary needs.
    wheel: &'static str,
    rust: (&'static str, &'static str),
}

#[rustfmt::skip]
pub const ALL: [Platform; 5] = [
    Platform { os: "linux", cpu: "x64", wheel: "manylinux_GLIBC_x86_64", rust: ("linux", "x86_64") },
    Platform { os: "linux", cpu: "arm64", wheel: "manylinux_GLIBC_aarch64", rust: ("linux", "aarch64") },
    Platform { os: "darwin", cpu: "x64", wheel: "macosx_10_12_x86_64", rust: ("macos", "x86_64") },
    Platform { os: "darwin", cpu: "arm64", wheel: "macosx_11_0_arm64", rust: ("macos", "aarch64") },
    Platform { os: "win32", cpu: "x64", wheel: "win_amd64", rust: ("windows", "x86_64") },
];

impl Platform {
    pub fn host() -> Result<Self> {
        let host = ALL.into_iter().find(|platform| platform.rust == (OS, ARCH));
        host.with_context(|| format!("there is no package for {OS} on {ARCH}"))
    }

    pub fn npm_name(&self) -> String {
        format!("@fuin/{}-{}", self.os, self.cpu)
    }

    pub fn wheel_tag(&self, binary: &[u8]) -> Result<String> {
        if !self.wheel.contains("GLIBC") {
            return Ok(self.wheel.into());
        }
        let minor = newest_glibc(binary).context("the binary is not linked to glibc")?;
        Ok(self.wheel.replace("GLIBC", &format!("2_{minor}")))
    }
}

/// The highest minor version among the names in the binary's string tables, such as `GLIBC_2.34`.
fn newest_glibc(binary: &[u8]) -> Option<u32> {
    let names = binary.split(|&byte| byte == 0).filter_map(|name| name.strip_prefix(b"GLIBC_2."));
    names.filter_map(|rest| str::from_utf8(rest).ok()?.split('.').next()?.parse().ok()).max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_linux_wheel_asks_for_the_newest_glibc_that_the_binary_names() {
        let strings = b"\0GLIBC_2.2.5\0GLIBC_2.34\0GLIBC_2.9\0GLIBC_PRIVATE\0";
        assert_eq!(ALL[0].wheel_tag(strings).unwrap(), "manylinux_2_34_x86_64");
        assert!(ALL[0].wheel_tag(b"static").is_err());
    }
}
