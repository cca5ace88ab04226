//! Gives each row a constant, by which the code generator names it.

use std::collections::HashMap;

use crate::read::{Piece, Row};

/// The constants for the rows of a `TABLE`, in which those of one mnemonic are neighbours.
pub fn constants(rows: &[Row], mnemonics: bool) -> String {
    let names = rows.chunk_by(|a, b| a.mnemonic == b.mnemonic).flat_map(names);
    let constant = |(index, (row, name)): (usize, (&Row, String))| {
        let mnemonic = if mnemonics { row.mnemonic.as_str() } else { "" };
        let text = format!("{mnemonic} {}", row.pieces.iter().map(text).collect::<String>());
        format!(
            "/// `{}`\npub const {name}: &crate::table::Row = &super::TABLE.rows[{index}];\n",
            text.trim()
        )
    };
    rows.iter().zip(names).enumerate().map(constant).collect()
}

/// Names each row of a mnemonic by the first of its candidates that no other row wants. Rows that
/// are printed choose before mere spellings do.
fn names(rows: &[Row]) -> Vec<String> {
    let is_printed = |row: &Row| row.status != "Spelling";
    let has_printed = rows.iter().any(is_printed);
    let main: Vec<_> = rows.iter().filter(|row| is_printed(row) || !has_printed).collect();
    let is_common = |word: &String| main.iter().all(|row| words(row).contains(word));
    let candidates = |row: &Row| {
        let all = words(row);
        let own = all.iter().rev().find(|word| !is_common(word)).cloned();
        let with = |more: &str| [all.clone(), vec![more.to_owned()]].concat();
        [own.into_iter().collect(), all.clone(), with(&row.feature), with(row.status)]
            .map(|words| identifier(&row.mnemonic, &words))
    };
    let mut names = vec![None; rows.len()];
    for printed in [true, false] {
        for attempt in 0..4 {
            let mut wanted = HashMap::<String, Vec<usize>>::new();
            for (index, row) in rows.iter().enumerate() {
                if is_printed(row) == printed && names[index].is_none() {
                    wanted.entry(candidates(row)[attempt].clone()).or_default().push(index);
                }
            }
            for (name, rivals) in wanted {
                if rivals.len() == 1 && !names.contains(&Some(name.clone())) {
                    names[rivals[0]] = Some(name);
                }
            }
        }
    }
    let name = |(row, name): (&Row, Option<String>)| {
        name.unwrap_or_else(|| panic!("two rows of `{}` have the same operands", row.mnemonic))
    };
    rows.iter().zip(names).map(name).collect()
}

/// The names of a row's operands, and its literal words.
fn words(row: &Row) -> Vec<String> {
    let is_word = |piece: &&Piece| matches!(piece, Piece::Word(_) | Piece::Slot(_));
    row.pieces.iter().filter(is_word).map(text).collect()
}

fn text(piece: &Piece) -> String {
    match piece {
        Piece::Space => " ".to_owned(),
        Piece::Symbol(symbol) => symbol.to_string(),
        Piece::Word(word) => word.clone(),
        Piece::Slot(slot) => slot.name.clone(),
    }
}

fn identifier(mnemonic: &str, words: &[String]) -> String {
    // The formats of `.insn` stand in a table as `.rr` and so on.
    let prefix = if mnemonic.starts_with('.') { "insn" } else { "" };
    let text = format!("{prefix}{mnemonic} {}", words.join(" ")).to_uppercase();
    let parts = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("_")
}
