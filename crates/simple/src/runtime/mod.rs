//! The runtime: the heap and its collector, `sys`, the printer of results, and the start of an executable.
//!
//! It is Simple text in the `.smp` files beside this one, so it is the same for every engine and
//! target. It calls only the C library, and may use the [intrinsics](Intrinsic) listed here.

mod descriptors;
mod layouts;
mod powers;
pub mod state;
mod trap;

use rustc_hash::FxHashMap;
use seaway_ir::{Access, AliasClass, Callee, Facts, Kind, Module, Op, Scalar, Symbol, context};

pub(crate) use layouts::array_header;
pub(crate) use powers::powers_of_ten;
pub use trap::TrapKind;

/// An array's length, which stands just before its first element.
pub(crate) const LENGTH: Access =
    Access::field(AliasClass::READ_ONLY, Scalar::I64, -8).with(Facts::SIZE);

/// Endless recursion is a trap even as a loop: so many tail calls in a row count as a full stack.
pub(crate) const MAX_TAIL_CALLS: u32 = 1 << 30;

/// The largest capacity of a `sys.bpf.Map`.
pub(crate) const MAX_MAP_ENTRIES: i64 = 1 << 24;

use crate::lexer::Vocabulary;
use crate::scope::{Binding, Meaning, ScopeId, Scopes};
use crate::structs::StructId;
use crate::token::Tokens;
use crate::types::{Shape, Types};
use descriptors::Descriptors;
use layouts::Layouts;

/// What every program needs.
pub(crate) const CORE: &str = concat!(
    include_str!("memory.smp"),
    include_str!("collector.smp"),
    include_str!("output.smp"),
    include_str!("start.smp")
);
/// What is read only when a function is not found in the core.
const REST: &str = concat!(
    include_str!("numbers.smp"),
    include_str!("files.smp"),
    include_str!("system.smp"),
    include_str!("printer.smp"),
    include_str!("holds.smp"),
    include_str!("library.smp"),
);

/// `sys.bpf`, which is read when a program names it: in a process, and in a kernel.
pub(crate) const BPF: &str = include_str!("bpf.smp");
pub(crate) const BPF_IN_KERNEL: &str = include_str!("kernel.smp");

/// What is read once for each type of number that needs it.
pub(crate) const GENERIC: &str = include_str!("generic.smp");

/// The names of the functions that a host can enter.
pub mod entry {
    /// `(arg)` Runs the top level.
    pub const PROGRAM: &str = "program";
    /// `()` Writes the result to standard output, if there is one.
    pub const PRINT_RESULT: &str = "seaway.print_result";
    /// `()` Writes out what the C library has buffered.
    pub const FLUSH: &str = "seaway.flush";
    /// `(kind)` Gives a C string that says why the run trapped.
    pub const DESCRIBE_TRAP: &str = "seaway.describe_trap";
    /// `(length, element size)` Gives a new array.
    pub const NEW_ARRAY: &str = "seaway.new_array";
    /// `()` Frees the heap.
    pub const RELEASE: &str = "seaway.release";

    /// `(words)` Calls a top-level function with a word for each argument, and sets the result.
    pub fn of_function(name: &str) -> String {
        format!("call.{name}")
    }
}

/// What the runtime asks of the host's [hook](state::HOOK), with the three arguments that follow.
pub mod request {
    /// `(stream, address, length)` Takes output.
    pub const WRITE: i64 = 0;
    /// `(stream, address, length)` Supplies input, and answers how many bytes.
    pub const READ: i64 = 1;
    /// `(number, words, _)` Calls a host function, and answers zero if it did not fail. The result
    /// replaces the first word; for an array that is its length, or -1 for null.
    pub const CALL: i64 = 2;
    /// `(number, array, _)` Copies in the elements of that result.
    pub const FILL: i64 = 3;
    /// `(_, _, _)` Answers how many bytes of input there are, up to and with the next line feed.
    pub const MEASURE_LINE: i64 = 4;
}

