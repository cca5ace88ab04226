//! Build attributes, by which an object tells the linker which variant of an ABI it follows.

use std::collections::BTreeMap;

use seaway_object::dwarf::push_uleb128;
use seaway_object::{Object, Section, elf};

use super::{Cursor, Host, Result};

/// The bytes of the last value that each tag was given.
#[derive(Clone, Debug, Default)]
pub struct BuildAttributes(BTreeMap<u64, Vec<u8>>);

impl BuildAttributes {
    /// Gives a tag a number.
    pub fn set_number(&mut self, tag: u64, number: u64) {
        let mut bytes = Vec::new();
        push_uleb128(&mut bytes, number);
        self.0.insert(tag, bytes);
    }

    /// Gives a tag a string.
    pub fn set_string(&mut self, tag: u64, text: &str) {
        self.0.insert(tag, [text.as_bytes(), &[0]].concat());
    }

    /// Takes the `TAG, VALUE` of a `.gnu_attribute`.
    pub fn read_gnu(&mut self, text: &mut Cursor, host: &mut dyn Host) -> Result {
        let tag = text.constant_in(host, 0, i64::MAX)? as u64;
        text.expect(b',')?;
        match text.peek() {
            b'"' => self.set_string(tag, &text.string()?),
            _ => self.set_number(tag, text.constant_in(host, 0, i64::MAX)? as u64),
        }
        Ok(())
    }

    /// Adds them to an object as GNU's.
    pub fn add_as_gnu(&self, object: &mut Object) {
        self.add_to(object, "gnu", elf::SHT_GNU_ATTRIBUTES);
    }

    /// Adds a vendor's section, unless there is nothing to say or the text has written its own.
    pub fn add_to(&self, object: &mut Object, vendor: &str, kind: u32) {
        const WHOLE_FILE: u8 = 1;
        let name = format!(".{vendor}.attributes");
        if self.0.is_empty() || object.sections.iter().any(|section| section.name == name) {
            return;
        }
        let mut pairs = Vec::new();
        for (&tag, value) in &self.0 {
            push_uleb128(&mut pairs, tag);
            pairs.extend(value);
        }
        // One vendor, with one list. Each size counts itself, and the list's counts its tag too.
        let endian = object.format.endian;
        let size_of_list = pairs.len() as u64 + 5;
        let mut bytes = vec![b'A'];
        endian.push(&mut bytes, size_of_list + vendor.len() as u64 + 5, 4);
        bytes.extend(vendor.bytes().chain([0, WHOLE_FILE]));
        endian.push(&mut bytes, size_of_list, 4);
        bytes.extend(pairs);
        object.add_section(Section { kind, bytes, ..Section::named(&name) });
    }
}
