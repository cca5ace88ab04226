//! SPARC's kinds of operand.

use super::cpus::{self, GNU, V9_OPERAND, WIDE, has};
use super::names::{
    self, Names, integer_register, name_of, named, numbered_register, print_integer_register,
};
use super::value;
use crate::syntax::{Cursor, Problem, Result, fit_either, fit_signed, fit_unsigned, scaled};
use crate::table::{Encoded, Kind, Reader, Slot, WRONG_OPERAND, Word, append};
use crate::{Address, NamedRegister, Operand};

/// The kinds of operand that the table names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SparcOperand {
    /// `%g0` to `%i7`, numbered 0 to 31.
    Integer,
    /// An even one of those, with the next.
    Pair,
    /// `%f0` to `%f31`.
    Single,
    /// `%f0`, `%f2` and so on to `%f62`.
    Double,
    /// `%f0`, `%f4` and so on to `%f60`.
    Quad,
    /// `%c0` to `%c31`.
    Coprocessor,
    /// An even one of those, with the next.
    CoprocessorPair,
    /// `%icc`, which is register 0, or `%xcc`, which is 2.
    IntegerCodes,
    /// `%fcc0` to `%fcc3`.
    FloatCodes,
    /// `%y` or `%asrN`.
    Ancillary,
    /// The same, printed with V9's names.
    State,
    /// A register of `rdpr`.
    Privileged,
    /// A register of `wrpr`.
    WritablePrivileged,
    /// A register of `rdhpr` and `wrhpr`.
    Hyperprivileged,
    /// An integer register, or a number with a sign.
    SignedSource,
    /// An integer register, or a number without one.
    UnsignedSource,
    /// A base with an index or with an offset.
    AnyAddress,
    /// A base with an index.
    IndexedAddress,
    /// A base with an offset.
    OffsetAddress,
    /// A number with a sign.
    Signed,
    /// A number without a sign.
    Unsigned,
    /// A number with or without a sign.
    Either,
    /// The number of an address space.
    SpaceNumber,
    /// The same, printed with V9's names.
    Space,
    /// The mask of `membar`.
    Barriers,
    /// What `prefetch` prepares for.
    Prefetch,
    /// `,a`, which is the number 1, or nothing.
    Annul,
    /// `,pn`, which is the number 0, or else `,pt` or nothing.
    Prediction,
    /// The target of a branch or a call.
    Label,
    /// A number that is not encoded.
    Ignored,
    /// A mark for the linker.
    Mark,
}

use SparcOperand::*;

impl SparcOperand {
    /// The names that its values have.
    fn names(self) -> Names {
        match self {
            IntegerCodes => names::INTEGER_CODES,
            FloatCodes => names::FLOAT_CODES,
            Ancillary => &names::STATE[..1],
            State => names::STATE,
            Privileged => names::PRIVILEGED,
            WritablePrivileged => names::WRITABLE_PRIVILEGED,
            Hyperprivileged => names::HYPERPRIVILEGED,
            Space => names::SPACES,
            Barriers => names::BARRIERS,
            Prefetch => names::PREFETCHES,
            _ => &[],
        }
    }
}

/// Takes a register that is not an integer register.
fn other_register(kind: SparcOperand, reader: &mut Reader) -> Result<u8> {
    let mut start = *reader.text;
    let text = &mut *reader.text;
    let (found, description) = match kind {
        Single => (numbered_register("%f", 32, text), "a single register, `%f0` to `%f31`"),
        Double => (wide_register("%d", text), "a double register, `%f0` to `%f62`"),
        Quad => (wide_register("%q", text), "a quad register, `%f0` to `%f60`"),
        Coprocessor | CoprocessorPair => {
            (numbered_register("%c", 32, text), "a coprocessor register")
        }
        IntegerCodes => {
            let natural = if has(reader.features, WIDE) { 2 } else { 0 };
            (
                named(kind.names(), text).or_else(|| text.eat_word("%ncc").then_some(natural)),
                "`%icc` or `%xcc`",
            )
        }
        FloatCodes => (numbered_register("%fcc", 4, text), "`%fcc0` to `%fcc3`"),
        Ancillary | State => {
            let by_name = named(names::STATE, text).or_else(|| named(names::LATER_STATE, text));
            (
                by_name.or_else(|| numbered_register("%asr", 32, text)),
                "a state register such as `%y` or `%asr17`",
            )
        }
        Hyperprivileged => (named(kind.names(), text), "a register such as `%hpstate`"),
        _ => (named(kind.names(), text), "a privileged register such as `%pil`"),
    };
    let number = found.ok_or_else(|| text.expected(description))?;
    let is_v9 = match kind {
        Double | Quad => number >= 32,
        FloatCodes => true,
        Ancillary | State => number != 0 && numbered_register("%asr", 32, &mut start).is_none(),
        _ => false,
    };
    reader.features |= u64::from(is_v9) << V9_OPERAND;
    Ok(number)
}

