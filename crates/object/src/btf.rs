//! BTF, the form in which Linux and its loaders read types and source lines.
//!
//! The section `.BTF` has the types and all strings. `.BTF.ext` ties a function's type and its lines
//! to its code.

use std::collections::HashMap;

use crate::Endian;

const MAGIC: u64 = 0xeb9f;
const VERSION: u8 = 1;
/// The linkage of a function or a variable that has a global symbol.
const GLOBAL: u32 = 1;
/// A line's number stands above its column, which has so many bits.
const COLUMN_BITS: u32 = 10;

/// Names a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeId(u32);

#[derive(Clone, Copy)]
enum Kind {
    Int = 1,
    Pointer = 2,
    Array = 3,
    Struct = 4,
    Function = 12,
    Prototype = 13,
    Variable = 14,
    Section = 15,
}

/// Where the code of a source line begins.
pub struct Line<'a> {
    /// In bytes, from the start of the section.
    pub offset: u32,
    /// The file's name.
    pub file: &'a str,
    /// The line's number.
    pub number: u32,
    /// Its text.
    pub text: &'a str,
}

/// The types and strings of one object.
pub struct Btf {
    endian: Endian,
    types: Vec<u32>,
    ids: HashMap<Vec<u32>, TypeId>,
    strings: Vec<u8>,
    offsets: HashMap<String, u32>,
}

impl Btf {
    /// One with no types.
    pub fn new(endian: Endian) -> Self {
        let offsets = HashMap::from([(String::new(), 0)]);
        Self { endian, types: Vec::new(), ids: HashMap::new(), strings: vec![0], offsets }
    }

    /// An integer.
    pub fn int(&mut self, name: &str, bytes: u32, is_signed: bool) -> TypeId {
        self.add(Kind::Int, name, 0, &[bytes, u32::from(is_signed) << 24 | (8 * bytes)])
    }

    /// A pointer.
    pub fn pointer(&mut self, to: TypeId) -> TypeId {
        self.add(Kind::Pointer, "", 0, &[to.0])
    }

    /// An array.
    pub fn array(&mut self, element: TypeId, length: u32) -> TypeId {
        let index = self.int("unsigned int", 4, false);
        self.add(Kind::Array, "", 0, &[0, element.0, index.0, length])
    }

    /// A struct, whose members have names, types and rising offsets in bytes.
    pub fn record(&mut self, name: &str, bytes: u32, members: &[(&str, TypeId, u32)]) -> TypeId {
        let mut words = vec![bytes];
        for &(name, ty, offset) in members {
            words.extend([self.string(name), ty.0, 8 * offset]);
        }
        self.add(Kind::Struct, name, members.len() as u32, &words)
    }

    /// A global function of one parameter.
    pub fn function(&mut self, name: &str, param: (&str, TypeId), result: TypeId) -> TypeId {
        let words = [result.0, self.string(param.0), param.1.0];
        let prototype = self.add(Kind::Prototype, "", 1, &words);
        self.add(Kind::Function, name, GLOBAL, &[prototype.0])
    }

    /// A section's global variables in their order, with names, types and sizes. Loaders take the
    /// offsets and the section's size from the object.
    pub fn section(&mut self, name: &str, variables: &[(&str, TypeId, u32)]) {
        let mut words = vec![0];
        for &(name, ty, bytes) in variables {
            words.extend([self.add(Kind::Variable, name, 0, &[ty.0, GLOBAL]).0, 0, bytes]);
        }
        self.add(Kind::Section, name, variables.len() as u32, &words);
    }

    /// The contents of `.BTF` and of `.BTF.ext`, for a section of code that holds one function.
    pub fn finish(mut self, section: &str, function: TypeId, lines: &[Line<'_>]) -> [Vec<u8>; 2] {
        let section = self.string(section);
        let functions = [8, section, 1, 0, function.0];
        let mut rows = vec![16, section, lines.len() as u32];
        for line in lines {
            let number = line.number.min(u32::MAX >> COLUMN_BITS) << COLUMN_BITS;
            rows.extend([line.offset, self.string(line.file), self.string(line.text), number]);
        }
        [
            self.two_parts(&self.encoded(&self.types), &self.strings, &[]),
            // The header goes on to say that there are no relocations of fields.
            self.two_parts(&self.encoded(&functions), &self.encoded(&rows), &[0, 0]),
        ]
    }

    /// Two parts, after a header that says where they are.
    fn two_parts(&self, first: &[u8], second: &[u8], more_header: &[u32]) -> Vec<u8> {
        let [one, other] = [first, second].map(|part| part.len() as u32);
        let header =
            [&[24 + 4 * more_header.len() as u32, 0, one, one, other], more_header].concat();
        let mut magic = Vec::new();
        self.endian.push(&mut magic, MAGIC, 2);
        [&magic, &[VERSION, 0][..], &self.encoded(&header), first, second].concat()
    }

    fn encoded(&self, words: &[u32]) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(4 * words.len());
        words.iter().for_each(|&word| self.endian.push(&mut bytes, word.into(), 4));
        bytes
    }

    /// The one type with these words.
    fn add(&mut self, kind: Kind, name: &str, count: u32, rest: &[u32]) -> TypeId {
        let words = [&[self.string(name), (kind as u32) << 24 | count], rest].concat();
        let next = TypeId(self.ids.len() as u32 + 1);
        *self.ids.entry(words).or_insert_with_key(|words| {
            self.types.extend(words);
            next
        })
    }

    fn string(&mut self, text: &str) -> u32 {
        *self.offsets.entry(text.to_owned()).or_insert_with(|| {
            let offset = self.strings.len() as u32;
            self.strings.extend(text.bytes().filter(|&byte| byte != 0).chain([0]));
            offset
        })
    }
}
