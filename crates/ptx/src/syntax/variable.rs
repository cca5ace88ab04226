//! Variable declarations, which read the same at module level and in a body.

use seaway_source::Span;

use super::{TokenKind, Tokens};
use crate::Result;
use crate::model::Linkage;
use crate::text::Text;

fn is_space(directive: &[u8]) -> bool {
    let space = directive.split(|&byte| byte == b':').next().unwrap_or_default();
    matches!(space, b".reg" | b".param" | b".local" | b".shared" | b".global" | b".const")
        || matches!(space, b".tex" | b".sreg")
}

/// Whether a declaration of variables may start with this directive.
pub fn starts_variable(directive: &[u8]) -> bool {
    is_space(directive) || Linkage::from_directive(directive).is_some()
}

/// What comes before the first name: `.visible .global .align 8 .v2 .u32`.
#[derive(Clone, Copy, Debug)]
pub struct VariableHead {
    pub span: Span,
    pub space: Span,
    pub alignment: Option<u32>,
    /// The number after `.align`, or else the empty span where an `.align` would go.
    pub alignment_place: Span,
    /// The bytes in one element, for the types whose size is known.
    pub element_size: Option<u32>,
    lanes: u32,
    /// A texture, sampler or surface, whose initializer holds settings and no names.
    pub is_opaque: bool,
}

impl VariableHead {
    /// Reads the rest of a head that began at `first`.
    pub fn parse(tokens: &mut Tokens, first: Span) -> Result<Self> {
        let (mut space, mut alignment, mut scalar_size) = (None, None, None);
        let (mut lanes, mut is_opaque) = (1, false);
        let mut alignment_place = first;
        while let Some(span) = tokens.take(TokenKind::Directive) {
            match &tokens.text[span] {
                b".align" => {
                    alignment = u32::try_from(tokens.integer("an alignment")?).ok();
                    alignment_place = tokens.previous;
                }
                b".texref" | b".samplerref" | b".surfref" => is_opaque = true,
                [b'.', b'v', count @ b'1'..=b'8'] => lanes = u32::from(count - b'0'),
                word if is_space(word) => {
                    space = Some(span);
                    // PTX 1 and 2 number the constant banks: `.const[2]`.
                    tokens.group(b'[', b']')?;
                    if alignment.is_none() {
                        alignment_place = Span { start: tokens.previous.end, ..tokens.previous };
                    }
                }
                _ => {
                    scalar_size = type_size(tokens.text.word(span)).or(scalar_size);
                    tokens.group(b'(', b')')?;
                }
            }
        }
        let span = tokens.since(first);
        let Some(space) = space else {
            let message = "expected `.entry`, `.func` or a state space such as `.global`";
            return Err(tokens.text.error(span, message));
        };
        let element_size = scalar_size.map(|size| size * lanes);
        Ok(Self { span, space, alignment, alignment_place, element_size, lanes, is_opaque })
    }

    /// What its address is a multiple of, or 0 if its type does not say.
    pub fn actual_alignment(&self) -> u32 {
        self.alignment.or(self.element_size).unwrap_or(0)
    }
}

/// The bytes in a type such as `.u32` or `.bf16x2`.
fn type_size(directive: &str) -> Option<u32> {
    let width = [".bf", ".b", ".u", ".s", ".f"].iter().find_map(|it| directive.strip_prefix(it))?;
    let (bits, packed) = width.split_once('x').unwrap_or((width, "1"));
    Some(u32::from(bits.parse::<u8>().ok()?) * u32::from(packed.parse::<u8>().ok()?) / 8)
}

/// One name of a declaration, with what follows it: `table[4] = {…}` or `%r<9>`.
#[derive(Clone, Copy, Debug)]
pub struct Declarator {
    pub span: Span,
    pub name: Span,
    /// The `N` of `name<N>`.
    pub range: Option<u64>,
    /// All of the `[…]`, or an empty span.
    pub dimensions: Span,
    pub initializer: Option<Span>,
}

impl Declarator {
    pub fn parse(tokens: &mut Tokens) -> Result<Self> {
        let name = tokens.expect(TokenKind::Name, "a name")?;
        let mut range = None;
        if tokens.eat(b'<') {
            range = Some(tokens.integer("a count")?);
            tokens.require(b'>')?;
        }
        let mut dimensions = Span { start: tokens.previous.end, end: tokens.previous.end };
        while let Some(dimension) = tokens.group(b'[', b']')? {
            dimensions.end = dimension.end;
        }
        let initializer = if tokens.eat(b'=') { Some(skip_value(tokens)?) } else { None };
        Ok(Self { span: tokens.since(name), name, range, dimensions, initializer })
    }

    /// The bytes that the variable occupies, if its type and dimensions say.
    pub fn size(&self, head: &VariableHead, text: &Text) -> Option<u64> {
        let mut tokens = Tokens::new(text, self.dimensions);
        let mut size = u64::from(head.element_size?);
        let mut is_nested = head.lanes > 1;
        let mut is_open = false;
        while tokens.eat(b'[') {
            if tokens.next.is(b']') {
                is_open = true;
            } else {
                size = size.checked_mul(tokens.integer("").ok()?)?;
                is_nested = true;
            }
            tokens.eat(b']').then_some(())?;
        }
        if !is_open {
            return Some(size);
        }
        let mut values = Tokens::new(text, self.initializer?);
        // A flat list for an array of arrays does not count its rows.
        (values.eat(b'{') && values.next.is(b'{') == is_nested).then_some(())?;
        let mut count = 0;
        while skip_value(&mut values).is_ok() {
            count += 1;
            values.eat(b',');
        }
        size.checked_mul(count)
    }
}

/// Skips a list in braces, or one expression.
fn skip_value(tokens: &mut Tokens) -> Result<Span> {
    if tokens.next.is(b'{') {
        return tokens.block();
    }
    let first = tokens.next.span;
    loop {
        match tokens.next.kind {
            TokenKind::Punctuation(b'(') => _ = tokens.group(b'(', b')')?,
            TokenKind::Punctuation(b',' | b';' | b'{' | b'}')
            | TokenKind::Invalid(_)
            | TokenKind::End => break,
            // Only a float such as `.5` has a dot at its start.
            TokenKind::Directive if !tokens.spelling()[1].is_ascii_digit() => break,
            _ => _ = tokens.advance(),
        }
    }
    if tokens.next.span == first {
        Err(tokens.unexpected("a value"))
    } else {
        Ok(tokens.since(first))
    }
}
