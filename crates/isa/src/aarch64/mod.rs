//! The AArch64 instructions that the code generator emits: a table, an encoder and a printer.
//!
//! ```
//! use seaway_isa::aarch64::ADD_IMMEDIATE;
//!
//! assert_eq!(ADD_IMMEDIATE.encode(&[0, 31, 16]), Some(0x910043e0));
//! assert_eq!(ADD_IMMEDIATE.text(&[0, 31, 16], ""), "add\tx0, sp, #16");
//! ```

pub mod fixups;
mod table;
pub mod vectors;

pub use table::*;

/// One form of an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    name: &'static str,
    /// Its operands, with `%` for each field.
    syntax: &'static str,
    bits: u32,
    fields: [Field; 5],
}

/// What an operand is, and at which bit it lies.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Field {
    None,
    /// A register with this letter. The number 31 of `x` and `w` is the zero register.
    Register(char, u8),
    /// A 64-bit register, where 31 is the stack pointer.
    Pointer(u8),
    /// Its low half.
    WordPointer(u8),
    /// A number of so many bits, which counts units of `1 << scale`.
    Unsigned {
        at: u8,
        width: u8,
        scale: u8,
    },
    Signed {
        at: u8,
        width: u8,
        scale: u8,
    },
    /// A distance in bytes, held in instructions.
    Label {
        at: u8,
        width: u8,
    },
    /// A distance in bytes, held in two parts as `adr` has it.
    Split,
    /// A field that a linker fills in.
    Linked,
    Condition(u8),
    /// `lsl`, `lsr` or `asr`.
    Shift,
    /// A repeating run of ones.
    Pattern,
    /// The same in 32 bits.
    WordPattern,
    /// The count of a left shift, of so many bits, held as a rotation and a width.
    LeftCount(u8),
    /// So many bytes of a vector register, as lanes of `1 << size` bytes.
    Vector {
        at: u8,
        size: u8,
        bytes: u8,
    },
    /// The count of a shift in lanes of this size, which the field tells too.
    LanesLeft(u8),
    LanesRight(u8),
    /// Eight bits, held as three and five.
    Byte,
}

const CONDITIONS: [&str; 14] =
    ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"];

impl Row {
    /// The same on 32-bit integers.
    pub fn on_words(self) -> Self {
        let narrow = |field| match field {
            Field::Register('x', at) => Field::Register('w', at),
            Field::Pointer(at) => Field::WordPointer(at),
            Field::Pattern => Field::WordPattern,
            // The count of a shift, in bits or in halves.
            Field::Unsigned { at, width: width @ (2 | 6), scale } => {
                Field::Unsigned { at, width: width - 1, scale }
            }
            _ => field,
        };
        Self { bits: self.bits & !(1 << 31), fields: self.fields.map(narrow), ..self }
    }

    /// The same on singles.
    pub fn on_singles(self) -> Self {
        let narrow = |field| match field {
            Field::Register('d', at) => Field::Register('s', at),
            Field::Vector { at, bytes, .. } => Field::Vector { at, size: 2, bytes },
            _ => field,
        };
        Self { bits: self.bits & !(1 << 22), fields: self.fields.map(narrow), ..self }
    }

    /// The instruction with these operands, in the order of its text, if they fit.
    pub fn encode(&self, operands: &[i64]) -> Option<u32> {
        self.fields
            .iter()
            .zip(operands)
            .try_fold(self.bits, |word, (field, &value)| Some(word | field.encode(value)?))
    }

    /// The instruction in the syntax of GNU as. `name` stands for a label or a linked field.
    pub fn text(&self, operands: &[i64], name: &str) -> String {
        let mut values =
            self.fields.iter().zip(operands).map(|(field, &value)| field.text(value, name));
        let gap = if self.syntax.is_empty() || self.name.ends_with('.') { "" } else { "\t" };
        let filled: String = self
            .syntax
            .split_inclusive('%')
            .map(|piece| piece.replace('%', &values.next().unwrap_or_default()))
            .collect();
        format!("{}{gap}{filled}", self.name)
    }
}

impl Field {
    fn encode(self, value: i64) -> Option<u32> {
        let place = |at: u8, width: u8, scale: u8, least: i64| {
            let units = value >> scale;
            let fits = units << scale == value && (least..least + (1 << width)).contains(&units);
            fits.then_some((units as u32 & ((1 << width) - 1)) << at)
        };
        match self {
            Self::None | Self::Linked => Some(0),
            Self::Register(_, at)
            | Self::Pointer(at)
            | Self::WordPointer(at)
            | Self::Vector { at, .. } => place(at, 5, 0, 0),
            Self::Unsigned { at, width, scale } => place(at, width, scale, 0),
            Self::Signed { at, width, scale } => place(at, width, scale, -1 << (width - 1)),
            Self::Label { at, width } => place(at, width, 2, -1 << (width - 1)),
            Self::Split => place(0, 21, 0, -1 << 20).map(|bits| (bits & 3) << 29 | bits >> 2 << 5),
            Self::Condition(at) => place(at, 4, 0, 0).filter(|_| value < 14),
            Self::Shift => place(22, 2, 0, 0).filter(|_| value < 3),
            Self::Pattern => pattern(value as u64),
            Self::WordPattern => pattern(u64::from(value as u32) * 0x1_0000_0001),
            Self::LeftCount(width) => {
                let last = (1 << width) - 1;
                let count = place(0, width, 0, 0)?;
                Some((count.wrapping_neg() & last) << 16 | (last - count) << 10)
            }
            Self::LanesLeft(size) => place(16, 3 + size, 0, 0).map(|count| count | 8 << size << 16),
            Self::LanesRight(size) => {
                (1..=8 << size).contains(&value).then(|| (((16 << size) - value) << 16) as u32)
            }
            Self::Byte => place(0, 8, 0, 0).map(|bits| bits >> 5 << 16 | (bits & 31) << 5),
        }
    }

