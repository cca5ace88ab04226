//! What an architecture's parsers may ask of the assembler that runs them.

use seaway_object::{Binding, Section};

use super::{Expr, Fault, Function, Operator, Problem, Term};
use crate::Fixup;

/// What directives have said about a symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    /// Who can see it, if that was said.
    pub binding: Option<Binding>,
    /// One of `elf::STT_*`.
    pub kind: u8,
    /// One of `elf::STV_*`, with any of the architecture's `elf::STO_*`.
    pub visibility: u8,
}

/// What a text is assembled into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Product {
    /// A relocatable object.
    #[default]
    Object,
    /// Bytes at a known address.
    Image,
    /// The bytes of each instruction on its own.
    Statements,
}

/// One way to write a branch.
#[derive(Clone, Copy, Debug)]
pub struct BranchForm {
    /// Its bytes as one number, with zeros for the distance.
    pub bits: u64,
    /// How many bytes it has.
    pub size: u8,
    /// The offset of the instruction that holds the distance.
    pub field: u8,
    /// How many bits that distance may have, with its sign.
    pub reach: u8,
    /// What fills it in.
    pub fixup: &'static Fixup,
}

/// The ways to write a branch, from the shortest. If it has fewer, some are repeated.
pub type BranchForms = [BranchForm; 4];

/// The symbols and sections of the file that is being assembled.
///
/// The first five methods leave no trace in the output, so a parser may try an operand and go
/// back. Offsets named `at` are places in the text, for errors that show only later.
pub trait Host {
    /// The value of a symbol, which need not be defined yet.
    fn symbol(&mut self, name: &str) -> Expr;
    /// The next label `number:`, or the last if there is one.
    fn numbered_label(&mut self, number: u64, ahead: bool) -> Option<Expr>;
    /// The current place, `.`.
    fn here(&mut self) -> Expr;
    /// Puts off an operation whose operands are not both known. Use [`Operator::combine`].
    fn binary(&mut self, operator: Operator, left: Expr, right: Expr) -> Expr;
    /// Calls a function, now or when its arguments are known.
    fn call(&mut self, function: &Function, arguments: &[Expr]) -> Result<Expr, Problem>;

    /// The value of an expression, if all that it depends on is known by now.
    fn constant(&mut self, value: Expr) -> Option<i64>;
    /// The end of the current section, to append to.
    fn bytes(&mut self) -> &mut Vec<u8>;
    /// Asks for a field to be filled in, `offset` bytes past the last byte appended.
    fn fix(&mut self, offset: usize, fixup: &'static Fixup, value: Expr, at: usize);
    /// Appends a branch in the first form that reaches. A target that a linker places gets the last.
    fn branch(&mut self, forms: BranchForms, target: Expr, at: usize) -> Result<(), Fault>;
    /// Appends a number or an address of 1, 2, 4 or 8 bytes.
    fn datum(&mut self, size: u8, value: Expr, at: usize) -> Result<(), Fault>;
    /// Pads the current section to a multiple of a power of two.
    fn align(&mut self, bytes: u64, at: usize) -> Result<(), Fault>;
    /// Counts the current statement as an instruction, though it is spelled as a directive.
    fn mark_instruction(&mut self);
    /// Enters the section of this name, as `.pushsection` does; it is made if there is none.
    fn push_section(&mut self, section: Section);
    /// Leaves the section that [`push_section`](Self::push_section) entered.
    fn pop_section(&mut self);

    /// Defines a label at the current place.
    fn label(&mut self, name: &str, at: usize) -> Result<(), Fault>;
    /// Gives a symbol a value, as `.set` does.
    fn assign(&mut self, name: &str, value: Expr, at: usize) -> Result<(), Fault>;
    /// Sets a symbol that stays out of the object unless the text sets it too.
    fn predefine(&mut self, name: &str, value: i64) -> Term;
    /// Raises a symbol from [`predefine`](Self::predefine) to at least this number.
    fn raise(&mut self, symbol: Term, least: i64);
    /// Whether a symbol has been defined so far.
    fn is_defined(&self, name: &str) -> bool;
    /// Defines a symbol of `size` bytes at a section index that the architecture reserves.
    fn reserve(
        &mut self,
        name: &str,
        index: u16,
        size: u64,
        align: u64,
        at: usize,
    ) -> Result<(), Fault>;
    /// The binding, type and visibility of a symbol.
    fn attributes(&mut self, name: &str) -> &mut Attributes;
    /// Gives a symbol its size.
    fn set_size(&mut self, name: &str, size: Expr, at: usize);
    /// Reports an error and goes on, for a directive of several lines.
    fn report(&mut self, fault: Fault);
    /// Keeps an error for the end of the file, in place of any that was kept before.
    fn report_at_end(&mut self, fault: Option<Fault>);
    /// Reports something odd.
    fn warn(&mut self, at: usize, message: &str);

    /// Meets a problem that GNU as gets over. In its dialect that is a warning, and else the fault.
    fn tolerate(&mut self, fault: Fault) -> Result<(), Fault>;

    /// What is being made.
    fn product(&self) -> Product;

    /// The number that a branch's target is, if that is a distance. In an image it is an address.
    fn distance(&self, target: Expr) -> Option<i64> {
        target.as_constant().filter(|_| self.product() != Product::Image)
    }
}
