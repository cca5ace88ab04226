//! Searches: which strategy finds a pattern's matches, and how they hand over to each other.
//!
//! Any strategy may decline a pattern or give up on a text, apart from the compiled backtracker that
//! remembers its results. All give the same answers. A pattern starts on the lazy automaton, which
//! costs next to nothing to make; [`tuning`] moves it to whatever is fastest once it has run long
//! enough to pay for that.

mod attempt;
mod clusters;
mod groups;
mod horizon;
mod literals;
mod tuning;

use std::cell::Cell;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use seaway_engine::Engine;
use seaway_ir::OptLevel;
use thread_local::ThreadLocal;

pub use groups::GroupNames;

use crate::analysis::{self, Facts, Keep};
use crate::automata::{self, Dfa, Direction, Nfa, Simulation};
use crate::program::{Anchor, Expr, Goal, Program, Role};
use crate::run::{DfaCode, Matcher, Record, Records, Session, Stop, TreeWriter};
use attempt::Attempt;
use horizon::Horizon;
use literals::Finder;
use tuning::Tuning;

/// A way to find matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// The lazy automaton.
    Lazy,
    /// A search for literals, with the lazy automaton where it needs one.
    LiteralsThenLazy,
    /// The automaton as machine code.
    Compiled,
    /// A search for literals, and then that code.
    LiteralsThenCompiled,
    /// The compiled backtracker, which gives up if it wastes much.
    Backtracker,
    /// The same, remembering its results.
    Careful,
}

impl Strategy {
    /// Every strategy.
    pub const ALL: [Self; 6] = [
        Self::Lazy,
        Self::LiteralsThenLazy,
        Self::Compiled,
        Self::LiteralsThenCompiled,
        Self::Backtracker,
        Self::Careful,
    ];
}

/// How much a search must find out.
#[derive(Clone, Copy, PartialEq)]
enum Want {
    /// That there is a match, and some offset in it or at its end.
    Any,
    Span,
    Tree,
}

/// What was wanted of a match, and the ends of the text that was taken for it.
type Found<T> = (T, [usize; 2]);

/// A pattern that many threads can search texts with.
pub struct Searcher {
    trees: Matcher,
    spans: Matcher,
    /// The program with its rules inlined and its captures gone.
    plain: Program,
    /// Roughly how much code it would make.
    weight: usize,
    min_length: usize,
    /// The anchor that every match starts at, and whether every match ends where the text does.
    anchor: Option<Anchor>,
    ends_at_edge: bool,
    has_captures: bool,
    /// There is none for a pattern that reads code points in any text.
    horizon: Option<Horizon>,
    /// Whether a match may be less than the text that was taken for it.
    moves_edges: bool,
    /// Whether it asks where its search began, so that no result holds for the next search.
    reads_origin: bool,
    groups: Arc<GroupNames>,
    /// The strategy to keep to, if it takes the pattern.
    forced: Option<Strategy>,

    forward: Option<Dfa>,
    backward: OnceLock<Option<Dfa>>,
    capturing: OnceLock<Option<Nfa>>,
    literals: OnceLock<Option<Finder>>,
    code: OnceLock<Option<DfaCode>>,
    /// Each thread's cache, unless a search is using it.
    caches: ThreadLocal<Cell<Option<Box<Cache>>>>,
}

/// What one search needs to itself. It outlives the search, and so does what it has learned.
#[derive(Default)]
struct Cache {
    forward: Option<automata::Cache>,
    backward: Option<automata::Cache>,
    simulation: Option<Simulation>,
    /// The fast backtracker without captures and with, and then the same for clusters.
    sessions: [Option<Session>; 4],
    /// How many more bytes are taken to have clusters among them.
    wariness: usize,
    /// For each [`Want`].
    tunings: [Tuning; 3],
    progress: Progress,
}

