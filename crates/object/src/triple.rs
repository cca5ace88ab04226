//! Which system a target triple names. Code for one system is wrong, in silence, on another.

use crate::Error;

/// A system whose object format and ABI Seaway follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    /// Linux, with the architecture's usual ABI.
    Linux,
    /// Plain ELF, with no operating system.
    Bare,
    /// AMD's runtime for computing on GPUs.
    Hsa,
}

const VENDORS: [&str; 7] = ["", "unknown", "pc", "ibm", "sun", "amd", "gaisler"];

impl System {
    /// Checks that what follows `architecture` in a triple names one of the `supported` systems,
    /// or no system at all.
    pub fn check(triple: &str, architecture: &str, supported: &[Self]) -> Result<(), Error> {
        let parts: Vec<_> = triple[architecture.len()..].split('-').skip(1).collect();
        let rest = match parts[..] {
            // Each distribution of Linux is a vendor of its own.
            [_, "linux", ..] => &parts[1..],
            [vendor, ..] if VENDORS.contains(&vendor) => &parts[1..],
            _ => &parts,
        };
        let is_bare = |part: &&str| {
            matches!(*part, "" | "unknown" | "none" | "elf") || part.starts_with("rtems")
        };
        let system = match rest {
            [] | ["" | "unknown"] => return Ok(()),
            ["linux"] | ["linux", "" | "unknown" | "gnu" | "musl" | "uclibc"] => Some(Self::Linux),
            ["amdhsa"] | ["amdhsa", "" | "unknown"] => Some(Self::Hsa),
            _ => rest.iter().all(is_bare).then_some(Self::Bare),
        };
        if system.is_some_and(|system| supported.contains(&system)) {
            return Ok(());
        }
        let spell = |system: &Self| format!("`{architecture}-{}`", system.usual_name());
        let supported = supported.iter().map(spell).collect::<Vec<_>>().join(" or ");
        Err(Error::ForeignTriple { triple: triple.to_owned(), supported })
    }

    fn usual_name(self) -> &'static str {
        match self {
            Self::Linux => "linux-gnu",
            Self::Bare => "none-elf",
            Self::Hsa => "amd-amdhsa",
        }
    }
}
