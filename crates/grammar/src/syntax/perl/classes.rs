//! Perl's classes: those in square brackets, and those with names.

use std::sync::LazyLock;

use seaway_source::SourceFile;

use super::escapes::Escape;
use super::{Flags, Node, Parser};
use crate::class::Class;
use crate::syntax::cursor::Cursor;
use crate::syntax::{Look, Parsed};
use crate::unicode::{self, classes};

/// A grapheme cluster, as UAX 29 defines it.
const CLUSTER: &str = r"(?x) (?> \r\n | [\r\n\p{gcb=CN}] | \p{gcb=PP}*
    (?: \p{gcb=L}* (?: [\p{gcb=V}\p{gcb=LV}] \p{gcb=V}* | \p{gcb=LVT} ) \p{gcb=T}*
      | \p{gcb=L}+ | \p{gcb=T}+ | \p{RI} \p{RI}
      | \p{ExtPict} (?: \p{gcb=EX}* \x{200d} \p{ExtPict} )*
      | \p{InCB=Consonant}
        (?: \p{InCB=Extend}* (?: \p{InCB=Linker} \p{InCB=Extend}* )+ \p{InCB=Consonant} )*
      | [^\r\n\p{gcb=CN}] )
    [\p{gcb=EX}\p{gcb=SM}\x{200d}]* )";

classes! {
    not_newline = Class::only('\n').complement();
    alphanumeric = union_of(&["L", "N"]);
    wide_word = union_of(&["L", "N", "M", "Pc"]);
    wide_space = unicode::horizontal().union(&unicode::newline());
    ascii = Class::from_ranges([('\0', '\x7f')]);
    ascii_word = Class::from_ranges([('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')]);
}

/// What `\X` stands for.
pub fn cluster() -> &'static Node {
    static NODE: LazyLock<Node> = LazyLock::new(|| {
        let source = SourceFile::new("", CLUSTER);
        let pattern = Cursor::new(&source).and_then(|text| super::parse(text, Flags::default()));
        pattern.expect("the definition is well formed").root
    });
    &NODE
}

pub fn word(is_ascii: bool) -> Class {
    if is_ascii { ascii_word() } else { wide_word() }
}

/// The class of `\d` and its kin.
pub fn named(letter: char, is_ascii: bool) -> Option<Class> {
    Some(match letter {
        'd' if is_ascii => Class::from_ranges([('0', '9')]),
        'd' => unicode::digit(),
        's' if is_ascii => Class::from_ranges([('\t', '\r'), (' ', ' ')]),
        's' => wide_space(),
        'w' => word(is_ascii),
        'h' => unicode::horizontal(),
        'v' => unicode::newline(),
        _ => return None,
    })
}

/// The class of `\p{name}`. A script's name alone also takes what the script shares with others.
pub fn property(name: &str) -> Option<Class> {
    let script = |name| {
        Some(unicode::property("sc", Some(name))?.union(&unicode::property("scx", Some(name))?))
    };
    match name.split_once([':', '=']) {
        Some((name, value)) => unicode::property(name, Some(value.trim())),
        None => match &*name.to_lowercase() {
            "l&" => unicode::property("LC", None),
            "xan" => Some(alphanumeric()),
            "xsp" | "xps" => Some(wide_space()),
            "xwd" => Some(wide_word()),
            "xuc" => {
                Some(Class::of("$@`".chars()).union(&Class::from_ranges([('\u{a0}', char::MAX)])))
            }
            _ => script(name).or_else(|| unicode::property(name, None)),
        },
    }
}

/// Where case is ignored, the letters of one case stand for those of all.
pub fn in_any_case(class: Class) -> Class {
    let is_one_case = ["Lu", "Ll", "Lt"]
        .iter()
        .any(|name| unicode::property(name, None).as_ref() == Some(&class));
    unicode::property("LC", None).filter(|_| is_one_case).unwrap_or(class)
}

/// The class of `[:name:]`, in all scripts.
fn posix(name: &str) -> Option<Class> {
    let invisible = || Class::of("\u{61c}\u{2066}\u{2067}\u{2068}\u{2069}".chars());
    let printing = || union_of(&["L", "M", "N", "P", "S", "Cf", "Zs"]).minus(&invisible());
    match name {
        "alnum" => Some(alphanumeric()),
        "alpha" => unicode::property("L", None),
        "ascii" => Some(ascii()),
        "blank" => Some(unicode::horizontal()),
        "cntrl" | "digit" | "lower" | "upper" | "xdigit" => unicode::built_in(name),
        "graph" => Some(printing().minus(&unicode::horizontal())),
        "print" => Some(printing()),
        "punct" => Some(union_of(&["P"]).union(&Class::of("$+<=>^`|~".chars()))),
        "space" => Some(wide_space()),
        "word" => Some(wide_word()),
        _ => None,
    }
}

fn union_of(categories: &[&str]) -> Class {
    let classes = categories.iter().filter_map(|name| unicode::property(name, None));
    classes.fold(Class::empty(), |all, class| all.union(&class))
}

