//! All that has been read so far: sections, symbols, and the fields that wait for them.

mod debug;
mod sections;
mod symbols;
mod values;

use seaway_isa::Fixup;
use seaway_isa::syntax::{
    Attributes, Expr, Fault, Function, Host, Operator, Problem, Result, Term, fit_either,
};
use seaway_object::{Binding, Endian, Section, elf};

pub use debug::{Frames, Lines, OpenFrame};
pub use sections::{Fill, Identity, Place, Sections, Tail};
pub use symbols::{Definition, SymbolId, Symbols};
pub use values::{Anchor, Evaluator, Meaning, Node, Stage, Value};

use crate::limits;
use crate::sources::{Site, Sources};

/// Fills a gap in code with instructions that do nothing.
pub type Padder = fn(&mut [u8]);

pub struct Unit<'a> {
    pub sources: Sources<'a>,
    pub sections: Sections,
    pub symbols: Symbols,
    pub nodes: Vec<Node>,
    settled: values::Settled,
    pub fields: Vec<OpenField>,
    /// The symbols whose values were not numbers when they were set.
    pub assignments: Vec<(SymbolId, Site)>,
    pub sizes: Vec<(SymbolId, Expr, Site)>,
    /// Each `.symver`: a symbol, and its name with a version.
    pub versions: Vec<(SymbolId, String)>,
    /// The names that `.file` gave the source.
    pub file_names: Vec<String>,
    pub frames: Frames,
    pub lines: Lines,
    /// The start and the size of each instruction statement, if they are kept.
    pub statements: Vec<(Place, u32)>,
    pub statement_is_instruction: bool,
    /// How many bytes were asked for by count, rather than written out.
    filled: u64,
    /// How many of the first symbols the machine has set.
    predefined: u32,
    pub endian: Endian,
    pad_code: Padder,
    cpu: &'static str,
}

/// A field that waits for a value.
pub struct OpenField {
    pub place: Place,
    pub shape: Shape,
    pub value: Expr,
    pub site: Site,
}

#[derive(Clone, Copy)]
pub enum Shape {
    /// Data of so many bytes.
    Datum(u8),
    Instruction(&'static Fixup),
}

impl<'a> Unit<'a> {
    pub fn new(sources: Sources<'a>, endian: Endian, pad_code: Padder, cpu: &'static str) -> Self {
        let mut sections = Sections::default();
        sections.find_or_add(Section { align: 4, ..Section::named(".text") }, Identity::default());
        Self {
            sources,
            sections,
            symbols: Symbols::default(),
            nodes: Vec::new(),
            settled: values::Settled::default(),
            fields: Vec::new(),
            assignments: Vec::new(),
            sizes: Vec::new(),
            versions: Vec::new(),
            file_names: Vec::new(),
            frames: Frames::default(),
            lines: Lines::default(),
            statements: Vec::new(),
            statement_is_instruction: false,
            filled: 0,
            predefined: 0,
            endian,
            pad_code,
            cpu,
        }
    }

    fn add_node(&mut self, node: Node) -> Expr {
        self.nodes.push(node);
        Meaning::Node(self.nodes.len() - 1).expr()
    }

    /// Gives a symbol its one definition.
    #[inline]
    pub fn define(&mut self, id: SymbolId, definition: Definition, at: usize) -> Result {
        if !matches!(self.symbols[id].definition, Definition::Undefined) {
            return Err(Fault::new(at, format!("`{}` is already defined", self.symbols.name(id))));
        }
        self.symbols[id].definition = definition;
        Ok(())
    }

    /// Defines the label `number:`.
    pub fn numbered_label_here(&mut self, number: u64) {
        let next = self.symbols.numbered.get(&number).and_then(|[_, next]| *next);
        let id = next.unwrap_or_else(|| self.symbols.unlisted(""));
        self.symbols[id].definition = Definition::Label(self.sections.here());
        self.symbols.numbered.insert(number, [Some(id), None]);
    }

    /// Counts bytes that a directive asks for against the limit.
    pub fn claim(&mut self, bytes: u64) -> std::result::Result<(), Problem> {
        let total = self.filled.saturating_add(bytes);
        if total > limits::CONTENTS {
            return Err(Problem::Rule("the sections would hold more than the limit of 1 GiB"));
        }
        self.filled = total;
        Ok(())
    }

    /// Appends `size` bytes of a fill. A fill that does not divide them is put at their end.
    pub fn push_fill(&self, bytes: &mut Vec<u8>, size: usize, fill: Fill, in_code: bool) {
        let start = bytes.len();
        bytes.resize(start + size, 0);
        let gap = &mut bytes[start..];
        match fill {
            Fill::Nothing if in_code => (self.pad_code)(gap),
            Fill::Nothing | Fill::Number(0, _) => {}
            Fill::Number(byte, 1) => gap.fill(byte as u8),
            Fill::Number(number, size) => {
                gap.rchunks_exact_mut(size.into()).for_each(|item| self.endian.write(item, number));
            }
        }
    }

