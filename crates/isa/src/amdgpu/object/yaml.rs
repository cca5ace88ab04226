//! YAML as metadata has it: among an assembler's comments, and with LLVM's types for scalars.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::HashMap;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput, Tag};

const MAX_DEPTH: usize = 64;
/// How many values and bytes of text anchors and aliases may copy.
const MAX_COPIED: usize = 1 << 20;

#[derive(Clone)]
pub struct Node<'a> {
    pub value: Value<'a>,
    /// Its offset in the text, or that of its key.
    pub at: usize,
}

#[derive(Clone)]
pub enum Value<'a> {
    Nil,
    Boolean(bool),
    Integer(i128),
    Float(f64),
    Text(Cow<'a, str>),
    List(Vec<Node<'a>>),
    /// Sorted by key.
    Map(Vec<(Value<'a>, Node<'a>)>),
}

/// Where in the text something is wrong, and what.
pub type Flaw = (usize, String);

impl Value<'_> {
    /// The order of keys: by kind, and then by value.
    fn order(&self, other: &Self) -> Ordering {
        let rank = |value: &Self| match *value {
            Self::Integer(number) => (0, number),
            Self::Nil => (1, 0),
            Self::Boolean(truth) => (2, truth.into()),
            Self::Float(_) => (3, 0),
            _ => (4, 0),
        };
        match (self, other) {
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => a.total_cmp(b),
            _ => rank(self).cmp(&rank(other)),
        }
    }

    /// How many values and bytes of text it holds, and how deep it is.
    fn extent(&self) -> (usize, usize) {
        let add = |(size, depth): (usize, usize), part: &Self| {
            let (more, below) = part.extent();
            (size + more, depth.max(below + 1))
        };
        match self {
            Self::Text(text) => (1 + text.len(), 0),
            Self::List(items) => items.iter().map(|item| &item.value).fold((1, 0), add),
            Self::Map(pairs) => {
                pairs.iter().flat_map(|(key, item)| [key, &item.value]).fold((1, 0), add)
            }
            _ => (1, 0),
        }
    }
}

/// Turns comments, and tabs that indent, into spaces. Nothing moves.
pub fn plain(text: &str) -> String {
    let mut yaml = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let content = line.trim_end_matches(['\n', '\r']);
        let rest = content.trim_start_matches([' ', '\t']);
        let is_comment = |&at: &usize| match rest.as_bytes()[at..] {
            [b'#', ..] => at == 0 || rest.as_bytes()[at - 1].is_ascii_whitespace(),
            [b';', ..] | [b'/', b'/', ..] => true,
            _ => false,
        };
        let end = memchr::memchr3(b';', b'/', b'#', rest.as_bytes())
            .and_then(|_| outside_quotes(rest.as_bytes()).find(is_comment))
            .unwrap_or(rest.len());
        yaml.extend(std::iter::repeat_n(' ', content.len() - rest.len()));
        yaml.push_str(&rest[..end]);
        yaml.extend(std::iter::repeat_n(' ', rest.len() - end));
        yaml.push_str(&line[content.len()..]);
    }
    yaml
}

/// The offsets of the bytes that no quotes enclose. An apostrophe inside a word opens none.
fn outside_quotes(text: &[u8]) -> impl Iterator<Item = usize> {
    let mut quote = None;
    let mut is_escaped = false;
    (0..text.len()).filter(move |&at| {
        match (quote, text[at]) {
            _ if std::mem::take(&mut is_escaped) => {}
            (Some(b'"'), b'\\') => is_escaped = true,
            (Some(open), byte) if open == byte => quote = None,
            (None, b'\'' | b'"') if at == 0 || !text[at - 1].is_ascii_alphanumeric() => {
                quote = Some(text[at]);
            }
            (None, _) => return true,
            _ => {}
        }
        false
    })
}

/// Joins the lines between brackets, which LLVM takes however they are indented. Nothing moves.
pub fn join_brackets(yaml: &str) -> String {
    let mut joined = yaml.to_owned();
    let mut depth = 0usize;
    for at in outside_quotes(yaml.as_bytes()) {
        match yaml.as_bytes()[at] {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'\n' | b'\r' if depth > 0 => joined.replace_range(at..=at, " "),
            _ => {}
        }
    }
    joined
}

/// The first document.
pub fn parse(yaml: &str) -> Result<Node<'_>, Flaw> {
    let parser = Parser::new_from_str(yaml);
    let mut reader = Reader { yaml, parser, anchors: HashMap::new(), copied: 0, last: (1, 0, 0) };
    reader.node(0)?.ok_or((0, "the metadata is empty".to_owned()))
}

struct Reader<'a> {
    yaml: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Value<'a>>,
    copied: usize,
    /// The line, the column and the offset that were last looked up.
    last: (usize, usize, usize),
}

