//! Extensions, and the strings such as `rv64gc_zba` that list them.

use crate::Features;

/// Numbers the extensions, which are in the order of a canonical string.
macro_rules! extensions {
    ($($constant:ident $name:literal $version:literal,)*) => {
        #[allow(clippy::upper_case_acronyms)]
        enum Order { $($constant,)* }
        $(#[doc = concat!("The bit of `", $name, "`.")] pub const $constant: u8 = Order::$constant as u8;)*
        pub(super) const NAMES: &[&str] = &[$($name),*];
        const VERSIONS: &[&str] = &[$($version),*];
    };
}

extensions! {
    I "i" "2p1",
    M "m" "2p0",
    A "a" "2p1",
    F "f" "2p2",
    D "d" "2p2",
    C "c" "2p0",
    ZICSR "zicsr" "2p0",
    ZIFENCEI "zifencei" "2p0",
    ZIHINTPAUSE "zihintpause" "2p0",
    ZMMUL "zmmul" "1p0",
    ZAAMO "zaamo" "1p0",
    ZALRSC "zalrsc" "1p0",
    ZCA "zca" "1p0",
    ZCD "zcd" "1p0",
    ZBA "zba" "1p0",
    ZBB "zbb" "1p0",
    ZBS "zbs" "1p0",
}

/// Bits that are kept among the extensions: whether `la` goes through the GOT, or does not; whether
/// GNU as is followed; and the two bits of the float convention in `e_flags`.
pub(super) const PIC: u8 = 32;
pub(super) const NOPIC: u8 = 33;
pub(super) const GNU: u8 = 34;
pub(super) const FLOAT_ABI: u8 = 35;
/// Set while an instruction is read, if a modifier has made its immediate from a number.
pub(super) const FOLDED: u8 = 37;

/// The bits that are extensions.
pub(super) const ALL: u64 = (1 << NAMES.len()) - 1;

/// Each extension with one that it needs. One pass from the top finds them all.
const NEEDS: [(u8, u8); 8] =
    [(M, ZMMUL), (A, ZAAMO), (A, ZALRSC), (C, ZCA), (ZCD, ZCA), (ZCD, D), (D, F), (F, ZICSR)];

pub(super) const FULLEST: &str = "rv64gc_zba_zbb_zbs";

/// Each CPU, with its string unless its name is that.
#[rustfmt::skip]
pub(super) const CPUS: &[(&str, Option<&str>)] = &[
    ("rv64i", None), ("rv64im", None), ("rv64imc", None), ("rv64imac", None), ("rv64g", None),
    ("rv64gc", None), ("rv64imafdc", None), ("rv64gcb", None), (FULLEST, None),
    ("generic-rv64", Some("rv64i")), ("sifive-u54", Some("rv64gc")), ("sifive-u74", Some("rv64gc")),
];

/// Whether a set has the bit of this number.
#[inline]
pub fn has(set: u64, bit: u8) -> bool {
    set >> bit & 1 != 0
}

/// The extensions of a CPU, or of any string that lists some.
pub fn of_cpu(cpu: &str) -> Option<u64> {
    let known = CPUS.iter().find(|&&(name, _)| name == cpu);
    parse(known.and_then(|&(_, string)| string).unwrap_or(cpu))
}

/// Reads a string. Extensions that are not in the table add nothing.
pub(super) fn parse(string: &str) -> Option<u64> {
    let string = string.to_ascii_lowercase();
    let list = string.strip_prefix("rv64").filter(|list| list.starts_with(['i', 'g']))?;
    let mut set = 0;
    for part in list.split('_') {
        let (letters, long) = part.split_at(part.find(['z', 's', 'x']).unwrap_or(part.len()));
        for letter in letters.matches(|c: char| !c.is_ascii_digit()) {
            set |= named(letter)?;
        }
        if !long.is_empty() {
            set |= named(long)?;
        }
    }
    Some(completed(set))
}

/// The extensions that a name stands for, which may end in a version.
pub(super) fn named(name: &str) -> Option<u64> {
    let is_digit = |c: char| c.is_ascii_digit();
    let bare = name.trim_end_matches(is_digit);
    let bare = bare.strip_suffix('p').filter(|rest| rest.ends_with(is_digit)).unwrap_or(bare);
    let bare = bare.trim_end_matches(is_digit);
    let bits = |list: &[u8]| Some(list.iter().fold(0, |set, bit| set | 1 << bit));
    match bare.as_bytes() {
        b"g" => bits(&[I, M, A, F, D, ZICSR, ZIFENCEI]),
        b"b" => bits(&[ZBA, ZBB, ZBS]),
        b"q" | b"v" => bits(&[D]),
        _ if NAMES.contains(&bare) => NAMES.iter().position(|&it| it == bare).map(|bit| 1 << bit),
        // A `p` also stands in each version.
        b"h" | b"p" => Some(0),
        [b'z' | b's' | b'x', _, ..] => {
            name.bytes().all(|it| it.is_ascii_alphanumeric()).then_some(0)
        }
        _ => None,
    }
}

/// A set with all that its members need.
pub(super) fn completed(set: u64) -> u64 {
    let set = set | 1 << I | u64::from(has(set, C) && has(set, D)) << ZCD;
    NEEDS.iter().fold(set, |set, &(user, needed)| set | u64::from(has(set, user)) << needed)
}

/// A set without some extensions, and without those that need them. What is only a part of one,
/// as `zca` is of `c`, goes with the whole.
pub(super) fn without(set: u64, removed: u64) -> u64 {
    let users = |gone: u64, &(user, needed): &(u8, u8)| gone | u64::from(has(gone, needed)) << user;
    let is_part = |&&(whole, _): &&(u8, u8)| matches!(whole, M | A | C) && has(removed, whole);
    let parts = NEEDS.iter().filter(is_part).fold(removed, |gone, &(_, part)| gone | 1 << part);
    completed(set & !NEEDS.iter().rev().fold(parts, users))
}

/// A set with features turned on and off.
pub(super) fn adjusted(set: u64, features: Features) -> u64 {
    let those = |state| {
        let bits = (0..NAMES.len()).filter(|&bit| features.get(bit) == Some(state));
        bits.fold(0, |set, bit| set | 1 << bit)
    };
    completed(without(set, those(false)) | those(true))
}

/// The string of a set, with versions, as an object has it.
pub fn canonical(set: u64) -> String {
    // GNU's tools learned the names of these parts long after the wholes.
    let is_implied = |bit| match bit {
        ZAAMO | ZALRSC => has(set, A),
        ZCA | ZCD => has(set, C),
        _ => false,
    };
    let listed = (0..NAMES.len()).filter(|&bit| has(set, bit as u8) && !is_implied(bit as u8));
    format!(
        "rv64{}",
        Vec::from_iter(listed.map(|bit| [NAMES[bit], VERSIONS[bit]].concat())).join("_")
    )
}

/// Ends "`mul` needs ...".
pub(super) fn describe(bit: u8) -> String {
    let name = match bit {
        ZMMUL => "m",
        ZAAMO | ZALRSC => "a",
        ZCA => "c",
        ZCD => "c` with `d",
        _ => NAMES.get(usize::from(bit)).unwrap_or(&"i"),
    };
    format!("the extension `{name}`")
}
