//! Aggregate types, laid out as C does, and the types of parameters.

use seaway_ir::{AbiType, Aggregate, AggregateId, Field, Layout};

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
        let mut whole = Aggregate {
            layout: Layout { size: 0, align: align.unwrap_or(1) },
            fields: Some(Vec::new()),
        };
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
        whole.layout.size = whole.layout.size.next_multiple_of(whole.layout.align);
        if whole.layout.size > Aggregate::MAX_DESCRIBED {
            whole.fields = None;
        }
        if self.types.insert(name.text, self.unit.aggregates.push(whole)).is_some() {
            self.problems.push(twice(name));
        }
        Ok(())
    }

    /// Adds the members of a struct, or of one variant of a union.
    fn members(&mut self, whole: &mut Aggregate, is_in_union: bool) -> Parsed<()> {
        let mut end = 0_u64;
        while self.skip_newlines().kind != Kind::Mark(b'}') {
            let at = self.token.at;
            let Aggregate { layout, fields } = self.member_type()?;
            let count = match self.skip_newlines().kind {
                Kind::Integer => self.bounded("a count", MAX_SIZE)?,
                _ => 1,
            };
            let start = end.next_multiple_of(layout.align.into());
            end = start + count * u64::from(layout.size);
            if end > MAX_SIZE {
                return Err(Problem::new(at, "an aggregate must be smaller than 2 GiB"));
            }
            whole.layout = Layout {
                size: whole.layout.size.max(end as u32),
                align: whole.layout.align.max(layout.align),
            };
            match (&mut whole.fields, fields) {
                (Some(all), Some(inner)) if end <= Aggregate::MAX_DESCRIBED.into() => {
                    let is_padded = !Field::fill(&inner, layout.size);
                    for offset in (start as u32..end as u32).step_by(layout.size.max(1) as usize) {
                        for field in &inner {
                            let placed = Field {
                                offset: offset + field.offset,
                                is_in_union: field.is_in_union || is_in_union,
                                is_in_array: field.is_in_array || count != 1,
                                is_in_padded: field.is_in_padded || is_padded,
                                is_in_odd: field.is_in_odd || !(end - start).is_power_of_two(),
                                ..*field
                            };
                            // Unions of unions would else have ever more of the same.
                            all.extend((!all.contains(&placed)).then_some(placed));
                        }
                    }
                }
                (all, _) => *all = None,
            }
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
        let field = Field {
            offset: 0,
            scalar,
            is_in_union: false,
            is_in_array: false,
            is_in_padded: false,
            is_in_odd: false,
        };
        Ok(Aggregate {
            layout: Layout { size: scalar.bytes(), align: scalar.bytes() },
            fields: Some(vec![field]),
        })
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
