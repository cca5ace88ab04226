//! Text to tokens, with each opening bracket linked to its partner so that the parser can leap.

use rustc_hash::FxHashMap;
use seaway_source::Span;

use crate::token::{Arrow, Bracket, KEYWORDS, Kind, Name, Operator, PRIMITIVES, Token, Tokens};

/// The words of one text.
pub(crate) struct Vocabulary<'a>(FxHashMap<&'a str, Kind>);

impl Default for Vocabulary<'_> {
    fn default() -> Self {
        let mut words = FxHashMap::with_capacity_and_hasher(400, Default::default());
        words.extend(KEYWORDS);
        words.extend((0..).zip(PRIMITIVES).map(|(row, (word, _))| (word, Kind::Primitive(row))));
        Self(words)
    }
}

impl<'a> Vocabulary<'a> {
    /// The name with this text, if the text has it.
    pub fn find(&self, word: &str) -> Option<Name> {
        if let Kind::Name(name) = self.0.get(word)? { Some(*name) } else { None }
    }

    /// Makes a word stand for a token in the texts that follow.
    pub fn define(&mut self, word: &'a str, kind: Kind) {
        self.0.insert(word, kind);
    }

    /// The name with this text.
    pub fn name(&mut self, word: &'a str, tokens: &mut Tokens<'a>) -> Name {
        self.find(word).unwrap_or_else(|| {
            let name = tokens.names.push(word);
            self.0.insert(word, Kind::Name(name));
            name
        })
    }
}

/// Appends the tokens of a text. The first line has the number given, and zero is never counted up.
pub(crate) fn lex<'a>(
    text: &'a str,
    first_line: u32,
    words: &mut Vocabulary<'a>,
    tokens: &mut Tokens<'a>,
) {
    let step = first_line.min(1);
    let recent = [(0, Kind::End); 256];
    let mut lexer = Lexer { text, at: 0, line: first_line, step, tokens, words, recent };
    let mut open: Vec<usize> = Vec::new();
    lexer.tokens.list.reserve(text.len().min(1 << 24) * 2 / 3);
    if let Err(Fault { reason, start, line }) = lexer.run(&mut open) {
        lexer.tokens.faults.push(reason);
        let kind = Kind::Invalid(lexer.tokens.faults.len() as u32 - 1);
        lexer.tokens.list.push(Token { kind, span: Span::new(start, lexer.at), line });
        lexer.line = line;
    }
    let Lexer { at, line, tokens, .. } = lexer;
    open.into_iter().for_each(|unclosed| link(Some(unclosed), &mut tokens.list));
    tokens.list.push(Token { kind: Kind::End, span: Span::new(at, at), line });
}

/// Links an opening bracket to the token that comes next.
fn link(open: Option<usize>, list: &mut [Token]) {
    let next = list.len() as u32;
    if let Some(Kind::Open(_, partner)) = open.map(|at| &mut list[at].kind) {
        *partner = next;
    }
}

const UNKNOWN_ESCAPE: &str =
    "Unknown escape; there are \\n \\t \\r \\0 \\\\ \\' \\\" \\xHH \\u{H...}";

