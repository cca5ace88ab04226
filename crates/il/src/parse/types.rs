//! Aggregate types, laid out as C does, and the types of parameters.

use seaway_ir::{AbiType, Aggregate, AggregateId};

use super::{MAX_SIZE, Parsed, Parser, shown, twice};
use crate::Problem;
use crate::instructions::{base_type, extended_type, narrow_scalar};
use crate::lexer::Kind;

impl Parser<'_, '_> {
    pub(super) fn aggregate(&mut self) -> Parsed<()> {
        self.skip_newlines();
        let name = self.expect(Kind::Type, "a type's name")?;
        self.skip_newlines();
        self.expect_mark('=')?;
        let align = self.alignment()?;
        self.skip_newlines();
        self.expect_mark('{')?;
        let mut whole = Aggregate::empty(align.unwrap_or(1));
        match self.skip_newlines().kind {
            Kind::Integer if align.is_none() => {
                return Err(Problem::new(name.at, "an opaque type needs `align`"));
            }
            Kind::Integer => {
                whole.layout.size = self.bounded("a size", MAX_SIZE)? as u32;
                whole.fields = None;
            }
            Kind::Mark(b'{') => {
                while self.take(Kind::Mark(b'{')) {
                    self.members(&mut whole, true)?;
                    self.expect_mark('}')?;
                    self.skip_newlines();
                }
            }
            _ => self.members(&mut whole, false)?,
        }
        self.skip_newlines();
        self.expect_mark('}')?;
        whole.pad();
        if self.types.insert(name.text, self.unit.aggregates.push(whole)).is_some() {
            self.problems.push(twice(name));
        }
        Ok(())
    }

    /// Adds the members of a struct, or of one variant of a union.
    fn members(&mut self, whole: &mut Aggregate, is_in_union: bool) -> Parsed<()> {
        let mut end = 0;
        while self.skip_newlines().kind != Kind::Mark(b'}') {
            let at = self.token.at;
            let member = self.member_type()?;
            let count = match self.skip_newlines().kind {
                Kind::Integer => self.bounded("a count", MAX_SIZE)?,
                _ => 1,
            };
            let too_large = || Problem::new(at, "an aggregate must be smaller than 2 GiB");
            end = whole.add(&member, count as u32, end, is_in_union).ok_or_else(too_large)?.end;
            self.skip_newlines();
            if !self.take(Kind::Mark(b',')) {
                break;
            }
        }
        Ok(())
    }

    fn member_type(&mut self) -> Parsed<Aggregate> {
        if self.token.kind == Kind::Type {
            let id = self.named_type()?;
            return Ok(self.unit.aggregates[id].clone());
        }
        let scalar =
            extended_type(self.token.text).ok_or_else(|| self.expected("a member's type"))?;
        self.advance();
        Ok(Aggregate::of(scalar))
    }

    fn named_type(&mut self) -> Parsed<AggregateId> {
        let name = self.advance();
        let undefined = || {
            Problem::new(name.at, format!("the type `{}` is not defined above", shown(name.text)))
        };
        self.types.get(name.text).copied().ok_or_else(undefined)
    }

    pub(super) fn abi_type(&mut self) -> Parsed<AbiType> {
        if self.token.kind == Kind::Type {
            return self.named_type().map(AbiType::Aggregate);
        }
        let narrow = || {
            narrow_scalar(self.token.text).filter(|scalar| scalar.bytes() < 4).map(AbiType::Narrow)
        };
        let passed = base_type(self.token.text).map(AbiType::Value).or_else(narrow);
        passed.inspect(|_| _ = self.advance()).ok_or_else(|| self.expected("a type"))
    }
}
