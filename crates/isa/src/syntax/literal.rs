//! Numbers and strings.

use super::{Cursor, Fault, Problem, Result};

impl Cursor<'_> {
    /// Takes an integer without a sign, in any base.
    #[inline]
    pub fn integer(&mut self) -> Result<u64> {
        let Some((value, end)) = self.peek_short_integer(0) else {
            let start = self.at;
            let too_large = |_| Problem::Rule("this number has more than 64 bits").at(start);
            return self.wide_integer()?.try_into().map_err(too_large);
        };
        self.advance(end);
        Ok(value)
    }

    /// The decimal or hexadecimal number that starts so far ahead, if its length shows that it has
    /// at most 64 bits, and the distance to its end.
    #[inline(always)]
    pub(super) fn peek_short_integer(&self, start: usize) -> Option<(u64, usize)> {
        let (value, end) = match (self.peek_ahead(start), self.peek_ahead(start + 1)) {
            (b'0', b'x') => self.peek_digits::<16, 16>(start + 2)?,
            (b'0', _) => (0, start + 1),
            _ => self.peek_digits::<10, 19>(start)?,
        };
        (!self.name_continues(end)).then_some((value, end))
    }

    #[inline(always)]
    fn peek_digits<const RADIX: u32, const MOST: usize>(
        &self,
        start: usize,
    ) -> Option<(u64, usize)> {
        let (mut value, mut end) = (0u64, start);
        while let Some(digit) = char::from(self.peek_ahead(end)).to_digit(RADIX) {
            value = value.wrapping_mul(RADIX.into()).wrapping_add(digit.into());
            end += 1;
        }
        (1..=MOST).contains(&(end - start)).then_some((value, end))
    }

    /// Takes an integer of up to 128 bits without a sign, in any base.
    pub fn wide_integer(&mut self) -> Result<u128> {
        if !self.peek().is_ascii_digit() {
            return Err(self.expected("a number"));
        }
        let word = self.peek_word();
        // C's suffixes mean nothing here, but come with constants from shared headers.
        let bare = word.trim_end_matches(['U', 'L', 'u', 'l']);
        let (digits, radix) = match bare.as_bytes() {
            [b'0', b'x' | b'X', ..] => (&bare[2..], 16),
            [b'0', b'b' | b'B', ..] => (&bare[2..], 2),
            [b'0', ..] => (bare, 8),
            _ => (bare, 10),
        };
        let value = u128::from_str_radix(digits, radix).map_err(|error| {
            Problem::Rule(match (error.kind(), radix) {
                (std::num::IntErrorKind::PosOverflow, _) => "this number is too large",
                (_, 8) if !bare.contains('.') => {
                    "a number that starts with 0 is octal, and this is not"
                }
                _ => "this is not an integer",
            })
            .at(self.at)
        })?;
        self.advance(word.len());
        Ok(value)
    }

    /// Takes a floating-point number with its sign, rounded once to 32 or to 64 bits.
    pub fn float(&mut self, single: bool) -> Result<f64> {
        // GNU as marks a float with a letter after a zero, which may stand before the sign.
        if let [b'0', b'r' | b'f' | b'd' | b'R' | b'F' | b'D', b'+' | b'-', ..] = self.rest() {
            self.at += 2;
        }
        let negative = !self.eat(b'+') && self.eat(b'-');
        let mut length = self.peek_word().len();
        let hexadecimal = matches!(self.rest(), [b'0', b'x' | b'X', ..]);
        let exponent = if hexadecimal { b'p' } else { b'e' };
        if length > 0
            && self.peek_ahead(length - 1) | 0x20 == exponent
            && matches!(self.peek_ahead(length), b'+' | b'-')
        {
            length += 1 + Self { at: self.at + length + 1, ..*self }.peek_word().len();
        }
        let text = self.text.get(self.at..self.at + length).unwrap_or_default();
        let text = ["0r", "0f", "0d", "0R", "0F", "0D"]
            .iter()
            .find_map(|mark| text.strip_prefix(mark))
            .unwrap_or(text);
        let narrow = |value: f64| if single { f64::from(value as f32) } else { value };
        let value = match (hexadecimal, single) {
            (true, _) => hexadecimal_float(&text[2..]).map(narrow),
            (false, true) => text.parse::<f32>().ok().map(f64::from),
            (false, false) => text.parse().ok(),
        };
        let value = value.ok_or_else(|| self.expected("a floating-point number"))?;
        if value.is_infinite() && !text.starts_with(['i', 'I']) {
            return Err(Problem::Rule("this number is too large").at(self.at));
        }
        self.advance(length);
        Ok(if negative { -value } else { value })
    }

    /// Takes a string, and appends the bytes that it stands for.
    pub fn string_into(&mut self, bytes: &mut Vec<u8>) -> Result {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let start = self.at;
        self.at += 1;
        loop {
            match self.peek() {
                b'"' => break,
                b'\n' | b'\r' => return Err(Fault::new(start, "this string is not closed")),
                b'\\' => bytes.push(self.escape()?),
                0xef if self.rest().starts_with("\u{fffd}".as_bytes()) => {
                    let help = "save the file as UTF-8, or write the byte as an escape: `\\xe9`";
                    let problem = Problem::new("this string holds a byte that is not UTF-8");
                    return Err(problem.with_help(help.to_owned()).at(self.at));
                }
                byte => {
                    bytes.push(byte);
                    self.at += 1;
                }
            }
        }
        self.advance(1);
        Ok(())
    }

    /// Takes a string that names something, such as a file.
    pub fn string(&mut self) -> Result<String> {
        let start = self.at;
        let mut bytes = Vec::new();
        self.string_into(&mut bytes)?;
        if bytes.contains(&0) {
            return Err(Fault::new(start, "this string cannot hold a zero byte"));
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Takes a character constant, whose closing quote may be left out.
    pub(super) fn character(&mut self) -> Result<u8> {
        self.at += 1;
        let value = match self.peek() {
            b'\\' => self.escape()?,
            byte @ (b'\t' | b' '..=b'~') => {
                self.at += 1;
                byte
            }
            _ => return Err(self.expected("an ASCII character")),
        };
        self.advance((self.peek() == b'\'').into());
        Ok(value)
    }

    fn escape(&mut self) -> Result<u8> {
        let start = self.at;
        let (skip, radix, most) = match self.peek_ahead(1) {
            b'0'..=b'7' => (1, 8, 3),
            b'x' | b'X' if self.peek_ahead(2).is_ascii_hexdigit() => (2, 16, usize::MAX),
            letter => {
                let known = b"abfnrtve".iter().position(|&known| known == letter);
                // As in GNU as, punctuation stands for itself.
                let plain = (letter.is_ascii_punctuation() || letter == b' ').then_some(letter);
                let byte = known.map(|known| b"\x07\x08\x0c\n\r\t\x0b\x1b"[known]).or(plain);
                self.at += 2 * usize::from(byte.is_some());
                return byte.ok_or_else(|| Fault::new(start, "unknown escape"));
            }
        };
        self.at += skip;
        let mut value = 0u32;
        for digit in self.rest().iter().take(most).map_while(|&c| char::from(c).to_digit(radix)) {
            value = value.saturating_mul(radix).saturating_add(digit);
            self.at += 1;
        }
        value.try_into().map_err(|_| Fault::new(start, "this escape does not fit a byte"))
    }
}

/// The value of `1.8p3`, the part of a hexadecimal float after its `0x`.
fn hexadecimal_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P']).unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let exponent = i32::from(exponent.parse::<i16>().ok()?) - 4 * fraction.len() as i32;
    // In two steps, since the power alone may be too small or too large for a float.
    Some(mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}
