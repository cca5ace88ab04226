//! Directives that choose the current section.

use seaway_isa::syntax::{Cursor, Fault, Host, Problem, Result};
use seaway_object::{Section, elf};

use super::Reader;
use super::conventions::{self, Description};
use crate::unit::Identity;

/// Each flag's letter, its name after `#`, and its bit.
const FLAGS: [(u8, &str, u32); 10] = [
    (b'a', "alloc", elf::SHF_ALLOC),
    (b'w', "write", elf::SHF_WRITE),
    (b'x', "execinstr", elf::SHF_EXECINSTR),
    (b'M', "merge", elf::SHF_MERGE),
    (b'S', "strings", elf::SHF_STRINGS),
    (b'T', "tls", elf::SHF_TLS),
    (b'G', "group", elf::SHF_GROUP),
    (b'o', "ordered", elf::SHF_LINK_ORDER),
    (b'e', "exclude", elf::SHF_EXCLUDE),
    (b'R', "retain", elf::SHF_GNU_RETAIN),
];

const TYPES: [(&str, u32); 6] = [
    ("progbits", elf::SHT_PROGBITS),
    ("nobits", elf::SHT_NOBITS),
    ("note", elf::SHT_NOTE),
    ("init_array", elf::SHT_INIT_ARRAY),
    ("fini_array", elf::SHT_FINI_ARRAY),
    ("preinit_array", elf::SHT_PREINIT_ARRAY),
];

impl Reader<'_> {
    /// `.text [SUBSECTION]` and its kin.
    pub(super) fn usual_section(&mut self, name: &str, text: &mut Cursor) -> Result {
        let subsection = self.subsection_number(text)?;
        self.unit.sections.enter(Section::named(name), subsection);
        Ok(())
    }

    /// `.seg "text"`, from Sun's assembler. Its zeros are the last of the data.
    pub(super) fn segment(&mut self, text: &mut Cursor) -> Result {
        let unknown = text.expected("\"text\", \"data\", \"data1\" or \"bss\"");
        let (name, subsection) = match text.string()?.as_str() {
            "text" => (".text", 0),
            "data" => (".data", 0),
            "data1" => (".data", 1),
            "bss" => (".data", 255),
            _ => return Err(unknown),
        };
        self.unit.sections.enter(Section::named(name), subsection);
        Ok(())
    }

    /// `.struct OFFSET`, after which labels are numbers.
    pub(super) fn absolute_section(&mut self, text: &mut Cursor) -> Result {
        let most = crate::limits::CONTENTS as i64;
        let offset = if text.at_end() { 0 } else { text.constant_in(&mut self.unit, 0, most)? };
        self.unit.sections.start_absolute(offset as u32);
        Ok(())
    }

    /// `.attach_to_group NAME`
    pub(super) fn attach_to_group(&mut self, text: &mut Cursor) -> Result {
        let signature = self.unit.symbols.named(&section_name(text)?);
        let section = self.unit.sections.position().0 as usize;
        self.unit.sections.list[section].identity.group.get_or_insert((signature, false));
        Ok(())
    }

    /// `.subsection NUMBER`
    pub(super) fn subsection(&mut self, text: &mut Cursor) -> Result {
        let subsection = self.subsection_number(text)?;
        self.unit.sections.switch((self.unit.sections.position().0, subsection));
        Ok(())
    }

    fn subsection_number(&mut self, text: &mut Cursor) -> Result<i32> {
        Ok(if text.at_end() {
            0
        } else {
            text.constant_in(&mut self.unit, i32::MIN.into(), i32::MAX.into())? as i32
        })
    }

    /// `.section NAME[, "FLAGS"[, @TYPE[, ENTRY SIZE][, LINKED][, GROUP[, comdat]][, unique, N]]]`
    pub(super) fn section(&mut self, push: bool, text: &mut Cursor) -> Result {
        let at = text.offset();
        let name = section_name(text)?;
        let mut written = Description::default();
        let mut identity = Identity::default();
        let mut subsection = 0;
        let mut described = text.eat(b',');
        if push && described && text.peek().is_ascii_digit() {
            subsection = self.subsection_number(text)?;
            described = text.eat(b',');
        }
        if described {
            self.describe_section(&mut written, &mut identity, text)?;
        }
        let wanted = if self.options.gnu {
            let address_size = self.machine.format().address_size;
            conventions::gnu_section(&name, written, identity.group.is_some(), address_size)
        } else {
            conventions::llvm_section(&name, written)
        };
        let sections = &mut self.unit.sections;
        // For llvm-mc the name alone leads back to a retained section too.
        identity.retained = written.flags & elf::SHF_GNU_RETAIN != 0
            || !(described || self.options.gnu || sections.contains(&name, identity))
                && sections.contains(&name, Identity { retained: true, ..identity });
        if push {
            sections.push();
        }
        // Like `.text`, these are there from the start.
        let is_built_in = matches!(&*name, ".data" | ".bss") && identity == Identity::default();
        let first = if is_built_in { Section::named(&name) } else { wanted.clone() };
        let section = sections.find_or_add(first, identity);
        sections.switch((section, subsection));
        if written.agrees_with(&wanted, sections.header()) {
            return Ok(());
        }
        if !conventions::is_special(&name) {
            return Err(Fault::new(
                at,
                format!("`{name}` was first given another type or other flags"),
            ));
        }
        let message = format!("`{name}` keeps the type and flags that it was first given");
        self.unit.sources.warn(at, message);
        Ok(())
    }

    fn describe_section(
        &mut self,
        written: &mut Description,
        identity: &mut Identity,
        text: &mut Cursor,
    ) -> Result {
        if text.peek() == b'#' {
            return named_flags(written, text);
        }
        let at = text.offset();
        let letters = text.string()?;
        let (letters, bits) = letters.split_once("0x").unwrap_or((&letters, "0"));
        written.flags |= u32::from_str_radix(bits, 16).map_err(|_| {
            Fault::new(at, "a number among the flags comes last, and has at most 32 bits")
        })?;
        for letter in letters.bytes() {
            match FLAGS.iter().find(|flag| flag.0 == letter) {
                Some((_, _, bit)) => written.flags |= bit,
                None if letter == b'?' => {
                    let sections = &self.unit.sections;
                    identity.group = sections.list[sections.position().0 as usize].identity.group;
                }
                None => {
                    let problem =
                        Problem::new(format!("unknown section flag `{}`", letter.escape_ascii()));
                    return Err(problem
                        .with_help("the flags are a w x M S T G o e R ?".to_owned())
                        .at(at));
                }
            }
        }
        // GNU as can do without the type before an entry size or a group.
        let mut ahead = *text;
        if ahead.eat(b',') && (matches!(ahead.peek(), b'@' | b'%' | b'"') || !self.options.gnu) {
            *text = ahead;
            written.kind = Some(section_type(text)?);
        }
        const ENTRY_SIZE: &str = "a type and an entry size, for the flag `M`";
        const GROUP: &str = "a type and a group, for the flag `G`";
        for (flag, missing) in [(elf::SHF_MERGE, ENTRY_SIZE), (elf::SHF_GROUP, GROUP)] {
            if written.flags & flag != 0 && text.at_end() {
                self.unit.tolerate(text.expected(missing))?;
                written.flags &= !flag;
            }
        }
        if written.flags & elf::SHF_MERGE != 0 {
            text.expect(b',').map_err(|_| text.expected(ENTRY_SIZE))?;
            written.entry_size = text.constant_in(&mut self.unit, 0, u32::MAX.into())? as u64;
        }
        if written.flags & elf::SHF_LINK_ORDER != 0 && text.eat(b',') && !text.eat_word("0") {
            identity.linked = Some(self.unit.symbols.named(text.name()?));
        }
        if written.flags & elf::SHF_GROUP != 0 {
            text.expect(b',').map_err(|_| text.expected(GROUP))?;
            let signature = self.unit.symbols.named(&section_name(text)?);
            identity.group = Some((signature, text.eat_option("comdat")));
        }
        written.flags &= !elf::SHF_GROUP;
        if text.eat_option("unique") {
            text.expect(b',')?;
            identity.unique = Some(text.constant(&mut self.unit)?);
        }
        Ok(())
    }

    pub(super) fn pop_section(&mut self, at: usize) -> Result {
        if self.unit.sections.pop() {
            return Ok(());
        }
        self.unit.tolerate(Fault::new(at, "there was no `.pushsection`"))
    }

    pub(super) fn previous_section(&mut self, at: usize) -> Result {
        let Some(previous) = self.unit.sections.previous else {
            return self.unit.tolerate(Fault::new(at, "no section came before"));
        };
        self.unit.sections.switch(previous);
        Ok(())
    }
}

