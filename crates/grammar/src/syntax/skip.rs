//! Reads Raku code just well enough to step over it: a brace in a string, a regex or a comment
//! must not be taken for the end of a block.

use seaway_source::Span;

use super::Parsed;
use super::cursor::{Cursor, closer_of, is_word};

/// A word, a variable, a whole quoted construct, or one sign.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub span: Span,
    /// Whether it is a name that does not follow a `.`, and so may be a keyword.
    pub is_bare_word: bool,
}

pub struct Lexer<'a> {
    pub cursor: Cursor<'a>,
    /// Whether a `/` would begin a regex, and not divide.
    expects_term: bool,
    /// The terminators of the heredocs whose text starts on the next line.
    heredocs: Vec<&'a str>,
}

impl<'a> Lexer<'a> {
    pub fn new(cursor: Cursor<'a>) -> Self {
        Self { cursor, expects_term: true, heredocs: Vec::new() }
    }

    pub fn token(&mut self) -> Parsed<Option<Token<'a>>> {
        let is_spaced = self.skip_space()?;
        let cursor = &mut self.cursor;
        let start = cursor.at;
        let Some(first) = cursor.peek() else { return Ok(None) };
        let is_member = cursor.before().ends_with(['.', ':']) && !cursor.before().ends_with("..");
        let mut is_bare_word = false;
        self.expects_term = if let Some(word) = cursor.name() {
            let is_key = cursor.rest().trim_start().starts_with("=>");
            is_bare_word = !is_member && !is_key && !self.skip_quoting_word(word)?;
            is_bare_word && !word.starts_with(char::is_uppercase) && word != "self"
        } else if cursor.sees_quote() {
            cursor.skip_string()?;
            false
        } else if first == '/' && self.expects_term && !cursor.sees("//") && !cursor.sees("/]") {
            cursor.bump();
            cursor.skip_regex('/', start)?;
            false
        } else if (self.expects_term || !is_spaced) && skip_words(cursor) {
            false
        } else if first == '$' || "@%&".contains(first) && cursor.second().is_some_and(is_word) {
            cursor.bump();
            _ = cursor.eat("/") || cursor.eat("*") || cursor.eat("!") || cursor.eat("^");
            cursor.name();
            false
        } else {
            _ = cursor.eat("//")
                || !cursor.eat_while(is_word).is_empty()
                || cursor.bump().is_some();
            !is_word(first) && !")]}*".contains(first)
        };
        let (text, span) = (self.cursor.since(start), self.cursor.span_from(start));
        Ok(Some(Token { text, span, is_bare_word }))
    }

    /// Goes on from `ahead`, if more than space was read to get there, so that it is read once.
    pub fn pass_term(&mut self, ahead: Cursor<'a>) {
        if !ahead.since(self.cursor.at).trim().is_empty() {
            (self.cursor, self.expects_term) = (ahead, false);
        }
    }

    /// Skips to just after the bracket that closes the one at `start`, which has been taken.
    pub fn skip_to_closer(&mut self, opener: &str, closer: &str, start: usize) -> Parsed<()> {
        let mut depth = 1;
        while depth > 0 {
            let Some(token) = self.token()? else { return self.cursor.close(closer, start) };
            depth += i32::from(token.text == opener) - i32::from(token.text == closer);
            if token.is_bare_word && matches!(token.text, "token" | "rule" | "regex") {
                self.skip_rule()?;
            }
        }
        Ok(())
    }

    /// Skips the name and the body of a rule, if they follow.
    fn skip_rule(&mut self) -> Parsed<()> {
        let mut ahead = self.cursor;
        ahead.skip_space()?;
        ahead.name();
        ahead.skip_space()?;
        let start = ahead.at;
        if ahead.eat("{") {
            ahead.skip_regex('}', start)?;
            self.cursor = ahead;
        }
        Ok(())
    }

    fn skip_space(&mut self) -> Parsed<bool> {
        let start = self.cursor.at;
        if !self.heredocs.is_empty() {
            self.cursor.eat_while(|next| next.is_whitespace() && next != '\n');
            if self.cursor.sees("#") || self.cursor.sees("\n") {
                self.cursor.line();
                for terminator in self.heredocs.drain(..) {
                    while !self.cursor.rest().is_empty() && self.cursor.line().trim() != terminator
                    {
                    }
                }
            }
        }
        self.cursor.skip_space()?;
        Ok(self.cursor.at > start)
    }

    /// Skips the rest of a construct such as `q:to/END/` or `s/a/b/`, if `word` begins one.
    fn skip_quoting_word(&mut self, word: &str) -> Parsed<bool> {
        let is_regex = matches!(word, "m" | "ms" | "rx" | "s" | "ss" | "S");
        let has_replacement = matches!(word, "s" | "ss" | "S" | "tr" | "TR");
        let is_string = matches!(word, "q" | "qq" | "Q" | "qw" | "qqw" | "qww" | "qx" | "qqx");
        if !(is_regex || has_replacement || is_string) {
            return Ok(false);
        }
        let (mut cursor, mut is_heredoc) = (self.cursor, false);
        cursor.eat_while(|next| next == ' ');
        while cursor.eat(":") {
            is_heredoc |= matches!(cursor.eat_while(|c| is_word(c) || c == '!'), "to" | "heredoc");
            cursor.eat_while(|next| next == ' ');
        }
        let start = cursor.at;
        let is_delimiter =
            |&c: &char| !is_word(c) && !c.is_whitespace() && !"(),;=.#}]".contains(c);
        let Some(opener) = cursor.peek().filter(is_delimiter) else { return Ok(false) };
        let text = match closer_of(opener) {
            closer if is_regex => {
                cursor.bump();
                cursor.skip_regex(closer.unwrap_or(opener), start).map(|()| "")?
            }
            Some(_) => cursor.bracketed()?,
            None => {
                cursor.bump();
                cursor.skip_until(opener, word != "Q", start)?
            }
        };
        if has_replacement && closer_of(opener).is_none() {
            cursor.skip_replacement(opener, is_regex, start)?;
        }
        self.heredocs.extend(is_heredoc.then_some(text.trim()));
        self.cursor = cursor;
        Ok(true)
    }
}

