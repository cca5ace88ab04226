//! Which variables and members are known not to be null.
//!
//! A *path* is a variable, or a member of what a path holds, such as `p.next`. Tests and stores
//! prove it, across branches and loops, until something may change a part of it. In straight-line
//! code, what was stored is also remembered by the object's *identity*, so any copy sees it.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use seaway_ir::{AliasClass, BasicBlock};

use crate::callable::Stores;
use crate::facts::{Fact, Facts, Flag, Track};
use crate::value::Value;

/// How many stores to one class of memory a straight run of code remembers.
const MAX_REMEMBERED: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Path(u32);
entity_impl!(Path);

/// A path, as it was when a value was read from it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct PathUse {
    path: Path,
    changes: u32,
}

/// References with one identity are one object. Two that were both made by `new` are not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Identity {
    number: u32,
    pub is_new: bool,
}

/// Which member of an object, among those of its class.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    /// A field, or the element at a constant index.
    At(u64),
    /// The element at the index that a variable holds.
    Indexed(PathUse),
    Anywhere,
}

/// A member of one object that holds a reference.
#[derive(Clone, Copy)]
pub(crate) struct Slot<'a> {
    pub object: &'a Value,
    pub class: AliasClass,
    pub step: Step,
}

struct PathState {
    is_present: Track,
    changes: u32,
    /// The variable that it starts from.
    root: Path,
    is_in_scope: bool,
    /// The paths that change when this one does.
    dependents: Vec<Path>,
    /// The class of memory that it ends in, unless it is a variable.
    class: Option<AliasClass>,
}

/// The paths that end in one class of memory.
#[derive(Default)]
struct Members {
    all: Vec<Path>,
    /// Those that have dependents.
    parents: Vec<Path>,
    /// Each store to the class counts as a change of them all.
    stores: u32,
}

struct Stored {
    object: Identity,
    at: u64,
    is_present: Fact,
    identity: Option<Identity>,
}

/// The knowledge about one function.
#[derive(Default)]
pub(crate) struct Places {
    pub facts: Facts,
    paths: PrimaryMap<Path, PathState>,
    members: FxHashMap<(Path, AliasClass, Step), Path>,
    by_class: FxHashMap<AliasClass, Members>,
    pub variables_in_scope: usize,
    /// The variables that calls may assign, by their classes.
    shared: FxHashMap<AliasClass, (Path, Option<Flag>)>,
    /// The stores of one block.
    stored: (Option<BasicBlock>, FxHashMap<AliasClass, Vec<Stored>>),
    identities: u32,
}

impl Places {
    pub fn identity(&mut self, is_new: bool) -> Identity {
        self.identities += 1;
        Identity { number: self.identities, is_new }
    }

    /// The path of a new variable.
    pub fn variable(&mut self) -> Path {
        self.variables_in_scope += 1;
        self.add_path(self.paths.next_key(), None)
    }

    pub fn leave_scope(&mut self, variable: Path) {
        let was_in_scope = std::mem::take(&mut self.paths[variable].is_in_scope);
        self.variables_in_scope -= usize::from(was_in_scope);
    }

    pub fn current(&self, path: Path) -> PathUse {
        let PathState { changes, class, .. } = self.paths[path];
        PathUse { path, changes: changes + class.map_or(0, |class| self.by_class[&class].stores) }
    }

    pub fn is_present(&self, path: Path, now: Option<BasicBlock>) -> Fact {
        self.facts.read(self.paths[path].is_present, now)
    }

    /// Notes that a test has found what was read from a path not to be null.
    pub fn prove(&mut self, read: PathUse, now: Option<BasicBlock>) {
        if self.current(read.path) == read {
            self.facts.write(self.paths[read.path].is_present, now, Fact::Proven);
        }
    }

    /// Notes that a path holds something else now.
    pub fn assign(&mut self, path: Path, now: Option<BasicBlock>, is_present: Fact) {
        self.paths[path].changes += 1;
        self.update(path, now, is_present);
    }

    /// Says what a path holds now, of whose members nothing is known then.
    fn update(&mut self, path: Path, now: Option<BasicBlock>, is_present: Fact) {
        let state = &self.paths[path];
        self.facts.write(state.is_present, now, is_present);
        let mut stale = state.dependents.clone();
        while let Some(path) = stale.pop() {
            let state = &mut self.paths[path];
            state.changes += 1;
            self.facts.write(state.is_present, now, Fact::Unproven);
            stale.extend_from_slice(&state.dependents);
        }
    }

    /// Adds what is known to a value that has been loaded from a slot.
    pub fn load(&mut self, slot: Slot<'_>, now: Option<BasicBlock>, value: &mut Value) {
        let path = self.member(slot);
        value.path = path.map(|path| self.current(path));
        let mut is_present = path.map_or(Fact::Unproven, |path| self.is_present(path, now));
        if let (Some(object), Step::At(at)) = (slot.object.identity, slot.step) {
            let fresh = self.identity(false);
            let stores = self.stores(slot.class, now);
            match stores.iter_mut().rev().find(|store| (store.object, store.at) == (object, at)) {
                Some(store) => {
                    (is_present, value.identity) =
                        (store.is_present, Some(*store.identity.get_or_insert(fresh)))
                }
                None => {
                    remember(stores, Stored { object, at, is_present, identity: Some(fresh) });
                    value.identity = Some(fresh);
                }
            }
        }
        if value.ty.is_nullable {
            value.is_present = is_present;
        }
    }