/// Takes `%fN`, or the name that says a register's size too.
fn wide_register(prefix: &str, text: &mut Cursor) -> Option<u8> {
    numbered_register("%f", 64, text).or_else(|| numbered_register(prefix, 64, text))
}

/// Takes a privileged register that only GNU as names, as a number.
fn rare_register(reader: &mut Reader) -> Option<Operand> {
    let number = named(names::RARE_PRIVILEGED, reader.text).filter(|_| has(reader.features, GNU));
    number.map(|number| Operand::Number(number.into()))
}

/// Takes a number, or one of the names that start with `#`.
fn named_number(names: Names, description: &'static str, reader: &mut Reader) -> Result<i64> {
    match reader.text.peek() {
        b'#' | b'%' => named(names, reader.text)
            .map(i64::from)
            .ok_or_else(|| reader.text.expected(description)),
        _ => reader.constant(),
    }
}

#[inline]
fn register_bits(kind: SparcOperand, number: u8) -> Encoded<u64> {
    Err(Problem::Rule(match kind {
        Pair | CoprocessorPair if number & 1 != 0 => "a pair starts with an even register",
        Double if number & 1 != 0 => "a double register has an even number",
        Quad if number & 3 != 0 => "a quad register has a number that is a multiple of 4",
        // The bit that an even number does not need holds the high bit.
        Double | Quad => return fit_unsigned(number.into(), 6).map(|bits| bits & 30 | bits >> 5),
        IntegerCodes | FloatCodes | Privileged | WritablePrivileged | Hyperprivileged
            if name_of(kind.names(), number).is_none() =>
        {
            "there is no such register"
        }
        _ => return fit_unsigned(number.into(), 5),
    }))
}

fn print_address(
    kind: SparcOperand,
    Address { base, index, offset, .. }: Address,
    out: &mut String,
) {
    if base == 0 && index.is_none() {
        return append!(out, "{offset}");
    }
    print_integer_register(base, out);
    match index {
        Some(0) => {}
        Some(index) => {
            out.push('+');
            print_integer_register(index, out);
        }
        None if offset == 0 && kind == OffsetAddress => {}
        None => append!(out, "+{offset}"),
    }
}

fn print_number(kind: SparcOperand, value: i64, out: &mut String) {
    match (kind, value) {
        (Annul, _) => out.push_str(if value == 0 { "" } else { ",a" }),
        (Prediction, _) => out.push_str(if value == 0 { ",pn" } else { "" }),
        (Barriers, 1..) => {
            let set = kind.names().iter().filter(|&&(_, bit)| value & i64::from(bit) != 0);
            out.push_str(&set.map(|&(name, _)| name).collect::<Vec<_>>().join(" | "));
        }
        _ => match u8::try_from(value).ok().and_then(|number| name_of(kind.names(), number)) {
            Some(name) => out.push_str(name),
            None => append!(out, "{value}"),
        },
    }
}

