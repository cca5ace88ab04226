//! The structure of a pattern: alternations, sequences, adverbs and plain atoms.

use seaway_source::Diagnostic;

use super::cursor::{Cursor, is_word, starts_name};
use super::quantifiers::atomic;
use super::{Anchor, Binding, Folding, Key, Kind, Node, Parsed, Unary, Value, Words, captures};

/// The highest number that a capture may be given.
const MAX_CAPTURE_NUMBER: u32 = 65_535;

/// The infix operators, from the loosest to the tightest, with what each makes of its operands.
type Infix = (&'static str, fn(Vec<Node>) -> Kind);
const INFIXES: [Infix; 4] = [
    ("||", Kind::Ordered),
    ("&&", Kind::Conjunction),
    ("|", Kind::Longest),
    ("&", Kind::Conjunction),
];

const ANCHORS: [(&str, Anchor); 8] = [
    ("^^", Anchor::LineStart),
    ("^", Anchor::Start),
    ("$$", Anchor::LineEnd),
    ("$", Anchor::End),
    ("<<", Anchor::WordStart),
    ("«", Anchor::WordStart),
    (">>", Anchor::WordEnd),
    ("»", Anchor::WordEnd),
];

/// The adverbs that are in force.
#[derive(Clone, Copy, Default)]
pub struct Adverbs {
    pub folding: Folding,
    pub sigspace: bool,
    pub ratchet: bool,
}

pub struct Parser<'a> {
    pub cursor: Cursor<'a>,
    pub adverbs: Adverbs,
    /// What `<sym>` matches, in a proto's candidate.
    pub symbol: Option<String>,
    /// The name that `:dba` gave the rule.
    pub display_name: Option<String>,
    /// How many separators written with `%%` are open.
    pub trailing_separators: u32,
    /// The text that closes the innermost group.
    pub closer: &'static str,
    /// What looks like a habit of Perl's. The rules of a grammar get no such warnings.
    pub warnings: Option<Vec<Diagnostic>>,
    /// Whether `^` and `$` of Perl's notation hold at each line.
    pub is_multi_line: bool,
    /// Whether a capital letter has been spelled out.
    pub has_capital: bool,
    /// How many assertions such as `<?before ...>` are open.
    angles: u32,
    /// Whether a `||` has been passed in the innermost group.
    is_after_bars: bool,
}

impl<'a> Parser<'a> {
    pub fn new(cursor: Cursor<'a>, adverbs: Adverbs) -> Self {
        Self {
            cursor,
            adverbs,
            symbol: None,
            display_name: None,
            trailing_separators: 0,
            closer: "",
            warnings: None,
            is_multi_line: false,
            has_capital: false,
            angles: 0,
            is_after_bars: false,
        }
    }

    /// A whole rule, up to its closer, with its captures numbered.
    pub fn body(&mut self, closer: &'static str) -> Parsed<Node> {
        let mut body = self.group(closer)?;
        captures::number(&mut body, &mut 0);
        Ok(body)
    }

    /// The pattern up to `closer`. Its adverbs end with it.
    pub fn group(&mut self, closer: &'static str) -> Parsed<Node> {
        let outer = (self.adverbs, std::mem::replace(&mut self.closer, closer), self.angles);
        self.angles += u32::from(closer == ">");
        self.cursor.skip_space()?;
        // Adverbs and declarations may stand before a leading `|`.
        let (start, mut parts) = (self.cursor.at, Vec::new());
        while sees_adverb(self.cursor) {
            let is_whole = matches!(closer, "" | "}") && parts.is_empty();
            if is_whole && [":Perl5", ":P5"].iter().any(|adverb| self.cursor.eat(adverb)) {
                return self.after_perl_adverb();
            }
            parts.extend(self.adverb()?);
            self.cursor.skip_space()?;
        }
        let was_after_bars = std::mem::replace(&mut self.is_after_bars, self.cursor.sees("||"));
        INFIXES.iter().any(|(infix, _)| self.cursor.eat(infix));
        let mut pattern = crate::with_stack(|| self.infix(0))?;
        self.is_after_bars = was_after_bars;
        if !parts.is_empty() {
            parts.push(pattern);
            pattern = self.node(start, Kind::Sequence(parts));
        }
        (self.adverbs, self.closer, self.angles) = outer;
        Ok(pattern)
    }