/// What the runtime can do and a program cannot. Those with brackets are called.
#[derive(Clone, Copy)]
pub(crate) enum Intrinsic {
    /// A word of the context, as a variable.
    State(i32),
    Number(i64),
    ContextBytes,
    TakesArguments,
    TakesNumber,
    CollectsAlways,
    Symbol(KnownSymbol),
    /// `(address)`
    Peek(Scalar),
    /// `(address, value)`
    Poke(Scalar),
    /// `(reference)` It as an integer.
    Address,
    /// `(address)` It as a reference. Only an allocator may make one of the heap's addresses so.
    Reference,
    /// `(cells)` An `int[]` as the `sys.bpf.Map` that it holds.
    AsMap,
    /// `(map)` The other way round.
    CellsOf,
    /// `()` The context's address.
    Context,
    /// `(operand...)`
    Operation(Op),
    /// `(kind, value, limit)` Traps unless the value is below the limit, both unsigned.
    Check,
    /// `(arguments...)`
    Call(Callee),
    /// `()` The value of a variable of the C library.
    CVariable(&'static str),
    /// `()` Says that the function is rarely called.
    Cold,
    /// `()` Says that the function is the collector, which is cold too.
    Collects,
    /// `()` Says that the run has ended before this place.
    Unreachable,
}

/// What has an address only once it is needed, or once the program has been parsed.
#[derive(Clone, Copy, Debug)]
pub(crate) enum KnownSymbol {
    Program,
    Printer,
    Descriptors,
    SourceFiles,
    Layouts,
    PowersOfTen,
}

const INTRINSICS: &[(&str, Intrinsic)] = {
    use Intrinsic::*;
    &[
        ("peek", Peek(Scalar::I64)),
        ("peek_i8", Peek(Scalar::I8)),
        ("peek_u8", Peek(Scalar::U8)),
        ("peek_i16", Peek(Scalar::I16)),
        ("peek_u16", Peek(Scalar::U16)),
        ("peek_i32", Peek(Scalar::I32)),
        ("peek_u32", Peek(Scalar::U32)),
        ("peek_f32", Peek(Scalar::F32)),
        ("peek_f64", Peek(Scalar::F64)),
        ("poke", Poke(Scalar::I64)),
        ("poke_i32", Poke(Scalar::I32)),
        ("poke_i16", Poke(Scalar::I16)),
        ("poke_u8", Poke(Scalar::U8)),
        ("address", Address),
        ("reference", Reference),
        ("as_map", AsMap),
        ("cells_of", CellsOf),
        ("MAX_MAP_ENTRIES", Number(MAX_MAP_ENTRIES)),
        ("own_context", Context),
        ("bits_of", Operation(Op::Bitcast(Kind::I64))),
        ("multiply_high", Operation(Op::UMulHigh)),
        ("is_below", Operation(Op::Below)),
        ("count_ones", Operation(Op::CountOnes)),
        ("leading_zeros", Operation(Op::LeadingZeros)),
        ("trailing_zeros", Operation(Op::TrailingZeros)),
        ("magnitude", Operation(Op::FAbs)),
        ("floor", Operation(Op::Floor)),
        ("ceil", Operation(Op::Ceil)),
        ("to_int", Operation(Op::ToInt(Kind::I64))),
        ("square_root", Operation(Op::FSqrt)),
        ("check", Check),
        ("enter", Call(Callee::Enter)),
        ("call_c", Call(Callee::Indirect)),
        ("stdin", CVariable("stdin")),
        ("stdout", CVariable("stdout")),
        ("stderr", CVariable("stderr")),
        ("cold", Cold),
        ("collects", Collects),
        ("COLLECTS_ALWAYS", CollectsAlways),
        ("unreachable", Unreachable),
        ("CONTEXT_BYTES", ContextBytes),
        ("TAKES_ARGUMENTS", TakesArguments),
        ("TAKES_NUMBER", TakesNumber),
        ("PROGRAM", Symbol(KnownSymbol::Program)),
        ("PRINTER", Symbol(KnownSymbol::Printer)),
        ("DESCRIPTORS", Symbol(KnownSymbol::Descriptors)),
        ("SOURCE_FILES", Symbol(KnownSymbol::SourceFiles)),
        ("LAYOUTS", Symbol(KnownSymbol::Layouts)),
        ("POWERS_OF_TEN", Symbol(KnownSymbol::PowersOfTen)),
        ("LEAST_POWER", Number(powers::LEAST)),
        ("MARK", Number(layouts::MARK)),
        ("LAYOUT_AT", Number(layouts::LAYOUT_AT)),
        ("SHIFT_AT", Number(layouts::SHIFT_AT)),
        ("HAS_REFERENCES", Number(layouts::HAS_REFERENCES)),
        ("NEXT_AT", Number(layouts::NEXT_AT)),
        ("STACK_BYTES", Number(context::STACK_BYTES as i64)),
        ("STACK_GUARD", Number(context::STACK_GUARD as i64)),
        ("STACK_RESERVE", Number(context::STACK_RESERVE as i64)),
        ("STACK_LIMIT_AT", Number(context::STACK_LIMIT as i64)),
        ("STACK_TOP_AT", Number(context::STACK_TOP as i64)),
        ("TRAP_KIND_AT", Number(context::TRAP_KIND as i64)),
        ("TRAP_LINE_AT", Number(context::TRAP_LINE as i64)),
        ("RESULT_AT", Number(state::RESULT as i64)),
        ("TEXT_AT", Number(state::TEXT as i64)),
        ("TEXT_BYTES", Number(state::TEXT_BYTES as i64)),
        ("BAD_INDEX", Number(TrapKind::Index as i64)),
        ("BAD_LENGTH", Number(TrapKind::Length as i64)),
        ("NO_MEMORY", Number(TrapKind::Memory as i64)),
        ("NO_STACK", Number(TrapKind::Stack as i64)),
        ("UNSET", Number(TrapKind::Unset as i64)),
        ("BAD_OUTPUT", Number(TrapKind::Output as i64)),
        ("BAD_INPUT", Number(TrapKind::Input as i64)),
        ("EXIT", Number(TrapKind::Exit as i64)),
        ("WRITE", Number(request::WRITE)),
        ("READ", Number(request::READ)),
        ("MEASURE_LINE", Number(request::MEASURE_LINE)),
    ]
};

/// The runtime's part in one compilation.
pub(crate) struct Runtime<'a> {
    pub vocabulary: Vocabulary<'a>,
    /// The rest of its text, until that is read.
    pub unread: Option<&'static str>,
    pub first_token: usize,
    pub scope: ScopeId,
    pub state_class: AliasClass,
    /// The class of memory that is peeked and poked. Such code never sees a program's own stores
    /// but across an entry or a call of C.
    pub raw_class: AliasClass,
    /// The class of memory of closures.
    pub closure_class: AliasClass,
    /// The scope of the [generic](GENERIC) functions for each type.
    pub instances: FxHashMap<Shape, ScopeId>,
    /// `sys.bpf.Map`, once that part has been read.
    pub map: Option<StructId>,
    pub symbols: [Option<Symbol>; 6],
    pub layouts: Layouts,
    pub descriptors: Descriptors,
    /// Whether the top level has a `return`.
    pub has_result: bool,
    pub takes_arguments: bool,
    pub reads_arg: bool,
}

