//! Macros and repeats.

mod arguments;
mod template;

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use seaway_isa::syntax::{Cursor, Fault, Host, Result};
use seaway_source::SourceFile;

use self::arguments::Rules;
use self::template::{Filling, Template};
use super::{Flow, Reader, next_directive};
use crate::Options;
use crate::sources::{Origin, Site};

/// What one expansion counts as against the limit, beyond its text.
const COST_OF_EXPANSION: u64 = 16;

/// The macros that are defined, and what their expansions share.
pub struct Macros {
    by_name: FxHashMap<String, Rc<Macro>>,
    pub(super) rules: Rules,
    /// How many macros were called, for `\@`.
    calls: u64,
    /// How many names `LOCAL` has made.
    locals: u64,
    /// How many macros and repeats are being expanded.
    open: usize,
}

impl Macros {
    pub fn new(options: &Options) -> Self {
        let rules = Rules { gnu: options.gnu, alternate: options.alternate_macros };
        Self { by_name: FxHashMap::default(), rules, calls: 0, locals: 0, open: 0 }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<&Rc<Macro>> {
        self.by_name.get(&*self.key(name))
    }

    /// GNU as reads the name of a macro in either case.
    #[inline]
    fn key<'n>(&self, name: &'n str) -> Cow<'n, str> {
        let is_folded = self.rules.gnu && name.bytes().any(|byte| byte.is_ascii_uppercase());
        if is_folded { name.to_ascii_lowercase().into() } else { name.into() }
    }
}

/// A macro, or the body of a repeat.
pub struct Macro {
    name: Rc<str>,
    parameters: Vec<Parameter>,
    /// The start of the body, and its end in the same text.
    body: Site,
    end: usize,
    /// The body as it is read without `.altmacro`, and with it.
    templates: [OnceCell<Template>; 2],
    turns: Cell<u64>,
}

impl Macro {
    fn new(name: &str, parameters: Vec<Parameter>, body: Site, end: usize) -> Self {
        Self {
            name: name.into(),
            parameters,
            body,
            end,
            templates: Default::default(),
            turns: 0.into(),
        }
    }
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
    /// `.altmacro` or `.noaltmacro`
    pub(super) fn alternate_macros(&mut self, is_on: bool) -> Result {
        self.macros.rules.alternate = is_on;
        Ok(())
    }

    /// `.macro NAME [PARAMETER[:req|:vararg][=DEFAULT]]...`, up to its `.endm`. For GNU as a
    /// `label` before it is the name, and becomes a symbol that is zero.
    pub(super) fn define_macro(
        &mut self,
        label: Option<&str>,
        at: usize,
        text: &mut Cursor,
    ) -> Result {
        let name = label.map_or_else(|| text.name(), Ok);
        let parameters = self.parameters(text);
        let body = block(&[".macro"], &[".endm", ".endmacro"], at, text)?;
        // GNU as lets `.endm` repeat the name.
        if self.options.gnu {
            text.skip_statement();
        }
        let (name, parameters) = (name?, parameters?);
        if self.macros.get(name).is_some() {
            return Err(Fault::new(at, format!("the macro `{name}` is already defined")));
        }
        let defined = Macro::new(name, parameters, self.unit.sources.site(body.start), body.end);
        self.macros.by_name.insert(self.macros.key(name).into_owned(), Rc::new(defined));
        label.map_or(Ok(()), |label| self.unit.assign(label, 0.into(), at))
    }

    fn parameters(&mut self, text: &mut Cursor) -> Result<Vec<Parameter>> {
        let mut parameters = Vec::<Parameter>::new();
        text.eat(b',');
        while !text.at_end() {
            let at = text.offset();
            let mut parameter = Parameter { name: text.name()?.to_owned(), ..Parameter::default() };
            if parameters.iter().any(|earlier| earlier.variadic || earlier.name == parameter.name) {
                let rule = "a parameter needs a name of its own, and none follows `:vararg`";
                return Err(Fault::new(at, rule));
            }
            if text.eat(b':') {
                parameter.required = text.eat_word("req");
                parameter.variadic = !parameter.required && text.eat_word("vararg");
                if !parameter.required && !parameter.variadic {
                    return Err(text.expected("`req` or `vararg`"));
                }
            }
            if text.eat(b'=') {
                let Rules { gnu, alternate } = self.macros.rules;
                let rules = Rules { gnu, alternate: alternate && gnu };
                parameter.default = rules.argument(text, &mut self.unit)?;
            }
            parameters.push(parameter);
            text.eat(b',');
        }
        Ok(parameters)
    }

