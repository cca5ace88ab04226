//! Words the error for a statement that no row fits. The row that came nearest decides.

use seaway_source::nearest_name;

use super::matcher::Miss;
use super::{Kind, Reader, Row, Table};
use crate::syntax::{Cursor, Fault, Problem};

/// How many forms of an instruction, or things that would fit, a message lists.
const MOST_LISTED: usize = 6;

impl<K: Kind> Table<K> {
    /// The problem of a mnemonic that is neither in the table nor among `others`.
    #[cold]
    pub fn unknown(&self, mnemonic: &str, others: &[&'static str]) -> Problem {
        if mnemonic.is_empty() {
            return Problem::Expected("an instruction, a directive or a label");
        }
        // One slip spares one of the first two letters, and a file may have many such errors.
        let written = mnemonic.to_ascii_lowercase();
        let is_close =
            |row: &&Row| written.bytes().take(2).any(|byte| row.name[..2].contains(&byte));
        let known = self.rows.iter().filter(is_close).map(Row::mnemonic);
        let nearest = nearest_name(&written, others.iter().copied().chain(known));
        Problem::new(format!("unknown instruction `{mnemonic}`"))
            .with_help(nearest.map(|name| format!("did you mean `{name}`?")))
    }

    #[cold]
    pub(super) fn explain(
        &self,
        first: usize,
        start: usize,
        misses: Vec<Miss>,
        reader: &Reader,
    ) -> Fault {
        let forms = if K::MNEMONICS { self.forms(self.rows[first].mnemonic()) } else { &[] };
        let fitting = misses.iter().find_map(|miss| match miss {
            Miss::Feature(row) => Some(*row),
            _ => None,
        });
        let absent = forms.first().filter(|_| !forms.iter().any(|row| row.is_in(reader.features)));
        if let Some(row) = fitting.or(absent) {
            let this = if absent.is_some() { "" } else { "this form of " };
            let name = row.mnemonic();
            let needs = K::describe_feature(row.feature);
            return Fault::new(start, format!("{this}`{name}` needs {needs}"));
        }

        // Of faults at one place, one that knew what it was reading says more than "expected".
        let rank = |miss: &Miss| match miss {
            Miss::Operand(fault) => (fault.at, !matches!(fault.problem, Problem::Expected(_))),
            Miss::Word(at, _) => (*at, false),
            Miss::Feature(_) => (0, false),
        };
        let best = misses.iter().map(rank).max().unwrap_or((start, false));
        let mut expected = Vec::new();
        for miss in misses.into_iter().filter(|miss| rank(miss) == best) {
            let what = match miss {
                Miss::Operand(Fault { problem: Problem::Expected(what), .. }) => what.to_owned(),
                Miss::Operand(fault) => return fault,
                Miss::Word(_, word) => format!("`{word}`"),
                Miss::Feature(_) => continue,
            };
            if !expected.contains(&what) {
                expected.push(what);
            }
        }
        let mut place: Cursor = *reader.text;
        place.rewind(best.0);
        let message = match expected.as_slice() {
            _ if K::MNEMONICS && place.at_end() && expected.iter().any(|what| what == "`,`") => {
                "too few operands".to_owned()
            }
            [only] if only.starts_with("the end") && place.peek() == b',' => {
                "too many operands".to_owned()
            }
            _ => format!("expected {}", alternatives(&expected)),
        };
        Problem::new(message).with_help(self.usage(forms, reader.features)).at(best.0)
    }

    /// Lists the forms of an instruction.
    fn usage(&self, forms: &[Row], features: u64) -> Option<String> {
        let spell = |row: &Row| {
            let mut text = format!("`{}", row.mnemonic());
            self.spell(row, &mut text, |slot, out| out.push_str(slot.name));
            text + "`"
        };
        let mut forms: Vec<_> = forms.iter().filter(|row| row.is_in(features)).map(spell).collect();
        forms.dedup();
        (!forms.is_empty()).then(|| format!("write {}", alternatives(&forms)))
    }
}

fn alternatives(items: &[String]) -> String {
    match items {
        [] => String::new(),
        [only] => only.clone(),
        _ if items.len() > MOST_LISTED => items[..MOST_LISTED].join(", ") + " or the like",
        [most @ .., last] => format!("{} or {last}", most.join(", ")),
    }
}
