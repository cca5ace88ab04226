//! The web page of one parse. The script beside this file draws it from the data made here.

use std::collections::HashMap;

use seaway_grammar::{Counts, Detail, Diagram, Explanation};
use seaway_viewer::Document;
use serde_json::{Value, json};

use super::print::Label;
use super::{Failure, Grammar, Match, MatchError, mark_length, without_mark};

/// A page lists no more of a tree than this.
const MAX_MATCHES: usize = 1_000_000;

pub(super) fn page(grammar: &Grammar, title: &str, text: &str) -> Result<String, MatchError> {
    let (matcher, body) = (&grammar.matcher, without_mark(text));
    let result = match grammar.parse(text) {
        Ok(tree) => Ok(tree),
        Err(MatchError::Failed(failure)) => Err(failure),
        Err(limit) => return Err(limit),
    };
    let explanation = matcher.explain(body.as_bytes(), Detail::Counts);
    let explanation = explanation.map_err(|stop| MatchError::stopped(stop, text))?;
    let units = code_units(body);

    let names = explanation.names.iter().map(String::as_str);
    let counts: HashMap<_, _> = names.zip(&explanation.counts).collect();
    let rules = matcher.program().diagrams().into_iter().map(|diagram| {
        let counts = counts.get(&*diagram.reported_name).copied().copied().unwrap_or_default();
        rule(diagram, counts, result.is_err())
    });
    let tags = matcher.tags().iter().map(|tag| json!([Label(tag).to_string(), tag.rule]));
    let data = json!({
        "title": title,
        "text": body,
        "tags": tags.collect::<Value>(),
        "rules": rules.collect::<Value>(),
        "tree": result.as_ref().ok().map(|tree| outline(tree.root(), &units)),
        "failure": result.as_ref().err().map(|failure| {
            stop(failure, units[failure.offset() - mark_length(text)], &explanation, &units)
        }),
    });
    let (body, style, script) =
        (include_str!("parse.html"), include_str!("parse.css"), include_str!("parse.js"));
    Ok(Document { body, style, script, data }.html())
}

/// For each offset in bytes, the offset in the units that JavaScript counts.
fn code_units(text: &str) -> Vec<u32> {
    let totals = text.bytes().scan(0, |total, byte| {
        *total += u32::from(byte & 0xc0 != 0x80) + u32::from(byte >= 0xf0);
        Some(*total)
    });
    [0].into_iter().chain(totals).collect()
}

fn rule(diagram: Diagram, counts: Counts, has_failed: bool) -> Value {
    let [backtracks, given_back] =
        if has_failed { counts.before_unwinding } else { [counts.backtracks, counts.given_back] };
    json!({
        "name": diagram.name,
        "reported": diagram.reported_name,
        "place": diagram.place,
        "svg": diagram.svg,
        "counts": [counts.calls, counts.matches, backtracks, given_back],
        "wasTriedLast": counts.was_tried_last,
    })
}

/// The tag, the depth, the start and the end of each match, parents first.
fn outline(root: Match, units: &[u32]) -> Value {
    let (mut numbers, mut open, mut next) = (Vec::new(), Vec::new(), Some(root));
    while let Some(node) = next.filter(|_| numbers.len() < 4 * MAX_MATCHES) {
        let range = node.record.range();
        let [tag, depth] = [node.record.tag(), open.len()].map(|number| number as u32);
        numbers.extend([tag, depth, units[range.start], units[range.end]]);
        open.push(node.children());
        next = None;
        while next.is_none()
            && let Some(siblings) = open.last_mut()
        {
            next = siblings.next();
            open.pop_if(|_| next.is_none());
        }
    }
    // As a string, the list takes a tenth of the memory that it would as a `Value`.
    json!({ "matches": format!("{numbers:?}").replace(' ', ""), "isCut": next.is_some() })
}

fn stop(failure: &Failure, at: u32, explanation: &Explanation, units: &[u32]) -> Value {
    // The failure names the outermost of these, and the rest were only being tried.
    let around = explanation.rules.iter().rev().take(failure.rules().len());
    json!({
        "at": at,
        "place": format!("{}:{}", failure.line(), failure.column()),
        "message": failure.message(),
        "expected": failure.expected(),
        "inside": around.map(|(name, start)| json!([name, units[*start]])).collect::<Value>(),
    })
}
