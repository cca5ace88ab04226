//! The names of SPARC's registers, address spaces, barriers and kinds of prefetch.

use crate::syntax::Cursor;

/// Names with their numbers. The first name of a number is the one that is printed.
pub type Names = &'static [(&'static str, u8)];

pub const INTEGER_CODES: Names = &[("%icc", 0), ("%xcc", 2)];
pub const FLOAT_CODES: Names = &[("%fcc0", 0), ("%fcc1", 1), ("%fcc2", 2), ("%fcc3", 3)];

/// The state registers that V9 itself names. Any is also `%asrN`.
pub const STATE: Names =
    &[("%y", 0), ("%ccr", 2), ("%asi", 3), ("%tick", 4), ("%pc", 5), ("%fprs", 6)];

/// Those that the UltraSPARCs name.
#[rustfmt::skip]
pub const LATER_STATE: Names = &[
    ("%pcr", 16), ("%pic", 17), ("%dcr", 18), ("%gsr", 19), ("%set_softint", 20),
    ("%softint_set", 20), ("%clear_softint", 21), ("%softint_clear", 21), ("%softint", 22),
    ("%tick_cmpr", 23), ("%stick", 24), ("%sys_tick", 24), ("%stick_cmpr", 25),
    ("%sys_tick_cmpr", 25), ("%cfr", 26), ("%pause", 27), ("%mwait", 28),
];

#[rustfmt::skip]
pub const PRIVILEGED: Names = &[
    ("%fq", 15), ("%ver", 31),
    ("%tpc", 0), ("%tnpc", 1), ("%tstate", 2), ("%tt", 3), ("%tick", 4), ("%tba", 5), ("%pstate", 6),
    ("%tl", 7), ("%pil", 8), ("%cwp", 9), ("%cansave", 10), ("%canrestore", 11), ("%cleanwin", 12),
    ("%otherwin", 13), ("%wstate", 14), ("%gl", 16),
];
pub const WRITABLE_PRIVILEGED: Names = PRIVILEGED.split_at(2).1;

#[rustfmt::skip]
pub const SPACES: Names = &[
    ("#ASI_N", 0x04),       ("#ASI_NUCLEUS", 0x04),
    ("#ASI_N_L", 0x0c),     ("#ASI_NUCLEUS_LITTLE", 0x0c),
    ("#ASI_AIUP", 0x10),    ("#ASI_AS_IF_USER_PRIMARY", 0x10),
    ("#ASI_AIUS", 0x11),    ("#ASI_AS_IF_USER_SECONDARY", 0x11),
    ("#ASI_AIUP_L", 0x18),  ("#ASI_AS_IF_USER_PRIMARY_LITTLE", 0x18),
    ("#ASI_AIUS_L", 0x19),  ("#ASI_AS_IF_USER_SECONDARY_LITTLE", 0x19),
    ("#ASI_P", 0x80),       ("#ASI_PRIMARY", 0x80),
    ("#ASI_S", 0x81),       ("#ASI_SECONDARY", 0x81),
    ("#ASI_PNF", 0x82),     ("#ASI_PRIMARY_NOFAULT", 0x82),
    ("#ASI_SNF", 0x83),     ("#ASI_SECONDARY_NOFAULT", 0x83),
    ("#ASI_P_L", 0x88),     ("#ASI_PRIMARY_LITTLE", 0x88),
    ("#ASI_S_L", 0x89),     ("#ASI_SECONDARY_LITTLE", 0x89),
    ("#ASI_PNF_L", 0x8a),   ("#ASI_PRIMARY_NOFAULT_LITTLE", 0x8a),
    ("#ASI_SNF_L", 0x8b),   ("#ASI_SECONDARY_NOFAULT_LITTLE", 0x8b),
];

#[rustfmt::skip]
pub const BARRIERS: Names = &[
    ("#LoadLoad", 1), ("#StoreLoad", 2), ("#LoadStore", 4), ("#StoreStore", 8), ("#Lookaside", 16),
    ("#MemIssue", 32), ("#Sync", 64),
];

#[rustfmt::skip]
pub const PREFETCHES: Names = &[
    ("#n_reads", 0), ("#one_read", 1), ("#n_writes", 2), ("#one_write", 3), ("#page", 4),
    ("#unified", 17), ("#n_reads_strong", 20), ("#one_read_strong", 21), ("#n_writes_strong", 22),
    ("#one_write_strong", 23),
];

/// Takes one of these names, if one is next.
#[inline]
pub fn named(names: Names, text: &mut Cursor) -> Option<u8> {
    names.iter().find(|(name, _)| text.eat_word(name)).map(|&(_, number)| number)
}

/// The name that a number is printed with.
pub fn name_of(names: Names, number: u8) -> Option<&'static str> {
    names.iter().find(|&&(_, known)| known == number).map(|&(name, _)| name)
}

/// Takes an integer register, if one is next.
#[inline(always)]
pub fn integer_register(text: &mut Cursor) -> Option<u8> {
    if text.peek() != b'%' {
        return None;
    }
    let (number, length) = match (text.peek_ahead(1) | 0x20, text.peek_index(2)) {
        (b'g', Some((number @ ..8, length))) => (number, length),
        (b'o', Some((number @ ..8, length))) => (8 + number, length),
        (b'l', Some((number @ ..8, length))) => (16 + number, length),
        (b'i', Some((number @ ..8, length))) => (24 + number, length),
        (b'r', Some((number @ ..32, length))) => (number, length),
        (b'f', None) => return text.eat_word("%fp").then_some(30),
        (b's', None) => return text.eat_word("%sp").then_some(14),
        _ => return None,
    };
    text.advance(length);
    Some(number)
}

/// Appends the name of an integer register.
pub fn print_integer_register(number: u8, out: &mut String) {
    match number {
        14 => out.push_str("%sp"),
        30 => out.push_str("%fp"),
        _ => {
            let group = b"goli"[usize::from(number / 8 % 4)];
            out.extend([b'%', group, b'0' + number % 8].map(char::from));
        }
    }
}

/// Takes a register that is named by a prefix and a number below `count`, if one is next.
#[inline]
pub fn numbered_register(prefix: &str, count: u8, text: &mut Cursor) -> Option<u8> {
    let (number, length) = text.peek_index(prefix.len()).filter(|&(number, _)| number < count)?;
    text.rest()[..prefix.len()].eq_ignore_ascii_case(prefix.as_bytes()).then(|| {
        text.advance(length);
        number
    })
}