impl Kind for SparcOperand {
    #[inline(always)]
    fn parse(slot: &Slot<Self>, reader: &mut Reader) -> Result<Operand> {
        let field = slot.fields[0];
        Ok(match slot.kind {
            Integer => Operand::Register(value::register(reader.text)?),
            Pair => {
                let (at, first) = (reader.text.offset(), value::register(reader.text)?);
                match register_bits(Pair, first) {
                    Ok(_) => Operand::Register(first),
                    // As a number it is not checked again.
                    Err(problem) => reader
                        .host
                        .tolerate(problem.at(at))
                        .map(|()| Operand::Number(first.into()))?,
                }
            }
            SignedSource | UnsignedSource => match integer_register(reader.text) {
                Some(number) => Operand::Register(number),
                None => Operand::Number(
                    value::number(field, slot.kind == SignedSource, reader)
                        .map_err(value::or_register)?,
                ),
            },
            AnyAddress => Operand::Address(value::address(field, Some(0), reader)?),
            OffsetAddress => Operand::Address(value::address(field, None, reader)?),
            IndexedAddress => {
                let base = value::register(reader.text)?;
                Operand::indexed(
                    base,
                    if reader.text.eat(b'+') { value::register(reader.text)? } else { 0 },
                    0,
                )
            }
            Signed | Unsigned => {
                Operand::Number(value::number(field, slot.kind == Signed, reader)?)
            }
            Either | Ignored => Operand::Number(reader.constant()?),
            SpaceNumber | Space => {
                reader.features |= u64::from(reader.text.peek() == b'#') << V9_OPERAND;
                let description = "an address space such as `0x80` or `#ASI_P`";
                let number = named_number(names::SPACES, description, reader);
                Operand::Number(number.or_else(|fault| {
                    named(names::LATER_SPACES, reader.text).map(i64::from).ok_or(fault)
                })?)
            }
            Prefetch => Operand::Number(named_number(
                names::PREFETCHES,
                "a kind of prefetch such as `#n_reads`",
                reader,
            )?),
            Barriers => {
                let mut mask = 0;
                loop {
                    mask |=
                        named_number(names::BARRIERS, "a barrier such as `#StoreLoad`", reader)?;
                    if !reader.text.eat(b'|') && !reader.text.eat(b'+') {
                        break Operand::Number(mask);
                    }
                }
            }
            Annul => Operand::Number(reader.text.eat_option("a").into()),
            Prediction => {
                let taken = reader.text.eat_option("pt") || !reader.text.eat_option("pn");
                if reader.text.eat(b',') {
                    return Err(Problem::Rule("a branch takes `,a` and then `,pt` or `,pn`")
                        .at(reader.text.offset()));
                }
                Operand::Number(taken.into())
            }
            Label => value::label(field, reader)?,
            Mark => value::mark(reader).map(|()| Operand::Number(0))?,
            Privileged | WritablePrivileged => match other_register(slot.kind, reader) {
                Ok(number) => Operand::Register(number),
                Err(fault) => rare_register(reader).ok_or(fault)?,
            },
            kind => Operand::Register(other_register(kind, reader)?),
        })
    }

    #[inline(always)]
    fn plain_register(slot: &Slot<Self>, text: &mut Cursor) -> Option<u8> {
        match slot.kind {
            Integer if slot.fields[1].width() == 0 => integer_register(text),
            SignedSource | UnsignedSource => integer_register(text),
            _ => None,
        }
    }

