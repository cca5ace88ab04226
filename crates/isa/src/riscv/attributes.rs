//! `.riscv.attributes`, which tells a linker what an object needs of its machine.

use std::collections::BTreeMap;

use seaway_object::dwarf::push_uleb128;
use seaway_object::{Object, Section, elf};

use super::extensions;
use crate::syntax::{Cursor, Host, Problem, Result};

const ARCHITECTURE: u64 = 5;
const TAGS: [(&str, u64); 8] = [
    ("stack_align", 4),
    ("arch", ARCHITECTURE),
    ("unaligned_access", 6),
    ("priv_spec", 8),
    ("priv_spec_minor", 10),
    ("priv_spec_revision", 12),
    ("atomic_abi", 14),
    ("x3_reg_usage", 16),
];

/// The bytes of each value, by its tag.
#[derive(Debug, Default)]
pub struct Attributes(BTreeMap<u64, Vec<u8>>);

impl Attributes {
    /// Those of code with these extensions.
    pub fn of(set: u64) -> Self {
        let mut attributes = Self::default();
        attributes.set_string(ARCHITECTURE, &extensions::canonical(set));
        attributes
    }

    fn set_string(&mut self, tag: u64, text: &str) {
        self.0.insert(tag, [text.as_bytes(), &[0]].concat());
    }

    /// Takes the rest of an `.attribute`. For `arch`, gives the extensions.
    pub(super) fn read(&mut self, text: &mut Cursor, host: &mut dyn Host) -> Result<Option<u64>> {
        let word = text.peek_word();
        let name = word.strip_prefix("Tag_RISCV_").unwrap_or(word);
        let tag = match TAGS.iter().find(|&&(known, _)| known == name) {
            Some(&(_, tag)) => {
                text.word();
                tag
            }
            None => {
                let unknown = text.expected("a tag such as `arch`, or a number from 4 on");
                text.constant_in(host, 4, i64::MAX).map_err(|_| unknown)? as u64
            }
        };
        text.expect(b',')?;
        let at = text.offset();
        if tag % 2 == 0 {
            let mut bytes = Vec::new();
            push_uleb128(&mut bytes, text.constant_in(host, 0, i64::MAX)? as u64);
            self.0.insert(tag, bytes);
            return Ok(None);
        }
        let string = text.string()?;
        if string.contains('\0') {
            return Err(Problem::Rule("an attribute cannot hold a zero byte").at(at));
        }
        if tag != ARCHITECTURE {
            self.set_string(tag, &string);
            return Ok(None);
        }
        let set = extensions::parse(&string).ok_or(super::BAD_STRING.at(at))?;
        // A compiler's string has all its versions, and may name extensions that the table lacks.
        let is_complete = string
            .split('_')
            .all(|part| matches!(part.as_bytes(), [.., b'0'..=b'9', b'p', b'0'..=b'9']));
        let is_kept = is_complete && string.starts_with("rv64i2p");
        self.set_string(tag, &if is_kept { string } else { extensions::canonical(set) });
        Ok(Some(set))
    }

    /// Adds the section, unless there is nothing to say or the text has written its own.
    pub fn add_to(&self, object: &mut Object) {
        const NAME: &str = ".riscv.attributes";
        const WHOLE_FILE: u8 = 1;
        if self.0.is_empty() || object.sections.iter().any(|section| section.name == NAME) {
            return;
        }
        let mut pairs = Vec::new();
        for (&tag, value) in &self.0 {
            push_uleb128(&mut pairs, tag);
            pairs.extend(value);
        }
        // A length counts itself, and the tag before it.
        let length = |bytes: &[u8], more: u32| (bytes.len() as u32 + more).to_le_bytes();
        let vendor = [&b"riscv\0"[..], &[WHOLE_FILE], &length(&pairs, 5), &pairs].concat();
        let bytes = [&b"A"[..], &length(&vendor, 4), &vendor].concat();
        object.add_section(Section {
            kind: elf::SHT_RISCV_ATTRIBUTES,
            bytes,
            ..Section::named(NAME)
        });
    }
}
