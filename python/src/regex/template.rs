//! The templates of `re.sub`, with `\1`, `\g<name>` and the escapes of a string.

use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use smallvec::SmallVec;

use super::{Found, Pattern};
use crate::error::Error;
use crate::text::{Text, part};

pub struct Template<'p> {
    literal: Vec<u8>,
    /// Each group, with the offset in the literal at which it stands.
    groups: SmallVec<[(usize, Group<'p>); 4]>,
}

enum Group<'p> {
    Number(usize),
    Named(&'p [usize]),
}

impl<'p> Template<'p> {
    /// Reads a template for the matches of a pattern in a text.
    pub fn new(template: &Bound<PyAny>, pattern: &'p Pattern, text: &Text) -> PyResult<Self> {
        let is_str = text.as_str().is_some();
        text.same_kind(template)?.with_bytes(template.py(), |mut rest| {
            let mut parsed = Self { literal: Vec::new(), groups: SmallVec::new() };
            while let Some(at) = memchr::memchr(b'\\', rest) {
                parsed.literal.extend_from_slice(&rest[..at]);
                let length = parsed.escape(&rest[at + 1..], pattern, is_str)?;
                rest = &rest[at + 1 + length..];
            }
            parsed.literal.extend_from_slice(rest);
            Ok(parsed)
        })?
    }

    /// Whether it names more than the whole match.
    pub fn reads_groups(&self) -> bool {
        self.groups.iter().any(|(_, group)| !matches!(group, Group::Number(0)))
    }

    pub fn expand(&self, found: &Found, text: &[u8], out: &mut Vec<u8>) {
        let mut written = 0;
        for (at, group) in &self.groups {
            let span = match *group {
                Group::Number(number) => found.get(number),
                Group::Named(numbers) => found.first_of(numbers),
            };
            out.extend_from_slice(&self.literal[written..*at]);
            out.extend_from_slice(part(text, span.unwrap_or_default()));
            written = *at;
        }
        out.extend_from_slice(&self.literal[written..]);
    }

    /// Takes what follows a backslash, and gives its length.
    fn escape(&mut self, rest: &[u8], pattern: &'p Pattern, is_str: bool) -> PyResult<usize> {
        let digits = |most, radix| {
            let is_digit = |&&byte: &&u8| char::from(byte).is_digit(radix);
            String::from_utf8_lossy(&rest[..rest.iter().take(most).take_while(is_digit).count()])
        };
        let character = match rest {
            [] => return Err(refusal("it ends in a backslash")),
            [b'g', after @ ..] => {
                let end = memchr::memchr(b'>', after).filter(|_| after.starts_with(b"<"));
                let end = end.ok_or_else(|| refusal("`\\g` needs a group between `<` and `>`"))?;
                self.refer(&String::from_utf8_lossy(&after[1..end]), pattern)?;
                return Ok(end + 2);
            }
            [b'0', ..] | [b'1'..=b'7', b'0'..=b'7', b'0'..=b'7', ..] => {
                let octal = digits(3, 8);
                match u8::from_str_radix(&octal, 8) {
                    Ok(code) if is_str => self.literal.extend(char::from(code).to_string().bytes()),
                    Ok(code) => self.literal.push(code),
                    Err(_) => return Err(refusal(&format!("`\\{octal}` is above `\\377`"))),
                }
                return Ok(octal.len());
            }
            [b'1'..=b'9', ..] => {
                let number = digits(2, 10);
                return self.refer(&number, pattern).map(|()| number.len());
            }
            [b'a', ..] => 0x07,
            [b'b', ..] => 0x08,
            [b'f', ..] => 0x0c,
            [b'n', ..] => b'\n',
            [b'r', ..] => b'\r',
            [b't', ..] => b'\t',
            [b'v', ..] => 0x0b,
            [b'\\', ..] => b'\\',
            [letter, ..] if letter.is_ascii_alphabetic() => {
                return Err(refusal(&format!("`\\{}` is no escape", char::from(*letter))));
            }
            _ => {
                self.literal.push(b'\\');
                return Ok(0);
            }
        };
        self.literal.push(character);
        Ok(1)
    }

    fn refer(&mut self, name: &str, pattern: &'p Pattern) -> PyResult<()> {
        let group = if name.bytes().all(|byte| byte.is_ascii_digit()) {
            let number = name.parse().ok().filter(|&number| number <= pattern.groups);
            Group::Number(number.ok_or_else(|| refusal(&format!("there is no group `{name}`")))?)
        } else {
            let unknown = || PyIndexError::new_err(format!("unknown group name '{name}'"));
            Group::Named(pattern.named(name).ok_or_else(unknown)?)
        };
        self.groups.push((self.literal.len(), group));
        Ok(())
    }
}

fn refusal(reason: &str) -> PyErr {
    Error::new_err(format!("bad template: {reason}"))
}
