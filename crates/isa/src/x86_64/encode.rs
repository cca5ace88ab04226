//! Instructions to bytes.

use super::{Cond, Format, Inst, Mem, Operand, Reg, Size};

/// The parts of an instruction that has a ModRM byte.
struct Fields {
    opcode: u32,
    /// The register or the opcode extension in the middle of the ModRM byte.
    reg: u8,
    rm: Operand,
    /// The extra register of the VEX encoding.
    vvvv: u8,
    is_wide: bool,
    /// Whether a byte register is one that only a REX prefix can name.
    needs_rex: bool,
    /// A constant and its size in bytes.
    immediate: (i64, usize),
}

/// No instruction has sixteen bytes, and the last of them may be written with seven more.
const ROOM: usize = 24;

/// Appends fields whose sizes vary, without the branches that a processor would mispredict.
struct Writer<'a> {
    room: &'a mut [u8; ROOM],
    count: usize,
}

impl Writer<'_> {
    /// The low `size` bytes, the lowest first.
    fn put(&mut self, bytes: u64, size: usize) {
        self.room[self.count % 16..][..8].copy_from_slice(&bytes.to_le_bytes());
        self.count += size;
    }

    fn push(&mut self, byte: u8) {
        self.push_if(byte, true);
    }

    fn push_if(&mut self, byte: u8, is_needed: bool) {
        self.put(byte.into(), is_needed.into());
    }
}

impl Inst {
    /// Appends the instruction. For [`Operand::Relative`], gives the offset of the four bytes
    /// that hold the distance.
    pub fn encode(&self, out: &mut Vec<u8>) -> Option<usize> {
        let start = out.len();
        out.extend_from_slice(&[0; ROOM]);
        let mut writer = Writer { room: out.last_chunk_mut()?, count: 0 };
        let distance_at = self.write(&mut writer);
        let end = start + writer.count;
        out.truncate(end);
        Some(start + distance_at?)
    }

    fn write(&self, out: &mut Writer<'_>) -> Option<usize> {
        let (row, [first, second, _]) = (self.row, self.operands);
        let is_quad = self.size == Size::Quad;
        match (row.format, first, second) {
            (Format::Bare, ..) => push_opcode(out, row.opcode),
            (Format::Stack, Operand::Reg(reg), _) => {
                push_with_register(out, false, row.opcode, reg)
            }
            (Format::Swap, Operand::Reg(reg), _) => {
                push_with_register(out, is_quad, row.opcode, reg)
            }
            (Format::Move, Operand::Reg(reg), Operand::Imm(value)) if self.size == Size::Long => {
                push_with_register(out, false, 0xb8, reg);
                out.put(value as u64, 4);
            }
            (Format::Move, Operand::Reg(reg), Operand::Imm(value))
                if value as i32 as i64 != value =>
            {
                push_with_register(out, true, 0xb8, reg);
                out.put(value as u64, 8);
            }
            // Half of all instructions are of these two forms, which need little of the rest.
            (Format::Arithmetic(_) | Format::Move, rm, Operand::Reg(reg)) if is_quad => {
                return push_quad(out, row.opcode as u8 + 1, reg, rm);
            }
            (Format::Arithmetic(_) | Format::Move, Operand::Reg(reg), rm @ Operand::Mem(_))
                if is_quad =>
            {
                return push_quad(out, row.opcode as u8 + 3, reg, rm);
            }
            _ => return self.encode_fields(self.fields(), out),
        }
        None
    }

