//! Calls between the interpreter and C, whose types are known only at run time.

#![allow(unsafe_code, reason = "C functions are called through their addresses")]

use std::ffi::c_void;
use std::sync::Weak;

use libffi::low::ffi_cif;
use libffi::middle::{Cif, Closure, CodePtr, Type};
use seaway_ir::{
    AbiType, Aggregate, Arity, FunctionId, Kind, Module, Scalar, Signature, Trap, TrapCode,
};

use crate::Program;
use crate::memory::{self, pointer};
use crate::varargs::Incoming;

/// A signature as libffi has it. C sees no environment, and no empty aggregate.
#[derive(Clone)]
pub(crate) struct Interface {
    cif: Cif,
    /// Each parameter but the environment, and whether C sees it.
    params: Vec<(AbiType, bool)>,
    result: Option<AbiType>,
    /// The size of the result, if that is an aggregate.
    result_size: Option<u32>,
    /// Whether libffi would pass all of it as C does.
    pub is_supported: bool,
}

// SAFETY: libffi only reads a prepared interface.
unsafe impl Send for Interface {}
// SAFETY: as above.
unsafe impl Sync for Interface {}

impl Interface {
    pub fn new(signature: &Signature, module: &Module) -> Self {
        let is_seen = |passed| !matches!(passed, AbiType::Aggregate(id) if module.aggregates[id].layout.size == 0);
        let params = signature.params.iter().filter(|&&param| param != AbiType::Environment);
        let params = Vec::from_iter(params.map(|&param| (param, is_seen(param))));
        let result = signature.results.first().copied();
        let seen = params.iter().filter(|param| param.1).map(|param| c_type(param.0, module));
        let returned = result.filter(|&result| is_seen(result)).map(|it| c_type(it, module));
        let seen = Vec::from_iter(seen);
        let returned = returned.unwrap_or_else(Type::void);
        let variadic = match signature.arity {
            // Elsewhere variable arguments go where named ones would.
            Arity::Variadic(named) if cfg!(target_vendor = "apple") => {
                Cif::try_new_variadic(seen.clone(), named as usize, returned.clone()).ok()
            }
            _ => None,
        };
        let cif = variadic.unwrap_or_else(|| Cif::new(seen, returned));
        let result_size = match result {
            Some(AbiType::Aggregate(id)) => Some(module.aggregates[id].layout.size),
            _ => None,
        };
        let is_supported = signature.params.iter().all(|&param| match param {
            AbiType::Aggregate(id) => is_supported(&module.aggregates[id]),
            _ => true,
        });
        Self { cif, params, result, result_size, is_supported }
    }

    /// Calls a C function. Arguments and the result are the bits of their values. An aggregate
    /// result goes to `room`, which has a whole number of words.
    ///
    /// # Safety
    ///
    /// The address must be that of a C function which is safe to call with these arguments.
    pub unsafe fn call(&self, address: u64, arguments: &[u64], room: u64) -> u64 {
        let mut words = arguments.to_vec();
        let mut places = Vec::with_capacity(words.len());
        for (word, &(passed, _)) in words.iter_mut().zip(&self.params).filter(|(_, param)| param.1)
        {
            let own = std::ptr::from_mut(word).expose_provenance() as u64;
            places.push(
                pointer(if let AbiType::Aggregate(_) = passed { *word } else { own })
                    .cast::<c_void>(),
            );
            // SAFETY: a word has room for any scalar.
            unsafe { memory::write(own, bytes(passed), *word) };
        }
        let mut word = 0_u64;
        let own = std::ptr::from_mut(&mut word).expose_provenance() as u64;
        let result = if self.result_size.is_some() { room } else { own };
        let code = CodePtr(pointer(address).cast());
        // SAFETY: the caller vouches for the function, and each value has its declared type.
        unsafe {
            libffi::raw::ffi_call(
                self.cif.as_raw_ptr(),
                Some(*code.as_fun()),
                pointer(result).cast(),
                places.as_mut_ptr(),
            );
            match self.result.map(AbiType::kind) {
                _ if self.result_size.is_some() => room,
                Some(Kind::F32) => memory::read(own, 4),
                kind => kind.unwrap_or(Kind::I64).wrap(memory::read(own, 8) as i64) as u64,
            }
        }
    }
}

/// On x86-64 libffi aligns the stack to no more than 16, and counts a register for a word of padding.
fn is_supported(Aggregate { layout, fields }: &Aggregate) -> bool {
    let is_half_empty = layout.size == 16
        && fields.as_ref().is_some_and(|fields| fields.iter().all(|field| field.offset < 8));
    !cfg!(target_arch = "x86_64") || layout.align <= 16 && !is_half_empty
}

/// The size of a scalar as libffi takes it.
fn bytes(passed: AbiType) -> u32 {
    if let AbiType::Narrow(scalar) = passed { scalar.bytes() } else { passed.kind().bits() / 8 }
}

fn c_type(passed: AbiType, module: &Module) -> Type {
    match passed {
        AbiType::Aggregate(id) => structure(&module.aggregates[id]),
        AbiType::Narrow(scalar) => scalar_type(scalar),
        _ => scalar_type(Scalar::of(passed.kind())),
    }
}

