//! The settings of a kernel descriptor: where each lies, and which GPUs have it.

use crate::amdgpu::gpu::Set;
use crate::syntax::{Problem, fit_unsigned};
use crate::{Fixup, Patch, Takes};

// Where its words of flags start, in bits.
const RSRC3: u32 = 8 * 44;
const RSRC1: u32 = 8 * 48;
const RSRC2: u32 = 8 * 52;
const PROPERTIES: u32 = 8 * 56;
const PRELOAD: u32 = 8 * 58;

/// One `.amdhsa_` directive.
pub struct Setting {
    /// What follows `.amdhsa_`.
    pub name: &'static str,
    pub low: u32,
    /// It is 0 for those that are stored only as part of a count of registers.
    pub width: u32,
    pub fixup: Fixup,
    pub exists: fn(Set) -> bool,
    pub default: i64,
    /// How many user registers each unit of it takes.
    pub user_registers: i64,
}

fn fill<const LOW: u32, const WIDTH: u32>(mut patch: Patch, value: i64) -> Result<(), Problem> {
    patch.set(LOW as usize / 32 * 4, 4, fit_unsigned(value, WIDTH)? << (LOW % 32))
}

macro_rules! settings {
    ($($name:ident $word:tt + $low:literal : $width:literal, $exists:expr, $default:literal, $user:literal;)*) => {
        [$(Setting {
            name: stringify!($name),
            low: $word + $low,
            width: $width,
            fixup: Fixup::new(0, Takes::Address, fill::<{ $word + $low }, $width>),
            exists: $exists,
            default: $default,
            user_registers: $user,
        }),*]
    };
}

const ALL: fn(Set) -> bool = |_| true;
const CDNA: fn(Set) -> bool = Set::is_cdna;
const RDNA: fn(Set) -> bool = Set::is_rdna;
/// Whether the hardware sets up scratch memory itself.
const OWN_SCRATCH: fn(Set) -> bool = |set| set.is_cdna3() || set >= Set::Gfx1100;
const GIVEN_SCRATCH: fn(Set) -> bool = |set| !OWN_SCRATCH(set);

/// Name, place and width, the GPUs that have it, its default, and its user registers.
pub static SETTINGS: [Setting; 50] = settings! {
    group_segment_fixed_size                      0 + 0: 32,          ALL, 0, 0;
    private_segment_fixed_size                    0 + 32: 32,         ALL, 0, 0;
    kernarg_size                                  0 + 64: 32,         ALL, 0, 0;
    user_sgpr_count                               RSRC2 + 1: 5,       ALL, 0, 0;
    user_sgpr_private_segment_buffer              PROPERTIES + 0: 1,  GIVEN_SCRATCH, 0, 4;
    user_sgpr_dispatch_ptr                        PROPERTIES + 1: 1,  ALL, 0, 2;
    user_sgpr_queue_ptr                           PROPERTIES + 2: 1,  ALL, 0, 2;
    user_sgpr_kernarg_segment_ptr                 PROPERTIES + 3: 1,  ALL, 0, 2;
    user_sgpr_dispatch_id                         PROPERTIES + 4: 1,  ALL, 0, 2;
    user_sgpr_flat_scratch_init                   PROPERTIES + 5: 1,  GIVEN_SCRATCH, 0, 2;
    user_sgpr_kernarg_preload_length              PRELOAD + 0: 7,     CDNA, 0, 1;
    user_sgpr_kernarg_preload_offset              PRELOAD + 7: 9,     CDNA, 0, 0;
    user_sgpr_private_segment_size                PROPERTIES + 6: 1,  ALL, 0, 1;
    wavefront_size32                              PROPERTIES + 10: 1, RDNA, 1, 0;
    uses_dynamic_stack                            PROPERTIES + 11: 1, ALL, 0, 0;
    system_sgpr_private_segment_wavefront_offset  RSRC2 + 0: 1,       GIVEN_SCRATCH, 0, 0;
    enable_private_segment                        RSRC2 + 0: 1,       OWN_SCRATCH, 0, 0;
    system_sgpr_workgroup_id_x                    RSRC2 + 7: 1,       ALL, 1, 0;
    system_sgpr_workgroup_id_y                    RSRC2 + 8: 1,       ALL, 0, 0;
    system_sgpr_workgroup_id_z                    RSRC2 + 9: 1,       ALL, 0, 0;
    system_sgpr_workgroup_info                    RSRC2 + 10: 1,      ALL, 0, 0;
    system_vgpr_workitem_id                       RSRC2 + 11: 2,      ALL, 0, 0;
    next_free_vgpr                                RSRC1 + 0: 6,       ALL, 0, 0;
    next_free_sgpr                                RSRC1 + 6: 4,       ALL, 0, 0;
    accum_offset                                  RSRC3 + 0: 6,       CDNA, 0, 0;
    reserve_vcc                                   0 + 0: 0,           ALL, 1, 0;
    reserve_flat_scratch                          0 + 0: 0,           |set| set >= Set::Gfx700 && GIVEN_SCRATCH(set), 1, 0;
    reserve_xnack_mask                            0 + 0: 0,           |set| set >= Set::Gfx803, 0, 0;
    float_round_mode_32                           RSRC1 + 12: 2,      ALL, 0, 0;
    float_round_mode_16_64                        RSRC1 + 14: 2,      ALL, 0, 0;
    float_denorm_mode_32                          RSRC1 + 16: 2,      ALL, 0, 0;
    float_denorm_mode_16_64                       RSRC1 + 18: 2,      ALL, 3, 0;
    dx10_clamp                                    RSRC1 + 21: 1,      |set| set < Set::Gfx1200, 1, 0;
    ieee_mode                                     RSRC1 + 23: 1,      |set| set < Set::Gfx1200, 1, 0;
    fp16_overflow                                 RSRC1 + 26: 1,      |set| set >= Set::Gfx900, 0, 0;
    tg_split                                      RSRC3 + 16: 1,      CDNA, 0, 0;
    workgroup_processor_mode                      RSRC1 + 29: 1,      RDNA, 1, 0;
    memory_ordered                                RSRC1 + 30: 1,      RDNA, 1, 0;
    forward_progress                              RSRC1 + 31: 1,      RDNA, 1, 0;
    shared_vgpr_count                             RSRC3 + 0: 4,       |set| matches!(set.generation(), 10 | 11), 0, 0;
    inst_pref_size                                RSRC3 + 4: 6,       |set| set.generation() == 11, 0, 0;
    inst_pref_size                                RSRC3 + 4: 8,       |set| set >= Set::Gfx1200, 0, 0;
    round_robin_scheduling                        RSRC1 + 21: 1,      |set| set >= Set::Gfx1200, 0, 0;
    exception_fp_ieee_invalid_op                  RSRC2 + 24: 1,      ALL, 0, 0;
    exception_fp_denorm_src                       RSRC2 + 25: 1,      ALL, 0, 0;
    exception_fp_ieee_div_zero                    RSRC2 + 26: 1,      ALL, 0, 0;
    exception_fp_ieee_overflow                    RSRC2 + 27: 1,      ALL, 0, 0;
    exception_fp_ieee_underflow                   RSRC2 + 28: 1,      ALL, 0, 0;
    exception_fp_ieee_inexact                     RSRC2 + 29: 1,      ALL, 0, 0;
    exception_int_div_zero                        RSRC2 + 30: 1,      ALL, 0, 0;
};

/// The place in [`SETTINGS`] of the setting that an instruction set has by this name.
pub fn find(name: &str, set: Set) -> Option<usize> {
    SETTINGS.iter().position(|setting| setting.name == name && (setting.exists)(set))
}
