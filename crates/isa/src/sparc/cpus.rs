//! SPARC's CPUs, and the features that the table's rows need.

pub const V8: u8 = 0;
/// Forms whose encodings V9 prints otherwise. Every CPU's assembler takes them.
pub const V8ONLY: u8 = 1;
pub const CASA: u8 = 2;
pub const PWR: u8 = 3;
pub const V9: u8 = 4;
pub const VIS: u8 = 5;
pub const VIS2: u8 = 6;
pub const UA2005: u8 = 7;
pub const VIS3: u8 = 8;
pub const OSA2011: u8 = 9;
pub const VIS4: u8 = 10;
/// What LLVM lacks of the later CPUs. It is read from the UltraSPARC on, and printed for the latest.
pub const LATER: u8 = 11;

/// Set while an instruction is read, if an operand is one that V8 lacks.
pub const V9_OPERAND: u8 = 59;
/// Forms that GNU as encodes otherwise than llvm-mc does, on V9.
pub const GNU9: u8 = 60;

// Settings travel with the features: whether GNU as is followed, whether the code has 64 bits, and
// `-K PIC`.
pub const GNU: u8 = 61;
pub const WIDE: u8 = 62;
pub const PIC: u8 = 63;

const OLD: u64 = 1 << V8 | 1 << V8ONLY;

/// A V9 CPU has every feature from [`V9`] up to its own.
const fn up_to(feature: u8) -> u64 {
    OLD | ((2 << feature) - (1 << V9)) | ((feature >= VIS) as u64) << LATER
}

/// Each set of features with LLVM's names for its CPUs, and then those of gcc and GNU as.
#[rustfmt::skip]
pub const CPUS: [(u64, &[&str]); 10] = [
    (OLD, &[
        "v8", "v7", "generic", "supersparc", "hypersparc", "sparclite", "sparclite86x", "f934",
        "sparclet", "tsc701", "leon2", "leon3", "at697e", "at697f", "ut699", "v6", "v8a",
        "sparc86x",
    ]),
    (OLD | 1 << CASA, &[
        "leon4", "gr712rc", "myriad2", "myriad2.1", "myriad2.2", "myriad2.3", "ma2080", "ma2085",
        "ma2100", "ma2150", "ma2155", "ma2450", "ma2455", "ma2480", "ma2485", "ma2x5x", "ma2x8x",
    ]),
    (OLD | 1 << CASA | 1 << PWR, &["gr740", "leon"]),
    (up_to(V9), &["v9", "v8plus", "sparc"]),
    (up_to(VIS), &["ultrasparc", "v9a", "v8plusa", "sparcvis"]),
    (up_to(VIS2), &["ultrasparc3", "v9b", "v8plusb", "sparcvis2"]),
    (up_to(UA2005), &["niagara", "niagara2", "v9c", "v8plusc"]),
    (up_to(VIS3), &["niagara3", "v9d", "v8plusd", "sparcfmaf", "sparcvis3", "sparcvis3r"]),
    (up_to(OSA2011), &["niagara4", "v9e", "v8pluse", "v9v", "v8plusv", "sparc4", "sparcima"]),
    (up_to(VIS4), &["niagara7", "m8", "v9m", "v8plusm", "v9m8", "v8plusm8", "sparc5", "sparc6"]),
];

/// The features of a CPU, for [`Row::is_in`](crate::table::Row::is_in).
pub fn features(cpu: &str) -> Option<u64> {
    CPUS.iter().find(|(_, names)| names.contains(&cpu)).map(|&(features, _)| features)
}

/// The features of the rows that a CPU's disassembler prints.
pub fn printed(features: u64) -> u64 {
    let replaced = u64::from(has(features, V9)) << V8ONLY;
    features & !replaced & !(u64::from(!has(features, VIS4)) << LATER)
}

#[inline]
pub fn has(features: u64, feature: u8) -> bool {
    features >> feature & 1 != 0
}

/// Says which CPUs have a feature.
pub fn describe(feature: u8) -> String {
    let first = CPUS.iter().find(|&&(features, _)| has(features, feature));
    match (feature, first.map_or("", |(_, names)| names[0])) {
        (CASA, cpu) => format!("the CPU {cpu}, gr712rc or gr740, or V9"),
        (GNU | GNU9, _) => "the dialect of GNU as".to_owned(),
        (PWR, cpu) => format!("the CPU {cpu}"),
        (_, cpu) => format!("the CPU {cpu} or a later one"),
    }
}
