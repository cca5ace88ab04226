//! Writes a new module out of pieces of old ones.

use std::borrow::Cow;

use seaway_source::Span;

use crate::model::{Declaration, Function, Header, Module};
use crate::text::Text;

/// New text for one token.
pub struct Edit<'a> {
    pub span: Span,
    pub text: Cow<'a, str>,
}

impl<'a> Edit<'a> {
    pub fn new(span: Span, text: impl Into<Cow<'a, str>>) -> Self {
        Self { span, text: text.into() }
    }
}

/// Appends a span of `text`, with those of the sorted `edits` that start in it.
pub fn splice(out: &mut Vec<u8>, text: &Text, span: Span, edits: &[Edit]) {
    let first = edits.partition_point(|edit| edit.span.start < span.start);
    let mut start = span.start;
    for edit in edits[first..].iter().take_while(|edit| edit.span.start < span.end) {
        out.extend_from_slice(&text[Span { start, end: edit.span.start }]);
        out.extend_from_slice(edit.text.as_bytes());
        start = edit.span.end;
    }
    out.extend_from_slice(&text[Span { start, end: span.end }]);
}

/// A module to copy from, and the sorted edits to make on the way.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub module: &'a Module,
    pub edits: &'a [Edit<'a>],
}

/// The text of a new module: a statement to a line, and blank lines around the longer ones.
#[derive(Default)]
pub struct Writer {
    out: Vec<u8>,
}

impl Writer {
    /// The finished text, with LF line ends whatever the inputs had.
    pub fn finish(mut self) -> Vec<u8> {
        self.out.truncate(self.out.trim_ascii_end().len());
        self.out.push(b'\n');
        if memchr::memchr(b'\r', &self.out).is_some() {
            self.out.dedup_by(|next, previous| {
                let is_line_end = *previous == b'\r' && *next == b'\n';
                if is_line_end {
                    *previous = b'\n';
                }
                is_line_end
            });
        }
        self.out
    }

    pub fn text(&mut self, text: impl AsRef<[u8]>) {
        self.out.extend_from_slice(text.as_ref());
    }

    pub fn copy(&mut self, origin: Origin, span: Span) {
        splice(&mut self.out, &origin.module.text, span, origin.edits);
    }

    pub fn line(&mut self, origin: Origin, span: Span) {
        self.copy(origin, span);
        self.text("\n");
    }

    pub fn paragraph(&mut self, origin: Origin, span: Span) {
        self.blank_line();
        self.line(origin, span);
        self.blank_line();
    }

    pub fn blank_line(&mut self) {
        if !self.out.ends_with(b"\n\n") {
            self.text("\n");
        }
    }

    /// Leaves `debug` out, since the sections that it promises are dropped.
    pub fn header(&mut self, header: &Header) {
        let (major, minor) = header.version;
        self.text(format!(".version {major}.{minor}\n.target {}", header.architecture));
        for option in header.options.iter().filter(|&option| option != "debug") {
            self.text(format!(", {option}"));
        }
        if let Some((bits, _)) = header.stated_address_size {
            self.text(format!("\n.address_size {bits}"));
        }
        self.text("\n\n");
    }

    pub fn prototype(&mut self, origin: Origin, function: &Function) {
        self.copy(origin, function.signature);
        self.text(";\n");
    }

    /// Writes some of the variables of one statement, each with the name it is to have.
    pub fn variables<'a>(
        &mut self,
        origin: Origin,
        variables: impl IntoIterator<Item = (&'a Declaration, &'a str)>,
    ) {
        let mut is_first = true;
        for (declaration, name) in variables {
            let Some(variable) = declaration.variable() else { continue };
            if std::mem::take(&mut is_first) {
                self.copy(origin, variable.head.span);
                self.text(" ");
            } else {
                self.text(", ");
            }
            self.text(name);
            if !declaration.is_in_range() {
                let rest = Span { start: declaration.name.end, end: variable.declarator.span.end };
                self.copy(origin, rest);
            }
        }
        if !is_first {
            self.text(";\n");
        }
    }
}