    fn fields(&self) -> Fields {
        let (row, [a, b, c]) = (self.row, self.operands);
        // Most opcodes are one higher for all sizes but bytes.
        let sized = |opcode: u32| opcode + u32::from(self.size != Size::Byte);
        let full = [1, 2, 4][(self.size as usize).min(2)];
        let is_small = |value: i64| i8::try_from(value).is_ok();
        let plain = |opcode, reg: Operand, rm| (opcode, number(reg), rm, 0, (0, 0));
        let trailing = if let Operand::Imm(value) = c { (value, 1) } else { (0, 0) };
        let (opcode, reg, rm, vvvv, immediate) = match (row.format, b, c) {
            (Format::Arithmetic(digit), Operand::Imm(k), _) if is_small(k) && full > 1 => {
                (0x83, digit, a, 0, (k, 1))
            }
            (Format::Arithmetic(digit), Operand::Imm(k), _) => {
                (sized(0x80), digit, a, 0, (k, full))
            }
            (Format::Move, Operand::Imm(k), _) => (sized(0xc6), 0, a, 0, (k, full)),
            (Format::Test, Operand::Imm(k), _) => (sized(0xf6), 0, a, 0, (k, full)),
            (Format::Arithmetic(_) | Format::Move | Format::Test, Operand::Reg(_), _) => {
                plain(sized(row.opcode), b, a)
            }
            (Format::Arithmetic(_) | Format::Move, ..) => plain(sized(row.opcode + 2), a, b),
            (Format::Unary(digit) | Format::Indirect(digit), ..) => {
                (row.opcode, digit, a, 0, (0, 0))
            }
            (Format::Shift(digit), Operand::Imm(1), _) => (0xd1, digit, a, 0, (0, 0)),
            (Format::Shift(digit), Operand::Imm(k), _) => (row.opcode, digit, a, 0, (k, 1)),
            (Format::Shift(digit), ..) => (0xd3, digit, a, 0, (0, 0)),
            (Format::ShiftBy, ..) => (row.opcode, number(a), b, number(c), (0, 0)),
            (Format::Load, _, Operand::Imm(k)) if is_small(k) => {
                (row.opcode + 2, number(a), b, 0, (k, 1))
            }
            (Format::Load, _, Operand::Imm(k)) => (row.opcode, number(a), b, 0, (k, full)),
            (Format::MoveIf, ..) => plain(row.opcode + u32::from(self.cond.0), a, b),
            (Format::SetIf, ..) => (row.opcode + u32::from(self.cond.0), 0, a, 0, (0, 0)),
            (Format::Binary | Format::Convert, ..) => (row.opcode, number(a), c, number(b), (0, 0)),
            (Format::Compare(predicate), ..) => {
                (row.opcode, number(a), c, number(b), (predicate.into(), 1))
            }
            (Format::VectorShift(digit), Operand::None, _) => (row.opcode, digit, a, 0, trailing),
            (Format::VectorShift(digit), ..) => (row.opcode, digit, b, number(a), trailing),
            (Format::Store | Format::VectorStore | Format::ToGeneral, ..) => {
                (row.opcode, number(b), a, 0, trailing)
            }
            _ => (row.opcode, number(a), b, 0, trailing),
        };
        let is_wide = match row.format {
            Format::FromGeneral | Format::Convert | Format::ToGeneral => true,
            Format::Truncate | Format::Permute => true,
            Format::Indirect(_) => false,
            _ => self.size == Size::Quad,
        };
        let is_high_byte = |operand| matches!(operand, Operand::Reg(Reg(4..=7)));
        let needs_rex = match row.format {
            Format::Extend(from) => from == Size::Byte && is_high_byte(b),
            _ => self.size == Size::Byte && (is_high_byte(a) || is_high_byte(b)),
        };
        Fields { opcode, reg, rm, vvvv, is_wide, needs_rex, immediate }
    }

    fn encode_fields(&self, fields: Fields, out: &mut Writer<'_>) -> Option<usize> {
        let Fields { opcode, reg, rm, vvvv, is_wide, needs_rex, immediate } = fields;
        let high_bits = high_bits(reg, rm);
        let prefix = self.row.prefix;
        if matches!(self.size, Size::Avx | Size::Avx256) || self.row.format == Format::ShiftBy {
            let map = [0x0f, 0x0f38, 0x0f3a].iter().position(|&escape| escape == opcode >> 8);
            let map = map.unwrap_or(0) as u8 + 1;
            let implied =
                [0, 0x66, 0xf3, 0xf2].iter().position(|&byte| byte == prefix).unwrap_or(0);
            let last = (!vvvv & 15) << 3 | u8::from(self.size == Size::Avx256) << 2 | implied as u8;
            if map == 1 && !is_wide && high_bits & 3 == 0 {
                out.push(0xc5);
                out.push((!high_bits & 4) << 5 | last);
            } else {
                out.push(0xc4);
                out.push((!high_bits & 7) << 5 | map);
                out.push(u8::from(is_wide) << 7 | last);
            }
            out.push(opcode as u8);
        } else {
            let rex = u8::from(is_wide) << 3 | high_bits;
            out.push_if(0x66, self.size == Size::Word);
            out.push_if(prefix, prefix != 0);
            out.push_if(0x40 | rex, (rex != 0) | needs_rex);
            push_opcode(out, opcode);
        }

        let distance_at = push_operands(out, reg, rm);
        out.put(immediate.0 as u64, immediate.1);
        distance_at
    }
}

