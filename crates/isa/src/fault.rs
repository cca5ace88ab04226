//! What can be wrong with a statement. The common faults allocate nothing, since a parser that
//! tries several forms of an instruction meets them on good input too.

use std::fmt;

/// What a parser gives.
pub type Result<T = ()> = std::result::Result<T, Fault>;

/// A problem, and the offset in the text at which it starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The offset.
    pub at: usize,
    /// The problem.
    pub problem: Problem,
}

/// What is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    /// The text is not of the kind named, such as "a register".
    Expected(&'static str),
    /// A number lies outside its range.
    Range {
        /// The number.
        value: i64,
        /// The least that fits.
        min: i64,
        /// The most that fits.
        max: i64,
    },
    /// The text is of the right kind, but breaks this rule.
    Rule(&'static str),
    /// Anything else: a message, and perhaps what to do about it.
    Other(Box<(String, Option<String>)>),
}

/// The problem of a value that waits for a symbol, where none can.
pub const NOT_KNOWN: Problem = Problem::Rule("the value must be a number that is known here");

impl Problem {
    /// A problem in words.
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self::Other(Box::new((message.into(), None)))
    }

    /// The same problem, with what to do about it.
    #[cold]
    pub fn with_help(self, help: impl Into<Option<String>>) -> Self {
        Self::Other(Box::new((self.to_string(), help.into())))
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        if let Self::Other(words) = self { words.1.as_deref() } else { None }
    }

    /// Gives the problem a place.
    #[inline]
    pub fn at(self, at: usize) -> Fault {
        Fault { at, problem: self }
    }
}

impl Fault {
    /// A problem in words, at an offset.
    #[cold]
    pub fn new(at: usize, message: impl Into<String>) -> Self {
        Problem::new(message).at(at)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Expected(what) => write!(f, "expected {what}"),
            Self::Range { value, min, max } => {
                write!(f, "{value} does not fit: the range is {min} to {max}")
            }
            Self::Rule(rule) => f.write_str(rule),
            Self::Other(words) => f.write_str(&words.0),
        }
    }
}

type Fit<T = u64> = std::result::Result<T, Problem>;

/// The number, if it lies in `min..=max`.
#[inline]
pub fn fit_range(value: i64, min: i64, max: i64) -> Fit<i64> {
    if min <= value && value <= max { Ok(value) } else { Err(Problem::Range { value, min, max }) }
}

/// The bits of a signed number in a field of 1 to 63 bits.
#[inline]
pub fn fit_signed(value: i64, bits: u32) -> Fit {
    let half = 1 << (bits - 1);
    Ok(fit_range(value, -half, half - 1)? as u64 & ((1 << bits) - 1))
}

/// The bits of an unsigned number in a field of up to 62 bits.
#[inline]
pub fn fit_unsigned(value: i64, bits: u32) -> Fit {
    Ok(fit_range(value, 0, (1 << bits) - 1)? as u64)
}

/// The bits of a number in a field that may be read as signed or as unsigned.
#[inline]
pub fn fit_either(value: i64, bits: u32) -> Fit {
    if bits >= 64 {
        return Ok(value as u64);
    }
    Ok(fit_range(value, -1 << (bits - 1), (1 << bits) - 1)? as u64 & ((1 << bits) - 1))
}

/// The bits of a distance in bytes, in a signed field that counts units of `1 << shift` bytes.
#[inline]
pub fn scaled(distance: i64, shift: u32, bits: u32) -> Fit {
    let (unit, reach) = (1 << shift, 1 << (bits - 1 + shift));
    if distance & (unit - 1) != 0 {
        return Err(Problem::new(format!("the distance {distance} is not a multiple of {unit}")));
    }
    fit_signed(distance >> shift, bits).map_err(|_| {
        let (back, ahead) = (-reach, reach - unit);
        Problem::new(format!("the target is {distance} bytes away: the reach is {back} to {ahead}"))
    })
}