    /// Notes a store to a slot, which may be any other of its class too.
    pub fn store(&mut self, slot: Slot<'_>, now: Option<BasicBlock>, value: &Value) {
        let own = self.member(slot);
        let chain = own.map(|path| self.paths[path].changes);
        let mut stores = std::mem::take(self.stores(slot.class, now));
        for store in &mut stores {
            let is_other_object = slot
                .object
                .identity
                .is_some_and(|id| id.is_new && store.object.is_new && id != store.object);
            if !is_other_object && !matches!(slot.step, Step::At(at) if at != store.at) {
                store.is_present = self.facts.both(store.is_present, value.is_present);
                store.identity = None;
            }
        }
        *self.stores(slot.class, now) = stores;
        self.initialize(slot, now, value);

        self.weaken(slot.class, now, value.is_present);
        // In `p.next.next = q` the store may change `p.next` itself, and so what the path means.
        if let Some(path) = own.filter(|&path| Some(self.paths[path].changes) == chain) {
            self.facts.write(self.paths[path].is_present, now, value.is_present);
        }
    }

    /// Notes a store that can touch no other slot, because the object is new.
    pub fn initialize(&mut self, slot: Slot<'_>, now: Option<BasicBlock>, value: &Value) {
        if let (Some(object), Step::At(at)) = (slot.object.identity, slot.step) {
            let stored =
                Stored { object, at, is_present: value.is_present, identity: value.identity };
            remember(self.stores(slot.class, now), stored);
        }
    }

    /// Notes that a call may assign a variable. If there is a flag, an unknown function does so only
    /// if that gets set.
    pub fn share(&mut self, path: Path, class: AliasClass, flag: Option<Flag>) {
        self.shared.insert(class, (path, flag));
    }

    /// Notes a call, and whether a loop around it is still open.
    pub fn forget(&mut self, now: Option<BasicBlock>, stores: &Stores, is_in_loop: bool) {
        let shared = std::mem::take(&mut self.shared);
        for (path, _) in
            stores.named().take_while(|_| !shared.is_empty()).filter_map(|it| shared.get(&it))
        {
            self.assign(*path, now, Fact::Unproven);
        }
        for (path, flag) in shared.values().take_while(|_| stores.is_any) {
            let is_present = match flag.as_ref().filter(|flag| !flag.get()) {
                // Only a loop can bring a function here that has not been compiled yet.
                Some(_) if !is_in_loop => continue,
                Some(flag) => {
                    let is_left_alone = self.facts.unless(flag);
                    self.facts.both(self.is_present(*path, now), is_left_alone)
                }
                None => Fact::Unproven,
            };
            self.assign(*path, now, is_present);
        }
        self.shared = shared;
        let is_written = |class| stores.contains(class);
        self.stored.1.retain(|&class, _| !is_written(class));
        let classes: Vec<AliasClass> =
            self.by_class.keys().copied().filter(|&class| is_written(class)).collect();
        classes.into_iter().for_each(|class| self.weaken(class, now, Fact::Unproven));
    }

    /// Each path that ends in the class now holds what it did, or a value of which this is known.
    fn weaken(&mut self, class: AliasClass, now: Option<BasicBlock>, is_present: Fact) {
        let Some(mut members) = self.by_class.remove(&class) else { return };
        members.stores += 1;
        // What is not null takes no proof away, so filling a long table takes linear time.
        let paths =
            if is_present == Fact::Proven { &mut members.parents } else { &mut members.all };
        paths.retain(|&path| self.paths[self.paths[path].root].is_in_scope);
        for &path in &*paths {
            let either = self.facts.both(self.is_present(path, now), is_present);
            self.update(path, now, either);
        }
        self.by_class.insert(class, members);
    }

    fn stores(&mut self, class: AliasClass, now: Option<BasicBlock>) -> &mut Vec<Stored> {
        if std::mem::replace(&mut self.stored.0, now) != now {
            self.stored.1.clear();
        }
        self.stored.1.entry(class).or_default()
    }

    /// The path of a slot, if its object and index are still what their paths hold.
    fn member(&mut self, slot: Slot<'_>) -> Option<Path> {
        let fresh = |read: PathUse| (self.current(read.path) == read).then_some(read.path);
        let parent = fresh(slot.object.path?)?;
        let (step, index) = match slot.step {
            Step::At(_) => (slot.step, None),
            Step::Indexed(read) => {
                (Step::Indexed(PathUse { changes: 0, ..read }), Some(fresh(read)?))
            }
            Step::Anywhere => return None,
        };
        if let Some(&known) = self.members.get(&(parent, slot.class, step)) {
            return Some(known);
        }
        let path = self.add_path(self.paths[parent].root, Some(slot.class));
        if let (Some(class), []) = (self.paths[parent].class, &self.paths[parent].dependents[..]) {
            self.by_class.entry(class).or_default().parents.push(parent);
        }
        index.into_iter().chain([parent]).for_each(|part| self.paths[part].dependents.push(path));
        self.members.insert((parent, slot.class, step), path);
        self.by_class.entry(slot.class).or_default().all.push(path);
        Some(path)
    }

    fn add_path(&mut self, root: Path, class: Option<AliasClass>) -> Path {
        let is_present = self.facts.track();
        self.paths.push(PathState {
            is_present,
            changes: 0,
            root,
            is_in_scope: true,
            dependents: Vec::new(),
            class,
        })
    }
}

fn remember(stores: &mut Vec<Stored>, stored: Stored) {
    if stores.len() == MAX_REMEMBERED {
        stores.drain(..MAX_REMEMBERED / 4);
    }
    stores.push(stored);
}
