//! The operands that make a wave wait: for memory, for results, or for some cycles.

use super::{Number, Packed};
use crate::amdgpu::gpu::Set;
use crate::amdgpu::print::Printer;
use crate::amdgpu::read::Reader;
use crate::amdgpu::words::{Field, bit, bits};
use crate::syntax::{Problem, Result};

/// A count to wait for. At its maximum, which is its default, there is no waiting.
#[derive(Clone, Copy)]
struct Counter {
    name: &'static str,
    low: Field,
    /// Where it was widened.
    high: Field,
}

impl Counter {
    const fn new(name: &'static str, low: Field) -> Self {
        Self { name, low, high: Field::NONE }
    }

    fn max(self) -> u32 {
        self.get(u32::MAX)
    }

    fn get(self, word: u32) -> u32 {
        self.low.get(word) | self.high.get(word) << self.low.width
    }

    fn put(self, word: u32, count: u32) -> u32 {
        self.high.put(self.low.put(word, count), count >> self.low.width)
    }
}

fn memory_counters(set: Set) -> [Counter; 3] {
    let (vm, high, exp, lgkm) = match set.generation() {
        ..9 => (bits(0, 3), Field::NONE, bits(4, 6), bits(8, 11)),
        9 => (bits(0, 3), bits(14, 15), bits(4, 6), bits(8, 11)),
        10 => (bits(0, 3), bits(14, 15), bits(4, 6), bits(8, 13)),
        _ => (bits(10, 15), Field::NONE, bits(0, 2), bits(4, 9)),
    };
    [
        Counter { name: "vmcnt", low: vm, high },
        Counter::new("expcnt", exp),
        Counter::new("lgkmcnt", lgkm),
    ]
}

const DEPENDENCY_COUNTERS: [Counter; 7] = [
    Counter::new("depctr_hold_cnt", bit(7)),
    Counter::new("depctr_sa_sdst", bit(0)),
    Counter::new("depctr_va_vdst", bits(12, 15)),
    Counter::new("depctr_va_sdst", bits(9, 11)),
    Counter::new("depctr_va_ssrc", bit(8)),
    Counter::new("depctr_va_vcc", bit(1)),
    Counter::new("depctr_vm_vsrc", bits(2, 4)),
];

/// The first of them came with gfx1030.
fn dependency_counters(set: Set) -> &'static [Counter] {
    &DEPENDENCY_COUNTERS[usize::from(set < Set::Gfx1030)..]
}

/// `vmcnt(0) & lgkmcnt(0)`. With `_sat` after its name, a count that is too large is the maximum.
pub static COUNTERS: Packed = Packed {
    read: |reader| read_counters(reader, &memory_counters(reader.gpu.set), true),
    print: |printer, word| print_counters(printer, word, &memory_counters(printer.gpu.set)),
};

/// `depctr_va_vdst(0)`
pub static DEPENDENCIES: Packed = Packed {
    read: |reader| read_counters(reader, dependency_counters(reader.gpu.set), false),
    print: |printer, word| {
        let counters = dependency_counters(printer.gpu.set);
        if word & !all_at_maximum(counters) == 0 {
            return print_counters(printer, word, counters);
        }
        write!(printer, "{word:#x}");
        Some(())
    },
};

fn all_at_maximum(counters: &[Counter]) -> u32 {
    counters.iter().fold(0, |word, counter| counter.put(word, u32::MAX))
}

fn at_call(reader: &Reader) -> bool {
    let mut text = *reader.text;
    text.at_name() && !text.word().is_empty() && text.peek() == b'('
}

fn read_counters(reader: &mut Reader, counters: &[Counter], is_memory: bool) -> Result<u32> {
    if !at_call(reader) {
        return Number::either(16).read(reader);
    }
    let mut word = all_at_maximum(counters);
    let mut given = 0;
    loop {
        let (at, written) = (reader.text.offset(), reader.text.word());
        let name = written.strip_suffix("_sat").filter(|_| is_memory).unwrap_or(written);
        let counter = counters.iter().find(|counter| counter.name == name);
        let counter = counter.ok_or(Problem::Expected("the name of a counter").at(at))?;
        if counter.get(given) != 0 && !is_memory {
            return Err(Problem::Rule("this counter is given twice").at(at));
        }
        reader.text.expect(b'(')?;
        let max = counter.max().into();
        let count = reader.constant_in(0, if name == written { max } else { i64::MAX })?;
        reader.text.expect(b')')?;
        (word, given) = (counter.put(word, count.min(max) as u32), counter.put(given, 1));
        if !reader.text.eat(b'&') && !reader.text.eat(b',') && reader.text.at_end() {
            return Ok(word);
        }
    }
}

fn print_counters(printer: &mut Printer, word: u32, counters: &[Counter]) -> Option<()> {
    let waits = |counter: &Counter| counter.get(word) != counter.max();
    let shown = counters.iter().filter(|counter| waits(counter) || !counters.iter().any(waits));
    for (index, counter) in shown.enumerate() {
        let space = if index == 0 { "" } else { " " };
        write!(printer, "{space}{}({})", counter.name, counter.get(word));
    }
    Some(())
}

const CAUSES: &[&str] = &[
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
const SKIPS: &[&str] = &["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];
const DELAY_PARTS: [(&str, Field, &[&str]); 3] = [
    ("instid0", bits(0, 3), CAUSES),
    ("instskip", bits(4, 6), SKIPS),
    ("instid1", bits(7, 10), CAUSES),
];

/// `instid0(VALU_DEP_1) | instskip(NEXT)`
pub static DELAY: Packed = Packed { read: read_delay, print: print_delay };

fn read_delay(reader: &mut Reader) -> Result<u32> {
    if !at_call(reader) {
        return Number::either(16).read(reader);
    }
    let mut word = 0;
    loop {
        let part = DELAY_PARTS.iter().find(|(name, ..)| reader.eat_call(name));
        let (_, field, names) =
            part.ok_or_else(|| reader.text.expected("`instid0`, `instskip` or `instid1`"))?;
        word |= field.put(0, reader.choice(names, "the name of a dependency or a distance")?);
        reader.text.expect(b')')?;
        if !reader.text.eat(b'|') {
            return Ok(word);
        }
    }
}

fn print_delay(printer: &mut Printer, word: u32) -> Option<()> {
    let has_name = |&(_, field, names): &(_, Field, &[_])| (field.get(word) as usize) < names.len();
    if word & 0x7ff == 0 || !DELAY_PARTS.iter().all(has_name) {
        write!(printer, "{}", if word & 0x7ff == 0 { 0 } else { word });
        return Some(());
    }
    let parts = DELAY_PARTS.iter().filter(|(_, field, _)| field.get(word) != 0);
    for (index, (name, field, names)) in parts.enumerate() {
        let bar = if index == 0 { "" } else { " | " };
        write!(printer, "{bar}{name}({})", names[field.get(word) as usize]);
    }
    Some(())
}
