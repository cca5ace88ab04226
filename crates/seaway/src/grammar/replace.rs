//! Replacing the matches of a pattern, and splitting a text at them.

use std::borrow::Cow;
use std::ops::{Index, Range};

use super::{Captures, Groups, Key, MatchError, Regex, Spans};

/// What takes the place of a match: a template, or a closure of the match's [`Captures`].
///
/// In a template `$1` or `${1}` is a group's text, and so is `$name` or `${name}`. `$0` is the whole
/// match, and `$$` a dollar. A group that took no part, or does not exist, is empty.
pub trait Replacer<T: ?Sized> {
    /// Adds the replacement of a match.
    fn append(&mut self, captures: &Captures<T>, out: &mut Vec<u8>);

    /// Whether it looks at any group but the whole match.
    fn needs_groups(&self) -> bool {
        true
    }
}

/// Makes templates of some types for a kind of text, whose closures give what can be seen as it.
macro_rules! replacers {
    ($text:ty: $($template:ty),*) => {
        $(impl Replacer<$text> for $template {
            fn append(&mut self, captures: &Captures<$text>, out: &mut Vec<u8>) {
                expand(self.as_ref(), captures.groups, captures.text.as_ref(), out);
            }

            fn needs_groups(&self) -> bool {
                AsRef::<[u8]>::as_ref(self).contains(&b'$')
            }
        })*

        impl<F: FnMut(&Captures<$text>) -> R, R: AsRef<$text>> Replacer<$text> for F {
            fn append(&mut self, captures: &Captures<$text>, out: &mut Vec<u8>) {
                out.extend_from_slice(self(captures).as_ref().as_ref());
            }
        }
    };
}

replacers!(str: &str, String, &String);
replacers!([u8]: &str, &[u8], Vec<u8>);

impl Regex {
    /// A text with its first match replaced.
    pub fn replace<'t>(
        &self,
        text: &'t str,
        with: impl Replacer<str>,
    ) -> Result<Cow<'t, str>, MatchError> {
        self.replacen(text, 1, with)
    }

    /// A text with all its matches replaced.
    ///
    /// ```
    /// use seaway::grammar::{Captures, Options, Regex};
    ///
    /// let regex = Regex::with_options(r"(?<key>\w+)=(\d+)", &Options::default().perl(true))?;
    /// assert_eq!(regex.replace_all("a=1 b=2", "$2:$key")?, "1:a 2:b");
    /// assert_eq!(regex.replace_all("a=1 b=2", |found: &Captures| found["key"].to_uppercase())?, "A B");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn replace_all<'t>(
        &self,
        text: &'t str,
        with: impl Replacer<str>,
    ) -> Result<Cow<'t, str>, MatchError> {
        self.replacen(text, usize::MAX, with)
    }

    /// A text with at most so many matches replaced, from the left.
    pub fn replacen<'t>(
        &self,
        text: &'t str,
        most: usize,
        with: impl Replacer<str>,
    ) -> Result<Cow<'t, str>, MatchError> {
        let string = |bytes| match String::from_utf8(bytes) {
            Ok(string) => string,
            Err(error) => String::from_utf8_lossy(error.as_bytes()).into_owned(),
        };
        Ok(self.replaced(text, most, with)?.map_or(text.into(), |bytes| string(bytes).into()))
    }

    /// Some bytes with at most so many matches replaced, from the left.
    pub fn replace_bytes<'t>(
        &self,
        text: &'t [u8],
        most: usize,
        with: impl Replacer<[u8]>,
    ) -> Result<Cow<'t, [u8]>, MatchError> {
        Ok(self.replaced(text, most, with)?.map_or(text.into(), Cow::Owned))
    }

    /// The parts of a text between its matches.
    pub fn split<'r, 't: 'r>(&'r self, text: &'t str) -> Split<'r, 't> {
        Split { spans: self.spans(text), text, start: Some(0) }
    }

    /// The parts of some bytes between their matches.
    pub fn split_bytes<'r, 't: 'r>(&'r self, text: &'t [u8]) -> Split<'r, 't, [u8]> {
        Split { spans: self.spans(text), text, start: Some(0) }
    }

    /// There is nothing if no match was replaced.
    fn replaced<T: AsRef<[u8]> + ?Sized>(
        &self,
        text: &T,
        most: usize,
        mut with: impl Replacer<T>,
    ) -> Result<Option<Vec<u8>>, MatchError> {
        let (mut spans, mut groups) = (self.spans(text), self.groups());
        let (mut out, mut copied) = (None, 0);
        let needs_groups = with.needs_groups();
        for _ in 0..most {
            let span = match needs_groups {
                true => spans.next_groups(&mut groups).map(|_| groups.get(0))?,
                false => spans.next().transpose()?.inspect(|span| groups.set_whole(span.clone())),
            };
            let Some(span) = span else { break };
            let out = out.get_or_insert_with(|| Vec::with_capacity(text.as_ref().len()));
            out.extend_from_slice(&text.as_ref()[copied..span.start.max(copied)]);
            with.append(&Captures { groups: &groups, text }, out);
            copied = span.end.max(copied);
        }
        if let Some(out) = &mut out {
            out.extend_from_slice(&text.as_ref()[copied..]);
        }
        Ok(out)
    }
}

/// Adds a template, with the text of each group that it names.
fn expand(mut template: &[u8], groups: &Groups, text: &[u8], out: &mut Vec<u8>) {
    while let Some(dollar) = memchr::memchr(b'$', template) {
        out.extend_from_slice(&template[..dollar]);
        template = &template[dollar + 1..];
        let Some((name, length)) = group_name(template) else {
            out.push(b'$');
            template = template.strip_prefix(b"$").unwrap_or(template);
            continue;
        };
        let span = groups.get(name.parse().map_or(Key::Name(name), Key::Number));
        out.extend_from_slice(&text[span.unwrap_or_default()]);
        template = &template[length..];
    }
    out.extend_from_slice(template);
}

/// The name after a dollar, and how many bytes it takes with its braces.
fn group_name(rest: &[u8]) -> Option<(&str, usize)> {
    let (name, braces) = match rest.strip_prefix(b"{") {
        Some(inside) => (&inside[..memchr::memchr(b'}', inside)?], 2),
        None => (rest.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_').next()?, 0),
    };
    str::from_utf8(name)
        .ok()
        .filter(|name| !name.is_empty())
        .map(|name| (name, name.len() + braces))
}

/// The parts of a text between the matches of a [`Regex`].
pub struct Split<'r, 't, T: ?Sized = str> {
    spans: Spans<'r>,
    text: &'t T,
    /// Where the next part begins, if there is one.
    start: Option<usize>,
}

impl<'t, T: AsRef<[u8]> + Index<Range<usize>, Output = T> + ?Sized> Iterator for Split<'_, 't, T> {
    type Item = Result<&'t T, MatchError>;

    fn next(&mut self) -> Option<Self::Item> {
        let start = self.start.take()?;
        Some(self.spans.next().transpose().map(|found| {
            self.start = found.as_ref().map(|span| span.end.max(start));
            &self.text[start..found.map_or(self.text.as_ref().len(), |span| span.start.max(start))]
        }))
    }
}

impl<T: ?Sized> std::fmt::Debug for Split<'_, '_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Split").finish_non_exhaustive()
    }
}
