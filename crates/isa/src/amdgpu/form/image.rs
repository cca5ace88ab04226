//! Images: MIMG, which gfx12 parts into VIMAGE and VSAMPLE.
//!
//! The size of the data follows from `dmask`, `d16` and `tfe`. On RDNA that of the address follows
//! from `dim` and `a16`, and its registers may lie scattered.

use super::cache::{self, Access, Bits};
use super::{Form, Slot};
use crate::amdgpu::draft::Draft;
use crate::amdgpu::gpu::Set;
use crate::amdgpu::operand::{Accepts, Modifier, Packed, Size, Style, Syntax, Value};
use crate::amdgpu::table::{Element, Notes, Role, Type};
use crate::amdgpu::words::{Field, Words, bit, bits};
use crate::syntax::{Problem, Result};

/// Each shape of image, with its number of coordinates and of slopes.
const SHAPES: [(&str, u8, u8); 8] = [
    ("1D", 1, 2),
    ("2D", 2, 4),
    ("3D", 3, 6),
    ("CUBE", 3, 4),
    ("1D_ARRAY", 2, 2),
    ("2D_ARRAY", 3, 4),
    ("2D_MSAA", 3, 4),
    ("2D_MSAA_ARRAY", 4, 4),
];
const FIRST_MSAA: u32 = 6;

static DIM: Packed = Packed {
    read: |reader| {
        let (at, word) = (reader.text.offset(), reader.text.word());
        let name = word.strip_prefix("SQ_RSRC_IMG_").unwrap_or(word);
        let place = SHAPES.iter().position(|shape| shape.0 == name);
        Ok(place.ok_or(Problem::Expected("a shape, such as `2D` or `CUBE`").at(at))? as u32)
    },
    print: |printer, dim| {
        let fits = dim >= FIRST_MSAA || !printer.form.has(Notes::MSAA);
        fits.then(|| write!(printer, "SQ_RSRC_IMG_{}", SHAPES[dim as usize].0))
    },
};

#[derive(Clone, Copy)]
struct Layout {
    data: Field,
    resource: Field,
    sampler: Field,
    /// How many words of scattered addresses follow.
    extra_words: Field,
    dmask: Field,
    dim: Field,
    unorm: Field,
    r128: Field,
    a16: Field,
    tfe: Field,
    lwe: Field,
    da: Field,
    d16: Field,
}

/// On gfx12, whether it has the encoding with a sampler.
fn is_vsample(form: &Form) -> bool {
    form.has(Notes::SAMPLER) || form.has(Notes::MSAA)
}

impl Layout {
    fn of(form: &Form) -> Self {
        let set = form.set;
        let none = Field::NONE;
        let first = Self {
            data: bits(40, 47),
            resource: bits(48, 52),
            sampler: bits(53, 57),
            extra_words: none,
            dmask: bits(8, 11),
            dim: none,
            unorm: bit(12),
            r128: bit(15),
            a16: none,
            tfe: bit(16).when(!set.is_cdna()),
            lwe: bit(17),
            da: bit(14),
            d16: bit(63).when(set >= Set::Gfx803),
        };
        match set.generation() {
            ..9 => first,
            9 => Self { r128: none, a16: bit(15), ..first },
            10 => {
                Self { extra_words: bits(1, 2), dim: bits(3, 5), a16: bit(62), da: none, ..first }
            }
            11 => Self {
                sampler: bits(58, 62),
                extra_words: bit(0),
                dim: bits(2, 4),
                unorm: bit(7),
                a16: bit(16),
                tfe: bit(53),
                lwe: bit(54),
                da: none,
                d16: bit(17),
                ..first
            },
            _ => Self {
                data: bits(32, 39),
                resource: bits(43, 47),
                sampler: bits(57, 61),
                extra_words: none,
                dmask: bits(22, 25),
                dim: bits(0, 2),
                unorm: bit(13).when(is_vsample(form)),
                r128: bit(4),
                a16: bit(6),
                tfe: if is_vsample(form) { bit(3) } else { bit(55) },
                lwe: bit(40).when(is_vsample(form)),
                da: none,
                d16: bit(5),
            },
        }
    }
}

/// The forms with a list come first, since `[v0, v1]` could also be read as one range.
pub fn forms(blank: &Form) -> Vec<Form> {
    let bytes = |count: u8| (0..count).map(|place| bits(64 + 8 * place, 71 + 8 * place));
    let first = bits(32, 39);
    match blank.generation() {
        ..10 => vec![form(blank, 0, vec![first])],
        generation @ (10 | 11) => {
            let most = if generation == 10 { 3 } else { 1 };
            let scattered =
                |extra| form(blank, extra, [first].into_iter().chain(bytes(4 * extra)).collect());
            (1..=most).chain([0]).map(scattered).collect()
        }
        _ => {
            let fifth = (!is_vsample(blank)).then_some(bits(56, 63));
            vec![
                form(blank, 1, bytes(4).chain(fifth).collect()),
                form(blank, 1, bytes(1).collect()),
            ]
        }
    }
}

