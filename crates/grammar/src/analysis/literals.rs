//! Literals of which every match of a pattern holds one: at its start, at its end or inside.

use super::extent::Step;
use super::{Frequencies, Lead};
use crate::program::Expr;

/// How many literals vectors can look for at once.
const MAX_LITERALS: usize = 64;
/// The lengths that literals are cut to, until there are few enough of them.
const LENGTHS: [usize; 5] = [32, 8, 4, 3, 2];
/// A class with more members than this ends a literal.
const MAX_MEMBERS: usize = 10;
/// How many steps of a sequence are tried, and how many expressions are visited in all.
const MAX_CANDIDATES: usize = 16;
const MAX_VISITS: usize = 20_000;
/// Literals that are expected at a greater share of the places are of no use.
const MAX_RATE: f32 = 0.05;

#[derive(Default)]
pub struct Literals {
    pub texts: Vec<Vec<u8>>,
    /// What can come before them in a match.
    pub lead: Lead,
    /// Whether they are the pattern's matches, in order of preference.
    pub is_exact: bool,
}

impl Literals {
    /// All the matches of a pattern that is no more than a list of words. Its `size` bounds their
    /// number, so that no product of classes is written out.
    pub fn exactly(pattern: &Expr, size: usize) -> Option<Self> {
        let mut texts = vec![Vec::new()];
        spell(pattern, &mut texts, size.max(MAX_LITERALS))?;
        // A match does not always start at an LF.
        let is_plain = texts.iter().all(|text| text.first().is_some_and(|&first| first != b'\n'));
        is_plain.then_some(Self { texts, lead: Lead::default(), is_exact: true })
    }

    /// The rarest literals that a pattern needs.
    pub fn required(pattern: &Expr, frequencies: &Frequencies) -> Option<Self> {
        let mut extractor = Extractor { frequencies, visits: 0 };
        extractor.best(pattern).filter(|literals| extractor.cost(literals) < MAX_RATE)
    }
}

/// Adds each match of an expression to each of some texts.
fn spell(expr: &Expr, texts: &mut Vec<Vec<u8>>, most: usize) -> Option<()> {
    let mut endings = Vec::new();
    match expr {
        Expr::Text(text) => endings.push(text.clone().into_bytes()),
        Expr::Class(class) => {
            endings.extend(class.spelled_out(most)?.iter().map(|c| c.to_string().into_bytes()));
        }
        Expr::Sequence(steps) => return steps.iter().try_for_each(|step| spell(step, texts, most)),
        Expr::Choice(branches) => {
            for branch in branches {
                let mut own = vec![Vec::new()];
                crate::with_stack(|| spell(branch, &mut own, most - endings.len()))?;
                endings.append(&mut own);
            }
        }
        _ => return None,
    }
    if texts.len() * endings.len() > most {
        return None;
    } else if let [only] = &endings[..] {
        texts.iter_mut().for_each(|text| text.extend(only));
    } else {
        let longer =
            texts.iter().flat_map(|text| endings.iter().map(|end| [&text[..], end].concat()));
        *texts = longer.collect();
    }
    Some(())
}

/// The ways in which something can begin.
#[derive(Default)]
struct Prefixes {
    /// Those that the next step adds to, and those after which anything may come.
    open: Vec<Vec<u8>>,
    closed: Vec<Vec<u8>>,
}

struct Extractor<'a> {
    frequencies: &'a Frequencies,
    visits: usize,
}

