//! The passes, each in one row, and a function on its way through them.

use seaway_ir::{FunctionId, Graph, Module, OptLevel};

use crate::calls::Effects;
use crate::inline::Inliner;
use crate::memory::alias;
use crate::{
    Cfg, Machine, branches, end_pass, inline, library, loops, memory, prune, ranges, singles,
    tail_calls,
};

/// Declares [`Pass`] from rows of `Variant "name" => expression;`. The expression sees the
/// [`Work`] under the name given first, and says whether the flow of control has changed.
macro_rules! passes {
    (|$work:ident| $(#[doc = $doc:literal] $pass:ident $name:literal => $body:expr;)*) => {
        /// A pass over one function.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Pass {
            $(#[doc = $doc] $pass,)*
        }

        impl Pass {
            /// Every pass, with its name.
            pub const NAMES: &[(Self, &str)] = &[$((Self::$pass, $name)),*];

            /// What it is for, in a sentence.
            pub fn purpose(self) -> &'static str {
                match self { $(Self::$pass => $doc.trim(),)* }
            }

            fn apply(self, $work: &mut Work<'_>) -> bool {
                match self { $(Self::$pass => $body,)* }
            }
        }
    };
}

passes! { |work|
    /// Removes what cannot run or is not needed.
    Prune "prune" => true;
    /// Copies become loads and stores.
    ExpandCopies "expand-copies" => memory::expand_copies(work.graph, work.machine);
    /// Stack slots and fresh objects become values.
    Sroa "sroa" => memory::candidates(work.graph).is_some_and(|objects| {
        work.with_cfg(|work, cfg| memory::split_objects(work.graph, cfg, objects, work.machine))
    });
    /// Phis of fresh objects become phis of their fields.
    SplitJoins "split-joins" => work.with_knowledge(|work, cfg, known| {
        memory::split_joins(work.graph, cfg, &known.effects)
    });
    /// Small arrays that do not escape become stack slots.
    FrameArrays "frame-arrays" => {
        inline::calls_of_itself(work.id, work.graph).is_empty() && memory::move_arrays_to_frame(work.graph)
    };
    /// Calls of the C library become operations.
    LibraryCalls "library-calls" => library::simplify_library_calls(work.graph, work.module, work.machine);
    /// A function's last call of itself becomes a loop.
    TailCalls "tail-calls" => {
        let limit = work.module.functions[work.id].max_tail_calls;
        tail_calls::loop_tail_calls(work.id, work.graph, limit, work.level)
    };
    /// A tail call of a small function becomes a call, which can be inlined.
    DemoteTailCalls "demote-tail-calls" => {
        work.knowledge.is_some_and(|known| tail_calls::demote_tail_calls(work.graph, &known.inliner))
    };
    /// Nothing follows a call that does not return.
    DeadEnds "dead-ends" => library::end_at_dead_ends(work.graph, work.module);
    /// A branch to a call of a cold function is unlikely.
    ColdCalls "cold-calls" => {
        if branches::shun_cold_calls(work.module, work.graph) {
            work.cfg = None;
        }
        false
    };
    /// Callees are copied into their callers.
    Inline "inline" => {
        work.knowledge.is_some_and(|known| known.inliner.has_candidate(work.graph))
            && work.with_knowledge(|work, cfg, known| known.inliner.run(work.module, work.id, work.graph, cfg))
    };
    /// A small recursive function is inlined into itself.
    UnrollRecursion "unroll-recursion" => inline::unroll_recursion(work.id, work.graph);
    /// A path that settles the test after a join goes straight on.
    ThreadJumps "thread-jumps" => work.with_cfg(|work, cfg| branches::thread_jumps(work.graph, cfg));
    /// Trees of comparisons become switches.
    Switches "switches" => branches::trees_to_switches(work.graph);
    /// Loads from read-only data become constants.
    ConstantLoads "constant-loads" => memory::fold_constant_loads(work.graph, work.module, work.machine);
    /// Loads take what was stored or loaded before, and leave loops.
    ForwardLoads "forward-loads" => work.with_knowledge(|work, cfg, known| {
        alias::classify_slots(work.graph);
        memory::forward_loads(work.graph, cfg, &known.effects);
        false
    });
    /// Constants and ranges decide branches and checks.
    Ranges "ranges" => work.with_cfg(|work, cfg| {
        let changes = ranges::propagate_ranges(work.graph, cfg);
        work.has_found_objects = changes.found_objects;
        changes.decided_branches
    });
    /// Phis of doubles that hold singles become phis of singles.
    NarrowPhis "narrow-phis" => {
        singles::narrow_phis(work.graph);
        false
    };
    /// Two arms that store to one place share a store after their join.
    SinkStores "sink-stores" => work.with_cfg(|work, cfg| branches::sink_stores(work.graph, cfg));
    /// Small diamonds become selects.
    Selects "selects" => work.with_cfg(|work, cfg| branches::branches_to_selects(work.graph, cfg, work.machine));
    /// The 32-bit induction variables of inner loops get 64 bits.
    WidenCounters "widen-counters" => work.with_cfg(|work, cfg| {
        loops::widen_counters(work.graph, cfg);
        false
    });
    /// Counted loops get faster copies.
    VersionLoops "version-loops" => work.with_cfg(|work, cfg| loops::speed_up_loops(work.graph, cfg, work.machine));
}

