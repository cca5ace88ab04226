//! The GPUs, the instruction sets that they share, and the modes that features choose.

use super::table::{Instruction, Notes};
use crate::{FeatureList, Features};

/// An instruction set, named for its first GPU. The order is that of the table's columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Set {
    Gfx600,
    Gfx700,
    Gfx803,
    Gfx900,
    Gfx906,
    Gfx908,
    Gfx90a,
    Gfx942,
    Gfx950,
    Gfx1010,
    Gfx1030,
    Gfx1100,
    Gfx1150,
    Gfx1200,
}

impl Set {
    pub const COUNT: usize = Self::Gfx1200 as usize + 1;

    #[inline]
    pub fn generation(self) -> u8 {
        [6, 7, 8, 9, 9, 9, 9, 9, 9, 10, 10, 11, 11, 12][self as usize]
    }

    /// From its second version on, CDNA keeps any data in accumulation registers, and aligns
    /// ranges of vector registers. The first, gfx908, is gfx906 with matrices.
    #[inline]
    pub fn is_cdna(self) -> bool {
        matches!(self, Self::Gfx90a | Self::Gfx942 | Self::Gfx950)
    }

    /// The third version has its own cache policies and scratch memory, as has the fourth.
    pub fn is_cdna3(self) -> bool {
        matches!(self, Self::Gfx942 | Self::Gfx950)
    }

    #[inline]
    pub fn is_rdna(self) -> bool {
        self >= Self::Gfx1010
    }

    /// Whether a 16-bit operand may name half a register, as in `v1.h`.
    pub fn names_halves(self) -> bool {
        self.generation() == 11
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

/// What can be turned on or off, in the order of its names in [`FEATURES`].
#[derive(Clone, Copy)]
pub enum Feature {
    Xnack,
    Sramecc,
    Lanes32,
    Lanes64,
    /// A work group stays on one compute unit.
    CuMode,
    /// A work group may be split among compute units.
    TgSplit,
}

pub const FEATURES: FeatureList = FeatureList {
    names: &["xnack", "sramecc", "wavefrontsize32", "wavefrontsize64", "cumode", "tgsplit"],
    objection: |cpu, features| Gpu::named(cpu)?.with_features(features).objection(),
};

#[derive(Clone, Copy, Debug)]
pub struct Gpu {
    pub name: &'static str,
    pub set: Set,
    /// `e_flags` when no feature is named.
    flags: u32,
    /// The instructions of its set that it does not have, by their notes.
    lacks: Notes,
    pub features: Features,
}

// Each of these has two bits in `e_flags`: 0 if the GPU lacks it, then either, off and on.
const XNACK: u32 = 1 << 8;
const SRAMECC: u32 = 1 << 10;
const IN_FLAGS: [(Feature, u32); 2] = [(Feature::Xnack, XNACK), (Feature::Sramecc, SRAMECC)];
/// The first version of a target whose code runs on a whole family.
const GENERIC: u32 = 1 << 24;

const fn gpu(name: &'static str, set: Set, flags: u32) -> Gpu {
    Gpu { name, set, flags, lacks: Notes::NONE, features: Features::NONE }
}

const RAY_TRACING: Notes = Notes::RAY.or(Notes::MSAA);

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
    gpu("gfx900", Set::Gfx900, 0x2c | XNACK).without(Notes::FMAMIX),
    gpu("gfx902", Set::Gfx900, 0x2d | XNACK).without(Notes::FMAMIX),
    gpu("gfx904", Set::Gfx900, 0x2e | XNACK).without(Notes::MADMIX),
    gpu("gfx909", Set::Gfx900, 0x31 | XNACK).without(Notes::FMAMIX),
    gpu("gfx90c", Set::Gfx900, 0x32 | XNACK).without(Notes::FMAMIX),
    gpu("gfx9-generic", Set::Gfx900, 0x51 | XNACK | GENERIC).without(Notes::MIX),
    gpu("gfx906", Set::Gfx906, 0x2f | XNACK | SRAMECC),
    gpu("gfx908", Set::Gfx908, 0x30 | XNACK | SRAMECC),
    gpu("gfx90a", Set::Gfx90a, 0x3f | XNACK | SRAMECC),
    gpu("gfx942", Set::Gfx942, 0x4c | XNACK | SRAMECC),
    gpu("gfx9-4-generic", Set::Gfx942, 0x5f | XNACK | SRAMECC | GENERIC)
        .without(Notes::FP8.or(Notes::XF32)),
    gpu("gfx950", Set::Gfx950, 0x4f | XNACK | SRAMECC),
    gpu("gfx1010", Set::Gfx1010, 0x33 | XNACK).without(Notes::DOT.or(RAY_TRACING)),
    gpu("gfx1011", Set::Gfx1010, 0x34 | XNACK).without(RAY_TRACING),
    gpu("gfx1012", Set::Gfx1010, 0x35 | XNACK).without(RAY_TRACING),
    gpu("gfx1013", Set::Gfx1010, 0x42 | XNACK).without(Notes::DOT),
    gpu("gfx10-1-generic", Set::Gfx1010, 0x52 | XNACK | GENERIC)
        .without(Notes::DOT.or(RAY_TRACING)),
    gpu("gfx1030", Set::Gfx1030, 0x36),
    gpu("gfx1031", Set::Gfx1030, 0x37),
    gpu("gfx1032", Set::Gfx1030, 0x38),
    gpu("gfx1033", Set::Gfx1030, 0x39),
    gpu("gfx1034", Set::Gfx1030, 0x3e),
    gpu("gfx1035", Set::Gfx1030, 0x3d),
    gpu("gfx1036", Set::Gfx1030, 0x45),
    gpu("gfx10-3-generic", Set::Gfx1030, 0x53 | GENERIC),
    gpu("gfx1100", Set::Gfx1100, 0x41),
    gpu("gfx1101", Set::Gfx1100, 0x46),
    gpu("gfx1102", Set::Gfx1100, 0x47),
    gpu("gfx1103", Set::Gfx1100, 0x44),
    gpu("gfx11-generic", Set::Gfx1100, 0x54 | GENERIC),
    gpu("gfx1150", Set::Gfx1150, 0x43),
    gpu("gfx1151", Set::Gfx1150, 0x4a),
    gpu("gfx1152", Set::Gfx1150, 0x55),
    gpu("gfx1153", Set::Gfx1150, 0x58),
    gpu("gfx1200", Set::Gfx1200, 0x48),
    gpu("gfx1201", Set::Gfx1200, 0x4e),
    gpu("gfx12-generic", Set::Gfx1200, 0x59 | GENERIC),
];

/// What to call the GPU of some `e_flags`, be it one of [`GPUS`] or not.
pub fn name_in_flags(flags: u32) -> &'static str {
    let known = GPUS.iter().find(|gpu| gpu.flags as u8 == flags as u8);
    known.map(|gpu| gpu.name).unwrap_or(match flags as u8 {
        0x01..=0x1f => "a GPU of the R600 family",
        0x2b => "gfx810",
        0x40 => "gfx940",
        0x49 => "gfx1250",
        0x4b => "gfx941",
        0x5a => "gfx1251",
        _ => "an unknown AMD GPU",
    })
}

