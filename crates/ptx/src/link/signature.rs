//! Whether the calls that one input makes to a function would fit another input's idea of it.

use seaway_source::Span;

use super::resolve::Party;
use crate::model::{Declaration, Kind, Module};
use crate::syntax::{Declarator, VariableHead};

/// As much of a parameter as ptxas holds an argument against.
#[derive(PartialEq)]
enum Shape {
    Scalar { size: Option<u32> },
    Array { size: Option<u64>, alignment: u32 },
}

impl Shape {
    fn fits(&self, other: &Self) -> bool {
        match (self, other) {
            // An array without a size takes the arguments of a variadic function.
            (Self::Array { size: None, .. }, Self::Array { .. })
            | (Self::Array { .. }, Self::Array { size: None, .. }) => true,
            _ => self == other,
        }
    }
}

pub fn signatures_differ(first: Party, second: Party) -> bool {
    let lists = |(module, symbol): Party| {
        let function = module.declarations(symbol).find_map(Declaration::function);
        let function = function.filter(|_| module[symbol].kind == Kind::Function)?;
        Some([shapes(module, function.returns)?, shapes(module, function.parameters)?])
    };
    let (Some(first), Some(second)) = (lists(first), lists(second)) else { return false };
    first.iter().zip(&second).any(|(ours, theirs)| {
        ours.len() != theirs.len() || ours.iter().zip(theirs).any(|(a, b)| !a.fits(b))
    })
}

/// The parameters in a list, unless it is written in a way that only ptxas can judge.
fn shapes(module: &Module, list: Option<Span>) -> Option<Vec<Shape>> {
    let mut shapes = Vec::new();
    let Some(list) = list else { return Some(shapes) };
    let mut tokens = module.tokens(list);
    tokens.advance();
    while !tokens.next.is(b')') {
        let first = tokens.next.span;
        let head = VariableHead::parse(&mut tokens, first).ok()?;
        let declarator = Declarator::parse(&mut tokens).ok()?;
        shapes.push(if declarator.dimensions.range().is_empty() {
            Shape::Scalar { size: head.element_size }
        } else {
            let size = declarator.size(&head, &module.text);
            Shape::Array { size, alignment: head.actual_alignment() }
        });
        tokens.eat(b',');
    }
    Some(shapes)
}
