//! Runs a program as compiled code in this process. Each [`Mode`] of it is compiled when a text
//! first needs it.

mod dfa;
mod explanation;
mod records;
mod session;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use seaway_engine::Engine;
use seaway_ir::OptLevel;

pub use dfa::DfaCode;
pub use explanation::{Counts, Explanation, Step};
pub use records::{Records, TreeWriter};
pub use seaway_tree::Record;
pub use session::{Halt, Outcome, Session};

use crate::analysis::Frequencies;
pub use crate::lower::Detail;
use crate::lower::{Mode, Settings};
use crate::program::{Program, Tag};
use crate::state::MAX_TEXT;
use crate::unicode::clusters::is_plain;
use session::Compiled;

type Slot = OnceLock<Result<Arc<Compiled>, Stop>>;

/// The backtracker of a program, which many threads can match texts with.
pub struct Matcher {
    program: Arc<Program>,
    tags: Arc<[Tag]>,
    engine: Engine,
    level: OptLevel,
    keeps_captures: bool,
    /// To match and to explain in each detail: without remembering, and with.
    modes: [[Slot; 2]; 4],
    /// Sessions of the fast code that no parse is using.
    idle: Mutex<Vec<Session>>,
    first_mode: Mode,
    for_clusters: OnceLock<Result<Box<Self>, Stop>>,
}

/// Why a run gave no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The grammar's code died with a message, at an offset.
    Died(String, usize),
    /// A limit was reached, which the message names.
    Limit(String),
}

impl Stop {
    #[inline]
    pub(crate) fn unless_short(text: &[u8]) -> Result<(), Self> {
        match text.len() {
            ..=MAX_TEXT => Ok(()),
            _ => Err(Self::Limit(format!("a text has at most {MAX_TEXT} bytes"))),
        }
    }
}

impl Matcher {
    /// A matcher that has compiled nothing yet.
    pub fn new(program: impl Into<Arc<Program>>, engine: Engine, level: OptLevel) -> Self {
        let program = program.into();
        Self {
            tags: program.tags.as_slice().into(),
            program,
            engine,
            level,
            keeps_captures: true,
            modes: Default::default(),
            idle: Mutex::default(),
            first_mode: Mode::FAST,
            for_clusters: OnceLock::new(),
        }
    }

    /// A matcher of the same program that only finds where matches lie.
    pub(crate) fn without_captures(&self) -> Self {
        Self { keeps_captures: false, ..Self::new(self.program.clone(), self.engine, self.level) }
    }

    /// The same matcher, remembering results from the start. It is for tests of that code.
    pub fn careful(self) -> Self {
        Self { first_mode: Mode::CAREFUL, ..self }
    }

    /// The matcher for texts in which a character may be several code points.
    pub(crate) fn for_clusters(&self) -> Result<&Self, Stop> {
        let build = || {
            let program =
                self.program.for_clusters().map_err(|error| Stop::Limit(error.message))?;
            let Self { keeps_captures, first_mode, .. } = *self;
            Ok(Box::new(Self {
                keeps_captures,
                first_mode,
                ..Self::new(program, self.engine, self.level)
            }))
        };
        self.for_clusters.get_or_init(build).as_deref().map_err(Stop::clone)
    }

    fn suits(&self, text: &[u8]) -> bool {
        self.program.origin.is_none() || is_plain(text)
    }

    /// What it runs.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// What the tags of records mean.
    pub fn tags(&self) -> &Arc<[Tag]> {
        &self.tags
    }

    /// The tree of the first match in a text, which for a grammar is all of it.
    pub fn parse(&self, text: &[u8]) -> Result<Option<Records>, Stop> {
        if !self.suits(text) {
            return self.for_clusters()?.parse(text);
        }
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let mut session = match idle {
            Some(mut session) => session.begin(text, 0).map(|()| session)?,
            None => self.open(self.first_mode, text)?,
        };
        let mut outcome = session.run(text, 0);
        if let Err(Halt::Wasteful) = outcome {
            session = self.open(Mode::CAREFUL, text)?;
            outcome = session.run(text, 0);
        }
        let tree = match outcome {
            Ok(Outcome::Found(_)) => Some(session.take_records()),
            Err(Halt::Stop(stop)) => return Err(*stop),
            _ => None,
        };
        if session.mode() == Mode::FAST {
            self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(session);
        }
        Ok(tree.map(|tree| self.tidied(tree, text)))
    }

    /// Matches a text again to find out why it fails, and if asked, what was tried.
    pub fn explain(&self, text: &[u8], detail: Detail) -> Result<Explanation, Stop> {
        if !self.suits(text) {
            return self.for_clusters()?.explain(text, detail);
        }
        let mut mode = Mode { explains: Some(detail), ..self.first_mode };
        loop {
            let mut session = self.open(mode, text)?;
            match session.run(text, 0) {
                Err(Halt::Wasteful) => mode.is_careful = true,
                Err(Halt::Stop(stop)) if matches!(*stop, Stop::Limit(_)) => return Err(*stop),
                _ => return Ok(Explanation::read(&session, text)),
            }
        }
    }

    /// A tree as its readers are to see it.
    pub(crate) fn tidied(&self, tree: Records, text: &[u8]) -> Records {
        match self.program.has_flat_captures() {
            true => Records::tidied(tree.root(text), text, &self.tags),
            false => tree,
        }
    }

    pub(crate) fn is_compiled(&self) -> bool {
        self.modes[0][0].get().is_some()
    }

    /// A session that is ready for a text. Code that is new is made for texts like it.
    pub(crate) fn open(&self, mode: Mode, text: &[u8]) -> Result<Session, Stop> {
        let compile = || Compiled::new(&self.program, mode, self.engine, self.settings(text));
        let modes = &self.modes[mode.explains.map_or(0, |detail| 1 + detail as usize)];
        let slot = &modes[usize::from(mode.is_careful)];
        let mut session = Session::new(slot.get_or_init(|| compile().map(Arc::new)).clone()?)?;
        session.begin(text, 0).map(|()| session)
    }

    pub(crate) fn settings(&self, sample: &[u8]) -> Settings {
        Settings {
            level: self.level,
            vectors: self.engine.vectors(),
            keeps_captures: self.keeps_captures,
            frequencies: Frequencies::of(sample),
        }
    }
}
