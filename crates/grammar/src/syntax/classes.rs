//! Character classes: `.`, backslash sequences, and `<[a..z] - [aeiou] + :Nd + digit>`.

use super::cursor::is_word;
use super::pattern::Parser;
use super::quotes::control_character;
use super::{ClassTerm, Folding, Kind, Members, Parsed, Value};
use crate::class::Class;
use crate::unicode;
use crate::unicode::clusters::{clusters, normalized};

/// The members of `[...]`, or of an escape.
#[derive(Clone, Debug)]
pub struct List {
    /// Those of one code point.
    pub singles: Class,
    /// The code points that begin members of any length.
    pub bases: Class,
    /// Longer ones, in normal form C.
    pub clusters: Vec<String>,
    /// How many pieces longest-token matching sees in it.
    pub pieces: usize,
}

impl Default for List {
    fn default() -> Self {
        Self::of(Class::empty())
    }
}

impl List {
    /// The characters whose first code point is in a class.
    pub fn of(class: Class) -> Self {
        Self { singles: class.clone(), bases: class, clusters: Vec::new(), pieces: 1 }
    }

    /// Adds a character of several code points, in every form that the adverbs make equal to it.
    pub fn add(&mut self, cluster: &str, folding: Folding) {
        let mut points = cluster.chars();
        let firsts = fold(Class::of(points.next()), folding);
        let marks = if folding.marks { "" } else { points.as_str() };
        for first in firsts.ranges().flat_map(|(lo, hi)| lo..=hi) {
            let form = normalized(&format!("{first}{marks}")).into_owned();
            match form.parse() {
                Ok(only) => self.singles = self.singles.union(&Class::only(only)),
                Err(_) => self.clusters.push(form),
            }
        }
    }
}

/// What a backslash sequence stands for.
enum Escape {
    /// A sign, which adverbs affect.
    Sign(char),
    /// Characters given by number or name.
    Characters(String),
    /// A character of several code points in a list, which adverbs affect.
    Cluster(String),
    /// A class, and whether longest-token matching counts it among a list's single characters.
    Class(Class, bool),
    /// All characters but some, whatever begins with those too.
    AllBut(Class),
}

