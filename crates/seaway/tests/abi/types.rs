//! Random types, with their names and their definitions in C and in the IL.

use std::fmt::Write;

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub struct Scalar {
    pub c: &'static str,
    /// As a signature has it.
    pub il: &'static str,
    pub size: usize,
}

const fn scalar(c: &'static str, il: &'static str, size: usize) -> Scalar {
    Scalar { c, il, size }
}

/// Those that a variable argument can have come first. There is no `unsigned`, since `w` is signed.
pub const SCALARS: [Scalar; 8] = [
    scalar("int", "w", 4),
    scalar("long", "l", 8),
    scalar("double", "d", 8),
    scalar("float", "s", 4),
    scalar("signed char", "sb", 1),
    scalar("unsigned char", "ub", 1),
    scalar("short", "sh", 2),
    scalar("unsigned short", "uh", 2),
];

impl Scalar {
    pub fn is_float(self) -> bool {
        matches!(self.il, "s" | "d")
    }
}

/// The type of an aggregate, or of a member.
#[derive(Clone)]
pub struct Shape {
    pub c: String,
    pub il: String,
    pub align: usize,
    /// For each byte, `x` if it is part of a scalar and `.` if it is padding.
    pub mask: Vec<u8>,
}

/// The definitions of the aggregates so far.
#[derive(Default)]
pub struct Types {
    pub c: String,
    pub il: String,
    count: usize,
    pub allows_empty: bool,
    /// Whether alignments may be raised beyond a word.
    pub allows_wide: bool,
}

impl Types {
    /// Conventions have special rules for floats, so many aggregates have little else.
    pub fn aggregate(&mut self, random: &mut Rng) -> Shape {
        let choices = [2..3, 3..4, 2..4, 0..4, 3..8, 0..8, 4..6];
        let scalars = &SCALARS[random.choice(choices).unwrap()];
        self.nested(random, scalars, 0)
    }

    fn nested(&mut self, random: &mut Rng, scalars: &[Scalar], depth: u32) -> Shape {
        let is_empty = depth == 0 && random.u32(..40) == 0 && self.allows_empty;
        let count = if is_empty { 0 } else { random.choice([1, 1, 2, 2, 2, 3, 4]).unwrap() };
        let is_union = !is_empty && random.u32(..5) == 0;
        let members = Vec::from_iter((0..count).map(|_| self.member(random, scalars, depth)));
        let natural = members.iter().map(|(shape, _)| shape.align).max().unwrap_or(1);
        let raised = (!is_empty && random.u32(..10) == 0)
            .then(|| natural.max(4 << random.u32(..if self.allows_wide { 4 } else { 2 })));
        let align = raised.unwrap_or(natural);

        let mut mask = Vec::new();
        let mut c = raised.map_or_else(String::new, |align| format!("_Alignas({align})"));
        let mut il = Vec::new();
        for (number, (shape, length)) in members.iter().enumerate() {
            let start = if is_union { 0 } else { mask.len().next_multiple_of(shape.align) };
            let bytes = shape.mask.repeat(*length);
            mask.resize(mask.len().max(start + bytes.len()), b'.');
            for (known, byte) in mask[start..].iter_mut().zip(bytes) {
                *known = byte.max(*known);
            }
            let brackets = if *length > 1 { format!("[{length}]") } else { String::new() };
            write!(c, " {} m{number}{brackets};", shape.c).unwrap();
            il.push(format!("{} {length}", shape.il));
        }
        mask.resize(mask.len().next_multiple_of(align), b'.');

        self.count += 1;
        let name = format!("t{}", self.count);
        let keyword = if is_union { "union" } else { "struct" };
        let body = if is_union { format!("{{ {} }}", il.join(" } { ")) } else { il.join(", ") };
        let attribute = raised.map_or_else(String::new, |align| format!("align {align} "));
        writeln!(self.c, "typedef {keyword} {{{c} }} {name};").unwrap();
        writeln!(self.il, "type :{name} = {attribute}{{ {body} }}").unwrap();
        Shape { il: format!(":{name}"), c: name, align, mask }
    }

    /// A type, and how many of it there are.
    fn member(&mut self, random: &mut Rng, scalars: &[Scalar], depth: u32) -> (Shape, usize) {
        let length = if random.u32(..6) == 0 { random.usize(2..4) } else { 1 };
        if depth < 2 && random.u32(..5) == 0 {
            return (self.nested(random, scalars, depth + 1), length);
        }
        let Scalar { c, il, size } = *random.choice(scalars).unwrap();
        let il = il[il.len() - 1..].to_owned();
        (Shape { c: c.to_owned(), il, align: size, mask: vec![b'x'; size] }, length)
    }
}