fn hexadecimal(digits: &str) -> Option<u32> {
    u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

type Lexed<T> = Result<T, &'static str>;

/// Text that is no token.
struct Fault {
    reason: &'static str,
    start: usize,
    line: u32,
}

struct Lexer<'a, 'b> {
    text: &'a str,
    at: usize,
    line: u32,
    step: u32,
    tokens: &'b mut Tokens<'a>,
    words: &'b mut Vocabulary<'a>,
    /// Short words that were met lately, by a hash of their bytes.
    recent: [(u64, Kind); 256],
}

pub(crate) fn is_word_byte(byte: u8) -> bool {
    (byte | 0x20).is_ascii_lowercase() | byte.is_ascii_digit() | (byte == b'_')
}

/// How many of eight bytes, from the lowest on, belong to a word.
fn word_length(bytes: u64) -> usize {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    // These sums leave their answers in the top bit of each byte, and never carry beyond it.
    let within = |low: u64, first, last| (low + each(128 - first)) & !(low + each(127 - last));
    let low = bytes & each(0x7f);
    let fits =
        within(low | each(0x20), b'a', b'z') | within(low, b'0', b'9') | within(low, b'_', b'_');
    ((!fits | bytes) & each(0x80)).trailing_zeros() as usize / 8
}

/// The value and the count of a text's first digits, up to as many as surely fit an integer.
fn leading_digits(text: &[u8]) -> (u64, usize) {
    let digits = text.iter().take(18).take_while(|byte| byte.is_ascii_digit());
    digits.fold((0, 0), |(value, count), digit| (10 * value + u64::from(digit - b'0'), count + 1))
}

impl<'a> Lexer<'a, '_> {
    /// Lexes up to the end or the first fault. `open` keeps the brackets that have no partner yet.
    fn run(&mut self, open: &mut Vec<usize>) -> Result<(), Fault> {
        loop {
            // Most tokens follow one space or none, and which it is cannot be predicted.
            let Some(&next) = self.text.as_bytes().get(self.at) else { return Ok(()) };
            self.at += usize::from(next == b' ');
            let start = self.at;
            let line = self.line;
            if let Some(kind) = self.token(open).map_err(|reason| Fault { reason, start, line })? {
                let span = Span::new(start, self.at);
                self.tokens.list.push(Token { kind, span, line });
            }
        }
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    #[inline]
    fn take_while(&mut self, accepts: impl Fn(u8) -> bool) -> &'a str {
        let start = self.at;
        self.at += self.rest().iter().take_while(|&&byte| accepts(byte)).count();
        &self.text[start..self.at]
    }

    /// Passes white space or a comment.
    #[inline]
    fn skip_blank(&mut self) -> Lexed<()> {
        self.at += match self.rest() {
            rest @ [b'/', b'/', ..] => memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
            [b'/', b'*', rest @ ..] => {
                let inside = memchr::memmem::find(rest, b"*/").ok_or("Unclosed comment")?;
                self.line += self.step * memchr::memchr_iter(b'\n', &rest[..inside]).count() as u32;
                inside + 4
            }
            rest => {
                self.line += self.step * u32::from(rest.starts_with(b"\n"));
                let next = rest[1..].first_chunk().map_or(0, |&bytes| u128::from_le_bytes(bytes));
                let indent = (next ^ u128::from_le_bytes([b' '; 16])).trailing_zeros() / 8;
                1 + indent as usize
            }
        };
        Ok(())
    }

    /// The next token, unless a blank comes first.
    #[inline]
    fn token(&mut self, open: &mut Vec<usize>) -> Lexed<Option<Kind>> {
        use Operator::*;
        let rest = self.rest();
        let list = &mut self.tokens.list;
        let (kind, length) = match rest {
            [] => return Ok(None),
            [..=b' ', ..] | [b'/', b'/' | b'*', ..] => return self.skip_blank().map(|()| None),
            [b'0'..=b'9', ..] => return self.number().map(Some),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => return Ok(Some(self.word())),
            [quote @ (b'"' | b'\''), ..] => return self.quoted(*quote).map(Some),
            [byte @ (b'(' | b'[' | b'{'), ..] => {
                open.push(list.len());
                (Kind::Open(Bracket::of(*byte), 0), 1)
            }
            [byte @ (b')' | b']' | b'}'), ..] => {
                link(open.pop(), list);
                (Kind::Close(Bracket::of(*byte)), 1)
            }
            [b';', ..] => (Kind::Semicolon, 1),
            [b',', ..] => (Kind::Comma, 1),
            [b'.', ..] => (Kind::Dot, 1),
            [b'#', ..] => (Kind::Hash, 1),
            [b'?', ..] => (Kind::Question, 1),
            [b':', ..] => (Kind::Colon, 1),
            [b'~', ..] => (Kind::Tilde, 1),
            [b'=', b'=', ..] => (Kind::Binary(Equal), 2),
            [b'=', ..] => {
                if let Some(Token { kind: Kind::Name(name), .. }) = list.last() {
                    self.tokens.assignments[*name] += 1;
                }
                (Kind::Assign, 1)
            }
            [b'!', b'=', ..] => (Kind::Binary(NotEqual), 2),
            [b'!', ..] => (Kind::Bang, 1),
            [b'&', b'&', ..] => (Kind::AndAnd, 2),
            [b'|', b'|', ..] => (Kind::OrOr, 2),
            // `n-->0` counts down.
            [b'-', b'>', ..] if !self.text[..self.at].ends_with('-') => {
                self.tokens.arrows.push(Arrow { at: list.len(), open: open.last().copied() });
                (Kind::Arrow, 2)
            }
            [b'<', b'<', ..] => self.operator(ShiftLeft),
            [b'<', b'=', ..] => (Kind::Binary(LessEqual), 2),
            [b'<', ..] => (Kind::Binary(Less), 1),
            [b'>', b'>', b'>', ..] => self.operator(ShiftRightZeros),
            [b'>', b'>', ..] => self.operator(ShiftRight),
            [b'>', b'=', ..] => (Kind::Binary(GreaterEqual), 2),
            [b'>', ..] => (Kind::Binary(Greater), 1),
            [b'&', ..] => self.operator(And),
            [b'|', ..] => self.operator(Or),
            [b'^', ..] => self.operator(Xor),
            [b'+', ..] => self.operator(Plus),
            [b'-', ..] => self.operator(Minus),
            [b'*', ..] => self.operator(Times),
            [b'/', ..] => self.operator(Divide),
            [b'%', ..] => self.operator(Remainder),
            [first, ..] => {
                self.at += self.text[self.at..].chars().next().map_or(1, char::len_utf8);
                return Err(match first.is_ascii() {
                    true => "Unexpected character",
                    false => "Only comments and strings may hold characters outside ASCII",
                });
            }
        };
        self.at += length;
        Ok(Some(kind))
    }

    #[inline(always)]
    fn operator(&self, operator: Operator) -> (Kind, usize) {
        let length = operator.text().len();
        match self.rest()[length..] {
            // `n++==0` compares.
            [b'=', b'=', ..] => (Kind::Binary(operator), length),
            [b'=', ..] => (Kind::Update(operator), length + 1),
            _ => (Kind::Binary(operator), length),
        }
    }

    /// A word of fewer than eight bytes is one integer, which is quick to find again.
    fn word(&mut self) -> Kind {
        let eight = self.rest().first_chunk().map(|&bytes| u64::from_le_bytes(bytes));
        let Some((bytes, length @ ..8)) = eight.map(|bytes| (bytes, word_length(bytes))) else {
            return self.look_up_word();
        };
        let key = bytes & !(u64::MAX << (8 * length));
        let slot = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize;
        if self.recent[slot].0 == key {
            self.at += length;
        } else {
            self.recent[slot] = (key, self.look_up_word());
        }
        self.recent[slot].1
    }

    fn look_up_word(&mut self) -> Kind {
        let word = self.take_while(is_word_byte);
        let known = self.words.0.get(word).copied();
        known.unwrap_or_else(|| Kind::Name(self.words.name(word, self.tokens)))
    }

    fn number(&mut self) -> Lexed<Kind> {
        let (value, length) = leading_digits(self.rest());
        let ends =
            !self.rest().get(length).is_some_and(|&next| is_word_byte(next) | (next == b'.'));
        if ends && (length == 1 || !self.rest().starts_with(b"0")) {
            self.at += length;
            return Ok(Kind::Int(self.keep(value)));
        }
        self.unusual_number()
    }

    /// A number that is no short decimal integer.
    #[cold]
    fn unusual_number(&mut self) -> Lexed<Kind> {
        let start = self.at;
        if self.rest().starts_with(b"0x") {
            let bits = u64::from_str_radix(&self.take_while(is_word_byte)[2..], 16);
            return bits
                .map(|bits| Kind::Int(self.keep(bits)))
                .or(Err("Expected at most 16 hexadecimal digits"));
        }
        let is_digit = |byte: u8| byte.is_ascii_digit();
        let whole = self.take_while(is_digit);
        if self.rest().starts_with(b".") {
            self.at += 1;
            self.take_while(is_digit);
        }
        if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] =
            self.rest()
        {
            self.at += 2;
            self.take_while(is_digit);
        }
        match &self.text[start..self.at] {
            _ if !self.take_while(is_word_byte).is_empty() => {
                Err("A letter cannot follow a number")
            }
            float if float.len() != whole.len() => {
                let value: f64 = float.parse().or(Err("Expected a number"))?;
                Ok(Kind::Float(self.keep(value.to_bits())))
            }
            _ if whole.len() > 1 && whole.starts_with('0') => Err("An integer cannot start with 0"),
            _ => {
                let value: i64 =
                    whole.parse().or(Err("An integer cannot exceed 9223372036854775807"))?;
                Ok(Kind::Int(self.keep(value as u64)))
            }
        }
    }

    fn keep(&mut self, number: u64) -> u32 {
        self.tokens.numbers.push(number);
        self.tokens.numbers.len() as u32 - 1
    }

    /// Passes `\u{H...}`.
    fn code_point(&mut self) -> Option<char> {
        let (digits, _) = self.text[self.at..].strip_prefix("\\u{")?.split_once('}')?;
        let character = char::from_u32(hexadecimal(digits)?)?;
        self.at += digits.len() + 4;
        Some(character)
    }

    #[cold]
    fn quoted(&mut self, quote: u8) -> Lexed<Kind> {
        let start = self.at;
        let mut bytes = Vec::new();
        self.at += 1;
        loop {
            let (byte, length) = match *self.rest() {
                [closing, ..] if closing == quote => break,
                [b'\\', b'x', ..] => {
                    let digits = self.text.get(self.at + 2..self.at + 4).and_then(hexadecimal);
                    (digits.ok_or("Expected two hexadecimal digits after \\x")? as u8, 4)
                }
                [b'\\', b'u', ..] => {
                    let character =
                        self.code_point().ok_or("Expected a code point, as in \\u{e9}")?;
                    bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
                    continue;
                }
                [b'\\', escaped, ..] => {
                    let known = memchr::memchr(escaped, b"ntr0\\'\"").ok_or(UNKNOWN_ESCAPE)?;
                    (b"\n\t\r\0\\'\""[known], 2)
                }
                // A string means the same however the file ends its lines.
                [b'\r', b'\n', ..] => (b'\n', 2),
                [byte, ..] => (byte, 1),
                [] => {
                    self.at = start + 1;
                    return Err(if quote == b'"' {
                        "Unclosed string"
                    } else {
                        "Unclosed character"
                    });
                }
            };
            self.at += length;
            self.line += self.step * u32::from(self.text.as_bytes()[self.at - 1] == b'\n');
            bytes.push(byte);
        }
        self.at += 1;
        match (quote, &bytes[..]) {
            (b'\'', &[byte]) => Ok(Kind::Int(self.keep(byte.into()))),
            (b'\'', _) => Err("A character literal holds exactly one byte"),
            _ => {
                self.tokens.strings.push(bytes);
                Ok(Kind::String(self.tokens.strings.len() as u32 - 1))
            }
        }
    }
}

#[test]
fn a_word_ends_at_the_first_byte_that_is_no_part_of_one() {
    for (byte, at) in (0..=u8::MAX).flat_map(|byte| (0..8).map(move |at| (byte, at))) {
        let mut bytes = *b"aZ_09zA_";
        bytes[at] = byte;
        assert_eq!(word_length(u64::from_le_bytes(bytes)), if is_word_byte(byte) { 8 } else { at });
    }
}

#[test]
fn integers_of_every_length_keep_their_values() {
    let digits = i64::MAX.to_string();
    for text in (1..=digits.len()).map(|length| &digits[..length]).chain(["0"]) {
        let mut tokens = Tokens::default();
        lex(text, 1, &mut Vocabulary::default(), &mut tokens);
        let kinds: Vec<Kind> = tokens.list.iter().map(|token| token.kind).collect();
        assert_eq!(kinds, [Kind::Int(2), Kind::End]);
        assert_eq!(tokens.numbers[2].to_string(), text);
    }
}
