//! The parts of the text form that are one word each, in both directions.

use std::fmt::{self, Write};
use std::str::FromStr;

use crate::{
    AbiType, Access, AggregateId, AliasClass, Arity, Case, Convention, Facts, Field, Kind, Layout,
    Place, Position, Range, Scalar, Signature, Type,
};

pub(super) type Parsed<T> = Result<T, String>;

pub(super) fn number<T: FromStr>(word: &str) -> Parsed<T> {
    word.parse().map_err(|_| format!("expected a number, found `{word}`"))
}

pub(super) fn named<T: Copy>(table: &[(T, &str)], word: &str) -> Parsed<T> {
    let row = table.iter().find(|(_, name)| *name == word);
    row.map(|&(item, _)| item).ok_or_else(|| format!("unknown word `{word}`"))
}

pub(super) fn name_of<T: PartialEq>(table: &[(T, &'static str)], item: T) -> &'static str {
    table.iter().find(|row| row.0 == item).map_or("", |row| row.1)
}

/// The items of `[a,b,c]`.
pub(super) fn list(word: &str) -> Parsed<impl Iterator<Item = &str>> {
    let inside = word.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    Ok(inside.ok_or("expected a list in brackets")?.split_terminator(','))
}

pub(super) fn show_list(items: impl Iterator<Item = impl ToString>) -> String {
    format!("[{}]", items.map(|item| item.to_string()).collect::<Vec<_>>().join(","))
}

/// Any bytes as one word: `\` and two hexadecimal digits stand for one.
pub(super) fn escape(bytes: &[u8]) -> String {
    let mut word = String::new();
    for &byte in bytes {
        match byte.is_ascii_graphic() && !b"\\#\"+".contains(&byte) {
            true => word.push(byte.into()),
            false => _ = write!(word, "\\{byte:02x}"),
        }
    }
    word
}

pub(super) fn unescape(word: &str) -> Parsed<Vec<u8>> {
    let mut parts = word.trim_matches('"').split('\\');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        let byte = part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(byte.ok_or("expected two hexadecimal digits after `\\`")?);
        bytes.extend_from_slice(&part.as_bytes()[2..]);
    }
    Ok(bytes)
}

pub(super) fn text(word: &str) -> Parsed<String> {
    String::from_utf8(unescape(word)?).map_err(|error| error.to_string())
}

pub(super) fn bounds<T: FromStr>(word: &str) -> Parsed<(T, T)> {
    let (lo, hi) = word.split_once("..").unwrap_or((word, word));
    Ok((number(lo)?, number(hi)?))
}

pub(super) fn case(word: &str) -> Parsed<Case> {
    let (values, arm) = word.split_once(':').ok_or("expected `VALUES:ARM`")?;
    let (lo, hi) = bounds(values)?;
    Ok(Case { lo, hi, arm: number::<u16>(arm)?.into() })
}

/// `SIZE%ALIGN`
pub(super) fn layout(word: &str) -> Parsed<Layout> {
    let (size, align) = word.split_once('%').ok_or("expected `SIZE%ALIGN`")?;
    Ok(Layout { size: number(size)?, align: alignment(align)? })
}

pub(super) fn alignment(word: &str) -> Parsed<u32> {
    let is_valid = |align: &u32| align.is_power_of_two();
    word.parse().ok().filter(is_valid).ok_or_else(|| format!("`{word}` is no power of two"))
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%{}", self.size, self.align)
    }
}

/// `LINE`, or `FILE:LINE:COLUMN`
pub(super) fn position(word: &str) -> Parsed<Position> {
    Ok(match word.split(':').collect::<Vec<_>>()[..] {
        [file, line, column] => {
            Position { file: number(file)?, line: number(line)?, column: number(column)? }
        }
        _ => Position { line: number(word)?, ..Position::default() },
    })
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { file: 0, line, column: 0 } => write!(f, "{line}"),
            Self { file, line, column } => write!(f, "{file}:{line}:{column}"),
        }
    }
}

