//! Instructions to text, in the AT&T syntax of GNU as.

use super::{Format, Inst, Mem, Operand, Reg, Size};

impl Inst {
    /// The instruction as a line of assembly. [`Operand::Relative`] is at `symbol`.
    pub fn text(&self, symbol: &str) -> String {
        let Self { row, size, cond, operands } = *self;
        let suffix = ["b", "w", "l", "q"].get(size as usize).copied().unwrap_or_default();
        let mnemonic = match (row.format, size) {
            (Format::Bare | Format::Indirect(_), _) => row.name.to_owned(),
            (Format::SetIf | Format::MoveIf, _) => format!("{}{}", row.name, cond.name()),
            (_, Size::Avx | Size::Avx256) => format!("v{}", row.name),
            _ => format!("{}{suffix}", row.name),
        };
        let is_tied = size == Size::Sse
            && matches!(
                row.format,
                Format::Binary | Format::Compare(_) | Format::Convert | Format::VectorShift(_)
            );
        let shown = (0..3).rev().filter(|&at| !(is_tied && at == 1));
        let texts: Vec<String> = shown
            .filter_map(|at| match operands[at] {
                Operand::None => None,
                Operand::Reg(reg) => Some(register(reg, self.size_of_operand(at))),
                Operand::Mem(mem) if row == &super::MOV_THREAD => {
                    Some(format!("%fs:{}", mem.offset))
                }
                Operand::Mem(mem) => Some(address(mem)),
                Operand::Relative => Some(format!("{symbol}(%rip)")),
                Operand::Imm(value) => Some(format!("${value}")),
            })
            .collect();
        let star = if matches!(row.format, Format::Indirect(_)) { "*" } else { "" };
        format!("{mnemonic}\t{star}{}", texts.join(", ")).trim_end().to_owned()
    }

    fn size_of_operand(&self, at: usize) -> Size {
        match (self.row.format, at) {
            (Format::Extend(from), 1) => from,
            (Format::Shift(_), 1) => Size::Byte,
            (Format::Spread, 1) | (Format::VectorStore, 0) => Size::Avx,
            (Format::FromGeneral, 1) | (Format::Convert, 2) => Size::Quad,
            (Format::ToGeneral | Format::Truncate, 0) => Size::Quad,
            (Format::Mask, 0) => Size::Long,
            _ => self.size,
        }
    }
}

fn register(Reg(number): Reg, size: Size) -> String {
    let old = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"].get(usize::from(number));
    match (size, old) {
        (Size::Sse | Size::Avx, _) => format!("%xmm{number}"),
        (Size::Avx256, _) => format!("%ymm{number}"),
        (_, None) => format!("%r{number}{}", ["b", "w", "d", ""][size as usize]),
        (Size::Byte, Some(name)) => format!("%{}l", name.trim_end_matches('x')),
        (Size::Word, Some(name)) => format!("%{name}"),
        (Size::Long, Some(name)) => format!("%e{name}"),
        (Size::Quad, Some(name)) => format!("%r{name}"),
    }
}

fn address(mem: Mem) -> String {
    let Mem { base, index, shift, offset } = mem.map(|reg| register(reg, Size::Quad));
    let offset = if offset == 0 { String::new() } else { offset.to_string() };
    let index = index.map(|index| format!(",{index},{}", 1 << shift));
    format!("{offset}({}{})", base.unwrap_or_default(), index.unwrap_or_default())
}
