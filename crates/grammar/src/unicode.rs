//! Raku's named classes, Unicode's properties, and the folding of marks.

use std::sync::LazyLock;

use icu_properties::props::{
    BidiClass, Block, EastAsianWidth, EnumeratedProperty, LineBreak, NumericType,
    ParseableEnumeratedProperty,
};
use icu_properties::{CodePointMapData, CodePointMapDataBorrowed, PropertyParser};
use regex_syntax::hir::{self, HirKind};

use crate::class::Class;

/// Declares classes that are made on first use, from their definitions in Perl's notation.
macro_rules! classes {
    ($($name:ident $definition:literal)*) => {$(
        pub fn $name() -> Class {
            static CLASS: LazyLock<Class> =
                LazyLock::new(|| from_perl($definition).expect("the definition is well formed"));
            CLASS.clone()
        }
    )*};
}

classes! {
    word r"[\p{L}\p{Nd}_]"
    alpha r"[\p{L}_]"
    digit r"\p{Nd}"
    space r"[\t\p{Zs}\n-\r\x85\u2028\u2029]"
    horizontal r"[\t\p{Zs}\u180E]"
    newline r"[\n-\r\x85\u2028\u2029]"
    mark r"\p{M}"
}

/// The class of a built-in rule such as `<alpha>`.
pub fn built_in(name: &str) -> Option<Class> {
    from_perl(match name {
        "alpha" => return Some(alpha()),
        "alnum" => return Some(word()),
        "digit" => return Some(digit()),
        "space" => return Some(space()),
        "xdigit" => "[0-9a-fA-F]",
        "upper" => r"\p{Lu}",
        "lower" => r"\p{Ll}",
        "punct" => r"\p{P}",
        "blank" => r"[\t\p{Zs}]",
        "cntrl" => r"\p{Cc}",
        "graph" => r"[\p{L}\p{Nd}\p{P}]",
        "print" => r"\P{Cc}",
        _ => return None,
    })
}

/// What a failure's report calls a well-known class.
pub fn name_of(class: &Class) -> Option<&'static str> {
    let known = [
        (Class::any(), "any character"),
        (word(), "a word character"),
        (alpha(), "a letter"),
        (digit(), "a digit"),
        (space(), "white space"),
        (horizontal(), "a space"),
        (newline(), "a newline"),
    ];
    known.into_iter().find(|(known, _)| known == class).map(|(_, name)| name)
}

/// The class `<:name>` or `<:name<value>>`. Names match loosely, as Unicode asks.
pub fn property(name: &str, value: Option<&str>) -> Option<Class> {
    let is_plain = |text: &str| text.chars().all(|c| c.is_alphanumeric() || " _-.".contains(c));
    if !is_plain(name) || !value.is_none_or(is_plain) {
        return None;
    }
    let Some(value) = value else {
        return from_perl(&format!(r"\p{{{name}}}"))
            .or_else(|| enumerated(CodePointMapData::<Block>::new(), name.strip_prefix("In")?))
            .or_else(|| matches!(name, "Cs" | "Surrogate").then(Class::empty))
            .or_else(|| built_in(name));
    };
    match name.replace(['_', '-'], "").to_lowercase().as_str() {
        "blk" | "block" => enumerated(CodePointMapData::<Block>::new(), value),
        "bc" | "bidiclass" => enumerated(CodePointMapData::<BidiClass>::new(), value),
        "nt" | "numerictype" => enumerated(CodePointMapData::<NumericType>::new(), value),
        "ea" | "eastasianwidth" => enumerated(CodePointMapData::<EastAsianWidth>::new(), value),
        "lb" | "linebreak" => enumerated(CodePointMapData::<LineBreak>::new(), value),
        _ => from_perl(&format!(r"\p{{{name}={value}}}")),
    }
}

/// Every code point whose canonical decomposition starts as that of some member does.
pub fn ignoring_marks(class: &Class) -> Class {
    static BASES: LazyLock<Vec<(char, char)>> = LazyLock::new(|| {
        let base = |composed| {
            let mut first = None;
            unicode_normalization::char::decompose_canonical(composed, |part| {
                first.get_or_insert(part);
            });
            first.filter(|&base| base != composed).map(|base| (composed, base))
        };
        // Nothing decomposes beyond the second ideographic plane.
        ('\u{c0}'..'\u{30000}').filter_map(base).collect()
    });
    let own = BASES.iter().filter(|&&(composed, _)| class.contains(composed));
    let bases = class.union(&Class::of(own.map(|&(_, base)| base)));
    let composed = BASES.iter().filter(|&&(_, base)| bases.contains(base));
    bases.union(&Class::of(composed.map(|&(composed, _)| composed)))
}

fn enumerated<P>(map: CodePointMapDataBorrowed<'static, P>, value: &str) -> Option<Class>
where
    P: EnumeratedProperty + ParseableEnumeratedProperty + PartialEq,
{
    let value = PropertyParser::<P>::new().get_loose(value)?;
    let ranges = map.iter_ranges_for_value(value).filter_map(|range| {
        let lo = char::from_u32(*range.start()).unwrap_or('\u{e000}');
        let hi = char::from_u32(*range.end()).unwrap_or('\u{d7ff}');
        (lo <= hi).then_some((lo, hi))
    });
    Some(Class::from_ranges(ranges))
}

fn from_perl(definition: &str) -> Option<Class> {
    match regex_syntax::parse(definition).ok()?.into_kind() {
        HirKind::Class(hir::Class::Unicode(set)) => Some(set.into()),
        HirKind::Literal(only) => Some(Class::of(str::from_utf8(&only.0).ok()?.chars())),
        _ => Some(Class::empty()),
    }
}
