//! The patterns of one search, in either notation or as plain text, as one tree.

use seaway_source::{Diagnostic, SourceFile, Span};

use super::cursor::Cursor;
use super::pattern::{Adverbs, Parser};
use super::{Anchor, ClassTerm, Folding, Kind, Look, Members, Node, Parsed, perl};
use crate::unicode;

/// How patterns are read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dialect {
    /// Perl's notation, in place of Raku's.
    pub is_perl: bool,
    /// Each character stands for itself.
    pub is_literal: bool,
    /// As if each began with `:i`.
    pub ignores_case: bool,
    /// The same, unless one spells out a capital letter.
    pub is_smart_case: bool,
    /// As if each of Perl's began with `(?m)`.
    pub is_multi_line: bool,
    /// A match has no word character on either side.
    pub is_whole_words: bool,
    /// A match starts and ends where lines do.
    pub is_whole_lines: bool,
    /// Where a match may start and end.
    pub bounds: Bounds,
}

/// What a search asks of a match's ends. Unlike anchors in a pattern, a recursive call has none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bounds {
    /// It starts where the search does.
    pub is_anchored: bool,
    /// It ends where the text does.
    pub reaches_end: bool,
    /// It ends later than the search starts.
    pub advances: bool,
}

/// Parses the patterns at some spans of a file, of which the first that matches wins. Also gives
/// the warnings.
pub fn parse_search(
    file: &SourceFile,
    patterns: &[Span],
    dialect: Dialect,
) -> Parsed<(Node, Vec<Diagnostic>)> {
    let cursor = Cursor::new(file)?;
    let mut warnings = Vec::new();
    let mut has_capital = false;
    let mut branches = Vec::new();
    for &span in patterns {
        let folding = Folding { case: dialect.ignores_case, marks: false };
        let mut parser =
            Parser::new(cursor.within(span), Adverbs { folding, ..Adverbs::default() });
        parser.warnings = Some(warnings);
        parser.is_multi_line = dialect.is_multi_line;
        branches.push(parser.search(dialect)?);
        has_capital |= parser.has_capital;
        warnings = parser.warnings.unwrap_or_default();
    }
    if dialect.is_smart_case && !dialect.ignores_case && !has_capital {
        return parse_search(file, patterns, Dialect { ignores_case: true, ..dialect });
    }
    let span = Span::new(0, file.text().len());
    let node = |kind| Node { kind, span };
    let body = if branches.len() == 1 { branches.remove(0) } else { node(Kind::Ordered(branches)) };
    let no_word = |is_behind| {
        let word = if dialect.is_perl { perl::word(false) } else { unicode::word() };
        let term =
            ClassTerm { is_subtracted: false, members: Members::Listed(super::List::of(word)) };
        let class = node(Kind::Class(vec![term], Folding::default()));
        Kind::Look(Look { is_behind, is_negated: true }, Box::new(class))
    };
    let [before, after] = match dialect {
        Dialect { is_whole_lines: true, is_multi_line: true, .. } => {
            [Anchor::LineStart, Anchor::LineEnd].map(Kind::Anchor)
        }
        Dialect { is_whole_lines: true, .. } => [Anchor::Start, Anchor::End].map(Kind::Anchor),
        Dialect { is_whole_words: true, .. } => [true, false].map(no_word),
        _ => return Ok((body, warnings)),
    };
    Ok((node(Kind::Sequence(vec![node(before), body, node(after)])), warnings))
}

impl Parser<'_> {
    /// All that the cursor has left, as one pattern.
    fn search(&mut self, dialect: Dialect) -> Parsed<Node> {
        let start = self.cursor.at;
        if dialect.is_literal {
            let text = self.cursor.eat_while(|_| true);
            self.has_capital = text.contains(char::is_uppercase);
            let pattern = perl::Pattern::literal(text, dialect.ignores_case);
            return Ok(self.node(start, Kind::Perl(Box::new(pattern))));
        } else if dialect.is_perl {
            return self.perl(Span::new(start, start + self.cursor.rest().len()));
        }
        let pattern = self.body("")?;
        self.check_comment(start);
        match self.cursor.peek() {
            None => Ok(pattern),
            Some(closer) => Err(self.cursor.error_here(format!("this `{closer}` closes nothing"))),
        }
    }

    /// What follows `:Perl5`: the rest of the pattern, or of the rule without its last spaces.
    pub fn after_perl_adverb(&mut self) -> Parsed<Node> {
        self.cursor.eat_while(char::is_whitespace);
        let rest = self.cursor.rest();
        let length = match self.closer {
            "" => rest.len(),
            _ => rest[..closing_brace(rest)].trim_end().len(),
        };
        // A space that is escaped belongs to the pattern.
        let backslashes = rest[..length].bytes().rev().take_while(|&byte| byte == b'\\').count();
        let escaped = rest[length..].chars().next().filter(|_| backslashes % 2 == 1);
        let end = self.cursor.at + length + escaped.map_or(0, char::len_utf8);
        let pattern = self.perl(Span::new(self.cursor.at, end))?;
        self.cursor.eat_while(char::is_whitespace);
        Ok(pattern)
    }

    fn perl(&mut self, span: Span) -> Parsed<Node> {
        let flags = perl::Flags::new(self.adverbs.folding.case, self.is_multi_line);
        let pattern = perl::parse(self.cursor.within(span), flags)?;
        self.has_capital |= pattern.has_capital;
        self.cursor.at = span.end as usize;
        Ok(Node { kind: Kind::Perl(Box::new(pattern)), span })
    }
}

/// The offset of the first `}` that is not escaped, in a class, or paired.
fn closing_brace(text: &str) -> usize {
    let (mut depth, mut class) = (0, None);
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        match (character, class) {
            ('\\', _) => _ = characters.next(),
            (']', Some(start)) if !matches!(&text[start..at], "[" | "[^") => class = None,
            (_, Some(_)) => {}
            ('[', _) => class = Some(at),
            ('{', _) => depth += 1,
            ('}', _) if depth == 0 => return at,
            ('}', _) => depth -= 1,
            _ => {}
        }
    }
    text.len()
}
