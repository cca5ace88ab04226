//! One heap and one stack, and the runs and calls that use them.

#![allow(unsafe_code, reason = "compiled Simple is safe to run, which Rust cannot see")]

use std::ffi::{CStr, OsStr};
use std::fmt;

use crate::{entry, state};
use seaway_engine::{Context, Entry};
use seaway_ir::context::TRAP_LINE;

use super::host::Host;
use super::objects::Roots;
use super::value::Encoded;
use super::{Cause, Object, Program, Trap, Value};
use crate::types::Type;
use crate::{Passed, Prototype};
use seaway_source::public::Error;

/// The bits of [`state::REDIRECTED`].
const INPUT: u64 = 1;
const OUTPUT: u64 = 2;
const ERRORS: u64 = 4;

/// A [`Program`] with its memory. What neither the program nor the host can reach is used again.
///
/// Unless told otherwise, the program uses the process's standard streams. It can always read and
/// write the files that the process can.
pub struct Instance {
    program: Program,
    context: Context,
    host: Box<Host>,
    roots: Roots,
    /// C strings, and the array of their addresses.
    arguments: (Vec<Vec<u8>>, Vec<usize>),
}

impl Instance {
    pub(super) fn new(program: Program) -> Result<Self, Error> {
        let mut context = Context::new(&program.0.executable).map_err(Error::plain)?;
        context.set(state::HOOK, (Host::hook as *const ()).expose_provenance() as u64);
        Ok(Self {
            host: Box::new(Host::new(program.clone())),
            program,
            context,
            roots: Roots::new(),
            arguments: Default::default(),
        })
    }

    /// Makes it a trap for the live objects to take more than this many bytes. It may come only
    /// when they are a sixteenth over, and garbage takes memory too until it is collected.
    pub fn limit_memory(&mut self, bytes: usize) {
        self.context.set(state::ALLOWANCE, 0);
        self.context.set(state::MEMORY_LIMIT, bytes.clamp(1, isize::MAX as usize) as u64);
    }

    /// Sets what `sys.os.args` gives. Each ends at its first zero byte, if it has one.
    pub fn set_arguments(&mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) {
        let strings: Vec<Vec<u8>> = arguments
            .into_iter()
            .map(|text| [text.as_ref().as_encoded_bytes(), &[0]].concat())
            .collect();
        let addresses: Vec<usize> =
            strings.iter().map(|text| text.as_ptr().expose_provenance()).collect();
        self.context.set(state::ARGUMENT_COUNT, addresses.len() as u64);
        self.context.set(state::ARGUMENTS, addresses.as_ptr().expose_provenance() as u64);
        self.arguments = (strings, addresses);
    }

    /// Sets what `sys.io.stdin` reads.
    pub fn set_input(&mut self, bytes: impl Into<Vec<u8>>) {
        self.host.input = std::io::Cursor::new(bytes.into());
        self.redirect(INPUT);
    }

    /// From now on, keeps what `sys` writes to standard output and standard error.
    pub fn capture_output(&mut self) {
        self.redirect(OUTPUT | ERRORS);
    }

