//! Finds the tokens of each input that must change: private names, labels, alignments and file
//! numbers.

use rustc_hash::{FxHashMap, FxHashSet};
use seaway_source::Span;

use super::resolve::{Names, Owner, has_link_suffix};
use crate::Result;
use crate::extract::STRING_SECTION;
use crate::model::{Declaration, ItemKind, Module, SymbolId};
use crate::scope::Scope;
use crate::walk::{Event, LabelRange};
use crate::write::Edit;

/// What the layout needs to know about the inputs.
#[derive(Default)]
pub struct Relocations<'a> {
    /// For each input, its edits in the order of its text.
    pub edits: Vec<Vec<Edit<'a>>>,
    /// What follows the number in each `.file` of the output, from number 1. A `.loc` whose file
    /// its input never gave gets a number with none.
    pub files: Vec<Option<&'a [u8]>>,
    /// The symbols that something in the output names.
    pub used: FxHashSet<Owner>,
    /// The symbols that each variable's initializer names.
    pub initializers: FxHashMap<Owner, Vec<Owner>>,
}

pub fn relocate<'a>(modules: &[&'a Module], names: &mut Names<'a>) -> Result<Relocations<'a>> {
    let mut surveys = Vec::new();
    for (input, &module) in modules.iter().enumerate() {
        surveys.push(Survey::of(input, module, names)?);
    }
    for (input, &module) in modules.iter().enumerate() {
        names.settle_private(input, module);
    }
    let mut relocator = Relocator {
        names,
        out: Relocations::default(),
        file_numbers: FxHashMap::default(),
        string_labels: FxHashSet::default(),
    };
    for survey in &surveys {
        let mut edits = Vec::new();
        relocator.symbols(survey, &mut edits);
        relocator.alignments(survey, &mut edits);
        relocator.labels(survey, &mut edits);
        relocator.files(survey, &mut edits);
        relocator.strings(survey, &mut edits);
        edits.sort_by_key(|edit| edit.span);
        relocator.out.edits.push(edits);
    }
    Ok(relocator.out)
}

/// The tokens that may have to change, in the parts of one input that reach the output.
struct Survey<'a> {
    input: usize,
    module: &'a Module,
    /// The user (none for a section), the symbol used, and the token.
    uses: Vec<(Option<SymbolId>, SymbolId, Span)>,
    files: Vec<(u64, Span)>,
    /// Each label that a function names before it declares it, with that function.
    forward_labels: Vec<(&'a Declaration, &'a str)>,
    /// The labels that the string sections declare, and the tokens that name them.
    string_labels: FxHashMap<&'a str, Vec<Span>>,
    /// The bodies of the string sections.
    strings: Vec<Span>,
    section_bases: Vec<Span>,
}

impl<'a> Survey<'a> {
    fn of(input: usize, module: &'a Module, names: &mut Names<'a>) -> Result<Self> {
        let mut survey = Self {
            input,
            module,
            uses: Vec::new(),
            files: Vec::new(),
            forward_labels: Vec::new(),
            string_labels: FxHashMap::default(),
            strings: Vec::new(),
            section_bases: Vec::new(),
        };
        for item in &module.outline.items {
            match item.kind {
                ItemKind::Section { name, body } if &module.text[name] == STRING_SECTION => {
                    survey.string_section(body, names)?;
                }
                _ => {}
            }
        }
        for symbol in module.symbols() {
            let owner = Owner { input, symbol };
            if names.provider(module, owner) == owner {
                survey.declaration(module.principal(symbol), names)?;
            }
        }
        Ok(survey)
    }

    fn string_section(&mut self, body: Span, names: &mut Names<'a>) -> Result<()> {
        let module = self.module;
        self.strings.push(body);
        let mut others = Vec::new();
        module.walk_section(body, |event, _| match event {
            Event::Label(span) => {
                names.reserve(module.text.word(span));
                self.string_labels.entry(module.text.word(span)).or_default().push(span);
            }
            Event::Other(span) => others.push(span),
            Event::Use(symbol, span) => self.uses.push((None, symbol, span)),
            _ => {}
        })?;
        for span in others {
            self.string_labels.entry(module.text.word(span)).and_modify(|all| all.push(span));
        }
        Ok(())
    }

    fn declaration(&mut self, declaration: &'a Declaration, names: &mut Names<'a>) -> Result<()> {
        let module = self.module;
        let mut undeclared = FxHashSet::default();
        let mut ranges = Scope::default();
        module.walk(declaration, |event, scope| match event {
            Event::Use(symbol, span) => self.uses.push((Some(declaration.symbol), symbol, span)),
            Event::File(number, span) => self.files.push((number, span)),
            Event::FunctionName(span) if module.text[span].starts_with(b".") => {
                self.section_bases.push(span);
            }
            Event::FunctionName(span) => {
                self.string_labels.entry(module.text.word(span)).and_modify(|all| all.push(span));
            }
            Event::Label(span) | Event::Other(span) => {
                let word = module.text.word(span);
                if has_link_suffix(word) {
                    names.reserve(word);
                }
                if matches!(event, Event::Label(_)) {
                    if undeclared.remove(word) || ranges.hides(word.as_bytes()) {
                        self.forward_labels.push((declaration, word));
                    }
                } else if !scope.hides(word.as_bytes()) {
                    undeclared.insert(word);
                }
            }
            Event::Labels(range) => ranges.declare(&module.text[range.stem], Some(range.count)),
            Event::Statement(..) => {}
        })
    }
}

