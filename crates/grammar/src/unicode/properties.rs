//! Unicode's properties, by their names. Names match loosely, as Unicode asks.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use icu_properties::props::{
    self, BinaryProperty, EnumeratedProperty, GeneralCategory, GeneralCategoryGroup,
    ParseableEnumeratedProperty, Script,
};
use icu_properties::script::ScriptWithExtensions;
use icu_properties::{CodePointMapData, CodePointSetData, PropertyParser};

use crate::class::Class;

/// The class of a property that stands alone, such as `Lu`, `Greek` or `InArabic`, or of one of a
/// property's values.
pub fn property(name: &str, value: Option<&str>) -> Option<Class> {
    /// The class of the value, if the name is that of one of these properties.
    macro_rules! enumerated {
        ($value:expr; $($property:ident)*) => {
            None$(.or_else(|| {
                let names = [props::$property::NAME, props::$property::SHORT_NAME];
                is_among(name, names).then(|| enumerated::<props::$property>($value))?
            }))*
        };
    }
    let Some(value) = value else {
        return general_category(name)
            .or_else(|| enumerated::<Script>(name))
            .or_else(|| binary(name))
            .or_else(|| enumerated::<props::Block>(name.strip_prefix("In")?));
    };
    if is_among(name, [GeneralCategory::NAME, GeneralCategory::SHORT_NAME]) {
        return general_category(value);
    } else if is_among(name, [b"Script_Extensions", b"scx"]) {
        let script = PropertyParser::<Script>::new().get_loose(value)?;
        return Some(class_of(ScriptWithExtensions::new().get_script_extensions_ranges(script)));
    }
    enumerated!(value;
        BidiClass Block CanonicalCombiningClass EastAsianWidth GraphemeClusterBreak
        HangulSyllableType IndicConjunctBreak IndicSyllabicCategory JoiningGroup JoiningType
        LineBreak NumericType Script SentenceBreak VerticalOrientation WordBreak
    )
}

pub fn category(group: GeneralCategoryGroup) -> Class {
    // One walk over the whole table serves every category.
    static ALL: LazyLock<Vec<(RangeInclusive<u32>, GeneralCategory)>> = LazyLock::new(|| {
        let stretches = CodePointMapData::<GeneralCategory>::new().iter_ranges();
        stretches.map(|stretch| (stretch.range, stretch.value)).collect()
    });
    class_of(ALL.iter().filter(|(_, value)| group.contains(*value)).map(|(range, _)| range.clone()))
}

fn general_category(name: &str) -> Option<Class> {
    PropertyParser::<GeneralCategoryGroup>::new().get_loose(name).map(category)
}

fn binary(name: &str) -> Option<Class> {
    macro_rules! find {
        ($($property:ident)*) => {$(
            if is_among(name, [props::$property::NAME, props::$property::SHORT_NAME]) {
                return Some(class_of(CodePointSetData::new::<props::$property>().iter_ranges()));
            }
        )*};
    }
    find! {
        Alphabetic AsciiHexDigit BidiControl BidiMirrored CaseIgnorable Cased ChangesWhenCasefolded
        ChangesWhenCasemapped ChangesWhenLowercased ChangesWhenNfkcCasefolded ChangesWhenTitlecased
        ChangesWhenUppercased Dash DefaultIgnorableCodePoint Deprecated Diacritic Emoji
        EmojiComponent EmojiModifier EmojiModifierBase EmojiPresentation ExtendedPictographic
        Extender FullCompositionExclusion GraphemeBase GraphemeExtend GraphemeLink HexDigit Hyphen
        IdCompatMathContinue IdCompatMathStart IdContinue IdStart Ideographic IdsBinaryOperator
        IdsTrinaryOperator IdsUnaryOperator JoinControl LogicalOrderException Lowercase Math
        ModifierCombiningMark NoncharacterCodePoint PatternSyntax PatternWhiteSpace
        PrependedConcatenationMark QuotationMark Radical RegionalIndicator SentenceTerminal
        SoftDotted TerminalPunctuation UnifiedIdeograph Uppercase VariationSelector WhiteSpace
        XidContinue XidStart
    }
    match &loose(name.as_bytes()).collect::<Vec<_>>()[..] {
        b"any" => Some(Class::any()),
        b"ascii" => Some(Class::from_ranges([('\0', '\x7f')])),
        b"assigned" => Some(category(GeneralCategoryGroup::Unassigned).complement()),
        b"space" => binary("White_Space"),
        // A contributory property is what a derived one has beyond its other sources.
        b"otheralphabetic" | b"oalpha" => beyond("Alphabetic", &["L", "Nl"]),
        b"otherlowercase" | b"olower" => beyond("Lowercase", &["Ll"]),
        b"otheruppercase" | b"oupper" => beyond("Uppercase", &["Lu"]),
        b"othermath" | b"omath" => beyond("Math", &["Sm"]),
        b"othergraphemeextend" | b"ogrext" => beyond("Grapheme_Extend", &["Me", "Mn"]),
        b"otherdefaultignorablecodepoint" | b"odi" => beyond("DI", &["Cf", "VS"]),
        b"otheridstart" | b"oids" => beyond("ID_Start", &["L", "Nl"]),
        b"otheridcontinue" | b"oidc" => beyond("ID_Continue", &["IDS", "Mn", "Mc", "Nd", "Pc"]),
        _ => None,
    }
}

fn beyond(derived: &str, sources: &[&str]) -> Option<Class> {
    sources.iter().try_fold(binary(derived)?, |rest, name| Some(rest.minus(&property(name, None)?)))
}

fn enumerated<P>(value: &str) -> Option<Class>
where
    P: EnumeratedProperty + ParseableEnumeratedProperty + PartialEq,
{
    let value = PropertyParser::<P>::new().get_loose(value)?;
    Some(class_of(CodePointMapData::<P>::new().iter_ranges_for_value(value)))
}

fn is_among(name: &str, names: [&[u8]; 2]) -> bool {
    names.iter().any(|known| loose(known).eq(loose(name.as_bytes())))
}

fn loose(name: &[u8]) -> impl Iterator<Item = u8> {
    name.iter().filter(|byte| !b" _-".contains(byte)).map(u8::to_ascii_lowercase)
}

/// The class of some ranges of code points, less the surrogates.
fn class_of(ranges: impl Iterator<Item = RangeInclusive<u32>>) -> Class {
    Class::from_ranges(ranges.filter_map(|range| {
        let lo = char::from_u32(*range.start()).unwrap_or('\u{e000}');
        let hi = char::from_u32(*range.end()).unwrap_or('\u{d7ff}');
        (lo <= hi).then_some((lo, hi))
    }))
}