    fn text(self, value: i64, name: &str) -> String {
        match self {
            Self::Register(letter @ ('x' | 'w'), _) if value == 31 => format!("{letter}zr"),
            Self::Register(letter, _) => format!("{letter}{value}"),
            Self::Vector { size, bytes, .. } => {
                format!("v{value}.{}{}", bytes >> size, ['b', 'h', 's', 'd'][usize::from(size)])
            }
            Self::Pointer(_) if value == 31 => "sp".into(),
            Self::Pointer(_) => format!("x{value}"),
            Self::WordPointer(_) if value == 31 => "wsp".into(),
            Self::WordPointer(_) => format!("w{value}"),
            Self::Label { .. } | Self::Split if name.is_empty() => format!(".{value:+}"),
            Self::Label { .. } | Self::Split | Self::Linked => name.into(),
            Self::Condition(_) => CONDITIONS[value as usize].into(),
            Self::Shift => ["lsl", "lsr", "asr"][value as usize].into(),
            Self::Pattern => format!("{value:#x}"),
            Self::WordPattern => format!("{:#x}", value as u32),
            _ => value.to_string(),
        }
    }
}

/// The fields `N`, `immr` and `imms` for a value that repeats one rotated run of ones.
fn pattern(value: u64) -> Option<u32> {
    let size = [2, 4, 8, 16, 32, 64].into_iter().find(|&size| value.rotate_right(size) == value)?;
    let ones = value.count_ones() / (64 / size);
    // Turn the start of a run to the bottom.
    let turn = (value & !value.rotate_left(1)).trailing_zeros();
    let is_one_run = ones != 0 && ones != size && value.rotate_right(turn).trailing_ones() == ones;
    is_one_run.then(|| {
        (size >> 6) << 22
            | (turn.wrapping_neg() % size) << 16
            | ((!(2 * size - 1) | (ones - 1)) & 63) << 10
    })
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::{Command, Stdio};

    use super::*;

    fn operand(field: Field, random: &mut fastrand::Rng) -> i64 {
        let run = (u64::MAX >> random.u32(1..64)).rotate_left(random.u32(..64));
        let repeats = [1, 0x1_0000_0001, 0x0101_0101_0101_0101][random.usize(..3)];
        let candidates = [
            random.i64(0..32),
            random.i64(-300..300),
            random.i64(-5000..70_000) * 8,
            (run % (u64::MAX / repeats)).wrapping_mul(repeats) as i64,
        ];
        let fitting = candidates
            .into_iter()
            .filter(|&value| field.encode(value).is_some())
            .collect::<Vec<_>>();
        random.choice(fitting).unwrap_or(i64::from(field.encode(0).is_none()))
    }

    #[test]
    #[ignore = "needs llvm-mc-22"]
    fn encodings_agree_with_llvm() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = String::new();
        let mut words = Vec::new();
        let transfers = LOADS
            .iter()
            .chain(&SIGNED_WORD_LOADS)
            .chain(&STORES)
            .flat_map(|forms| [forms.scaled, forms.unscaled, forms.indexed, forms.shifted]);
        let sized =
            vectors::ALL.iter().flat_map(|family| (0..4).filter_map(|size| family.row(size)));
        let rows = ([INTEGERS, FLOATS, CONVERSIONS, CASTS, OTHERS].concat().into_iter())
            .chain([INTEGERS, CONVERSIONS].concat().into_iter().map(Row::on_words))
            .chain([FLOATS, CONVERSIONS].concat().into_iter().map(Row::on_singles))
            .chain(CONVERSIONS.iter().chain(CASTS).map(|row| row.on_words().on_singles()))
            .chain(transfers)
            .chain(sized);
        for row in rows.filter(|row| !row.fields.contains(&Field::Linked)) {
            for _ in 0..50 {
                let operands = row.fields.map(|field| operand(field, &mut random));
                // The assembler refuses a pair or an exclusive store whose registers clash.
                if (row.name.ends_with('p') || row.name == "stlxr")
                    && (operands[0] == operands[1] || operands[..2].contains(&operands[2]))
                {
                    continue;
                }
                text += &(row.text(&operands, "") + "\n");
                words.push(row.encode(&operands).unwrap());
            }
        }
        let script =
            "llvm-mc-22 -triple=aarch64 -filetype=obj | llvm-objcopy-22 -O binary -j .text - -";
        let mut child = Command::new("sh")
            .args(["-c", script])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
        let bytes = child.wait_with_output().unwrap().stdout;
        assert_eq!(bytes.len(), 4 * words.len());
        for ((line, word), expected) in text.lines().zip(words).zip(bytes.as_chunks().0) {
            assert_eq!(word, u32::from_le_bytes(*expected), "{line}");
        }
    }
}
