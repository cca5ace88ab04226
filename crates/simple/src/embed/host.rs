//! The host's side of a run: the hook through which a program writes, reads and calls out.

#![allow(unsafe_code, reason = "the program passes raw addresses")]

use std::any::Any;
use std::io::{BufRead, Cursor};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use crate::request;

use super::value::Encoded;
use super::{Program, Value};

/// A function that a host supplies.
pub type HostFunction = Arc<dyn Fn(&[Value]) -> Result<Value, String> + Send + Sync>;

pub(super) struct Host {
    pub program: Program,
    pub input: Cursor<Vec<u8>>,
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
    /// Why a host function failed.
    pub failure: Option<String>,
    /// A panic cannot unwind through generated code, so it waits here.
    pub panic: Option<Box<dyn Any + Send>>,
    /// The elements of a result that the program is making room for.
    elements: Vec<u8>,
}

impl Host {
    pub fn new(program: Program) -> Self {
        Self {
            program,
            input: Cursor::default(),
            output: Vec::new(),
            errors: Vec::new(),
            failure: None,
            panic: None,
            elements: Vec::new(),
        }
    }

    /// Answers a [request].
    ///
    /// # Safety
    ///
    /// Only the runtime of the host's program may call this, with the host's own address.
    pub unsafe extern "C" fn hook(
        host: *mut Self,
        request: i64,
        which: usize,
        address: *mut u8,
        length: usize,
    ) -> usize {
        // SAFETY: the runtime passes memory of its run, in the sizes that each request states.
        unsafe {
            let host = &mut *host;
            match request {
                request::WRITE if which == 1 => {
                    host.output.extend(std::slice::from_raw_parts(address, length))
                }
                request::WRITE => host.errors.extend(std::slice::from_raw_parts(address, length)),
                request::READ => {
                    let rest = host.input.fill_buf().unwrap_or_default();
                    let count = rest.len().min(length);
                    address.copy_from(rest.as_ptr(), count);
                    host.input.consume(count);
                    return count;
                }
                request::MEASURE_LINE => {
                    let rest = host.input.fill_buf().unwrap_or_default();
                    return memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1);
                }
                request::CALL => return host.call(which, address.cast()).is_none().into(),
                _ => address.copy_from(host.elements.as_ptr(), host.elements.len()),
            }
        }
        0
    }

    /// # Safety
    ///
    /// There must be a word for each of the function's arguments, and at least one.
    unsafe fn call(&mut self, number: usize, words: *mut u64) -> Option<()> {
        let (function, prototype) = &self.program.0.host_functions[number];
        // SAFETY: the words hold values of the declared types.
        let decode = |(index, &ty)| unsafe { Value::decode(words.add(index).read(), ty) };
        let arguments: Vec<Value> =
            prototype.params.iter().enumerate().filter_map(decode).collect();
        let outcome = catch_unwind(AssertUnwindSafe(|| function(&arguments)))
            .map_err(|panic| self.panic = Some(panic))
            .ok()?;
        let encode = |value: Value| {
            value
                .encode(prototype.result)
                .ok_or(format!("its result does not suit {}", prototype.text))
        };
        let word = match outcome.and_then(encode) {
            Ok(Encoded::Word(word)) => word,
            Ok(Encoded::Null) => u64::MAX,
            Ok(Encoded::Array(elements, size)) => {
                self.elements = elements;
                (self.elements.len() / size) as u64
            }
            Err(reason) => {
                self.failure =
                    Some(format!("the host function '{}' failed: {reason}", prototype.name));
                return None;
            }
        };
        // SAFETY: there is a first word.
        unsafe { words.write(word) };
        Some(())
    }
}