impl<'a> Reader<'a> {
    /// A marker's offset in bytes. Markers come nearly in order, so this goes on from the last.
    fn offset(&mut self, marker: Marker) -> usize {
        let wanted = (marker.line(), marker.col());
        let (mut line, mut column, mut at) = self.last;
        if (line, column) > wanted {
            return at;
        }
        for character in self.yaml[at..].chars() {
            if (line, column) >= wanted {
                break;
            }
            (line, column) = if character == '\n' { (line + 1, 0) } else { (line, column + 1) };
            at += character.len_utf8();
        }
        self.last = (line, column, at);
        at
    }

    /// The next node, or `None` at the end of what holds it.
    fn node(&mut self, depth: usize) -> Result<Option<Node<'a>>, Flaw> {
        let Some(next) = self.parser.next_event() else { return Ok(None) };
        let (event, span) =
            next.map_err(|error| (self.offset(*error.marker()), error.info().to_owned()))?;
        let at = self.offset(span.start);
        let too_deep = || (at, format!("metadata nests at most {MAX_DEPTH} deep"));
        let (value, anchor) = match event {
            _ if depth > MAX_DEPTH => return Err(too_deep()),
            Event::StreamStart | Event::DocumentStart(_) => return self.node(depth),
            Event::Alias(anchor) => {
                let value = self.anchors.get(&anchor).cloned();
                let value =
                    value.ok_or((at, "an alias cannot stand inside its anchor".to_owned()))?;
                if depth + self.count_copy(&value, at)? > MAX_DEPTH {
                    return Err(too_deep());
                }
                (value, 0)
            }
            // LLVM makes an empty list of a value that is left out.
            Event::Scalar(text, ScalarStyle::Plain, anchor, None) if text.is_empty() => {
                (Value::List(Vec::new()), anchor)
            }
            Event::Scalar(text, _, anchor, tag) => {
                let value = scalar(text, tag.as_deref());
                (value.ok_or_else(|| (at, "this does not fit its tag".to_owned()))?, anchor)
            }
            Event::SequenceStart(anchor, _) => {
                let items = std::iter::from_fn(|| self.node(depth + 1).transpose());
                (Value::List(items.collect::<Result<_, _>>()?), anchor)
            }
            Event::MappingStart(anchor, _) => (self.map(depth + 1)?, anchor),
            _ => return Ok(None),
        };
        if anchor != 0 {
            self.count_copy(&value, at)?;
            self.anchors.insert(anchor, value.clone());
        }
        Ok(Some(Node { value, at }))
    }

    /// Counts a copy against the limit, and gives its depth.
    fn count_copy(&mut self, value: &Value, at: usize) -> Result<usize, Flaw> {
        let (size, depth) = value.extent();
        self.copied += size;
        if self.copied > MAX_COPIED {
            return Err((at, format!("anchors and aliases copy at most {} MiB", MAX_COPIED >> 20)));
        }
        Ok(depth)
    }

    fn map(&mut self, depth: usize) -> Result<Value<'a>, Flaw> {
        let mut pairs = Vec::new();
        while let Some(key) = self.node(depth)? {
            if matches!(key.value, Value::List(_) | Value::Map(_)) {
                return Err((key.at, "a key must be a single value".into()));
            }
            let value = self.node(depth)?.map_or(Value::Nil, |node| node.value);
            pairs.push((key.value, Node { value, at: key.at }));
        }
        pairs.sort_by(|a, b| a.0.order(&b.0));
        match pairs.array_windows().find(|[a, b]| a.0.order(&b.0).is_eq()) {
            Some([_, (Value::Text(name), second)]) => {
                Err((second.at, format!("`{name}` is given twice")))
            }
            Some([_, (_, second)]) => Err((second.at, "this key is given twice".into())),
            None => Ok(Value::Map(pairs)),
        }
    }
}

/// As in LLVM, quotes do not make a number or a truth into text: only a tag does.
fn scalar<'a>(text: Cow<'a, str>, tag: Option<&Tag>) -> Option<Value<'a>> {
    let float = || text.parse().ok().map(Value::Float);
    match tag.map(|tag| tag.suffix.as_str()) {
        Some("int") => integer(&text),
        Some("bool") => boolean(&text),
        Some("float") => float(),
        Some("nil") => Some(Value::Nil),
        Some(_) => Some(Value::Text(text)),
        None => {
            let truth = || text.parse().ok().map(Value::Boolean);
            integer(&text).or_else(truth).or_else(float).or(Some(Value::Text(text)))
        }
    }
}

/// Any of YAML's words for a truth. Unless one is asked for, only `true` and `false` are.
pub fn boolean(text: &str) -> Option<Value<'static>> {
    match &*text.to_ascii_lowercase() {
        "true" | "yes" | "y" | "on" => Some(Value::Boolean(true)),
        "false" | "no" | "n" | "off" => Some(Value::Boolean(false)),
        _ => None,
    }
}

pub fn integer(text: &str) -> Option<Value<'static>> {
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
