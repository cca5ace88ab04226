//! The list of directives that all architectures have.

use seaway_isa::syntax::{Cursor, Fault, Problem, Result};
use seaway_object::{Binding, elf};
use seaway_source::nearest_name;

use super::{Flow, Reader};

/// Declares what each name does, and makes the list of names from which one is suggested.
macro_rules! directives {
    (|$reader:ident, $name:ident, $at:ident, $text:ident| $($($spelling:literal)|+ => $action:expr,)*) => {
        const NAMES: &[&str] = &[$($($spelling,)+)*];

        fn run_shared($reader: &mut Reader, $name: &str, $at: usize, $text: &mut Cursor) -> Option<Result> {
            Some(match $name {
                $($($spelling)|+ => $action,)*
                _ => return None,
            })
        }
    };
}

directives! { |reader, name, at, text|
    ".loc" => reader.location(text),
    ".byte" | ".1byte" => reader.data(name, 1, text),
    ".long" | ".int" | ".4byte" => reader.data(name, 4, text),
    ".quad" | ".8byte" => reader.data(name, 8, text),
    ".short" | ".hword" | ".2byte" => reader.data(name, 2, text),
    ".uleb128" => reader.leb128(false, text),
    ".sleb128" => reader.leb128(true, text),
    ".ascii" => reader.strings(false, text),
    ".asciz" | ".string" | ".string8" => reader.strings(true, text),
    ".string16" => reader.wide_strings(2, text),
    ".string32" => reader.wide_strings(4, text),
    ".string64" => reader.wide_strings(8, text),
    ".dc" | ".dc.a" | ".dc.b" | ".dc.w" | ".dc.l" | ".dc.s" | ".dc.d" | ".dcb" | ".dcb.b" | ".dcb.w"
        | ".dcb.l" | ".dcb.s" | ".dcb.d" | ".ds" | ".ds.b" | ".ds.w" | ".ds.l" | ".ds.s" | ".ds.d" => reader.sized(name, text),
    ".nop" => reader.no_operations(at, text),
    ".base64" => reader.base64(text),
    ".octa" => reader.wide_data(text),
    ".float" | ".single" => reader.floats(true, text),
    ".double" => reader.floats(false, text),
    ".zero" | ".skip" | ".space" => reader.space(text),
    ".fill" => reader.fill(text),
    ".org" => reader.origin(text),
    ".align" => reader.align(reader.dialect.align_exponents, 1, text),
    ".balign" => reader.align(false, 1, text),
    ".balignw" => reader.align(false, 2, text),
    ".balignl" => reader.align(false, 4, text),
    ".p2align" => reader.align(true, 1, text),
    ".p2alignw" => reader.align(true, 2, text),
    ".p2alignl" => reader.align(true, 4, text),

    ".text" | ".data" | ".bss" | ".rodata" | ".tdata" | ".tbss" => reader.usual_section(name, text),
    ".section" | ".sect" => reader.section(false, text),
    ".pushsection" => reader.section(true, text),
    ".popsection" => reader.pop_section(at),
    ".previous" => reader.previous_section(at),
    ".subsection" => reader.subsection(text),
    ".seg" => reader.segment(text),
    ".struct" | ".offset" => reader.absolute_section(text),
    ".attach_to_group" => reader.attach_to_group(text),
    ".ident" => reader.ident(at, text),
    ".version" => reader.version_note(at, text),
    ".stabs" | ".stabn" | ".stabd" | ".xstabs" => reader.stab(name, at, text),

    ".globl" | ".global" | ".xdef" => reader.bind(Binding::Global, text),
    ".local" => reader.bind(Binding::Local, text),
    ".weak" => reader.bind(Binding::Weak, text),
    ".hidden" => reader.restrict(elf::STV_HIDDEN, text),
    ".protected" => reader.restrict(elf::STV_PROTECTED, text),
    ".internal" => reader.restrict(elf::STV_INTERNAL, text),
    ".type" => reader.symbol_type(text),
    ".size" => reader.symbol_size(text),
    ".comm" | ".common" | ".lcomm" => reader.common(name, text),
    ".set" | ".equ" => reader.set(true, text),
    ".equiv" => reader.set(false, text),
    ".tls_common" => reader.thread_common(text),
    ".eqv" => reader.set_deferred(text),
    ".reserve" => reader.reserve(text),
    ".reloc" => reader.relocation(at, text),
    ".weakref" => reader.weak_reference(text),
    ".symver" => reader.version(text),
    ".file" => reader.file(text),

    ".cfi_startproc" => reader.start_frame(at, text),
    ".cfi_sections" => reader.frame_tables(text),
    ".cfi_offset" | ".cfi_restore" | ".cfi_def_cfa_offset" | ".cfi_endproc" | ".cfi_def_cfa"
        | ".cfi_def_cfa_register" | ".cfi_adjust_cfa_offset" | ".cfi_rel_offset" | ".cfi_val_offset"
        | ".cfi_register" | ".cfi_undefined" | ".cfi_same_value" | ".cfi_remember_state"
        | ".cfi_restore_state" | ".cfi_window_save" | ".cfi_escape" | ".cfi_personality" | ".cfi_lsda"
        | ".cfi_return_column" | ".cfi_signal_frame" | ".cfi_label" => reader.frame_rule(&name[".cfi_".len()..], at, text),

    ".macro" => reader.define_macro(None, at, text),
    ".purgem" => reader.purge_macro(text),
    ".exitm" | ".mexit" => reader.exit_macro(at),
    ".altmacro" | ".noaltmacro" => reader.alternate_macros(name == ".altmacro"),
    ".rept" | ".rep" => reader.repeat(at, text),
    ".irp" | ".irep" => reader.repeat_over(false, at, text),
    ".irpc" | ".irepc" => reader.repeat_over(true, at, text),
    ".endm" | ".endmacro" | ".endr" => reader.stray_end(name, at),
    ".if" | ".ifdef" | ".ifndef" | ".ifnotdef" | ".ifb" | ".ifnb" | ".ifc" | ".ifnc" | ".ifeqs"
        | ".ifnes" | ".ifeq" | ".ifne" | ".ifgt" | ".ifge" | ".iflt" | ".ifle" => reader.open_condition(name, at, text),
    ".else" | ".elsec" | ".elseif" | ".endif" | ".endc" => reader.end_branch(name, at, text),
    ".include" => reader.include(at, text),
    ".incbin" => reader.include_bytes(text),

    ".print" => text.string().map(|line| reader.unit.sources.printed.extend([&line, "\n"])),
    ".fail" => reader.fail(at, text),
    ".error" | ".err" | ".abort" => message(text).and_then(|message| Err(Fault::new(at, message))),
    ".warning" => message(text).map(|message| reader.unit.sources.warn(at, message)),
    ".end" => {
        reader.flow = Flow::End;
        Ok(())
    },
    // These are hints to a linker or to a debugger of old, or shape a listing on paper.
    ".addrsig" | ".addrsig_sym" | ".extern" | ".xref" | ".func" | ".endfunc" | ".line" | ".linefile" | ".loc_mark_labels" | ".linkonce"
        | ".list" | ".nolist" | ".title" | ".ttl" | ".sbttl" | ".psize" | ".eject" | ".page" | ".nopage"
        | ".plen" | ".llen" | ".spc" | ".lflags" | ".format" | ".noformat" | ".name" => {
        text.skip_statement();
        Ok(())
    },
}

