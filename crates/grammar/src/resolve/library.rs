//! The files that a grammar is made from, and which rule a name means in it.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use seaway_source::{Diagnostic, Location, SourceFile, Span, nearest_name};

use crate::syntax::{Declaration, File, Package, Parsed, parse_file};

/// How long a chain of parents and roles may be.
const MAX_ANCESTORS: usize = 250;

/// Finds the file of a module, by the module's name.
pub type Loader<'a> = dyn FnMut(&str) -> Option<SourceFile<'static>> + 'a;

/// A grammar's file, and those of the modules that its names lead to.
#[derive(Default)]
pub struct Library {
    files: Vec<(SourceFile<'static>, File)>,
    /// The modules that have been looked for.
    modules: FxHashSet<String>,
    /// The packages in order, by the hash of each name that they answer to.
    packages: FxHashMap<u64, Vec<PackageId>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PackageId {
    pub file: usize,
    index: usize,
}

/// A declaration, and the file that it is in.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    pub file: usize,
    pub declaration: &'a Declaration,
}

/// The rules of a grammar, its own and inherited.
#[derive(Default)]
pub struct Methods<'a> {
    pub by_name: FxHashMap<&'a str, Declared<'a>>,
    /// Each proto's candidates, the most derived first.
    pub candidates: FxHashMap<&'a str, Vec<Declared<'a>>>,
}

impl Library {
    /// A library of one file that declares nothing.
    pub fn of_pattern(source: SourceFile<'static>) -> Self {
        Self { files: vec![(source, File::default())], ..Self::default() }
    }

    /// Reads a file, and then the modules that may hold the packages it names.
    pub fn load(source: SourceFile<'static>, loader: &mut Loader) -> Parsed<Self> {
        let mut library = Self::default();
        library.add(source)?;
        let mut next = 0;
        while let Some((_, file)) = library.files.get(next) {
            let mut imports = file.imports.clone().into_iter();
            for name in file.named_packages() {
                // `A::B::C` may also be declared inside `A::B`.
                let outer = name.rsplit_once("::").map(|(outer, _)| outer.to_owned());
                let mut modules = std::iter::once(name.clone()).chain(&mut imports).chain(outer);
                while library.find(&name, next, None).is_none()
                    && let Some(module) = modules.next()
                {
                    library.load_module(&module, loader)?;
                }
            }
            next += 1;
        }
        Ok(library)
    }

    fn load_module(&mut self, name: &str, loader: &mut Loader) -> Parsed<()> {
        if !self.modules.insert(name.to_owned()) {
            return Ok(());
        }
        let is_new =
            |source: &SourceFile| self.files.iter().all(|(f, _)| f.text() != source.text());
        loader(name).filter(is_new).map_or(Ok(()), |source| self.add(source))
    }

    fn add(&mut self, source: SourceFile<'static>) -> Parsed<()> {
        let (file, parsed) = (self.files.len(), parse_file(&source)?);
        for (index, Package { full_name, .. }) in parsed.packages.iter().enumerate() {
            let inner = full_name.match_indices("::").map(|(at, _)| &full_name[at + 2..]);
            for name in inner.chain([full_name.as_str()]) {
                let namesakes = self.packages.entry(FxBuildHasher.hash_one(name)).or_default();
                namesakes.push(PackageId { file, index });
            }
        }
        self.files.push((source, parsed));
        Ok(())
    }

