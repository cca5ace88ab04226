//! One compilation of a program, and one thread's calls of its entries.

#![allow(unsafe_code, reason = "generated code works on raw memory")]

use std::sync::Arc;

use seaway_engine::{Context, Engine, Entry, Executable};
use seaway_ir::TrapCode;
use seaway_ir::context::STACK_BYTES;
use seaway_tree::address_of;

use super::{Records, Stop};
use crate::lower::{self, Mode, Settings};
use crate::program::Program;
use crate::state::{self, Buffer, Field, RECORDS};

/// A smaller tree is copied out of its buffer, and a larger one takes the buffer with it.
const MAX_COPIED_WORDS: usize = 1 << 13;

/// Code that can give way to an automaton keeps no more marks than this.
const MAX_SPARED_MARK_BYTES: u64 = 1 << 22;

pub struct Compiled {
    executable: Executable,
    mode: Mode,
    legend: Vec<String>,
    begin: Entry,
    run: Entry,
    is_plain: bool,
    release: Entry,
}

impl Compiled {
    pub fn new(
        program: &Program,
        mode: Mode,
        engine: Engine,
        settings: Settings,
    ) -> Result<Self, Stop> {
        let level = settings.level;
        let (module, legend) = lower::lower(program, mode, settings);
        let executable = Executable::new(module, engine, level)?;
        let is_plain = executable.entry("plain_run").is_some();
        let [begin, run, release] =
            ["begin", if is_plain { "plain_run" } else { "run" }, "release"]
                .map(|name| executable.entry(name).expect("lowering makes each entry"));
        Ok(Self { executable, mode, legend: legend.texts, begin, run, is_plain, release })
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
    Stop(Box<Stop>),
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Stop(Box::new(stop))
    }
}

/// How a run ended.
pub enum Outcome {
    /// Where the attempt that matched began, and where it stopped.
    Found([usize; 2]),
    /// No match starts before this offset, which is past the pause.
    Paused(usize),
    None,
}

/// A context, with the buffers that its runs have allocated.
pub struct Session {
    compiled: Arc<Compiled>,
    context: Context,
}

impl Session {
    pub fn new(compiled: Arc<Compiled>) -> Result<Self, Stop> {
        let mut session = Self { context: Context::new(&compiled.executable)?, compiled };
        session.context.set(state::PAUSE.0, u64::MAX);
        session.context.set(state::ALLOWANCE.0, state::FULL_ALLOWANCE as u64);
        Ok(session)
    }

    /// Readies the fast code of a search for another text. Its buffers stay as they are.
    #[inline]
    pub fn aim(&mut self, text: &[u8]) {
        let start = address_of(text);
        self.context.set(state::TEXT.0, start);
        self.context.set(state::END.0, start + text.len() as u64);
        self.context.set(state::WASTE.0, 0);
        self.context.set(state::BUDGET.0, 0);
    }

    /// Sets where the search for a match began, where it may pause, and how much it may waste.
    #[inline]
    pub fn bound(&mut self, origin: usize, pause: usize, allowance: i64) {
        let start = self.get(state::TEXT);
        self.context.set(state::SEARCH_START.0, start + origin as u64);
        self.context.set(state::PAUSE.0, start.saturating_add(pause as u64));
        self.context.set(state::ALLOWANCE.0, allowance as u64);
    }

    pub fn mode(&self) -> Mode {
        self.compiled.mode
    }

    pub fn legend(&self) -> &[String] {
        &self.compiled.legend
    }

    /// Readies the context for a text, with more room in the buffer whose limit is `full`.
    pub fn begin(&mut self, text: &[u8], full: u64) -> Result<(), Stop> {
        Stop::unless_short(text)?;
        if full == 0 {
            self.context.set(state::SEARCH_START.0, address_of(text));
        }
        let (Compiled { executable, begin, .. }, start) = (&*self.compiled, address_of(text));
        // SAFETY: the entry only notes the addresses, and allocates the context's own buffers.
        let result = unsafe {
            executable.call(&mut self.context, *begin, &[start, start + text.len() as u64, full])
        };
        result.map(drop).map_err(|trap| limit(trap.code))
    }

    /// Matches from an offset of the text on.
    #[inline]
    pub fn run(&mut self, text: &[u8], from: usize) -> Result<Outcome, Halt> {
        let start = address_of(text);
        assert!(
            self.get(state::TEXT) == start
                && self.get(state::END) == start + text.len() as u64
                && from <= text.len()
        );
        loop {
            let Compiled { executable, run, is_plain, .. } = &*self.compiled;
            let (context, at) = (&mut self.context, start + from as u64);
            // SAFETY: the code reads the text that is borrowed here, and writes its own buffers,
            // each only up to its limit.
            let result = unsafe {
                match is_plain {
                    true => executable
                        .call_c(*run, &[context.as_mut_ptr().expose_provenance() as u64, at]),
                    false => executable.call(context, *run, &[at]),
                }
            };
            match result {
                Ok(0) => return Ok(Outcome::None),
                Ok(end) if end == state::TRAPPED as u64 => {
                    let code = TrapCode(self.get(state::TRAP) as u8);
                    self.recover(code, self.get(state::TRAP_LIMIT), text)?;
                }
                Ok(end) => {
                    let began = (self.get(state::START) - start) as usize;
                    return Ok(match end as i64 {
                        state::PAUSED => Outcome::Paused(began),
                        _ => Outcome::Found([began, (end - start) as usize]),
                    });
                }
                Err(trap) => self.recover(trap.code, trap.limit as u64, text)?,
            }
        }
    }

    #[cold]
    fn recover(&mut self, trap: TrapCode, full: u64, text: &[u8]) -> Result<(), Halt> {
        match trap {
            state::FULL if self.is_hoarding(full) => Err(Halt::Wasteful),
            state::FULL => Ok(self.begin(text, full)?),
            state::WASTEFUL => Err(Halt::Wasteful),
            state::DIED => {
                let message = self.legend()[self.get(state::DEATH) as usize].clone();
                Err(Stop::Died(message, (self.get(state::FURTHEST) - address_of(text)) as usize)
                    .into())
            }
            _ => Err(limit(trap).into()),
        }
    }

    /// Whether the marks are full and many, in code that has an automaton to give way to.
    fn is_hoarding(&self, full: u64) -> bool {
        self.get(state::ALLOWANCE) < state::FULL_ALLOWANCE as u64
            && full == self.get(state::MARKS.limit())
            && full - self.get(state::MARKS.base()) >= MAX_SPARED_MARK_BYTES
    }

    #[inline]
    pub fn get(&self, field: Field) -> u64 {
        self.context.get(field.0)
    }

    /// The records of the last run, which must have matched.
    #[inline]
    pub fn records(&self) -> &[u64] {
        self.words(RECORDS, RECORDS.top())
    }

    /// A buffer of words, up to its top or its limit.
    #[inline]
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

fn limit(trap: TrapCode) -> Stop {
    Stop::Limit(match trap {
        TrapCode::STACK_OVERFLOW => {
            format!("the text nests too deeply: rules have {} MiB of stack", STACK_BYTES >> 20)
        }
        state::INEXACT => {
            "the grammar's code met a number that Seaway cannot evaluate exactly: it \
            takes integers and decimals of up to 140 digits, and counts, factors and \
            numbers that are used as text are integers"
                .to_owned()
        }
        _ => "matching needs more memory than it can have".to_owned(),
    })
}
