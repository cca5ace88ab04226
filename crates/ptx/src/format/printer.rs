//! Prints tokens and comments in their order, and decides the spaces between them.
//!
//! Of the input's white space only line ends count: they say whether a comment follows code, and
//! where a blank line divides statements.

use seaway_source::Span;

use crate::syntax::{Lexer, Token, TokenKind};
use crate::text::Text;

const INDENT: usize = 4;
/// Deeper blocks are indented no further, so that the output stays in proportion to the input.
const MAX_DEPTH: usize = 16;
/// A list in a directive is broken at the first comma past this column.
const WRAP_COLUMN: usize = 92;

/// What a line holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Modifiers cling to the opcode, and fields to their registers.
    Instruction,
    Directive,
    /// Part of a function's heading, which takes no blank lines but before its start.
    Heading,
    /// A closing brace. The comments before it belong to the block.
    Close,
}

pub struct Printer<'a> {
    text: &'a Text,
    lexer: Lexer<'a>,
    next: Token,
    /// The last token or comment printed.
    previous: Token,
    out: Vec<u8>,
    line_start: usize,
    wants_blank_line: bool,
}

impl<'a> Printer<'a> {
    pub fn new(text: &'a Text) -> Self {
        let content = text.content();
        let mut lexer = Lexer::new(&text.bytes, content);
        let span = Span { start: content.start, end: content.start };
        let (previous, next) = (Token { kind: TokenKind::End, span }, lexer.token());
        let out = Vec::with_capacity(text.bytes.len());
        Self { text, lexer, next, previous, out, line_start: 0, wants_blank_line: false }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.comments(0);
        self.out.push(b'\n');
        self.out
    }

    /// Asks for a blank line before the next statement and the comments above it.
    pub fn blank_line(&mut self) {
        self.wants_blank_line = true;
    }

    /// Prints everything up to the offset `end`, with its first token at the start of a line.
    pub fn line(&mut self, end: u32, depth: usize, style: Style) {
        self.comments(depth + usize::from(style == Style::Close));
        let ends_list = style == Style::Close || self.next.is(b')') || self.next.is(b'{');
        self.start_line(depth, !ends_list);
        let mut code = self.print();
        // Within a guard and an opcode, up to the first operand.
        let mut in_opcode = style == Style::Instruction;
        let mut in_guard = code.is(b'@');
        while self.next.span.start < end {
            let (previous, next) = (self.previous, self.next);
            let is_long = self.out.len() - self.line_start > WRAP_COLUMN;
            let wraps = style == Style::Directive && previous.is(b',') && is_long;
            let breaks = if next.is_comment() { self.line_ends() > 0 } else { wraps };
            let ends_opcode = in_opcode && !in_guard && next.kind != TokenKind::Directive;
            if breaks || previous.kind == TokenKind::LineComment {
                self.start_line(depth + 1, false);
            } else if previous.is_comment()
                || next.is_comment()
                || ends_opcode && !next.is(b';')
                || self.wants_space(code, next, style)
            {
                self.out.push(b' ');
            }
            if !self.print().is_comment() {
                in_opcode &= !ends_opcode;
                in_guard &= !(code.kind == TokenKind::Name && next.kind == TokenKind::Name);
                code = next;
            }
        }
    }

    fn wants_space(&self, left: Token, right: Token, style: Style) -> bool {
        use TokenKind::{Comparison, Directive, Name, Number, Punctuation, String};
        match (left.kind, right.kind) {
            (_, Punctuation(b',' | b';')) => false,
            // Joined to their neighbours, `/` and `%` could start a comment or a name.
            (Punctuation(b',' | b'=' | b'/' | b'%') | Comparison, _) => true,
            (_, Punctuation(b'=' | b'/' | b'%' | b'@') | Comparison) => true,
            (Name | Directive, Directive) => style != Style::Instruction,
            (Directive, Punctuation(b'(')) => &self.text[left.span] != b".attribute",
            (
                Name | Directive | Number | String | Punctuation(b')' | b']' | b'.'),
                Name | Directive | Number | String | Punctuation(b'.'),
            ) => true,
            _ => false,
        }
    }

    /// Prints the comments before a statement, each after code or on its own line as it was.
    fn comments(&mut self, depth: usize) {
        while self.next.is_comment() {
            if self.line_ends() == 0 && !self.out.is_empty() {
                self.out.push(b' ');
            } else {
                self.start_line(depth, true);
            }
            self.print();
        }
    }

    /// How many lines end before the next token.
    fn line_ends(&self) -> usize {
        let gap = &self.text[Span { start: self.previous.span.end, end: self.next.span.start }];
        let count = |end: u8| gap.iter().filter(|&&byte| byte == end).count();
        count(b'\n').max(usize::from(gap.contains(&b'\r')))
    }

    fn start_line(&mut self, depth: usize, keeps_blank_line: bool) {
        let follows_opening = self.previous.is(b'{') || self.previous.is(b'(');
        let was_blank = keeps_blank_line && !follows_opening && self.line_ends() > 1;
        let is_blank = std::mem::take(&mut self.wants_blank_line) || was_blank;
        if !self.out.is_empty() {
            self.out.extend_from_slice(if is_blank { b"\n\n" } else { b"\n" });
        }
        self.line_start = self.out.len();
        self.out.resize(self.line_start + INDENT * depth.min(MAX_DEPTH), b' ');
    }

    fn print(&mut self) -> Token {
        let token = std::mem::replace(&mut self.next, self.lexer.token());
        let spelling = &self.text[token.span];
        if token.is_comment() {
            for (index, line) in spelling.split(|&byte| byte == b'\n').enumerate() {
                if index > 0 {
                    self.out.push(b'\n');
                }
                self.out.extend_from_slice(line.trim_ascii_end());
            }
        } else {
            self.out.extend_from_slice(spelling);
        }
        self.previous = token;
        token
    }
}
