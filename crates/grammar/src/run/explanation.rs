//! Reads what a run that explains has left in its context.

use seaway_tree::address_of;

use super::session::Session;
use crate::lower::Detail;
use crate::state::{COUNTS, EXPECTED, Event, FAILURES, FURTHEST, INSIDE, TRACE, count};

/// How far a match got, and what stopped it there.
pub struct Explanation {
    /// The furthest offset at which something failed.
    pub offset: usize,
    /// What would have let it go on.
    pub expected: Vec<String>,
    /// The rules around the last failure there, from the innermost, and where each began.
    pub rules: Vec<(String, usize)>,
    /// The names that the steps refer to.
    pub names: Vec<String>,
    /// What happened, if a trace was asked for.
    pub steps: Vec<Step>,
    /// For each name, the work of its rule, if that was asked for.
    pub counts: Vec<Counts>,
}

/// The work of one rule.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    /// How often it was called, and its result was not remembered.
    pub calls: u64,
    /// How often it matched.
    pub matches: u64,
    /// How often its own choices and loops gave back text.
    pub backtracks: u64,
    /// How many bytes they gave back.
    pub given_back: u64,
    /// Those two up to the last failure at the furthest offset. If the parse fails, the rest is
    /// only its unwinding.
    pub before_unwinding: [u64; 2],
    /// Whether it was called at the furthest offset.
    pub was_tried_last: bool,
}

/// One line of a trace.
#[derive(Clone, Copy)]
pub struct Step {
    /// What happened.
    pub event: Event,
    /// The place of the rule's name.
    pub name: u32,
    /// How many rules were open around it.
    pub depth: u32,
    /// Where the rule began, or for a match where it ended.
    pub offset: u32,
}

impl Explanation {
    pub(super) fn read(session: &Session, text: &[u8]) -> Self {
        let (names, furthest) = (session.legend(), session.get(FURTHEST));
        let offset = |at: u64| at.saturating_sub(address_of(text)) as usize;
        let failures = names.iter().zip(session.words(EXPECTED, EXPECTED.limit()));
        let expected =
            failures.filter(|&(_, &at)| at == furthest && at != 0).map(|(name, _)| name.clone());
        let rules = session.words(INSIDE, INSIDE.top()).as_chunks().0.iter();
        let rules = rules.map(|&[name, start]| (names[name as usize].clone(), offset(start)));
        let steps = session.words(TRACE, TRACE.top()).as_chunks().0.iter();
        let steps = steps.map(|&[event, name, depth, at]| Step {
            event: [Event::Enter, Event::Match, Event::Fail, Event::Retry][event as usize],
            name: name as u32,
            depth: depth as u32,
            offset: offset(at) as u32,
        });
        let has_counts = session.mode().explains == Some(Detail::Counts);
        let counts = if has_counts { session.words(COUNTS, COUNTS.limit()) } else { &[] };
        let counts = counts.chunks(count::WORDS as usize).take(names.len()).map(|words| Counts {
            calls: words[count::CALLS as usize],
            matches: words[count::MATCHES as usize],
            backtracks: words[count::BACKTRACKS as usize],
            given_back: words[count::GIVEN_BACK as usize],
            before_unwinding: match words[count::FAILURES as usize] == session.get(FAILURES) {
                true => [count::EARLIER_BACKTRACKS, count::EARLIER_GIVEN_BACK],
                false => [count::BACKTRACKS, count::GIVEN_BACK],
            }
            .map(|word| words[word as usize]),
            was_tried_last: furthest != 0 && words[count::LAST_CALL as usize] == furthest,
        });
        Self {
            offset: offset(furthest),
            expected: expected.collect(),
            rules: rules.collect(),
            names: names.to_vec(),
            steps: steps.collect(),
            counts: counts.collect(),
        }
    }
}