fn form(blank: &Form, extra_words: u8, addresses: Vec<Field>) -> Form {
    let layout = Layout::of(blank);
    let set = blank.set;
    let size = 2 + extra_words;
    let mut form = match set.generation() {
        ..11 => {
            blank.start(size, 0xf000_0000 | u32::from(blank.instruction.opcode >> 7), bits(18, 24))
        }
        11 => blank.start(size, 0xf000_0000, bits(18, 25)),
        _ => blank.start(
            size,
            if is_vsample(blank) { 0xe400_0000 } else { 0xd000_0000 },
            bits(14, 21),
        ),
    };
    form.base.set(layout.extra_words, extra_words.into());
    let data = Value::data(Type::I32, layout.data, bit(16).when(set.is_cdna()));
    form.operand(Value { size: Size::Depends(data_sizes), ..data });
    let address =
        |field, rule| Value { size: Size::Depends(rule), ..Value::vector(Type::I32, field) };
    form.operand(match addresses[..] {
        [only] => Slot::Value(address(only, whole_address_sizes)),
        _ => Slot::List(
            addresses.iter().zip(PART_SIZES).map(|(&field, rule)| address(field, rule)).collect(),
        ),
    });
    let scalars = |count, field| Value {
        shift: 2,
        ..Value::new(Accepts::PLAIN, Type::new(Element::I32, count), field)
    };
    form.operand(scalars(if form.has(Notes::RAY) { 4 } else { 8 }, layout.resource));
    if form.has(Notes::SAMPLER) {
        form.operand(scalars(4, layout.sampler));
    }
    if form.has(Notes::RAY) {
        form.base.set(layout.dmask, 15);
        form.base.set(layout.unorm, 1);
        form.base.set(layout.r128, 1);
        form.flag("a16", layout.a16.when(form.instruction.profile().results()[0].ty.count == 4));
    } else {
        modifiers(&mut form, layout);
    }
    form.ignore(match set.generation() {
        ..10 => [bits(1, 6), bit(7).when(!set.is_cdna()), bits(58, 62), Field::NONE],
        10 => [bit(6), bit(14), bits(58, 61), Field::NONE],
        11 => [bit(1), bits(5, 6), bits(55, 57), bit(63)],
        _ if is_vsample(blank) => [bits(8, 12), bits(41, 42), bits(55, 56), Field::NONE],
        _ => [bit(3), bits(8, 13), bits(40, 42), Field::NONE],
    });
    form
}

fn modifiers(form: &mut Form, layout: Layout) {
    let access = Access::of(form.instruction.profile());
    form.modifier(Modifier::number("dmask", layout.dmask, Style::Hexadecimal));
    if layout.dim.exists() {
        form.modifier(Modifier::new("dim", layout.dim, Syntax::Packed(&DIM)).always_shown());
        form.demand(layout.dim, None, "`dim` is missing");
    }
    form.flag("unorm", layout.unorm);
    let places = match form.generation() {
        ..11 => Bits { glc: 13, slc: 25, dlc: 7, scc: 7 },
        _ => Bits { glc: 14, slc: 12, dlc: 13, scc: 0 },
    };
    cache::vector(form, places, access);
    form.flag("r128", layout.r128);
    form.flag("a16", layout.a16);
    form.flag("tfe", layout.tfe);
    form.flag("lwe", layout.lwe);
    form.flag("da", layout.da);
    form.flag("d16", layout.d16.when(access != Access::Atomic && !form.has(Notes::NOD16)));
    form.check = check;
}

fn check(form: &Form, draft: &Draft) -> Result {
    let layout = Layout::of(form);
    let dmask = draft.words.get(layout.dmask);
    if form.has(Notes::GATHER) || form.has(Notes::MSAA) && form.set >= Set::Gfx1100 {
        draft.require(dmask.is_power_of_two(), "`dmask` must choose exactly one channel")?;
    }
    if form.has(Notes::MSAA) {
        draft.require(draft.words.get(layout.dim) >= FIRST_MSAA, "`dim` must be an MSAA shape")?;
    }
    if Access::of(form.instruction.profile()) == Access::Atomic {
        draft.require(matches!(dmask, 1 | 3 | 15), "an atomic `dmask` is 0x1, 0x3 or 0xf")?;
    }
    cache::check(form, draft)
}

