//! Case folding. The simple kind takes a character to one character; the full kind may give
//! several, as `ß` gives `ss`.

use std::borrow::Cow;
use std::sync::LazyLock;

use icu_casemap::CaseMapper;
use icu_properties::CodePointSetData;
use icu_properties::props::ChangesWhenCasemapped;
use rustc_hash::FxHashMap;

use crate::class::Class;

/// Which letters match their other cases, one character for one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    Exact,
    Ascii,
    Unicode,
}

impl Case {
    /// The class with all that is equal to its members.
    pub fn widen(self, class: Class) -> Class {
        static LETTERS: LazyLock<Vec<Class>> =
            LazyLock::new(|| ('a'..='z').map(|c| Class::of([c, c.to_ascii_uppercase()])).collect());
        match (self, class.single()) {
            (Self::Exact, _) => class,
            (Self::Unicode, _) => ignoring_case(&class),
            (Self::Ascii, Some(letter)) if letter.is_ascii_alphabetic() => {
                LETTERS[letter.to_ascii_lowercase() as usize - 'a' as usize].clone()
            }
            (Self::Ascii, _) => {
                let met = LETTERS.iter().filter(|letter| letter.meets(&class));
                Class::from_ranges(class.ranges().chain(met.flat_map(Class::ranges)))
            }
        }
    }
}

/// Each character that simple folding changes, in order, with what it becomes.
static SIMPLE: LazyLock<Vec<(char, char)>> = LazyLock::new(|| {
    let folds = cased().map(|member| (member, CaseMapper::new().simple_fold(member)));
    folds.filter(|(member, folded)| member != folded).collect()
});

/// The same pairs turned round, in order.
static UNFOLDED: LazyLock<Vec<(char, char)>> = LazyLock::new(|| {
    let mut pairs: Vec<_> = SIMPLE.iter().map(|&(member, folded)| (folded, member)).collect();
    pairs.sort();
    pairs
});

/// The class with the other cases of its letters.
pub fn ignoring_case(class: &Class) -> Class {
    static ASCII: LazyLock<Vec<Class>> =
        LazyLock::new(|| ('\0'..='\x7f').map(|member| closure(&Class::only(member))).collect());
    let known = class.single().and_then(|member| ASCII.get(member as usize));
    known.cloned().unwrap_or_else(|| closure(class))
}

pub fn simple_folds() -> &'static [(char, char)] {
    &SIMPLE
}

pub fn fold_fully(text: &str) -> Cow<'_, str> {
    CaseMapper::new().fold_string(text)
}

/// The characters that each fold fully to these several, if there are any.
pub fn folding_to(folded: &[char]) -> Option<&'static Class> {
    static EXPANDING: LazyLock<FxHashMap<Vec<char>, Class>> = LazyLock::new(|| {
        let mut classes = FxHashMap::default();
        for member in cased() {
            let mut bytes = [0; 4];
            let folded = fold_fully(member.encode_utf8(&mut bytes));
            if folded.chars().count() > 1 {
                let class = classes.entry(folded.chars().collect()).or_insert_with(Class::empty);
                *class = class.union(&Class::only(member));
            }
        }
        classes
    });
    EXPANDING.get(folded)
}

pub fn cased() -> impl Iterator<Item = char> {
    CodePointSetData::new::<ChangesWhenCasemapped>()
        .iter_ranges()
        .flatten()
        .flat_map(char::from_u32)
}

fn closure(class: &Class) -> Class {
    let widened = |class: &Class, pairs: &[(char, char)]| {
        let partners = class.ranges().flat_map(|(lo, hi)| {
            let from = &pairs[pairs.partition_point(|pair| pair.0 < lo)..];
            from.iter().take_while(move |pair| pair.0 <= hi).map(|pair| (pair.1, pair.1))
        });
        Class::from_ranges(class.ranges().chain(partners))
    };
    widened(&widened(class, &SIMPLE), &UNFOLDED)
}
