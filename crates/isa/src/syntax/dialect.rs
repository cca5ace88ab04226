//! The ways in which one architecture's assembly language differs from another's.

pub(super) const SPACE: u8 = 1;
pub(super) const COMMENT: u8 = 2;
pub(super) const END: u8 = 4;
pub(super) const NAME_START: u8 = 8;
pub(super) const NAME: u8 = 16;

/// The lexical rules of an architecture, and what it adds to expressions and data.
#[derive(Clone, Debug)]
pub struct Dialect {
    pub(super) classes: [u8; 256],
    /// Whether `name = value` sets a symbol.
    pub assignments: bool,
    /// Whether `.file "name"` makes a symbol.
    pub file_symbols: bool,
    /// Whether `.comm` and `.lcomm` give an alignment as the exponent of a power of two.
    pub common_exponents: bool,
    /// The same for `.align`.
    pub align_exponents: bool,
    /// Whether a target with a sign, such as `+3`, is a distance even where a number is an address.
    pub signed_distances: bool,
    /// Whether square brackets group an expression as round ones do.
    pub square_brackets: bool,
    /// Data directives of its own, with the size of their items.
    pub data: &'static [(&'static str, u8)],
    /// What may follow a symbol after `@`, with the [`Expr::modifier`](super::Expr) that it gives.
    pub suffixes: &'static [(&'static str, u8)],
    /// The functions that expressions may call.
    pub functions: &'static [Function],
}

/// A function that expressions may call.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// Its name.
    pub name: &'static str,
    /// Its result on the CPU of this name, or `None` if it does not take these arguments.
    pub apply: fn(cpu: &str, arguments: &[i64]) -> Option<i64>,
}

impl Dialect {
    /// A dialect in which `comment` starts a comment, as `//` and `/*` always do. Unless it is
    /// that character, `;` parts statements.
    pub const fn new(comment: u8) -> Self {
        let mut classes = [0; 256];
        let mut byte = 0;
        while byte < 256 {
            classes[byte] = match byte as u8 {
                b' ' | b'\t' | 0x0b | 0x0c => SPACE,
                b'\n' | b'\r' | b';' => END,
                b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.' | b'$' | 0x80.. => NAME_START | NAME,
                b'0'..=b'9' => NAME,
                b'/' => COMMENT,
                _ => 0,
            };
            byte += 1;
        }
        classes[comment as usize] = COMMENT;
        Self {
            classes,
            assignments: true,
            file_symbols: true,
            common_exponents: false,
            align_exponents: false,
            signed_distances: false,
            square_brackets: false,
            data: &[],
            suffixes: &[],
            functions: &[],
        }
    }

    /// The same, in which another character starts a comment too.
    pub const fn with_comment(mut self, comment: u8) -> Self {
        self.classes[comment as usize] = COMMENT;
        self
    }

    /// Whether a name may hold this byte.
    pub fn continues_name(&self, byte: u8) -> bool {
        self.classes[usize::from(byte)] & NAME != 0
    }
}
