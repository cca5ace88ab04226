//! Array literals.

use seaway_ir::{Data, Item, Scalar, Symbol};

use super::{Parsed, Parser};
use crate::places::{Slot, Step};
use crate::token::{Bracket, Kind};
use crate::types::{ElementId, Type};
use crate::value::{Constant, Value};

/// So few constants are stored one by one, which lets the optimizer see them.
const MAX_STORED: usize = 4;

impl Parser<'_> {
    /// The braces after `new` and an array's type.
    pub(super) fn array_literal(
        &mut self,
        ty: Type,
        id: ElementId,
        keyword: usize,
    ) -> Parsed<Value> {
        let (element, class) = self.types.element(id);
        self.open(Bracket::Curly)?;
        let mut values = Vec::new();
        while !self.eat(Kind::Close(Bracket::Curly)) {
            let start = self.at;
            let value = self.value_expression()?;
            values.push(self.convert(value, element, start..self.at));
            if self.peek() != Kind::Close(Bracket::Curly) {
                self.expect(Kind::Comma, "',' or '}'")?;
            }
        }
        self.mark(keyword);
        let length = self.body.build.int(values.len() as i64);
        let array = self.new_array(ty, element, length, keyword);
        // A kernel has no `memmove`.
        let may_copy = values.len() > MAX_STORED && !self.is_for_kernel();
        let is_copied = may_copy && self.copy_constants(&array, element, &values);
        let access = seaway_ir::Access::element(class, element.scalar());
        for (index, value) in (0..).zip(&values) {
            if value.bits() != Some(0) && !(is_copied && is_in_image(value)) {
                let index = self.body.build.int(index as i64);
                self.store(access, array.node, index, *value, element);
            }
            if element.is_reference() {
                let slot = Slot { object: &array, class, step: Step::At(index) };
                self.body.places.initialize(slot, self.now(), value);
            }
        }
        Ok(array)
    }

    /// Fills in the constants from an image, if there are enough of them. Says whether it did.
    fn copy_constants(&mut self, array: &Value, element: Type, values: &[Value]) -> bool {
        if values.iter().filter(|value| is_in_image(value)).count() <= MAX_STORED {
            return false;
        }
        let scalar = element.scalar();
        let mut items = Vec::new();
        for value in values {
            if let Some(Constant::String(index)) = value.constant {
                items.push(Item::Address(Symbol::Data(self.string_data(index)), 8));
                continue;
            }
            let bits = value.bits().unwrap_or(0);
            let number = match scalar {
                Scalar::F32 => (f64::from_bits(bits) as f32).to_bits().into(),
                _ => bits as i64,
            };
            match items.last_mut() {
                Some(Item::Numbers(_, numbers)) => numbers.push(number),
                _ => items.push(Item::Numbers(Scalar::unsigned(scalar.shift()), vec![number])),
            }
        }
        let image = self.module.data.push(Data { items, ..Data::table(Vec::new(), Vec::new()) });
        let build = &mut self.body.build;
        let image = build.address(Symbol::Data(image));
        let bytes = build.int((values.len() as i64) << scalar.shift());
        self.call_runtime("fill", &[array.node, image, bytes]);
        true
    }
}

fn is_in_image(value: &Value) -> bool {
    matches!(value.constant, Some(Constant::Bits(_) | Constant::String(_)))
}
