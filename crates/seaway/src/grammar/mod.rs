//! Regexes in Raku's and Perl's notations, and Raku's grammars, compiled to machine code.
//!
//! A [`Grammar`] parses whole texts, a [`Regex`] finds matches in them, and a [`LineRegex`]
//! searches bytes line by line. Each is compiled once, and can then be shared among threads.
//!
//! ```
//! use seaway::grammar::Grammar;
//!
//! let grammar = Grammar::new(r"
//!     grammar Sum {
//!         rule  TOP    { <term> + % '+' }
//!         rule  term   { <number> | '(' ~ ')' <TOP> }
//!         token number { \d+ }
//!     }
//! ")?;
//! let tree = grammar.parse("1 + (20 + 300)")?;
//! assert_eq!(tree.root().all("term").last().unwrap().as_str(), "(20 + 300)");
//!
//! let sum = tree.root().fold(|node, made: Vec<u64>| match node.rule() {
//!     Some("number") => node.as_str().parse().unwrap(),
//!     _ => made.iter().sum(),
//! });
//! assert_eq!(sum, 321);
//!
//! let error = grammar.parse("1 + (2").unwrap_err();
//! assert_eq!(error.failure().unwrap().expected(), ["')'", "'+'"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod failure;
mod generate;
mod groups;
mod lines;
mod options;
mod page;
mod print;
mod regex;
mod replace;
mod trace;
mod tree;

use std::fmt;
use std::path::{Path, PathBuf};

use seaway_grammar::{Detail, Matcher, Program, Stop};
use seaway_source::{Diagnostic, SourceFile};

pub use failure::{Failure, MatchError};
pub use generate::generate;
pub use groups::{Captures, Groups};
pub use lines::{LineMatches, LineRegex};
pub use options::Options;
pub use regex::{Matches, Regex, Spans};
pub use replace::{Replacer, Split};
pub use trace::{Event, Step, Trace};
pub use tree::{Key, Match, Tree};

use crate::Error;
use crate::build::{Artifact, Build, CNames, plain};

/// A grammar, from one start rule on.
pub struct Grammar {
    matcher: Matcher,
}

impl Grammar {
    /// Compiles the last grammar in a source text, from its rule `TOP`.
    pub fn new(source: &str) -> Result<Self, Error> {
        Self::with_options("<grammar>", source, &Options::default())
    }

    /// Compiles a grammar in a source text. Its parents are looked for around the file `name`.
    pub fn with_options(
        name: impl AsRef<Path>,
        source: impl AsRef<[u8]>,
        options: &Options,
    ) -> Result<Self, Error> {
        let (program, _) = read_grammar(name.as_ref(), source.as_ref(), options)?;
        Ok(Self { matcher: options.matcher(program) })
    }

    /// Compiles a grammar in a file.
    pub fn from_file(path: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        Self::with_options(&path, read_source(path.as_ref())?, options)
    }

    /// Builds a grammar as a [library](Build::library) for C, which needs no Seaway to run.
    pub fn build(
        name: impl AsRef<Path>,
        source: impl AsRef<[u8]>,
        options: &Options,
        build: &Build,
    ) -> Result<Artifact, Error> {
        let (target, name, source) = (build.checked_target()?, name.as_ref(), source.as_ref());
        let Some(prefix) = build.prefix().filter(|_| target.triple().is_some()) else {
            return Err(plain("a grammar is built as a library for Linux, with `--lib`"));
        };
        let (program, files_read) = read_grammar(name, source, options)?;
        if program.has_flat_captures() {
            return Err(plain("a library cannot keep the groups of a rule in Perl's notation"));
        }
        let module = seaway_grammar::library(
            &program.for_clusters()?,
            prefix,
            build.front_end(options.level),
        );
        let source = SourceFile::decode(name.display().to_string(), source);
        let header = seaway_grammar::header(prefix);
        CNames::new().check_prefix(
            prefix,
            header.split(|next: char| !next.is_alphanumeric() && next != '_'),
        )?;
        let bytes = build.finish(&target, module, options.level, &[source], &[])?;
        Ok(Artifact { bytes, header: Some(header), files_read, warnings: warnings(&program) })
    }

    /// What is allowed in it, but may not do what its writer expects.
    pub fn warnings(&self) -> Vec<crate::Diagnostic> {
        warnings(self.matcher.program())
    }

    /// Matches the whole of a text, apart from its byte-order mark.
    pub fn parse<'t>(&self, text: &'t str) -> Result<Tree<'t>, MatchError> {
        let body = without_mark(text).as_bytes();
        let warnings = &self.matcher.program().warnings;
        let stopped = |stop| match stop {
            Stop::Died(message, _) if warnings.iter().any(|warning| warning.message == message) => {
                MatchError::UnknownRule(format!("the parse reached the {message}"))
            }
            _ => MatchError::stopped(stop, text),
        };
        match self.matcher.parse(body).map_err(stopped)? {
            Some(records) => {
                Ok(Tree::new(text, mark_length(text), records, &self.matcher, Default::default()))
            }
            None => {
                let explanation = self.matcher.explain(body, Detail::None).map_err(stopped)?;
                Err(MatchError::Failed(Failure::explained(explanation, text)))
            }
        }
    }

    /// Lists each rule that parsing a text tries, whether or not the text matches.
    pub fn trace<'t>(&self, text: &'t str) -> Result<Trace<'t>, MatchError> {
        Trace::new(&self.matcher, text)
    }

    /// A web page that shows a text beside its tree or its failure, with the work and the
    /// railroad diagram of each rule. A [failure](MatchError::Failed) is no error here.
    pub fn html(&self, title: &str, text: &str) -> Result<String, MatchError> {
        page::page(self, title, text)
    }
}

fn read_source(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    std::fs::read(path)
        .map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", path.display())))
}

/// Also gives the modules that were read.
fn read_grammar(
    path: &Path,
    source: &[u8],
    options: &Options,
) -> Result<(Program, Vec<PathBuf>), Error> {
    let source = SourceFile::decode(path.display().to_string(), source).into_owned();
    let rule = options.start();
    let mut modules = Vec::new();
    let program = Program::grammar(source, options.grammar.as_deref(), rule, &mut |name| {
        options.find_module(name, path).inspect(|module| modules.push(module.name().into()))
    })?;
    Ok((program, modules))
}

fn warnings(program: &Program) -> Vec<crate::Diagnostic> {
    program.warnings.iter().cloned().map(Into::into).collect()
}

fn without_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// The length of a text's byte-order mark, which matching skips and offsets count.
fn mark_length(text: &str) -> usize {
    text.len() - without_mark(text).len()
}

/// Shows only the name of each of these types.
macro_rules! opaque {
    ($($name:ident $(<$($lifetime:lifetime),*>)?),*) => {$(
        impl fmt::Debug for $name $(<$($lifetime),*>)? {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

opaque!(Grammar, Regex, Matches<'_, '_>, LineRegex, Spans<'_>);
