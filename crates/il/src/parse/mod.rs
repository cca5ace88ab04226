//! The parser's state, and the definitions of a file.
//!
//! After an error in a function it goes on at the next line, and after any other at the next
//! definition.

mod data;
mod function;
mod types;

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use seaway_ir::{AggregateId, Section, Storage};

use crate::lexer::{Kind, Lexer, Token};
use crate::syntax::{Definition, Global, GlobalId, Linkage, Unit};
use crate::{MAX_PROBLEMS, Problem, literals};

/// The greatest size of data, of an aggregate and of a `blit`, and the greatest alignment.
const MAX_SIZE: u64 = i32::MAX as u64;
const MAX_ALIGN: u64 = 1 << 12;

type Parsed<T> = Result<T, Problem>;

pub(crate) fn parse<'a>(name: &str, text: &'a [u8], problems: &mut Vec<Problem>) -> Unit<'a> {
    let mut lexer = Lexer::new(text);
    let mut parser = Parser {
        token: lexer.next(),
        lexer,
        unit: Unit { files: vec![name.to_owned()], ..Unit::default() },
        problems,
        globals: FxHashMap::default(),
        types: FxHashMap::default(),
        files: FxHashMap::default(),
        file: 0,
    };
    while parser.skip_newlines().kind != Kind::End && parser.problems.len() < MAX_PROBLEMS {
        if let Err(problem) = parser.definition() {
            parser.problems.push(problem);
            parser.skip_to_definition();
        }
    }
    parser.unit
}

struct Parser<'a, 'p> {
    lexer: Lexer<'a>,
    /// The next one.
    token: Token<'a>,
    unit: Unit<'a>,
    problems: &'p mut Vec<Problem>,
    globals: FxHashMap<Cow<'a, str>, GlobalId>,
    types: FxHashMap<&'a [u8], AggregateId>,
    files: FxHashMap<String, usize>,
    /// The one that `dbgfile` named last.
    file: u16,
}