/// What is known of the text that is being searched.
#[derive(Default)]
struct Progress {
    /// The strategy that another has given way to.
    successor: Option<Strategy>,
    /// How many bytes automata have read beyond the matches that they found.
    overshoot: usize,
    /// Which of the fast sessions have been aimed at it.
    is_aimed: [bool; 4],
    /// How many searches it has had, and whether the last read clusters.
    searches: u32,
    reads_clusters: bool,
    /// No attempt that starts before this offset can read a cluster.
    trusted: usize,
    /// Whether tuning has taken a copy of it.
    is_sampled: bool,
    careful: Option<Box<(Session, usize)>>,
    /// Where the tree of the last match is.
    tree: Source,
    simulated: Option<Records>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Source {
    /// It has no captures, or they have not been found.
    #[default]
    None,
    Fast,
    Careful,
    Simulated,
}

impl Searcher {
    /// A searcher that has compiled nothing yet. Without the optimizer, or in the interpreter, it
    /// only backtracks.
    pub fn new(program: Program, engine: Engine, level: OptLevel) -> Self {
        let plain = analysis::simplify(&program, Keep::Nothing);
        let root = &plain.rules[Program::ROOT].body;
        let is_by_lines = program.goal == Goal::SearchLines;
        let may_die = plain.may_die();
        let is_direct = may_die || engine == Engine::Interpreter || level == OptLevel::None;
        let automaton = || Nfa::of_pattern(&plain, &Facts::of(&plain), Direction::Forward);
        let forward = if is_direct { None } else { automaton() };
        let has = |anchors: &[Anchor]| !is_direct && analysis::is_anchored(root, anchors);
        let anchors =
            [Anchor::SearchStart].into_iter().chain((!is_by_lines).then_some(Anchor::Start));
        let is_marker = |part: &Expr| matches!(part, Expr::Marker(_));
        let moves_edges = program.tags.iter().any(|tag| tag.role == Role::Start)
            || program.parts().any(is_marker);
        let reads_origin =
            plain.parts().any(|part| matches!(part, Expr::Anchor(Anchor::SearchStart)));
        let horizon = Horizon::of(&program, &plain);
        // Another spelling of a character may be shorter.
        let shrinking = if horizon.is_some() { 4 } else { 1 };
        let trees = Matcher::new(program, engine, level);
        Self {
            weight: plain.rules.values().map(|rule| analysis::weight(&rule.body)).sum(),
            min_length: if is_direct { 0 } else { analysis::min_length(root) as usize / shrinking },
            horizon,
            anchor: anchors.into_iter().find(|&anchor| has(&[anchor])),
            ends_at_edge: !is_by_lines && has(&[Anchor::End, Anchor::LastLineEnd]),
            has_captures: trees.tags().len() > 1 || moves_edges,
            moves_edges,
            reads_origin,
            groups: Arc::new(GroupNames::of(trees.tags())),
            forced: None,
            forward: forward.map(|nfa| Dfa::new(nfa, Direction::Forward, is_by_lines)),
            backward: OnceLock::new(),
            capturing: OnceLock::new(),
            literals: OnceLock::new(),
            code: OnceLock::new(),
            caches: ThreadLocal::new(),
            spans: trees.without_captures(),
            trees,
            plain,
        }
    }

    /// The same searcher, kept to one strategy for texts like a sample, unless that declines the
    /// pattern. It is for tests.
    pub fn forced(self, strategy: Strategy, sample: &[u8]) -> Option<Self> {
        self.prepare(strategy, Want::Span, sample).then(|| Self { forced: Some(strategy), ..self })
    }

    /// The backtracker, which knows the program and can explain a run.
    pub fn matcher(&self) -> &Matcher {
        &self.trees
    }

    /// The numbers and names of the pattern's groups.
    pub fn groups(&self) -> &Arc<GroupNames> {
        &self.groups
    }

    /// Whether it searches each line as a text of its own.
    #[inline]
    pub fn is_by_lines(&self) -> bool {
        self.plain.goal == Goal::SearchLines
    }

    /// An offset inside or at the end of the first match from an offset on.
    #[inline]
    pub fn any(&self, text: &[u8], from: usize) -> Result<Option<usize>, Box<Stop>> {
        self.once(text, from, |cache| {
            Ok(self.find(cache, text, from, Want::Any)?.map(|[_, end]| end))
        })
    }

    /// Where the first match from an offset on lies.
    #[inline]
    pub fn span(&self, text: &[u8], from: usize) -> Result<Option<Range<usize>>, Box<Stop>> {
        self.once(text, from, |cache| Ok(self.find_span(cache, text, from)?.map(|found| found.0)))
    }