/// Skips `<a b c>` or `«a b c»`.
fn skip_words(cursor: &mut Cursor) -> bool {
    let Some(kind) = ["<", "«"].iter().position(|opener| cursor.sees(opener)) else {
        return false;
    };
    let mut ahead = *cursor;
    let closer = ahead.bump().and_then(closer_of);
    let is_operator = ["= ", "=>", "=]", "]"].iter().any(|rest| ahead.sees(rest));
    if is_operator || cursor.at < cursor.no_words_before[kind] {
        return false;
    }
    let inside = ahead.at;
    while ahead.peek().is_some_and(|next| Some(next) != closer) {
        ahead.eat("\\");
        ahead.bump();
    }
    let words = ahead.since(inside);
    // Words that span lines start on a line of their own, or hold no code.
    let last_code = words.rfind('\n').min(words.rfind([';', '{'])).min(words.rfind('$'));
    match (ahead.bump(), last_code) {
        (None, _) => cursor.no_words_before[kind] = ahead.at,
        (_, Some(code)) => cursor.no_words_before[kind] = inside + code,
        _ => *cursor = ahead,
    }
    cursor.at > inside
}

impl<'a> Cursor<'a> {
    /// Skips the code in the brackets that open here, and gives its span.
    pub fn skip_code(&mut self) -> Parsed<Span> {
        let start = self.at;
        let closer = self.bump().and_then(closer_of).unwrap_or('}').to_string();
        let (opener, inside) = (self.since(start), self.at);
        self.descend()?;
        let mut lexer = Lexer::new(*self);
        lexer.skip_to_closer(opener, &closer, start)?;
        *self = lexer.cursor;
        self.ascend();
        Ok(Span::new(inside, self.at - closer.len()))
    }

    /// Skips the rest of a regex that began at `start`.
    pub fn skip_regex(&mut self, closer: char, start: usize) -> Parsed<()> {
        loop {
            self.skip_space()?;
            match self.peek() {
                None => return self.close(&closer.to_string(), start),
                Some(next) if next == closer => return self.close(&closer.to_string(), start),
                Some('{') => _ = self.skip_code()?,
                Some(_) if self.sees_quote() => self.skip_string()?,
                Some('[') if self.is_before_class() => _ = self.skip_until(']', true, start)?,
                Some('<') if self.sees("< ") => _ = self.skip_until('>', true, start)?,
                Some(_) if self.identifier().is_some() => {}
                Some(_) => {
                    self.eat("\\");
                    self.bump();
                }
            }
        }
    }

    /// Whether a `[` here begins a list of characters, and not a group.
    fn is_before_class(&self) -> bool {
        self.before().trim_end().ends_with(['<', '-', '+', '?', '!'])
            && self.before().trim_end_matches(['-', '+', '?', '!', ' ']).ends_with(['<', ']'])
    }

    /// Skips a string, whatever its escapes mean.
    fn skip_string(&mut self) -> Parsed<()> {
        let start = self.at;
        let Some(closers) = self.interpolating_closers() else { return self.string().map(drop) };
        self.bump();
        while self.attempt(|cursor| cursor.bump().filter(|&next| closers.contains(next))).is_none()
        {
            let follows_name = self.before().ends_with(is_word);
            if self.sees("{") || follows_name && self.sees("(\"") && self.is_in_method_call() {
                self.skip_code()?;
            } else if (self.eat("\\"), self.bump()).1.is_none() {
                return Err(self.error_from(start, "this string never ends"));
            }
        }
        Ok(())
    }

    /// Whether the text before is like `$list.join`.
    fn is_in_method_call(&self) -> bool {
        let owner = self.before().trim_end_matches(|c| is_word(c) || "-.<>".contains(c));
        owner.ends_with(['$', '@', '%']) && self.since(owner.len()).contains('.')
    }

    /// Skips the last part of `s/a/b/` or `tr/a/b/`.
    fn skip_replacement(&mut self, closer: char, has_blocks: bool, start: usize) -> Parsed<()> {
        while self.peek().is_some_and(|next| next != closer) {
            if has_blocks && self.sees("{") {
                self.skip_code()?;
            } else {
                self.eat("\\");
                self.bump();
            }
        }
        self.close(&closer.to_string(), start)
    }

    fn skip_until(&mut self, closer: char, has_escapes: bool, start: usize) -> Parsed<&'a str> {
        let inside = self.at;
        while self.peek().is_some_and(|next| next != closer) {
            _ = has_escapes && self.eat("\\");
            self.bump();
        }
        let text = self.since(inside);
        self.close(&closer.to_string(), start).map(|()| text)
    }
}
