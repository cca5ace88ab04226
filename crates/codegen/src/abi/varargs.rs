//! A target's `va_list` as a description, and the code that starts one and takes from it.

use seaway_ir::{Access, AliasClass, Builder, Hint, Kind, Layout, Node, Op, Scalar};
use seaway_opt::Machine;

use super::{Sequence, Used};

pub(crate) struct VaList {
    /// The registers in which variable arguments may come.
    pub arguments: Sequence,
    pub size: u32,
    /// The offset of its pointer to the next argument on the stack.
    pub next_on_stack: i32,
    /// Where those registers are saved. Without one, each has a word just before the arguments on the
    /// stack.
    pub area: Option<SaveArea>,
    /// Whether the callee makes room for those words. Else they count among the caller's.
    pub is_room_own: bool,
}

pub(crate) struct SaveArea {
    pub size: u32,
    pub ints: Saved,
    pub floats: Saved,
}

/// How a list finds the next saved register of a class: at `base + (cursor << shift) + offset`.
#[derive(Clone, Copy)]
pub(crate) struct Saved {
    /// The cursor's type, and its offset in the list.
    pub cursor: (Scalar, i32),
    /// Its value for the first register, and what each adds to it.
    pub first: i32,
    pub step: i32,
    pub shift: u8,
    /// The base's offset in the list, and the offset in the area that it points at.
    pub base: (i32, i32),
    pub offset: i32,
}

impl Saved {
    fn cursor_at(self, register: usize) -> i32 {
        self.first + self.step * register as i32
    }
}

fn field(scalar: Scalar, offset: i32) -> Access {
    Access::raw(AliasClass::UNTYPED, scalar, offset)
}

impl VaList {
    /// A list that is only the address of the next argument.
    pub const fn pointer(arguments: Sequence) -> Self {
        Self { arguments, size: 8, next_on_stack: 0, area: None, is_room_own: false }
    }

    /// Builds a list from the values in the places that [remain](Sequence::remaining). Gives its
    /// address and its layout.
    pub(super) fn start(
        &self,
        build: &mut Builder,
        named: Used,
        values: &[Node],
    ) -> (Node, Layout) {
        let layout = Layout { size: self.size, align: 8 };
        let list = build.slot(layout);
        let (registers, stack) = values.split_at(values.len() - 1);
        let room = if self.is_room_own { 8 * registers.len() as i64 } else { 0 };
        let next = build.op_int(Op::Add, stack[0], -room);
        build.store(field(Scalar::I64, self.next_on_stack), list, next);
        let Some(SaveArea { size, ints, floats }) = self.area else {
            for (offset, &value) in (0..).step_by(8).zip(registers) {
                build.store(field(Scalar::I64, offset), next, value);
            }
            return (list, layout);
        };
        let area = build.slot(Layout { size, align: 8 });
        let (in_ints, in_floats) = registers.split_at(self.arguments.ints.len() - named.ints);
        let classes = [(ints, named.ints, in_ints), (floats, named.floats, in_floats)];
        for (saved, first, values) in classes {
            for (register, &value) in (first..).zip(values) {
                let offset =
                    saved.base.1 + (saved.cursor_at(register) << saved.shift) + saved.offset;
                build.store(field(Scalar::of(build.kind(value)), offset), area, value);
            }
            let cursor = build.int(saved.cursor_at(first).into());
            build.store(field(saved.cursor.0, saved.cursor.1), list, cursor);
            let base = build.op_int(Op::Add, area, saved.base.1.into());
            build.store(field(Scalar::I64, saved.base.0), list, base);
        }
        (list, layout)
    }

    /// Builds the code that takes the next argument.
    pub(super) fn next(
        &self,
        build: &mut Builder,
        list: Node,
        kind: Kind,
        machine: &Machine,
    ) -> Node {
        let at = |offset| Access { kind, ..field(Scalar::of(kind), offset) };
        let low_end = if machine.is_big_endian { 8 - kind.bits() as i32 / 8 } else { 0 };
        let value = build.variable(kind);
        let done = build.label();
        if let Some(area) = &self.area {
            // A single is the first half of its register, in either byte order.
            let (saved, registers, within) = match kind.is_general() {
                true => (area.ints, self.arguments.ints, low_end),
                false => (area.floats, self.arguments.floats, 0),
            };
            let on_stack = build.label();
            let cursor_field = field(saved.cursor.0, saved.cursor.1);
            let cursor = build.load(cursor_field, list);
            let end = build.int(saved.cursor_at(registers.len()).into());
            let is_used_up = build.op(Op::Le, &[end, cursor]);
            build.goto_if(is_used_up, Hint::Even, on_stack);
            let after = build.op_int(Op::Add, cursor, saved.step.into());
            build.store(cursor_field, list, after);
            let base = build.load(field(Scalar::I64, saved.base.0), list);
            let access = Access { shift: saved.shift, ..at(saved.offset + within) };
            let loaded = build.load_indexed(access, base, cursor);
            build.set(value, loaded);
            build.goto(done);
            build.bind(on_stack);
        }
        let pointer = field(Scalar::I64, self.next_on_stack);
        let word = build.load(pointer, list);
        let after = build.op_int(Op::Add, word, 8);
        build.store(pointer, list, after);
        let loaded = build.load(at(low_end), word);
        build.set(value, loaded);
        build.bind(done);
        build.get(value)
    }
}