impl Parser<'_> {
    /// `.` or a backslash sequence, outside a class.
    pub fn escape(&mut self) -> Parsed<Kind> {
        let escape = match self.cursor.bump() {
            Some('.') => Escape::Class(Class::any(), false),
            _ => self.backslash(false)?,
        };
        let list = match escape {
            Escape::Sign(sign) => return Ok(Kind::Literal(sign.into(), self.adverbs.folding)),
            Escape::Characters(text) | Escape::Cluster(text) => {
                return Ok(Kind::Literal(text, Folding::default()));
            }
            Escape::Class(class, _) => List::of(class),
            Escape::AllBut(class) => List { singles: class.complement(), ..List::of(Class::any()) },
        };
        let term = ClassTerm { is_subtracted: false, members: Members::Listed(list) };
        Ok(Kind::Class(vec![term], Folding::default()))
    }

    /// The terms of a class, up to its `>`.
    pub fn class(&mut self) -> Parsed<Kind> {
        let (mut terms, mut depth, mut has_rule) = (Vec::new(), self.cursor, false);
        while !self.cursor.sees(">") && self.cursor.peek().is_some() {
            let is_subtracted = self.cursor.eat("-");
            if !is_subtracted && !self.cursor.eat("+") && !terms.is_empty() {
                return Err(self.cursor.error_here("expected `+`, `-` or `>` in this class"));
            }
            self.cursor.skip_space()?;
            let members = if self.cursor.sees("[") {
                self.list()?
            } else if self.cursor.sees(":") {
                Members::Property(self.property()?)
            } else {
                self.cursor.eat(".");
                let name = self.cursor.name().map(str::to_owned);
                let missing = || self.cursor.error_here("expected `[...]`, a property or a rule");
                Members::Rule(name.ok_or_else(missing)?)
            };
            // From the first rule on, each term holds those before it.
            has_rule |= matches!(members, Members::Rule(_));
            if has_rule {
                depth.descend()?;
            }
            terms.push(ClassTerm { is_subtracted, members });
            self.cursor.skip_space()?;
        }
        Ok(Kind::Class(terms, self.adverbs.folding))
    }

    fn property(&mut self) -> Parsed<Class> {
        let cursor = &mut self.cursor;
        let start = cursor.at;
        cursor.bump();
        let is_negated = cursor.eat("!");
        let name = cursor.eat_while(is_word);
        let value = match cursor.peek() {
            Some('<') => Some(cursor.bracketed()?.trim().to_owned()),
            Some('(') => match cursor.arguments()?.pop() {
                Some(Value::Text(value)) => Some(value),
                _ => return Err(cursor.error_from(start, "a property's value must be a string")),
            },
            _ => None,
        };
        let unknown = format!("unknown Unicode property `{}`", cursor.since(start));
        let class = unicode::property(name, value.as_deref())
            .or_else(|| unicode::age(value.as_deref().filter(|_| matches!(name, "Age" | "age"))?))
            .or_else(|| {
                unicode::property(name.strip_prefix("is").or(name.strip_prefix("Is"))?, None)
            })
            .or_else(|| unicode::built_in(name).filter(|_| value.is_none()));
        let class = class.ok_or_else(|| cursor.error_from(start, unknown))?;
        Ok(if is_negated { class.complement() } else { class })
    }

    /// `[a..z _ \d]`
    fn list(&mut self) -> Parsed<Members> {
        let start = self.cursor.at;
        self.cursor.bump();
        let (mut folded, mut exact) = (Vec::new(), Vec::new());
        let mut list = List::default();
        let mut pieces = 0;
        let mut has_singles = false;
        loop {
            self.cursor.eat_while(char::is_whitespace);
            if self.cursor.sees("]") || self.cursor.peek().is_none() {
                break;
            }
            let (member_start, is_first) = (self.cursor.at, pieces == 0 && !has_singles);
            let member = self.member()?;
            self.cursor.eat_while(char::is_whitespace);
            if self.cursor.eat("..") {
                self.cursor.eat_while(char::is_whitespace);
                folded.push(self.range(member, member_start)?);
                pieces += 1;
                continue;
            }
            let is_single = !matches!(member, Escape::Class(_, false) | Escape::AllBut(_));
            match member {
                Escape::Sign('-') if self.is_perl_range(member_start, is_first) => {
                    let error = self.cursor.error_from(member_start, "a range is written `a..z`");
                    return Err(error.with_help("to match a hyphen, write `\\-`"));
                }
                Escape::Sign(sign) => folded.push((sign, sign)),
                Escape::Cluster(cluster) => list.add(&cluster, self.adverbs.folding),
                Escape::Characters(text) => {
                    clusters(&text).for_each(|cluster| list.add(cluster, Folding::default()));
                }
                Escape::Class(class, _) => {
                    exact.extend(class.ranges());
                    list.bases = list.bases.union(&class);
                }
                Escape::AllBut(class) => {
                    exact.extend(class.complement().ranges());
                    list.bases = Class::any();
                }
            }
            has_singles |= is_single;
            pieces += usize::from(!is_single);
        }
        self.cursor.close("]", start)?;
        let class = fold(Class::from_ranges(folded), self.adverbs.folding);
        let singles = class.union(&Class::from_ranges(exact)).union(&list.singles);
        Ok(Members::Listed(List { singles, pieces: pieces + usize::from(has_singles), ..list }))
    }

    fn is_perl_range(&self, hyphen: usize, is_first: bool) -> bool {
        !is_first && !self.cursor.sees("]") && self.cursor.since(hyphen).starts_with('-')
    }

    fn member(&mut self) -> Parsed<Escape> {
        match self.cursor.cluster() {
            "\\" => self.backslash(true),
            "" => Err(self.cursor.error_here("the class ends too soon")),
            member => {
                self.has_capital |= member.starts_with(char::is_uppercase);
                let member = normalized(member);
                Ok(member
                    .parse()
                    .map_or_else(|_| Escape::Cluster(member.to_string()), Escape::Sign))
            }
        }
    }

    fn range(&mut self, first: Escape, start: usize) -> Parsed<(char, char)> {
        let end_point = |member| match member {
            Escape::Sign(sign) => Some(sign),
            Escape::Characters(text) => text.parse().ok(),
            Escape::Class(class, _) if class == unicode::newline() => Some('\n'),
            Escape::Class(class, _) => class.single(),
            Escape::Cluster(_) | Escape::AllBut(_) => None,
        };
        match (end_point(first), end_point(self.member()?)) {
            (Some(lo), Some(hi)) if lo <= hi => Ok((lo, hi)),
            (Some(_), Some(_)) => Err(self.cursor.error_from(start, "this range is reversed")),
            _ => Err(self.cursor.error_from(start, "a range runs between single characters")),
        }
    }

    /// What follows a backslash.
    fn backslash(&mut self, is_in_class: bool) -> Parsed<Escape> {
        let start = self.cursor.at - 1;
        let Some(letter) = self.cursor.bump() else {
            return Err(self.cursor.error_from(start, "nothing follows this backslash"));
        };
        let lower = letter.to_ascii_lowercase();
        let control = |letter| Class::of(control_character(letter));
        let (class, is_single) = match lower {
            'd' => (unicode::digit(), false),
            'w' => (unicode::word(), false),
            's' => (unicode::space(), false),
            'n' => (unicode::newline(), false),
            'v' => (unicode::newline(), true),
            'h' => (unicode::horizontal(), true),
            'e' | 'f' | 'r' | 't' | '0' => (control(lower), true),
            'a' | 'b' if is_in_class => (control(lower), true),
            'x' | 'o' | 'c' => match self.cursor.numbered_characters(lower)? {
                text if letter == lower => return Ok(Escape::Characters(text)),
                text => return Ok(Escape::AllBut(Class::of(text.chars()))),
            },
            _ if letter.is_alphanumeric() => {
                let error = self.cursor.error_from(start, format!("unknown escape `\\{letter}`"));
                return Err(match raku_for_perl(letter) {
                    Some(raku) => error.with_help(format!("Raku writes this as {raku}")),
                    None => error,
                });
            }
            _ => return Ok(Escape::Sign(letter)),
        };
        Ok(match letter == lower {
            true => Escape::Class(class, is_single),
            false => Escape::Class(class.complement(), false),
        })
    }
}

/// The class with all that the adverbs make equal to its members.
pub fn fold(class: Class, folding: Folding) -> Class {
    let class = if folding.case { unicode::ignoring_case(&class) } else { class };
    if folding.marks { unicode::ignoring_marks(&class) } else { class }
}

fn raku_for_perl(letter: char) -> Option<&'static str> {
    Some(match letter {
        'A' => "`^`",
        'z' | 'Z' => "`$`",
        'b' => "`<<`, `>>` or `<|w>`",
        'B' => "`<!|w>`",
        'p' | 'P' => "`<:Letter>` or `<:!Letter>`",
        'Q' => "`'text'`",
        'K' => "`<(`",
        '1'..='9' => "`$0` for the first capture, `$1` for the second",
        _ => return None,
    })
}
