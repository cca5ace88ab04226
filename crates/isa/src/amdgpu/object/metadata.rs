//! The metadata of a code object: YAML in the text, MessagePack in a note.

use std::borrow::Cow;

use rmp::encode::{self, ByteBuf};
use saphyr_parser::{Event, Marker, Parser, StrInput, Tag};
use seaway_object::{Section, elf};

use super::schema;
use crate::syntax::{Cursor, Fault, Host, Problem, Result};

const END: &str = ".end_amdgpu_metadata";
const NT_AMDGPU_METADATA: u32 = 32;
const OWNER: &[u8] = b"AMDGPU\0";
const MAX_DEPTH: usize = 64;

pub struct Node<'a> {
    pub value: Value<'a>,
    pub at: Marker,
}

pub enum Value<'a> {
    Nil,
    Boolean(bool),
    Integer(i128),
    Float(f64),
    Text(Cow<'a, str>),
    List(Vec<Node<'a>>),
    /// Sorted by key.
    Map(Vec<(Cow<'a, str>, Node<'a>)>),
}

/// What is wrong, and where in the YAML.
pub type Flaw = (Marker, String);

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
    let yaml = as_yaml(rest[..length].trim_end());
    let packed = pack(&yaml).map_err(|(marker, message)| {
        let line: usize =
            yaml.split_inclusive('\n').take(marker.line().saturating_sub(1)).map(str::len).sum();
        let column = yaml[line..].chars().take(marker.col()).map(char::len_utf8).sum::<usize>();
        Fault::new(text.text().floor_char_boundary(start + line + column), message)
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

/// Turns tabs that indent into spaces, and the assembler's comments into YAML's. Nothing moves.
fn as_yaml(text: &str) -> String {
    let mut yaml = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let rest = line.trim_start_matches([' ', '\t']);
        yaml.extend(std::iter::repeat_n(' ', line.len() - rest.len()));
        match comment_in(rest.as_bytes()) {
            Some(at) => yaml.extend([&rest[..at], "#", &rest[at + 1..]]),
            None => yaml.push_str(rest),
        }
    }
    yaml
}

/// The first `;` or `//` that starts a word outside quotes.
fn comment_in(line: &[u8]) -> Option<usize> {
    memchr::memchr2(b';', b'/', line)?;
    let mut quote = None;
    (0..line.len()).find(|&at| {
        let starts_word = at == 0 || line[at - 1].is_ascii_whitespace();
        match line[at..] {
            [byte, ..] if quote == Some(byte) => quote = None,
            [byte @ (b'\'' | b'"'), ..] => quote = quote.or(Some(byte)),
            [b';', ..] | [b'/', b'/', ..] => return starts_word && quote.is_none(),
            _ => {}
        }
        false
    })
}

fn pack(yaml: &str) -> std::result::Result<Vec<u8>, Flaw> {
    let mut parser = Parser::new_from_str(yaml);
    let root = node(&mut parser, 0)?;
    let root = root.ok_or((Marker::new(0, 1, 0), "the metadata is empty".to_owned()))?;
    schema::check(&root)?;
    let mut out = ByteBuf::with_capacity(yaml.len() / 2);
    write(&root.value, &mut out);
    Ok(out.into_vec())
}

/// The next node, or `None` at the end of what holds it.
fn node<'a>(
    parser: &mut Parser<'a, StrInput<'a>>,
    depth: usize,
) -> std::result::Result<Option<Node<'a>>, Flaw> {
    let Some(next) = parser.next_event() else { return Ok(None) };
    let (event, span) = next.map_err(|error| (*error.marker(), error.info().to_owned()))?;
    let (at, flaw) = (span.start, |message: &str| (span.start, message.to_owned()));
    let value = match event {
        _ if depth > MAX_DEPTH => {
            return Err(flaw(&format!("metadata nests at most {MAX_DEPTH} deep")));
        }
        Event::StreamStart | Event::DocumentStart(_) => return node(parser, depth),
        Event::Alias(_) => return Err(flaw("metadata cannot use an alias")),
        Event::Scalar(text, _, _, tag) => {
            scalar(text, tag.as_deref()).ok_or_else(|| flaw("this does not fit its tag"))?
        }
        Event::SequenceStart(..) => Value::List(
            std::iter::from_fn(|| node(parser, depth + 1).transpose())
                .collect::<std::result::Result<_, _>>()?,
        ),
        Event::MappingStart(..) => {
            let mut pairs = Vec::new();
            while let Some(key) = node(parser, depth + 1)? {
                let Value::Text(name) = key.value else {
                    return Err((key.at, "a key must be a name".into()));
                };
                let value = node(parser, depth + 1)?.map_or(Value::Nil, |node| node.value);
                pairs.push((name, Node { value, at: key.at }));
            }
            pairs.sort_by(|a, b| a.0.cmp(&b.0));
            if let Some([_, (name, second)]) = pairs.array_windows().find(|[a, b]| a.0 == b.0) {
                return Err((second.at, format!("`{name}` is given twice")));
            }
            Value::Map(pairs)
        }
        _ => return Ok(None),
    };
    Ok(Some(Node { value, at }))
}

/// As in LLVM, quotes do not make a number or a truth into text: only the tag `!str` does.
fn scalar<'a>(text: Cow<'a, str>, tag: Option<&Tag>) -> Option<Value<'a>> {
    let boolean = || match &*text {
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "y" | "Y" | "on" | "On" | "ON" => {
            Some(Value::Boolean(true))
        }
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "n" | "N" | "off" | "Off" | "OFF" => {
            Some(Value::Boolean(false))
        }
        _ => None,
    };
    let float = || text.parse().ok().map(Value::Float);
    match tag.map(|tag| tag.suffix.as_str()) {
        Some("int") => integer(&text),
        Some("bool") => boolean(),
        Some("float") => float(),
        Some("nil") => Some(Value::Nil),
        Some("str") => Some(Value::Text(text)),
        Some(_) => None,
        None => integer(&text).or_else(boolean).or_else(float).or(Some(Value::Text(text))),
    }
}

fn integer(text: &str) -> Option<Value<'static>> {
    let (digits, sign) = text.strip_prefix('-').map_or((text, 1), |digits| (digits, -1));
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&digits[2..], 16),
        [b'0', b'b' | b'B', ..] => (&digits[2..], 2),
        [b'0', b'o', ..] => (&digits[2..], 8),
        [b'0', ..] => (digits, 8),
        [b'1'..=b'9', ..] => (digits, 10),
        _ => return None,
    };
    let number = sign * i128::from(u64::from_str_radix(digits, radix).ok()?);
    (number >= i64::MIN.into()).then_some(Value::Integer(number))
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
                _ = encode::write_str(out, key);
                write(&item.value, out);
            }
        }
    }
}