impl Gpu {
    /// How many values [`mode`](Self::mode) has.
    pub const MODES: usize = 2 * Set::COUNT;

    const fn without(self, lacks: Notes) -> Self {
        Self { lacks, ..self }
    }

    pub fn named(name: &str) -> Option<Self> {
        GPUS.iter().find(|gpu| gpu.name == name).copied()
    }

    pub fn with_features(self, features: Features) -> Self {
        Self { features, ..self }
    }

    /// Why it cannot have its features. Any may be turned off.
    pub fn objection(&self) -> Option<String> {
        if self.is_on(Feature::Lanes32) && self.is_on(Feature::Lanes64) {
            return Some("`wavefrontsize32` and `wavefrontsize64` cannot both be on".to_owned());
        }
        let optional = [Feature::Xnack, Feature::Sramecc, Feature::Lanes32, Feature::TgSplit];
        let absent = optional.into_iter().find(|&it| self.is_on(it) && !self.offers(it))?;
        Some(format!("{} has no feature `{}`", self.name, FEATURES.names[absent as usize]))
    }

    pub fn offers(&self, feature: Feature) -> bool {
        match feature {
            Feature::Xnack => self.flags & XNACK != 0,
            Feature::Sramecc => self.flags & SRAMECC != 0,
            Feature::Lanes32 => self.set.is_rdna(),
            Feature::TgSplit => self.set.is_cdna(),
            Feature::Lanes64 | Feature::CuMode => true,
        }
    }

    #[inline]
    pub fn is_on(&self, feature: Feature) -> bool {
        self.features.get(feature as usize) == Some(true)
    }

    /// With 32 lanes a mask fits one register.
    #[inline]
    pub fn has_32_lanes(&self) -> bool {
        self.set.is_rdna() && !self.is_on(Feature::Lanes64)
    }

    /// A number for all that forms depend on: the instruction set and the number of lanes.
    #[inline]
    pub fn mode(&self) -> usize {
        2 * self.set as usize + usize::from(self.has_32_lanes())
    }

    #[inline]
    pub fn has(&self, instruction: &Instruction) -> bool {
        instruction.is_in(self.set)
            && !instruction.has(self.lacks)
            && (!instruction.has(Notes::WAVE32) || self.has_32_lanes())
    }

    pub fn is_generic(&self) -> bool {
        self.flags & GENERIC != 0
    }

    /// `e_flags`
    pub fn flags(&self) -> u32 {
        let offered = IN_FLAGS.into_iter().filter(|&(feature, _)| self.offers(feature));
        let steps = offered.filter_map(|(feature, unit)| {
            Some(unit * (1 + u32::from(self.features.get(feature as usize)?)))
        });
        self.flags + steps.sum::<u32>()
    }

    /// Its minor version and its stepping: gfx90a has 0 and 10.
    pub fn version(&self) -> [u32; 2] {
        let digit = |place| self.name.chars().nth_back(place)?.to_digit(16);
        match self.name {
            "gfx11-generic" => [0, 3],
            name if self.is_generic() => {
                [name.split('-').nth(1).and_then(|minor| minor.parse().ok()).unwrap_or(0), 0]
            }
            _ => [1, 0].map(|place| digit(place).unwrap_or(0)),
        }
    }

    /// Whether memory faults may be replayed, for which `xnack_mask` is kept.
    pub fn may_replay(&self) -> bool {
        self.offers(Feature::Xnack) && self.features.get(Feature::Xnack as usize) != Some(false)
    }

    /// Two GPUs start a wave properly only if it asks for this many scalar registers.
    pub fn fixed_scalar_registers(&self) -> Option<i64> {
        matches!(self.name, "gfx802" | "gfx805").then_some(96)
    }
}