fn data_sizes(form: &Form, words: &Words) -> u64 {
    let layout = Layout::of(form);
    let profile = form.instruction.profile();
    if form.has(Notes::RAY) {
        return 1 << profile.results()[0].ty.count;
    }
    let is_four = form.has(Notes::GATHER) || form.has(Notes::MSAA) && form.set >= Set::Gfx1100;
    let mut count = if is_four { 4 } else { words.get(layout.dmask).count_ones().max(1) };
    if words.has(layout.d16) && form.set >= Set::Gfx900 {
        count = count.div_ceil(2);
    }
    let possible: u64 =
        match profile.inputs().iter().filter(|input| input.role == Role::Any).count() {
            0 if form.has(Notes::GATHER) => 0b11_0100,
            0 => 0b11_1110,
            1 => 0b1110,
            _ => 0b11_1100,
        };
    // On RDNA a sample may be taken only to bring it into the cache.
    let is_sample = form.has(Notes::SAMPLER) && !form.has(Notes::GATHER) && !form.has(Notes::NOD16);
    possible & 1 << (count + words.get(layout.tfe)) | u64::from(is_sample && form.set.is_rdna())
}

/// How many registers the address fills, for a shape.
fn address_size(form: &Form, (_, coordinates, slopes): (&str, u8, u8), a16: bool) -> u8 {
    let mut whole = 0;
    let mut packable = 0u8;
    for input in form.instruction.profile().inputs() {
        match input.role {
            Role::Offset | Role::Bias | Role::Compare => whole += 1,
            Role::Slopes => whole += slopes,
            // Those along each axis are packed apart.
            Role::Slopes16 => whole += (slopes / 2).next_multiple_of(2),
            Role::Position => packable += coordinates,
            Role::Level => packable += 1,
            _ => {}
        }
    }
    whole + if a16 { packable.div_ceil(2) } else { packable }
}

/// The sizes of an address's smallest parts, of which there are as many as are not zero.
fn address_parts(form: &Form, words: &Words) -> [u8; 16] {
    let (layout, mut parts) = (Layout::of(form), [0; 16]);
    let a16 = words.has(layout.a16);
    if !form.has(Notes::RAY) {
        parts[..address_size(form, SHAPES[words.get(layout.dim) as usize], a16).into()].fill(1);
        return parts;
    }
    // With `a16` a ray's direction and its inverse share three registers.
    let inputs = form.instruction.profile().inputs();
    let sizes = inputs[..inputs.len() - usize::from(a16)].iter().map(|input| input.ty.registers());
    match form.generation() {
        10 => parts[..sizes.sum::<u8>().into()].fill(1),
        _ => parts.iter_mut().zip(sizes).for_each(|(part, size)| *part = size),
    }
    parts
}

/// There are no ranges of 13 to 15 registers.
fn range_of(count: u8) -> u64 {
    1 << if count > 12 { 16 } else { count }
}

fn whole_address_sizes(form: &Form, words: &Words) -> u64 {
    if !form.set.is_rdna() {
        return unshaped_address_sizes(form);
    }
    match address_parts(form, words).iter().sum() {
        2.. if form.set >= Set::Gfx1200 => 0,
        // Older programs round these up.
        count @ 5..=7 => range_of(count) | range_of(8),
        count => range_of(count),
    }
}

/// Before gfx10 an instruction does not know the image's shape, so any might be meant.
fn unshaped_address_sizes(form: &Form) -> u64 {
    if !form.has(Notes::SAMPLER) {
        return 0b1_1110;
    }
    let least = address_size(form, SHAPES[0], true)
        - u8::from(form.instruction.profile().has(Role::Slopes));
    let most = address_size(form, SHAPES[2], false).max(4);
    (least..=most).chain((most > 4).then_some(8)).fold(0, |sizes, count| sizes | range_of(count))
}

/// The size of one entry of a list. From gfx11 on, the last takes all that is left.
fn part_sizes<const PLACE: usize>(form: &Form, words: &Words) -> u64 {
    let parts = address_parts(form, words);
    let length = form.slots.iter().find_map(|slot| match slot {
        Slot::List(entries) => Some(entries.len()),
        _ => None,
    });
    let rest = parts[PLACE..].iter().sum();
    // A list has two entries at least, and on gfx10 no word to spare.
    let is_needed = PLACE == 1 || form.set.generation() == 10 && length == Some(PLACE + 4);
    match (is_needed, length == Some(PLACE + 1)) {
        (true, _) if rest == 0 => 0,
        (_, true) if form.set.generation() == 10 && rest > 1 => 0,
        (_, true) => range_of(rest),
        (_, false) => range_of(parts[PLACE]),
    }
}

const PART_SIZES: [fn(&Form, &Words) -> u64; 13] = [
    part_sizes::<0>,
    part_sizes::<1>,
    part_sizes::<2>,
    part_sizes::<3>,
    part_sizes::<4>,
    part_sizes::<5>,
    part_sizes::<6>,
    part_sizes::<7>,
    part_sizes::<8>,
    part_sizes::<9>,
    part_sizes::<10>,
    part_sizes::<11>,
    part_sizes::<12>,
];