/// Takes a name that may hold any punctuation but a comma.
fn section_name(text: &mut Cursor) -> Result<String> {
    if text.peek() == b'"' {
        return text.string();
    }
    let start = text.offset();
    let mut end = start;
    while text.offset() == end && !text.at_end() && !matches!(text.peek(), b',' | 0) {
        end += text.lexeme_length();
        text.advance(end - text.offset());
    }
    match &text.text()[start..end] {
        "" => Err(text.expected("a name")),
        name if name.contains('\0') => Err(Fault::new(start, "a name cannot hold a zero byte")),
        name => Ok(name.to_owned()),
    }
}

/// Takes `#alloc,#write` and the like.
fn named_flags(written: &mut Description, text: &mut Cursor) -> Result {
    loop {
        text.expect(b'#')?;
        if let Some((_, _, bit)) = FLAGS.iter().find(|flag| text.eat_word(flag.1)) {
            written.flags |= bit;
        } else {
            written.kind =
                Some(section_type(text).map_err(|_| text.expected("a flag such as `#alloc`"))?);
        }
        if !text.eat(b',') {
            return Ok(());
        }
    }
}

fn section_type(text: &mut Cursor) -> Result<u32> {
    let unknown =
        text.expected("a type: `@progbits`, `@nobits`, `@note`, `@init_array` or the like");
    let _ = text.eat(b'@') || text.eat(b'%');
    if text.peek().is_ascii_digit() {
        return text.integer()?.try_into().map_err(|_| unknown);
    }
    let name = text.name().unwrap_or_default();
    TYPES.iter().find(|(known, _)| *known == name).map(|&(_, kind)| kind).ok_or(unknown)
}
