//! Nyuzi, a GPGPU with scalar and sixteen-lane vector registers.

mod operand;

use seaway_object::dwarf::{Cfi, FrameConventions};
use seaway_object::{Datum, Endian, Format, System};

pub use operand::NyuziOperand;

use crate::syntax::{Cursor, Dialect, Expr, Fault, Host, Problem, Result, fit_either};
use crate::table::{Decoder, Pending, Reader, Row, Table};
use crate::{Architecture, Decoded, FeatureList, Halves, Machine, Operand, relocation_name};

/// The instructions.
pub static TABLE: Table<NyuziOperand> = {
    use NyuziOperand::*;
    const ANY: u8 = 0;
    include!(concat!(env!("OUT_DIR"), "/nyuzi.rs"))
};

/// A constant for each row of the [`TABLE`].
pub mod rows {
    include!(concat!(env!("OUT_DIR"), "/nyuzi_rows.rs"));
}
static DECODER: Decoder<NyuziOperand> = Decoder::new(&TABLE);

/// The architecture.
pub static NYUZI: Architecture = Architecture {
    names: &["nyuzi"],
    systems: &[System::Bare],
    cpus: || vec!["nyuzi", "generic"],
    default_cpu: "nyuzi",
    fullest_cpu: "nyuzi",
    features: FeatureList::NONE,
    open: |_| Box::new(Nyuzi { pending: Vec::new() }),
    recognise: |file| (file.machine == EM_NYUZI).then_some("nyuzi"),
    gnu_option: |_| None,
};

const EM_NYUZI: u16 = 9999;
const R_NYUZI_ABS32: u32 = 1;
const R_NYUZI_BRANCH20: u32 = 2;
const R_NYUZI_BRANCH25: u32 = 3;
const R_NYUZI_HI19: u32 = 4;
const R_NYUZI_IMM_LO13: u32 = 5;
const R_NYUZI_GOT: u32 = 6;

static DIALECT: Dialect = Dialect::new(b'#');

struct Nyuzi {
    pending: Vec<Pending>,
}

impl Machine for Nyuzi {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn format(&self) -> Format {
        Format::new(EM_NYUZI, 4, Endian::Little, |datum| {
            matches!(datum, Datum { size: 4, relative: false, .. }).then_some(R_NYUZI_ABS32)
        })
    }

    fn instruction(
        &mut self,
        word: &str,
        start: usize,
        text: &mut Cursor,
        host: &mut dyn Host,
    ) -> Result {
        if word.eq_ignore_ascii_case("li") {
            return load_immediate(text, host);
        }
        let first = TABLE.find(word).ok_or_else(|| TABLE.unknown(word, &["li"]).at(start))?;
        let operands = *text;
        let mut reader = Reader::new(text, host, 1, &mut self.pending);
        match TABLE.parse_from(first, start, &mut reader) {
            Ok((row, bits)) => {
                reader.commit(row.size);
                host.bytes().extend_from_slice(&(bits as u32).to_le_bytes());
                Ok(())
            }
            Err(fault) => {
                *text = operands;
                access_symbol(TABLE.rows[first].mnemonic(), text, host).unwrap_or(Err(fault))
            }
        }
    }

    fn frame_conventions(&self) -> FrameConventions {
        let initial = &[Cfi::DefCfa(30, 0)];
        FrameConventions { code_align: 4, data_align: -4, return_register: 31, initial }
    }

    fn dwarf_register(&self, text: &mut Cursor) -> Result<u16> {
        let vector = operand::vector(text).map(|number| 32 + number);
        vector.or_else(|_| operand::scalar(text)).map(u16::from)
    }

    fn decode(&self, bytes: &[u8], out: &mut Decoded) -> bool {
        out.size = 4;
        bytes
            .first_chunk()
            .is_some_and(|word| DECODER.decode(u32::from_le_bytes(*word).into(), 1, out))
    }

