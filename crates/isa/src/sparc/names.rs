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
    ("%sys_tick_cmpr", 25), ("%cfr", 26), ("%pause", 27), ("%mwait", 28), ("%mcdper", 14),
];

#[rustfmt::skip]
pub const PRIVILEGED: Names = &[
    ("%fq", 15), ("%ver", 31),
    ("%tpc", 0), ("%tnpc", 1), ("%tstate", 2), ("%tt", 3), ("%tick", 4), ("%tba", 5), ("%pstate", 6),
    ("%tl", 7), ("%pil", 8), ("%cwp", 9), ("%cansave", 10), ("%canrestore", 11), ("%cleanwin", 12),
    ("%otherwin", 13), ("%wstate", 14), ("%gl", 16),
];
/// What is read, but never printed, as a register of `rdpr` and of `wrpr`.
pub const RARE_PRIVILEGED: Names = &[("%fq", 15), ("%pmcdper", 23), ("%ver", 31)];
pub const WRITABLE_PRIVILEGED: Names = PRIVILEGED.split_at(2).1;

#[rustfmt::skip]
pub const HYPERPRIVILEGED: Names = &[
    ("%hpstate", 0), ("%htstate", 1), ("%hintp", 3), ("%htba", 5), ("%hver", 6), ("%hmcdper", 23),
    ("%hmcddfr", 24), ("%hva_mask_nz", 27), ("%hstick_offset", 28), ("%hstick_enable", 29),
    ("%hstick_cmpr", 31),
];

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

