//! A grammar as a library: the functions of `c_library.h`, or those that `seaway-parser` calls,
//! around three compilations of the rules. A result is the context that they ran in.

use std::cell::RefCell;
use std::rc::Rc;

use seaway_ir::context::{self, HEADER_BYTES, STACK_BYTES, STACK_GUARD, STACK_RESERVE};
use seaway_ir::{BuildOptions, Callee, FunctionId, Linkage, Module, Op, Scalar, Symbol};
use seaway_tree::Verdict;

use super::code::{Code, Unit, Value, Var};
use super::plan::Entries;
use super::records::Record;
use super::runtime::characters::{self, LF};
use super::values::count_characters;
use super::{Detail, Mode, Plan, Settings};
use crate::analysis::Frequencies;
use crate::program::{Program, Tag};
use crate::state::{self, Buffer, Field};

/// The fields that a result has after those of a run.
const fn own_field(index: i32) -> Field {
    Field(HEADER_BYTES + state::BYTES as i32 + 8 * index)
}
const STATUS: Field = own_field(0);
/// The address that offsets count from, which is before any byte-order mark.
const ORIGIN: Field = own_field(1);
const LINE: Field = own_field(2);
const COLUMN: Field = own_field(3);
const HAS_DIED: Field = own_field(4);
const RESULT_BYTES: i32 = own_field(5).0;

const MATCHED: i64 = Verdict::Matched as i64;
const FAILED: i64 = Verdict::Failed as i64;
const NOT_UTF8: i64 = 2;
const LIMIT: i64 = Verdict::Limit as i64;

/// The size of a stack with its guard.
const MAPPED_BYTES: i64 = (STACK_GUARD + STACK_BYTES) as i64;

/// The header of a library whose functions begin with this prefix.
pub fn header(prefix: &str) -> String {
    let parts = include_str!("c_library.h").split("prefix_");
    let parts: Vec<_> =
        parts.map(|part| part.replace("PREFIX_", &format!("{}_", prefix.to_uppercase()))).collect();
    parts.join(&format!("{prefix}_"))
}

/// The module of a library whose functions begin with this prefix.
pub fn library(program: &Program, prefix: &str, options: BuildOptions) -> Module {
    module(program, prefix, options, |exports, compilations| {
        exports.define_parse(compilations);
        exports.define_tree(&program.tags);
    })
}

/// The same for the crate `seaway-parser`, which keeps a context for many texts and reads the
/// records itself.
pub fn library_for_rust(program: &Program, prefix: &str, options: BuildOptions) -> Module {
    module(program, prefix, options, |exports, compilations| exports.define_session(compilations))
}

/// The ways in which a library has compiled the rules.
#[derive(Clone, Copy)]
struct Compilations {
    fast: Entries,
    careful: Option<Entries>,
    explain: Entries,
}

impl Compilations {
    /// Parses the text that a context has, and sets the verdict. `with_care` is that for a tree
    /// which needed the careful code.
    fn parse<'c>(self, context: Value<'c>, status: Var<'c>, with_care: i64) {
        let code = context.code();
        let end = code.var(0);
        let trap = code.var(0);
        context.set_state(state::ALLOWANCE.0, state::FULL_ALLOWANCE);
        status.set(MATCHED);
        attempt(context, self.fast, end, trap);
        if let Some(careful) = self.careful {
            code.when(trap.get().is(i64::from(state::WASTEFUL.0)), || {
                status.set(with_care);
                attempt(context, careful, end, trap);
                code.when(end.get().is(0), || _ = enter(context, careful.release, &[]));
            });
        }
        code.when(end.get().is(0), || {
            code.when(trap.get().is(0), || attempt(context, self.explain, end, trap));
            let has_died = trap.get().is(i64::from(state::DIED.0));
            context.set_state(HAS_DIED.0, has_died);
            status.set((has_died | trap.get().is(0)).select(FAILED, LIMIT));
        });
    }
}