pub(super) fn ty(word: &str) -> Parsed<Type> {
    let (kind, values) = word.split_once(':').unwrap_or((word, ".."));
    let kind = named(&Kind::NAMES, kind)?;
    let (values, multiple) = values.split_once('%').unwrap_or((values, "1"));
    let (lo, hi) = values.trim_start_matches('!').split_once("..").ok_or("expected `LO..HI`")?;
    let bound = |text: &str, open| if text.is_empty() { Ok(open) } else { number(text) };
    let range = Range::new(bound(lo, i64::MIN)?, bound(hi, i64::MAX)?);
    let allowed = if values.starts_with('!') { Range::NONZERO } else { Range::ALL };
    let range = range.intersect(allowed).and_then(|range| range.intersect(kind.range()));
    let range = range.ok_or_else(|| format!("`{word}` is empty"))?;
    Ok(Type::new(kind, range.aligned(number::<u64>(multiple)?.trailing_zeros() as u8)))
}

/// A number, with its kind after it unless that is 64 bits wide. A NaN is written by its bits.
pub(super) fn constant(word: &str) -> Parsed<(Kind, u64)> {
    let (digits, kind) = match word.split_once(':') {
        Some((digits, kind)) => (digits, named(&Kind::NAMES[..5], kind)?),
        None if word.parse::<i64>().is_ok() => (word, Kind::I64),
        None => (word, Kind::F64),
    };
    let bits = match (digits.strip_prefix("0x"), kind) {
        (Some(bits), _) => u64::from_str_radix(bits, 16).map_err(|error| error.to_string())?,
        (_, Kind::F32) => number::<f32>(digits)?.to_bits().into(),
        (_, Kind::F64) => number::<f64>(digits)?.to_bits(),
        _ => number::<i64>(digits)? as u64,
    };
    Ok((kind, bits))
}

pub(super) fn show_constant(kind: Kind, bits: u64) -> String {
    let single = f32::from_bits(bits as u32);
    let double = f64::from_bits(bits);
    match kind {
        Kind::I64 => (bits as i64).to_string(),
        Kind::F64 if !double.is_nan() => format!("{double:?}"),
        Kind::F32 if !single.is_nan() => format!("{single:?}:f32"),
        Kind::F32 | Kind::F64 => format!("{bits:#x}:{}", kind.name()),
        _ => format!("{}:{}", bits as i64, kind.name()),
    }
}

/// A scalar and a list of what is not as usual.
pub(super) fn access(scalar: &str, details: &str) -> Parsed<Access> {
    let mut access = Access::raw(AliasClass::UNTYPED, named(&Scalar::NAMES, scalar)?, 0);
    for item in list(details)? {
        match item.split_once('=') {
            Some(("kind", kind)) => access.kind = named(&Kind::NAMES, kind)?,
            Some(("class", value)) => access.class = AliasClass(number(value)?),
            Some(("shift", value @ ("0" | "1" | "2" | "3"))) => access.shift = number(value)?,
            Some(("offset", value)) => access.offset = number(value)?,
            _ => access = access.with(named(&Facts::NAMES, item)?),
        }
    }
    Ok(access)
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { class, scalar, kind, shift, offset, facts } = *self;
        let details = [
            (kind != scalar.kind()).then(|| format!("kind={}", kind.name())),
            (class != AliasClass::UNTYPED).then(|| format!("class={}", class.0)),
            (shift != 0).then(|| format!("shift={shift}")),
            (offset != 0).then(|| format!("offset={offset}")),
        ];
        let facts = Facts::NAMES.iter().filter(|row| facts.has(row.0)).map(|row| row.1.to_owned());
        write!(f, "{} {}", scalar.name(), show_list(details.into_iter().flatten().chain(facts)))
    }
}

