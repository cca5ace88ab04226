//! `.riscv.attributes`, which tells a linker what an object needs of its machine.

use seaway_object::{Object, elf};

use super::extensions;
use crate::syntax::{BuildAttributes, Cursor, Host, Result};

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

/// RISC-V's build attributes.
#[derive(Debug, Default)]
pub struct Attributes(BuildAttributes);

impl Attributes {
    /// Those of code with these extensions.
    pub fn of(set: u64) -> Self {
        let mut attributes = Self::default();
        attributes.0.set_string(ARCHITECTURE, &extensions::canonical(set));
        attributes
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
            self.0.set_number(tag, text.constant_in(host, 0, i64::MAX)? as u64);
            return Ok(None);
        }
        let string = text.string()?;
        if tag != ARCHITECTURE {
            self.0.set_string(tag, &string);
            return Ok(None);
        }
        let set = extensions::parse(&string).ok_or(super::BAD_STRING.at(at))?;
        // A compiler's string has all its versions, and may name extensions that the table lacks.
        let is_complete = string
            .split('_')
            .all(|part| matches!(part.as_bytes(), [.., b'0'..=b'9', b'p', b'0'..=b'9']));
        let is_kept = is_complete && string.starts_with("rv64i2p");
        self.0.set_string(tag, &if is_kept { string } else { extensions::canonical(set) });
        Ok(Some(set))
    }

    /// Adds the section, unless there is nothing to say or the text has written its own.
    pub fn add_to(&self, object: &mut Object) {
        self.0.add_to(object, "riscv", elf::SHT_RISCV_ATTRIBUTES);
    }
}
