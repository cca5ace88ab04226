//! What a loader reads beside the code: the licence, the maps, and all types and lines in BTF.

use std::collections::BTreeMap;

use seaway_ir::{Contents, Described, Item, Module, Scalar, Section};
use seaway_object::Endian;
use seaway_object::btf::{Btf, Line, TypeId};

use super::{Hook, KernelProgram, entry, section};
use crate::Error;
use crate::buffer::Routine;
use crate::sections::Home;

/// A jump spans twice this many, which leaves room for what the kernel makes of some.
pub(super) const MAX_INSTRUCTIONS: usize = 1 << 14;
/// A load from a socket's packet becomes about twice this many.
const PACKET_LOAD_WEIGHT: usize = 8;
/// The opcodes of such loads, less their sizes.
const PACKET_LOADS: [u8; 2] = [0x20, 0x40];
const SIZE_BITS: u8 = 0x18;
/// The verifier's log shows no more of a line.
const MAX_QUOTED: usize = 200;

/// `BPF_MAP_TYPE_HASH`
const HASH: u32 = 1;
/// A map is declared by a struct of four pointers, whose types say it all.
const MAP_BYTES: u32 = 32;

pub(super) fn too_long(line: u32) -> Error {
    let message = format!(
        "with its calls inlined, this has more than the {MAX_INSTRUCTIONS} instructions that a program may"
    );
    Error::Unsupported { line, message }
}

fn check_length(module: &Module, routine: &Routine) -> Result<(), Error> {
    let weight = |word: &[u8]| {
        if PACKET_LOADS.contains(&(word[0] & !SIZE_BITS)) { PACKET_LOAD_WEIGHT } else { 1 }
    };
    if routine.text.bytes.chunks(8).map(weight).sum::<usize>() <= MAX_INSTRUCTIONS {
        return Ok(());
    }
    let first = routine.lines.first().map(|&(_, position)| position).unwrap_or_default();
    let before = module.lines_before.get(usize::from(first.file)).copied();
    Err(too_long(first.line + before.unwrap_or(0)))
}

pub(super) fn place_maps(module: &mut Module, variables: &[Described]) {
    for map in variables.iter().filter(|it| matches!(it.contents, Contents::Map(_))) {
        let data = &mut module.data[map.data];
        data.section = Some(section(".maps", "aw"));
        data.items = vec![Item::Zeros(MAP_BYTES.into())];
    }
}

impl KernelProgram {
    pub(in crate::bpf) fn describe(
        &self,
        module: &Module,
        routine: &Routine,
        endian: Endian,
    ) -> Result<Vec<(Section, Vec<u8>)>, Error> {
        check_length(module, routine)?;
        let mut btf = Btf::new(endian);
        let context =
            btf.record(if self.hook == Hook::Xdp { "xdp_md" } else { "__sk_buff" }, 0, &[]);
        let context = btf.pointer(context);
        let verdict = int(&mut btf, Scalar::I32);
        let function =
            btf.function(&module.functions[entry(module)].name, ("ctx", context), verdict);
        let mut sections = BTreeMap::<&str, Vec<_>>::new();
        for Described { data, contents } in &self.variables {
            let data = &module.data[*data];
            let bytes = data.size() as u32;
            let variable = (data.name.as_str(), type_of(&mut btf, contents, bytes), bytes);
            sections.entry(Home::of_data(data).name).or_default().push(variable);
        }
        sections.iter().for_each(|(name, variables)| btf.section(name, variables));
        let [types, lines] =
            btf.finish(self.hook.section(), function, &self.lines(module, routine));

        let license = [self.license.as_bytes(), &[0]].concat();
        Ok(vec![
            (section("license", "aw"), license),
            (section(".BTF", ""), types),
            (section(".BTF.ext", ""), lines),
        ])
    }

    /// The kernel wants one line for the first instruction, and at most one for any.
    fn lines<'a>(&'a self, module: &'a Module, routine: &Routine) -> Vec<Line<'a>> {
        let texts =
            Vec::from_iter(self.sources.iter().map(|source| Vec::from_iter(source.lines())));
        let in_code =
            routine.lines.iter().filter(|line| (line.0 as usize) < routine.text.bytes.len());
        let lines = BTreeMap::from_iter(in_code.copied()).into_iter().map(|(offset, position)| {
            let file = usize::from(position.file);
            let text = texts[file].get(position.line as usize - 1).map_or("", |text| text.trim());
            let text = &text[..text.floor_char_boundary(MAX_QUOTED)];
            Line { offset, file: &module.files[file], number: position.line, text }
        });
        lines.collect()
    }
}

fn int(btf: &mut Btf, scalar: Scalar) -> TypeId {
    let name = ["char", "short", "int", "long long"][usize::from(scalar.shift())];
    let sign = match scalar {
        Scalar::I8 => "signed ",
        _ if scalar.is_signed() => "",
        _ => "unsigned ",
    };
    btf.int(&[sign, name].concat(), scalar.bytes(), scalar.is_signed())
}

fn type_of(btf: &mut Btf, contents: &Contents, bytes: u32) -> TypeId {
    match *contents {
        Contents::Number(scalar) => int(btf, scalar),
        Contents::Array(scalar, length) => {
            let element = int(btf, scalar);
            btf.array(element, length)
        }
        Contents::Struct(ref name, ref members) => {
            let members =
                members.iter().map(|it| (it.name.as_str(), int(btf, it.scalar), it.offset));
            let members = Vec::from_iter(members);
            btf.record(name, bytes, &members)
        }
        Contents::Map(capacity) => {
            let [element, word] = [Scalar::I32, Scalar::I64].map(|scalar| int(btf, scalar));
            // A number is given as the length of an array.
            let [sort, capacity] = [HASH, capacity].map(|number| btf.array(element, number));
            let [sort, capacity, word] = [sort, capacity, word].map(|ty| btf.pointer(ty));
            let members = [
                ("type", sort, 0),
                ("max_entries", capacity, 8),
                ("key", word, 16),
                ("value", word, 24),
            ];
            btf.record("", bytes, &members)
        }
    }
}
