//! What stands between `<` and `>`: calls, lookaround, lists of words and code assertions.

use super::cursor::starts_name;
use super::header::candidate;
use super::pattern::Parser;
use super::{Anchor, Binding, Call, Key, Kind, Look, Node, Parsed, Unary, Value, Words};

impl Parser<'_> {
    pub fn assertion(&mut self) -> Parsed<Kind> {
        let start = self.cursor.at;
        self.cursor.bump();
        if self.cursor.peek().is_some_and(char::is_whitespace) {
            return self.words(start);
        }
        let kind = self.inside_angles()?;
        self.cursor.skip_space()?;
        self.cursor.close(">", start).map(|()| kind)
    }

    /// The rest of `< a ab abc >`.
    fn words(&mut self, start: usize) -> Parsed<Kind> {
        let mut words = Vec::new();
        loop {
            self.cursor.eat_while(char::is_whitespace);
            let word_start = self.cursor.at;
            let Some(word) = self.cursor.listed_word() else { break };
            words.push(self.node(word_start, Kind::Literal(word, self.adverbs.folding)));
        }
        self.cursor.close(">", start)?;
        if words.is_empty() {
            return Err(self.cursor.error_from(start, "this list has no words"));
        }
        Ok(Kind::Longest(words))
    }

    fn inside_angles(&mut self) -> Parsed<Kind> {
        let start = self.cursor.at;
        match self.cursor.peek() {
            Some(sign @ ('?' | '!')) => {
                self.cursor.bump();
                self.zero_width(sign == '!')
            }
            _ if self.cursor.sees("::(") => {
                self.cursor.eat("::");
                self.cursor.skip_code()?;
                Ok(Kind::Raku("this code picks a rule by its name".into()))
            }
            Some('[' | '+' | '-' | ':') => self.class(),
            Some('{') => {
                self.cursor.skip_code()?;
                Ok(Kind::Raku("this code builds a pattern".into()))
            }
            Some('$' | '@' | '%') => {
                let variable = self.cursor.eat_while(|next| next != '>');
                if !variable.starts_with('@') {
                    return Ok(Kind::Raku(format!("`{variable}` holds a pattern")));
                }
                let words = self.list_named(variable.trim_end());
                Ok(Kind::Words(Words { are_patterns: true, ..words }))
            }
            _ if self.cursor.eat("~~") => {
                Ok(Kind::Call(Binding::default(), Call { name: None, ..Call::method("") }))
            }
            _ if self.cursor.eat("|w") => Ok(Kind::Call(Binding::default(), Call::method("wb"))),
            _ if self.cursor.eat("...") => {
                Ok(Kind::Unsupported("`<...>` is only a placeholder".into()))
            }
            _ if self.cursor.sees(".+") || self.cursor.sees(".-") => {
                self.cursor.bump();
                self.class()
            }
            _ if self.cursor.eat(".") || self.cursor.eat("&") => self.named(false, start),
            _ => self.named(true, start),
        }
    }

    /// The rest of `<?...>` or `<!...>`.
    fn zero_width(&mut self, is_negated: bool) -> Parsed<Kind> {
        let start = self.cursor.at;
        if self.cursor.sees(">") {
            return Ok(Kind::Anchor(if is_negated { Anchor::Fail } else { Anchor::Pass }));
        } else if self.cursor.sees("{") {
            let test = self.cursor.block_value()?;
            return Ok(Kind::Assertion(if is_negated {
                Value::unary(Unary::Not, test)
            } else {
                test
            }));
        }
        Ok(match uncaptured(self.nested()?) {
            Kind::Look(look, body) => {
                Kind::Look(Look { is_negated: look.is_negated != is_negated, ..look }, body)
            }
            kind => {
                Kind::Look(Look { is_behind: false, is_negated }, Box::new(self.node(start, kind)))
            }
        })
    }

    fn nested(&mut self) -> Parsed<Kind> {
        self.cursor.descend()?;
        let kind = self.inside_angles()?;
        self.cursor.ascend();
        Ok(kind)
    }

    /// What starts with a name: a call, an alias, `before`, `after` or `sym`.
    fn named(&mut self, captures: bool, start: usize) -> Parsed<Kind> {
        let Some(name) = self.cursor.name() else {
            return Err(self.cursor.error_here("expected a rule's name or a class after `<`"));
        };
        // As in Rakudo, a dot hides only a call, which `<.sym>` is not.
        let captures = captures || name == "sym";
        let binding = if captures { Binding::named(name) } else { Binding::default() };
        if self.cursor.eat("=") {
            let kind = self.nested()?;
            return Ok(bound(binding, self.node(start, kind)));
        }
        let kind = match name {
            "before" | "after" if !self.cursor.sees(">") => {
                let look = Look { is_behind: name == "after", is_negated: false };
                Kind::Look(look, Box::new(self.body(">")?))
            }
            "sym" => {
                let outside = || {
                    self.cursor.error_from(start, "`<sym>` needs a `:sym<...>` in the rule's name")
                };
                Kind::Literal(self.symbol.clone().ok_or_else(outside)?, self.adverbs.folding)
            }
            _ => return self.call_with_arguments(name, binding, start),
        };
        Ok(if captures { bound(binding, self.node(start, kind)) } else { kind })
    }

    fn call_with_arguments(&mut self, name: &str, binding: Binding, start: usize) -> Parsed<Kind> {
        let is_lexical = !self.cursor.since(start).starts_with('.');
        let is_candidate = self.cursor.second().is_some_and(starts_name) && self.cursor.eat(":");
        let name =
            if is_candidate { candidate(&mut self.cursor, name)?.0 } else { name.to_owned() };
        let arguments = if self.cursor.sees("(") {
            self.cursor.arguments()?
        } else if self.cursor.eat(":") {
            self.cursor.arguments_to_angle()
        } else if self.cursor.skip_space()? && !self.cursor.sees(">") {
            self.group(">")?;
            vec![Value::Raku]
        } else {
            Vec::new()
        };
        Ok(Kind::Call(binding, Call { name: Some(name), arguments, is_lexical }))
    }
}

/// The node, kept under these keys as well as its own.
fn bound(added: Binding, mut node: Node) -> Kind {
    let (Kind::Call(binding, _) | Kind::Span(binding, _)) = &mut node.kind else {
        return Kind::Span(added, Box::new(node));
    };
    let new: Vec<Key> = added.keys.into_iter().filter(|key| !binding.keys.contains(key)).collect();
    binding.keys.extend(new);
    node.kind
}

fn uncaptured(kind: Kind) -> Kind {
    match kind {
        Kind::Call(_, call) => Kind::Call(Binding::default(), call),
        Kind::Span(_, body) => body.kind,
        other => other,
    }
}