fn module(
    program: &Program,
    prefix: &str,
    options: BuildOptions,
    define: impl FnOnce(&Exports, Compilations),
) -> Module {
    let level = options.level;
    let (unit, legend) = (Unit::new(program.source_name(), options), RefCell::default());
    let mut buffers: Vec<Buffer> = Vec::new();
    let mut compile = |mode| {
        let plan = Plan::new(
            program,
            mode,
            Settings {
                level,
                vectors: None,
                keeps_captures: true,
                frequencies: Frequencies::of(&[]),
            },
            &legend,
        );
        let entries = plan.define_entries(&unit);
        buffers.extend(plan.buffers.borrow().iter().map(|need| need.buffer));
        (entries, plan.can_repeat_work)
    };
    let (fast, can_repeat_work) = compile(Mode::FAST);
    let careful = can_repeat_work.then(|| compile(Mode::CAREFUL).0);
    let explain = compile(Mode { explains: Some(Detail::None), is_careful: can_repeat_work }).0;
    buffers.sort_by_key(|buffer| buffer.base().0);
    buffers.dedup();

    let exports = Exports { unit: unit.clone(), prefix };
    define(&exports, Compilations { fast, careful, explain });
    exports.define("free", |code, [result]| {
        code.when(result, || {
            for buffer in &buffers {
                code.call_c::<0>("free", &[result.state(buffer.base().0)]);
            }
            code.call_c::<0>("free", &[result]);
        });
    });
    exports.define_errors(&legend.borrow().texts);
    let mut module = unit.finish();
    module.state_bytes = (RESULT_BYTES - HEADER_BYTES) as u32;
    module
}

struct Exports<'a> {
    unit: Rc<Unit>,
    prefix: &'a str,
}

impl Exports<'_> {
    fn define<const N: usize>(
        &self,
        name: &str,
        body: impl for<'c> FnOnce(&'c Code, [Value<'c>; N]),
    ) {
        self.unit.function(&format!("{}_{name}", self.prefix), Linkage::Export, body);
    }

    fn define_parse(&self, compilations: Compilations) {
        let inspect = self.unit.function("inspect_text", Linkage::Entry, inspect_text);
        let locate = self.unit.function("locate_failure", Linkage::Entry, locate_failure);
        self.define("parse", |code, [text, length]| {
            let [result, has_failed] = open(code);
            // The text of an empty buffer may be NULL, but no position is.
            let text = length.select(text, result);
            result.set_state(ORIGIN.0, text);
            result.set_state(state::SEARCH_START.0, text);

            let status = code.var(LIMIT);
            let [failed, done] = code.labels();
            code.goto_if(has_failed | length.above(state::MAX_TEXT as i64), done);
            status.set(NOT_UTF8);
            code.goto_unless(enter(result, inspect, &[text, text + length]), failed);
            compilations.parse(result, status, MATCHED);
            code.goto_if(status.get().is_not(FAILED), done);

            code.bind(failed);
            enter(result, locate, &[]);
            code.bind(done);
            result.set_state(STATUS.0, status);
            close_stack(result);
            code.ret(&[result]);
        });
        self.define("status", |code, [result]| code.ret(&[result.state(STATUS.0)]));
    }

    fn define_session(&self, compilations: Compilations) {
        self.define("open", |code, []| {
            let [result, has_failed] = open(code);
            code.when(has_failed, || {
                close_stack(result);
                code.call_c::<0>("free", &[result]);
            });
            code.ret(&[has_failed.select(0, result)]);
        });
        self.define("run", |code, [result, text, length]| {
            let status = code.var(LIMIT);
            code.when(length.above(state::MAX_TEXT as i64), || code.ret(&[status.get()]));
            for field in [ORIGIN, state::SEARCH_START, state::TEXT] {
                result.set_state(field.0, text);
            }
            result.set_state(state::END.0, text + length);
            compilations.parse(result, status, Verdict::MatchedWithCare as i64);
            result.set_state(STATUS.0, status);
            code.ret(&[status.get()]);
        });
        self.define("close_stack", |_, [result]| close_stack(result));
        self.define("records", |code, [result]| code.ret(&[result.state(state::RECORDS.base().0)]));
    }

    fn define_tree(&self, tags: &[Tag]) {
        self.define("root", |code, [result]| {
            let is_matched = result.state(STATUS.0).is(MATCHED);
            code.ret(&[is_matched.select(result.state(state::RECORDS.base().0), 0)]);
        });
        // A tag's keys are strings in a row, the last alias first, and then an empty one.
        let keys_of =
            |tag: &Tag| tag.keys.iter().rev().map(|key| format!("{key}\0")).collect::<String>();
        let keys: Vec<String> = tags.iter().map(keys_of).collect();
        let rules: Vec<String> =
            tags.iter().map(|tag| tag.rule.clone().unwrap_or_default()).collect();
        self.define("first", |code, [parent, name]| {
            code.when(parent.is(0), || code.ret(&[parent]));
            find_child(parent, Record(parent).first_child(), name, &keys);
        });
        self.define("next", |code, [parent, child, name]| {
            code.when(parent.is(0) | child.is(0), || code.ret(&[code.get(0)]));
            find_child(parent, Record(child).next_sibling(), name, &keys);
        });
        for (edge, name) in ["from", "to"].into_iter().enumerate() {
            self.define(name, |code, [result, at]| {
                code.ret(&[Record(at).edges(result.state(ORIGIN.0))[edge]]);
            });
        }
        for (name, texts) in [("rule", &rules), ("name", &keys)] {
            self.define(name, |code, [at]| code.ret(&[string(texts, Record(at).tag())]));
        }
    }

    fn define_errors(&self, legend: &[String]) {
        self.define("error_offset", |code, [result]| {
            let offset = result.state(state::FURTHEST.0) - result.state(ORIGIN.0);
            let status = result.state(STATUS.0);
            code.ret(&[(status.is(FAILED) | status.is(NOT_UTF8)).select(offset.max(0), 0)]);
        });
        self.define("error_line", |code, [result]| code.ret(&[result.state(LINE.0)]));
        self.define("error_column", |code, [result]| code.ret(&[result.state(COLUMN.0)]));
        self.define("error_message", |code, [result]| {
            let has_died = result.state(HAS_DIED.0);
            code.ret(&[has_died.select(string(legend, result.state(state::DEATH.0)), 0)]);
        });
        let mut order: Vec<i64> = (0..legend.len() as i64).collect();
        order.retain(|&number| legend[number as usize] != crate::SOMETHING_ELSE);
        order.sort_by_key(|&number| &legend[number as usize]);
        self.define("error_expected", |code, [result, index]| {
            let (skipped, count, order) =
                (code.var(index), order.len() as i64, code.table(order, Vec::new()));
            let is_explained = result.state(STATUS.0).is(FAILED) & result.state(HAS_DIED.0).is(0);
            code.each(0, is_explained.select(count, 0), 1, |place| {
                let last_failure = result.state(state::EXPECTED.base().0).word(order.entry(place));
                code.when(last_failure.is(result.state(state::FURTHEST.0)), || {
                    code.when(skipped.get().is(0), || {
                        code.ret(&[string(legend, order.entry(place))])
                    });
                    skipped.set(skipped - 1);
                });
            });
            code.ret(&[code.get(0)]);
        });
    }
}

