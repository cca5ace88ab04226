//! How a pattern or a grammar is read and compiled.

use std::path::{Path, PathBuf};

use seaway_engine::Engine;
use seaway_grammar::{Dialect, Matcher, Program, Searcher};
use seaway_ir::OptLevel;
use seaway_source::SourceFile;

/// The endings of the files that hold Raku modules.
const EXTENSIONS: [&str; 4] = ["rakumod", "pm6", "pm", "raku"];

/// Choices for compiling a pattern or a grammar.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(super) grammar: Option<String>,
    pub(super) rule: Option<String>,
    pub(super) dialect: Dialect,
    pub(super) level: OptLevel,
    pub(super) keeps_mark: bool,
    include: Vec<PathBuf>,
    engine: Engine,
}

impl Options {
    /// Picks a grammar of the file, in place of the last.
    pub fn grammar(self, name: impl Into<String>) -> Self {
        Self { grammar: Some(name.into()), ..self }
    }

    /// Picks the rule that a parse starts with, in place of `TOP`.
    pub fn rule(self, name: impl Into<String>) -> Self {
        Self { rule: Some(name.into()), ..self }
    }

    /// Adds a folder in which to look for modules, before the grammar's own `lib` tree.
    pub fn include(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include.push(folder.into());
        self
    }

    /// Reads a pattern in Perl's notation, as PCRE2 does, in place of Raku's.
    pub fn perl(mut self, is_on: bool) -> Self {
        self.dialect.is_perl = is_on;
        self
    }

    /// Reads a pattern as plain text, in which no character is special.
    pub fn literal(mut self, is_on: bool) -> Self {
        self.dialect.is_literal = is_on;
        self
    }

    /// Reads a pattern as if it began with `:i` or `(?i)`.
    pub fn ignore_case(mut self, is_on: bool) -> Self {
        self.dialect.ignores_case = is_on;
        self
    }

    /// Ignores case unless the pattern spells out a capital letter.
    pub fn smart_case(mut self, is_on: bool) -> Self {
        self.dialect.is_smart_case = is_on;
        self
    }

    /// Lets `^` and `$` of Perl's notation, and [`whole_lines`](Self::whole_lines), hold at each line.
    pub fn multi_line(mut self, is_on: bool) -> Self {
        self.dialect.is_multi_line = is_on;
        self
    }

    /// Finds only matches that have no word character on either side.
    pub fn whole_words(mut self, is_on: bool) -> Self {
        self.dialect.is_whole_words = is_on;
        self
    }

    /// Finds only matches that are a whole text, or for a [`LineRegex`](super::LineRegex) a line.
    pub fn whole_lines(mut self, is_on: bool) -> Self {
        self.dialect.is_whole_lines = is_on;
        self
    }

    /// Finds only a match that starts where its search does.
    pub fn anchored(mut self, is_on: bool) -> Self {
        self.dialect.bounds.is_anchored = is_on;
        self
    }

    /// Finds only a match that ends where the text does.
    pub fn to_end(mut self, is_on: bool) -> Self {
        self.dialect.bounds.reaches_end = is_on;
        self
    }

    /// Passes over an empty match where a search starts, so that a longer one there may be found.
    pub fn must_advance(mut self, is_on: bool) -> Self {
        self.dialect.bounds.advances = is_on;
        self
    }

    /// Has a [`Regex`](super::Regex) read a text's byte-order mark as any other character.
    pub fn keep_byte_order_mark(self, is_on: bool) -> Self {
        Self { keeps_mark: is_on, ..self }
    }

    /// Turns the optimizer off or on. It never changes what matches.
    pub fn optimize(self, is_on: bool) -> Self {
        Self { level: if is_on { OptLevel::Full } else { OptLevel::None }, ..self }
    }

    /// Matches in the interpreter, as is done anyway on a host that has no back end.
    pub fn interpret(self, is_on: bool) -> Self {
        Self { engine: if is_on { Engine::Interpreter } else { Engine::Native }, ..self }
    }

    pub(super) fn start(&self) -> &str {
        self.rule.as_deref().unwrap_or("TOP")
    }

    pub(super) fn matcher(&self, program: Program) -> Matcher {
        Matcher::new(program, self.engine, self.level)
    }

    pub(super) fn searcher(&self, program: Program) -> Searcher {
        Searcher::new(program, self.engine, self.level)
    }

    /// The file of a module that the file `user` names.
    pub(super) fn find_module(&self, name: &str, user: &Path) -> Option<SourceFile<'static>> {
        let user = user.canonicalize().ok();
        let around: Vec<&Path> = user.iter().flat_map(|file| file.ancestors().skip(1)).collect();
        let depth = around.iter().position(|folder| folder.ends_with("lib")).unwrap_or(0);
        let roots = self
            .include
            .iter()
            .map(PathBuf::as_path)
            .chain(around.into_iter().take(depth + 1).rev());
        let relative: PathBuf = name.split("::").collect();
        let mut paths = roots
            .flat_map(|root| EXTENSIONS.map(|ending| root.join(&relative).with_extension(ending)));
        let (bytes, path) = paths.find_map(|path| Some((std::fs::read(&path).ok()?, path)))?;
        Some(SourceFile::decode(path.display().to_string(), &bytes).into_owned())
    }
}