/// The spaces of the UltraSPARCs and their successors, which are printed as numbers.
#[rustfmt::skip]
pub const LATER_SPACES: Names = &[
    ("#ASI_MAIUP", 0x12), ("#ASI_MAIUS", 0x13), ("#ASI_PHYS_USE_EC", 0x14), ("#ASI_REAL", 0x14),
    ("#ASI_PHYS_BYPASS_EC_E", 0x15), ("#ASI_REAL_IO", 0x15), ("#ASI_BLK_AIUP_4V", 0x16),
    ("#ASI_BLK_AIUS_4V", 0x17), ("#ASI_PHYS_USE_EC_L", 0x1c), ("#ASI_REAL_L", 0x1c),
    ("#ASI_PHYS_BYPASS_EC_E_L", 0x1d), ("#ASI_REAL_IO_L", 0x1d), ("#ASI_BLK_AIUP_L_4V", 0x1e),
    ("#ASI_BLK_AIUS_L_4V", 0x1f), ("#ASI_SCRATCHPAD", 0x20), ("#ASI_MMU", 0x21),
    ("#ASI_TWINX_AIUP", 0x22), ("#ASI_BLK_INIT_QUAD_LDD_AIUS", 0x23), ("#ASI_TWINX_AIUS", 0x23),
    ("#ASI_CORE_COMMIT_COUNT", 0x24), ("#ASI_CORE_SELECT_COUNT", 0x24),
    ("#ASI_NUCLEUS_QUAD_LDD", 0x24), ("#ASI_QUEUE", 0x25), ("#ASI_QUAD_LDD_PHYS_4V", 0x26),
    ("#ASI_TWINX_REAL", 0x26), ("#ASI_TWINX_N", 0x27), ("#ASI_TWINX_AIUP_L", 0x2a),
    ("#ASI_TWINX_AIUS_L", 0x2b), ("#ASI_NUCLEUS_QUAD_LDD_L", 0x2c), ("#ASI_TWINX_REAL_L", 0x2e),
    ("#ASI_TWINX_NL", 0x2f), ("#ASI_AIPP", 0x30), ("#ASI_PCACHE_DATA_STATUS", 0x30),
    ("#ASI_AIPS", 0x31), ("#ASI_PCACHE_DATA", 0x31), ("#ASI_PCACHE_TAG", 0x32),
    ("#ASI_PCACHE_SNOOP_TAG", 0x33), ("#ASI_QUAD_LDD_PHYS", 0x34), ("#ASI_AIPN", 0x36),
    ("#ASI_AIPP_L", 0x38), ("#ASI_WCACHE_VALID_BITS", 0x38), ("#ASI_AIPS_L", 0x39),
    ("#ASI_WCACHE_DATA", 0x39), ("#ASI_WCACHE_TAG", 0x3a), ("#ASI_WCACHE_SNOOP_TAG", 0x3b),
    ("#ASI_QUAD_LDD_PHYS_L", 0x3c), ("#ASI_AIPN_L", 0x3e), ("#ASI_SRAM_FAST_INIT", 0x40),
    ("#ASI_CMT_ERROR_STEERING", 0x41), ("#ASI_CORE_AVAILABLE", 0x41), ("#ASI_CORE_ENABLE", 0x41),
    ("#ASI_CORE_ENABLE_STAT", 0x41), ("#ASI_CORE_RUNNING_RW", 0x41),
    ("#ASI_CORE_RUNNING_STAT", 0x41), ("#ASI_CORE_RUNNING_W1C", 0x41),
    ("#ASI_CORE_RUNNING_W1S", 0x41), ("#ASI_XIR_STEERING", 0x41), ("#ASI_INST_MASK_REG", 0x42),
    ("#ASI_LSU_DIAG_REG", 0x42), ("#ASI_ERROR_INJECT_REG", 0x43), ("#ASI_DCU_CONTROL_REG", 0x45),
    ("#ASI_LSU_CONTROL_REG", 0x45), ("#ASI_DCACHE_DATA", 0x46), ("#ASI_DCACHE_TAG", 0x47),
    ("#ASI_ARF_ECC_REG", 0x48), ("#ASI_INTR_DISPATCH_STAT", 0x48), ("#ASI_IRF_ECC_REG", 0x48),
    ("#ASI_FRF_ECC_REG", 0x49), ("#ASI_INTR_RECEIVE", 0x49), ("#ASI_ESTATE_ERROR_EN", 0x4b),
    ("#ASI_AFSR", 0x4c), ("#ASI_AFAR", 0x4d), ("#ASI_EC_TAG_DATA", 0x4e),
    ("#ASI_SPARC_PWR_MGMT", 0x4e), ("#ASI_HYP_SCRATCHPAD", 0x4f), ("#ASI_IMMU", 0x50),
    ("#ASI_IMMU_TSB_8KB_PTR", 0x51), ("#ASI_IMMU_TSB_64KB_PTR", 0x52), ("#ASI_ITLB_PROBE", 0x53),
    ("#ASI_ITLB_DATA_IN", 0x54), ("#ASI_ITLB_DATA_ACCESS", 0x55), ("#ASI_ITLB_TAG_READ", 0x56),
    ("#ASI_IMMU_DEMAP", 0x57), ("#ASI_DMMU", 0x58), ("#ASI_DSFAR", 0x58),
    ("#ASI_DMMU_TSB_8KB_PTR", 0x59), ("#ASI_SCRATCHPAD_ACCESS", 0x59),
    ("#ASI_DMMU_TSB_64KB_PTR", 0x5a), ("#ASI_DTLB_PROBE_PRIMARY", 0x5a), ("#ASI_TICK_ACCESS", 0x5a),
    ("#ASI_DMMU_TSB_DIRECT_PTR", 0x5b), ("#ASI_DTLB_PROBE_REAL", 0x5b), ("#ASI_TSA_ACCESS", 0x5b),
    ("#ASI_DTLB_DATA_IN", 0x5c), ("#ASI_DTLB_DATA_ACCESS", 0x5d), ("#ASI_DTLB_TAG_READ", 0x5e),
    ("#ASI_DMMU_DEMAP", 0x5f), ("#ASI_IIU_INST_TRAP", 0x60), ("#ASI_CESR_ID", 0x63),
    ("#ASI_CORE_ID", 0x63), ("#ASI_INTR_ID", 0x63), ("#ASI_CORE_SELECT_COMMIT_NHT", 0x64),
    ("#ASI_IC_INSTR", 0x66), ("#ASI_IC_TAG", 0x67), ("#ASI_IC_STAG", 0x68),
    ("#ASI_BRPRED_ARRAY", 0x6f), ("#ASI_BLK_AIUP", 0x70), ("#ASI_BLK_AIUS", 0x71),
    ("#ASI_MCU_CTRL_REG", 0x72), ("#ASI_EC_DATA", 0x74), ("#ASI_EC_CTRL", 0x75),
    ("#ASI_EC_W", 0x76), ("#ASI_INTR_DATAN_W", 0x77), ("#ASI_INTR_DISPATCH_W", 0x77),
    ("#ASI_INTR_W", 0x77), ("#ASI_BLK_AIUPL", 0x78), ("#ASI_BLK_AIUSL", 0x79), ("#ASI_EC_R", 0x7e),
    ("#ASI_INTR_DATAN_R", 0x7f), ("#ASI_INTR_R", 0x7f), ("#ASI_PIC", 0xb0), ("#ASI_PST8_P", 0xc0),
    ("#ASI_PST8_S", 0xc1), ("#ASI_PST16_P", 0xc2), ("#ASI_PST16_S", 0xc3), ("#ASI_PST32_P", 0xc4),
    ("#ASI_PST32_S", 0xc5), ("#ASI_PST8_PL", 0xc8), ("#ASI_PST8_SL", 0xc9), ("#ASI_PST16_PL", 0xca),
    ("#ASI_PST16_SL", 0xcb), ("#ASI_PST32_PL", 0xcc), ("#ASI_PST32_SL", 0xcd), ("#ASI_FL8_P", 0xd0),
    ("#ASI_FL8_S", 0xd1), ("#ASI_FL16_P", 0xd2), ("#ASI_FL16_S", 0xd3), ("#ASI_FL8_PL", 0xd8),
    ("#ASI_FL8_SL", 0xd9), ("#ASI_FL16_PL", 0xda), ("#ASI_FL16_SL", 0xdb),
    ("#ASI_BLK_COMMIT_P", 0xe0), ("#ASI_BLK_COMMIT_S", 0xe1), ("#ASI_BLK_INIT_QUAD_LDD_P", 0xe2),
    ("#ASI_TWINX_P", 0xe2), ("#ASI_TWINX_S", 0xe3), ("#ASI_TWINX_PL", 0xea),
    ("#ASI_TWINX_SL", 0xeb), ("#ASI_BLK_P", 0xf0), ("#ASI_BLK_S", 0xf1), ("#ASI_STBI_PM", 0xf2),
    ("#ASI_STBI_SM", 0xf3), ("#ASI_BLK_PL", 0xf8), ("#ASI_BLK_SL", 0xf9), ("#ASI_STBI_PLM", 0xfa),
    ("#ASI_STBI_SLM", 0xfb),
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
        (b'0'..=b'9', _) => text.peek_index(1).filter(|&(number, _)| number < 32)?,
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
