//! Macros and repeats.

use std::ops::Range;
use std::rc::Rc;

use seaway_isa::syntax::{Cursor, Dialect, Fault, Result};
use seaway_source::SourceFile;

use super::{Flow, Reader, next_directive};
use crate::limits;
use crate::sources::{Origin, Site};

/// What one expansion counts as against the limit, beyond its text.
const COST_OF_EXPANSION: u64 = 16;

pub struct Macro {
    name: Rc<str>,
    parameters: Vec<Parameter>,
    /// The start of the body, and its end in the same text.
    body: Site,
    end: usize,
}

#[derive(Default)]
struct Parameter {
    name: String,
    default: String,
    required: bool,
    /// Whether it takes all the remaining arguments.
    variadic: bool,
}

impl Reader<'_> {
    /// `.macro NAME [PARAMETER[:req|:vararg][=DEFAULT]]...`, up to its `.endm`.
    pub(super) fn define_macro(&mut self, at: usize, text: &mut Cursor) -> Result {
        let heading = heading(text);
        let body = block(&[".macro"], &[".endm", ".endmacro"], at, text)?;
        let (name, parameters) = heading?;
        let (body, end) = (self.unit.sources.site(body.start), body.end);
        if self.macros.contains_key(name) {
            return Err(Fault::new(at, format!("the macro `{name}` is already defined")));
        }
        self.macros
            .insert(name.to_owned(), Rc::new(Macro { name: name.into(), parameters, body, end }));
        Ok(())
    }

    /// `.purgem NAME`
    pub(super) fn purge_macro(&mut self, text: &mut Cursor) -> Result {
        let (at, name) = (text.offset(), text.name()?);
        self.macros
            .remove(name)
            .map(drop)
            .ok_or_else(|| Fault::new(at, format!("there is no macro `{name}`")))
    }

    /// `.exitm`
    pub(super) fn exit_macro(&mut self, at: usize) -> Result {
        if self.open_macros == 0 {
            return Err(Fault::new(at, "this `.exitm` is outside any macro"));
        }
        self.flow = Flow::LeaveMacro;
        Ok(())
    }

    /// Takes a macro's arguments, and assembles its body.
    pub(super) fn call(&mut self, called: &Macro, at: usize, text: &mut Cursor) -> Result {
        let Macro { name, parameters, .. } = called;
        let mut values = vec![""; parameters.len()];
        let mut next = 0;
        while !text.at_end() {
            let (start, mut ahead) = (text.offset(), *text);
            let keyword = ahead.word();
            if !keyword.is_empty() && ahead.peek_ahead(1) != b'=' && ahead.eat(b'=') {
                let unknown =
                    || Fault::new(start, format!("`{name}` has no parameter `{keyword}`"));
                next = parameters
                    .iter()
                    .position(|known| known.name == keyword)
                    .ok_or_else(unknown)?;
                *text = ahead;
            }
            let too_many = || {
                Fault::new(
                    start,
                    format!("too many arguments: `{name}` takes {}", parameters.len()),
                )
            };
            let parameter = parameters.get(next).ok_or_else(too_many)?;
            values[next] = if parameter.variadic { text.skip_statement() } else { argument(text) };
            next += 1;
            text.eat(b',');
        }
        for (value, parameter) in
            values.iter_mut().zip(parameters).filter(|(value, _)| value.is_empty())
        {
            if parameter.required {
                return Err(Fault::new(
                    at,
                    format!("`{name}` needs a value for `{}`", parameter.name),
                ));
            }
            *value = &parameter.default;
        }
        self.open_macros += 1;
        let result = self.expand(called, &values, at);
        self.open_macros -= 1;
        if self.flow == Flow::LeaveMacro {
            self.flow = Flow::On;
        }
        result
    }

    /// `.rept COUNT`, up to its `.endr`. The body is read again where it stands.
    pub(super) fn repeat(&mut self, at: usize, text: &mut Cursor) -> Result {
        let count = text
            .constant_in(&mut self.unit, 0, i64::MAX)
            .and_then(|count| text.expect_end().map(|()| count));
        let body = repeat_block(at, text)?;
        let count = count? as u64;
        self.charge(count.saturating_mul(body.len() as u64), at)?;
        let (errors, mut last_cost) = (self.unit.sources.errors, 0);
        for turns_left in (0..count).rev() {
            let before = self.unconditional_bytes;
            self.run_nested(body.clone());
            if self.flow != Flow::On || self.unit.sources.errors > errors {
                break;
            }
            // Two turns that expand alike foretell the rest, so the limit need not be reached.
            let cost = self.unconditional_bytes - before;
            if std::mem::replace(&mut last_cost, cost) == cost && cost > 0 {
                self.check_limits(cost.saturating_mul(turns_left), at)?;
            }
        }
        Ok(())
    }

    /// `.irp NAME, VALUE...` or `.irpc NAME, CHARACTERS`, up to its `.endr`.
    pub(super) fn repeat_over(&mut self, characters: bool, at: usize, text: &mut Cursor) -> Result {
        let (name, mut values) = (text.name(), Vec::new());
        text.eat(b',');
        while values.is_empty() || !text.at_end() {
            values.push(argument(text));
            text.eat(b',');
        }
        if characters && !values[0].is_empty() {
            values = values.iter().flat_map(|value| value.split_inclusive(|_| true)).collect();
        }
        let body = repeat_block(at, text)?;
        let template = Macro {
            name: if characters { ".irpc" } else { ".irp" }.into(),
            parameters: vec![Parameter { name: name?.to_owned(), ..Parameter::default() }],
            body: self.unit.sources.passing_site(body.start),
            end: body.end,
        };
        for value in values {
            if self.flow == Flow::On {
                self.expand(&template, &[value], at)?;
            }
        }
        Ok(())
    }

    fn expand(&mut self, called: &Macro, values: &[&str], at: usize) -> Result {
        let sources = &self.unit.sources;
        let body =
            &sources.file(called.body.source).text()[called.body.offset as usize..called.end];
        let expanded = substitute(body, called, values, self.expansions, self.dialect);
        let (outer, by) = (sources.current, sources.passing_site(at));
        self.charge(expanded.len().max(body.len()) as u64 + COST_OF_EXPANSION, at)?;
        self.expansions += u64::from(!called.name.starts_with(".irp"));
        let origin = Origin::Expanded { name: called.name.clone(), body: called.body, by };
        self.unit.sources.enter(SourceFile::new("", &expanded).into_owned(), origin);
        self.run_nested(0..expanded.len());
        self.unit.sources.leave(outer);
        Ok(())
    }
}

