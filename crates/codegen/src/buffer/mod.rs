//! Collects a function's bytes and listing, and settles the sizes of its jumps.
//!
//! Whatever depends on a position is kept aside as an item. When all is there, jumps start in
//! their shortest form and grow until each reaches its label.

mod islands;
mod relax;
mod slots;

use std::fmt::{Display, Write};

use cranelift_entity::{EntityRef, entity_impl};
use seaway_ir::{Position, Symbol, VectorBits};
use seaway_isa::Fixup;
use seaway_object::dwarf::Cfi;

use crate::backend::{Backend, Instructions};
use crate::names::Names;

/// A place in a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Label(u32);
entity_impl!(Label);

/// Something outside the function that an instruction names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Reference {
    Symbol(Symbol),
    /// Read-only bytes that are aligned to their size: the function's constant of this number.
    Constant(u32),
    /// The routine that starts a run.
    Enter,
    /// The routine that ends a run with a trap.
    Trap,
    /// The linker's table of addresses.
    OffsetTable,
}

/// The first `size` bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Constant {
    pub bytes: VectorBits,
    pub size: u8,
}

/// A field that the linker fills in.
#[derive(Clone, Copy)]
pub(crate) struct OpenField {
    pub offset: u32,
    pub fixup: &'static Fixup,
    pub target: Reference,
    pub addend: i64,
}

/// Machine code, and its assembly if that is wanted.
pub(crate) struct Text {
    pub bytes: Vec<u8>,
    pub listing: Option<String>,
}

impl Text {
    /// Adds an indented line to the listing, if there is one.
    #[inline]
    pub fn list<T: Display>(&mut self, line: impl FnOnce() -> T) {
        if let Some(listing) = &mut self.listing {
            let _ = writeln!(listing, "\t{}", line());
        }
    }
}

/// A finished function.
pub(crate) struct Routine {
    pub text: Text,
    pub fixups: Vec<OpenField>,
    pub constants: Vec<Constant>,
    /// Each offset at which a source line begins.
    pub lines: Vec<(u32, Position)>,
    pub unwinding: Vec<(u32, Cfi)>,
    /// The offset of each label.
    pub labels: Vec<u32>,
    /// The base-2 logarithm of the alignment that it needs.
    pub alignment: u8,
    /// Whether it is kept [within a page](crate::pages).
    pub stays_in_page: bool,
}

/// A function that is being written.
pub(crate) struct Buffer<'a, B: Instructions> {
    pub text: Text,
    pub names: &'a Names,
    pub lists_origins: bool,
    /// Makes the names of labels and constants unique in the module.
    number: u32,
    items: Vec<Item<B>>,
    constants: Vec<Constant>,
    label_count: usize,
    /// The label of the first instruction, once one is wanted.
    start: Option<Label>,
    offer: Option<slots::Offer>,
}

struct Item<B: Instructions> {
    /// How many plain bytes, and how much of the listing, come before it.
    after: (u32, u32),
    size: u8,
    kind: ItemKind<B>,
}

enum ItemKind<B: Instructions> {
    Label(Label),
    Jump(B::Jump, Label),
    /// The distance to a label from another, in 32 bits.
    Distance {
        to: Label,
        from: Label,
    },
    Align(u8),
    /// Aligns a loop's first label, to twice the usual if that puts the loop in one such block.
    LoopTop(Label, u8),
    /// Its offset counts back from the item.
    Fixup(OpenField),
    Line(Position),
    Unwind(Cfi),
    /// Room for an island.
    Gap,
}

impl<'a, B: Backend> Buffer<'a, B> {
    /// A buffer in which the first `label_count` labels exist.
    pub fn new(names: &'a Names, number: u32, label_count: usize, lists: bool) -> Self {
        let text = Text { bytes: Vec::new(), listing: lists.then(String::new) };
        Self {
            text,
            names,
            lists_origins: false,
            number,
            items: Vec::new(),
            constants: Vec::new(),
            label_count,
            start: None,
            offer: None,
        }
    }

    /// Makes room for about this many instructions, with their stubs.
    pub fn reserve(&mut self, count: usize) {
        self.text.bytes.reserve(8 * count + 64);
        self.items.reserve(count + 32);
    }

    pub fn label(&mut self) -> Label {
        self.label_count += 1;
        Label::new(self.label_count - 1)
    }

    /// If a routine is this very function, the label of its first instruction.
    pub fn own_start(&mut self, routine: Reference) -> Option<Label> {
        let Reference::Symbol(Symbol::Function(id)) = routine else { return None };
        if id.as_u32() == self.number && self.start.is_none() {
            let label = self.label();
            self.items.insert(0, Item { after: (0, 0), size: 0, kind: ItemKind::Label(label) });
            self.start = Some(label);
        }
        self.start.filter(|_| id.as_u32() == self.number)
    }

    pub fn bind(&mut self, label: Label) {
        self.add(0, ItemKind::Label(label));
    }

    /// Begins the routine that ends a run with a trap. Nothing unwinds from it.
    pub fn bind_trap(&mut self, label: Label) {
        self.bind(label);
        let name = self.names.of(Reference::Trap);
        self.text.listing.iter_mut().for_each(|listing| *listing += &format!("{name}:\n"));
        self.unwind(Cfi::Undefined(B::FRAMES.return_register));
    }

