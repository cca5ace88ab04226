//! Lists a source beside the bytes that it gave, as `as -al` does.

use std::fmt::Write;

use seaway_object::{Object, Place, elf};

use crate::unit::Unit;

const BYTES_IN_ROW: usize = 4;
/// The rest of a long line's bytes is left out.
const MOST_ROWS: usize = 5;

/// Each line of the main files, and then the symbols.
pub fn list(unit: &Unit, object: &Object) -> String {
    let mut out = String::new();
    let mut statements = unit.listed.iter().peekable();
    for source in 0..=unit.options.earlier_sources.len() as u32 {
        let mut end = 0;
        for (line, number) in unit.sources.file(source).text().split_inclusive('\n').zip(1..) {
            end += line.len() as u32;
            let mut start = None;
            let mut bytes = Vec::new();
            while let Some((_, places)) =
                statements.next_if(|(site, _)| site.source == source && site.offset < end)
            {
                let [before, after] = places.map(|place| unit.sections.position_of(place));
                let [(section, from), (_, to)] = places.map(|place| unit.sections.resolve(place));
                if before == after && from < to {
                    start.get_or_insert(from);
                    let own = object.sections[section as usize].bytes.iter().skip(from as usize);
                    bytes.extend(own.take(((to - from) as usize).min(BYTES_IN_ROW * MOST_ROWS)));
                }
            }
            let hex = |row: &[u8]| row.iter().map(|byte| format!("{byte:02X}")).collect::<String>();
            let mut rows = bytes.chunks(BYTES_IN_ROW).take(MOST_ROWS).map(hex);
            let offset = start.map_or(String::new(), |start| format!("{start:04x}"));
            let first = rows.next().unwrap_or_default();
            let _ = writeln!(out, "{number:4} {offset:4} {first:8} \t{}", line.trim_end());
            rows.for_each(|row| _ = writeln!(out, "{number:4}      {row}"));
        }
    }
    list_symbols(object, &mut out);
    out
}

fn list_symbols(object: &Object, out: &mut String) {
    let symbols = || object.symbols.iter().filter(|symbol| symbol.kind != elf::STT_FILE);
    out.push_str("\nDEFINED SYMBOLS\n");
    for symbol in symbols() {
        let home = match symbol.place {
            Place::Undefined => continue,
            Place::Section(section) => &object[section].name,
            Place::Absolute => "*ABS*",
            Place::Common | Place::Reserved(_) => "*COM*",
        };
        let _ = writeln!(out, "{home:>20}:{:016x} {}", symbol.value, symbol.name);
    }
    out.push_str("\nUNDEFINED SYMBOLS\n");
    for symbol in symbols().filter(|symbol| symbol.place == Place::Undefined) {
        let _ = writeln!(out, "{}", symbol.name);
    }
}
