//! A module as assembly text, which an assembler turns into the same program.

use std::fmt::Write;

use rustc_hash::FxHashSet;
use seaway_ir::{Module, Symbol};
use seaway_object::dwarf::Cfi;

use crate::Options;
use crate::buffer::Reference;
use crate::link::{Routines, is_exported};
use crate::names::Names;

pub(crate) fn listing(
    module: &Module,
    routines: &Routines,
    options: &Options,
    is_big_endian: bool,
) -> String {
    let mut out = String::new();
    if options.debug_directory.is_some() {
        let _ = writeln!(out, "\t.file\t1 \"{}\"", escaped(module.source_name.as_bytes()));
    }
    out += "\t.text\n";
    let (open, close) =
        if options.unwind_tables { ("\t.cfi_startproc\n", "\t.cfi_endproc\n") } else { ("", "") };
    for (reference, routine) in &routines.all {
        let name = routines.names.of(*reference);
        let _ = writeln!(out, "\n\t.p2align\t{}", routine.alignment);
        if is_exported(module, *reference) {
            let _ = writeln!(out, "\t.globl\t{name}");
        }
        let _ = write!(out, "\t.type\t{name}, @function\n{name}:\n{open}");
        let lines = routine.text.listing.iter().flat_map(|body| body.split_inclusive('\n'));
        out.extend(lines.filter(|line| options.unwind_tables || !line.starts_with("\t.cfi")));
        let _ = writeln!(out, "{close}\t.size\t{name}, .-{name}");
    }

    out += "\n\t.section\t.rodata\n";
    let mut seen = FxHashSet::default();
    for (_, routine) in &routines.all {
        for fixup in &routine.fixups {
            let (name, align, bytes) = match fixup.target {
                Reference::Constant(at) => {
                    let constant = &routine.constants[at as usize];
                    (
                        Names::constant(constant),
                        constant.size,
                        constant.bytes[..constant.size.into()].to_vec(),
                    )
                }
                Reference::Symbol(Symbol::Data(id))
                    if !seen.contains(routines.names.of(fixup.target)) =>
                {
                    (
                        routines.names.of(fixup.target).to_owned(),
                        16,
                        module.data[id].image(is_big_endian),
                    )
                }
                _ => continue,
            };
            if seen.insert(name.clone()) {
                let _ = writeln!(out, "\t.p2align\t{}\n{name}:", align.ilog2());
                for chunk in bytes.chunks(32) {
                    let _ = writeln!(out, "\t.ascii\t\"{}\"", escaped(chunk));
                }
            }
        }
    }
    out + "\t.section\t.note.GNU-stack,\"\",@progbits\n"
}

/// Bytes as the inside of a quoted string.
fn escaped(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    bytes.iter().map(escape).collect()
}

pub(crate) fn unwind_directive(rule: Cfi) -> String {
    match rule {
        Cfi::DefCfa(register, offset) => format!(".cfi_def_cfa\t{register}, {offset}"),
        Cfi::DefCfaRegister(register) => format!(".cfi_def_cfa_register\t{register}"),
        Cfi::DefCfaOffset(offset) => format!(".cfi_def_cfa_offset\t{offset}"),
        Cfi::Offset(register, offset) => format!(".cfi_offset\t{register}, {offset}"),
        Cfi::ValueOffset(register, offset) => format!(".cfi_val_offset\t{register}, {offset}"),
        Cfi::Register(register, other) => format!(".cfi_register\t{register}, {other}"),
        Cfi::Restore(register) => format!(".cfi_restore\t{register}"),
        Cfi::Undefined(register) => format!(".cfi_undefined\t{register}"),
        Cfi::SameValue(register) => format!(".cfi_same_value\t{register}"),
        Cfi::RememberState => ".cfi_remember_state".into(),
        Cfi::RestoreState => ".cfi_restore_state".into(),
        Cfi::WindowSave => ".cfi_window_save".into(),
        Cfi::Escape(byte) => format!(".cfi_escape\t{byte}"),
    }
}
