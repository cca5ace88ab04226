//! `.gnu_attribute`, by which an object tells the linker which variant of an ABI it follows.

use std::collections::BTreeMap;

use seaway_object::dwarf::push_uleb128;
use seaway_object::{Object, Section, elf};

use super::{Cursor, Host, Result};

/// The last value that each tag was given.
#[derive(Clone, Debug, Default)]
pub struct GnuAttributes(BTreeMap<u64, u64>);

impl GnuAttributes {
    /// Takes `TAG, VALUE`.
    pub fn read(&mut self, text: &mut Cursor, host: &mut dyn Host) -> Result {
        let tag = text.constant_in(host, 0, i64::MAX)?;
        text.expect(b',')?;
        self.0.insert(tag as u64, text.constant_in(host, 0, i64::MAX)? as u64);
        Ok(())
    }

    /// Adds their section to an object, if there are any.
    pub fn add_to(&self, object: &mut Object) {
        if self.0.is_empty() {
            return;
        }
        let mut list = Vec::new();
        for (&tag, &value) in &self.0 {
            push_uleb128(&mut list, tag);
            push_uleb128(&mut list, value);
        }
        // One vendor, with one list for the whole file; each counts its own size.
        let (endian, size) = (object.format.endian, list.len() as u64 + 5);
        let mut bytes = vec![b'A'];
        endian.push(&mut bytes, size + 8, 4);
        bytes.extend(b"gnu\0\x01");
        endian.push(&mut bytes, size, 4);
        bytes.extend(list);
        let kind = elf::SHT_GNU_ATTRIBUTES;
        object.add_section(Section { kind, bytes, ..Section::named(".gnu.attributes") });
    }
}
