//! Finds an architecture, a CPU and features by their names.

use seaway_isa::{ARCHITECTURES, Architecture, Features, Machine, Settings};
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
    /// What was turned on or off.
    pub features: Features,
}

impl Target {
    /// An architecture alone.
    pub fn new(architecture: &'static Architecture) -> Self {
        Self { architecture, cpu: None, features: Features::default() }
    }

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
        cpu.map_or(Ok(Self::new(architecture)), |cpu| Self::new(architecture).with_cpu(cpu))
    }

    /// The same with a CPU, after which a colon may bring features: `gfx906:xnack-`.
    pub fn with_cpu(self, id: &str) -> Result<Self, Diagnostic> {
        let (cpu, features) = id.split_once(':').unwrap_or((id, ""));
        let cpus = (self.architecture.cpus)();
        let Some(&found) = cpus.iter().find(|known| known.eq_ignore_ascii_case(cpu)) else {
            return Err(unknown(&format!("{} has no CPU `{cpu}`", self.name()), cpu, &cpus));
        };
        Self { cpu: Some(found), ..self }.with_features(features)
    }

    /// The same with features turned on or off: `+a,-b` as in llvm-mc, or `a+:b-` as in a target id.
    pub fn with_features(mut self, list: &str) -> Result<Self, Diagnostic> {
        let names = self.architecture.features.names;
        for item in list.split([',', ':']).map(str::trim).filter(|item| !item.is_empty()) {
            let signed = |sign| item.strip_prefix(sign).or_else(|| item.strip_suffix(sign));
            let name = signed('-').or(signed('+')).unwrap_or(item);
            let Some(number) = names.iter().position(|&known| known == name) else {
                return Err(unknown(
                    &format!("{} has no feature `{name}`", self.name()),
                    name,
                    names,
                ));
            };
            self.features.set(number, signed('-').is_none());
        }
        let objection =
            (self.architecture.features.objection)(self.cpu_or_default(), self.features);
        objection.map_or(Ok(self), |message| Err(Diagnostic::error(message)))
    }

    fn name(self) -> &'static str {
        self.architecture.names[0]
    }

    /// The CPU that is assembled for.
    pub fn cpu_or_default(self) -> &'static str {
        self.cpu.unwrap_or(self.architecture.default_cpu)
    }

    /// A machine to assemble with.
    pub(crate) fn assembler(self, options: &Options) -> Box<dyn Machine> {
        let Options { position_independent, gnu, .. } = *options;
        let cpu = self.cpu_or_default();
        (self.architecture.open)(Settings {
            cpu,
            is_named: self.cpu.is_some(),
            features: self.features,
            position_independent,
            gnu,
        })
    }

    /// A machine to disassemble with.
    pub fn disassembler(self) -> Box<dyn Machine> {
        let cpu = self.cpu.unwrap_or(self.architecture.fullest_cpu);
        (self.architecture.open)(Settings {
            cpu,
            features: self.features,
            is_named: self.cpu.is_some(),
            position_independent: false,
            gnu: false,
        })
    }
}

fn unknown(message: &str, name: &str, known: &[&str]) -> Diagnostic {
    Diagnostic::error(message).with_help(match nearest_name(name, known.iter().copied()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None if known.is_empty() => "its CPU says which instructions there are".to_owned(),
        None => format!("choose from {}", known.join(", ")),
    })
}