    /// `.purgem NAME, ...`
    pub(super) fn purge_macro(&mut self, text: &mut Cursor) -> Result {
        loop {
            let (at, name) = (text.offset(), text.name()?);
            if self.macros.by_name.remove(&*self.macros.key(name)).is_none() {
                self.unit.tolerate(Fault::new(at, format!("there is no macro `{name}`")))?;
            }
            if !text.eat(b',') {
                return Ok(());
            }
        }
    }

    /// `.exitm`, which leaves the innermost macro or repeat.
    pub(super) fn exit_macro(&mut self, at: usize) -> Result {
        if self.macros.open == 0 {
            return self.unit.tolerate(Fault::new(at, "this `.exitm` is outside any macro"));
        }
        self.flow = Flow::LeaveMacro;
        Ok(())
    }

    /// An `.endm` or an `.endr` that no block has taken.
    pub(super) fn stray_end(&mut self, name: &str, at: usize) -> Result {
        self.unit.tolerate(Fault::new(at, format!("this `{name}` ends nothing")))
    }

    /// Takes a macro's arguments, and assembles its body.
    pub(super) fn call(&mut self, called: &Macro, at: usize, text: &mut Cursor) -> Result {
        let given = self.arguments(called, text)?.into_iter().zip(&called.parameters);
        let values = given.map(|(value, Parameter { name, default, required, .. })| match value {
            Some(value) => Ok(value),
            None if *required => {
                Err(Fault::new(at, format!("`{}` needs a value for `{name}`", called.name)))
            }
            None => Ok(default.clone()),
        });
        let expanded = self.expand(called, values.collect::<Result<_>>()?);
        self.macros.calls += 1;
        self.within_expansion(|reader| reader.run_expansion(called, expanded, at))
    }

    /// The value that a call gives each parameter, if any. To GNU as `""` is none.
    fn arguments(&mut self, called: &Macro, text: &mut Cursor) -> Result<Vec<Option<String>>> {
        let Macro { name, parameters, .. } = called;
        let rules = self.macros.rules;
        let mut values = vec![None; parameters.len()];
        let mut next = 0;
        while !text.at_end() {
            let start = text.offset();
            if let Some(keyword) = rules.keyword(text) {
                let known = parameters.iter().position(|known| known.name == keyword);
                next = known.ok_or_else(|| {
                    Fault::new(start, format!("`{name}` has no parameter `{keyword}`"))
                })?;
            }
            let Some(parameter) = parameters.get(next) else {
                let message = format!("too many arguments: `{name}` takes {}", parameters.len());
                return Err(Fault::new(start, message));
            };
            let is_quoted = text.peek() == b'"' && !rules.gnu;
            let value = match parameter.variadic {
                true => rules.rest(false, text),
                false => rules.argument(text, &mut self.unit)?,
            };
            values[next] = (is_quoted || !value.is_empty()).then_some(value);
            next += 1;
            text.eat(b',');
        }
        Ok(values)
    }

    /// `.rept COUNT`, up to its `.endr`.
    pub(super) fn repeat(&mut self, at: usize, text: &mut Cursor) -> Result {
        let count = text.constant_in(&mut self.unit, 0, i64::MAX);
        let count = count.and_then(|count| text.expect_end().map(|()| count as u64));
        let range = repeat_block(at, text)?;
        let count = count?;
        let body = &text.text()[range.clone()];
        let site = self.unit.sources.passing_site(range.start);
        let repeated = Macro::new(".rept", Vec::new(), site, range.end);
        // A body that nothing is put into is read again where it stands.
        let is_plain = self.macros.rules.gnu || !body.contains("\\+") && !body.contains("\\()");
        let cost = count.saturating_mul(range.len() as u64);
        if is_plain { self.charge(cost, at) } else { self.check_limits(cost, at) }?;
        self.within_expansion(|reader| {
            let errors = reader.unit.sources.errors;
            let mut last_cost = 0;
            for turns_left in (0..count).rev() {
                let before = reader.unconditional_bytes;
                if is_plain {
                    reader.run_nested(range.clone());
                } else {
                    let expanded = reader.expand(&repeated, Vec::new());
                    reader.run_expansion(&repeated, expanded, at)?;
                }
                if reader.flow != Flow::On || reader.unit.sources.errors > errors {
                    break;
                }
                // Two turns that expand alike foretell the rest, so the limit need not be reached.
                let cost = reader.unconditional_bytes - before;
                if std::mem::replace(&mut last_cost, cost) == cost && cost > 0 {
                    reader.check_limits(cost.saturating_mul(turns_left), at)?;
                }
            }
            Ok(())
        })
    }