impl<'a> Parser<'a> {
    /// The rest of the class whose `[` is at `start`.
    pub(super) fn class(&mut self, start: usize) -> Parsed<Escape> {
        if let Some(edge) = ["[:<:]]", "[:>:]]"].iter().position(|edge| self.cursor.eat(edge)) {
            let side = |is_behind| {
                let look = Look { is_behind, is_negated: is_behind == (edge == 0) };
                let word = Box::new(Node::Class(word(self.flags.ascii)));
                Node::Look(look, word, self.cursor.span_from(start))
            };
            return Ok(Escape::Assertion(Node::Sequence(vec![side(true), side(false)])));
        } else if self.cursor.sees(":")
            && let Some(name) = self.posix_name()
        {
            let error = self.cursor.error_from(start, "a POSIX class must stand inside a class");
            return Err(error.with_help(format!("write `[[{name}]]`")));
        }
        self.skip_in_class();
        let is_negated = !self.is_quoting && self.cursor.eat("^");
        let (mut listed, mut named) = (Vec::new(), Vec::new());
        let mut is_first = true;
        loop {
            self.skip_in_class();
            if self.cursor.peek().is_none() || !is_first && self.sees_sign("]") {
                break;
            }
            is_first = false;
            let from = self.cursor.at;
            match (self.member()?, self.range_end()?) {
                (Escape::Character(only), None) => listed.push((only, only)),
                (Escape::Class(class), None) => named.extend(class.ranges()),
                (Escape::Character(lo), Some(Escape::Character(hi))) if lo <= hi => {
                    listed.push((lo, hi));
                }
                (Escape::Character(_), Some(Escape::Character(_))) => {
                    return Err(self.cursor.error_from(from, "this range is reversed"));
                }
                _ => {
                    let error =
                        self.cursor.error_from(from, "a range runs between single characters");
                    return Err(error.with_help("to match a hyphen, write `\\-`"));
                }
            }
        }
        self.cursor.close("]", start)?;
        let listed = self.flags.case().widen(Class::from_ranges(listed));
        let class = Class::from_ranges(named.into_iter().chain(listed.ranges()));
        Ok(Escape::Class(if is_negated { class.complement() } else { class }))
    }

    /// Takes a hyphen and the member after it, unless the hyphen ends the class.
    fn range_end(&mut self) -> Parsed<Option<Escape>> {
        self.skip_in_class();
        if !self.sees_sign("-") {
            return Ok(None);
        }
        let hyphen = self.cursor;
        self.cursor.bump();
        self.skip_in_class();
        if self.sees_sign("]") || self.cursor.peek().is_none() {
            (self.cursor, self.is_quoting) = (hyphen, false);
            return Ok(None);
        }
        self.member().map(Some)
    }

    fn member(&mut self) -> Parsed<Escape> {
        let start = self.cursor.at;
        match self.cursor.bump().unwrap_or_default() {
            quoted if self.is_quoting => Ok(self.spelled(quoted)),
            '\\' if self.cursor.eat("b") => Ok(Escape::Character('\x08')),
            '\\' if self.cursor.eat("g") => Ok(Escape::Character('g')),
            '\\' => self.member_escape(start),
            '[' => match self.posix_name() {
                Some(name) => self.posix_class(name, start).map(Escape::Class),
                None => Ok(Escape::Character('[')),
            },
            other => Ok(self.spelled(other)),
        }
    }

    /// Takes the `:name:]` of a POSIX class or the like, and gives it without the bracket.
    fn posix_name(&mut self) -> Option<&'a str> {
        self.cursor.attempt(|cursor| {
            let start = cursor.at;
            let mark = cursor.bump().filter(|mark| ":.=".contains(*mark))?;
            cursor.eat_while(|next| !matches!(next, '[' | ']' | '\\'));
            let name = cursor.since(start);
            (name.len() > 1 && name.ends_with(mark) && cursor.eat("]")).then_some(name)
        })
    }

    fn posix_class(&self, written: &str, start: usize) -> Parsed<Class> {
        let name = written.trim_matches(':');
        let class = match name.trim_start_matches('^') {
            "lower" | "upper" if self.flags.ascii && self.flags.ignore_case => posix("alpha"),
            name => posix(name),
        };
        let unknown =
            || self.cursor.error_from(start, format!("unknown POSIX class `[{written}]`"));
        let mut class = class.ok_or_else(unknown)?;
        if self.flags.ascii {
            class = class.minus(&ascii().complement());
        }
        Ok(if name.starts_with('^') { class.complement() } else { class })
    }

    fn sees_sign(&self, sign: &str) -> bool {
        !self.is_quoting && self.cursor.sees(sign)
    }

    fn skip_in_class(&mut self) {
        self.skip_quoting_marks();
        while self.flags.more_extended && (self.sees_sign(" ") || self.sees_sign("\t")) {
            self.cursor.bump();
            self.skip_quoting_marks();
        }
    }
}
