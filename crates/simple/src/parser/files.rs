//! The files of a program as the parser sees them: their scopes, `import`, and the names it gives.
//!
//! An imported file's statements become part of the one top level, where it is first imported.

use rustc_hash::{FxHashMap, FxHashSet};
use seaway_source::{Location, SourceFile, Span, nearest_name};

use super::{Block, Parsed, Parser};
use crate::Sources;
use crate::lexer::{Vocabulary, lex};
use crate::problem::Problem;
use crate::scope::{BindingId, Extent, Meaning, ScopeId, Scopes};
use crate::token::{Keyword, Kind, Name, Tokens};

/// The files in the order of their tokens, which is each after those that it imports.
pub(super) struct File<'a> {
    pub source: &'a SourceFile<'a>,
    /// Its place among the [`Sources`].
    pub number: usize,
    pub tokens: std::ops::Range<usize>,
    /// That of its outermost block.
    pub scope: ScopeId,
    has_begun: bool,
    /// By the token of the keyword.
    imports: FxHashMap<usize, Import>,
    /// The same by their names.
    aliases: FxHashMap<Name, Import>,
    /// The names of the structs that an imported file defines.
    structs: FxHashSet<Name>,
}

#[derive(Clone, Copy)]
struct Import {
    /// The token of its last name.
    alias: usize,
    file: usize,
}

pub(super) fn lex_files<'a>(
    sources: &'a Sources<'a>,
    words: &mut Vocabulary<'a>,
    tokens: &mut Tokens<'a>,
    scopes: &mut Scopes,
    around: ScopeId,
) -> Vec<File<'a>> {
    let lines_before = sources.lines_before();
    let mut places = vec![0; sources.order.len()];
    let mut files = Vec::new();
    for &number in &sources.order {
        let source = &sources.files()[number];
        let first = tokens.list.len();
        lex(source.text(), lines_before[number] + 1, words, tokens);
        let own = &tokens.list[first..];
        let import = |&(offset, file): &(u32, usize)| {
            let keyword = own.partition_point(|token| token.span.start < offset);
            let length = own[keyword..].iter().take_while(|it| it.kind != Kind::Semicolon).count();
            (first + keyword, Import { alias: first + keyword + length - 1, file: places[file] })
        };
        let imports: FxHashMap<_, _> = sources.imports[number].iter().map(import).collect();
        let name_at = |at: usize| match tokens.list[at].kind {
            Kind::Name(name) => Some(name),
            _ => None,
        };
        let is_definition = |&at: &usize| tokens.list[at].kind == Kind::Keyword(Keyword::Struct);
        let searched = if number == 0 { 0..0 } else { first..tokens.list.len() };
        let scope = scopes.open(Some(around), None);
        scopes.scopes[scope].extent = Extent::Outermost;
        places[number] = files.len();
        files.push(File {
            source,
            number,
            tokens: first..tokens.list.len(),
            scope,
            has_begun: false,
            aliases: imports.values().filter_map(|&it| Some((name_at(it.alias)?, it))).collect(),
            imports,
            structs: searched.filter(is_definition).filter_map(|at| name_at(at + 1)).collect(),
        });
    }
    files
}

impl<'a> Parser<'a> {
    /// The file that has a token. The runtime counts as part of the last.
    #[inline]
    pub(super) fn file_at(&self, token: usize) -> usize {
        self.files[1..].partition_point(|file| file.tokens.start <= token)
    }

    /// The program's first file, which imports the others.
    pub(super) fn main_file(&self) -> usize {
        self.files.len() - 1
    }

    pub(super) fn outermost_block(&self, file: usize) -> Block {
        Block { scope: self.files[file].scope, depth: 0, receiver: None, is_top_level: true }
    }

    /// Where some tokens of one file are. Its end is shown just after its last token.
    pub(super) fn locate(&self, tokens: std::ops::Range<usize>) -> Location {
        let file = &self.files[self.file_at(tokens.start)];
        let end = file.tokens.end - 1;
        let last = self.tokens.list[end.saturating_sub(1).max(file.tokens.start)].span.end as usize;
        let [first, last] = [tokens.start, tokens.end.max(tokens.start + 1) - 1]
            .map(|at| if at < end { self.tokens.list[at].span } else { Span::new(last, last) });
        file.source.locate(first.to(last))
    }