    /// Writes where each group of the first match from an offset on lies. If there is one, it gives
    /// the group that ended last, or 0.
    #[inline]
    pub fn fill(
        &self,
        text: &[u8],
        from: usize,
        groups: &mut [Option<Range<usize>>],
    ) -> Result<Option<usize>, Box<Stop>> {
        let found = self.once(text, from, |cache| self.find_groups(cache, text, from, groups))?;
        Ok(found.map(|found| found.0))
    }

    /// The matches in a text from an offset on.
    #[inline]
    pub fn search<'a>(&'a self, text: &'a [u8], from: usize) -> Search<'a> {
        Search { searcher: self, text, cache: None, next: from }
    }

    #[inline]
    fn once<T>(
        &self,
        text: &[u8],
        from: usize,
        search: impl FnOnce(&mut Cache) -> Result<Option<T>, Box<Stop>>,
    ) -> Result<Option<T>, Box<Stop>> {
        if !self.has_room(text, from) {
            return Ok(None);
        }
        let slot = self.caches.get_or_default();
        let mut cache = slot.take().unwrap_or_default();
        let found = search(&mut cache);
        cache.progress.forget();
        slot.set(Some(cache));
        found
    }

    #[inline]
    fn has_room(&self, text: &[u8], from: usize) -> bool {
        text.len().checked_sub(from).is_some_and(|room| room >= self.min_length)
    }

    #[inline]
    fn find_span(
        &self,
        cache: &mut Cache,
        text: &[u8],
        from: usize,
    ) -> Result<Option<Found<Range<usize>>>, Box<Stop>> {
        if !self.moves_edges {
            return Ok(self
                .find(cache, text, from, Want::Span)?
                .map(|taken| (taken[0]..taken[1], taken)));
        }
        let mut whole = [None];
        let taken = self.find_groups(cache, text, from, &mut whole)?.map(|found| found.1);
        Ok(whole[0].take().zip(taken))
    }

    #[inline]
    fn find_groups(
        &self,
        cache: &mut Cache,
        text: &[u8],
        from: usize,
        groups: &mut [Option<Range<usize>>],
    ) -> Result<Option<Found<usize>>, Box<Stop>> {
        let Some(taken) = self.find(cache, text, from, self.want_tree())? else { return Ok(None) };
        let Some(root) = cache.root(text) else {
            groups[0] = Some(taken[0]..taken[1]);
            return Ok(Some((0, taken)));
        };
        Ok(Some((self.groups.read(root, groups), taken)))
    }

    #[inline]
    fn want_tree(&self) -> Want {
        if self.has_captures { Want::Tree } else { Want::Span }
    }

    /// Where the attempt began that is the first to match from an offset on, and where it stopped.
    #[inline]
    fn find(
        &self,
        cache: &mut Cache,
        text: &[u8],
        from: usize,
        want: Want,
    ) -> Result<Option<[usize; 2]>, Box<Stop>> {
        Stop::unless_short(text)?;
        if self.reads_origin {
            cache.progress.careful = None;
        }
        let from = automata::align(text, from, self.is_by_lines());
        match &self.horizon {
            Some(horizon) => self.find_characters(horizon, cache, text, from, want),
            None => Attempt { searcher: self, cache, text, origin: from, want }.find(),
        }
    }

    fn backward(&self) -> Option<&Dfa> {
        let build = || {
            let nfa = Nfa::of_pattern(&self.plain, &Facts::of(&self.plain), Direction::Backward)?;
            Some(Dfa::new(nfa, Direction::Backward, self.is_by_lines()))
        };
        self.backward.get_or_init(build).as_ref()
    }

    /// The automaton that also marks captures, if it is exact.
    fn capturing(&self) -> Option<&Nfa> {
        let build = || {
            let program = analysis::simplify(self.trees.program(), Keep::Captures);
            Nfa::of_pattern(&program, &Facts::of(&program), Direction::Forward)
        };
        self.capturing.get_or_init(|| build().filter(|nfa| nfa.is_exact[0])).as_ref()
    }