    /// Appends a tail, at once if its size is known.
    pub fn extend(&mut self, tail: Tail, at: usize) -> Result {
        let offset = self.sections.fragment().is_first.then(|| self.sections.here().offset.into());
        let known = match tail {
            Tail::Align { to, most, fill } => {
                offset.map(|offset| (Ok(padding(offset, to, most)), fill))
            }
            Tail::Repeat(count, fill) => {
                count.as_constant().map(|count| (repeated(count, fill), fill))
            }
            Tail::Origin(to, fill) => {
                to.as_constant().zip(offset).map(|(to, offset)| (distance_on(offset, to), fill))
            }
            Tail::Leb128 { .. } => None,
        };
        if let Some((size, fill)) = known {
            let size = size.map_err(|problem| problem.at(at))?;
            if !self.sections.in_zeros || !matches!(fill, Fill::Nothing | Fill::Number(0, _)) {
                self.claim(size).map_err(|problem| problem.at(at))?;
                let (mut bytes, in_code) =
                    (std::mem::take(self.bytes()), self.sections.header().is_code());
                self.push_fill(&mut bytes, size as usize, fill, in_code);
                *self.bytes() = bytes;
                return Ok(());
            }
            // Larger runs are left to the layout, whose offsets have 64 bits.
            if u64::from(self.sections.here().offset) + size <= limits::CONTENTS {
                self.sections.fragment().zeros += size as u32;
                return Ok(());
            }
        }
        self.sections.close(tail, self.sources.site(at));
        Ok(())
    }

    /// Pads the current section, and raises its alignment.
    pub fn align_with(&mut self, to: u64, most: u64, fill: Fill, at: usize) -> Result {
        if !to.is_power_of_two() || to > limits::ALIGNMENT {
            return Err(Fault::new(at, format!("{to} is not a power of two of at most 4 GiB")));
        }
        let header = self.sections.header();
        header.align = header.align.max(to);
        if to == 1 { Ok(()) } else { self.extend(Tail::Align { to, most, fill }, at) }
    }

    /// Turns what a statement put in a section without contents into a count of zeros.
    pub fn settle_zeros(&mut self, at: usize) -> Result {
        let fragment = self.sections.fragment();
        let bytes = std::mem::take(&mut fragment.bytes);
        fragment.zeros = fragment.zeros.saturating_add(bytes.len() as u32);
        if bytes.iter().all(|&byte| byte == 0) { Ok(()) } else { Err(ONLY_ZEROS.at(at)) }
    }
}

pub const ONLY_ZEROS: Problem =
    Problem::Rule("a section without contents, such as `.bss`, holds only zeros");

/// The size of a [`Tail::Align`] at an offset.
pub fn padding(offset: u64, to: u64, most: u64) -> u64 {
    Some(offset.wrapping_neg() & (to - 1)).filter(|&gap| gap <= most).unwrap_or(0)
}

/// The size of a [`Tail::Repeat`].
pub fn repeated(count: i64, fill: Fill) -> std::result::Result<u64, Problem> {
    let count = u64::try_from(count).map_err(|_| Problem::Rule("the count is negative"))?;
    let size = Some(count.saturating_mul(fill.size())).filter(|&size| size <= limits::RESERVED);
    size.ok_or(Problem::Rule("this is more than the limit: 1 GiB of contents, or 1 TiB of `.bss`"))
}

/// The size of a [`Tail::Origin`] at an offset.
pub fn distance_on(offset: u64, to: i64) -> std::result::Result<u64, Problem> {
    match to.saturating_sub(offset as i64) {
        ..0 => Err(Problem::new(format!("cannot go back from offset {offset} to {to}"))),
        gap => repeated(gap, Fill::Nothing),
    }
}

impl Host for Unit<'_> {
    #[inline]
    fn symbol(&mut self, name: &str) -> Expr {
        let id = self.symbols.named(name);
        let symbol = &mut self.symbols[id];
        match symbol.definition {
            Definition::Value(value) if value.term.is_none() || value.modifier != 0 => value,
            _ => {
                symbol.referenced = true;
                Meaning::Symbol(id).expr()
            }
        }
    }

    fn numbered_label(&mut self, number: u64, ahead: bool) -> Option<Expr> {
        let [last, mut next] = self.symbols.numbered.get(&number).copied().unwrap_or_default();
        if ahead && next.is_none() {
            next = Some(self.symbols.unlisted(&number.to_string()));
            self.symbols.numbered.insert(number, [last, next]);
        }
        (if ahead { next } else { last }).map(|id| Meaning::Symbol(id).expr())
    }

    fn here(&mut self) -> Expr {
        self.add_node(Node::Place(self.sections.here()))
    }

    fn binary(&mut self, operator: Operator, left: Expr, right: Expr) -> Expr {
        let place = |expr: Expr| Some(self.plain_place(expr.term?)?.1);
        if operator == Operator::Subtract
            && let (Some(to), Some(from)) = (place(left), place(right))
            && to.fragment == from.fragment
        {
            let distance = i64::from(to.offset) - i64::from(from.offset);
            return Expr::from(distance).plus(left.addend.wrapping_sub(right.addend));
        }
        self.add_node(Node::Binary(operator, left, right))
    }