    pub fn jump(&mut self, jump: B::Jump, to: Label) {
        self.add(B::jump_size(jump, 0), ItemKind::Jump(jump, to));
    }

    pub fn distance(&mut self, to: Label, from: Label) {
        self.add(4, ItemKind::Distance { to, from });
    }

    pub fn align(&mut self, log2: u8) {
        self.add(0, ItemKind::Align(log2));
    }

    pub fn align_loop(&mut self, top: Label) {
        self.add(0, ItemKind::LoopTop(top, B::ALIGNMENTS.1));
    }

    /// Asks for a relocation of the field that begins `back` bytes before the end so far.
    pub fn relocate(&mut self, back: usize, fixup: &'static Fixup, target: Reference, addend: i64) {
        self.add(0, ItemKind::Fixup(OpenField { offset: back as u32, fixup, target, addend }));
    }

    pub fn line(&mut self, line: Position) {
        self.add(0, ItemKind::Line(self.names.in_own_file(line)));
    }

    /// Says in the listing what the next instructions are for.
    #[inline]
    pub fn origin(&mut self, origin: impl Display) {
        if self.lists_origins {
            self.text.list(|| format!("/* {origin} */"));
        }
    }

    pub fn unwind(&mut self, rule: Cfi) {
        self.add(0, ItemKind::Unwind(rule));
    }

    /// Names bytes in read-only memory.
    pub fn constant(&mut self, constant: Constant) -> Reference {
        let recent = self.constants.iter().rev().take(32).position(|known| *known == constant);
        self.constants.extend(recent.is_none().then_some(constant));
        Reference::Constant((self.constants.len() - 1 - recent.unwrap_or(0)) as u32)
    }

    /// What the listing calls something.
    pub fn name(&self, reference: Reference) -> String {
        match reference {
            Reference::Constant(at) => Names::constant(&self.constants[at as usize]),
            _ => self.names.of(reference).to_owned(),
        }
    }

    /// An operand that names something, if there is a listing to write it in.
    pub fn spell(&self, reference: Reference, operand: impl FnOnce(String) -> String) -> String {
        self.text.listing.as_ref().map_or_else(String::new, |_| operand(self.name(reference)))
    }

    #[inline]
    fn add(&mut self, size: u8, kind: ItemKind<B>) {
        let listed = self.text.listing.as_ref().map_or(0, String::len);
        self.items.push(Item { after: (self.text.bytes.len() as u32, listed as u32), size, kind });
    }

    pub fn finish(mut self, backend: &B) -> Routine {
        let labels = self.relax();
        let Text { bytes, listing } = self.text;
        let mut text = Text {
            bytes: Vec::with_capacity(bytes.len() + 2 * self.items.len()),
            listing: listing.as_ref().map(|_| String::new()),
        };
        let mut fixups = Vec::with_capacity(self.items.len() / 4);
        let mut lines = Vec::new();
        let mut unwinding = Vec::with_capacity(16);
        let name = |label: Label| match listing {
            Some(_) => format!(".L{}_{}", self.number, label.0),
            None => String::new(),
        };
        let mut alignment = B::ALIGNMENTS.0;
        let mut copied = (0, 0);
        let mut copy_until = |text: &mut Text, end: (usize, usize)| {
            text.bytes.extend_from_slice(&bytes[copied.0..end.0]);
            if let (Some(to), Some(from)) = (&mut text.listing, &listing) {
                to.push_str(&from[copied.1..end.1]);
            }
            copied = end;
        };
        for Item { after, size, kind } in self.items {
            copy_until(&mut text, (after.0 as usize, after.1 as usize));
            let offset = text.bytes.len() as u32;
            let between = |from: u32, to: Label| i64::from(labels[to.index()]) - i64::from(from);
            match kind {
                ItemKind::Label(label) => {
                    text.listing.iter_mut().for_each(|listing| *listing += &(name(label) + ":\n"));
                }
                ItemKind::Jump(jump, to) => {
                    backend.write_jump(&mut text, jump, size, between(offset, to), &name(to));
                }
                ItemKind::Distance { to, from } => {
                    let distance = between(labels[from.index()], to) as u64;
                    backend.format().endian.push(&mut text.bytes, distance, 4);
                    text.list(|| format!(".long\t{}-{}", name(to), name(from)));
                }
                ItemKind::Align(log2) | ItemKind::LoopTop(_, log2) => {
                    alignment = alignment.max(log2);
                    backend.pad(&mut text.bytes, size.into());
                    text.list(|| format!(".p2align\t{log2}"));
                }
                ItemKind::Fixup(fixup) => {
                    fixups.push(OpenField { offset: offset - fixup.offset, ..fixup })
                }
                ItemKind::Gap => {}
                ItemKind::Line(line) => {
                    lines.push((offset, line));
                    text.list(|| {
                        format!(".loc\t{} {} {}", u32::from(line.file) + 1, line.line, line.column)
                    });
                }
                ItemKind::Unwind(rule) => {
                    unwinding.push((offset, rule));
                    text.list(|| crate::listing::unwind_directive(rule));
                }
            }
        }
        copy_until(&mut text, (bytes.len(), listing.as_ref().map_or(0, String::len)));
        let constants = self.constants;
        Routine {
            text,
            fixups,
            constants,
            lines,
            unwinding,
            labels,
            alignment,
            stays_in_page: false,
        }
    }
}
