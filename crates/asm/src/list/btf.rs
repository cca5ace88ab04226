//! Reads the CO-RE relocations of `.BTF.ext`, which a loader fills from the running kernel's types.

use std::fmt::Write;

use seaway_object::Endian;

use super::code::Note;
use super::printable;

#[rustfmt::skip]
const RELOCATIONS: [&str; 13] = [
    "byte_off", "byte_sz", "field_exists", "signed", "lshift_u64", "rshift_u64", "local_type_id",
    "target_type_id", "type_exists", "type_size", "enumval_exists", "enumval_value", "type_matches",
];

// The kinds of type.
const INTEGER: u32 = 1;
const ARRAY: u32 = 3;
const STRUCT: u32 = 4;
const UNION: u32 = 5;
const ENUM: u32 = 6;
const FORWARD: u32 = 7;
const TYPEDEF: u32 = 8;
const VOLATILE: u32 = 9;
const CONST: u32 = 10;
const RESTRICT: u32 = 11;
const PROTOTYPE: u32 = 13;
const VARIABLE: u32 = 14;
const DATA_SECTION: u32 = 15;
const DECLARATION_TAG: u32 = 17;
const TYPE_TAG: u32 = 18;
const ENUM64: u32 = 19;

/// How many qualifiers and typedefs are followed, as the kernel limits them.
const LONGEST_CHAIN: usize = 32;

/// Bytes that are read as words of 32 bits.
#[derive(Clone, Copy)]
struct Words<'a>(&'a [u8], Endian);

impl Words<'_> {
    fn get(self, index: usize) -> Option<u32> {
        Some(self.1.read(self.0.get(4 * index..)?.get(..4)?) as u32)
    }

    fn skip(self, bytes: usize) -> Option<Self> {
        Some(Self(self.0.get(bytes..)?, self.1))
    }

    /// The part whose offset from the header's end, and whose size, the header has at an index.
    fn part(self, index: usize) -> Option<Self> {
        let rest = self.skip(self.get(1)? as usize)?.skip(self.get(index)? as usize)?;
        Some(Self(rest.0.get(..self.get(index + 1)? as usize)?, self.1))
    }

    /// The kind of the type that starts here, and how many members it has.
    fn kind(self) -> Option<(u32, usize)> {
        self.get(1).map(|info| (info >> 24 & 31, info as usize & 0xffff))
    }

    /// A member of the type that starts here.
    fn member(self, index: usize) -> Option<Self> {
        let (kind, count) = self.kind()?;
        self.skip(12 + index.min(count) * if kind == ENUM { 8 } else { 12 })
            .filter(|_| index < count)
    }
}

struct Types<'a> {
    /// The types from number 1 on.
    list: Vec<Words<'a>>,
    strings: &'a [u8],
}

/// Each relocation in words, with its section's name. Of a damaged table it gives what it can.
pub fn relocations(types: &[u8], extension: &[u8], endian: Endian) -> Vec<(String, Note)> {
    let mut found = Vec::new();
    Types::new(Words(types, endian))
        .and_then(|types| types.read(Words(extension, endian), &mut found));
    found
}

impl<'a> Types<'a> {
    fn new(section: Words<'a>) -> Option<Self> {
        let mut list = Vec::new();
        let mut rest = section.part(2)?;
        while let Some((kind, count)) = rest.kind() {
            list.push(rest);
            let more = match kind {
                INTEGER | VARIABLE | DECLARATION_TAG => 4,
                ARRAY => 12,
                ENUM | PROTOTYPE => 8 * count,
                STRUCT | UNION | DATA_SECTION | ENUM64 => 12 * count,
                _ => 0,
            };
            rest = rest.skip(12 + more)?;
        }
        Some(Self { list, strings: section.part(4)?.0 })
    }

