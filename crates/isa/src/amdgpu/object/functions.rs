//! The functions with which compilers sum up what a kernel and its callees use.

use crate::amdgpu::gpu::{Gpu, Set};
use crate::syntax::Function;

pub const MAX: Function =
    Function { name: "max", apply: |_, numbers| numbers.iter().copied().max() };

/// `extrasgprs(vcc, flat_scratch, xnack_mask)`: the scalar registers that these take.
pub const EXTRA_SCALARS: Function = Function {
    name: "extrasgprs",
    apply: |cpu, flags| match *flags {
        [vcc, flat, xnack] => {
            Some(extra_scalars(Gpu::named(cpu)?.set, vcc != 0, flat != 0, xnack != 0))
        }
        _ => None,
    },
};

pub const ALL: &[Function] = &[
    MAX,
    EXTRA_SCALARS,
    Function {
        name: "or",
        apply: |_, numbers| Some(numbers.iter().fold(0, |all, bits| all | bits)),
    },
    Function { name: "totalnumvgprs", apply: total_vectors },
    Function { name: "occupancy", apply: occupancy },
    Function {
        name: "alignto",
        apply: |_, numbers| match *numbers {
            [value, step] => Some((value as u64).checked_next_multiple_of(step as u64)? as i64),
            _ => None,
        },
    },
];

/// They lie in a fixed order above the numbered ones, so the farthest in use counts.
pub fn extra_scalars(set: Set, vcc: bool, flat: bool, xnack: bool) -> i64 {
    match set.generation() {
        ..8 if flat => 4,
        8 | 9 if flat || set.is_cdna3() => 6,
        8 | 9 if xnack => 4,
        _ => 2 * i64::from(vcc),
    }
}

/// On CDNA the accumulation registers come after the others, from a multiple of four.
fn total_vectors(cpu: &str, counts: &[i64]) -> Option<i64> {
    let &[accumulators, vectors] = counts else { return None };
    if !Gpu::named(cpu)?.set.is_cdna() || accumulators == 0 {
        return Some(vectors.max(accumulators));
    }
    (vectors.checked_add(3)? & !3).checked_add(accumulators)
}

/// How many waves fit a SIMD. The generation is counted as LLVM does, with gfx8 as 7.
fn occupancy(_: &str, numbers: &[i64]) -> Option<i64> {
    let &[most, granule, file, generation, waves, scalars, vectors] = numbers else { return None };
    let limits: &[i64] = match generation {
        ..7 => &[48, 56, 64, 72, 80],
        7 | 8 => &[80, 88, 100],
        _ => &[],
    };
    let passed = limits.iter().filter(|&&limit| scalars > limit).count() as i64;
    let by_scalars = if scalars == 0 || limits.is_empty() { waves } else { 10 - passed };
    let allocated = (vectors as u64).checked_next_multiple_of(granule as u64)?;
    let by_vectors =
        (file as u64).checked_div(allocated).map_or(waves, |fit| (fit.max(1) as i64).min(most));
    Some(waves.min(by_scalars).min(by_vectors))
}
