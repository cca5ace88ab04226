//! The code in rules. Seaway runs no Raku: it evaluates a small language of strings, numbers
//! and comparisons, drops what cannot bear on the match, and marks the rest to be refused.

use seaway_source::Span;

use super::cursor::{Cursor, MAX_NESTING};
use super::skip::{Lexer, Token};
use super::{Binary, Call, Kind, Parsed, Statement, Unary, Value};

/// Words that can end a parse from inside a block.
const DECISIVE: [&str; 8] = ["die", "fail", "throw", "rethrow", "exit", "return", "self", "EVAL"];
/// Words that start a statement which only builds or shows a value.
const HARMLESS: [&str; 19] = [
    "make", "my", "state", "say", "note", "put", "print", "dd", "warn", "push", "if", "unless",
    "else", "elsif", "for", "given", "with", "Nil", "True",
];

/// The operators that chain: `a < b < c` is `a < b && b < c`.
const COMPARISONS: &[&str] = &["==", "!=", "<=", ">=", "<", ">", "eq", "ne", "≤", "≥", "≠"];

/// Integers below this are kept in a word.
const MAX_SMALL: i64 = 1 << 53;
/// How many parts a value may have. Each link of a chain copies an operand.
const MAX_PARTS: usize = 10_000;

/// The operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 7] =
    [&["or"], &["and"], &["||"], &["&&"], COMPARISONS, &["~"], &["+", "-"]];

impl<'a> Cursor<'a> {
    /// A block `{ ... }` in a pattern.
    pub fn block(&mut self) -> Parsed<Kind> {
        let code = self.skip_code()?;
        let mut kept = Vec::new();
        for tokens in self.within(code).statements()? {
            let span = tokens[0].span.to(tokens[tokens.len() - 1].span);
            if let Some(statement) = self.within(span).whole(|c| c.statement(&tokens)) {
                kept.push(statement);
            } else if is_harmless(&tokens) {
                let unknown = |name: &str| Statement::Assign(name.to_owned(), Value::Raku);
                kept.extend(changed_variables(&tokens).map(unknown));
            } else {
                return Ok(Kind::Raku("this code may decide the match".into()));
            }
        }
        Ok(Kind::Block(kept))
    }

    /// The value of a block that is one expression.
    pub fn block_value(&mut self) -> Parsed<Value> {
        let code = self.skip_code()?;
        Ok(self.value_in(code))
    }

    pub fn value_in(&self, code: Span) -> Value {
        self.within(code).whole(Self::value).unwrap_or(Value::Raku)
    }

    /// The bounds of `** { ... }`.
    pub fn block_range(&mut self) -> Parsed<(Value, Option<Value>)> {
        let code = self.skip_code()?;
        Ok(self.within(code).whole(Self::range).unwrap_or((Value::Raku, None)))
    }

    /// The arguments of a call, with the cursor at their `(`.
    pub fn arguments(&mut self) -> Parsed<Vec<Value>> {
        let code = self.skip_code()?;
        Ok(self.within(code).split(",")?.into_iter().map(|span| self.value_in(span)).collect())
    }

    /// The arguments of `<rule: 'a', 2>`, up to the `>`.
    pub fn arguments_to_angle(&mut self) -> Vec<Value> {
        let mut arguments = Vec::new();
        while let Some(argument) = self.attempt(|cursor| cursor.operation(LEVELS.len() - 2)) {
            arguments.push(argument);
            if !self.sign(",") {
                break;
            }
        }
        arguments
    }

