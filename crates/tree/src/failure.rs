//! The words in which a failed parse is told.

/// What a failure expects when a negative test refuses what is there.
pub const SOMETHING_ELSE: &str = "something else";

/// How many expectations a message names.
const MAX_NAMED: usize = 12;

/// Says what was expected, and which character was there instead.
pub fn mismatch(expected: &[String], found: Option<char>) -> String {
    let found = match found {
        None => "the end of the text".to_owned(),
        Some('\n' | '\r') => "the end of the line".to_owned(),
        Some(character) => quoted(&character.to_string()),
    };
    format!("expected {}, found {found}", either(expected))
}

fn either(choices: &[String]) -> String {
    match choices {
        [] => SOMETHING_ELSE.to_owned(),
        [only] => only.clone(),
        [most @ .., last] if most.len() < MAX_NAMED => format!("{} or {last}", most.join(", ")),
        _ => format!(
            "{} or one of {} more",
            choices[..MAX_NAMED - 1].join(", "),
            choices.len() + 1 - MAX_NAMED
        ),
    }
}

/// A text as a literal of Raku's.
pub fn quoted(text: &str) -> String {
    if !text.contains(|c: char| c == '\'' || c == '\\' || c.is_control()) {
        return format!("'{text}'");
    }
    let escaped = text.chars().map(|character| match character {
        '\n' | '\r' | '\t' | '\\' | '"' => character.escape_default().to_string(),
        '$' | '{' => format!("\\{character}"),
        _ if character.is_control() => format!("\\x[{:X}]", u32::from(character)),
        _ => character.to_string(),
    });
    format!("\"{}\"", String::from_iter(escaped))
}