    pub fn node(&self, start: usize, kind: Kind) -> Node {
        Node { kind, span: self.cursor.span_from(start) }
    }

    fn infix(&mut self, level: usize) -> Parsed<Node> {
        let Some(&(infix, combine)) = INFIXES.get(level) else { return self.sequence() };
        let start = self.cursor.at;
        let mut operands = vec![self.infix(level + 1)?];
        while !self.cursor.sees(&infix.repeat(2)) && self.cursor.eat(infix) {
            self.cursor.skip_space()?;
            self.is_after_bars |= infix == "||";
            _ = infix == "|" && self.cursor.eat("&") || infix == "||" && self.cursor.eat("|");
            operands.push(self.infix(level + 1)?);
        }
        Ok(if operands.len() == 1 {
            operands.remove(0)
        } else {
            self.node(start, combine(operands))
        })
    }

    fn sequence(&mut self) -> Parsed<Node> {
        self.cursor.skip_space()?;
        let start = self.cursor.at;
        let mut atoms = Vec::new();
        while !self.sees_end() {
            if sees_adverb(self.cursor) {
                atoms.extend(self.adverb()?);
            } else if self.cursor.sees("~") {
                if atoms.is_empty() {
                    return Err(self.cursor.error_here("`~` follows nothing"));
                }
                atoms.push(self.goal()?);
            } else {
                let is_letter = self.cursor.peek().is_some_and(is_word);
                let end = self.cursor.at + self.cursor.peek().map_or(0, char::len_utf8);
                append(&mut atoms, self.quantified_atom(true)?, is_letter);
                if is_letter && !self.adverbs.sigspace && self.cursor.at == end + 1 {
                    self.check_space(end);
                }
            }
            self.cursor.skip_space()?;
        }
        if atoms.is_empty() {
            let error = self.cursor.error_here("a pattern, group or branch cannot be empty");
            return Err(error.with_help("`<?>` matches the empty string"));
        }
        Ok(self.node(start, Kind::Sequence(atoms)))
    }

    fn sees_end(&self) -> bool {
        match self.cursor.peek() {
            None | Some('|' | '&' | ']' | '}') => true,
            Some(')') => !self.cursor.sees(")>") || self.closer == ")" && self.angles > 0,
            // `>>` is an anchor, unless it can close two assertions.
            Some('>') => self.closer == ">" && (!self.cursor.sees(">>") || self.angles > 1),
            _ => false,
        }
    }

    /// The rest of `open ~ close inner`.
    fn goal(&mut self) -> Parsed<Node> {
        let start = self.cursor.at;
        self.cursor.bump();
        let mut part = || {
            self.cursor.skip_space()?;
            self.quantified_atom(true)
        };
        let parts = [part()?, part()?];
        Ok(self.node(start, Kind::Goal(Box::new(parts))))
    }