impl Reader<'_> {
    pub(super) fn directive(&mut self, name: &str, at: usize, text: &mut Cursor) -> Result {
        if let Some(result) = self.machine.directive(name, text, &mut self.unit) {
            return result;
        }
        if let Some(&(_, size)) = self.dialect.data.iter().find(|&&(own, _)| own == name) {
            return self.data(name, size, text);
        }
        run_shared(self, name, at, text).unwrap_or_else(|| {
            if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
                return self.directive(&name.to_ascii_lowercase(), at, text);
            }
            let known = NAMES.iter().copied().chain(self.dialect.data.iter().map(|&(own, _)| own));
            let help =
                nearest_name(name, known).map(|nearest| format!("did you mean `{nearest}`?"));
            Err(Problem::new(format!("unknown directive `{name}`")).with_help(help).at(at))
        })
    }

    /// `.fail NUMBER`, which from 500 on is only a warning.
    fn fail(&mut self, at: usize, text: &mut Cursor) -> Result {
        let number = text.constant(&mut self.unit)?;
        let message = format!("the source asks to fail with {number}");
        if number < 500 {
            return Err(Fault::new(at, message));
        }
        self.unit.sources.warn(at, message);
        Ok(())
    }
}

fn message(text: &mut Cursor) -> Result<String> {
    if text.at_end() { Ok("the source asks to stop here".to_owned()) } else { text.string() }
}
