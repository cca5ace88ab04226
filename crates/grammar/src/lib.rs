//! Regexes in Raku's and Perl's notations, and Raku's grammars.
//!
//! `syntax` reads the text, `resolve` makes a [`Program`] of the rules that the start can reach,
//! `analysis` checks and rewrites that, and `lower` turns it into a module of graphs, runtime and
//! all. A [`Matcher`] hands the module to an engine and reads back what its runs leave. A
//! [`Searcher`] also has literals and `automata`, which need no compiler, and picks among them all.
//!
//! This crate is internal to Seaway and may change in any release; use the crate `seaway`.
//!
//! ```
//! use seaway_grammar::{Goal, Program, Searcher};
//!
//! let program = Program::patterns(&[r"\d+"], Goal::Search, Default::default()).unwrap();
//! let searcher = Searcher::new(program, Default::default(), Default::default());
//! assert_eq!(searcher.span(b"route 66", 0), Ok(Some(6..8)));
//! ```

mod analysis;
mod automata;
mod class;
mod diagram;
mod lower;
mod points;
mod program;
mod resolve;
mod run;
mod search;
mod state;
mod syntax;
mod typed;
mod unicode;

use seaway_source::{Diagnostic, SourceFile};

pub use diagram::Diagram;
pub use lower::{header, library, library_for_rust};
pub use program::{Goal, Growth, Program, Role, Tag};
pub use resolve::Loader;
pub use run::{Counts, Detail, Explanation, Matcher, Record, Records, Step, Stop};
pub use search::{GroupNames, Search, Searcher, Strategy};
pub use seaway_tree::{SOMETHING_ELSE, quoted};
pub use state::Event;
pub use syntax::{Dialect, Key, Shape};
pub use typed::rust_types;

impl Program {
    /// Reads and checks some patterns. Where several match at one place, the first wins.
    pub fn patterns(patterns: &[&str], goal: Goal, dialect: Dialect) -> Result<Self, Diagnostic> {
        analysis::check(resolve::patterns(patterns, goal, dialect)?)
    }

    /// Reads and checks a grammar of a file, by default the last, from one of its rules on.
    pub fn grammar(
        source: SourceFile<'static>,
        name: Option<&str>,
        rule: &str,
        loader: &mut Loader,
    ) -> Result<Self, Diagnostic> {
        analysis::check(resolve::grammar(source, name, rule, loader)?)
    }

    /// The program for texts in which a character may be several code points. It has the same tags.
    pub fn for_clusters(&self) -> Result<Self, Diagnostic> {
        match &self.origin {
            Some(origin) => analysis::check(resolve::for_clusters(self, origin)?),
            None => Ok(self.clone()),
        }
    }
}

/// Runs a step of a recursion whose depth the input decides, on a new stack if need be.
fn with_stack<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, step)
}