    fn matcher_for(&self, want: Want) -> &Matcher {
        if want == Want::Tree { &self.trees } else { &self.spans }
    }
}

impl Cache {
    /// The tree of the last match, if it has captures.
    #[inline]
    fn root(&self, text: &[u8]) -> Option<Record<'_>> {
        let session = match self.progress.tree {
            Source::None => return None,
            Source::Simulated => {
                return self.progress.simulated.as_ref().map(|tree| tree.root(text));
            }
            Source::Fast => self.sessions[self.progress.fast_tree()].as_ref()?,
            Source::Careful => &self.progress.careful.as_ref()?.0,
        };
        Some(Record::root(session.records(), text))
    }

    fn take_tree(&mut self) -> Option<Records> {
        match self.progress.tree {
            Source::None => None,
            Source::Simulated => self.progress.simulated.take(),
            Source::Fast => Some(self.sessions[self.progress.fast_tree()].as_mut()?.take_records()),
            Source::Careful => Some(self.progress.careful.as_mut()?.0.take_records()),
        }
    }
}

impl Progress {
    /// Which session has the last tree of the fast backtracker.
    #[inline]
    fn fast_tree(&self) -> usize {
        1 + 2 * usize::from(self.reads_clusters)
    }

    #[inline]
    fn forget(&mut self) {
        self.successor = None;
        self.overshoot = 0;
        self.is_aimed = [false; 4];
        self.searches = 0;
        self.trusted = 0;
        self.is_sampled = false;
        if self.careful.is_some() {
            self.careful = None;
        }
    }
}

/// A text that is being searched from left to right. After a match that took nothing, the next
/// starts one character on. After none, or a stop, there are no more.
pub struct Search<'a> {
    searcher: &'a Searcher,
    text: &'a [u8],
    cache: Option<Box<Cache>>,
    /// The least offset at which the next match may start.
    next: usize,
}

impl Search<'_> {
    /// Where the next match lies.
    #[inline]
    pub fn next_span(&mut self) -> Result<Option<Range<usize>>, Box<Stop>> {
        self.advance(|searcher, cache, text, from| searcher.find_span(cache, text, from))
    }

    /// As [`Searcher::fill`], for the next match.
    #[inline]
    pub fn next_groups(
        &mut self,
        groups: &mut [Option<Range<usize>>],
    ) -> Result<Option<usize>, Box<Stop>> {
        self.advance(|searcher, cache, text, from| searcher.find_groups(cache, text, from, groups))
    }

    /// The tree of the next match.
    pub fn next_tree(&mut self) -> Result<Option<Records>, Box<Stop>> {
        self.advance(|searcher, cache, text, from| {
            let found = searcher.find(cache, text, from, searcher.want_tree())?;
            Ok(found.map(|taken| {
                let tree = cache.take_tree().map(|tree| searcher.trees.tidied(tree, text));
                (tree.unwrap_or_else(|| leaf(text, taken)), taken)
            }))
        })
    }

    /// Lets no further match start before an offset.
    #[inline]
    pub fn skip_to(&mut self, offset: usize) {
        self.next = self.next.max(offset);
    }

    #[inline]
    fn advance<T>(
        &mut self,
        find: impl FnOnce(&Searcher, &mut Cache, &[u8], usize) -> Result<Option<Found<T>>, Box<Stop>>,
    ) -> Result<Option<T>, Box<Stop>> {
        let (searcher, from) = (self.searcher, std::mem::replace(&mut self.next, usize::MAX));
        if !searcher.has_room(self.text, from) {
            return Ok(None);
        }
        let take = || searcher.caches.get_or_default().take().unwrap_or_default();
        Ok(find(searcher, self.cache.get_or_insert_with(take), self.text, from)?.map(
            |(found, [start, end])| {
                self.next = end + usize::from(start == end);
                found
            },
        ))
    }
}

impl Drop for Search<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(mut cache) = self.cache.take() {
            cache.progress.forget();
            self.searcher.caches.get_or_default().set(Some(cache));
        }
    }
}

/// The tree of a match without captures, whose tag is the only one.
fn leaf(text: &[u8], [start, end]: [usize; 2]) -> Records {
    let mut tree = TreeWriter::of(text);
    tree.open(0, start..end);
    tree.close();
    tree.finish()
}