/// Gives a new context, and whether it failed to get a stack. With no context, returns null.
fn open(code: &Code) -> [Value<'_>; 2] {
    let [result] = code.call_c("calloc", &[code.get(i64::from(RESULT_BYTES)), code.get(1)]);
    code.when(result.is(0), || code.ret(&[result]));
    let stack = map_stack(code);
    result.set_state(context::STACK_LIMIT, stack + STACK_RESERVE as i64);
    result.set_state(context::STACK_TOP, stack + STACK_BYTES as i64);
    [result, open_stack(stack).is_not(0)]
}

/// Unmaps a context's stack, if it still has one.
fn close_stack(context: Value<'_>) {
    let code = context.code();
    let top = context.state(context::STACK_TOP);
    code.when(top, || {
        code.call_c::<0>("munmap", &[top - MAPPED_BYTES, code.get(MAPPED_BYTES)]);
    });
    context.set_state(context::STACK_TOP, 0);
}

/// Reserves the addresses of a stack and of the guard below it, and gives the stack's lowest.
fn map_stack(code: &Code) -> Value<'_> {
    const PROT_NONE: i64 = 0;
    const MAP_PRIVATE_ANONYMOUS_STACK: i64 = 0x20022;
    let arguments = [0, MAPPED_BYTES, PROT_NONE, MAP_PRIVATE_ANONYMOUS_STACK, -1, 0];
    let [guard] = code.call_c("mmap", &arguments.map(|argument| code.get(argument)));
    guard + STACK_GUARD as i64
}