    /// What tools call something that a file declares.
    pub(super) fn full_name(&self, name: Name, token: usize) -> String {
        let file = &self.files[self.file_at(token)];
        let stem = std::path::Path::new(file.source.name()).file_stem().unwrap_or_default();
        match file.number {
            0 => self.spelling(name).to_owned(),
            _ => format!("{}.{}", stem.display(), self.spelling(name)),
        }
    }

    /// Binds what every file has before it runs: its imports and its functions.
    pub(super) fn hoist_files(&mut self) {
        for file in 0..self.files.len() {
            let File { scope, ref tokens, ref imports, .. } = self.files[file];
            let end = tokens.end;
            self.at = tokens.start;
            self.body.scope = scope;
            self.scopes.scopes[scope].progress = self.at;
            let mut imports: Vec<Import> = imports.values().copied().collect();
            imports.sort_unstable_by_key(|import| import.alias);
            for Import { alias, file } in imports {
                let Kind::Name(name) = self.kind(alias) else { continue };
                let earlier =
                    self.scopes.local(scope, name).map(|id| self.scopes.bindings[id].meaning);
                if !matches!(earlier, Some(Meaning::File(same)) if same == file) {
                    self.bind(name, alias, alias, Meaning::File(file));
                }
            }
            self.hoist_functions(end);
        }
    }

    /// Parses a file's top level, unless that has been done.
    pub(super) fn file_statements(&mut self, file: usize) -> Parsed<()> {
        if std::mem::replace(&mut self.files[file].has_begun, true) {
            return Ok(());
        }
        self.at = self.files[file].tokens.start;
        self.body.scope = self.files[file].scope;
        self.hoisted_statements(false)?;
        self.expect(Kind::End, "a statement")
    }

    #[inline]
    pub(super) fn is_import(&self, at: usize) -> bool {
        self.files.len() > 1 && self.files[self.file_at(at)].imports.contains_key(&at)
    }

    pub(super) fn import_statement(&mut self) -> Parsed<()> {
        let Import { alias, file } = self.files[self.file_at(self.at)].imports[&self.at];
        let scope = self.body.scope;
        self.file_statements(file)?;
        self.body.scope = scope;
        self.at = alias + 1;
        self.end_of_statement()
    }

    /// The file and the name of the struct, if `b.Name` begins here.
    #[inline]
    pub(super) fn imported_struct(&self, at: usize) -> Option<(usize, Name)> {
        let (true, Kind::Name(alias), Kind::Dot, Kind::Name(name)) =
            (self.files.len() > 1, self.kind(at), self.kind(at + 1), self.kind(at + 2))
        else {
            return None;
        };
        let import = self.files[self.file_at(at)].aliases.get(&alias)?;
        (import.alias < at && self.files[import.file].structs.contains(&name))
            .then_some((import.file, name))
    }

    /// What follows the name of an imported file: a dot, and one of its outermost names.
    pub(super) fn imported_binding(&mut self, file: usize) -> Parsed<Option<BindingId>> {
        self.expect(Kind::Dot, "'.' and a name from the imported file")?;
        let token = self.at;
        let name = self.name()?;
        self.refuse_private(name, token);
        let block = self.outermost_block(file);
        if !self.files[file].has_begun {
            self.scan_ahead(block);
        }
        let is_own =
            |&id: &BindingId| !matches!(self.scopes.bindings[id].meaning, Meaning::File(_));
        let found = self.scopes.local(block.scope, name).filter(is_own);
        if found.is_none() {
            let text = self.spelling(name);
            let bindings = self.scopes.scopes[block.scope].bindings.iter().filter(|id| is_own(id));
            let names = bindings.map(|&id| self.scopes.bindings[id].name);
            let names = names.chain(self.files[file].structs.iter().copied());
            let nearest = nearest_name(text, names.map(|name| self.spelling(name)));
            let help = nearest.filter(|&it| it != text).map(|it| format!("did you mean '{it}'?"));
            let message = format!("Undefined name '{text}' in {}", self.files[file].source.name());
            self.report(Problem { help, ..Problem::at(token, message) });
        }
        Ok(found)
    }

    pub(super) fn refuse_private(&mut self, name: Name, token: usize) {
        let text = self.spelling(name);
        if text.starts_with('_') {
            let problem = Problem::at(token, format!("The name '{text}' is private to its file"));
            self.report(problem.help("only names that do not begin with `_` are imported"));
        }
    }
}