/// What is known of a module's functions.
pub(crate) struct Knowledge {
    pub effects: Effects,
    pub inliner: Inliner,
}

/// A graph that has been taken out of its module.
pub(crate) struct Work<'a> {
    pub graph: &'a mut Graph,
    pub id: FunctionId,
    pub module: &'a Module,
    pub level: OptLevel,
    pub machine: &'a Machine,
    /// Whether the last look at ranges found addresses that are not null.
    pub has_found_objects: bool,
    knowledge: Option<&'a Knowledge>,
    /// The blocks, for as long as they stay the same.
    cfg: Option<Cfg>,
}

impl<'a> Work<'a> {
    pub fn new(
        graph: &'a mut Graph,
        id: FunctionId,
        module: &'a Module,
        level: OptLevel,
        machine: &'a Machine,
        knowledge: Option<&'a Knowledge>,
    ) -> Self {
        Self { graph, id, module, level, machine, has_found_objects: false, knowledge, cfg: None }
    }

    /// Runs a pass, and prunes the graph if the flow of control has changed. Says whether it has.
    pub fn run(&mut self, pass: Pass) -> bool {
        let has_changed = pass.apply(self);
        if has_changed {
            self.cfg = None;
            prune(self.graph, self.level);
        }
        end_pass(self.graph, &self.module.functions[self.id].name, Pass::NAMES[pass as usize].1);
        has_changed
    }

    /// Runs a pass until it changes nothing, or so many times.
    pub fn repeat(&mut self, pass: Pass, most: usize) {
        _ = (0..most).all(|_| self.run(pass));
    }

    /// Asks a question about the graph and its blocks.
    pub fn ask(&mut self, question: fn(&Graph, &Cfg) -> bool) -> bool {
        self.with_cfg(|work, cfg| question(work.graph, cfg))
    }

    fn with_cfg(&mut self, pass: impl FnOnce(&mut Self, &Cfg) -> bool) -> bool {
        let cfg = match self.cfg.take() {
            Some(mut cfg) => {
                cfg.refresh(self.graph);
                cfg
            }
            None => Cfg::new(self.graph),
        };
        let has_changed = pass(self, &cfg);
        self.cfg = Some(cfg);
        has_changed
    }

    fn with_knowledge(&mut self, pass: impl FnOnce(&mut Self, &Cfg, &Knowledge) -> bool) -> bool {
        self.knowledge.is_some_and(|known| self.with_cfg(|work, cfg| pass(work, cfg, known)))
    }
}
