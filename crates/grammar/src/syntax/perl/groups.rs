//! What stands between round brackets: groups, lookaround, flags, calls and conditions.

use seaway_source::Diagnostic;

use super::escapes::Escape;
use super::{Condition, Flags, MAX_COUNT, Node, Parser, Reference, number};
use crate::syntax::cursor::is_word;
use crate::syntax::{Key, Look, Parsed};

/// How each lookaround opens, whether it looks behind, and whether it is negated.
const LOOKS: [([&str; 3], bool, bool); 4] = [
    (["?=", "*pla:", "*positive_lookahead:"], false, false),
    (["?!", "*nla:", "*negative_lookahead:"], false, true),
    (["?<=", "*plb:", "*positive_lookbehind:"], true, false),
    (["?<!", "*nlb:", "*negative_lookbehind:"], true, true),
];

impl Parser<'_> {
    /// The rest of what began with the `(` at `start`.
    pub(super) fn group(&mut self, start: usize) -> Parsed<Escape> {
        let outer = self.flags;
        if let Some(flags) = self.changed_flags() {
            self.flags = flags;
            if self.cursor.eat(")") {
                return Ok(Escape::Assertion(Node::EMPTY));
            }
            self.cursor.bump();
            let body = self.body(false, start)?;
            self.flags = outer;
            return Ok(Escape::Atom(body));
        }
        let node = self.construct(start)?;
        self.flags = outer;
        Ok(Escape::Atom(node))
    }

    fn construct(&mut self, start: usize) -> Parsed<Node> {
        if let Some(look) = self.look_opener() {
            let body = self.look_body(start)?;
            return Ok(Node::Look(look, body, self.cursor.span_from(start)));
        } else if self.cursor.eat("?>") || self.cursor.eat("*atomic:") {
            return Ok(Node::Atomic(Box::new(self.body(false, start)?)));
        } else if self.cursor.sees("*")
            && self.cursor.second().is_some_and(|c| c == ':' || is_word(c))
        {
            return Err(self.refuse_verb(start));
        } else if !self.cursor.eat("?") {
            return match self.flags.no_auto_capture {
                true => self.body(false, start),
                false => self.capture(None, start),
            };
        }
        if self.cursor.eat("|") {
            return self.body(true, start);
        } else if self.cursor.sees("(") {
            return self.conditional(start);
        } else if self.cursor.eat("C") {
            return Err(self.cursor.error_from(start, "a callout, `(?C...)`, is not supported"));
        } else if let Some(closer) = self.name_opener(&[("P<", ">"), ("<", ">"), ("'", "'")]) {
            let name = self.name(closer, start)?;
            return self.capture(Some(name), start);
        }
        let node = if self.cursor.eat("P=") {
            Node::Backreference(self.named_reference("", start)?, self.flags.case())
        } else if self.cursor.eat("P>") || self.cursor.eat("&") {
            Node::Call(self.named_reference("", start)?)
        } else if self.cursor.eat("R") {
            Node::Call(Reference { key: Key::Number(0), span: self.cursor.span_from(start) })
        } else if let Some(reference) = self.numbered_reference(start)? {
            Node::Call(reference)
        } else {
            self.cursor.eat_while(|next| "imsxnaUJ^-".contains(next));
            return Err(match self.cursor.peek() {
                Some(sign) => self.cursor.error_here(format!("`{sign}` means nothing after `(?`")),
                None => self.cursor.error_here("the pattern ends too soon"),
            });
        };
        self.cursor.close(")", start).map(|()| node)
    }

    /// The branches of a group, and its `)`.
    fn body(&mut self, resets_numbers: bool, start: usize) -> Parsed<Node> {
        self.closed_branches(resets_numbers, start).map(Node::either)
    }

    fn closed_branches(&mut self, resets_numbers: bool, start: usize) -> Parsed<Vec<Node>> {
        self.cursor.descend()?;
        let branches = crate::with_stack(|| self.branches(resets_numbers))?;
        self.cursor.ascend();
        self.cursor.close(")", start).map(|()| branches)
    }

    fn look_opener(&mut self) -> Option<Look> {
        let &(_, is_behind, is_negated) =
            LOOKS.iter().find(|(openers, ..)| openers.iter().any(|sign| self.cursor.eat(sign)))?;
        Some(Look { is_behind, is_negated })
    }

    fn look_body(&mut self, start: usize) -> Parsed<Box<Node>> {
        let outer = self.flags;
        self.looks += 1;
        let body = self.body(false, start)?;
        self.looks -= 1;
        self.flags = outer;
        Ok(Box::new(body))
    }

    fn capture(&mut self, name: Option<String>, start: usize) -> Parsed<Node> {
        self.last_group += 1;
        let number = self.last_group;
        if number > MAX_COUNT {
            let message = format!("a pattern has at most {MAX_COUNT} groups");
            return Err(self.cursor.error_from(start, message));
        } else if self.pattern.groups.len() < number as usize {
            self.pattern.groups.push(vec![Key::Number(number - 1)]);
        }
        if let Some(name) = name {
            self.give_name(number, name, start)?;
        }
        Ok(Node::Group(number, Box::new(self.body(false, start)?)))
    }

    fn give_name(&mut self, number: u32, name: String, start: usize) -> Parsed<()> {
        let keys = &mut self.pattern.groups[number as usize - 1];
        let namesakes = self.pattern.names.entry(name.clone()).or_default();
        if namesakes.contains(&number) {
            return Ok(());
        } else if keys.len() > 1 {
            let message = format!("group {number} is already named `{}`", keys[1]);
            return Err(self.cursor.error_from(start, message));
        } else if !namesakes.is_empty() && !self.flags.duplicate_names {
            let error = self.cursor.error_from(start, format!("two groups are named `{name}`"));
            return Err(error.with_help("`(?J)` allows that"));
        }
        namesakes.push(number);
        keys.push(Key::Name(name));
        Ok(())
    }

    /// Takes the `?i-x` of `(?i-x)` or `(?i-x:`, and gives the flags that then hold.
    fn changed_flags(&mut self) -> Option<Flags> {
        let mut flags = self.flags;
        self.cursor.attempt(|cursor| {
            if cursor.eat("?^") {
                let Flags { ungreedy, duplicate_names, .. } = flags;
                flags = Flags { ungreedy, duplicate_names, ..Flags::default() };
            } else if !cursor.eat("?") {
                return None;
            }
            let mut is_on = true;
            while !cursor.sees(")") && !cursor.sees(":") {
                match cursor.bump()? {
                    '-' if is_on => is_on = false,
                    'i' => flags.ignore_case = is_on,
                    'm' => flags.multi_line = is_on,
                    's' => flags.dot_all = is_on,
                    'n' => flags.no_auto_capture = is_on,
                    'a' => flags.ascii = is_on,
                    'U' => flags.ungreedy = is_on,
                    'J' => flags.duplicate_names = is_on,
                    'x' => {
                        flags.extended = is_on;
                        flags.more_extended = !cursor.eat_while(|c| c == 'x').is_empty() && is_on;
                    }
                    _ => return None,
                }
            }
            Some(flags)
        })
    }

    /// The rest of `(?(condition)yes|no)`, from the condition's bracket.
    fn conditional(&mut self, start: usize) -> Parsed<Node> {
        let condition = self.condition()?;
        let mut branches = self.closed_branches(false, start)?;
        let (most, message) = match condition {
            Condition::Never => (1, "`(?(DEFINE)...)` has only one branch"),
            _ => (2, "a conditional has at most two branches"),
        };
        if branches.len() > most {
            return Err(self.cursor.error_from(start, message));
        }
        let mut next = || if branches.is_empty() { Node::EMPTY } else { branches.remove(0) };
        Ok(Node::Conditional(condition, Box::new([next(), next()])))
    }

    fn condition(&mut self) -> Parsed<Condition> {
        let start = self.cursor.at;
        self.cursor.bump();
        if let Some(look) = self.look_opener() {
            let body = self.look_body(start)?;
            return Ok(Condition::Look(look, body, self.cursor.span_from(start)));
        } else if self.cursor.eat("?C") {
            return Err(self.cursor.error_from(start, "a callout, `(?C...)`, is not supported"));
        } else if self.cursor.eat("DEFINE)") {
            return Ok(Condition::Never);
        }
        let recursion = self.cursor.attempt(|cursor| {
            let group = cursor.eat("R").then(|| number(cursor))?;
            cursor.sees(")").then_some(group)
        });
        let condition = if let Some(group) = recursion {
            let span = self.cursor.span_from(start);
            let group = group.filter(|&number| number > 0);
            Condition::IsInCall(group.map(|number| Reference { key: Key::Number(number), span }))
        } else if self.cursor.eat("R&") {
            Condition::IsInCall(Some(self.named_reference("", start)?))
        } else if let Some(reference) = self.numbered_reference(start)? {
            Condition::IsSet(reference)
        } else {
            let closer = self.name_opener(&[("<", ">"), ("'", "'")]).unwrap_or_default();
            Condition::IsSet(self.named_reference(closer, start)?)
        };
        self.cursor.close(")", start).map(|()| condition)
    }

    /// Takes one of some openers, and gives its closer.
    pub(super) fn name_opener(&mut self, pairs: &[(&str, &'static str)]) -> Option<&'static str> {
        pairs.iter().find(|(opener, _)| self.cursor.eat(opener)).map(|pair| pair.1)
    }

    pub(super) fn named_reference(&mut self, closer: &str, start: usize) -> Parsed<Reference> {
        let key = Key::Name(self.name(closer, start)?);
        Ok(Reference { key, span: self.cursor.span_from(start) })
    }

    /// A group's number, which with a sign counts from here.
    pub(super) fn numbered_reference(&mut self, start: usize) -> Parsed<Option<Reference>> {
        let signed = self.cursor.attempt(|cursor| {
            let sign = ["+", "-"].into_iter().find(|sign| cursor.eat(sign));
            Some((sign, number(cursor)?))
        });
        let number = match signed {
            None => return Ok(None),
            Some((None, number)) => Some(number),
            Some((_, 0)) => None,
            Some((Some("+"), ahead)) => Some(self.last_group.saturating_add(ahead)),
            Some((_, back)) => self.last_group.checked_sub(back - 1).filter(|&number| number > 0),
        };
        let number =
            number.ok_or_else(|| self.cursor.error_from(start, "there is no such group"))?;
        Ok(Some(Reference { key: Key::Number(number), span: self.cursor.span_from(start) }))
    }

    fn name(&mut self, closer: &str, start: usize) -> Parsed<String> {
        if !self.cursor.peek().is_some_and(|first| is_word(first) && !first.is_numeric()) {
            return Err(self
                .cursor
                .error_here("expected a group's name, which starts with a letter"));
        }
        let name = self.cursor.eat_while(is_word);
        self.cursor.close(closer, start).map(|()| name.to_owned())
    }

    fn refuse_verb(&mut self, start: usize) -> Diagnostic {
        self.cursor.bump();
        let name = self.cursor.eat_while(is_word);
        let name = if name.is_empty() { "MARK" } else { name };
        let error = self.cursor.error_from(start, format!("the verb `(*{name})` is not supported"));
        match name {
            "F" | "FAIL" => error.with_help("`(?!)` never matches"),
            _ => error,
        }
    }
}
