//! The files of a program: finding those that it imports, and counting lines through all of them.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use seaway_source::{Diagnostic, Location, MAX_SOURCE_BYTES, SourceFile, Span};

use crate::lexer::{Vocabulary, lex};
use crate::token::{Bracket, Keyword, Kind, Tokens};

const MAX_FILES: usize = u16::MAX as usize;

/// A program's first file, and all that it imports.
pub struct Sources<'a> {
    files: Vec<SourceFile<'a>>,
    /// Those of the imported files.
    paths: Vec<PathBuf>,
    /// Each file's imports: where the statement starts, and the number of the file that it names.
    pub(crate) imports: Vec<Vec<(u32, usize)>>,
    /// The files' numbers, each after those that it imports.
    pub(crate) order: Vec<usize>,
}

/// An `import` statement.
struct Statement {
    span: Span,
    /// `a/b.smp`
    path: PathBuf,
}

/// A file whose imports are being followed.
struct Visit {
    file: usize,
    folder: PathBuf,
    statements: std::vec::IntoIter<Statement>,
}

impl<'a> Sources<'a> {
    /// Reads the imports, which lie beside the file that names them, or else in one of the folders.
    pub fn load(first: SourceFile<'a>, folders: &[PathBuf]) -> Result<Self, Diagnostic> {
        let mut sources =
            Self { files: Vec::new(), paths: Vec::new(), imports: Vec::new(), order: Vec::new() };
        let path = PathBuf::from(first.name());
        let mut open = vec![sources.add(first, &path)?];
        let mut known = FxHashMap::default();
        if open[0].statements.len() > 0 {
            known.extend(fs::canonicalize(path).map(|real| (real, 0)));
        }
        while let Some(visit) = open.last_mut() {
            let importer = visit.file;
            let Some(statement) = visit.statements.next() else {
                sources.order.push(importer);
                open.pop();
                continue;
            };
            let here = |error: Diagnostic| error.at(sources.files[importer].locate(statement.span));
            let (path, real) = find(&statement.path, &visit.folder, folders).map_err(here)?;
            let file = *known.entry(real).or_insert(sources.files.len());
            if let Some(start) = open.iter().position(|visit| visit.file == file) {
                let cycle = open[start..].iter().map(|visit| visit.file).chain([file]);
                let names: Vec<&str> = cycle.map(|file| sources.files[file].name()).collect();
                let message = format!("The imports form a cycle: {}", names.join(" -> "));
                let help = "move what the files share into one that imports none of them";
                return Err(here(Diagnostic::error(message).with_help(help)));
            }
            if file == MAX_FILES {
                return Err(here(Diagnostic::error("A program can have 65,535 files")));
            }
            if file == sources.files.len() {
                let bytes = fs::read(&path).map_err(|error| here(cannot_read(&path, &error)))?;
                let source = SourceFile::decode(path.display().to_string(), &bytes).into_owned();
                open.push(sources.add(source, &path)?);
                sources.paths.push(path);
            }
            sources.imports[importer].push((statement.span.start, file));
        }
        Ok(sources)
    }

    /// The files, with the first one first.
    pub fn files(&self) -> &[SourceFile<'a>] {
        &self.files
    }

    /// Where the imported files are.
    pub fn imported_paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// The place of a span in one of the files.
    pub fn locate(&self, (file, span): (usize, Span)) -> Location {
        self.files[file].locate(span)
    }

    pub(crate) fn into_files(self) -> Vec<SourceFile<'static>> {
        self.files.into_iter().map(SourceFile::into_owned).collect()
    }

    /// For each file, how many lines those before it have.
    pub(crate) fn lines_before(&self) -> Vec<u32> {
        let mut counts = vec![0];
        for (number, file) in self.files[..self.files.len() - 1].iter().enumerate() {
            counts.push(counts[number] + file.line_starts().len() as u32);
        }
        counts
    }

    fn add(&mut self, file: SourceFile<'a>, path: &Path) -> Result<Visit, Diagnostic> {
        if file.text().len() > MAX_SOURCE_BYTES {
            return Err(Diagnostic::error(format!("{} must be smaller than 2 GiB", file.name())));
        }
        let statements = import_statements(file.text()).into_iter();
        self.files.push(file);
        self.imports.push(Vec::new());
        let folder = path.parent().unwrap_or(path).to_owned();
        Ok(Visit { file: self.files.len() - 1, folder, statements })
    }
}

/// The path by which a file is found, and its real one.
fn find(file: &Path, beside: &Path, folders: &[PathBuf]) -> Result<(PathBuf, PathBuf), Diagnostic> {
    let folders = [beside].into_iter().chain(folders.iter().map(PathBuf::as_path));
    let paths: Vec<PathBuf> = folders.map(|folder| folder.join(file)).collect();
    for path in &paths {
        match fs::canonicalize(path) {
            Ok(real) => return Ok((path.clone(), real)),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
            Err(error) => return Err(cannot_read(path, &error)),
        }
    }
    let tried: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
    Err(Diagnostic::error(format!("Cannot find '{}' to import", file.display()))
        .with_help(format!("there is no {}; `-I` names a folder to look in", tried.join(" or "))))
}

fn cannot_read(path: &Path, error: &std::io::Error) -> Diagnostic {
    Diagnostic::error(format!("Cannot read {}: {error}", path.display()))
}

/// Those at a text's top level. If it defines a struct `import`, they declare variables.
fn import_statements(text: &str) -> Vec<Statement> {
    if memchr::memmem::find(text.as_bytes(), b"import").is_none() {
        return Vec::new();
    }
    let mut words = Vocabulary::default();
    let mut tokens = Tokens::default();
    lex(text, 1, &mut words, &mut tokens);
    let Some(import) = words.find("import").map(Kind::Name) else { return Vec::new() };
    let list = &tokens.list;
    if list
        .windows(2)
        .any(|it| [it[0].kind, it[1].kind] == [Kind::Keyword(Keyword::Struct), import])
    {
        return Vec::new();
    }
    let statement_at = |start: usize| {
        let mut path = PathBuf::new();
        for pair in list[start + 1..].chunks_exact(2) {
            let Kind::Name(name) = pair[0].kind else { break };
            path.push(tokens.names[name]);
            match pair[1].kind {
                Kind::Dot => {}
                Kind::Semicolon => {
                    let span = list[start].span.to(pair[0].span);
                    return Some(Statement { span, path: path.with_extension("smp") });
                }
                _ => break,
            }
        }
        None
    };
    let mut statements = Vec::new();
    let mut at = 0;
    while let Some(token) = list.get(at) {
        let previous = at.checked_sub(1).map_or(Kind::Semicolon, |before| list[before].kind);
        if token.kind == import && matches!(previous, Kind::Semicolon | Kind::Close(Bracket::Curly))
        {
            statements.extend(statement_at(at));
        }
        at = if let Kind::Open(_, partner) = token.kind { partner as usize } else { at + 1 };
    }
    statements
}