    /// The rest of `:my $x = 1;`.
    pub fn declaration(&mut self) -> Parsed<Kind> {
        let start = self.at;
        let mut lexer = Lexer::new(*self);
        let (mut name, mut value_start) = (None, None);
        while let Some(token) = lexer.token()? {
            match token.text {
                ";" => {
                    *self = lexer.cursor;
                    let value = value_start.map(|at| self.value_in(Span::new(at, self.at - 1)));
                    return Ok(Kind::Declare(name.unwrap_or_default(), value));
                }
                "=" => _ = value_start.get_or_insert(lexer.cursor.at),
                "{" => lexer.skip_to_closer("{", "}", token.span.start as usize)?,
                text if text.starts_with('$') => _ = name.get_or_insert(text.to_owned()),
                _ => {}
            }
        }
        Err(self.error_from(start, "this declaration has no `;`"))
    }

    /// If this body of a method can do nothing but die, the message that it dies with.
    pub fn dying_words(self) -> Parsed<Option<String>> {
        let statements = self.statements()?;
        let returns = statements.iter().flatten().any(|token| token.text == "return");
        Ok(statements.last().filter(|_| !returns).and_then(|last| self.death(last)))
    }

    /// The spans between the `separator`s that stand outside all brackets.
    pub fn split(self, separator: &str) -> Parsed<Vec<Span>> {
        let span = |tokens: Vec<Token>| tokens[0].span.to(tokens[tokens.len() - 1].span);
        Ok(self.groups(|token| token.text == separator)?.into_iter().map(span).collect())
    }

