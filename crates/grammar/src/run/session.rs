//! One compilation of a program, and one thread's calls of its entries.

#![allow(unsafe_code, reason = "generated code works on raw memory")]

use std::sync::Arc;

use seaway_engine::{Context, Engine, Entry, Executable};
use seaway_ir::context::STACK_BYTES;
use seaway_ir::{OptLevel, Trap, TrapCode};

use super::{Records, Stop};
use crate::lower::{self, Mode, Settings};
use crate::program::Program;
use crate::state::{self, Buffer, Field, MAX_TEXT, RECORDS};

/// A smaller tree is copied out of its buffer, and a larger one takes the buffer with it.
const MAX_COPIED_WORDS: usize = 1 << 13;

pub struct Compiled {
    executable: Executable,
    mode: Mode,
    legend: Vec<String>,
    begin: Entry,
    run: Entry,
    release: Entry,
}

impl Compiled {
    pub fn new(
        program: &Program,
        mode: Mode,
        engine: Engine,
        level: OptLevel,
    ) -> Result<Self, Stop> {
        let (module, legend) =
            lower::lower(program, mode, Settings { level, vectors: engine.vectors() });
        let executable = Executable::new(module, engine, level)?;
        let [begin, run, release] = ["begin", "run", "release"]
            .map(|name| executable.entry(name).expect("lowering makes each entry"));
        Ok(Self { executable, mode, legend: legend.texts, begin, run, release })
    }
}

impl From<seaway_engine::Error> for Stop {
    fn from(error: seaway_engine::Error) -> Self {
        Self::Limit(error.to_string())
    }
}

/// Why a run ended early.
pub enum Halt {
    /// The fast code gave up.
    Wasteful,
    Stop(Stop),
}

/// A context, with the buffers that its runs have allocated.
pub struct Session {
    compiled: Arc<Compiled>,
    context: Context,
}

impl Session {
    pub fn new(compiled: Arc<Compiled>) -> Result<Self, Stop> {
        Ok(Self { context: Context::new(&compiled.executable)?, compiled })
    }

    pub fn mode(&self) -> Mode {
        self.compiled.mode
    }

    pub fn legend(&self) -> &[String] {
        &self.compiled.legend
    }

    /// Readies the context for a text, with more room in the buffer whose limit is `full`.
    pub fn begin(&mut self, text: &[u8], full: u64) -> Result<(), Stop> {
        if text.len() > MAX_TEXT {
            return Err(Stop::Limit(format!("a text has at most {MAX_TEXT} bytes")));
        }
        let (Compiled { executable, begin, .. }, start) = (&*self.compiled, address_of(text));
        // SAFETY: the entry only notes the addresses, and allocates the context's own buffers.
        let result = unsafe {
            executable.call(&mut self.context, *begin, &[start, start + text.len() as u64, full])
        };
        result.map(drop).map_err(limit)
    }

    /// Matches from an offset of the text on, and gives where the attempt that matched began and
    /// where it stopped.
    #[inline]
    pub fn run(&mut self, text: &[u8], from: usize) -> Result<Option<[usize; 2]>, Halt> {
        let start = address_of(text);
        assert!(
            self.get(state::TEXT) == start
                && self.get(state::END) == start + text.len() as u64
                && from <= text.len()
        );
        loop {
            let Compiled { executable, run, .. } = &*self.compiled;
            // SAFETY: the code reads the text that is borrowed here, and writes its own buffers,
            // each only up to its limit.
            match unsafe { executable.call(&mut self.context, *run, &[start + from as u64]) } {
                Ok(0) => return Ok(None),
                Ok(end) => {
                    return Ok(Some([self.get(state::START), end].map(|at| (at - start) as usize)));
                }
                Err(trap) => self.recover(trap, text)?,
            }
        }
    }

    #[cold]
    fn recover(&mut self, trap: Trap, text: &[u8]) -> Result<(), Halt> {
        match trap.code {
            state::FULL => self.begin(text, trap.limit as u64).map_err(Halt::Stop),
            state::WASTEFUL => Err(Halt::Wasteful),
            state::DIED => {
                let message = self.legend()[self.get(state::DEATH) as usize].clone();
                Err(Halt::Stop(Stop::Died(
                    message,
                    (self.get(state::FURTHEST) - address_of(text)) as usize,
                )))
            }
            _ => Err(Halt::Stop(limit(trap))),
        }
    }

    pub fn get(&self, field: Field) -> u64 {
        self.context.get(field.0)
    }

    /// The records of the last run, which must have matched.
    pub fn records(&self) -> &[u64] {
        self.words(RECORDS, RECORDS.top())
    }

    /// A buffer of words, up to its top or its limit.
    pub fn words(&self, buffer: Buffer, end: Field) -> &[u64] {
        let (base, end) = (self.get(buffer.base()) as usize, self.get(end) as usize);
        assert!(base != 0 && base <= end);
        // SAFETY: the memory came from `calloc`, so it is aligned and holds integers. It changes
        // only while the session is borrowed mutably.
        unsafe {
            std::slice::from_raw_parts(
                std::ptr::with_exposed_provenance(base),
                (end - base) / size_of::<u64>(),
            )
        }
    }

    pub fn take_records(&mut self) -> Records {
        let words = self.records().len();
        if words <= MAX_COPIED_WORDS {
            return Records::copy(self.records());
        }
        let base = std::ptr::with_exposed_provenance_mut(self.get(RECORDS.base()) as usize);
        // With no room left for records, the next run that needs some gets a new buffer.
        [RECORDS.base(), RECORDS.top(), RECORDS.limit()]
            .iter()
            .for_each(|field| self.context.set(field.0, 0));
        // SAFETY: the buffer came from `calloc`, and the context has just forgotten it.
        unsafe { Records::adopt(base, words) }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: the entry frees only the context's own buffers.
        _ = unsafe { self.compiled.executable.call(&mut self.context, self.compiled.release, &[]) };
    }
}

pub fn address_of(text: &[u8]) -> u64 {
    // Generated code takes the smallest numbers for signals, and an empty slice may lie there.
    static NOTHING: [u8; 1] = [0];
    if text.is_empty() { &NOTHING[..] } else { text }.as_ptr().expose_provenance() as u64
}

fn limit(trap: Trap) -> Stop {
    Stop::Limit(match trap.code {
        TrapCode::STACK_OVERFLOW => {
            format!("the text nests too deeply: rules have {} MiB of stack", STACK_BYTES >> 20)
        }
        state::INEXACT => {
            "the grammar's code met a number that Seaway cannot evaluate exactly: it \
            takes integers and decimals of up to 140 digits, and counts are integers"
                .to_owned()
        }
        _ => "matching needs more memory than it can have".to_owned(),
    })
}