    pub fn atom(&mut self) -> Parsed<Node> {
        let start = self.cursor.at;
        let folding = self.adverbs.folding;
        let kind = match self.cursor.peek() {
            Some(first) if is_word(first) => {
                Kind::Literal(self.cursor.cluster().to_owned(), folding)
            }
            _ if self.cursor.sees_quote() => match self.cursor.string()? {
                Value::Text(text) => Kind::Literal(text, folding),
                value => Kind::Interpolation(value, folding),
            },
            Some('$' | '@') if self.sees_variable() => self.variable_or_alias()?,
            _ if self.cursor.eat("<(") => Kind::From,
            _ if self.cursor.eat(")>") => Kind::To,
            Some('[') => {
                let group = self.bracketed("]")?;
                self.check_group(start);
                group.kind
            }
            Some('(') => {
                let body = self.bracketed(")")?;
                let body = if self.adverbs.ratchet { atomic(body) } else { body };
                Kind::Scope(Binding::default(), Box::new(body))
            }
            Some('{') => self.cursor.block()?,
            Some('.' | '\\') => self.escape()?,
            Some('<') if !self.cursor.sees("<<") => self.assertion()?,
            _ if self.cursor.sees("::") => Kind::Unsupported(format!(
                "`{}` is not supported",
                self.cursor.eat_while(|c| c == ':')
            )),
            _ => match ANCHORS.iter().find(|(sign, _)| self.cursor.eat(sign)) {
                Some(&(_, anchor)) => Kind::Anchor(anchor),
                None => return Err(self.stray_sign()),
            },
        };
        let has_capital = |node: &Node| matches!(&node.kind, Kind::Literal(text, _) if text.contains(char::is_uppercase));
        let node = self.node(start, kind);
        self.has_capital |= has_capital(&node)
            || matches!(&node.kind, Kind::Longest(words) if words.iter().any(has_capital));
        Ok(node)
    }

    fn stray_sign(&self) -> Diagnostic {
        match self.cursor.peek() {
            None => self.cursor.error_here("the pattern ends too soon"),
            Some(sign) => {
                let problem = if "*+?".contains(sign) {
                    "follows nothing to repeat"
                } else {
                    "has no meaning here"
                };
                let error = self.cursor.error_here(format!("`{sign}` {problem}"));
                let quoting = || format!("to match it, write `'{sign}'` or `\\{sign}`");
                error.with_help(self.perl_spelling().unwrap_or_else(quoting))
            }
        }
    }

    fn bracketed(&mut self, closer: &'static str) -> Parsed<Node> {
        let start = self.cursor.at;
        self.cursor.bump();
        let body = self.group(closer)?;
        self.cursor.close(closer, start).map(|()| body)
    }

    fn sees_variable(&self) -> bool {
        let mut ahead = self.cursor;
        ahead.bump();
        let is_twigil = matches!(ahead.peek(), Some('*' | '!' | '.' | '?'));
        ahead.key().is_some()
            || ahead.sees("(")
            || ahead.peek().is_some_and(starts_name)
            || is_twigil && ahead.second().is_some_and(starts_name)
    }

    fn variable_or_alias(&mut self) -> Parsed<Kind> {
        let start = self.cursor.at;
        let mut ahead = self.cursor;
        let is_list = ahead.bump() == Some('@');
        if let Some(key) = ahead.key()
            && (ahead.skip_space()?, ahead.eat("=")).1
        {
            if matches!(key, Key::Number(number) if number > MAX_CAPTURE_NUMBER) {
                let message = format!("a capture's number is at most {MAX_CAPTURE_NUMBER}");
                return Err(ahead.error_from(start, message));
            }
            ahead.skip_space()?;
            self.cursor = ahead;
            return Ok(alias(key, is_list, self.quantified_atom(false)?));
        }
        Ok(match self.cursor.variable() {
            Some(capture @ Value::Capture(_)) => Kind::Interpolation(capture, Folding::default()),
            Some(variable) => Kind::Interpolation(variable, self.adverbs.folding),
            None => {
                self.cursor.at += 1;
                self.cursor.eat_while(|next| "*!.?".contains(next));
                let name = self.cursor.name().map(|_| self.cursor.since(start));
                let value = match name {
                    Some(name) if is_list => Value::Variable(name.to_owned()),
                    None if self.cursor.key().is_none() => self.cursor.block_value()?,
                    _ => Value::Raku,
                };
                match value {
                    Value::Variable(name) if is_list => Kind::Words(self.list_named(&name)),
                    _ if is_list || value == Value::Raku => {
                        let written = self.cursor.since(start);
                        Kind::Raku(format!("`{written}` is set outside the grammar"))
                    }
                    _ => Kind::Interpolation(
                        Value::unary(Unary::ToText, value),
                        self.adverbs.folding,
                    ),
                }
            }
        })
    }

