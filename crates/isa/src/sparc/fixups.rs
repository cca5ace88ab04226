//! SPARC's modifiers, such as `%hi`, and the relocations that they choose.

use seaway_object::elf::*;
use seaway_object::{Binding, Datum, Endian, Object, Place, Symbol, Target};

use crate::Takes::{self, Address, Distance, LinkedDistance, NumberOrSlot, Slot, ThreadLocal};
use crate::syntax::{fit_signed, fit_unsigned, scaled};
use crate::table::{Encoded, Field};
use crate::{Fixup, Patch, relocation_name};

/// What `%name(value)` stands for.
pub struct Modifier {
    /// With its `%`.
    pub name: &'static str,
    /// The narrowest field that holds it, or 0 for a mark, which fills none.
    pub width: u32,
    /// The part of a number that it takes, if it goes with numbers.
    pub part: Option<fn(i64) -> i64>,
    /// What it leaves to be filled in.
    pub fixup: Fixup,
}

impl Modifier {
    /// The one of a number in [`modifier`], other than that of a bare symbol.
    pub fn get(number: u8) -> &'static Self {
        &MODIFIERS[usize::from(number) - 1]
    }
}

/// Lists the modifiers, and numbers them from 1 for [`Expr::modifier`](crate::syntax::Expr).
macro_rules! modifiers {
    ($($constant:ident $name:literal $width:literal $relocation:ident $takes:ident $($part:expr)?,)*) => {
        /// The modifiers of operands.
        pub mod modifier {
            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            enum Order { None, $($constant,)* }
            /// A bare symbol.
            pub const NONE: u8 = Order::None as u8;
            $(#[doc = concat!("`", $name, "`")] pub const $constant: u8 = Order::$constant as u8;)*
        }
        pub static MODIFIERS: &[Modifier] = &[$(modifiers!(@ $name $width $relocation $takes $($part)?),)*];
    };
    (@ $name:literal $width:literal $relocation:ident $takes:ident) => {
        Modifier { name: $name, width: $width, part: None, fixup: Fixup::linked($relocation, $takes) }
    };
    (@ $name:literal $width:literal $relocation:ident $takes:ident $part:expr) => {{
        const PART: fn(i64) -> i64 = $part;
        let fixup = Fixup::new($relocation, $takes, |patch, value| match $width {
            22 => unsigned::<22>(patch, PART(value)),
            _ => signed::<$width>(patch, PART(value)),
        });
        Modifier { name: $name, width: $width, part: Some(PART), fixup }
    }};
}

modifiers! {
    HI "%hi" 22 R_SPARC_HI22 Address high,
    LO "%lo" 11 R_SPARC_LO10 Address low,
    HH "%hh" 22 R_SPARC_HH22 Address |value| high(value >> 32),
    HM "%hm" 11 R_SPARC_HM10 Address |value| low(value >> 32),
    LM "%lm" 22 R_SPARC_LM22 Address high,
    UHI "%uhi" 22 R_SPARC_HH22 Address |value| high(value >> 32),
    ULO "%ulo" 11 R_SPARC_HM10 Address |value| low(value >> 32),
    H44 "%h44" 22 R_SPARC_H44 Address |value| value >> 22,
    M44 "%m44" 11 R_SPARC_M44 Address |value| low(value >> 12),
    L44 "%l44" 13 R_SPARC_L44 Address |value| value & 0xfff,
    H34 "%h34" 22 R_SPARC_H34 Address |value| value >> 12,
    L34 "%l34" 13 R_SPARC_L44 Address |value| value & 0xfff,
    HIX "%hix" 22 R_SPARC_HIX22 Address |value| high(!value),
    LOX "%lox" 13 R_SPARC_LOX10 Address |value| low(value) - 0x400,
    PC22 "%pc22" 22 R_SPARC_PC22 Distance high,
    PC10 "%pc10" 11 R_SPARC_PC10 Distance low,
    GOT22 "%got22" 22 R_SPARC_GOT22 Slot,
    GOT10 "%got10" 11 R_SPARC_GOT10 Slot,
    GOT13 "%got13" 13 R_SPARC_GOT13 Slot,
    GDOP_HIX22 "%gdop_hix22" 22 R_SPARC_GOTDATA_OP_HIX22 Slot,
    GDOP_LOX10 "%gdop_lox10" 13 R_SPARC_GOTDATA_OP_LOX10 Slot,
    GDOP "%gdop" 0 R_SPARC_GOTDATA_OP LinkedDistance,
    TGD_HI22 "%tgd_hi22" 22 R_SPARC_TLS_GD_HI22 ThreadLocal,
    TGD_LO10 "%tgd_lo10" 11 R_SPARC_TLS_GD_LO10 ThreadLocal,
    TGD_ADD "%tgd_add" 0 R_SPARC_TLS_GD_ADD ThreadLocal,
    TGD_CALL "%tgd_call" 0 R_SPARC_TLS_GD_CALL Slot,
    TLDM_HI22 "%tldm_hi22" 22 R_SPARC_TLS_LDM_HI22 ThreadLocal,
    TLDM_LO10 "%tldm_lo10" 11 R_SPARC_TLS_LDM_LO10 ThreadLocal,
    TLDM_ADD "%tldm_add" 0 R_SPARC_TLS_LDM_ADD ThreadLocal,
    TLDM_CALL "%tldm_call" 0 R_SPARC_TLS_LDM_CALL Slot,
    TLDO_HIX22 "%tldo_hix22" 22 R_SPARC_TLS_LDO_HIX22 ThreadLocal,
    TLDO_LOX10 "%tldo_lox10" 13 R_SPARC_TLS_LDO_LOX10 ThreadLocal,
    TLDO_ADD "%tldo_add" 0 R_SPARC_TLS_LDO_ADD ThreadLocal,
    TIE_HI22 "%tie_hi22" 22 R_SPARC_TLS_IE_HI22 ThreadLocal,
    TIE_LO10 "%tie_lo10" 11 R_SPARC_TLS_IE_LO10 ThreadLocal,
    TIE_LD "%tie_ld" 0 R_SPARC_TLS_IE_LD ThreadLocal,
    TIE_LDX "%tie_ldx" 0 R_SPARC_TLS_IE_LDX ThreadLocal,
    TIE_ADD "%tie_add" 0 R_SPARC_TLS_IE_ADD ThreadLocal,
    TLE_HIX22 "%tle_hix22" 22 R_SPARC_TLS_LE_HIX22 ThreadLocal,
    TLE_LOX10 "%tle_lox10" 13 R_SPARC_TLS_LE_LOX10 ThreadLocal,
}

/// The modifiers of data, which are numbered from 1 too: each name, size, relocation and value.
pub const DATA_MODIFIERS: [(&str, u8, u32, Takes); 8] = [
    ("%r_disp8", 1, R_SPARC_DISP8, Distance),
    ("%r_disp16", 2, R_SPARC_DISP16, Distance),
    ("%r_disp32", 4, R_SPARC_DISP32, Distance),
    ("%r_disp64", 8, R_SPARC_DISP64, Distance),
    ("%r_plt32", 4, R_SPARC_PLT32, Slot),
    ("%r_plt64", 8, R_SPARC_PLT64, Slot),
    ("%r_tls_dtpoff32", 4, R_SPARC_TLS_DTPOFF32, ThreadLocal),
    ("%r_tls_dtpoff64", 8, R_SPARC_TLS_DTPOFF64, ThreadLocal),
];

fn high(value: i64) -> i64 {
    value >> 10 & 0x3f_ffff
}

fn low(value: i64) -> i64 {
    value & 0x3ff
}

fn signed<const BITS: u32>(mut patch: Patch, value: i64) -> Encoded<()> {
    patch.set(0, 4, fit_signed(value, BITS)?)
}

fn unsigned<const BITS: u32>(mut patch: Patch, value: i64) -> Encoded<()> {
    patch.set(0, 4, fit_unsigned(value, BITS)?)
}

fn words<const BITS: u32>(mut patch: Patch, distance: i64) -> Encoded<()> {
    let field = match BITS {
        10 => Field { low: (5, 8), high: (19, 2) },
        16 => Field { low: (0, 14), high: (20, 2) },
        _ => Field { low: (0, BITS as u8), high: (0, 0) },
    };
    patch.set(0, 4, field.put(scaled(distance, 2, BITS)?) as u64)
}

/// The fixup of a branch or a call.
pub fn label(bits: u32) -> &'static Fixup {
    match bits {
        10 => &const { Fixup::new(R_SPARC_WDISP10, Distance, words::<10>) },
        16 => &const { Fixup::new(R_SPARC_WDISP16, Distance, words::<16>) },
        19 => &const { Fixup::new(R_SPARC_WDISP19, Distance, words::<19>) },
        22 => &const { Fixup::new(R_SPARC_WDISP22, Distance, words::<22>) },
        _ => &const { Fixup::new(R_SPARC_WDISP30, Distance, words::<30>) },
    }
}

