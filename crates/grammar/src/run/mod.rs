//! Runs a program in this process. Each [`Mode`] of it is compiled when a text first needs it.

mod explanation;
mod records;
mod session;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use seaway_engine::Engine;
use seaway_ir::OptLevel;

pub use explanation::{Counts, Explanation, Step};
pub use records::{Record, Records};

pub use crate::lower::Detail;
use crate::lower::Mode;
use crate::program::{Program, Tag};
use session::{Compiled, Halt, Session};

type Slot = OnceLock<Result<Arc<Compiled>, Stop>>;

/// A program that many threads can match texts with.
pub struct Matcher {
    program: Program,
    tags: Arc<[Tag]>,
    engine: Engine,
    level: OptLevel,
    /// To match and to explain in each detail: without remembering, and with.
    modes: [[Slot; 2]; 4],
    /// Sessions of the fast code that no text is using.
    idle: Mutex<Vec<Session>>,
    first_mode: Mode,
}

/// Why a run gave no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The grammar's code died with a message, at an offset.
    Died(String, usize),
    /// A limit was reached, which the message names.
    Limit(String),
}

impl Matcher {
    /// A matcher that has compiled nothing yet.
    pub fn new(program: Program, engine: Engine, level: OptLevel) -> Self {
        let (tags, modes, idle) =
            (program.tags.as_slice().into(), Default::default(), Mutex::default());
        Self { program, tags, engine, level, modes, idle, first_mode: Mode::FAST }
    }

    /// The same matcher, remembering results from the start. It is for tests of that code.
    pub fn careful(self) -> Self {
        Self { first_mode: Mode::CAREFUL, ..self }
    }

    /// What it runs.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// What the tags of records mean.
    pub fn tags(&self) -> &Arc<[Tag]> {
        &self.tags
    }

    /// The matches in a text. A parse has at most one.
    pub fn search<'a>(&'a self, text: &'a [u8]) -> Search<'a> {
        Search { matcher: self, text, session: None, next: 0 }
    }

    /// Matches a text again to find out why it fails, and if asked, what was tried.
    pub fn explain(&self, text: &[u8], detail: Detail) -> Result<Explanation, Stop> {
        let mut mode = Mode { explains: Some(detail), ..self.first_mode };
        loop {
            let mut session = self.open(mode, text)?;
            match session.run(text, 0) {
                Err(Halt::Wasteful) => mode.is_careful = true,
                Err(Halt::Stop(stop @ Stop::Limit(_))) => return Err(stop),
                _ => return Ok(Explanation::read(&session, text)),
            }
        }
    }

    fn open(&self, mode: Mode, text: &[u8]) -> Result<Session, Stop> {
        let idle = (mode == Mode::FAST)
            .then(|| self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop());
        let compile = || Compiled::new(&self.program, mode, self.engine, self.level).map(Arc::new);
        let modes = &self.modes[mode.explains.map_or(0, |detail| 1 + detail as usize)];
        let slot = &modes[usize::from(mode.is_careful)];
        let mut session = match idle.flatten() {
            Some(session) => session,
            None => Session::new(slot.get_or_init(compile).clone()?)?,
        };
        session.begin(text, 0).map(|()| session)
    }
}

/// A text that is being matched from left to right.
pub struct Search<'a> {
    matcher: &'a Matcher,
    text: &'a [u8],
    session: Option<Session>,
    /// The least offset at which the next match may start.
    next: usize,
}

impl Search<'_> {
    /// Finds the next match. After none, or a stop, there are no more.
    pub fn advance(&mut self) -> Result<Option<Record<'_>>, Stop> {
        let from = std::mem::replace(&mut self.next, usize::MAX);
        if from > self.text.len() {
            return Ok(None);
        }
        let session = match &mut self.session {
            Some(session) => session,
            none => none.insert(self.matcher.open(self.matcher.first_mode, self.text)?),
        };
        loop {
            match session.run(self.text, from) {
                Ok(None) => return Ok(None),
                Ok(Some([start, end])) => {
                    self.next = end + usize::from(start == end);
                    return Ok(Some(Record::root(session.records(), self.text)));
                }
                Err(Halt::Wasteful) => *session = self.matcher.open(Mode::CAREFUL, self.text)?,
                Err(Halt::Stop(stop)) => return Err(stop),
            }
        }
    }

    /// Finds the next match, and gives its tree to keep.
    pub fn next_tree(&mut self) -> Result<Option<Records>, Stop> {
        let program = &self.matcher.program;
        if program.has_flat_captures() {
            return Ok(self.advance()?.map(|root| Records::tidied(root, &program.tags)));
        }
        let is_found = self.advance()?.is_some();
        Ok(self.session.as_mut().filter(|_| is_found).map(Session::take_records))
    }

    /// Lets no further match start before an offset.
    pub fn skip_to(&mut self, offset: usize) {
        self.next = self.next.max(offset);
    }
}

impl Drop for Search<'_> {
    fn drop(&mut self) {
        if let Some(session) = self.session.take().filter(|session| session.mode() == Mode::FAST) {
            self.matcher.idle.lock().unwrap_or_else(PoisonError::into_inner).push(session);
        }
    }
}
