//! The options of `seaway build` for a program that Linux loads.

use clap::{Args, ValueEnum};
use seaway::build::{BpfKind, BpfProgram, Verdict};

#[derive(Args)]
pub struct Kernel {
    /// Make a BPF program of this kind, for libbpf, bpftool or aya to load
    #[arg(long, value_enum, value_name = "KIND", conflicts_with = "lib")]
    program: Option<Kind>,
    /// The function that takes each packet [default: the only one that can]
    #[arg(long, requires = "program", value_name = "NAME")]
    entry: Option<String>,
    /// The verdict for a trap: `drop`, `pass` or a number [default: drop]
    #[arg(long, requires = "program", value_name = "VERDICT", value_parser = verdict, allow_negative_numbers = true)]
    on_trap: Option<Verdict>,
    /// The licence that the kernel is told [default: GPL]
    #[arg(long, alias = "licence", requires = "program", value_name = "NAME")]
    license: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// For a network driver
    Xdp,
    /// For traffic control
    Tc,
    /// A socket's filter
    Socket,
}

impl Kernel {
    pub fn program(&self) -> Option<BpfProgram> {
        let mut program = BpfProgram::new(match self.program? {
            Kind::Xdp => BpfKind::Xdp,
            Kind::Tc => BpfKind::Tc,
            Kind::Socket => BpfKind::Socket,
        });
        if let Some(name) = &self.entry {
            program = program.entry(name);
        }
        if let Some(verdict) = self.on_trap {
            program = program.on_trap(verdict);
        }
        if let Some(name) = &self.license {
            program = program.license(name);
        }
        Some(program)
    }
}

fn verdict(text: &str) -> Result<Verdict, &'static str> {
    match text {
        "drop" => Ok(Verdict::Drop),
        "pass" => Ok(Verdict::Pass),
        _ => text
            .parse()
            .map(Verdict::Number)
            .map_err(|_| "expected `drop`, `pass` or a number of 32 bits"),
    }
}