/// `OFFSET:SCALAR`, and perhaps `:union`, `:array`, `:padded` and `:odd`.
pub(super) fn field(word: &str) -> Parsed<Field> {
    let mut parts = word.split(':');
    Ok(Field {
        offset: number(parts.next().unwrap_or_default())?,
        scalar: named(&Scalar::NAMES[..9], parts.next().unwrap_or_default())?,
        is_in_union: word.contains(":union"),
        is_in_array: word.contains(":array"),
        is_in_padded: word.contains(":padded"),
        is_in_odd: word.contains(":odd"),
    })
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let union = if self.is_in_union { ":union" } else { "" };
        let array = if self.is_in_array { ":array" } else { "" };
        let padded = if self.is_in_padded { ":padded" } else { "" };
        let odd = if self.is_in_odd { ":odd" } else { "" };
        write!(f, "{}:{}{union}{array}{padded}{odd}", self.offset, self.scalar.name())
    }
}

/// As in `(i64,...,f64)->(i32)`, after `context` or `unprototyped` if it is either.
pub(super) fn signature(word: &str) -> Parsed<Signature> {
    let parts = word.strip_suffix(')').and_then(|rest| rest.split_once('('));
    let parts = parts.and_then(|(prefix, rest)| Some((prefix, rest.split_once(")->(")?)));
    let (prefix, (params, results)) = parts.ok_or("expected `(PARAMETERS)->(RESULTS)`")?;
    let mut signature = Signature::default();
    match prefix {
        "context" => signature.convention = Convention::Context,
        "unprototyped" => signature.arity = Arity::Unprototyped,
        "" => {}
        _ => return Err(format!("unknown word `{prefix}`")),
    }
    for param in params.split_terminator(',') {
        match param {
            "..." => signature.arity = Arity::Variadic(signature.params.len() as u32),
            _ => signature.params.push(abi_type(param)?),
        }
    }
    signature.results = results.split_terminator(',').map(abi_type).collect::<Parsed<_>>()?;
    Ok(signature)
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = |types: &[AbiType]| types.iter().map(AbiType::to_string).collect::<Vec<_>>();
        let mut params = words(&self.params);
        match self.arity {
            Arity::Variadic(named) => params.insert(params.len().min(named as usize), "...".into()),
            Arity::Unprototyped => f.write_str("unprototyped")?,
            Arity::Fixed if self.convention == Convention::Context => f.write_str("context")?,
            Arity::Fixed => {}
        }
        write!(f, "({})->({})", params.join(","), words(&self.results).join(","))
    }
}

fn abi_type(word: &str) -> Parsed<AbiType> {
    if let Some((kind, place)) = word.split_once('@') {
        let place = match place.split_at_checked(1) {
            Some(("r", register)) => Place::Register(number(register)?),
            Some(("&", offset)) => Place::StackAddress(number(offset)?),
            _ => Place::Stack(number(place)?),
        };
        return Ok(AbiType::Placed(named(&Kind::NAMES, kind)?, place));
    }
    match word.strip_prefix("type") {
        Some(id) => Ok(AbiType::Aggregate(AggregateId::from_u32(number::<u16>(id)?.into()))),
        None if word == "env" => Ok(AbiType::Environment),
        None => (named(&Kind::NAMES, word).map(AbiType::Value))
            .or_else(|_| named(&Scalar::NAMES[..6], word).map(AbiType::Narrow)),
    }
}

impl fmt::Display for AbiType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.kind().name();
        match *self {
            Self::Value(_) => f.write_str(kind),
            Self::Narrow(scalar) => f.write_str(scalar.name()),
            Self::Environment => f.write_str("env"),
            Self::Aggregate(id) => write!(f, "{id}"),
            Self::Placed(_, Place::Register(number)) => write!(f, "{kind}@r{number}"),
            Self::Placed(_, Place::Stack(offset)) => write!(f, "{kind}@{offset}"),
            Self::Placed(_, Place::StackAddress(offset)) => write!(f, "{kind}@&{offset}"),
        }
    }
}
