//! The constants and variables that are declared beside a grammar, and hold literals.

use seaway_source::SourceFile;

use super::Value;
use super::cursor::Cursor;
use super::file::Package;
use super::header::traits;

/// What a declaration gives its name.
pub enum Constant {
    One(Value),
    Words(Vec<String>),
}

impl Constant {
    /// The value of the declaration whose name ends at an offset, if it is made of literals.
    pub fn read(source: &SourceFile, after_name: usize) -> Option<Self> {
        let mut cursor = Cursor::new(source).ok()?;
        (cursor.at, cursor.is_tentative) = (after_name, true);
        traits(&mut cursor, &mut Package::default()).ok()?;
        (cursor.eat("=") || cursor.eat(":=")).then_some(())?;
        let whole = |read: fn(&mut Cursor) -> Option<Self>| {
            let mut cursor = cursor;
            read(&mut cursor).filter(|_| cursor.sign(";"))
        };
        whole(|cursor| cursor.literal().map(Self::One))
            .or_else(|| whole(|cursor| cursor.list().map(Self::Words)))
    }

    /// Its words. One text is a list of one.
    pub fn into_words(self) -> Option<Vec<String>> {
        match self {
            Self::One(value) => spelled(value).map(|word| vec![word]),
            Self::Words(words) => Some(words),
        }
    }
}

impl<'a> Cursor<'a> {
    /// The name that `my` or `constant` declares, after any type.
    pub fn declared_name(&mut self, is_constant: bool) -> Option<&'a str> {
        self.skip_space().ok()?;
        if !is_constant && self.name().is_some_and(|name| name == "constant") {
            return None;
        }
        self.skip_space().ok()?;
        self.eat("\\");
        let start = self.at;
        (self.eat("$") || self.eat("@") || is_constant).then_some(())?;
        self.name().map(|_| self.since(start))
    }

    /// The words of `<a b c>`.
    pub fn words(&mut self) -> Option<Vec<String>> {
        (!self.sees("<<") && self.eat("<")).then_some(())?;
        let words = std::iter::from_fn(|| {
            self.eat_while(char::is_whitespace);
            self.listed_word()
        });
        Some(words.collect()).filter(|_| self.eat(">"))
    }

    /// The next word of a list in angles.
    pub fn listed_word(&mut self) -> Option<String> {
        let mut word = String::new();
        while self.peek().is_some_and(|next| next != '>' && !next.is_whitespace()) {
            _ = matches!(self.second(), Some('\\' | '<' | '>')) && self.eat("\\");
            word.extend(self.bump());
        }
        Some(word).filter(|word| !word.is_empty())
    }

    fn literal(&mut self) -> Option<Value> {
        let is_literal = |part: &Value| {
            !matches!(part, Value::Variable(_) | Value::Capture(_) | Value::SoFar | Value::Raku)
        };
        self.value().filter(|value| value.parts().all(is_literal))
    }

    /// `<a b>`, or literals between commas, in brackets or not.
    fn list(&mut self) -> Option<Vec<String>> {
        self.skip_space().ok()?;
        if self.sees("<") {
            return self.words();
        }
        let closer = [("(", ")"), ("[", "]")].into_iter().find(|pair| self.eat(pair.0));
        let mut words = Vec::new();
        while let Some(value) = self.attempt(Self::literal) {
            words.push(spelled(value)?);
            if !self.sign(",") {
                break;
            }
        }
        closer.is_none_or(|pair| self.sign(pair.1)).then_some(words)
    }
}

fn spelled(value: Value) -> Option<String> {
    match value {
        Value::Text(text) => Some(text),
        Value::Int(number) => Some(number.to_string()),
        _ => None,
    }
}