    fn statements(self) -> Parsed<Vec<Vec<Token<'a>>>> {
        self.groups(|token| token.text == ";")
    }

    /// Groups of tokens. A block that ends its line also ends its group, as it does a statement.
    fn groups(self, separates: impl Fn(Token) -> bool) -> Parsed<Vec<Vec<Token<'a>>>> {
        let (mut lexer, mut depth) = (Lexer::new(self), 0);
        let (mut groups, mut group) = (Vec::new(), Vec::new());
        while let Some(token) = lexer.token()? {
            depth += nesting(token);
            let is_separator = depth == 0 && separates(token);
            group.extend((!is_separator).then_some(token));
            let ends_line = || lexer.cursor.rest().trim_start_matches([' ', '\t', '\r']);
            if is_separator || depth == 0 && token.text == "}" && ends_line().starts_with('\n') {
                groups.push(std::mem::take(&mut group));
            }
        }
        groups.push(group);
        groups.retain(|group| !group.is_empty());
        Ok(groups)
    }

    fn whole<T>(mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.is_tentative = true;
        let parsed = parse(&mut self)?;
        self.sign(";");
        self.rest().is_empty().then_some(parsed)
    }

    /// The message of a statement that always dies.
    fn death(&self, tokens: &[Token]) -> Option<String> {
        let is_throw = matches!(tokens, [.., dot, last] if dot.text == "." && last.text == "throw");
        if !(is_throw || tokens[0].text == "die") || modifier(tokens).is_some() {
            return None;
        }
        Some(match tokens.get(1).map(|token| self.value_in(token.span)) {
            Some(Value::Text(message)) => message,
            _ => "the grammar gave up here".to_owned(),
        })
    }

    fn statement(&mut self, tokens: &[Token]) -> Option<Statement> {
        let end = tokens[tokens.len() - 1].span.end as usize;
        if let Some(at) = modifier(tokens) {
            let (action, keyword) = (tokens[0].span.to(tokens[at - 1].span), tokens[at]);
            let action = self.within(action).whole(|cursor| cursor.statement(&tokens[..at]))?;
            self.at = keyword.span.end as usize;
            let condition = match keyword.text {
                "if" => self.value()?,
                "unless" => Value::unary(Unary::Not, self.value()?),
                _ => return None,
            };
            return Some(Statement::If(condition, Box::new(action)));
        }
        if let Some(message) = self.death(tokens) {
            self.at = end;
            return Some(Statement::Die(message));
        }
        if self.eat("self.") || self.eat("$¢.") {
            let name = self.identifier()?;
            let arguments = if self.sees("(") { self.arguments().ok()? } else { Vec::new() };
            return Some(Statement::Method(Call { arguments, ..Call::method(name) }));
        }
        let Value::Variable(name) = self.variable()? else { return None };
        let update = |operator, by| Value::binary(operator, Value::Variable(name.clone()), by);
        let value = match ["++", "--", "+=", "-=", "~=", "="].into_iter().find(|s| self.sign(s))? {
            "++" => update(Binary::Add, Value::Int(1)),
            "--" => update(Binary::Subtract, Value::Int(1)),
            "+=" => update(Binary::Add, self.value()?),
            "-=" => update(Binary::Subtract, self.value()?),
            "~=" => update(Binary::Concatenate, self.value()?),
            _ => self.value()?,
        };
        Some(Statement::Assign(name, value))
    }

    fn range(&mut self) -> Option<(Value, Option<Value>)> {
        let shifted = |value, by| Value::binary(Binary::Add, value, Value::Int(by));
        if self.sign("^") {
            return Some((Value::Int(0), Some(shifted(self.prefixed()?, -1))));
        }
        let first = self.value()?;
        let min = if self.sign("^") { shifted(first, 1) } else { first };
        if !self.sign("..") {
            return Some((min.clone(), Some(min)));
        }
        let offset = -i64::from(self.sign("^"));
        let is_open = self.sign("*") || self.sign("Inf");
        Some((min, if is_open { None } else { Some(shifted(self.value()?, offset)) }))
    }

    fn value(&mut self) -> Option<Value> {
        self.operation(0)
    }

    fn operation(&mut self, level: usize) -> Option<Value> {
        let Some(operators) = LEVELS.get(level) else { return self.prefixed() };
        let mut left = self.operation(level + 1)?;
        let mut compared: Option<Value> = None;
        while let Some(&operator) = operators.iter().find(|operator| self.sign(operator)) {
            let right = self.operation(level + 1)?;
            let link = (*operators == COMPARISONS).then(|| right.clone());
            left = match std::mem::replace(&mut compared, link) {
                Some(middle) => Value::binary(Binary::And, left, apply(operator, middle, right)),
                None => apply(operator, left, right),
            };
            if height(&left) > MAX_NESTING || left.parts().nth(MAX_PARTS).is_some() {
                return None;
            }
        }
        Some(left)
    }

    fn prefixed(&mut self) -> Option<Value> {
        self.descend().ok()?;
        let value = match ["!", "not", "~", "+", "-"].into_iter().find(|sign| self.sign(sign)) {
            Some("!") => Value::unary(Unary::Not, self.prefixed()?),
            Some("not") => Value::unary(Unary::Not, self.operation(2)?),
            Some("~") => Value::unary(Unary::ToText, self.prefixed()?),
            Some("+") => Value::unary(Unary::ToNumber, self.prefixed()?),
            Some(_) => Value::binary(Binary::Subtract, Value::Int(0), self.prefixed()?),
            None => self.term_with_methods()?,
        };
        self.ascend();
        Some(value)
    }

    fn term_with_methods(&mut self) -> Option<Value> {
        let mut value = self.term()?;

        while !self.sees("..") && self.eat(".") {
            let method = match self.identifier()? {
                "chars" => Unary::Chars,
                "Str" => Unary::ToText,
                "Int" => Unary::Truncate,
                "elems" => Unary::Elems,
                _ => return None,
            };
            self.eat("()");
            value = Value::unary(method, value);
            (height(&value) <= MAX_NESTING).then_some(())?;
        }
        Some(value)
    }

    fn term(&mut self) -> Option<Value> {
        if self.sees_quote() {
            self.string().ok()
        } else if self.sign("(") {
            self.value().filter(|_| self.sign(")"))
        } else if self.eat_word("True") {
            Some(Value::Bool(true))
        } else if self.eat_word("False") {
            Some(Value::Bool(false))
        } else {
            self.number().or_else(|| self.variable())
        }
    }

    fn number(&mut self) -> Option<Value> {
        let start = self.at;
        let whole = self.integer()?;
        let fraction = self.attempt(|cursor| cursor.eat(".").then(|| cursor.digits(10))?);
        let exponent = self.attempt(|cursor| {
            cursor.bump().filter(|letter| matches!(letter, 'e' | 'E'))?;
            _ = cursor.eat("-") || cursor.eat("+");
            cursor.digits(10)
        });
        Some(match fraction.or(exponent) {
            None if whole < MAX_SMALL => Value::Int(whole),
            _ => Value::Number(self.since(start).to_owned()),
        })
    }

    /// Takes an operator or a word, after any white space.
    fn sign(&mut self, sign: &str) -> bool {
        let is_doubled =
            |cursor: &Self| matches!(sign, "~" | "+" | "-") && cursor.sees(&sign.repeat(2));
        self.skip_space().is_ok()
            && !is_doubled(self)
            && if sign.starts_with(char::is_alphabetic) {
                self.eat_word(sign)
            } else {
                self.eat(sign)
            }
    }
}