impl<'a> Runtime<'a> {
    pub fn new(
        tokens: &mut Tokens<'a>,
        scopes: &mut Scopes,
        types: &mut Types,
        module: &mut Module,
    ) -> Self {
        let first_token = tokens.list.len();
        let scope = scopes.open(None, None);
        let mut vocabulary = Vocabulary::default();
        let variables = state::variables().map(|(name, offset)| (name, Intrinsic::State(offset)));
        for (name, intrinsic) in INTRINSICS.iter().copied().chain(variables) {
            let name = vocabulary.name(name, tokens);
            let meaning = Meaning::Intrinsic(intrinsic);
            scopes.bind(Binding {
                name,
                declared_at: first_token,
                visible_from: 0,
                scope,
                meaning,
            });
        }
        let mut layouts = Layouts::default();
        layouts.in_context.push(state::PRINTED);
        module.state_bytes = (state::END - context::HEADER_BYTES) as u32;
        Self {
            vocabulary,
            unread: Some(REST),
            first_token,
            scope,
            state_class: types.new_class(),
            raw_class: types.new_class(),
            closure_class: types.new_class(),
            instances: FxHashMap::default(),
            map: None,
            symbols: [None; 6],
            layouts,
            descriptors: Descriptors::default(),
            has_result: false,
            takes_arguments: false,
            reads_arg: false,
        }
    }

    /// Whether a first argument that is an integer becomes `arg`. It must not vanish unread.
    pub fn takes_number(&self) -> bool {
        self.reads_arg || !self.takes_arguments
    }
}
