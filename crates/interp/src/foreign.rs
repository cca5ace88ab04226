//! Calls of C functions whose types are known only at run time.

#![allow(unsafe_code, reason = "C functions are called through their addresses")]

use libffi::middle::{Arg, Cif, CodePtr, Type};
use seaway_ir::Kind;

/// Calls a C function. Arguments and the result are the bits of their values.
///
/// # Safety
///
/// The address must be that of a C function which is safe to call with these arguments.
pub(crate) unsafe fn call(address: u64, arguments: &[(u64, Kind)], result: Option<Kind>) -> u64 {
    let c_type = |kind| match kind {
        Kind::Float => Type::f64(),
        Kind::Single => Type::f32(),
        Kind::Int | Kind::Vector => Type::u64(),
    };
    let singles: Vec<u32> = arguments.iter().map(|&(bits, _)| bits as u32).collect();
    let values: Vec<Arg<'_>> = (arguments.iter().zip(&singles))
        .map(
            |((bits, kind), single)| {
                if *kind == Kind::Single { Arg::new(single) } else { Arg::new(bits) }
            },
        )
        .collect();
    let types = arguments.iter().map(|&(_, kind)| c_type(kind));
    let cif = Cif::new(types, c_type(result.unwrap_or(Kind::Int)));
    let code = CodePtr(std::ptr::with_exposed_provenance_mut(address as usize));
    // SAFETY: the caller vouches for the function, and each value has its declared type.
    unsafe {
        match result {
            Some(Kind::Float) => cif.call::<f64>(code, &values).to_bits(),
            Some(Kind::Single) => cif.call::<f32>(code, &values).to_bits().into(),
            _ => cif.call::<u64>(code, &values),
        }
    }
}
