//! What compiled code looks for before it tries to match.
//!
//! Every match goes through each step of the pattern's outermost sequence. From one such step on,
//! the next few bytes each come from a known set; the rarest of these are the probes, which
//! vectors test at many places at once. The step is chosen by a rough model of cost.

use seaway_ir::ByteSet;

use super::extent::{Extent, Step};
use super::{Facts, Frequencies, Lead, Next, is_anchored, min_length};
use crate::class::Class;
use crate::program::{Anchor, Expr, Goal, Program, Repeat};
use crate::syntax::Greed;

/// How many bytes from a step on are worked out.
const WINDOW: usize = 24;
/// How many steps of the pattern are looked at closely.
const MAX_CANDIDATES: usize = 4;
/// How many expressions are visited for one window.
const MAX_VISITS: usize = 20_000;
/// A probe's set is widened until it has no more runs than this.
const MAX_RUNS: usize = 8;
/// What a false alarm costs, in vector operations for each byte of text.
const ATTEMPT_COST: f32 = 4000.0;
/// The members of a class that has no more than this many are followed byte by byte.
const MAX_SPELLED: usize = 8;

#[derive(Debug, Default)]
pub struct Prefilter {
    /// The rarest first. With none, a match may start anywhere.
    pub probes: Vec<Probe>,
    /// The fewest bytes from the start of a match to the probes' place.
    pub min_distance: i64,
    /// What can lie between the two, unless the distance is always the same.
    pub lead: Option<Lead>,
    /// No match has fewer bytes.
    pub min_length: i64,
    /// The anchor that every match starts at.
    pub anchor: Option<Anchor>,
    /// Bytes of the unbounded run that the pattern starts with.
    pub leading_run: Option<ByteSet>,
}

/// The byte at an offset from a place is in a set.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    pub offset: i64,
    pub set: ByteSet,
}

impl Prefilter {
    pub fn of(program: &Program, facts: &Facts, frequencies: &Frequencies) -> Self {
        if program.may_die() {
            return Self::default();
        }
        let root = &program.rules[Program::ROOT].body;
        let steps = Step::all_of(root);
        let rarity = |step: &Step| match step {
            Step::One(expr) if !facts.first(expr).is_nullable() => {
                Some(frequencies.of_set(facts.first(expr).takes))
            }
            _ => None,
        };
        let mut inner: Vec<_> =
            (0..).zip(&steps).filter_map(|(at, step)| Some((rarity(step)?, at))).collect();
        inner.sort_by(|a, b| a.0.total_cmp(&b.0));
        let candidates =
            [0].into_iter().chain(inner.iter().take(MAX_CANDIDATES).map(|step| step.1));
        let is_by_lines = program.goal == Goal::SearchLines;
        let options = candidates.map(|at| Self::at_step(&steps, at, is_by_lines, frequencies));
        let (_, best) = options.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        let anchors =
            [Anchor::SearchStart].into_iter().chain((!is_by_lines).then_some(Anchor::Start));
        Self {
            min_length: min_length(root),
            anchor: anchors.into_iter().find(|&anchor| is_anchored(root, &[anchor])),
            leading_run: leading_run(root),
            ..best
        }
    }

    /// The prefilter from one step on, and what a search with it costs.
    fn at_step(
        steps: &[Step],
        at: usize,
        is_by_lines: bool,
        frequencies: &Frequencies,
    ) -> (f32, Self) {
        let extent =
            steps[..at].iter().fold(Extent::EMPTY, |all, &step| all.then(Extent::of(step)));
        let mut window = Window { sets: [Next::NONE; WINDOW], length: WINDOW, visits: 0 };
        let ends = steps[at..].iter().fold(1, |offsets, &step| window.add(step, offsets));
        window.stop_at(ends);
        let behind = steps[at..].iter().map_while(|&step| byte_behind(step, is_by_lines));
        let behind = behind.fold(Next::ALL, |all, one| all & one);
        let sets = (0..).zip(&window.sets[..window.length]).chain([(-1, &behind)]);
        let mut probes: Vec<_> =
            sets.map(|(offset, &set)| (frequencies.of_set(set), offset, set)).collect();
        probes.sort_by(|a, b| a.0.total_cmp(&b.0));

        let lead = (extent.max != Some(extent.min)).then(|| Lead::of(&steps[..at]));
        let attempts = if lead.is_some() { 3.0 } else { 1.0 };
        let (mut alarms, mut operations, mut chosen) = (ATTEMPT_COST * attempts, 0.0, Vec::new());
        for (frequency, offset, set) in probes {
            // Bytes near each other go together, so a later probe tells less than it would alone.
            let passes = if chosen.is_empty() { frequency } else { frequency.powf(0.7) };
            if alarms * (1.0 - passes) < 2.0 {
                break;
            }
            let set = widened(set, frequencies);
            let cost = set.runs().iter().map(|run| 1 + run.len().min(2)).sum::<usize>() as f32;
            if alarms * (1.0 - passes) > cost {
                (alarms, operations) = (alarms * passes, operations + cost);
                chosen.push(Probe { offset, set });
            }
        }
        (
            alarms + operations,
            Self { probes: chosen, min_distance: extent.min, lead, ..Self::default() },
        )
    }
}

fn leading_run(expr: &Expr) -> Option<ByteSet> {
    match expr {
        Expr::Sequence(_) | Expr::Atomic(_) | Expr::Scope(..) | Expr::Span(..) => {
            leading_run(expr.children().next()?)
        }
        Expr::Repeat(repeat) if repeat.max.is_none() && repeat.greed != Greed::Frugal => {
            Some(Next::of(repeat.class()?.ascii_bytes()).minus(Next::bytes(*b"\r")).bytes)
        }
        _ => None,
    }
}