/// The fixup of a call, which may have to go through the linker's table.
pub fn call_fixup(is_global: bool) -> &'static Fixup {
    if is_global { position_independent(label(30), false) } else { label(30) }
}

/// The fixup of a number in the low bits of an instruction.
pub fn number(bits: u32, is_signed: bool, modifier: u8) -> Option<&'static Fixup> {
    if let Some(index) = usize::from(modifier).checked_sub(1) {
        let fits = |modifier: &&Modifier| (1..=bits).contains(&modifier.width);
        return MODIFIERS.get(index).filter(fits).map(|modifier| &modifier.fixup);
    }
    Some(match (bits, is_signed) {
        (5, true) => &const { Fixup::new(R_SPARC_5, Address, signed::<5>) },
        (10, true) => &const { Fixup::new(R_SPARC_10, Address, signed::<10>) },
        (11, true) => &const { Fixup::new(R_SPARC_11, Address, signed::<11>) },
        (13, true) => &const { Fixup::new(R_SPARC_13, Address, signed::<13>) },
        (5, false) => &const { Fixup::new(R_SPARC_5, Address, unsigned::<5>) },
        (6, false) => &const { Fixup::new(R_SPARC_6, Address, unsigned::<6>) },
        (7, false) => &const { Fixup::new(R_SPARC_7, Address, unsigned::<7>) },
        (8, false) => &const { Fixup::new(R_SPARC_7, Address, unsigned::<8>) },
        (22, false) => &const { Fixup::new(R_SPARC_22, Address, unsigned::<22>) },
        _ => return None,
    })
}