    /// Takes what has been captured of standard output.
    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.host.output)
    }

    /// Takes what has been captured of standard error.
    pub fn take_errors(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.host.errors)
    }

    /// Runs the top level with this `arg`. There is no result if it has no `return` statement.
    pub fn run(&mut self, arg: i64) -> Result<Option<Value>, Trap> {
        self.flushed(|instance| {
            instance.run_top_level(arg)?;
            (instance.context.get(state::RESULT_TYPE) != 0).then(|| instance.result()).transpose()
        })
    }

    /// Runs the top level, and writes its result to its output as `seaway run` does.
    pub fn run_and_print(&mut self, arg: i64) -> Result<(), Trap> {
        self.flushed(|instance| {
            instance.run_top_level(arg)?;
            instance.enter_runtime(entry::PRINT_RESULT, &[]).map(drop)
        })
    }

    /// Calls a `val` of the top level that holds a function literal.
    ///
    /// The top level need not have run, unless the function uses one of its variables, or makes a
    /// struct whose defaults are not all constants.
    pub fn call(&mut self, name: &str, arguments: &[Value]) -> Result<Value, Trap> {
        self.call_then(name, arguments, |instance, _, _| instance.result())
    }

    /// Like [`call`](Self::call), and copies back the arrays that the function may have changed.
    pub fn call_mut(&mut self, name: &str, arguments: &mut [Value]) -> Result<Value, Trap> {
        let mut changed = Vec::new();
        let result = self.call_then(name, arguments, |instance, function, words| {
            for (index, (&word, &ty)) in words.iter().zip(&function.params).enumerate() {
                if matches!(ty, Passed::Array { is_writable: true, .. })
                    && !matches!(arguments[index], Value::Object(_))
                {
                    // SAFETY: the word is null, or an array of this type that is still held.
                    changed.extend(unsafe { Value::decode(word, ty) }.map(|array| (index, array)));
                }
            }
            instance.result()
        })?;
        for (index, array) in changed {
            arguments[index] = array;
        }
        Ok(result)
    }

    /// Like [`call`](Self::call), but a reference comes back as a [`Value::Object`], not as a copy.
    pub fn call_and_hold(&mut self, name: &str, arguments: &[Value]) -> Result<Value, Trap> {
        self.call_then(name, arguments, |instance, function, _| {
            let address = instance.context.get(state::RESULT);
            if address == 0 || !function.signature.result.is_reference() {
                return instance.result();
            }
            let descriptor = instance.context.get(state::RESULT_TYPE);
            Ok(Value::Object(instance.roots.hold(address, function.signature.result, descriptor)))
        })
    }

    /// A copy of an object as it is now, in the form in which [`call`](Self::call) gives a result.
    pub fn read(&mut self, object: &Object) -> Result<Value, Trap> {
        if !self.roots.has(object) {
            return Err(Trap::bad_call("the object belongs to another instance".into()));
        }
        self.context.set(state::RESULT, object.0.address);
        self.context.set(state::RESULT_TYPE, object.0.descriptor);
        self.result()
    }

    /// Calls a function, and then `finish` with the words that it was given.
    fn call_then(
        &mut self,
        name: &str,
        arguments: &[Value],
        finish: impl FnOnce(&mut Self, &Prototype, &[u64]) -> Result<Value, Trap>,
    ) -> Result<Value, Trap> {
        let program = self.program.clone();
        let (entry, function) = (program.0.functions.get(name))
            .ok_or_else(|| Trap::bad_call(format!("the program offers no function '{name}'")))?;
        let encoded = self.encode(arguments, function).ok_or_else(|| {
            Trap::bad_call(format!(
                "the arguments do not suit '{name}', which is {}",
                function.text
            ))
        })?;
        self.flushed(|instance| {
            let mut arrays = Vec::new();
            let words = encoded.into_iter().map(|argument| instance.pass(argument, &mut arrays));
            let words = words.collect::<Result<Vec<u64>, _>>()?;
            instance.enter(*entry, &[words.as_ptr().expose_provenance() as u64])?;
            finish(instance, function, &words)
        })
    }

    fn encode(&self, arguments: &[Value], function: &Prototype) -> Option<Vec<Encoded>> {
        if arguments.len() != function.params.len() {
            return None;
        }
        let encode = |(index, value): (usize, &Value)| {
            let Value::Object(object) = value else { return value.encode(function.params[index]) };
            let wanted = function.signature.params[index];
            (self.roots.has(object) && self.program.0.types.is_view(object.0.ty, wanted))
                .then_some(Encoded::Word(object.0.address))
        };
        arguments.iter().enumerate().map(encode).collect()
    }

    fn run_top_level(&mut self, arg: i64) -> Result<u64, Trap> {
        self.context.set(state::RESULT_TYPE, 0);
        // Its variables and its structs' defaults begin anew.
        for offset in (state::END..self.program.0.context_bytes).step_by(8) {
            self.context.set(offset, 0);
        }
        self.enter_runtime(entry::PROGRAM, &[arg as u64])
    }

    fn redirect(&mut self, streams: u64) {
        self.context.set(state::REDIRECTED, self.context.get(state::REDIRECTED) | streams);
    }

    /// What a run wrote stays written, even if it trapped.
    fn flushed<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Trap>) -> Result<T, Trap> {
        self.roots.let_go();
        match (work(self), self.enter_runtime(entry::FLUSH, &[])) {
            (Ok(_) | Err(Trap { cause: Cause::Exit(_), .. }), Err(trap)) => Err(trap),
            (outcome, _) => outcome,
        }
    }

    /// The word for an argument. An array is copied to the heap, and held in a list.
    fn pass(&mut self, argument: Encoded, held: &mut Vec<Object>) -> Result<u64, Trap> {
        match argument {
            Encoded::Word(word) => Ok(word),
            Encoded::Null => Ok(0),
            Encoded::Array(elements, size) => {
                let array = self.enter_runtime(
                    entry::NEW_ARRAY,
                    &[(elements.len() / size) as u64, size as u64],
                )?;
                let start = std::ptr::with_exposed_provenance_mut::<u8>(array as usize);
                // SAFETY: the new array has room for just these elements.
                unsafe { start.copy_from(elements.as_ptr(), elements.len()) };
                held.push(self.roots.hold(array, Type::UNKNOWN, 0));
                Ok(array)
            }
        }
    }

    fn result(&mut self) -> Result<Value, Trap> {
        let ty = self.program.0.result_types[self.context.get(state::RESULT_TYPE) as usize];
        // SAFETY: the program sets a result and its type together, and its heap is still there.
        if let Some(value) = unsafe { Value::decode(self.context.get(state::RESULT), ty) } {
            return Ok(value);
        }
        let redirected = self.context.get(state::REDIRECTED);
        let earlier = self.take_output();
        self.redirect(OUTPUT);
        let printed = self.enter_runtime(entry::PRINT_RESULT, &[]);
        self.context.set(state::REDIRECTED, redirected);
        let text = std::mem::replace(&mut self.host.output, earlier);
        printed.map(|_| Value::Json(String::from_utf8_lossy(text.trim_ascii_end()).into_owned()))
    }

    fn enter_runtime(&mut self, name: &str, arguments: &[u64]) -> Result<u64, Trap> {
        let entry = self.program.0.executable.entry(name);
        self.enter(
            entry.ok_or_else(|| Trap::bad_call(format!("the runtime has no '{name}'")))?,
            arguments,
        )
    }

    fn enter(&mut self, entry: Entry, arguments: &[u64]) -> Result<u64, Trap> {
        self.context.set(state::HOST, (&raw mut *self.host).expose_provenance() as u64);
        self.context.set(TRAP_LINE, 0);
        self.context.set(state::ROOTS, self.roots.address());
        // SAFETY: Simple checks its own accesses, each caller passes what its entry takes, and the
        // host has vouched for any C functions.
        let outcome =
            unsafe { self.program.0.executable.call(&mut self.context, entry, arguments) };
        if let Some(panic) = self.host.panic.take() {
            std::panic::resume_unwind(panic);
        }
        outcome.map_err(|trap| {
            let message = self.host.failure.take().unwrap_or_else(|| self.describe(trap));
            Trap {
                cause: Cause::of(trap),
                diagnostic: Box::new(
                    seaway_source::Diagnostic::error(message)
                        .at_line_among(&self.program.0.files, trap.line),
                ),
            }
        })
    }

    /// The runtime words traps, so that executables say the same.
    fn describe(&mut self, trap: seaway_ir::Trap) -> String {
        let Ok(text) = self.enter_runtime(entry::DESCRIBE_TRAP, &[trap.code.0.into()]) else {
            return format!("{:?}", Cause::of(trap)).to_lowercase();
        };
        // SAFETY: that entry gives a C string in the context.
        unsafe { CStr::from_ptr(std::ptr::with_exposed_provenance(text as usize)) }
            .to_string_lossy()
            .into_owned()
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // Freeing cannot trap.
        let _ = self.enter_runtime(entry::RELEASE, &[]);
    }
}

impl fmt::Debug for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Instance").field(&self.program).finish()
    }
}
