//! The named classes of both notations, and the folding of marks.
//!
//! All properties, cases and decompositions are ICU4X's, and so of one version of Unicode.

mod age;
mod case;
mod casing;
pub mod clusters;
mod properties;
pub mod tables;

use std::sync::LazyLock;

use icu_properties::props::GeneralCategoryGroup as Group;

pub use age::age;
pub use case::{Case, fold_fully, folding_to, ignoring_case, simple_folds};
pub use casing::Casing;
pub use properties::property;

use crate::class::Class;
use properties::category;

/// Declares classes that are made on first use.
macro_rules! classes {
    ($($name:ident = $definition:expr;)*) => {$(
        pub fn $name() -> Class {
            static CLASS: LazyLock<Class> = LazyLock::new(|| $definition);
            CLASS.clone()
        }
    )*};
}
pub(crate) use classes;

classes! {
    word = alpha().union(&digit());
    alpha = category(Group::Letter).union(&Class::only('_'));
    digit = category(Group::DecimalNumber);
    space = blank().union(&newline());
    blank = category(Group::SpaceSeparator).union(&Class::only('\t'));
    horizontal = blank().union(&Class::only('\u{180e}'));
    newline = Class::of("\n\x0b\x0c\r\u{85}\u{2028}\u{2029}".chars());

    other_number = category(Group::OtherNumber);
}

/// The class of a built-in rule such as `<alpha>`.
pub fn built_in(name: &str) -> Option<Class> {
    Some(match name {
        "alpha" => alpha(),
        "alnum" => word(),
        "digit" => digit(),
        "space" => space(),
        "xdigit" => Class::from_ranges([('0', '9'), ('A', 'F'), ('a', 'f')]),
        "upper" => category(Group::UppercaseLetter),
        "lower" => category(Group::LowercaseLetter),
        "punct" => category(Group::Punctuation),
        "blank" => blank(),
        "cntrl" => category(Group::Control),
        "graph" => word().union(&category(Group::Punctuation)),
        "print" => category(Group::Control).complement(),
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
    known.into_iter().find(|(known, _)| known.ranges().eq(class.ranges())).map(|(_, name)| name)
}

/// Every code point whose canonical decomposition starts as that of some member does.
pub fn ignoring_marks(class: &Class) -> Class {
    let all = || tables::DECOMPOSITIONS.iter().map(|(composed, parts)| (*composed, parts[0]));
    let own = all().filter(|&(composed, _)| class.contains(composed));
    let bases = class.union(&Class::of(own.map(|(_, base)| base)));
    let composed = all().filter(|&(_, base)| bases.contains(base));
    bases.union(&Class::of(composed.map(|(composed, _)| composed)))
}
