//! Each row of each table, with random operands.

use fastrand::Rng;
use seaway::asm::Disassembler;
use seaway_isa::bpf::Endian;
use seaway_isa::table::{Kind, Row, Status, Table, Word};
use seaway_isa::{Operand, bpf, nyuzi, riscv, s390x, sparc};

use crate::{assembler, encoding, hex, target, text};

/// A table as one CPU prints it.
pub struct Subject<K: 'static> {
    pub target: &'static str,
    pub table: &'static Table<K>,
    pub features: u64,
    pub emit: fn(&Row, Word, &mut Vec<u8>),
}

pub fn bpf(target: &'static str) -> Subject<bpf::BpfOperand> {
    let emit: fn(&Row, Word, &mut Vec<u8>) = match target.starts_with("bpfel") {
        true => |row, word, bytes| bpf::emit(row, word, Endian::Little, bytes),
        false => |row, word, bytes| bpf::emit(row, word, Endian::Big, bytes),
    };
    Subject { target, table: &bpf::TABLE, features: 1, emit }
}

pub fn riscv() -> Subject<riscv::RiscVOperand> {
    let features = riscv::extensions::of_cpu("rv64gcb").unwrap();
    Subject { target: "riscv64", table: &riscv::TABLE, features, emit: riscv::emit }
}

pub fn s390x(target: &'static str) -> Subject<s390x::SystemZOperand> {
    let features = s390x::features(crate::target(target).cpu().unwrap()).unwrap();
    Subject { target, table: &s390x::TABLE, features, emit: s390x::emit }
}

pub fn sparc(target: &'static str) -> Subject<sparc::SparcOperand> {
    let features = sparc::printed(sparc::features(crate::target(target).cpu().unwrap()).unwrap());
    Subject {
        target,
        table: &sparc::TABLE,
        features,
        emit: |_, word, bytes| sparc::emit(word, bytes),
    }
}

impl<K: Kind> Subject<K> {
    /// The rows that the CPU has, but for those of `.insn` and those that need a linker.
    pub fn rows(&self) -> Vec<&'static Row> {
        let is_plain = |row: &Row| {
            let syntax = self.table.syntax(row);
            let is_linked = ["mark", "symbol", "function"].iter().any(|it| syntax.contains(it));
            !row.mnemonic().starts_with('.') && !is_linked
        };
        self.table.rows.iter().filter(|row| row.is_in(self.features) && is_plain(row)).collect()
    }

    /// Random operands that fit a row, and the row's bits with them.
    pub fn instance(&self, row: &Row, rng: &mut Rng) -> (Vec<Operand>, Word) {
        for _ in 0..10_000 {
            // Small numbers and zeros are where the special cases lie.
            let noise = (0..rng.usize(1..4)).fold(Word::MAX, |noise, _| noise & rng.u128(..));
            let operands: Vec<_> =
                self.table.slots(row).map(|slot| K::decode(slot, noise & !row.bits)).collect();
            if let Ok(word) = self.table.encode(row, &operands) {
                return (operands, word);
            }
        }
        panic!("no operands fit {}", self.name(row));
    }

    pub fn bytes(&self, row: &Row, word: Word) -> Vec<u8> {
        let mut bytes = Vec::new();
        (self.emit)(row, word, &mut bytes);
        bytes
    }

    fn name(&self, row: &Row) -> String {
        format!("`{} {}`", row.mnemonic(), self.table.syntax(row))
    }

    fn check(&self) {
        self.rows_come_back();
        self.no_two_rows_own_an_encoding();
    }

    /// A row's text gives its bytes, and so does the text that those are decoded to.
    fn rows_come_back(&self) {
        let (assembler, disassembler) =
            (assembler(self.target), Disassembler::new(target(self.target)));
        let mut rng = Rng::with_seed(1);
        let mut faults = Vec::new();
        for row in self.rows() {
            for _ in 0..8 {
                let (operands, word) = self.instance(row, &mut rng);
                let (bytes, mut written) = (self.bytes(row, word), String::new());
                self.table.print(row, &operands, &mut written);
                // LEON's `pwr` may be written on any CPU, but is not an instruction of most.
                let decoded = text(&disassembler, &bytes)
                    .or((row.mnemonic() == "pwr").then(|| written.clone()));
                for statement in [written, decoded.unwrap_or("<invalid>".to_owned())] {
                    let again = encoding(&assembler, &statement);
                    // Nyuzi repeats a register in two instructions, and is read without that too.
                    let is_repaired = self.target == "nyuzi"
                        && ["call", "move_mask"].contains(&row.mnemonic())
                        && again.as_ref().is_ok_and(|again| {
                            text(&disassembler, again).as_ref() == Some(&statement)
                        });
                    if again.as_ref() != Ok(&bytes) && !is_repaired {
                        faults.push(format!(
                            "{} {}: `{statement}` gives {again:x?}",
                            self.name(row),
                            hex(&bytes)
                        ));
                    }
                }
            }
        }
        assert!(faults.is_empty(), "{}: {:#?}", self.target, &faults[..faults.len().min(20)]);
    }

    fn no_two_rows_own_an_encoding(&self) {
        let owners = self.rows().into_iter().filter(|row| row.status == Status::Primary);
        let owners: Vec<_> = owners.map(|row| (row, self.table.fixed_bits(row))).collect();
        let mut rng = Rng::with_seed(2);
        for (index, &(row, fixed)) in owners.iter().enumerate() {
            for &(other, also_fixed) in &owners[..index] {
                if row.size != other.size || (row.bits ^ other.bits) & fixed & also_fixed != 0 {
                    continue;
                }
                for _ in 0..100 {
                    let word = self.instance(row, &mut rng).1 & !also_fixed | other.bits;
                    let is_shared = self.table.claims(row, word) && self.table.claims(other, word);
                    assert!(
                        !is_shared,
                        "{} and {} claim {word:x}",
                        self.name(row),
                        self.name(other)
                    );
                }
            }
        }
    }
}

#[test]
fn bpf_rows() {
    bpf("bpfel").check();
    bpf("bpfeb").check();
}

#[test]
fn nyuzi_rows() {
    let emit = |_: &Row, word, bytes: &mut Vec<u8>| bytes.extend((word as u32).to_le_bytes());
    Subject { target: "nyuzi", table: &nyuzi::TABLE, features: 1, emit }.check();
}

/// With compressed instructions, a text need not give its own row back.
#[test]
fn riscv_rows() {
    riscv().no_two_rows_own_an_encoding();
    let features = riscv::extensions::of_cpu("rv64g").unwrap();
    Subject { target: "riscv64/rv64g", features, ..riscv() }.rows_come_back();
}

#[test]
fn s390x_rows() {
    s390x("s390x/z10").check();
    s390x("s390x/z17").check();
}

#[test]
fn sparc_rows() {
    sparc("sparc/gr740").check();
    sparc("sparcv9/niagara7").check();
}
