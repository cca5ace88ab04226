//! What a grammar needs at run time, when a build script has made a module of it with
//! `seaway::grammar::generate`. That module has a function `parse`, and a type for each rule that
//! dereferences to a [`Node`].

#[cfg(any(
    test,
    not(all(
        target_os = "linux",
        target_pointer_width = "64",
        any(
            target_arch = "x86_64",
            all(target_arch = "aarch64", target_endian = "little"),
            all(target_arch = "riscv64", target_endian = "little"),
            target_arch = "s390x",
            target_arch = "sparc64"
        )
    ))
))]
mod interpreted;
mod linked;

use std::fmt;
use std::ops::Range;

use seaway_tree::{Places, Record};

#[cfg(not(all(
    target_os = "linux",
    target_pointer_width = "64",
    any(
        target_arch = "x86_64",
        all(target_arch = "aarch64", target_endian = "little"),
        all(target_arch = "riscv64", target_endian = "little"),
        target_arch = "s390x",
        target_arch = "sparc64"
    )
)))]
#[doc(hidden)]
pub use interpreted::Interpreted;
#[doc(hidden)]
pub use linked::{Library, Spare};

/// Includes the module that was made of a grammar, given its file's name without the ending.
#[macro_export]
macro_rules! include_grammar {
    ($name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"));
    };
}

/// The matches in a whole text. The generated module wraps it.
#[doc(hidden)]
pub struct Tree<'t> {
    text: Text<'t>,
    words: Words,
    places: Places,
}

/// A text, and the same without its byte-order mark.
#[derive(Clone, Copy)]
struct Text<'t> {
    whole: &'t str,
    body: &'t str,
}

impl<'t> Text<'t> {
    fn new(whole: &'t str) -> Self {
        Self { whole, body: whole.strip_prefix('\u{feff}').unwrap_or(whole) }
    }

    fn mark_length(self) -> usize {
        self.whole.len() - self.body.len()
    }
}

enum Words {
    Copied(Box<[u64]>),
    Kept(linked::Session),
}

impl<'t> Tree<'t> {
    fn new(text: Text<'t>, words: Words) -> Self {
        Self { text, words, places: Places::default() }
    }

    /// The match of the start rule.
    #[inline]
    pub fn root(&self) -> Node<'_> {
        let words = match &self.words {
            Words::Copied(words) => words,
            Words::Kept(session) => session.words(),
        };
        Node { tree: self, record: Record::root(words, self.text.body.as_bytes()) }
    }
}

impl fmt::Debug for Tree<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root().fmt(f)
    }
}

/// One match, of any rule or group. It displays as its text.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    tree: &'a Tree<'a>,
    record: Record<'a>,
}

impl<'a> Node<'a> {
    /// The text that it matched.
    #[inline]
    pub fn as_str(&self) -> &'a str {
        &self.tree.text.body[self.record.range()]
    }

    /// The bytes of the text that it matched.
    #[inline]
    pub fn range(&self) -> Range<usize> {
        let Range { start, end } = self.record.range();
        let skipped = self.tree.text.mark_length();
        start + skipped..end + skipped
    }

    /// The line where it starts, counted from 1.
    pub fn line(&self) -> u32 {
        self.tree.places.at(self.tree.text.body, self.record.range().start).line
    }

    /// The column where it starts, in code points and counted from 1.
    pub fn column(&self) -> u32 {
        self.tree.places.at(self.tree.text.body, self.record.range().start).column
    }

    /// Its captures, in the order that they ended.
    #[inline]
    pub fn children(&self) -> impl Iterator<Item = Self> + Clone + use<'a> {
        let tree = self.tree;
        self.record.children().map(move |record| Self { tree, record })
    }

    /// The number by which generated code knows its rule and its keys.
    #[doc(hidden)]
    #[inline]
    pub fn tag(&self) -> usize {
        self.record.tag()
    }
}

impl fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {:?}", self.as_str(), self.range())
    }
}

/// Why there is no tree.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The text does not match the grammar, or the grammar's code died.
    #[non_exhaustive]
    Failed {
        /// The furthest place that the parse reached, in bytes from the start of the text.
        offset: usize,
        /// Its line, counted from 1.
        line: u32,
        /// Its column in code points, counted from 1.
        column: u32,
        /// What would have let the parse go on, sorted.
        expected: Vec<String>,
        /// One line that says so, or what the grammar died with.
        message: String,
    },
    /// The text is too long, nests too deeply, or needs too much memory.
    Limit,
}

impl Error {
    fn failed(text: Text, offset: usize, expected: Vec<String>, death: Option<String>) -> Self {
        let offset = text.body.floor_char_boundary(offset);
        let place = Places::default().at(text.body, offset);
        let found = text.body[offset..].chars().next();
        Self::Failed {
            offset: offset + text.mark_length(),
            line: place.line,
            column: place.column,
            message: death.unwrap_or_else(|| seaway_tree::mismatch(&expected, found)),
            expected,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed { line, column, message, .. } => write!(f, "{line}:{column}: {message}"),
            Self::Limit => {
                f.write_str("the text is too long or too deep, or needs too much memory")
            }
        }
    }
}

impl std::error::Error for Error {}