    pub fn list_named(&self, name: &str) -> Words {
        let (folding, is_ordered) = (self.adverbs.folding, self.is_after_bars);
        Words { name: name.to_owned(), folding, is_ordered, are_patterns: false }
    }

    /// Applies an adverb. Some leave a node behind.
    fn adverb(&mut self) -> Parsed<Option<Node>> {
        let cursor = &mut self.cursor;
        let start = cursor.at;
        cursor.bump();
        let mut is_on = !cursor.eat("!") && cursor.digits(10) != Some(0);
        let name = cursor.eat_while(char::is_alphanumeric);
        if matches!(name, "my" | "our" | "state" | "constant" | "temp" | "let") {
            let declaration = cursor.declaration()?;
            return Ok(Some(self.node(start, declaration)));
        }
        let argument = if cursor.sees("(") { cursor.arguments()?.pop() } else { None };
        match (name, argument) {
            ("dba", Some(Value::Text(name))) => self.display_name = Some(name),
            (_, Some(Value::Int(number))) => is_on = number != 0,
            (_, Some(Value::Bool(truth))) => is_on = truth,
            (_, None) => {}
            _ => return Err(cursor.error_from(start, "an adverb's argument must be a constant")),
        }
        match name {
            "i" | "ignorecase" => self.adverbs.folding.case = is_on,
            "m" | "ignoremark" => self.adverbs.folding.marks = is_on,
            "s" | "sigspace" => self.adverbs.sigspace = is_on,
            "r" | "ratchet" => self.adverbs.ratchet = is_on,
            "dba" => {}
            "P5" | "Perl5" => {
                return Err(cursor.error_from(start, "`:Perl5` must begin a pattern or a rule"));
            }
            _ => return Err(cursor.error_from(start, format!("unknown adverb `:{name}`"))),
        }
        Ok(None)
    }
}

/// Adds an atom to a sequence. Letters that touch are one literal.
fn append(atoms: &mut Vec<Node>, mut atom: Node, is_letter: bool) {
    // The last letter of a word may have significant white space with it.
    let letter = match &mut atom.kind {
        Kind::Sequence(spaced) if is_letter => &mut spaced[0],
        _ => &mut atom,
    };
    let is_adjacent = is_letter && atoms.last().is_some_and(|it| it.span.end == letter.span.start);
    if let (Some(last), Kind::Literal(text, _)) = (atoms.last_mut(), &mut letter.kind)
        && let Kind::Literal(earlier, _) = &mut last.kind
        && (is_adjacent && last.span.range().len() == earlier.len()
            || crate::unicode::clusters::joins(earlier, text))
    {
        *text = std::mem::take(earlier) + text;
        letter.span.start = last.span.start;
        atoms.pop();
    }
    atoms.push(atom);
}

pub fn sees_adverb(mut cursor: Cursor) -> bool {
    cursor.eat(":") && {
        let is_counted = !cursor.eat("!") && cursor.digits(10).is_some();
        is_counted || cursor.peek().is_some_and(starts_name)
    }
}

/// `$<key>=atom` names a call or a scope, even a repeated one, and else captures a span.
fn alias(key: Key, is_list: bool, mut atom: Node) -> Kind {
    fn binding(node: &mut Node, may_repeat: bool) -> Option<&mut Binding> {
        match &mut node.kind {
            Kind::Scope(binding, _) | Kind::Call(binding, _) => Some(binding),
            Kind::Atomic(inner) => binding(inner, may_repeat),
            Kind::Repeat(repeat) if may_repeat && !repeat.allows_trailing => {
                binding(&mut repeat.atom, false)
            }
            _ => None,
        }
    }
    match binding(&mut atom, true) {
        Some(binding) => {
            binding.keys.retain(|known| *known != key);
            binding.keys.push(key);
            binding.is_list |= is_list;
            atom.kind
        }
        None => Kind::Span(Binding { keys: vec![key], is_list: false }, Box::new(atom)),
    }
}