/// Appends a jump of `size` bytes, two for a short one, over `distance` bytes from its start.
pub fn encode_jump(out: &mut Vec<u8>, cond: Option<Cond>, size: u8, distance: i32) {
    let from_end = distance - i32::from(size);
    match (size, cond) {
        (2, _) => return out.extend([cond.map_or(0xeb, |cond| 0x70 + cond.0), from_end as u8]),
        (_, Some(cond)) => out.extend([0x0f, 0x80 + cond.0]),
        (_, None) => out.push(0xe9),
    }
    out.extend(from_end.to_le_bytes());
}

/// Appends as few instructions as do nothing in `count` bytes.
pub fn push_nops(out: &mut Vec<u8>, mut count: usize) {
    const NOPS: [&[u8]; 9] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0x00],
        &[0x0f, 0x1f, 0x40, 0],
        &[0x0f, 0x1f, 0x44, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
        &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
        &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    ];
    while count > 0 {
        let nop = NOPS[count.min(NOPS.len()) - 1];
        out.extend_from_slice(nop);
        count -= nop.len();
    }
}

fn number(operand: Operand) -> u8 {
    if let Operand::Reg(reg) = operand { reg.0 } else { 0 }
}

/// Also lays out a SIB byte, whose fields have the same widths.
fn mod_rm(mode: u8, reg: u8, rm: u8) -> u8 {
    mode << 6 | (reg & 7) << 3 | rm & 7
}

fn push_opcode(out: &mut Writer<'_>, opcode: u32) {
    let unused = (opcode | 1).leading_zeros() / 8;
    out.put((opcode.swap_bytes() >> (8 * unused)).into(), 4 - unused as usize);
}

fn push_with_register(out: &mut Writer<'_>, is_wide: bool, opcode: u32, reg: Reg) {
    let rex = u8::from(is_wide) << 3 | reg.0 >> 3;
    out.push_if(0x40 | rex, rex != 0);
    push_opcode(out, opcode + u32::from(reg.0 & 7));
}

fn push_quad(out: &mut Writer<'_>, opcode: u8, reg: Reg, rm: Operand) -> Option<usize> {
    out.put(u16::from_le_bytes([0x48 | high_bits(reg.0, rm), opcode]).into(), 2);
    push_operands(out, reg.0, rm)
}

/// The fourth bits of the register, the index and the base, which go in a prefix.
#[inline]
fn high_bits(reg: u8, rm: Operand) -> u8 {
    let (index, base) = match rm {
        Operand::Mem(mem) => (mem.index.map_or(0, |r| r.0), mem.base.map_or(0, |r| r.0)),
        _ => (0, number(rm)),
    };
    (reg >> 3) << 2 | (index >> 3) << 1 | base >> 3
}

/// The ModRM byte and the address after it. Gives the offset of a relative operand's distance.
#[inline]
fn push_operands(out: &mut Writer<'_>, reg: u8, rm: Operand) -> Option<usize> {
    match rm {
        Operand::Mem(mem) => push_address(out, reg, mem),
        Operand::Relative => {
            out.put(mod_rm(0, reg, 5).into(), 5);
            return Some(out.count - 4);
        }
        _ => out.push(mod_rm(3, reg, number(rm))),
    }
    None
}

#[inline(always)]
fn push_address(out: &mut Writer<'_>, reg: u8, mem: Mem) {
    // The numbers of `rsp` and `rbp` double as "a SIB byte follows", "no index" and "no base".
    let (mode, offset_size) = match mem.base {
        None => (0, 4),
        Some(base) if mem.offset == 0 && base.0 & 7 != Reg::RBP.0 => (0, 0),
        _ if i8::try_from(mem.offset).is_ok() => (1, 1),
        _ => (2, 4),
    };
    match (mem.base, mem.index) {
        (Some(base), None) if base.0 & 7 != Reg::RSP.0 => out.push(mod_rm(mode, reg, base.0)),
        (base, index) => {
            let shift = if index.is_some() { mem.shift } else { 0 };
            out.push(mod_rm(mode, reg, Reg::RSP.0));
            out.push(mod_rm(shift, index.unwrap_or(Reg::RSP).0, base.unwrap_or(Reg::RBP).0));
        }
    }
    out.put(mem.offset as u64, offset_size);
}
