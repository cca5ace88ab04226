//! The code in rules. Seaway runs no Raku: it evaluates a small language of strings, numbers
//! and comparisons, drops what cannot bear on the match, and marks the rest to be refused.

use seaway_source::Span;

use super::cursor::Cursor;
use super::skip::{Lexer, Token};
use super::{Binary, Call, Kind, Method, Parsed, Statement, Unary, Value};

/// Words that can end a parse from inside a block.
const DECISIVE: [&str; 8] = ["die", "fail", "throw", "rethrow", "exit", "return", "self", "EVAL"];
/// The tokens of operators that may skip what follows them.
const CONNECTIVES: [&str; 9] = ["or", "and", "xor", "orelse", "andthen", "|", "&", "//", "?"];
/// Words that start a statement which only builds or shows a value.
const HARMLESS: [&str; 21] = [
    "make", "my", "state", "say", "note", "put", "print", "dd", "warn", "push", "if", "unless",
    "else", "elsif", "for", "given", "with", "loop", "while", "Nil", "True",
];

impl<'a> Cursor<'a> {
    /// A block `{ ... }` in a pattern.
    pub fn block(&mut self) -> Parsed<Kind> {
        let code = self.skip_code()?;
        let mut kept = Vec::new();
        for tokens in self.within(code).statements()? {
            let span = tokens[0].span.to(tokens[tokens.len() - 1].span);
            let is_harmless = is_harmless(&tokens);
            // A bare name may be a constant, but is as likely to be a type or a sub.
            let has_bare_name = |statement: &Statement| {
                let mut parts = statement.values().into_iter().flat_map(Value::parts);
                parts.any(|part| matches!(part, Value::Variable(name) if !name.starts_with('$')))
            };
            let statement = self.within(span).whole(|cursor| cursor.statement(&tokens));
            if let Some(statement) = statement.filter(|it| !(is_harmless && has_bare_name(it))) {
                kept.push(statement);
            } else if is_harmless {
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
        let argument = |span| self.within(span).whole(|c| c.argument(false)).unwrap_or(Value::Raku);
        Ok(self.within(code).split(",")?.into_iter().map(argument).collect())
    }

    /// The arguments of `<rule: 'a', 2>`, up to the `>`.
    pub fn arguments_to_angle(&mut self) -> Vec<Value> {
        let mut arguments = Vec::new();
        while let Some(argument) = self.attempt(|cursor| cursor.argument(true)) {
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

    /// What a method with this body can do to a match.
    pub fn method_body(self) -> Parsed<Method> {
        let statements = self.statements()?;
        let returns = statements.iter().flatten().any(|token| token.text == "return");
        if let Some(last) = statements.last().filter(|_| !returns) {
            let span = last[0].span.to(last[last.len() - 1].span);
            if let Some(message) = self.death(last) {
                return Ok(Method::Dies(message));
            } else if let Some(call) = self.within(span).whole(Self::own_call) {
                return Ok(Method::Calls(call));
            }
        }
        let is_shared =
            |token: &Token| token.text.starts_with("$*") || token.text.starts_with("$!");
        let computes = statements.into_iter().all(|mut tokens| {
            tokens.retain(|token| token.text != "return");
            tokens.is_empty() || is_harmless(&tokens) && !tokens.iter().any(is_shared)
        });
        Ok(if computes { Method::Computes } else { Method::Other })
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
        let is_throw = matches!(tokens, [.., dot, last] if dot.text == "." && last.text == "throw")
            && !outermost(tokens).any(|(_, token)| CONNECTIVES.contains(&token.text));
        if !(is_throw || matches!(tokens.first()?.text, "die" | "exit"))
            || modifier(tokens).is_some()
        {
            return None;
        }
        Some(match tokens.get(1).map(|token| self.value_in(token.span)) {
            Some(Value::Text(message)) => message,
            _ => "the grammar gave up here".to_owned(),
        })
    }

    /// `test or die ...`, and the same with `and`, `||` and `&&`.
    fn guarded_death(&self, tokens: &[Token]) -> Option<Statement> {
        let is_connective = |&(_, token): &(usize, Token)| CONNECTIVES.contains(&token.text);
        let (at, last) = outermost(tokens).filter(is_connective).last()?;
        let message = self.death(&tokens[at + 1..])?;
        let (operator, test) = match &tokens[..at] {
            test if last.is_bare_word => (last.text, test),
            // `not` would take in the whole statement.
            test if test.iter().any(|token| token.text == "not") => return None,
            [test @ .., first] if first.text == "|" && last.text == "|" => ("||", test),
            [test @ .., first] if first.text == "&" && last.text == "&" => ("&&", test),
            _ => return None,
        };
        let span = test.first()?.span.to(test.last()?.span);
        let test = self.within(span).whole(|cursor| cursor.left_operand(operator))?;
        let is_and = matches!(operator, "and" | "&&");
        let condition = if is_and { test } else { Value::unary(Unary::Not, test) };
        Some(Statement::If(condition, Box::new(Statement::Die(message))))
    }

    /// `self.name(...)`, whose result is dropped or only made.
    fn own_call(&mut self) -> Option<Call> {
        self.sign("make");
        self.skip_space().ok()?;
        (self.eat("self.") || self.eat("$¢.")).then_some(())?;
        let name = self.identifier()?;
        let arguments = if self.sees("(") { self.arguments().ok()? } else { Vec::new() };
        Some(Call { arguments, ..Call::method(name) })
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
        if let Some(death) =
            self.death(tokens).map(Statement::Die).or_else(|| self.guarded_death(tokens))
        {
            self.at = end;
            return Some(death);
        }
        if let Some(call) = self.attempt(Self::own_call) {
            return Some(Statement::Method(call));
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
}

fn nesting(token: Token) -> i32 {
    i32::from(matches!(token.text, "(" | "[" | "{"))
        - i32::from(matches!(token.text, ")" | "]" | "}"))
}

/// The tokens that stand outside all brackets, with their places.
fn outermost<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = (usize, Token<'a>)> {
    let mut depth = 0;
    tokens.iter().copied().enumerate().filter(move |&(_, token)| {
        depth += nesting(token);
        depth == 0
    })
}

/// Where the statement's trailing `if` or the like stands.
fn modifier(tokens: &[Token]) -> Option<usize> {
    let (at, _) = outermost(tokens).find(|(_, token)| {
        token.is_bare_word
            && matches!(token.text, "if" | "unless" | "with" | "without" | "for" | "when")
    })?;
    (at > 0).then_some(at)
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
