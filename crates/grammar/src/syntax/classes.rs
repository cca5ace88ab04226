//! Character classes: `.`, backslash sequences, and `<[a..z] - [aeiou] + :Nd + digit>`.

use super::cursor::is_word;
use super::pattern::Parser;
use super::quotes::control_character;
use super::{ClassTerm, Folding, Kind, Members, Parsed, Value};
use crate::class::Class;
use crate::unicode;

/// What a backslash sequence stands for.
enum Escape {
    /// A sign, which adverbs affect.
    Sign(char),
    /// Characters given by number or name.
    Characters(String),
    /// A class, and whether longest-token matching counts it among a list's single characters.
    Class(Class, bool),
}

impl Parser<'_> {
    /// `.` or a backslash sequence, outside a class.
    pub fn escape(&mut self) -> Parsed<Kind> {
        let escape = match self.cursor.bump() {
            Some('.') => Escape::Class(Class::any(), false),
            _ => self.backslash(false)?,
        };
        Ok(match escape {
            Escape::Sign(sign) => Kind::Literal(sign.into(), self.adverbs.folding),
            Escape::Characters(text) => Kind::Literal(text, Folding::default()),
            Escape::Class(class, _) => {
                let term = ClassTerm { is_subtracted: false, members: Members::Listed(class, 1) };
                Kind::Class(vec![term], Folding::default())
            }
        })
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
        let (mut pieces, mut has_singles) = (0, false);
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
            let is_single = !matches!(member, Escape::Class(_, false));
            match member {
                Escape::Sign('-') if self.is_perl_range(member_start, is_first) => {
                    let error = self.cursor.error_from(member_start, "a range is written `a..z`");
                    return Err(error.with_help("to match a hyphen, write `\\-`"));
                }
                Escape::Sign(sign) => folded.push((sign, sign)),
                Escape::Characters(text) => exact.extend(text.chars().map(|c| (c, c))),
                Escape::Class(class, _) => exact.extend(class.ranges()),
            }
            has_singles |= is_single;
            pieces += usize::from(!is_single);
        }
        self.cursor.close("]", start)?;
        let class = fold(Class::from_ranges(folded), self.adverbs.folding);
        Ok(Members::Listed(
            class.union(&Class::from_ranges(exact)),
            pieces + usize::from(has_singles),
        ))
    }

    fn is_perl_range(&self, hyphen: usize, is_first: bool) -> bool {
        !is_first && !self.cursor.sees("]") && self.cursor.since(hyphen).starts_with('-')
    }

    fn member(&mut self) -> Parsed<Escape> {
        match self.cursor.bump() {
            Some('\\') => self.backslash(true),
            Some(member) => {
                self.has_capital |= member.is_uppercase();
                Ok(Escape::Sign(member))
            }
            None => Err(self.cursor.error_here("the class ends too soon")),
        }
    }

    fn range(&mut self, first: Escape, start: usize) -> Parsed<(char, char)> {
        let end_point = |member| match member {
            Escape::Sign(sign) => Some(sign),
            Escape::Characters(text) => text.parse().ok(),
            Escape::Class(class, _) if class == unicode::newline() => Some('\n'),
            Escape::Class(class, _) => class.single(),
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
                text => (Class::of(text.chars()), true),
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
