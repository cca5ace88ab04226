//! Finds an architecture and a CPU by their names.

use seaway_isa::{ARCHITECTURES, Architecture, Machine, Settings};
use seaway_object::System;
use seaway_source::{Diagnostic, nearest_name};

use crate::Options;

/// An architecture, and perhaps one of its CPUs.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// The architecture.
    pub architecture: &'static Architecture,
    /// The CPU, if one was named.
    pub cpu: Option<&'static str>,
}

impl Target {
    /// The target of a name or a triple, such as `s390x-linux-gnu`.
    pub fn find(triple: &str, cpu: Option<&str>) -> Result<Self, Diagnostic> {
        let name = triple.split('-').next().unwrap_or(triple);
        let Some(architecture) = ARCHITECTURES.iter().find(|known| known.names.contains(&name))
        else {
            let names: Vec<_> = ARCHITECTURES.iter().map(|known| known.names[0]).collect();
            return Err(unknown(&format!("unknown target `{triple}`"), name, &names));
        };
        System::check(triple, name, architecture.systems)
            .map_err(|error| Diagnostic::error(error.to_string()))?;
        let cpu = cpu.map(|cpu| {
            let cpus = (architecture.cpus)();
            let found = cpus.iter().find(|known| known.eq_ignore_ascii_case(cpu)).copied();
            found.ok_or_else(|| unknown(&format!("{name} has no CPU `{cpu}`"), cpu, &cpus))
        });
        Ok(Self { architecture, cpu: cpu.transpose()? })
    }

    /// The CPU that is assembled for.
    pub fn cpu_or_default(self) -> &'static str {
        self.cpu.unwrap_or(self.architecture.default_cpu)
    }

    /// A machine to assemble with.
    pub(crate) fn assembler(self, options: &Options) -> Box<dyn Machine> {
        let Options { position_independent, gnu, .. } = *options;
        (self.architecture.open)(Settings { cpu: self.cpu_or_default(), position_independent, gnu })
    }

    /// A machine to disassemble with.
    pub fn disassembler(self) -> Box<dyn Machine> {
        let cpu = self.cpu.unwrap_or(self.architecture.fullest_cpu);
        (self.architecture.open)(Settings { cpu, position_independent: false, gnu: false })
    }
}

fn unknown(message: &str, name: &str, known: &[&str]) -> Diagnostic {
    Diagnostic::error(message).with_help(match nearest_name(name, known.iter().copied()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("choose from {}", known.join(", ")),
    })
}