/// Makes a stack writable, and gives zero if it could. After a failed `mmap` the address is odd,
/// so that this and `munmap` refuse it.
fn open_stack(stack: Value<'_>) -> Value<'_> {
    const PROT_READ_WRITE: i64 = 3;
    let code = stack.code();
    let arguments = [stack, code.get(STACK_BYTES as i64), code.get(PROT_READ_WRITE)];
    let [status] = code.call_c("mprotect", &arguments);
    code.op(Op::Extend(Scalar::I32), &[status])
}

fn enter<'c>(context: Value<'c>, entry: FunctionId, arguments: &[Value<'c>]) -> Value<'c> {
    let code = context.code();
    context.set_state(context::TRAP_KIND, 0);
    let [result] = code.call(
        Callee::Enter,
        &[&[context, code.address(Symbol::Function(entry))], arguments].concat(),
    );
    context.state(context::TRAP_KIND).select(0, result)
}

/// Runs one compilation until its buffers are large enough. Sets its result, and its trap.
fn attempt<'c>(context: Value<'c>, entries: Entries, end: Var<'c>, trap: Var<'c>) {
    let code = context.code();
    let ([text, text_end], full) =
        ([state::TEXT, state::END].map(|field| context.state(field.0)), code.var(0));
    end.set(0);
    code.repeat(|done| {
        enter(context, entries.begin, &[text, text_end, full.get()]);
        code.when(context.state(context::TRAP_KIND).is(0), || {
            end.set(enter(context, entries.run, &[text]))
        });
        trap.set(context.state(context::TRAP_KIND));
        code.goto_if(trap.get().is_not(i64::from(state::FULL.0)), done);
        full.set(context.state(context::TRAP_LIMIT));
    });
}

/// Passes the byte-order mark, and says whether the text is UTF-8.
fn inspect_text<'c>(code: &'c Code, [text, end]: [Value<'c>; 2]) {
    code.set(state::TEXT, text);
    code.set(state::END, end);
    let at = code.var(text);
    code.repeat(|done| {
        at.set(code.scan((0..0x80).collect(), at, end));
        code.goto_if(at.get().is(end), done);
        let [point, after] = characters::decode(at.get());
        code.goto_if(after.is(at + 1), done);
        code.when(point.is(0xfeff) & at.get().is(text), || code.set(state::TEXT, after));
        at.set(after);
    });
    code.set(state::FURTHEST, at);
    code.ret(&[at.get().is(end)]);
}

fn locate_failure<'c>(code: &'c Code, []: [Value<'c>; 0]) {
    let (place, line, start) =
        (code.get(state::FURTHEST).max(state::TEXT), code.var(1), code.var(state::TEXT));
    code.each(state::TEXT, place, 1, |at| {
        code.when(at.byte(0).is(LF), || {
            line.set(line + 1);
            start.set(at + 1);
        });
    });
    code.set(state::FURTHEST, place);
    code.set(LINE, line);
    code.set(COLUMN, count_characters([start.get(), place]) + 1);
    code.ret(&[place]);
}

/// Returns the first of a parent's children, from one on, that is kept under a name.
fn find_child<'c>(parent: Value<'c>, from: Value<'c>, name: Value<'c>, keys: &[String]) {
    let code = parent.code();
    let (child, end) = (code.var(from), Record(parent).children_end());
    code.repeat(|none| {
        code.goto_unless(child.get().below(end), none);
        code.when(name.is(0), || code.ret(&[child.get()]));
        let key = code.var(string(keys, Record(child.get()).tag()));
        code.repeat(|other| {
            code.goto_unless(key.get().byte(0), other);
            let [order] = code.call_c("strcmp", &[key.get(), name]);
            code.when(code.op(Op::Extend(Scalar::I32), &[order]).is(0), || {
                code.ret(&[child.get()])
            });
            let [length] = code.call_c("strlen", &[key.get()]);
            key.set(key + length + 1);
        });
        child.set(Record(child.get()).next_sibling());
    });
    code.ret(&[code.get(0)]);
}

/// One of some texts, as a string of C's.
fn string<'c>(texts: &[String], index: Value<'c>) -> Value<'c> {
    let (mut offsets, mut bytes) = (Vec::new(), Vec::new());
    for text in texts {
        offsets.push((8 * texts.len() + bytes.len()) as i64);
        bytes.extend(text.bytes().chain([0]));
    }
    let table = index.code().table(offsets, bytes);
    table + table.entry(index)
}
