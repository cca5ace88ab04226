//! The options of a program that Linux loads.

/// Where the kernel runs a [`BpfProgram`], which decides what its verdicts mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BpfKind {
    /// In a network driver, on each frame that arrives. 1 drops it, and 2 passes it.
    Xdp,
    /// In traffic control, on each frame that arrives or leaves. 2 drops it, and 0 passes it.
    Tc,
    /// Before a socket. The verdict is how many bytes to keep, so 0 drops the packet.
    Socket,
}

/// What becomes of a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It is dropped.
    Drop,
    /// It goes on, whole.
    Pass,
    /// What the kernel takes this result to mean.
    Number(i32),
}

/// Makes a [build](super::Build::program) of Simple for BPF into an object that libbpf, bpftool and
/// aya load. Such a program is always optimized.
///
/// ```
/// # #[cfg(feature = "simple")] {
/// use seaway::build::{BpfKind, BpfProgram, Build, Emit, Verdict};
///
/// let source = "int seen; val count = { u8[] packet -> seen++; packet[12] == 8 ? 2 : 1; };";
/// let program = BpfProgram::new(BpfKind::Xdp).on_trap(Verdict::Pass);
/// let build = Build::new(Emit::Object).target("bpfel").program(program);
/// let object = seaway::simple::Compiler::new().build("count.smp", source, &build)?;
/// assert!(object.bytes().starts_with(b"\x7fELF"));
/// # }
/// # Ok::<(), seaway::Error>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "simple"), allow(dead_code, reason = "only Simple has such programs"))]
pub struct BpfProgram {
    kind: BpfKind,
    entry: Option<String>,
    on_trap: Verdict,
    pub(super) license: String,
}

impl BpfProgram {
    /// A program that drops the packet if it traps, and whose licence is `GPL`.
    pub fn new(kind: BpfKind) -> Self {
        Self { kind, entry: None, on_trap: Verdict::Drop, license: "GPL".to_owned() }
    }

    /// Names the function that the kernel calls, which is needed if several take a packet.
    pub fn entry(self, name: impl Into<String>) -> Self {
        Self { entry: Some(name.into()), ..self }
    }

    /// Sets the verdict for a trap, such as a read past the packet's end.
    pub fn on_trap(self, verdict: Verdict) -> Self {
        Self { on_trap: verdict, ..self }
    }

    /// Sets the licence that the kernel is told. Tracing needs one that it counts as the GPL.
    pub fn license(self, name: impl Into<String>) -> Self {
        Self { license: name.into(), ..self }
    }
}

#[cfg(feature = "simple")]
impl BpfProgram {
    pub(crate) fn interface(&self) -> seaway_simple::Interface {
        seaway_simple::Interface::Kernel { entry: self.entry.clone() }
    }

    pub(crate) fn with_state(
        &self,
        variables: Vec<seaway_ir::Described>,
        sources: &[seaway_source::SourceFile<'_>],
    ) -> seaway_codegen::KernelProgram {
        use seaway_codegen::Hook;

        let (hook, drop, pass) = match self.kind {
            BpfKind::Xdp => (Hook::Xdp, 1, 2),
            BpfKind::Tc => (Hook::Tc, 2, 0),
            BpfKind::Socket => (Hook::Socket, 0, -1),
        };
        seaway_codegen::KernelProgram {
            hook,
            trap_verdict: match self.on_trap {
                Verdict::Drop => drop,
                Verdict::Pass => pass,
                Verdict::Number(number) => number,
            },
            license: self.license.clone(),
            variables,
            sources: sources.iter().map(|source| source.text().to_owned()).collect(),
        }
    }
}