    fn follow(&self, _: &[u8], _: u64, halves: &mut Halves, out: &mut Decoded) -> Option<u64> {
        use Operand::{Address, Number, Register};
        let operands: Vec<_> = out.operands.iter().map(|&(operand, _)| operand).collect();
        let high = |register: u8| halves.registers[usize::from(register)];
        let is_scalar = !out.text.contains(" v");
        let address = match (out.mnemonic.as_str(), &operands[..]) {
            ("movehi", &[Register(register), Number(high)]) => {
                halves.registers[usize::from(register)] = Some((high as u64) << 13);
                return None;
            }
            ("or", &[_, Register(base), Number(low)]) if is_scalar => {
                high(base).map(|high| high | u64::from(low as u32))
            }
            (_, &[_, Address(address)]) if is_scalar => {
                high(address.base).map(|high| high.wrapping_add_signed(address.offset.into()))
            }
            _ => None,
        };
        match operands.first() {
            _ if out.mnemonic == "call" => *halves = Halves::default(),
            Some(&Register(register)) => halves.registers[usize::from(register)] = None,
            _ => {}
        }
        address
    }

    fn relocation_name(&self, kind: u32) -> Option<&'static str> {
        relocation_name!(kind; R_NYUZI_ABS32 R_NYUZI_BRANCH20 R_NYUZI_BRANCH25 R_NYUZI_HI19 R_NYUZI_IMM_LO13 R_NYUZI_GOT)
    }
}

/// Appends one instruction of a pseudo-instruction, whose operands are known to fit.
fn emit(host: &mut dyn Host, row: &Row, operands: &[Operand]) {
    let bits = TABLE.encode(row, operands).expect("the operands fit");
    host.bytes().extend_from_slice(&(bits as u32).to_le_bytes());
}

/// `li sd, N`
fn load_immediate(text: &mut Cursor, host: &mut dyn Host) -> Result {
    let register = Operand::Register(operand::scalar(text)?);
    text.expect(b',')?;
    let at = text.offset();
    let value = text.constant(host)?;
    let bits = fit_either(value, 32).map_err(|problem| problem.at(at))? as i64;
    text.expect_end()?;
    if (-8192..8192).contains(&value) {
        emit(host, rows::MOVE_SD_IMM, &[register, Operand::Number(value)]);
        return Ok(());
    }
    emit(host, rows::MOVEHI, &[register, Operand::Number(bits >> 13)]);
    if bits & 0x1fff != 0 {
        emit(host, rows::OR_SD_SA_IMM, &[register, register, Operand::Number(bits & 0x1fff)]);
    }
    Ok(())
}

/// `lea sd, symbol` and `load_32 sd, symbol`, if the statement has that shape.
fn access_symbol(mnemonic: &str, text: &mut Cursor, host: &mut dyn Host) -> Option<Result> {
    if !["lea", "load_", "store_"].iter().any(|start| mnemonic.starts_with(start)) {
        return None;
    }
    let scalar = operand::scalar(text).ok();
    scalar.or_else(|| operand::vector(text).ok())?;
    text.expect(b',').ok()?;
    let at = text.offset();
    let address: Expr = operand::value(text, host).ok().filter(|value| value.term.is_some())?;
    text.expect_end().ok()?;
    let load = TABLE.row(mnemonic, "sd, offset(sa)").filter(|_| mnemonic.starts_with('l'));
    let Some((number, load)) = scalar.zip(load) else {
        return Some(Err(no_spare_register(mnemonic, at)));
    };
    let register = Operand::Register(number);
    host.fix(0, &operand::HIGH, address, at);
    emit(host, rows::MOVEHI, &[register, Operand::Number(0)]);
    host.fix(0, &operand::LOW, address, at);
    emit(host, rows::OR_SD_SA_IMM, &[register, register, Operand::Number(0)]);
    if mnemonic != "lea" {
        emit(host, load, &[register, Operand::offset(number, 0)]);
    }
    Some(Ok(()))
}

fn no_spare_register(mnemonic: &str, at: usize) -> Fault {
    Problem::new(format!("this `{mnemonic}` has no scalar register in which to build an address"))
        .with_help("write `lea s0, symbol` first, and then use `(s0)`".to_owned())
        .at(at)
}
