//! Assemblers and disassemblers.
//!
//! An [`Assembler`] turns text into bytes at an address, or into an ELF object. A
//! [`Disassembler`] turns bytes into instructions, with their operands as data.
//!
//! ```
//! use seaway::asm::{Assembler, Disassembler, Operand, Target};
//!
//! let target = Target::new("bpfel")?;
//! let outside = |name: &str| (name == "table").then_some(0x5000);
//! let code = Assembler::new(target).image_with("r1 = table ll; exit", 0x1000, outside)?;
//! assert_eq!(code.bytes().len(), 24);
//!
//! let first = Disassembler::new(target).decode(code.bytes(), 0x1000).unwrap();
//! assert_eq!(first.to_string(), "r1 = 20480 ll");
//! assert_eq!(first.operands()[1], Operand::Immediate(0x5000));
//! # Ok::<(), seaway::Error>(())
//! ```

mod assembler;
mod disassembler;
mod effects;
mod input;
mod listing;

pub use assembler::{Assembler, Output};
pub use disassembler::{Address, Disassembler, Instruction, Operand, Register, list_elf};
pub use effects::Effects;
pub use listing::Listing;
use seaway_isa::{ARCHITECTURES, GnuOption};
use seaway_source::Diagnostic;

use crate::Error;

/// An architecture, and perhaps one of its CPUs.
///
/// Without a CPU, an assembler takes the architecture's usual one, and a disassembler the one
/// with the most instructions.
#[derive(Clone, Copy, Debug)]
pub struct Target(seaway_asm::Target);

impl Target {
    /// The architecture of a name or a triple, such as `bpfel` or `s390x-linux-gnu`.
    pub fn new(name: &str) -> Result<Self, Error> {
        Ok(Self(seaway_asm::Target::find(name, None)?))
    }

    /// Every architecture.
    pub fn all() -> impl Iterator<Item = Self> {
        ARCHITECTURES.iter().map(|&architecture| Self(seaway_asm::Target::new(architecture)))
    }

    /// The same architecture with a CPU, by LLVM's name for it, or by a target id such as
    /// `gfx906:xnack-`.
    pub fn with_cpu(self, cpu: &str) -> Result<Self, Error> {
        Ok(Self(self.0.with_cpu(cpu)?))
    }

    /// The same with features turned on or off, as in `+wavefrontsize64,-xnack`. The names are
    /// LLVM's. Name the CPU first: it must be able to have them.
    pub fn with_features(self, features: &str) -> Result<Self, Error> {
        Ok(Self(self.0.with_features(features)?))
    }

    /// The target as one of GNU as's options for it changes it: `-march=z15`, `-Av9b`, `-EB`.
    pub fn with_gnu_option(self, option: &str) -> Result<Self, Error> {
        let problem = match (self.0.architecture.gnu_option)(option) {
            Some(GnuOption::Harmless) => return Ok(self),
            Some(GnuOption::Cpu(cpu)) => return self.with_cpu(cpu),
            Some(GnuOption::Features(later)) => {
                let features = self.0.features.and_then(later);
                return Ok(Self(seaway_asm::Target { features, ..self.0 }));
            }
            Some(GnuOption::AtLeast(cpu, name)) => {
                let mut asked = seaway_asm::Target::find(name.unwrap_or(self.name()), Some(cpu))?;
                let rank = |cpu: &Option<&str>| self.cpus().position(|known| Some(known) == *cpu);
                asked.cpu = std::cmp::max_by_key(self.0.cpu, asked.cpu, rank);
                return Ok(Self(asked));
            }
            Some(GnuOption::Target(name)) => {
                return Ok(Self(seaway_asm::Target::find(name, self.0.cpu)?));
            }
            Some(GnuOption::Unsupported(what)) => {
                format!("`{option}` asks for {what}, which is not supported")
            }
            None => format!("unknown option `{option}` for {}", self.name()),
        };
        Err(Diagnostic::error(problem).into())
    }

    /// The architecture's name.
    pub fn name(self) -> &'static str {
        self.0.architecture.names[0]
    }

    /// The CPU, if one was named.
    pub fn cpu(self) -> Option<&'static str> {
        self.0.cpu
    }

    /// The names of the architecture's features.
    pub fn features(self) -> impl Iterator<Item = &'static str> {
        self.0.architecture.features.names.iter().copied()
    }

    /// The names of the architecture's CPUs.
    pub fn cpus(self) -> impl Iterator<Item = &'static str> {
        (self.0.architecture.cpus)().into_iter()
    }
}
