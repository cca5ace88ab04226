//! The targets and their CPUs, by name.

use std::sync::Arc;

use seaway_ir::{Module, OptLevel};
use seaway_object::{Endian, System};
use seaway_opt::Machine;

use crate::aarch64::AArch64;
use crate::backend::Backend;
use crate::bpf::{Bpf, KernelProgram};
use crate::riscv::RiscV;
use crate::s390x::SystemZ;
use crate::sparc::Sparc;
use crate::x86_64::X86;
use crate::{Error, Options, Output};

/// One architecture.
struct Row {
    name: &'static str,
    /// Other names, and other first parts of triples.
    aliases: &'static [&'static str],
    /// The prefix of the GNU tools for it on Linux.
    triple: Option<&'static str>,
    /// The baseline first.
    cpus: &'static [&'static str],
    /// The backend for the CPU at a place in that list.
    backend: fn(usize) -> Arc<dyn Compile>,
    /// If code for it can be run from memory: the place of the best CPU that this process has.
    host_cpu: Option<fn() -> usize>,
}

static ROWS: &[Row] = &[
    Row {
        name: "x86_64",
        aliases: &["x86-64", "amd64"],
        triple: Some("x86_64-linux-gnu"),
        cpus: &["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"],
        backend: |cpu| Arc::new(X86::new(cpu >= 2)),
        host_cpu: Some(|| if X86::host_has_avx2() { 2 } else { 0 }),
    },
    Row {
        name: "aarch64",
        aliases: &["arm64"],
        triple: Some("aarch64-linux-gnu"),
        cpus: &["generic"],
        backend: |_| Arc::new(AArch64::new()),
        host_cpu: Some(|| 0),
    },
    Row {
        name: "riscv64",
        aliases: &["riscv64gc", "rv64"],
        triple: Some("riscv64-linux-gnu"),
        cpus: &["rv64gc", "rv64gcb", "rv64gc_zba_zbb_zbs"],
        backend: |cpu| Arc::new(RiscV::new(cpu > 0)),
        host_cpu: None,
    },
    Row {
        name: "s390x",
        aliases: &["systemz"],
        triple: Some("s390x-linux-gnu"),
        cpus: &["z196", "zEC12", "z13", "z14", "z15", "z16", "z17"],
        backend: |_| Arc::new(SystemZ::new()),
        host_cpu: None,
    },
    Row {
        name: "sparcv9",
        aliases: &["sparc64"],
        triple: Some("sparc64-linux-gnu"),
        cpus: &["v9", "ultrasparc", "ultrasparc3", "niagara", "niagara2", "niagara3", "niagara4"],
        backend: |_| Arc::new(Sparc::new()),
        host_cpu: None,
    },
    Row {
        name: "bpfel",
        aliases: &["bpf"],
        triple: None,
        cpus: &["v3", "v4"],
        backend: |cpu| Arc::new(Bpf::new(Endian::Little, cpu > 0)),
        host_cpu: None,
    },
    Row {
        name: "bpfeb",
        aliases: &[],
        triple: None,
        cpus: &["v3", "v4"],
        backend: |cpu| Arc::new(Bpf::new(Endian::Big, cpu > 0)),
        host_cpu: None,
    },
];

/// A [`Backend`] whose type has been forgotten.
trait Compile: Send + Sync {
    fn abilities(&self) -> Machine;
    fn optimize(&self, module: &mut Module, level: OptLevel) -> Result<(), Error>;
    fn compile(&self, module: Module, options: &Options) -> Result<Output, Error>;
}

impl<B: Backend + Send> Compile for B {
    fn abilities(&self) -> Machine {
        self.machine()
    }

    fn optimize(&self, module: &mut Module, level: OptLevel) -> Result<(), Error> {
        crate::compile::optimize(self, module, level)
    }

    fn compile(&self, module: Module, options: &Options) -> Result<Output, Error> {
        crate::compile::compile(self, module, options)
    }
}

/// An architecture and a CPU that code can be generated for.
#[derive(Clone)]
pub struct Target {
    row: &'static Row,
    backend: Arc<dyn Compile>,
}

impl Target {
    /// The target of a name or a triple, or `host`. Without a CPU it is the baseline; the CPU
    /// `native` is this machine's.
    pub fn new(name: &str, cpu: Option<&str>) -> Result<Self, Error> {
        let wanted = if name == "host" { std::env::consts::ARCH } else { name };
        let is_named = |known: &&str| {
            wanted.strip_prefix(known).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
        };
        let named = |row: &'static Row| {
            Some((row, row.aliases.iter().copied().chain([row.name]).find(is_named)?))
        };
        let (row, architecture) = ROWS.iter().find_map(named).ok_or_else(|| {
            let known: Vec<_> = ROWS.iter().map(|row| row.name).collect();
            Error::UnknownTarget { name: wanted.to_owned(), known: known.join(", ") }
        })?;
        let systems: &[_] =
            if row.triple.is_some() { &[System::Linux] } else { &[System::Bare, System::Linux] };
        System::check(wanted, architecture, systems)?;
        let cpu = match (cpu, row.host_cpu) {
            (None, _) => 0,
            (Some("native"), Some(best)) if row.name == std::env::consts::ARCH => best(),
            (Some(cpu), _) => {
                (row.cpus.iter().position(|&known| known == cpu)).ok_or_else(|| {
                    Error::UnknownCpu { name: cpu.to_owned(), known: row.cpus.join(", ") }
                })?
            }
        };
        Ok(Self { row, backend: (row.backend)(cpu) })
    }

    /// Whether Linux loads programs for this architecture into itself.
    pub fn runs_in_kernel(&self) -> bool {
        self.row.name.starts_with("bpf")
    }

    /// Such a target, for a module whose one exported function Linux is to call with packets.
    pub fn in_kernel(&self, program: KernelProgram) -> Self {
        let endian = if self.machine().is_big_endian { Endian::Big } else { Endian::Little };
        Self { row: self.row, backend: Arc::new(Bpf::in_kernel(endian, program)) }
    }

    /// The usual name of the architecture.
    pub fn name(&self) -> &'static str {
        self.row.name
    }

    /// Whether this process runs on the architecture.
    pub fn is_host(&self) -> bool {
        cfg!(target_os = "linux") && self.row.name == std::env::consts::ARCH
    }

    /// The prefix of the GNU tools for the target, if it runs Linux programs.
    pub fn triple(&self) -> Option<&'static str> {
        self.row.triple
    }

    /// What the optimizer may count on.
    pub fn machine(&self) -> Machine {
        self.backend.abilities()
    }

    /// The first half of [`compile`](Self::compile), for a caller that wants to see the graphs.
    pub fn optimize(&self, module: &mut Module, level: OptLevel) -> Result<(), Error> {
        self.backend.optimize(module, level)
    }

    /// Takes a front end's module all the way to an object.
    pub fn compile(&self, module: Module, options: &Options) -> Result<Output, Error> {
        self.backend.compile(module, options)
    }
}