    fn call(
        &mut self,
        function: &Function,
        arguments: &[Expr],
    ) -> std::result::Result<Expr, Problem> {
        if arguments.iter().any(|argument| argument.modifier != 0) {
            return Err(Problem::Rule("a symbol with a modifier can only be added to"));
        }
        match arguments.iter().map(|argument| argument.as_constant()).collect::<Option<Vec<_>>>() {
            Some(numbers) => self.apply(function, &numbers).map(Expr::from),
            None => Ok(self.add_node(Node::Call(Box::new((*function, arguments.to_vec()))))),
        }
    }

    fn constant(&mut self, value: Expr) -> Option<i64> {
        self.number_so_far(value)
    }

    #[inline]
    fn bytes(&mut self) -> &mut Vec<u8> {
        &mut self.sections.fragment().bytes
    }

    fn fix(&mut self, offset: usize, fixup: &'static Fixup, value: Expr, at: usize) {
        let (mut place, site) = (self.sections.here(), self.sources.site(at));
        place.offset = place.offset.wrapping_add(offset as u32);
        self.fields.push(OpenField { place, shape: Shape::Instruction(fixup), value, site });
    }

    #[inline]
    fn datum(&mut self, size: u8, value: Expr, at: usize) -> Result {
        let bits = match value.as_constant() {
            Some(number) => {
                fit_either(number, 8 * u32::from(size)).map_err(|problem| problem.at(at))?
            }
            None => {
                let (place, site) = (self.sections.here(), self.sources.site(at));
                self.fields.push(OpenField { place, shape: Shape::Datum(size), value, site });
                0
            }
        };
        self.endian.push(self.bytes(), bits, size.into());
        Ok(())
    }

    fn align(&mut self, bytes: u64, at: usize) -> Result {
        self.align_with(bytes, u64::MAX, Fill::Nothing, at)
    }

    fn mark_instruction(&mut self) {
        self.statement_is_instruction = true;
    }

    fn push_section(&mut self, section: Section) {
        self.sections.push();
        let section = self.sections.find_or_add(section, Identity::default());
        self.sections.switch((section, 0));
    }

    fn pop_section(&mut self) {
        self.sections.pop();
    }

    #[inline]
    fn label(&mut self, name: &str, at: usize) -> Result {
        let id = self.symbols.named(name);
        self.define(id, Definition::Label(self.sections.here()), at)
    }

    fn assign(&mut self, name: &str, mut value: Expr, at: usize) -> Result {
        if name == "." {
            return self.extend(Tail::Origin(value, Fill::Number(0, 1)), at);
        }
        let mut id = self.symbols.named(name);
        if let Definition::Value(old) = self.symbols[id].definition {
            // A counter that steps along from a label needs no chain of old values.
            if value.term == Meaning::Symbol(id).expr().term && value.modifier == 0 {
                value = old.plus(value.addend);
            }
            if self.symbols[id].referenced {
                id = self.symbols.supersede(id);
            }
            self.symbols[id].private &= id.0 >= self.predefined;
            self.symbols[id].definition = Definition::Undefined;
        }
        if value.term.is_some() {
            self.assignments.push((id, self.sources.site(at)));
        }
        self.define(id, Definition::Value(value), at)
    }

    fn predefine(&mut self, name: &str, value: i64) -> Term {
        let id = self.symbols.named(name);
        (self.symbols[id].definition, self.symbols[id].private) =
            (Definition::Value(value.into()), true);
        self.predefined = self.predefined.max(id.0 + 1);
        Meaning::Symbol(id).expr().term.expect("a symbol is a term")
    }

    #[inline]
    fn raise(&mut self, symbol: Term, least: i64) {
        if let Meaning::Symbol(id) = Meaning::of(symbol)
            && let Definition::Value(Expr { term: None, addend, .. }) =
                &mut self.symbols[id].definition
        {
            *addend = least.max(*addend);
        }
    }

    fn is_defined(&self, name: &str) -> bool {
        self.symbols
            .find(name)
            .is_some_and(|id| self.symbols[id].definition != Definition::Undefined)
    }

    fn reserve(&mut self, name: &str, index: u16, size: u64, align: u64, at: usize) -> Result {
        let (id, definition) = (self.symbols.named(name), Definition::Reserved(index, align));
        if self.symbols[id].definition != definition {
            self.define(id, definition, at)?;
        }
        let attributes = &mut self.symbols[id].attributes;
        attributes.binding.get_or_insert(Binding::Global);
        if attributes.kind == elf::STT_NOTYPE {
            attributes.kind = elf::STT_OBJECT;
        }
        self.set_size(name, (size as i64).into(), at);
        Ok(())
    }

    fn attributes(&mut self, name: &str) -> &mut Attributes {
        let id = self.symbols.named(name);
        &mut self.symbols[id].attributes
    }

    fn set_size(&mut self, name: &str, size: Expr, at: usize) {
        self.sizes.push((self.symbols.named(name), size, self.sources.site(at)));
    }

    fn report(&mut self, fault: Fault) {
        self.sources.fault(fault);
    }
}
