//! Sections, as chains of fragments.
//!
//! A fragment is bytes of known size, and then perhaps a tail whose size is not known yet. Most
//! sections are one fragment, in which every label has its final offset as soon as it is read.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use seaway_isa::syntax::{BranchForms, Expr};
use seaway_object::{Section, elf};

use super::SymbolId;
use crate::sources::Site;

/// An offset in a fragment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub fragment: u32,
    pub offset: u32,
}

#[derive(Default)]
pub struct Fragment {
    pub section: u32,
    pub subsection: i32,
    /// How many zeros come before `bytes`, in a section without contents.
    pub zeros: u32,
    pub bytes: Vec<u8>,
    pub tail: Option<Box<(Tail, Site)>>,
    /// Whether it starts subsection 0, and that is as aligned as its section.
    pub is_first: bool,
    /// Its offset in its section and the size of its tail, once laid out.
    pub start: u64,
    pub tail_size: u64,
    /// The value of its tail's expression at the last places that were tried.
    pub tail_value: Option<i64>,
}

/// Bytes whose number depends on the layout.
#[derive(Clone, Copy, Debug)]
pub enum Tail {
    /// Padding to a multiple of `to`, unless that takes more than `most`.
    Align {
        to: u64,
        most: u64,
        fill: Fill,
    },
    /// So many copies of the fill.
    Repeat(Expr, Fill),
    /// Padding up to an offset in the section.
    Origin(Expr, Fill),
    Leb128 {
        value: Expr,
        signed: bool,
    },
    /// A branch to this target.
    Branch(Expr, BranchForms),
}

/// What a gap is filled with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    /// Instructions that do nothing in code, and zeros elsewhere.
    Nothing,
    /// A number of one to eight bytes.
    Number(u64, u8),
}

impl Fill {
    pub fn size(self) -> u64 {
        if let Self::Number(_, size) = self { size.into() } else { 1 }
    }
}

/// What tells sections of one name apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Identity {
    /// The signature of its group, and whether that is a comdat.
    pub group: Option<(SymbolId, bool)>,
    /// A symbol in the section that it follows in order.
    pub linked: Option<SymbolId>,
    pub unique: Option<i64>,
    /// Whether it has the flag `R`. gcc gives what is retained and what is not the same name.
    pub retained: bool,
}

pub struct OpenSection {
    /// All but its contents.
    pub header: Section,
    pub identity: Identity,
    /// The fragments of each subsection.
    pub chains: BTreeMap<i32, Vec<u32>>,
}

/// A section and a subsection.
pub type Position = (u32, i32);

#[derive(Default)]
pub struct Sections {
    pub list: Vec<OpenSection>,
    by_name: FxHashMap<(String, Identity), u32>,
    pub fragments: Vec<Fragment>,
    /// The fragment that grows.
    pub current: u32,
    /// Whether the current section has no contents.
    pub in_zeros: bool,
    /// The section and subsection that `.previous` goes to.
    pub previous: Option<Position>,
    /// What `.popsection` restores: a section and subsection, and `previous`.
    pub stack: Vec<(Position, Option<Position>)>,
    /// The fragment of the last `.struct`, which is in no section.
    absolute: Option<u32>,
    /// Whether code is aligned only in the layout, where a negative subsection may precede it.
    aligns_code_late: bool,
}

impl Sections {
    pub fn new(aligns_code_late: bool) -> Self {
        Self { aligns_code_late, ..Self::default() }
    }

    /// Starts to count from an offset in no section, so that labels are numbers.
    pub fn start_absolute(&mut self, offset: u32) {
        let (section, subsection) = self.position();
        self.previous = Some((section, subsection));
        self.current = self.fragments.len() as u32;
        self.absolute = Some(self.current);
        self.in_zeros = true;
        let fragment =
            Fragment { section, subsection, zeros: offset, is_first: true, ..Fragment::default() };
        self.fragments.push(fragment);
    }

    #[inline]
    pub fn is_absolute(&self) -> bool {
        self.absolute == Some(self.current)
    }