/// What a step that takes no text allows the byte before it to be.
fn byte_behind(step: Step, is_by_lines: bool) -> Option<Next> {
    Some(match step {
        Step::One(Expr::Look(look, body)) => match &**body {
            Expr::ClassBehind(class) if class.reads_clusters() => Next::ALL,
            Expr::ClassBehind(class) if look.is_negated => {
                Next::ALL.minus(Next::of(class.ascii_bytes()))
            }
            Expr::ClassBehind(class) if class.is_ascii() => Next::of(class.ascii_bytes()),
            Expr::ClassBehind(class) => Next::of(class.ascii_bytes()) | Next::BEYOND_ASCII,
            _ => Next::ALL,
        },
        Step::One(Expr::Anchor(Anchor::Start)) if is_by_lines => Next::bytes(*b"\n"),
        _ => return None,
    })
}

/// The bytes that can be at each offset from a place. Sets of offsets are bit masks.
struct Window {
    sets: [Next; WINDOW],
    /// How many of the sets hold for every match.
    length: usize,
    visits: usize,
}

impl Window {
    /// Adds a step that can begin at some offsets, and gives those where it can end.
    fn add(&mut self, step: Step, offsets: u32) -> u32 {
        let offsets = offsets & ((1 << self.length) - 1);
        self.visits += 1;
        crate::with_stack(|| match step {
            _ if offsets == 0 || self.visits > MAX_VISITS => self.stop_at(offsets),
            Step::Rest(repeat, done) => self.add_rounds(repeat, done, offsets),
            Step::One(Expr::Repeat(repeat)) => self.add_rounds(repeat, 0, offsets),
            Step::One(Expr::Text(text)) => text
                .bytes()
                .take(WINDOW)
                .fold(offsets, |at, byte| self.add_byte(Next::bytes([byte]), at)),
            Step::One(Expr::Class(class)) => self.add_class(class, offsets),
            Step::One(Expr::Look(..)) => offsets,
            Step::One(Expr::Call(..) | Expr::Interpolate(..)) => self.stop_at(offsets),
            Step::One(Expr::Conjunction(operands)) => self.add(Step::One(&operands[0]), offsets),
            Step::One(expr @ (Expr::Choice(_) | Expr::Ranked(..))) => {
                expr.children().fold(0, |ends, branch| ends | self.add(Step::One(branch), offsets))
            }
            Step::One(expr) => {
                expr.children().fold(offsets, |at, child| self.add(Step::One(child), at))
            }
        })
    }

    fn add_rounds(&mut self, repeat: &Repeat, done: u32, mut offsets: u32) -> u32 {
        let mut ends = 0;
        for round in done.. {
            // Once the offsets stop changing, further rounds add nothing.
            let is_settled = round - done > WINDOW as u32 + 1 || offsets == 0;
            ends |= if round >= repeat.min || is_settled { offsets } else { 0 };
            if is_settled || repeat.max == Some(round) {
                break;
            }
            for part in repeat.separator.iter().filter(|_| round > 0).chain([&repeat.body]) {
                offsets = self.add(Step::One(part), offsets);
            }
        }
        ends
    }

    fn add_class(&mut self, class: &Class, offsets: u32) -> u32 {
        if let Some(members) = class.spelled_out(MAX_SPELLED) {
            let text = |member: &char| Expr::Text(member.to_string());
            return members.iter().fold(0, |ends, c| ends | self.add(Step::One(&text(c)), offsets));
        }
        let first = Next::of(class.first_bytes());
        let mut at = self.add_byte(first, offsets);
        if class.reads_clusters() {
            return self.stop_at(at);
        }
        let is_short = class.contains(char::REPLACEMENT_CHARACTER)
            || !Next::of(class.ascii_bytes()).is_empty();
        let mut ends = if is_short { at } else { 0 };
        if class.takes_crlf() {
            ends |= self.add_byte(Next::bytes(*b"\n"), at);
        }
        for (lo, hi) in [(0xc2, 0xdf), (0xe0, 0xef), (0xf0, 0xf4)] {
            if first.meets(Next::bytes(lo..=0xf4)) {
                at = self.add_byte(Next::CONTINUATION, at);
                ends |= if first.meets(Next::bytes(lo..=hi)) { at } else { 0 };
            }
        }
        ends
    }

    fn add_byte(&mut self, bytes: Next, offsets: u32) -> u32 {
        for (offset, set) in self.sets.iter_mut().enumerate() {
            if offsets >> offset & 1 == 1 {
                *set = *set | bytes;
            }
        }
        offsets << 1 & ((1 << WINDOW) - 1)
    }

    /// From these offsets on, anything can come.
    fn stop_at(&mut self, offsets: u32) -> u32 {
        self.length = self.length.min(offsets.trailing_zeros() as usize);
        0
    }
}

/// A set with few runs that holds this one, and little else that is common.
fn widened(set: Next, frequencies: &Frequencies) -> ByteSet {
    let frequency = |set| frequencies.of_set(set);
    let runs = set.bytes.runs();
    let gaps = runs.windows(2).map(|pair| Next::bytes(pair[0].end() + 1..*pair[1].start()));
    let mut gaps: Vec<_> = gaps.map(|gap| (frequency(gap), gap)).collect();
    gaps.sort_by(|a, b| b.0.total_cmp(&a.0));
    let is_kept = |rank, gap: f32| rank + 1 < MAX_RUNS && gap > frequency(set) / 8.0;
    let filled = gaps.iter().enumerate().filter(|(rank, gap)| !is_kept(*rank, gap.0));
    filled.fold(set, |all, (_, gap)| all | gap.1).bytes
}