struct Relocator<'a, 'n> {
    names: &'n mut Names<'a>,
    out: Relocations<'a>,
    /// The number in the output of each file, so that one that several inputs name stands once.
    file_numbers: FxHashMap<&'a [u8], usize>,
    string_labels: FxHashSet<&'a str>,
}

impl<'a> Relocator<'a, '_> {
    fn symbols(&mut self, survey: &Survey<'a>, edits: &mut Vec<Edit<'a>>) {
        let Survey { input, module, .. } = *survey;
        let mut rename = |symbol, span| {
            let new = self.names.new_name(input, symbol);
            edits.extend(new.map(|new| Edit::new(span, new.to_owned())));
        };
        for declaration in module.outline.declarations.iter().filter(|it| !it.is_in_range()) {
            rename(declaration.symbol, declaration.name);
        }
        for &(user, symbol, span) in &survey.uses {
            rename(symbol, span);
            let provider = self.names.provider(module, Owner { input, symbol });
            self.out.used.insert(provider);
            if let Some(symbol) = user.filter(|&it| module.principal(it).variable().is_some()) {
                self.out.initializers.entry(Owner { input, symbol }).or_default().push(provider);
            }
        }
    }

    /// A variable is as aligned as any input takes it to be.
    fn alignments(&self, survey: &Survey<'a>, edits: &mut Vec<Edit<'a>>) {
        let Survey { input, module, .. } = *survey;
        // The variables of one statement share its `.align`.
        let mut raised = FxHashMap::default();
        for symbol in module.symbols() {
            let wanted = self.names.alignment(Owner { input, symbol });
            if let Some(variable) = module.principal(symbol).variable()
                && wanted > variable.head.actual_alignment()
            {
                let most = raised.entry(variable.head.alignment_place).or_insert(wanted);
                *most = wanted.max(*most);
            }
        }
        for (place, alignment) in raised {
            let directive = if place.range().is_empty() { " .align " } else { "" };
            edits.push(Edit::new(place, format!("{directive}{alignment}")));
        }
    }

    /// ptxas binds a forward branch to a module-level name if there is one, so such a label yields.
    fn labels(&mut self, survey: &Survey<'a>, edits: &mut Vec<Edit<'a>>) {
        let Survey { input, module, .. } = *survey;
        let mut new_names: FxHashMap<&str, String> = FxHashMap::default();
        for labels in survey.forward_labels.chunk_by(|a, b| a.0.symbol == b.0.symbol) {
            let words = labels.iter().map(|&(_, word)| word);
            let captured: FxHashSet<_> = words.filter(|word| self.names.is_symbol(word)).collect();
            if captured.is_empty() {
                continue;
            }
            let mut new_name = |word: &str| match captured.get(word) {
                Some(&word) => {
                    new_names.entry(word).or_insert_with(|| self.names.fresh(word, input)).clone()
                }
                None => word.to_owned(),
            };
            // The survey has already walked this function without an error.
            let _ = module.walk(labels[0].0, |event, _| match event {
                Event::Label(span) | Event::Other(span)
                    if captured.contains(module.text.word(span)) =>
                {
                    edits.push(Edit::new(span, new_name(module.text.word(span))));
                }
                // A range that names more labels than its function has bytes is ptxas's to refuse.
                Event::Labels(LabelRange { span, stem, count })
                    if count <= labels[0].0.span.range().len() as u64 =>
                {
                    let stem = module.text.word(stem);
                    let members = || (0..count).map(|number| format!("{stem}{number}"));
                    if members().any(|word| captured.contains(&*word)) {
                        let list: Vec<_> = members().map(|word| new_name(&word)).collect();
                        edits.push(Edit::new(span, list.join(", ")));
                    }
                }
                _ => {}
            });
        }
    }

    fn files(&mut self, survey: &Survey<'a>, edits: &mut Vec<Edit<'a>>) {
        let files = &mut self.out.files;
        let mut add = |description| {
            files.push(description);
            files.len()
        };
        let mut numbers = FxHashMap::default();
        for item in &survey.module.outline.items {
            if let ItemKind::File { number, description } = item.kind {
                let description = &survey.module.text[description];
                let new = self.file_numbers.entry(description);
                numbers.insert(number, *new.or_insert_with(|| add(Some(description))));
            }
        }
        for &(old, span) in &survey.files {
            let new = *numbers.entry(old).or_insert_with(|| add(None));
            if new as u64 != old {
                edits.push(Edit::new(span, new.to_string()));
            }
        }
    }

    fn strings(&mut self, survey: &Survey<'a>, edits: &mut Vec<Edit<'a>>) {
        let mut labels: Vec<_> = survey.string_labels.iter().collect();
        labels.sort_by_key(|(_, spans)| spans[0]);
        for (&label, spans) in labels {
            if self.names.is_symbol(label) || !self.string_labels.insert(label) {
                let new = self.names.fresh(label, survey.input);
                edits.extend(spans.iter().map(|&span| Edit::new(span, new.clone())));
            }
        }
        // `.debug_str+N` counts from the start of this input's strings, which needs a label now.
        if let Some(body) = survey.strings.first().filter(|_| !survey.section_bases.is_empty()) {
            let base = self.names.fresh("$L__debug_str", survey.input);
            let brace = Span { start: body.start, end: body.start + 1 };
            edits.push(Edit::new(brace, format!("{{\n{base}:")));
            edits.extend(survey.section_bases.iter().map(|&span| Edit::new(span, base.clone())));
        }
    }
}
