//! The texts that statements come from, and the diagnostics that point into them.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

use seaway_isa::syntax::{Fault, Problem};
use seaway_source::{Diagnostic, Location, Severity, SourceFile, Span};

/// How many of the expansions that led to an error are listed, at each end of the chain.
const CALLS_SHOWN: usize = 3;

/// A place in one of the texts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site {
    pub source: u32,
    pub offset: u32,
}

/// How a text came to be read.
pub enum Origin {
    Main,
    Included {
        by: Site,
    },
    /// It is a copy of the body that starts at `body`, with arguments put in.
    Expanded {
        name: Rc<str>,
        body: Site,
        by: Site,
    },
}

/// A line `# 12 "name.S"` of C's preprocessor.
struct Marker {
    /// The line after it in the text, and what that is called.
    line: u32,
    number: u32,
    name: String,
}

fn markers(file: &SourceFile) -> Vec<Marker> {
    let marker = |(text, line): (&str, u32)| {
        let (number, rest) = text.strip_prefix("# ")?.split_once(" \"")?;
        let name = rest.rsplit_once('"')?.0.replace("\\\\", "\\").replace("\\\"", "\"");
        Some(Marker { line, number: number.parse().ok()?, name })
    };
    file.text().lines().zip(2..).filter_map(marker).collect()
}

/// Every text that is being read, or that something still points into.
pub struct Sources<'a> {
    texts: Vec<(Rc<SourceFile<'a>>, Origin, OnceCell<Vec<Marker>>)>,
    /// The text that is being read.
    pub current: u32,
    /// How many texts must stay, since a [`Site`] in the last of them was handed out.
    kept: u32,
    /// Each with the number of the main file that led to it, and the offset there.
    diagnostics: Vec<((u32, u32), Diagnostic)>,
    pub errors: usize,
    error_limit: usize,
    /// The files that `.include` and `.incbin` have read.
    pub files_read: BTreeSet<PathBuf>,
    /// The lines of `.print`.
    pub printed: String,
}

impl<'a> Sources<'a> {
    /// Starts with the files of a command line, which get the first numbers.
    pub fn new(main: Vec<SourceFile<'a>>, error_limit: usize) -> Self {
        let text = |file| (Rc::new(file), Origin::Main, OnceCell::new());
        Self {
            kept: main.len() as u32,
            texts: main.into_iter().map(text).collect(),
            current: 0,
            printed: String::new(),
            diagnostics: Vec::new(),
            errors: 0,
            error_limit,
            files_read: BTreeSet::new(),
        }
    }

