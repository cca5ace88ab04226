//! Raku's names as identifiers of Rust's.

use rustc_hash::FxHashSet;

/// The names that one namespace has given out.
pub struct Names(FxHashSet<String>);

impl Names {
    pub fn without(reserved: &[&str]) -> Self {
        Self(reserved.iter().map(|&name| name.to_owned()).collect())
    }

    /// The name, with as many underscores after it as make it new and an identifier.
    pub fn claim(&mut self, mut name: String) -> String {
        if !name.starts_with(char::is_alphabetic) {
            name.insert(0, '_');
        }
        while matches!(&*name, "_" | "Self" | "self" | "super" | "crate") || self.0.contains(&name)
        {
            name.push('_');
        }
        self.0.insert(name.clone());
        name
    }
}

/// `key-value` as `KeyValue`.
pub fn camel(words: &[String]) -> String {
    let capitalized = |word: &String| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    words.iter().map(capitalized).collect()
}

/// The words of a name, in lower case. Signs are spelled out if there is nothing else.
pub fn words(name: &str) -> Vec<String> {
    let is_letter = |c: char| c.is_alphabetic() || c.is_ascii_digit();
    let mut spaced = String::new();
    if name.contains(is_letter) {
        for (before, letter) in " ".chars().chain(name.chars()).zip(name.chars()) {
            spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
            spaced.push(letter);
        }
    } else {
        for sign in name.chars().filter_map(unicode_names2::name) {
            spaced += &format!("{sign} ").replace(" SIGN ", " ");
        }
    }
    spaced.split(|c| !is_letter(c)).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// The words of a rule's name, and those of its symbol if it is a candidate.
pub fn rule_words(name: &str) -> [Vec<String>; 2] {
    let Some((proto, symbol)) = name.split_once(':') else { return [words(name), Vec::new()] };
    let inside = symbol.strip_prefix("sym<").and_then(|rest| rest.strip_suffix('>'));
    [words(proto), words(inside.unwrap_or(symbol).trim())]
}
