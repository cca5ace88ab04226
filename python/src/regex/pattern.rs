//! One pattern, compiled for each of the ways in which `re` matches.

use std::sync::{Mutex, OnceLock};

use rustc_hash::FxHashMap;
use seaway::grammar::{Groups, MatchError, Options, Regex};

use super::Found;

/// Where a match must lie.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Search,
    Prefix,
    Whole,
    /// At the start, and not empty.
    Longer,
}

pub struct Pattern {
    pub source: String,
    /// How many groups it has, apart from the whole match.
    pub groups: usize,
    /// The groups of each name, in the order of the pattern.
    pub names: Vec<(String, Vec<usize>)>,
    places: FxHashMap<String, usize>,
    options: Options,
    searching: Compiled,
    /// For the other modes, made when they are first used.
    anchored: [OnceLock<Result<Compiled, seaway::Error>>; 3],
}

struct Compiled {
    regex: Regex,
    /// Spares an allocation to any search that finds it free.
    buffer: Mutex<Groups>,
}

impl Compiled {
    fn new(source: &str, options: &Options) -> Result<Self, seaway::Error> {
        let regex = Regex::with_options(source, options)?;
        Ok(Self { buffer: regex.groups().into(), regex })
    }
}

impl Pattern {
    pub fn new(source: &str, options: Options) -> Result<Self, seaway::Error> {
        let options = options.keep_byte_order_mark(true);
        let searching = Compiled::new(source, &options)?;
        let groups = searching.regex.groups();
        let mut names: Vec<(String, Vec<usize>)> = Vec::from_iter(
            (Vec::from_iter(groups.names()).chunk_by(|a, b| a.0 == b.0))
                .map(|same| (same[0].0.to_owned(), same.iter().map(|name| name.1).collect())),
        );
        names.sort_by_key(|(_, numbers)| numbers[0]);
        Ok(Self {
            source: source.to_owned(),
            groups: groups.iter().len() - 1,
            places: names.iter().map(|(name, _)| name.clone()).zip(0..).collect(),
            names,
            options,
            searching,
            anchored: Default::default(),
        })
    }

    pub fn searching(&self) -> &Regex {
        &self.searching.regex
    }

    /// The groups that have a name. There is at least one.
    pub fn named(&self, name: &str) -> Option<&[usize]> {
        self.places.get(name).map(|&place| &*self.names[place].1)
    }

    /// Looks for one match, and says whether there is one.
    #[inline]
    pub fn find(
        &self,
        mode: Mode,
        text: &[u8],
        start: usize,
        found: &mut Found,
    ) -> Result<bool, Box<MatchError>> {
        let Compiled { regex, buffer } = self.compiled(mode)?;
        if self.groups == 0 {
            return Ok(found.set_span(regex.span_at(text, start)?));
        }
        let mut read = |groups: &mut Groups| {
            Ok(found.set_groups(regex.read_groups_at(text, start, groups)?.then_some(groups)))
        };
        match buffer.try_lock() {
            Ok(mut groups) => read(&mut groups),
            Err(_) => read(&mut regex.groups()),
        }
    }

    #[inline]
    fn compiled(&self, mode: Mode) -> Result<&Compiled, Box<MatchError>> {
        let Some(index) = (mode as usize).checked_sub(1) else { return Ok(&self.searching) };
        let compiled = self.anchored[index].get_or_init(|| {
            let options = self.options.clone().anchored(true);
            let options = options.to_end(mode == Mode::Whole).must_advance(mode == Mode::Longer);
            Compiled::new(&self.source, &options)
        });
        // The pattern has been taken once, so only its size can be at fault.
        compiled.as_ref().map_err(|error| MatchError::Limit(error.to_string()).into())
    }
}