    pub fn file(&self, source: u32) -> &Rc<SourceFile<'a>> {
        &self.texts[source as usize].0
    }

    /// Makes a new text the current one.
    pub fn enter(&mut self, file: SourceFile<'a>, origin: Origin) {
        self.current = self.texts.len() as u32;
        self.texts.push((Rc::new(file), origin, OnceCell::new()));
    }

    /// Goes back to an earlier text. The current one is dropped if nothing points into it.
    pub fn leave(&mut self, earlier: u32) {
        self.texts.truncate(self.current.max(self.kept) as usize);
        self.current = earlier;
    }

    /// A place in the current text, good only while that is being read.
    #[inline]
    pub fn passing_site(&self, offset: usize) -> Site {
        Site { source: self.current, offset: offset as u32 }
    }

    /// A place in the current text, good until the end.
    #[inline]
    pub fn site(&mut self, offset: usize) -> Site {
        self.kept = self.kept.max(self.current + 1);
        self.passing_site(offset)
    }

    /// Whether more errors would be of no use.
    pub fn is_over_limit(&self) -> bool {
        self.errors > self.error_limit
    }

    /// Reports a fault in the current text.
    pub fn fault(&mut self, fault: Fault) {
        self.error(self.passing_site(fault.at), fault.problem);
    }

    pub fn error(&mut self, site: Site, problem: Problem) {
        let diagnostic = Diagnostic::error(problem.to_string());
        self.report(site, Diagnostic { help: problem.help().map(str::to_owned), ..diagnostic });
    }

    pub fn warn(&mut self, offset: usize, message: impl Into<String>) {
        self.report(self.passing_site(offset), Diagnostic::warning(message));
    }

    /// Reports an error that has no place.
    pub fn error_anywhere(&mut self, message: impl Into<String>) {
        self.errors += 1;
        self.diagnostics.push(((u32::MAX, 0), Diagnostic::error(message)));
    }

    fn report(&mut self, site: Site, diagnostic: Diagnostic) {
        if self.is_over_limit() {
            return;
        }
        self.errors += usize::from(diagnostic.severity == Severity::Error);
        let mut diagnostic = diagnostic.at(self.locate(site));
        let steps: Vec<_> =
            std::iter::successors(self.step_out(site), |&(_, by)| self.step_out(by)).collect();
        for (index, &(name, by)) in steps.iter().enumerate() {
            if index < CALLS_SHOWN || index + CALLS_SHOWN >= steps.len() {
                let note = name.map_or("included here".to_owned(), |name| {
                    format!("in `{name}`, expanded here")
                });
                diagnostic = diagnostic.with_note(note, self.locate(by));
            }
        }
        let outermost = steps.last().map_or(site, |&(_, by)| by);
        self.diagnostics.push(((outermost.source, outermost.offset), diagnostic));
    }

    /// How many diagnostics there are.
    pub fn count(&self) -> usize {
        self.diagnostics.len()
    }

    /// The macro that a site lies in, if it is one, and the statement that led there.
    fn step_out(&self, site: Site) -> Option<(Option<&str>, Site)> {
        match &self.texts[site.source as usize].1 {
            Origin::Main => None,
            Origin::Included { by } => Some((None, *by)),
            Origin::Expanded { name, by, .. } => Some((Some(name), *by)),
        }
    }

    /// The file that holds a site's text, and the line there.
    fn home(&self, mut site: Site) -> (u32, u32) {
        let mut line = 1;
        loop {
            let (file, origin, _) = &self.texts[site.source as usize];
            line += file.line_of(site.offset) - 1;
            match origin {
                Origin::Expanded { body, .. } => site = *body,
                _ => return (site.source, line),
            }
        }
    }

    /// The name of the first file, or of what a preprocessor made that from.
    pub fn main_name(&self) -> &str {
        let (file, _, known) = &self.texts[0];
        let first = known.get_or_init(|| markers(file)).first();
        first.filter(|marker| marker.line == 2).map_or(file.name(), |marker| &marker.name)
    }

    /// The name of the file that holds a site's text.
    pub fn file_name(&self, site: Site) -> &str {
        self.file(self.home(site).0).name()
    }

    /// The file and the line on which a site's text was written, before any preprocessor.
    pub fn written_at(&self, site: Site) -> (&str, u32) {
        let (source, line) = self.home(site);
        let (file, _, known) = &self.texts[source as usize];
        let markers = known.get_or_init(|| markers(file));
        // gcc ends what it took from C with a marker that has no name.
        match markers[..markers.partition_point(|marker| marker.line <= line)].last() {
            Some(marker) if !marker.name.is_empty() => {
                (&marker.name, marker.number.saturating_add(line - marker.line).max(1))
            }
            _ => (file.name(), line),
        }
    }

    fn locate(&self, site: Site) -> Location {
        let file = self.file(site.source);
        let start = site.offset as usize;
        let rest = file.text().as_bytes().get(start..).unwrap_or_default();
        let ends_operand = |byte: &u8| *byte == b',' || byte.is_ascii_whitespace();
        let length = rest.iter().take(200).take_while(|byte| !ends_operand(byte)).count();
        let (name, line) = self.written_at(site);
        Location {
            file: name.to_owned(),
            line,
            ..file.locate(Span::new(start, start + length.max(1)))
        }
    }

    /// All that was reported, in the order of the main file.
    pub fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        self.diagnostics.sort_by_key(|&(offset, _)| offset);
        self.diagnostics.drain(..).map(|(_, diagnostic)| diagnostic).collect()
    }
}
