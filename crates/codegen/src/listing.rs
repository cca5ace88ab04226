//! A module as assembly text, which an assembler turns into the same program.

use std::fmt::Write;

use seaway_ir::{DataId, Item, Module, Storage, Symbol};
use seaway_object::dwarf::Cfi;

use crate::Options;
use crate::buffer::Reference;
use crate::link::Routines;
use crate::names::Names;
use crate::pages::PAGE;
use crate::sections::{Datum, Home, needed_data};

pub(crate) fn listing(
    module: &Module,
    routines: &Routines,
    options: &Options,
    is_big_endian: bool,
) -> String {
    let mut listing = Listing { out: String::new(), names: &routines.names, home: None };
    for (number, file) in (1..).zip(&module.files).filter(|_| options.debug_directory.is_some()) {
        listing.directive(format_args!(".file\t{number} \"{}\"", escaped(file.as_bytes())));
    }
    let (open, close) =
        if options.unwind_tables { ("\t.cfi_startproc\n", "\t.cfi_endproc\n") } else { ("", "") };
    for (reference, routine) in &routines.all {
        listing.enter(Home::of_code(module, *reference));
        listing.out.push('\n');
        listing.align(1 << routine.alignment);
        if routine.stays_in_page {
            let most = routine.text.bytes.len() - 1;
            listing.directive(format_args!(".p2align\t{},,{most}", PAGE.ilog2()));
        }
        listing.begin(*reference, "function");
        listing.out += open;
        let lines = routine.text.listing.iter().flat_map(|body| body.split_inclusive('\n'));
        listing.out.extend(lines.filter(|line| {
            (options.unwind_tables || !line.starts_with("\t.cfi"))
                && (options.debug_directory.is_some() || !line.starts_with("\t.loc\t"))
        }));
        listing.out += close;
        let name = routines.names.of(*reference);
        listing.directive(format_args!(".size\t{name}, .-{name}"));
    }
    listing.out.push('\n');
    for datum in needed_data(module, routines) {
        match datum {
            Datum::Data(id) => listing.data(module, id, is_big_endian),
            Datum::Constant(constant) => {
                listing.enter(Home::CONSTANTS);
                listing.directive(format_args!(
                    ".p2align\t{}\n{}:",
                    constant.size.ilog2(),
                    Names::constant(&constant)
                ));
                listing.bytes(&constant.bytes[..constant.size.into()]);
            }
        }
    }
    listing.out + "\t.section\t.note.GNU-stack,\"\",@progbits\n"
}

struct Listing<'a> {
    out: String,
    names: &'a Names,
    home: Option<Home<'a>>,
}

impl<'a> Listing<'a> {
    fn directive(&mut self, text: std::fmt::Arguments<'_>) {
        let _ = writeln!(self.out, "\t{text}");
    }

    fn enter(&mut self, home: Home<'a>) {
        if self.home.replace(home) == Some(home) {
            return;
        }
        let is_plain = home.name.chars().all(|c| c.is_ascii_alphanumeric() || "._".contains(c));
        let name = if is_plain {
            home.name.to_owned()
        } else {
            format!("\"{}\"", escaped(home.name.as_bytes()))
        };
        match home.flags {
            _ if home == Home::TEXT => self.directive(format_args!(".text")),
            Some(flags) => {
                self.directive(format_args!(".section\t{name},\"{}\"", escaped(flags.as_bytes())))
            }
            None => self.directive(format_args!(".section\t{name}")),
        }
    }

    fn align(&mut self, bytes: u32) {
        self.directive(format_args!(".p2align\t{}", bytes.ilog2()));
    }

    fn begin(&mut self, reference: Reference, kind: &str) {
        let name = self.names.of(reference);
        if self.names.is_outside(reference) {
            self.directive(format_args!(".globl\t{name}"));
        }
        if !name.starts_with(".L") {
            self.directive(format_args!(".type\t{name}, @{kind}"));
        }
        let _ = writeln!(self.out, "{name}:");
    }

    fn data(&mut self, module: &'a Module, id: DataId, is_big_endian: bool) {
        let data = &module.data[id];
        let reference = Reference::Symbol(Symbol::Data(id));
        let name = self.names.of(reference);
        if data.storage == Storage::Common {
            return self.directive(format_args!(".comm\t{name}, {}, {}", data.size(), data.align));
        }
        self.enter(Home::of_data(data));
        self.align(data.align);
        self.begin(reference, "object");
        for item in &data.items {
            match *item {
                Item::Zeros(count) => self.directive(format_args!(".zero\t{count}")),
                Item::Address(symbol, offset) => {
                    let target = self.names.of(Reference::Symbol(symbol));
                    self.directive(format_args!(".8byte\t{target}{offset:+}"));
                }
                _ => {
                    let mut bytes = Vec::new();
                    item.write(&mut bytes, is_big_endian);
                    self.bytes(&bytes);
                }
            }
        }
        if !name.starts_with(".L") {
            self.directive(format_args!(".size\t{name}, {}", data.size()));
        }
    }

    fn bytes(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(32) {
            self.directive(format_args!(".ascii\t\"{}\"", escaped(chunk)));
        }
    }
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