    fn read(&self, extension: Words, found: &mut Vec<(String, Note)>) -> Option<()> {
        let table = extension.part(6).filter(|_| extension.get(1) >= Some(32))?;
        let size = table.get(0).filter(|&size| size >= 16)? as usize;
        let mut rest = table.skip(4)?;
        loop {
            let section = self.string(rest.get(0)?)?;
            let count = rest.get(1)?;
            rest = rest.skip(8)?;
            for _ in 0..count {
                let text = self.describe(rest).unwrap_or_else(|| "<damaged>".to_owned());
                found.push((section.clone(), (rest.get(0)?.into(), format!("CO-RE  {text}"))));
                rest = rest.skip(size)?;
            }
        }
    }

    fn string(&self, offset: u32) -> Option<String> {
        self.strings.get(offset as usize..)?.split(|&byte| byte == 0).next().map(printable)
    }

    fn get(&self, id: u32) -> Option<Words<'a>> {
        self.list.get((id as usize).checked_sub(1)?).copied()
    }

    /// A type without its qualifiers and typedefs.
    fn plain(&self, id: u32) -> Option<Words<'a>> {
        let is_wrapper = |it: &Words| matches!(it.kind(), Some((TYPEDEF..=RESTRICT | TYPE_TAG, _)));
        let chain = std::iter::successors(self.get(id), |outer| self.get(outer.get(2)?));
        chain.take(LONGEST_CHAIN).find(|it| !is_wrapper(it))
    }

    /// The name that starts a type or a member, or else its number.
    fn name(&self, entry: Words, number: usize) -> Option<String> {
        let name = self.string(entry.get(0)?)?;
        Some(if name.is_empty() { format!("<anon {number}>") } else { name })
    }

    fn type_name(&self, mut id: u32) -> Option<String> {
        let mut text = String::new();
        for _ in 0..LONGEST_CHAIN {
            let Some(entry) = self.get(id) else { return Some(text + "void") };
            let kind = entry.kind()?.0;
            text += match kind {
                CONST => "const ",
                VOLATILE => "volatile ",
                RESTRICT => "restrict ",
                TYPEDEF => "typedef ",
                STRUCT | FORWARD => "struct ",
                UNION => "union ",
                ENUM | ENUM64 => "enum ",
                _ => "",
            };
            if !matches!(kind, VOLATILE..=RESTRICT | TYPE_TAG) {
                return Some(text + &self.name(entry, id as usize)?);
            }
            id = entry.get(2)?;
        }
        None
    }

    fn describe(&self, record: Words) -> Option<String> {
        let id = record.get(1)?;
        let access = self.string(record.get(2)?)?;
        let kind = record.get(3)?;
        let indices = access.split(':').map(|index| index.parse().ok());
        let indices: Vec<usize> = indices.collect::<Option<_>>()?;
        let mut text =
            format!("<{}> [{id}] {}", RELOCATIONS.get(kind as usize)?, self.type_name(id)?);
        let _ = match kind {
            ..=5 => write!(text, "::{} ({access})", self.path(id, &indices)?),
            10 | 11 => {
                let entry = self.plain(id)?;
                let member = entry.member(indices[0])?;
                let is_signed = entry.get(1)? >> 31 != 0;
                let value = match (entry.kind()?.0, member.get(1)?) {
                    (ENUM, low) if is_signed => i64::from(low as i32),
                    (ENUM, low) => low.into(),
                    (_, low) => i64::from(member.get(2)?) << 32 | i64::from(low),
                };
                let value = if is_signed { i128::from(value) } else { (value as u64).into() };
                write!(text, "::{} = {value}", self.name(member, indices[0])?)
            }
            _ => Ok(()),
        };
        Some(text)
    }

    /// The members and elements that some indices lead through. The first index is a pointer's.
    fn path(&self, mut id: u32, indices: &[usize]) -> Option<String> {
        let mut path = if indices[0] == 0 { String::new() } else { format!("[{}]", indices[0]) };
        for &index in &indices[1..] {
            let outer = self.plain(id)?;
            if outer.kind()?.0 == ARRAY {
                let _ = write!(path, "[{index}]");
                id = outer.get(3)?;
            } else {
                let member = outer.member(index)?;
                let dot = if path.is_empty() { "" } else { "." };
                let _ = write!(path, "{dot}{}", self.name(member, index)?);
                id = member.get(1)?;
            }
        }
        Some(path)
    }
}
