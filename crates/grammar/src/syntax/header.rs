//! What stands between the keyword of a rule or a package and its body.

use seaway_source::Span;

use super::cursor::{Cursor, closer_of};
use super::file::{Declaration, Definition, Package, Parameter};
use super::{Parsed, Value};

/// A rule's name, signature and traits, and the symbol that its `<sym>` matches.
pub fn header(cursor: &mut Cursor) -> Parsed<(Declaration, Option<String>)> {
    cursor.skip_space()?;
    let start = cursor.at;
    let short = cursor.name().unwrap_or_default();
    let (mut name, mut symbol) = (short.to_owned(), None);
    if !short.is_empty() && cursor.eat(":") {
        let candidate = candidate(cursor, short)?;
        (name, symbol) = (candidate.0, Some(candidate.1));
    }
    let span = cursor.span_from(start);
    cursor.skip_space()?;
    let parameters = if cursor.sees("(") { signature(cursor)? } else { Vec::new() };
    traits(cursor, &mut Package::default())?;
    let (proto, definition) = (symbol.is_some().then(|| short.to_owned()), Definition::Proto);
    Ok((Declaration { name, proto, display_name: None, span, parameters, definition }, symbol))
}

/// What follows the colon in the name of a proto's candidate. Gives the whole name and the symbol.
pub fn candidate(cursor: &mut Cursor, proto: &str) -> Parsed<(String, String)> {
    let adverb = cursor.identifier().unwrap_or_default();
    Ok(match symbol_text(cursor, if adverb == "sym" { ")]>»" } else { "]>»" })? {
        Some(text) => (format!("{proto}:{adverb}<{text}>"), text),
        None => (format!("{proto}:{adverb}"), adverb.to_owned()),
    })
}

/// The `<+>`, `«<»`, `['>']` or `('>')` in a candidate's name.
fn symbol_text(cursor: &mut Cursor, closers: &str) -> Parsed<Option<String>> {
    let start = cursor.at;
    let Some(closer) = cursor.peek().and_then(closer_of).filter(|&c| closers.contains(c)) else {
        return Ok(None);
    };
    if matches!(closer, ']' | ')') {
        let code = cursor.skip_code()?;
        let Value::Text(text) = cursor.value_in(code) else {
            return Err(cursor.error_from(start, "a candidate's symbol must be a plain string"));
        };
        return Ok(Some(text));
    }
    let closer = if cursor.sees("<<") { ">>".to_owned() } else { closer.to_string() };
    cursor.at += if closer == ">" { 1 } else { 2 };
    let mut text = String::new();
    while !cursor.sees(&closer) && cursor.peek().is_some() {
        _ = matches!(cursor.second(), Some('\\' | '<' | '>')) && cursor.eat("\\");
        text.extend(cursor.bump());
    }
    cursor.close(&closer, start)?;
    Ok(Some(text.split_whitespace().collect::<Vec<_>>().join(" ")))
}

fn signature(cursor: &mut Cursor) -> Parsed<Vec<Parameter>> {
    let list = cursor.skip_code()?;
    let mut parameters = Vec::new();
    for span in cursor.within(list).split(",")? {
        let mut part = cursor.within(span);
        let before = part.eat_while(|next| next != '$');
        let name = match part.variable() {
            Some(Value::Variable(name)) => name,
            _ => String::new(),
        };
        // `:$name`, or `:key($name)`.
        let key = match before.rsplit_once(':').map(|(_, key)| key) {
            Some("") => Some(name.trim_start_matches(['$', '*'])),
            key => key.and_then(|key| key.strip_suffix('(')).inspect(|_| _ = part.eat(")")),
        };
        let key = key.map(str::to_owned);
        let is_optional = part.eat("?") || key.is_some() && !part.eat("!");
        let is_constrained = part.eat_while(|next| next != '=').contains("where");
        let default = match part.eat("=") {
            true => Some(part.value_in(Span::new(part.at, span.end as usize))),
            false => is_optional.then(|| Value::Text(String::new())),
        };
        parameters.push(Parameter { name, key, default, is_constrained });
    }
    Ok(parameters)
}

/// Reads `is Parent`, `does Role`, `is export` and the like.
pub fn traits(cursor: &mut Cursor, package: &mut Package) -> Parsed<()> {
    loop {
        cursor.skip_space()?;
        let Some(keyword) =
            ["is", "does", "returns", "of"].into_iter().find(|w| cursor.eat_word(w))
        else {
            return Ok(());
        };
        cursor.skip_space()?;
        let start = cursor.at;
        let name = cursor.name().unwrap_or_default();
        let named = (name.to_owned(), cursor.span_from(start));
        match keyword {
            "does" => package.roles.push(named),
            "is" if !is_built_in_trait(name) => package.parents.push(named),
            _ => {}
        }
        skip_adverbs(cursor)?;
    }
}

fn is_built_in_trait(name: &str) -> bool {
    ["Grammar", "Match", "export", "rw", "hidden", "repr", "DEPRECATED", "implementation-detail"]
        .contains(&name)
}

/// Skips what may follow a package's name: `:ver<1.0>`, `[::T]`, `(:ALL)`.
pub fn skip_adverbs(cursor: &mut Cursor) -> Parsed<()> {
    loop {
        match cursor.peek() {
            Some(':') => _ = (cursor.bump(), cursor.identifier()),
            Some('<') => _ = cursor.bracketed()?,
            Some('(' | '[') => _ = cursor.skip_code()?,
            _ => return Ok(()),
        }
    }
}
