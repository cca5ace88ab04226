//! The GPUs, and the instruction sets that they share.

/// An instruction set, named for its first GPU. The order is that of the table's columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Set {
    Gfx600,
    Gfx700,
    Gfx803,
    Gfx900,
    Gfx906,
    Gfx90a,
    Gfx942,
    Gfx1030,
    Gfx1100,
    Gfx1200,
}

impl Set {
    pub const COUNT: usize = Self::Gfx1200 as usize + 1;

    #[inline]
    pub fn generation(self) -> u8 {
        [6, 7, 8, 9, 9, 9, 9, 10, 11, 12][self as usize]
    }

    /// CDNA has accumulation registers, and aligns ranges of vector registers.
    #[inline]
    pub fn is_cdna(self) -> bool {
        matches!(self, Self::Gfx90a | Self::Gfx942)
    }

    /// RDNA has 32 lanes, so that a mask fits one register.
    #[inline]
    pub fn is_rdna(self) -> bool {
        self >= Self::Gfx1030
    }

    /// Whether a 16-bit operand may name half a register, as in `v1.h`.
    pub fn names_halves(self) -> bool {
        self == Self::Gfx1100
    }

    /// How many numbered scalar registers there are.
    #[inline]
    pub fn scalar_registers(self) -> u16 {
        match self.generation() {
            ..8 => 104,
            8 | 9 => 102,
            _ => 106,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Gpu {
    pub name: &'static str,
    pub set: Set,
    /// `e_flags`: its number, and what it says of the features below.
    pub flags: u32,
}

/// A feature that code may need to be on or off, by the place of its two bits in `e_flags`.
#[derive(Clone, Copy)]
pub enum Feature {
    Xnack = 8,
    Sramecc = 10,
}

const XNACK: u32 = Gpu::EITHER << Feature::Xnack as u32;
const SRAMECC: u32 = Gpu::EITHER << Feature::Sramecc as u32;

const fn gpu(name: &'static str, set: Set, flags: u32) -> Gpu {
    Gpu { name, set, flags }
}

/// The first of each instruction set is the one that it is named for.
pub static GPUS: &[Gpu] = &[
    gpu("gfx600", Set::Gfx600, 0x20),
    gpu("gfx601", Set::Gfx600, 0x21),
    gpu("gfx602", Set::Gfx600, 0x3a),
    gpu("gfx700", Set::Gfx700, 0x22),
    gpu("gfx701", Set::Gfx700, 0x23),
    gpu("gfx702", Set::Gfx700, 0x24),
    gpu("gfx703", Set::Gfx700, 0x25),
    gpu("gfx704", Set::Gfx700, 0x26),
    gpu("gfx705", Set::Gfx700, 0x3b),
    gpu("gfx803", Set::Gfx803, 0x2a),
    gpu("gfx801", Set::Gfx803, 0x28 | XNACK),
    gpu("gfx802", Set::Gfx803, 0x29),
    gpu("gfx805", Set::Gfx803, 0x3c),
    gpu("gfx900", Set::Gfx900, 0x2c | XNACK),
    gpu("gfx902", Set::Gfx900, 0x2d | XNACK),
    gpu("gfx909", Set::Gfx900, 0x31 | XNACK),
    gpu("gfx90c", Set::Gfx900, 0x32 | XNACK),
    gpu("gfx906", Set::Gfx906, 0x2f | XNACK | SRAMECC),
    gpu("gfx90a", Set::Gfx90a, 0x3f | XNACK | SRAMECC),
    gpu("gfx942", Set::Gfx942, 0x4c | XNACK | SRAMECC),
    gpu("gfx1030", Set::Gfx1030, 0x36),
    gpu("gfx1031", Set::Gfx1030, 0x37),
    gpu("gfx1032", Set::Gfx1030, 0x38),
    gpu("gfx1033", Set::Gfx1030, 0x39),
    gpu("gfx1034", Set::Gfx1030, 0x3e),
    gpu("gfx1035", Set::Gfx1030, 0x3d),
    gpu("gfx1036", Set::Gfx1030, 0x45),
    gpu("gfx1100", Set::Gfx1100, 0x41),
    gpu("gfx1101", Set::Gfx1100, 0x46),
    gpu("gfx1102", Set::Gfx1100, 0x47),
    gpu("gfx1103", Set::Gfx1100, 0x44),
    gpu("gfx1200", Set::Gfx1200, 0x48),
    gpu("gfx1201", Set::Gfx1200, 0x4e),
];

impl Gpu {
    // The states of a feature. It is 0 on a GPU that lacks it.
    pub const EITHER: u32 = 1;
    pub const OFF: u32 = 2;
    pub const ON: u32 = 3;

    pub fn named(name: &str) -> Option<Self> {
        GPUS.iter().find(|gpu| gpu.name == name).copied()
    }

    pub fn with_flags(flags: u32) -> Option<Self> {
        GPUS.iter().find(|gpu| gpu.flags as u8 == flags as u8).copied()
    }

    pub fn state(&self, feature: Feature) -> u32 {
        self.flags >> feature as u32 & 3
    }

    pub fn set_state(&mut self, feature: Feature, state: u32) {
        self.flags = self.flags & !(3 << feature as u32) | state << feature as u32;
    }

    /// Whether memory faults may be replayed, for which `xnack_mask` is kept.
    pub fn may_replay(&self) -> bool {
        matches!(self.state(Feature::Xnack), Self::EITHER | Self::ON)
    }

    /// Two GPUs start a wave properly only if it asks for this many scalar registers.
    pub fn fixed_scalar_registers(&self) -> Option<i64> {
        matches!(self.name, "gfx802" | "gfx805").then_some(96)
    }
}