fn scalar_type(scalar: Scalar) -> Type {
    let types = [
        Type::i8,
        Type::u8,
        Type::i16,
        Type::u16,
        Type::i32,
        Type::u32,
        Type::u64,
        Type::f32,
        Type::f64,
    ];
    types.get(scalar as usize).map_or_else(Type::u64, |make| make())
}

/// libffi has no unions, so this is a struct that is passed alike: floats where the aggregate has
/// only those, and bytes elsewhere.
fn structure(Aggregate { layout, fields }: &Aggregate) -> Type {
    let mut members = Vec::new();
    let mut offset = 0;
    let end = fields.iter().flatten().map(|field| field.offset + field.scalar.bytes()).max();
    while offset < end.unwrap_or(layout.size).max(1) {
        let width = if offset % 8 == 0 { 8 } else { 4 };
        let within = |bytes| {
            fields.iter().flatten().filter(move |it| (offset..offset + bytes).contains(&it.offset))
        };
        let is_double = within(width).any(|field| field.scalar == Scalar::F64);
        let width = if is_double { 8 } else { 4 };
        let mut here = within(width).map(|field| field.scalar.kind().is_float()).peekable();
        let is_padding = here.peek().is_none() && fields.is_some();
        let is_covered = fields
            .iter()
            .flatten()
            .any(|it| it.offset < offset && offset < it.offset + it.scalar.bytes());
        match (
            here.all(|is_float| is_float) && fields.is_some() && !(is_padding && is_covered),
            is_double,
        ) {
            (true, true) => members.push(Type::f64()),
            (true, false) => members.push(Type::f32()),
            (false, _) => {
                members.extend((0..width.min(layout.size.max(1) - offset)).map(|_| Type::u8()))
            }
        }
        offset += width;
    }
    let ty = Type::structure(members);
    // SAFETY: the type is new, and libffi takes a size and an alignment that are given.
    unsafe {
        (*ty.as_raw_ptr()).size = layout.size.max(1) as usize;
        (*ty.as_raw_ptr()).alignment = layout.align.min(1 << 15) as u16;
    }
    ty
}

/// Code by which C can call a function of the interpreter.
pub(crate) struct Callback {
    /// It refers to the target, so it is dropped first.
    closure: Closure<'static>,
    _target: std::sync::Arc<Target>,
}

// SAFETY: a closure is not changed once it is made, and its target is `Sync`.
unsafe impl Send for Callback {}
// SAFETY: as above.
unsafe impl Sync for Callback {}

struct Target {
    program: Weak<Program>,
    function: FunctionId,
    interface: Interface,
    is_variadic: bool,
}

impl Callback {
    pub fn new(
        program: Weak<Program>,
        function: FunctionId,
        signature: &Signature,
        module: &Module,
    ) -> Self {
        let mut signature = signature.clone();
        let is_variadic = signature.arity != Arity::Fixed;
        if is_variadic {
            signature.params.extend(Incoming::probes().map(AbiType::Value));
        }
        let interface = Interface::new(&signature, module);
        let cif = Interface::new(&signature, module).cif;
        let target = std::sync::Arc::new(Target { program, function, interface, is_variadic });
        // SAFETY: the target stays where it is for as long as the closure exists.
        let lasting = unsafe { &*std::sync::Arc::as_ptr(&target) };
        Self { closure: Closure::new(cif, called, lasting), _target: target }
    }

    pub fn address(&self) -> u64 {
        *self.closure.code_ptr() as usize as u64
    }
}

/// # Safety
///
/// The arguments and the room for the result must suit the target's signature.
unsafe extern "C" fn called(
    _: &ffi_cif,
    result: &mut u8,
    arguments: *const *const c_void,
    target: &Target,
) {
    let Some(program) = target.program.upgrade() else { return };
    if !target.interface.is_supported || target.is_variadic && !Incoming::IS_SUPPORTED {
        return program.fail(Trap { code: TrapCode::FOREIGN_CALL, line: 0, value: 0, limit: 0 });
    }
    let Interface { params, result: returned, result_size, .. } = &target.interface;
    let room = std::ptr::from_mut(result).expose_provenance() as u64;
    // SAFETY: libffi gives the address of each argument, and room for a word at least.
    unsafe {
        let addresses =
            std::slice::from_raw_parts(arguments, params.iter().filter(|it| it.1).count());
        let mut addresses = addresses.iter().map(|address| address.expose_provenance() as u64);
        let probes = if target.is_variadic { Incoming::probes().count() } else { 0 };
        let argument = |&(passed, is_seen): &(AbiType, bool)| {
            let address = if is_seen { addresses.next().unwrap_or(room) } else { room };
            match passed {
                AbiType::Aggregate(_) => address,
                _ => passed.kind().wrap(memory::read(address, bytes(passed)) as i64) as u64,
            }
        };
        let words = Vec::from_iter(params[..params.len() - probes].iter().map(argument));
        let incoming = target.is_variadic.then(|| Incoming::new(&Vec::from_iter(addresses)));
        let result = result_size.map(|size| (room, size));
        let word = program.call_back(target.function, &words, incoming.as_ref(), result);
        match (*returned, result_size) {
            (Some(AbiType::Narrow(scalar)), _) => {
                memory::write(room, 8, scalar.wrap(word as i64) as u64)
            }
            (Some(passed), None) => {
                memory::write(room, if passed.kind() == Kind::F32 { 4 } else { 8 }, word)
            }
            _ => {}
        }
    }
}