fn apply(operator: &str, left: Value, right: Value) -> Value {
    let not = |value| Value::unary(Unary::Not, value);
    match operator {
        "or" | "||" => Value::binary(Binary::Or, left, right),
        "and" | "&&" => Value::binary(Binary::And, left, right),
        "==" => Value::binary(Binary::Equal, left, right),
        "!=" | "≠" => not(Value::binary(Binary::Equal, left, right)),
        "<" => Value::binary(Binary::Less, left, right),
        ">" => Value::binary(Binary::Less, right, left),
        "<=" | "≤" => not(Value::binary(Binary::Less, right, left)),
        ">=" | "≥" => not(Value::binary(Binary::Less, left, right)),
        "eq" => Value::binary(Binary::SameText, left, right),
        "ne" => not(Value::binary(Binary::SameText, left, right)),
        "~" => Value::binary(Binary::Concatenate, left, right),
        "+" => Value::binary(Binary::Add, left, right),
        _ => Value::binary(Binary::Subtract, left, right),
    }
}

/// How deeply a value nests. A chain of operators does so without any brackets.
fn height(value: &Value) -> usize {
    match value {
        Value::Unary(_, operand) => 1 + height(operand),
        Value::Binary(_, operands) => 1 + height(&operands[0]).max(height(&operands[1])),
        _ => 0,
    }
}

fn nesting(token: Token) -> i32 {
    i32::from(matches!(token.text, "(" | "[" | "{"))
        - i32::from(matches!(token.text, ")" | "]" | "}"))
}

/// Where the statement's trailing `if` or the like stands.
fn modifier(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    let position = tokens.iter().position(|&token| {
        depth += nesting(token);
        let is_modifier =
            matches!(token.text, "if" | "unless" | "with" | "without" | "for" | "when");
        depth == 0 && token.is_bare_word && is_modifier
    });
    position.filter(|&at| at > 0)
}

fn is_harmless(tokens: &[Token]) -> bool {
    let decides = |token: &Token| DECISIVE.contains(&token.text) || token.text == "¢";
    !tokens.iter().any(decides) && (!tokens[0].is_bare_word || HARMLESS.contains(&tokens[0].text))
}

/// The variables that a statement may change.
fn changed_variables<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    let text = |at: usize| tokens.get(at).map_or("", |token| token.text);
    let changes = move |at: usize| {
        let is_step = |at| matches!((text(at), text(at + 1)), ("+", "+") | ("-", "-"));
        let is_comparison = matches!(text(at + 1), "=" | "!" | "<" | ">") && text(at + 2) == "=";
        let assigns = (1..=3).any(|ahead| text(at + ahead) == "=") && !is_comparison;
        let is_declared = at > 0 && text(at - 1) == "my";
        !is_declared && (assigns || is_step(at + 1) || at >= 2 && is_step(at - 2))
    };
    (0..tokens.len()).filter(move |&at| text(at).starts_with('$') && changes(at)).map(text)
}
