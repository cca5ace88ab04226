//! The metadata of a code object: YAML in the text, MessagePack in a note.

use rmp::encode::{self, ByteBuf};
use seaway_object::{Section, elf};

use super::schema;
use super::yaml::{self, Flaw, Value};
use crate::syntax::{Cursor, Fault, Host, Problem, Result};

const END: &str = ".end_amdgpu_metadata";
const NT_AMDGPU_METADATA: u32 = 32;
const OWNER: &[u8] = b"AMDGPU\0";

/// Reads up to `.end_amdgpu_metadata`, and appends the note.
pub fn read(text: &mut Cursor, host: &mut dyn Host) -> Result {
    let start = text.offset();
    let rest = &text.text()[start..];
    let starts_line =
        |&at: &usize| rest[..at].trim_end_matches([' ', '\t']).ends_with(['\n', '\r']);
    let length = memchr::memmem::find_iter(rest.as_bytes(), END).find(starts_line);
    text.advance(length.map_or(rest.len(), |length| length + END.len()));
    let length =
        length.ok_or(Problem::Rule("this metadata has no `.end_amdgpu_metadata`").at(start))?;
    let packed = pack(rest[..length].trim_end()).map_err(|(at, message)| {
        Fault::new(text.text().floor_char_boundary(start + at), message)
    })?;
    host.push_section(Section { flags: elf::SHF_ALLOC, ..Section::named(".note") });
    let header =
        [OWNER.len() as u32, packed.len() as u32, NT_AMDGPU_METADATA].map(u32::to_le_bytes);
    let appended = [header.as_flattened(), OWNER, &packed].into_iter().try_for_each(|part| {
        host.bytes().extend_from_slice(part);
        host.align(4, start)
    });
    host.pop_section();
    appended
}

fn pack(text: &str) -> std::result::Result<Vec<u8>, Flaw> {
    let plain = yaml::plain(text);
    let joined = std::cell::OnceCell::new();
    let mut root = yaml::parse(&plain).or_else(|flaw| {
        yaml::parse(joined.get_or_init(|| yaml::join_brackets(&plain))).map_err(|_| flaw)
    })?;
    schema::check(&mut root)?;
    let mut out = ByteBuf::with_capacity(text.len() / 2);
    write(&root.value, &mut out);
    Ok(out.into_vec())
}

/// Each value takes its shortest encoding. Writing to memory cannot fail.
fn write(value: &Value, out: &mut ByteBuf) {
    match *value {
        Value::Nil => _ = encode::write_nil(out),
        Value::Boolean(truth) => _ = encode::write_bool(out, truth),
        Value::Integer(number @ 0..) => _ = encode::write_uint(out, number as u64),
        Value::Integer(number) => _ = encode::write_sint(out, number as i64),
        Value::Float(number) if (number as f32).is_normal() => {
            _ = encode::write_f32(out, number as f32)
        }
        Value::Float(number) => _ = encode::write_f64(out, number),
        Value::Text(ref text) => _ = encode::write_str(out, text),
        Value::List(ref items) => {
            _ = encode::write_array_len(out, items.len() as u32);
            items.iter().for_each(|item| write(&item.value, out));
        }
        Value::Map(ref pairs) => {
            _ = encode::write_map_len(out, pairs.len() as u32);
            for (key, item) in pairs {
                write(key, out);
                write(&item.value, out);
            }
        }
    }
}
