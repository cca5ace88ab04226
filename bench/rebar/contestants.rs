//! The three libraries behind one interface, and the work of each model of a case.

use seaway::grammar::{Groups, Options, Regex};

#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub pattern: &'a str,
    pub model: &'a str,
    pub is_unicode: bool,
    pub ignores_case: bool,
    pub haystack: &'a [u8],
}

/// Each method gives nothing if the library refuses the pattern or meets a limit.
pub trait Contestant: Sized {
    fn new(case: Case) -> Option<Self>;
    fn is_match(&self, text: &[u8]) -> Option<bool>;
    /// The sum over all matches of what a function makes of their lengths.
    fn sum_spans(&self, text: &[u8], value: impl Fn(usize) -> usize) -> Option<usize>;
    /// How many groups take part, over all matches.
    fn count_groups(&mut self, text: &[u8]) -> Option<usize>;
}

impl Case<'_> {
    pub fn run(self, contestant: &mut impl Contestant) -> Option<usize> {
        let mut start = 0;
        let ends = memchr::memchr_iter(b'\n', self.haystack).chain([self.haystack.len()]);
        let lines = ends.map(|end| {
            let line = &self.haystack[std::mem::replace(&mut start, end + 1)..end];
            line.strip_suffix(b"\r").unwrap_or(line)
        });
        match self.model {
            "count" => contestant.sum_spans(self.haystack, |_| 1),
            "count-spans" => contestant.sum_spans(self.haystack, |length| length),
            "count-captures" => contestant.count_groups(self.haystack),
            "grep" => lines.map(|line| contestant.is_match(line).map(usize::from)).sum(),
            "grep-captures" => lines.map(|line| contestant.count_groups(line)).sum(),
            _ => None,
        }
    }
}

pub struct Seaway(Regex, Groups);

impl Contestant for Seaway {
    fn new(case: Case) -> Option<Self> {
        let pattern = format!("{}{}", if case.is_unicode { "" } else { "(?a)" }, case.pattern);
        let options = Options::default().perl(true).ignore_case(case.ignores_case);
        let regex = Regex::with_options(&pattern, &options).ok()?;
        let groups = regex.groups();
        Some(Self(regex, groups))
    }

    fn is_match(&self, text: &[u8]) -> Option<bool> {
        self.0.is_match_at(text, 0).ok()
    }

    fn sum_spans(&self, text: &[u8], value: impl Fn(usize) -> usize) -> Option<usize> {
        self.0.spans(text).map(|span| Some(value(span.ok()?.len()))).sum()
    }

    fn count_groups(&mut self, text: &[u8]) -> Option<usize> {
        let (mut matches, mut count) = (self.0.spans(text), 0);
        while matches.next_groups(&mut self.1).ok()? {
            count += self.1.iter().flatten().count();
        }
        Some(count)
    }
}

pub struct RustRegex(regex::bytes::Regex, regex::bytes::CaptureLocations);

impl Contestant for RustRegex {
    fn new(case: Case) -> Option<Self> {
        let mut builder = regex::bytes::RegexBuilder::new(case.pattern);
        builder.unicode(case.is_unicode).case_insensitive(case.ignores_case).size_limit(100 << 20);
        let regex = builder.build().ok()?;
        let groups = regex.capture_locations();
        Some(Self(regex, groups))
    }

    fn is_match(&self, text: &[u8]) -> Option<bool> {
        Some(self.0.is_match(text))
    }

    fn sum_spans(&self, text: &[u8], value: impl Fn(usize) -> usize) -> Option<usize> {
        Some(self.0.find_iter(text).map(|found| value(found.len())).sum())
    }

    fn count_groups(&mut self, text: &[u8]) -> Option<usize> {
        let (mut at, mut count) = (0, 0);
        while let Some(found) =
            (at <= text.len()).then(|| self.0.captures_read_at(&mut self.1, text, at)).flatten()
        {
            count += (0..self.1.len()).filter(|&group| self.1.get(group).is_some()).count();
            at = found.end() + usize::from(found.is_empty());
        }
        Some(count)
    }
}

pub struct Pcre2(pcre2::bytes::Regex, pcre2::bytes::CaptureLocations);

impl Contestant for Pcre2 {
    fn new(case: Case) -> Option<Self> {
        let mut builder = pcre2::bytes::RegexBuilder::new();
        builder.ucp(case.is_unicode).utf(case.is_unicode).caseless(case.ignores_case);
        let regex =
            builder.jit(true).max_jit_stack_size(Some(10 << 20)).build(case.pattern).ok()?;
        let groups = regex.capture_locations();
        Some(Self(regex, groups))
    }

    fn is_match(&self, text: &[u8]) -> Option<bool> {
        self.0.is_match(text).ok()
    }

    fn sum_spans(&self, text: &[u8], value: impl Fn(usize) -> usize) -> Option<usize> {
        self.0.find_iter(text).map(|found| Some(value(found.ok()?.as_bytes().len()))).sum()
    }

    fn count_groups(&mut self, text: &[u8]) -> Option<usize> {
        let (mut at, mut count) = (0, 0);
        while at <= text.len()
            && let Some(found) = self.0.captures_read_at(&mut self.1, text, at).ok()?
        {
            count += (0..self.1.len()).filter(|&group| self.1.get(group).is_some()).count();
            at = found.end() + usize::from(found.start() == found.end());
        }
        Some(count)
    }
}