/// Takes a macro's name and parameters.
fn heading<'t>(text: &mut Cursor<'t>) -> Result<(&'t str, Vec<Parameter>)> {
    let (name, mut parameters) = (text.name()?, Vec::<Parameter>::new());
    text.eat(b',');
    while !text.at_end() {
        let at = text.offset();
        let mut parameter = Parameter { name: text.name()?.to_owned(), ..Parameter::default() };
        if parameters.iter().any(|earlier| earlier.variadic || earlier.name == parameter.name) {
            return Err(Fault::new(
                at,
                "a parameter needs a name of its own, and none follows `:vararg`",
            ));
        }
        if text.eat(b':') {
            (parameter.required, parameter.variadic) =
                (text.eat_word("req"), text.eat_word("vararg"));
            if parameter.required == parameter.variadic {
                return Err(text.expected("`req` or `vararg`"));
            }
        }
        if text.eat(b'=') {
            parameter.default = argument(text).to_owned();
        }
        parameters.push(parameter);
        text.eat(b',');
    }
    Ok((name, parameters))
}

/// Takes one argument. It ends at a comma outside brackets, or at a gap with no operator beside
/// it. A string loses its quotes.
fn argument<'t>(text: &mut Cursor<'t>) -> &'t str {
    let is_operator = |byte: u8| b"+-*/%&|^<>=!~".contains(&byte);
    let (start, mut end) = (text.offset(), text.offset());
    let (mut depth, mut last, mut lexemes) = (0usize, b'+', 0);
    while !text.at_end() {
        let next = text.peek();
        let joins =
            is_operator(next) && !(next == b'%' && text.peek_ahead(1).is_ascii_alphabetic());
        if depth == 0 && (next == b',' || text.offset() > end && !is_operator(last) && !joins) {
            break;
        }
        match next {
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        (end, last, lexemes) = (text.offset() + text.lexeme_length(), next, lexemes + 1);
        text.advance(end - text.offset());
    }
    let whole = text.text().get(start..end).unwrap_or_default();
    whole
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|_| lexemes == 1)
        .unwrap_or(whole)
}

fn repeat_block(at: usize, text: &mut Cursor) -> Result<Range<usize>> {
    block(&[".rept", ".rep", ".irp", ".irpc"], &[".endr"], at, text)
}

/// Takes the statements up to the directive that closes the block at `at`, and that too.
fn block(openers: &[&str], closers: &[&str], at: usize, text: &mut Cursor) -> Result<Range<usize>> {
    text.skip_statement();
    let (start, mut depth) = (text.offset(), 0usize);
    while let Some((end, name)) = next_directive(text) {
        if closers.contains(&name.as_str()) {
            let Some(less) = depth.checked_sub(1) else { return Ok(start..end) };
            depth = less;
        }
        depth += usize::from(openers.contains(&name.as_str()));
    }
    Err(Fault::new(at, format!("this block has no `{}`", closers[0])))
}

/// A body with `\name` replaced by each argument, `\@` by a count, and `\()` by nothing.
fn substitute(
    mut body: &str,
    called: &Macro,
    values: &[&str],
    count: u64,
    dialect: &Dialect,
) -> String {
    let mut text = String::with_capacity(body.len() + 32);
    while let Some((before, rest)) = body.split_once('\\')
        && text.len() as u64 <= limits::EXPANSION
    {
        text.push_str(before);
        let length = rest.bytes().take_while(|&byte| dialect.continues_name(byte)).count();
        let taken = match called.parameters.iter().position(|known| known.name == rest[..length]) {
            Some(index) => {
                text.push_str(values[index]);
                length
            }
            None if rest.starts_with("()") => 2,
            None if rest.starts_with('@') => {
                text.push_str(&count.to_string());
                1
            }
            None => {
                text.push('\\');
                0
            }
        };
        body = &rest[taken..];
    }
    text + body
}