    #[inline(always)]
    fn encode(slot: &Slot<Self>, operand: Operand) -> Encoded {
        let [field, second, third] = slot.fields;
        let bits = field.width();
        Ok(field.put(match (slot.kind, operand) {
            (Integer, Operand::Register(number)) => {
                let number = fit_unsigned(number.into(), 5)?;
                return Ok(field.put(number) | second.put(number));
            }
            (SignedSource, Operand::Number(value)) => {
                return Ok(field.put(fit_signed(value, bits)?) | second.put(1));
            }
            (UnsignedSource, Operand::Number(value)) => {
                return Ok(field.put(fit_unsigned(value, bits)?) | second.put(1));
            }
            (AnyAddress | IndexedAddress | OffsetAddress, Operand::Address(address)) => {
                let rest = match (address.index, address.offset, slot.kind) {
                    (Some(index), 0, AnyAddress | IndexedAddress) => {
                        field.put(fit_unsigned(index.into(), 5)?)
                    }
                    (None, offset, AnyAddress | OffsetAddress) => {
                        field.put(fit_signed(offset.into(), 13)?) | third.put(1)
                    }
                    (_, _, OffsetAddress) => {
                        return Err(Problem::Rule(
                            "an address with `%asi` takes an offset, not an index",
                        ));
                    }
                    _ => return Err(WRONG_OPERAND),
                };
                return Ok(second.put(fit_unsigned(address.base.into(), 5)?) | rest);
            }
            (Signed, Operand::Number(value)) => fit_signed(value, bits)?,
            (Either, Operand::Number(value)) => fit_either(value, bits)?,
            (
                Unsigned | SpaceNumber | Space | Barriers | Prefetch | Annul | Prediction
                | Privileged | WritablePrivileged | Pair,
                Operand::Number(value),
            ) => fit_unsigned(value, bits)?,
            (Ignored | Mark, Operand::Number(_)) => 0,
            (Label, Operand::Target(distance)) => scaled(distance, 2, bits)?,
            (
                Pair | Single | Double | Quad | Coprocessor | CoprocessorPair | IntegerCodes
                | FloatCodes | Ancillary | State | Privileged | WritablePrivileged
                | Hyperprivileged | SignedSource | UnsignedSource,
                Operand::Register(number),
            ) => register_bits(slot.kind, number)?,
            _ => return Err(WRONG_OPERAND),
        }))
    }

    fn decode(slot: &Slot<Self>, word: Word) -> Operand {
        let [field, second, third] = slot.fields;
        let bits = field.get(word);
        let base = second.get(word) as u8;
        let register = bits as u8 & 31;
        match slot.kind {
            Double | Quad => Operand::Register(register & 30 | (register & 1) << 5),
            SignedSource | UnsignedSource if second.get(word) == 0 => Operand::Register(register),
            SignedSource | Signed | Either => Operand::Number(field.get_signed(word)),
            UnsignedSource | Unsigned | SpaceNumber | Space | Barriers | Prefetch | Annul
            | Prediction | Ignored | Mark => Operand::Number(bits as i64),
            AnyAddress if third.get(word) == 0 => Operand::indexed(base, register, 0),
            IndexedAddress => Operand::indexed(base, register, 0),
            AnyAddress | OffsetAddress => Operand::offset(base, field.get_signed(word) as i32),
            Label => Operand::Target(4 * field.get_signed(word)),
            _ => Operand::Register(register),
        }
    }

    fn print(slot: &Slot<Self>, operand: Operand, out: &mut String) {
        match operand {
            Operand::Register(number) => match (slot.kind, name_of(slot.kind.names(), number)) {
                (_, Some(name)) => out.push_str(name),
                (Single | Double | Quad, _) => append!(out, "%f{number}"),
                (Coprocessor | CoprocessorPair, _) => append!(out, "%c{number}"),
                (Pair, _) if number % 16 == 14 => {
                    append!(out, "%{}6", if number == 14 { 'o' } else { 'i' })
                }
                (Ancillary | State, _) => append!(out, "%asr{number}"),
                _ => print_integer_register(number, out),
            },
            Operand::Number(value) => print_number(slot.kind, value, out),
            Operand::Target(distance) => append!(out, ".{distance:+}"),
            Operand::Address(address) => print_address(slot.kind, address, out),
        }
    }

    fn registers(slot: &Slot<Self>, operand: Operand) -> Vec<NamedRegister> {
        let numbers = match (slot.kind, operand) {
            (Pair | CoprocessorPair, Operand::Register(number)) => vec![number, number + 1],
            (_, Operand::Register(number)) => vec![number],
            (_, Operand::Address(Address { base, index, .. })) => {
                [base].into_iter().chain(index).collect()
            }
            _ => Vec::new(),
        };
        let all = numbers.into_iter().map(|number| NamedRegister::printed(slot, number));
        // This one always holds zero.
        all.filter(|register| register.name != "%g0").collect()
    }

    fn describe_feature(feature: u8) -> String {
        cpus::describe(feature)
    }
}