    /// The section with this header's name and this identity, which is made if there is none.
    pub fn find_or_add(&mut self, header: Section, identity: Identity) -> u32 {
        *self.by_name.entry((header.name.clone(), identity)).or_insert_with(|| {
            let section = self.list.len() as u32;
            let chains = BTreeMap::from([(0, vec![self.fragments.len() as u32])]);
            let is_first = !(self.aligns_code_late && header.is_code());
            self.fragments.push(Fragment { section, is_first, ..Fragment::default() });
            self.list.push(OpenSection { header, identity, chains });
            section
        })
    }

    pub fn contains(&self, name: &str, identity: Identity) -> bool {
        self.by_name.contains_key(&(name.to_owned(), identity))
    }

    /// The current section and subsection.
    pub fn position(&self) -> Position {
        self.position_of(self.here())
    }

    pub fn position_of(&self, place: Place) -> Position {
        let fragment = &self.fragments[place.fragment as usize];
        (fragment.section, fragment.subsection)
    }

    /// Adds an empty fragment that the layout passes over, for a place that is found after it.
    pub fn add_loose_fragment(&mut self, section: u32) -> Place {
        self.fragments.push(Fragment { section, ..Fragment::default() });
        Place { fragment: self.fragments.len() as u32 - 1, offset: 0 }
    }

    pub fn switch(&mut self, (section, subsection): Position) {
        self.previous = Some(self.position());
        let OpenSection { header, chains, .. } = &mut self.list[section as usize];
        let chain = chains.entry(subsection).or_insert_with(|| {
            self.fragments.push(Fragment { section, subsection, ..Fragment::default() });
            vec![self.fragments.len() as u32 - 1]
        });
        self.current = chain[chain.len() - 1];
        self.in_zeros = header.kind == elf::SHT_NOBITS;
    }

    /// Switches to the section that has this header's name and no identity.
    pub fn enter(&mut self, header: Section, subsection: i32) {
        let section = self.find_or_add(header, Identity::default());
        self.switch((section, subsection));
    }

    pub fn push(&mut self) {
        self.stack.push((self.position(), self.previous));
    }

    /// Undoes a [`push`](Self::push), if there was one.
    pub fn pop(&mut self) -> bool {
        let Some((position, previous)) = self.stack.pop() else { return false };
        self.switch(position);
        self.previous = previous;
        true
    }

    #[inline]
    pub fn fragment(&mut self) -> &mut Fragment {
        &mut self.fragments[self.current as usize]
    }

    pub fn header(&mut self) -> &mut Section {
        let section = self.position().0;
        &mut self.list[section as usize].header
    }

    #[inline]
    pub fn here(&self) -> Place {
        let fragment = &self.fragments[self.current as usize];
        Place {
            fragment: self.current,
            offset: fragment.zeros.wrapping_add(fragment.bytes.len() as u32),
        }
    }

    /// Ends the current fragment with a tail, and starts the next.
    pub fn close(&mut self, tail: Tail, site: Site) {
        self.fragment().tail = Some(Box::new((tail, site)));
        let (section, subsection) = self.position();
        self.current = self.fragments.len() as u32;
        self.fragments.push(Fragment { section, subsection, ..Fragment::default() });
        self.list[section as usize].chains.entry(subsection).or_default().push(self.current);
    }

    /// Pads what comes before each subsection 0, which was assembled as if it started its section.
    pub fn align_after_negative_subsections(&mut self) {
        for OpenSection { header, chains, .. } in &self.list {
            if let Some(&last) = chains.range(..0).next_back().and_then(|(_, chain)| chain.last())
                && self.fragments[chains[&0][0] as usize].is_first
            {
                let tail = Tail::Align { to: header.align, most: u64::MAX, fill: Fill::Nothing };
                self.fragments[last as usize].tail = Some(Box::new((tail, Site::default())));
            }
        }
    }

    /// The section of a place and its offset there, once laid out.
    #[inline]
    pub fn resolve(&self, place: Place) -> (u32, u64) {
        let fragment = &self.fragments[place.fragment as usize];
        (fragment.section, fragment.start + u64::from(place.offset))
    }
}