/// Tokens.
impl<'a> Parser<'a, '_> {
    fn advance(&mut self) -> Token<'a> {
        std::mem::replace(&mut self.token, self.lexer.next())
    }

    fn skip_newlines(&mut self) -> Token<'a> {
        while self.take(Kind::Newline) {}
        self.token
    }

    fn skip_line(&mut self) {
        while !matches!(self.advance().kind, Kind::Newline | Kind::End) {}
    }

    fn take(&mut self, kind: Kind) -> bool {
        self.token.kind == kind && self.advance().kind == kind
    }

    fn take_word(&mut self, word: &str) -> bool {
        self.token.text == word.as_bytes() && self.take(Kind::Word)
    }

    fn expect(&mut self, kind: Kind, what: &str) -> Parsed<Token<'a>> {
        if self.token.kind == kind { Ok(self.advance()) } else { Err(self.expected(what)) }
    }

    fn expect_mark(&mut self, mark: char) -> Parsed<()> {
        if self.take(Kind::Mark(mark as u8)) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{mark}`")))
        }
    }

    fn expected(&self, what: &str) -> Problem {
        let found = match self.token.kind {
            Kind::Bad(reason) => return Problem::new(self.token.at, reason),
            Kind::Newline => "the end of the line".to_owned(),
            Kind::End => "the end of the file".to_owned(),
            _ => format!("`{}`", shown(self.token.text)),
        };
        Problem::new(self.token.at, format!("expected {what}, found {found}"))
    }

    /// The bits of an integer or a float.
    fn number(&mut self) -> Parsed<u64> {
        let bits = match self.token.kind {
            Kind::Integer => literals::integer(self.token.text),
            Kind::Float => literals::float(self.token.text),
            _ => None,
        };
        bits.inspect(|_| _ = self.advance()).ok_or_else(|| self.expected("a decimal number"))
    }

    fn bounded(&mut self, what: &str, most: u64) -> Parsed<u64> {
        let number = str::from_utf8(self.token.text).ok().and_then(|text| text.parse().ok());
        let number = number.filter(|&number| number <= most).inspect(|_| _ = self.advance());
        number.ok_or_else(|| self.expected(&format!("{what} from 0 to {most}")))
    }

    /// `align NUMBER`, if that comes next.
    fn alignment(&mut self) -> Parsed<Option<u32>> {
        self.skip_newlines();
        if !self.take_word("align") {
            return Ok(None);
        }
        let at = self.skip_newlines().at;
        let align = self.bounded("an alignment", MAX_ALIGN)? as u32;
        align
            .is_power_of_two()
            .then_some(Some(align))
            .ok_or_else(|| Problem::new(at, "an alignment is a power of two"))
    }

    /// A string that goes into assembly text as a name.
    fn name_in_quotes(token: Token<'_>, text: &[u8]) -> Parsed<String> {
        let is_plain = |name: &String| !name.is_empty() && !name.contains(char::is_control);
        let name = String::from_utf8(literals::string(text)).ok().filter(is_plain);
        name.ok_or_else(|| {
            Problem::new(token.at, "a name is UTF-8, not empty, and has no control characters")
        })
    }
}

/// Definitions.
impl<'a> Parser<'a, '_> {
    fn definition(&mut self) -> Parsed<()> {
        if self.take_word("type") {
            return self.aggregate();
        }
        if self.take_word("dbgfile") {
            return self.debug_file();
        }
        let mut linkage = Linkage::default();
        let mut storage = Storage::Writable;
        loop {
            let at = self.skip_newlines().at;
            if self.take_word("export") {
                linkage.is_exported = true;
            } else if self.take_word("thread") {
                storage = Storage::ThreadLocal;
            } else if self.take_word("common") {
                storage = Storage::Common;
            } else if self.take_word("section") {
                linkage.section = Some(self.section()?);
            } else if self.take_word("data") {
                return self.data(linkage, storage);
            } else if !self.take_word("function") {
                return Err(self.expected("`function`, `data` or `type`"));
            } else if storage == Storage::Writable {
                return self.function(linkage);
            } else {
                return Err(Problem::new(at, "only data can be `thread` or `common`"));
            }
        }
    }

    fn skip_to_definition(&mut self) {
        const OPENINGS: [&[u8]; 8] = [
            b"export",
            b"thread",
            b"common",
            b"section",
            b"data",
            b"function",
            b"type",
            b"dbgfile",
        ];
        self.skip_line();
        while self.token.kind != Kind::End && !OPENINGS.contains(&self.token.text) {
            self.skip_line();
        }
    }

    fn section(&mut self) -> Parsed<Section> {
        let name = self.expect(Kind::String, "a section's name in quotes")?;
        let name = Self::name_in_quotes(name, name.text)?;
        if self.token.kind != Kind::String {
            return Ok(Section { name, flags: None });
        }
        let token = self.advance();
        let flags = shown(&literals::string(token.text)).into_owned();
        match flags.chars().all(|flag| "awxTR".contains(flag)) {
            true => Ok(Section { name, flags: Some(flags) }),
            false => Err(Problem::new(
                token.at,
                "a section's flags are among `a`, `w`, `x`, `T` and `R`",
            )),
        }
    }

    fn debug_file(&mut self) -> Parsed<()> {
        let token = self.expect(Kind::String, "a file's name in quotes")?;
        let name = shown(&literals::string(token.text)).into_owned();
        let number = *self.files.entry(name).or_insert_with_key(|name| {
            self.unit.files.push(name.clone());
            self.unit.files.len() - 1
        });
        self.file =
            number.try_into().map_err(|_| Problem::new(token.at, "there can be 65,535 files"))?;
        Ok(())
    }

    fn global(&mut self) -> Parsed<GlobalId> {
        let token = self.expect(Kind::Global, "a global's name")?;
        let name = match token.text[1] {
            b'"' => Self::name_in_quotes(token, &token.text[1..])?.into(),
            _ => shown(&token.text[1..]),
        };
        let add = |name: &Cow<'a, str>| {
            self.unit.globals.push(Global {
                name: name.clone(),
                first_use: token.at,
                definition: None,
            })
        };
        Ok(*self.globals.entry(name).or_insert_with_key(add))
    }

    fn define_global(&mut self, definition: Definition) -> Parsed<GlobalId> {
        let token = self.skip_newlines();
        let id = self.global()?;
        if self.unit.globals[id].definition.replace(definition).is_some() {
            self.problems.push(twice(token));
        }
        Ok(id)
    }
}

pub(crate) fn shown(text: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(text)
}

fn twice(name: Token<'_>) -> Problem {
    Problem::new(name.at, format!("`{}` is defined twice", shown(name.text)))
}
