//! The table from which the printer learns the types of a result and of all that it refers to.
//!
//! A type has three words: its sort, and for a struct its number of fields and where they are, or
//! for an array its element's type and size. A field has four: where its label is, how long that
//! is, its offset and its type. Places are counted in bytes from the start of the table.

use rustc_hash::FxHashMap;
use seaway_ir::{Data, Scalar};

use crate::token::Tokens;
use crate::types::{Shape, Type, Types};

/// A number's sort is its scalar, and these follow. `printer.smp` has the same list.
const FUNCTION: i64 = Scalar::F64 as i64 + 1;
const STRUCT: i64 = FUNCTION + 1;
const ARRAY: i64 = STRUCT + 1;

pub(crate) struct Descriptors {
    shapes: Vec<Shape>,
    numbers: FxHashMap<Shape, i64>,
}

impl Default for Descriptors {
    /// The number zero means that there is no result.
    fn default() -> Self {
        Self { shapes: vec![Type::INT.shape], numbers: FxHashMap::default() }
    }
}

impl Descriptors {
    pub fn number(&mut self, shape: Shape) -> i64 {
        *self.numbers.entry(shape).or_insert_with(|| {
            self.shapes.push(shape);
            self.shapes.len() as i64 - 1
        })
    }

    /// The types, in the order of their numbers.
    pub fn shapes(&self) -> impl Iterator<Item = Shape> {
        self.shapes.iter().copied()
    }

    pub fn table(&mut self, types: &Types, tokens: &Tokens<'_>) -> Data {
        let mut rows = Vec::<[i64; 3]>::new();
        let mut fields = Vec::new();
        let mut labels = Vec::new();
        while let Some(&shape) = self.shapes.get(rows.len()) {
            rows.push(match shape {
                Shape::Int(_) | Shape::Double | Shape::Single => {
                    [Type::of(shape).scalar() as i64, 0, 0]
                }
                Shape::Array(id) => {
                    let (element, _) = types.element(id);
                    [ARRAY, self.number(element.shape), element.scalar().bytes().into()]
                }
                Shape::Struct(id) => {
                    let first = fields.len() as i64;
                    for field in &types.structs[id].fields {
                        let label = format!("\"{}\":", tokens.names[field.name]);
                        let offset = field.access.offset.into();
                        let ty = self.number(field.ty.shape);
                        fields.push([labels.len() as i64, label.len() as i64, offset, ty]);
                        labels.extend(label.bytes());
                    }
                    [STRUCT, fields.len() as i64 - first, 32 * first]
                }
                Shape::Function(_) | Shape::Null | Shape::Unknown => [FUNCTION, 0, 0],
            });
        }
        let fields_start = 24 * rows.len() as i64;
        let labels_start = fields_start + 32 * fields.len() as i64;
        rows.iter_mut().filter(|row| row[0] == STRUCT).for_each(|row| row[2] += fields_start);
        fields.iter_mut().for_each(|field| field[0] += labels_start);
        Data::table([rows.as_flattened(), fields.as_flattened()].concat(), labels)
    }
}