impl Extractor<'_> {
    fn best(&mut self, expr: &Expr) -> Option<Literals> {
        let steps = Step::all_of(expr);
        let mut options = Vec::new();
        for (at, step) in
            steps.iter().enumerate().filter(|(_, step)| can_begin(step)).take(MAX_CANDIDATES)
        {
            let texts = LENGTHS.iter().find_map(|&length| self.prefixes(&steps[at..], length));
            let own = texts.map(|texts| Literals { texts, ..Literals::default() });
            let inner = match step {
                Step::One(choice @ (Expr::Choice(_) | Expr::Ranked(..))) => self.of_each(choice),
                _ => None,
            };
            options.extend(
                own.into_iter().chain(inner).map(|found| Literals {
                    lead: Lead::of(&steps[..at]).then(found.lead),
                    ..found
                }),
            );
        }
        options.into_iter().min_by(|a, b| self.cost(a).total_cmp(&self.cost(b)))
    }

    /// The best literals of each branch, together.
    fn of_each(&mut self, choice: &Expr) -> Option<Literals> {
        choice.children().try_fold(Literals::default(), |mut all, branch| {
            let mut own = crate::with_stack(|| self.best(branch))?;
            all.texts.append(&mut own.texts);
            all.lead = all.lead.or(own.lead);
            (all.texts.len() <= MAX_LITERALS).then_some(all)
        })
    }

    /// At what share of a text's places a search for some literals may be expected to stop.
    fn cost(&self, literals: &Literals) -> f32 {
        // Bytes near each other go together, so each further one tells less.
        let rate = |text: &Vec<u8>| {
            let shares = text.iter().take(6).map(|&byte| self.frequencies.of_byte(byte));
            shares.product::<f32>().powf(0.8) + 1e-5
        };
        let rate: f32 = literals.texts.iter().map(rate).sum();
        if literals.lead.0.is_empty() { rate } else { 2.0 * rate }
    }

    fn prefixes(&mut self, steps: &[Step], length: usize) -> Option<Vec<Vec<u8>>> {
        let mut prefixes = Prefixes { open: vec![Vec::new()], closed: Vec::new() };
        steps.iter().try_for_each(|&step| self.extend(&mut prefixes, step, length))?;
        let mut texts = [prefixes.open, prefixes.closed].concat();
        texts.sort();
        texts.dedup_by(|longer, kept| longer.starts_with(kept));
        Some(texts)
    }

    fn extend(&mut self, prefixes: &mut Prefixes, step: Step, length: usize) -> Option<()> {
        self.visits += 1;
        match step {
            _ if self.visits > MAX_VISITS => return None,
            _ if prefixes.open.is_empty() => {}
            Step::One(Expr::Text(text)) => prefixes.append(&[text], length),
            Step::One(Expr::Class(class)) => match class.spelled_out(MAX_MEMBERS) {
                Some(members) => {
                    prefixes.append(&Vec::from_iter(members.iter().map(char::to_string)), length)
                }
                None => prefixes.close(),
            },
            Step::One(choice @ (Expr::Choice(_) | Expr::Ranked(..))) => {
                let before = std::mem::take(&mut prefixes.open);
                for branch in choice.children() {
                    let mut own = Prefixes { open: before.clone(), closed: Vec::new() };
                    crate::with_stack(|| self.extend(&mut own, Step::One(branch), length))?;
                    prefixes.merge(own)?;
                }
            }
            Step::One(Expr::Look(..) | Expr::Anchor(_) | Expr::Assert(_)) => {}
            Step::Rest(repeat, done) if repeat.max == Some(done) => {}
            Step::One(Expr::Repeat(repeat)) if repeat.min > 0 => {
                self.extend(prefixes, Step::One(&repeat.body), length)?;
                prefixes.close();
            }
            Step::One(inner @ (Expr::Sequence(_) | Expr::Atomic(_) | Expr::Noted(..))) => {
                for step in inner.children() {
                    crate::with_stack(|| self.extend(prefixes, Step::One(step), length))?;
                }
            }
            _ => prefixes.close(),
        }
        prefixes.merge(Prefixes::default())
    }
}

fn can_begin(step: &Step) -> bool {
    match step {
        Step::One(Expr::Class(class)) => class.spelled_out(MAX_MEMBERS).is_some(),
        _ => matches!(step, Step::One(Expr::Text(_) | Expr::Choice(_) | Expr::Ranked(..))),
    }
}

impl Prefixes {
    fn append(&mut self, endings: &[impl AsRef<[u8]>], length: usize) {
        for start in std::mem::take(&mut self.open) {
            for ending in endings {
                let text: Vec<u8> =
                    start.iter().chain(ending.as_ref()).take(length).copied().collect();
                if text.len() < length { &mut self.open } else { &mut self.closed }.push(text);
            }
        }
    }

    fn close(&mut self) {
        self.closed.append(&mut self.open);
    }

    /// Gives nothing if there are then too many.
    fn merge(&mut self, other: Self) -> Option<()> {
        for (own, more) in [(&mut self.open, other.open), (&mut self.closed, other.closed)] {
            own.extend(more);
            own.sort();
            own.dedup();
        }
        (self.open.len() + self.closed.len() <= MAX_LITERALS).then_some(())
    }
}