    /// `.irp NAME, VALUE...` or `.irpc NAME, CHARACTERS`, up to its `.endr`.
    pub(super) fn repeat_over(&mut self, characters: bool, at: usize, text: &mut Cursor) -> Result {
        let name = text.name();
        text.eat(b',');
        let runs_once = text.at_end() && self.macros.rules.gnu;
        let values = match characters {
            _ if runs_once => Ok(vec![String::new()]),
            true => Ok(self.characters(text)),
            false => self.values(text),
        };
        let body = repeat_block(at, text)?;
        let parameter = Parameter { name: name?.to_owned(), ..Parameter::default() };
        let values = values?;
        let directive = if characters { ".irpc" } else { ".irp" };
        let site = self.unit.sources.passing_site(body.start);
        let repeated = Macro::new(directive, vec![parameter], site, body.end);
        // No turn sees what the one before it does to `\@`, or to the syntax.
        let calls = self.macros.calls;
        let rules = self.macros.rules;
        self.within_expansion(|reader| {
            for value in values {
                if reader.flow == Flow::On {
                    let expanded = reader.expand_as(&repeated, vec![value], rules, calls);
                    reader.run_expansion(&repeated, expanded, at)?;
                }
            }
            Ok(())
        })
    }

    fn values(&mut self, text: &mut Cursor) -> Result<Vec<String>> {
        let mut values = Vec::new();
        while !text.at_end() {
            values.push(self.macros.rules.argument(text, &mut self.unit)?);
            text.eat(b',');
        }
        Ok(values)
    }

    /// Each character but quotes, and but white space outside them.
    fn characters(&self, text: &mut Cursor) -> Vec<String> {
        let all = self.macros.rules.rest(false, text);
        let parts = all.split('"').zip([false, true].into_iter().cycle());
        let kept = parts.flat_map(|(part, is_quoted)| {
            part.chars().filter(move |character| is_quoted || !character.is_whitespace())
        });
        kept.map(String::from).collect()
    }

    /// Runs what an `.exitm` leaves.
    fn within_expansion(&mut self, run: impl FnOnce(&mut Self) -> Result) -> Result {
        self.macros.open += 1;
        let result = run(self);
        self.macros.open -= 1;
        if self.flow == Flow::LeaveMacro {
            self.flow = Flow::On;
        }
        result
    }

    fn template<'m>(&self, called: &'m Macro, body: &str, rules: Rules) -> &'m Template {
        let names = called.parameters.iter().map(|parameter| parameter.name.as_str());
        called.templates[usize::from(rules.alternate)]
            .get_or_init(|| Template::new(body, names, rules, self.dialect))
    }

    fn expand(&mut self, called: &Macro, values: Vec<String>) -> String {
        self.expand_as(called, values, self.macros.rules, self.macros.calls)
    }

    /// The body with these values, under these rules and after so many calls.
    fn expand_as(
        &mut self,
        called: &Macro,
        mut values: Vec<String>,
        rules: Rules,
        calls: u64,
    ) -> String {
        let file = self.unit.sources.file(called.body.source);
        let body = &file.text()[called.body.offset as usize..called.end];
        let template = self.template(called, body, rules);
        for _ in 0..template.locals {
            self.macros.locals += 1;
            values.push(format!(".LL{:04x}", self.macros.locals));
        }
        let turn = called.turns.replace(called.turns.get() + 1);
        template.fill(body, &Filling { values: &values, calls, turn })
    }

    fn run_expansion(&mut self, called: &Macro, expanded: String, at: usize) -> Result {
        let outer = self.unit.sources.current;
        let by = self.unit.sources.passing_site(at);
        let written = called.end - called.body.offset as usize;
        self.charge(expanded.len().max(written) as u64 + COST_OF_EXPANSION, at)?;
        let origin = Origin::Expanded { name: called.name.clone(), body: called.body, by };
        self.unit.sources.enter(SourceFile::new("", &expanded).into_owned(), origin);
        self.run_nested(0..expanded.len());
        self.unit.sources.leave(outer);
        Ok(())
    }
}

fn repeat_block(at: usize, text: &mut Cursor) -> Result<Range<usize>> {
    block(&[".rept", ".rep", ".irp", ".irpc", ".irep", ".irepc"], &[".endr"], at, text)
}

/// Takes the statements up to the directive that closes the block at `at`, and that too.
fn block(openers: &[&str], closers: &[&str], at: usize, text: &mut Cursor) -> Result<Range<usize>> {
    text.skip_statement();
    let (start, mut depth) = (text.offset(), 0usize);
    while let Some((end, name)) = next_directive(text) {
        if closers.contains(&&*name) {
            let Some(less) = depth.checked_sub(1) else { return Ok(start..end) };
            depth = less;
        }
        depth += usize::from(openers.contains(&&*name));
    }
    Err(Fault::new(at, format!("this block has no `{}`", closers[0])))
}
