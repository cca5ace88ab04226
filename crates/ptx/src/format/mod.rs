//! Lays a module out with one statement to a line. This file decides where lines start.

mod printer;

use seaway_source::Span;

use crate::Result;
use crate::model::{Declaration, Function, ItemKind, Module};
use crate::syntax::TokenKind;
use crate::walk::{Event, Statement};
use printer::{Printer, Style};

impl Module {
    /// The text in its standard layout, with every token and comment in its old order.
    pub fn format(&self) -> Result<Vec<u8>> {
        let mut printer = Printer::new(&self.text);
        for item in &self.outline.items {
            match &item.kind {
                ItemKind::Section { body, .. } => {
                    printer.line(self.last_token_before(item.span, *body), 0, Style::Directive);
                    self.walk_section(*body, |event, scope| {
                        print_statement(&mut printer, event, scope.depth());
                    })?;
                }
                ItemKind::Declarations(range) => match &self.outline.declarations[range.clone()] {
                    [declaration] if declaration.function().is_some() => {
                        self.print_function(&mut printer, declaration)?;
                    }
                    declarations => {
                        declarations.iter().try_for_each(|it| self.walk(it, |_, _| {}))?;
                        printer.line(item.span.end, 0, Style::Directive);
                    }
                },
                _ => printer.line(item.span.end, 0, Style::Directive),
            }
        }
        Ok(printer.finish())
    }

    /// The first line that formatting would change, other than by its line end.
    pub fn first_unformatted_line(&self) -> Result<Option<u32>> {
        let formatted = self.format()?;
        let is_newline = |byte: &u8| *byte == b'\n';
        let mut old = self.text[self.text.content()].split(is_newline);
        let differs =
            |new: &[u8]| old.next().is_none_or(|old| old.strip_suffix(b"\r").unwrap_or(old) != new);
        let index = formatted.trim_ascii_end().split(is_newline).position(differs);
        Ok(index.map(|index| index as u32 + 1))
    }

    /// Where the part of `whole` before `part` ends, not counting comments.
    fn last_token_before(&self, whole: Span, part: Span) -> u32 {
        let mut tokens = self.tokens(Span { start: whole.start, end: part.start });
        while !tokens.at(TokenKind::End) {
            tokens.advance();
        }
        tokens.previous.end
    }

    fn print_function(&self, printer: &mut Printer, declaration: &Declaration) -> Result<()> {
        let Some(function @ Function { body, .. }) = declaration.function() else { return Ok(()) };
        if body.is_some() {
            printer.blank_line();
        }
        let end = body.map_or(declaration.span.end, |body| body.start);
        self.print_heading(printer, declaration, function, end);
        self.walk(declaration, |event, scope| print_statement(printer, event, scope.depth()))?;
        if body.is_some() {
            printer.blank_line();
        }
        Ok(())
    }

    /// Each parameter gets a line, and so does each directive after them.
    fn print_heading(
        &self,
        printer: &mut Printer,
        declaration: &Declaration,
        function: &Function,
        end: u32,
    ) {
        let list = function.parameters.unwrap_or(Span { start: 0, end: declaration.name.end });
        let mut tokens = self.tokens(Span { start: declaration.span.start, end });
        let mut depth = 0;
        while !tokens.at(TokenKind::End) {
            let (token, next) = (tokens.advance(), tokens.next);
            let in_list =
                function.parameters.is_some() && (list.start..list.end).contains(&token.span.start);
            let next_closes = in_list && next.span.end == list.end;
            let next_depth = if in_list && token.span.start == list.start {
                (!next_closes).then_some(1)
            } else if in_list && token.span.end < list.end {
                if next_closes { Some(0) } else { token.is(b',').then_some(1) }
            } else {
                let starts_line = next.kind == TokenKind::Directive || token.is(b';');
                (token.span.end >= list.end && starts_line || next.kind == TokenKind::End)
                    .then_some(0)
            };
            if let Some(next_depth) = next_depth {
                printer.line(token.span.end, depth, Style::Heading);
                depth = next_depth;
            }
        }
    }
}

/// `depth` counts the blocks that are open after the statement.
fn print_statement(printer: &mut Printer, event: Event, depth: usize) {
    let Event::Statement(statement, span) = event else { return };
    let (depth, style) = match statement {
        Statement::Open | Statement::Label => (depth.saturating_sub(1), Style::Directive),
        Statement::Close => (depth, Style::Close),
        Statement::Instruction | Statement::Call => (depth, Style::Instruction),
        Statement::Directive | Statement::CallTargets => (depth, Style::Directive),
    };
    printer.line(span.end, depth, style);
}