/// What a fixup becomes under `-K PIC`. The GOT itself is reached by its distance.
pub fn position_independent(fixup: &'static Fixup, is_got: bool) -> &'static Fixup {
    const fn through_got(relocation: u32, modifier: u8) -> Fixup {
        Fixup::new(relocation, NumberOrSlot, MODIFIERS[modifier as usize - 1].fixup.fill)
    }
    static HIGH: Fixup = through_got(R_SPARC_GOT22, modifier::HI);
    static LOW: Fixup = through_got(R_SPARC_GOT10, modifier::LO);
    match (fixup.relocation, is_got) {
        (R_SPARC_WDISP30, _) => &const { Fixup::new(R_SPARC_WPLT30, Distance, words::<30>) },
        (R_SPARC_HI22, true) => &Modifier::get(modifier::PC22).fixup,
        (R_SPARC_LO10, true) => &Modifier::get(modifier::PC10).fixup,
        (R_SPARC_HI22, false) => &HIGH,
        (R_SPARC_LO10, false) => &LOW,
        (R_SPARC_13, _) => &const { Fixup::new(R_SPARC_GOT13, NumberOrSlot, signed::<13>) },
        _ => fixup,
    }
}

/// `%gdop` as GNU as writes it: against the symbol, even if that is local.
pub static GOT_OPERATION: Fixup = Fixup::linked(R_SPARC_GOTDATA_OP, Slot);

const SIMM13: Field = Field { low: (0, 13), high: (0, 0) };

/// `%lo(symbol) + offset`, which is not `%lo(symbol + offset)`. The offset waits in the field.
pub static OFFSET_LOW: Fixup = Fixup::new(R_SPARC_OLO10, Address, |patch, value| {
    let offset = take_offset(patch.bytes);
    signed::<13>(patch, low(value) + offset)
});

fn take_offset(bytes: &mut [u8]) -> i64 {
    let word = Endian::Big.read(&bytes[..4]);
    Endian::Big.write(&mut bytes[..4], word & !0x1fff);
    SIMM13.get_signed(word.into())
}

/// Moves the offset of each [`OFFSET_LOW`] to where ELF has it: above the relocation's type.
pub fn move_offsets(object: &mut Object) {
    for section in &mut object.sections {
        for relocation in section.relocations.iter_mut().filter(|r| r.kind == R_SPARC_OLO10) {
            // `.reloc` may put one anywhere.
            if let Some(word) =
                section.bytes.get_mut(relocation.offset as usize..).filter(|rest| rest.len() >= 4)
            {
                relocation.kind |= (take_offset(word) as u32) << 8;
            }
        }
    }
}

/// Relocates local places as GNU as does: a call goes round the PLT, and a `%gdop` names the
/// section, unless position-independent code gave a name that the symbol table shows.
pub fn reach_locals_directly(object: &mut Object, is_position_independent: bool) {
    let place_of = |symbol: &Symbol| {
        let is_plain = symbol.binding == Binding::Local && symbol.kind != STT_GNU_IFUNC;
        let is_shown = is_position_independent && !symbol.name.starts_with(".L");
        match symbol.place {
            Place::Section(section) if is_plain && !is_shown => Some((section, symbol.value)),
            _ => None,
        }
    };
    for relocation in object.sections.iter_mut().flat_map(|section| &mut section.relocations) {
        match (relocation.kind, relocation.target) {
            (R_SPARC_WPLT30, Target::Section(_) | Target::Absolute) => {
                relocation.kind = R_SPARC_WDISP30
            }
            (R_SPARC_GOTDATA_OP_HIX22..=R_SPARC_GOTDATA_OP, Target::Symbol(id))
                if relocation.addend == 0 =>
            {
                if let Some((section, offset)) = place_of(&object.symbols[id.index()]) {
                    relocation.target = Target::Section(section);
                    relocation.addend = offset as i64;
                }
            }
            _ => {}
        }
    }
}

/// The relocation of plain data.
pub fn datum(Datum { size, relative, aligned }: Datum) -> Option<u32> {
    let (distance, address, unaligned) = match size {
        1 => (R_SPARC_DISP8, R_SPARC_8, R_SPARC_8),
        2 => (R_SPARC_DISP16, R_SPARC_16, R_SPARC_UA16),
        4 => (R_SPARC_DISP32, R_SPARC_32, R_SPARC_UA32),
        _ => (R_SPARC_DISP64, R_SPARC_64, R_SPARC_UA64),
    };
    Some(match (relative, aligned) {
        (true, _) => distance,
        (false, true) => address,
        (false, false) => unaligned,
    })
}

const R_SPARC_IRELATIVE: u32 = 249;

pub fn relocation_name(kind: u32) -> Option<&'static str> {
    relocation_name!(kind & 0xff;
        R_SPARC_NONE R_SPARC_5 R_SPARC_6 R_SPARC_7 R_SPARC_8 R_SPARC_10 R_SPARC_11 R_SPARC_13
        R_SPARC_16 R_SPARC_22 R_SPARC_32 R_SPARC_64 R_SPARC_UA16 R_SPARC_UA32 R_SPARC_UA64
        R_SPARC_DISP8 R_SPARC_DISP16 R_SPARC_DISP32 R_SPARC_DISP64 R_SPARC_WDISP10 R_SPARC_WDISP16
        R_SPARC_WDISP19 R_SPARC_WDISP22 R_SPARC_WDISP30 R_SPARC_WPLT30 R_SPARC_PLT32 R_SPARC_PLT64
        R_SPARC_HI22 R_SPARC_LO10 R_SPARC_OLO10 R_SPARC_HH22 R_SPARC_HM10 R_SPARC_LM22 R_SPARC_H44
        R_SPARC_M44 R_SPARC_L44 R_SPARC_HIX22 R_SPARC_LOX10 R_SPARC_PC10 R_SPARC_PC22 R_SPARC_GOT10
        R_SPARC_GOT13 R_SPARC_GOT22 R_SPARC_GOTDATA_OP R_SPARC_GOTDATA_OP_HIX22
        R_SPARC_GOTDATA_OP_LOX10 R_SPARC_TLS_GD_HI22 R_SPARC_TLS_GD_LO10 R_SPARC_TLS_GD_ADD
        R_SPARC_TLS_GD_CALL R_SPARC_TLS_LDM_HI22 R_SPARC_TLS_LDM_LO10 R_SPARC_TLS_LDM_ADD
        R_SPARC_TLS_LDM_CALL R_SPARC_TLS_LDO_HIX22 R_SPARC_TLS_LDO_LOX10 R_SPARC_TLS_LDO_ADD
        R_SPARC_TLS_IE_HI22 R_SPARC_TLS_IE_LO10 R_SPARC_TLS_IE_LD R_SPARC_TLS_IE_LDX
        R_SPARC_TLS_IE_ADD R_SPARC_TLS_LE_HIX22 R_SPARC_TLS_LE_LOX10 R_SPARC_TLS_DTPOFF32
        R_SPARC_TLS_DTPOFF64 R_SPARC_H34 R_SPARC_SIZE32 R_SPARC_SIZE64 R_SPARC_REV32 R_SPARC_COPY
        R_SPARC_GLOB_DAT R_SPARC_JMP_SLOT R_SPARC_RELATIVE R_SPARC_IRELATIVE R_SPARC_PC_HH22
        R_SPARC_PC_HM10 R_SPARC_PC_LM22 R_SPARC_GOTDATA_HIX22 R_SPARC_GOTDATA_LOX10
        R_SPARC_TLS_DTPMOD32 R_SPARC_TLS_DTPMOD64 R_SPARC_TLS_TPOFF32 R_SPARC_TLS_TPOFF64
    )
}
