//! The rules that a match tried, in order.

use std::fmt;

use seaway_grammar::{Detail, Explanation, Matcher};
use seaway_tree::{Place, Places};

use super::print::{Indent, Quoted};
use super::{MatchError, mark_length, without_mark};

/// How many characters of a match a trace shows.
const MAX_SHOWN: usize = 40;

/// Each rule that was tried on a text, with its result. It displays as a line for each step.
pub struct Trace<'t> {
    text: &'t str,
    explanation: Explanation,
}

/// One thing that happened to a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step<'a> {
    /// What happened.
    pub event: Event,
    /// The rule's name.
    pub rule: &'a str,
    /// How many rules were open around it.
    pub depth: usize,
    /// The byte at which the rule began, or for [`Event::Match`] at which it ended.
    pub offset: usize,
}

/// What can happen to a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// It was called.
    Enter,
    /// It matched.
    Match,
    /// It failed.
    Fail,
    /// Backtracking asked it for another match.
    Retry,
}

impl<'t> Trace<'t> {
    pub(super) fn new(matcher: &Matcher, text: &'t str) -> Result<Self, MatchError> {
        let explanation = matcher.explain(without_mark(text).as_bytes(), Detail::Steps);
        Ok(Self { text, explanation: explanation.map_err(|stop| MatchError::stopped(stop, text))? })
    }

    /// The steps, in order.
    pub fn steps(&self) -> impl ExactSizeIterator<Item = Step<'_>> {
        self.explanation.steps.iter().map(|step| Step {
            event: match step.event {
                seaway_grammar::Event::Enter => Event::Enter,
                seaway_grammar::Event::Match => Event::Match,
                seaway_grammar::Event::Fail => Event::Fail,
                seaway_grammar::Event::Retry => Event::Retry,
            },
            rule: &self.explanation.names[step.name as usize],
            depth: step.depth as usize,
            offset: step.offset as usize + mark_length(self.text),
        })
    }
}

impl fmt::Display for Trace<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = super::without_mark(self.text);
        let places = Places::default();
        let mut starts = Vec::new();
        let mut steps = self.steps().peekable();
        while let Some(mut step) = steps.next() {
            let at = |step: Step| step.offset - mark_length(self.text);
            write!(f, "{}{}", Indent(step.depth), step.rule)?;
            if matches!(step.event, Event::Enter | Event::Retry) {
                starts.resize(step.depth, 0);
                starts.push(at(step));
                let Place { line, column, .. } = places.at(text, at(step));
                write!(
                    f,
                    "{} at {line}:{column}",
                    if step.event == Event::Retry { " again" } else { "" }
                )?;
                // A rule that calls no other has its result on the same line.
                step = steps.next_if(|next| next.depth == step.depth).unwrap_or(step);
            }
            match (step.event, starts.get(step.depth)) {
                (Event::Match, Some(&start)) => {
                    let matched = &text[start.min(at(step))..start.max(at(step))];
                    writeln!(f, " matches {}", Quoted(matched, MAX_SHOWN))?;
                }
                (Event::Fail, _) => writeln!(f, " fails")?,
                _ => writeln!(f)?,
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Trace<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.steps()).finish()
    }
}