    pub fn source(&self, file: usize) -> &SourceFile<'static> {
        &self.files[file].0
    }

    pub fn declared_in(&self, file: usize) -> &File {
        &self.files[file].1
    }

    pub fn locate(&self, file: usize, span: Span) -> Location {
        self.source(file).locate(span)
    }

    pub fn package(&self, id: PackageId) -> &Package {
        &self.files[id.file].1.packages[id.index]
    }

    /// The grammar of this name in the first file, or else the last one there.
    pub fn grammar(&self, name: Option<&str>) -> Parsed<PackageId> {
        let grammars = || self.packages_of(0).filter(|&id| !self.package(id).is_role);
        let is_wanted = |&id: &PackageId| name.is_none_or(|name| self.is_named(id, name));
        grammars().rfind(is_wanted).ok_or_else(|| {
            let file = self.source(0).name();
            let Some(name) = name else {
                return Diagnostic::error(format!("{file} declares no grammar"));
            };
            let known: Vec<_> = grammars().map(|id| self.package(id).name.as_str()).collect();
            Diagnostic::error(format!("{file} declares no grammar `{name}`"))
                .with_help(format!("it declares: {}", known.join(", ")))
        })
    }

    /// The package that a name means in a file: one of its own, or else one of another file's.
    pub fn find(&self, name: &str, file: usize, except: Option<PackageId>) -> Option<PackageId> {
        let namesakes = self.packages.get(&FxBuildHasher.hash_one(name))?;
        let from = |file| &namesakes[namesakes.partition_point(|id| id.file < file)..];
        let mut packages =
            from(file).iter().take_while(|id| id.file == file).chain(from(1)).copied();
        packages.find(|&id| self.is_named(id, name) && Some(id) != except)
    }

    /// A rule that a file declares with `my`.
    pub fn lexical_rule(&self, file: usize, name: &str) -> Option<Declared<'_>> {
        let declaration = self.files[file].1.lexical_rule(name)?;
        Some(Declared { file, declaration })
    }

    /// The one that is in scope at an offset of the file.
    pub fn rule_in_scope(&self, file: usize, name: &str, at: u32) -> Option<Declared<'_>> {
        let declaration = self.files[file].1.rule_in_scope(name, at)?;
        Some(Declared { file, declaration })
    }

    /// Every declaration of every file.
    pub fn declarations(&self) -> impl Iterator<Item = Declared<'_>> {
        self.files.iter().enumerate().flat_map(|(file, (_, parsed))| {
            parsed.declarations().map(move |declaration| Declared { file, declaration })
        })
    }

    pub fn methods(&self, grammar: PackageId) -> Parsed<Methods<'_>> {
        let (mut ancestors, mut methods) = (Vec::new(), Methods::default());
        self.visit_ancestors(grammar, &mut Vec::new(), &mut FxHashSet::default(), &mut ancestors)?;
        for &id in ancestors.iter().rev() {
            for declaration in &self.package(id).rules {
                let declared = Declared { file: id.file, declaration };
                if !methods.by_name.contains_key(declaration.name.as_str()) {
                    methods.by_name.insert(&declaration.name, declared);
                    if let Some(proto) = &declaration.proto {
                        methods.candidates.entry(proto).or_default().push(declared);
                    }
                }
            }
        }
        Ok(methods)
    }

    /// Lists a package after all that it overrides.
    fn visit_ancestors(
        &self,
        id: PackageId,
        path: &mut Vec<PackageId>,
        seen: &mut FxHashSet<PackageId>,
        listed: &mut Vec<PackageId>,
    ) -> Parsed<()> {
        let package = self.package(id);
        path.push(id);
        for (name, span) in package.roles.iter().chain(&package.parents).rev() {
            let error = |message| Diagnostic::error(message).at(self.locate(id.file, *span));
            let Some(base) = self.find(name, id.file, Some(id)) else {
                let others = self.packages_of(id.file).filter(|&other| other != id);
                let names = others.map(|id| self.package(id).name.as_str());
                let help = match nearest_name(name, names.filter(|&known| known != name)) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None => "if it is in another tree, name that tree's `lib` with `-I`".to_owned(),
                };
                return Err(
                    error(format!("cannot find the grammar or role `{name}`")).with_help(help)
                );
            };
            if path.contains(&base) {
                return Err(error(format!("`{name}` inherits from itself")));
            } else if path.len() > MAX_ANCESTORS {
                return Err(error(format!("a grammar has at most {MAX_ANCESTORS} ancestors")));
            } else if seen.insert(base) {
                self.visit_ancestors(base, path, seen, listed)?;
            }
        }
        listed.extend(path.pop());
        Ok(())
    }

    fn packages_of(&self, file: usize) -> impl DoubleEndedIterator<Item = PackageId> + use<> {
        (0..self.files[file].1.packages.len()).map(move |index| PackageId { file, index })
    }

    fn is_named(&self, id: PackageId, name: &str) -> bool {
        let outer = self.package(id).full_name.strip_suffix(name);
        outer.is_some_and(|outer| outer.is_empty() || outer.ends_with("::"))
    }
}
