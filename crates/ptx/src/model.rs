//! The outline of a module: its header, its statements and the symbols that they declare.

use std::ops::{Index, Range};
use std::sync::OnceLock;

use seaway_source::Span;
use smallvec::SmallVec;

use crate::Result;
use crate::names::NameTable;
use crate::syntax::{self, Declarator, Tokens, VariableHead};
use crate::text::Text;

/// A PTX module: its text, and where each part of it lies.
#[derive(Clone, Debug)]
pub struct Module {
    pub(crate) text: Text,
    pub(crate) outline: Outline,
}

impl Module {
    /// Reads a module. `name` is what messages call it.
    pub fn parse(name: impl Into<String>, bytes: Vec<u8>) -> Result<Self> {
        let text = Text::new(name.into(), bytes)?;
        Ok(Self { outline: syntax::outline(&text)?, text })
    }

    /// What messages call the module.
    pub fn name(&self) -> &str {
        &self.text.name
    }

    /// The input, byte for byte.
    pub fn bytes(&self) -> &[u8] {
        &self.text.bytes
    }

    /// The version, target and address size.
    pub fn header(&self) -> &Header {
        &self.outline.header
    }

    /// Every module-level name, in the order of first declaration.
    pub fn symbols(&self) -> impl ExactSizeIterator<Item = SymbolId> + use<> {
        (0..self.outline.symbols.len() as u32).map(SymbolId)
    }

    /// The symbol with exactly this name.
    pub fn find(&self, name: impl AsRef<[u8]>) -> Option<SymbolId> {
        self.outline.names.find(name.as_ref(), &self.outline.symbols)
    }

    /// A variable's state space, such as `.global`.
    pub fn space(&self, symbol: SymbolId) -> Option<&str> {
        self.principal(symbol).variable().map(|variable| self.text.word(variable.head.space))
    }

    /// The bytes that a variable occupies, or the bytes of PTX in a function's definition.
    pub fn size(&self, symbol: SymbolId) -> Option<u64> {
        let declaration = self.principal(symbol);
        match &declaration.form {
            Form::Function(function) => {
                function.body.map(|_| declaration.span.range().len() as u64)
            }
            Form::Variable(variable) => variable.declarator.size(&variable.head, &self.text),
            Form::Alias { .. } => None,
        }
    }

    /// The function that an alias stands for.
    pub fn alias_of(&self, symbol: SymbolId) -> Option<SymbolId> {
        let Form::Alias { target } = self.principal(symbol).form else { return None };
        self.find(&self.text[target])
    }

    /// A symbol's definition, or else its first declaration.
    pub(crate) fn principal(&self, symbol: SymbolId) -> &Declaration {
        let symbol = &self[symbol];
        &self.outline.declarations[symbol.definition.unwrap_or(symbol.declarations[0]) as usize]
    }

    pub(crate) fn declarations(&self, symbol: SymbolId) -> impl Iterator<Item = &Declaration> {
        self[symbol].declarations.iter().map(|&index| &self.outline.declarations[index as usize])
    }

    pub(crate) fn tokens(&self, span: Span) -> Tokens<'_> {
        Tokens::new(&self.text, span)
    }
}

impl Index<SymbolId> for Module {
    type Output = Symbol;

    fn index(&self, symbol: SymbolId) -> &Symbol {
        &self.outline.symbols[symbol.index()]
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Outline {
    pub header: Header,
    pub items: Vec<Item>,
    pub declarations: Vec<Declaration>,
    pub symbols: Vec<Symbol>,
    pub names: NameTable,
}

/// What `.version`, `.target` and `.address_size` say.
#[derive(Clone, Debug, Default)]
pub struct Header {
    /// The major and minor version of PTX.
    pub version: (u32, u32),
    /// The architecture, such as `sm_90a`.
    pub architecture: String,
    /// The other words of `.target`, such as `debug`.
    pub options: Vec<String>,
    pub(crate) target_span: Span,
    /// The width of an address and where it is stated, if it is.
    pub(crate) stated_address_size: Option<(u32, Span)>,
}

impl Header {
    /// The width of an address in bits.
    pub fn address_size(&self) -> u32 {
        self.stated_address_size.map_or(32, |(bits, _)| bits)
    }
}

/// The place of a suffix `f` in an [`architecture_rank`].
pub(crate) const FAMILY_FEATURES: u8 = 1;

/// Orders architectures by number, and then by how much they allow: `sm_100`, `sm_100f`, `sm_100a`.
pub(crate) fn architecture_rank(word: &str) -> Option<(u32, u8)> {
    let rest = word.strip_prefix("sm_").or_else(|| word.strip_prefix("compute_"))?;
    let number = rest.trim_end_matches(char::is_alphabetic);
    let features = match &rest[number.len()..] {
        "" => 0,
        "f" => FAMILY_FEATURES,
        _ => 2,
    };
    Some((number.parse().ok()?, features))
}

/// One module-level statement.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub span: Span,
    pub kind: ItemKind,
}

#[derive(Clone, Debug)]
pub(crate) enum ItemKind {
    /// `.version`, `.target` or `.address_size`.
    Header,
    Pragma,
    /// `.file`: its number, and the path, time and size after that.
    File {
        number: u64,
        description: Span,
    },
    Section {
        name: Span,
        body: Span,
    },
    /// Indices into [`Outline::declarations`]: one, or several for `.global .u32 a, b;`.
    Declarations(Range<usize>),
    /// A `.loc` or `;` outside any function, which means nothing.
    Inert,
}

/// One prototype, definition or alias of one symbol.
#[derive(Clone, Debug)]
pub(crate) struct Declaration {
    pub symbol: SymbolId,
    /// The whole statement, which the variables of one list share.
    pub span: Span,
    pub name: Span,
    pub linkage: Linkage,
    pub form: Form,
}

impl Declaration {
    pub fn variable(&self) -> Option<&Variable> {
        if let Form::Variable(variable) = &self.form { Some(variable) } else { None }
    }

    pub fn function(&self) -> Option<&Function> {
        if let Form::Function(function) = &self.form { Some(function) } else { None }
    }

    /// Whether this is one of the names of `name<N>`, which has no token of its own.
    pub fn is_in_range(&self) -> bool {
        self.variable().is_some_and(|variable| variable.declarator.range.is_some())
    }

    pub fn is_definition(&self) -> bool {
        match &self.form {
            Form::Function(function) => function.body.is_some(),
            Form::Variable(_) => self.linkage != Linkage::Extern,
            Form::Alias { .. } => true,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Form {
    Function(Function),
    Variable(Variable),
    Alias { target: Span },
}

/// The parts of a function. Each span includes its brackets.
#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub returns: Option<Span>,
    pub parameters: Option<Span>,
    /// As much of the function as a prototype repeats, without the `;`.
    pub signature: Span,
    pub body: Option<Span>,
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub head: VariableHead,
    pub declarator: Declarator,
}

/// Names a [`Symbol`] of one module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SymbolId(pub(crate) u32);

impl SymbolId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A module-level name.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// The name as PTX spells it.
    pub name: Box<str>,
    /// What it names.
    pub kind: Kind,
    /// The definition's linkage where it states one, else that of a declaration.
    pub linkage: Linkage,
    pub(crate) declarations: SmallVec<[u32; 2]>,
    pub(crate) definition: Option<u32>,
    /// The demangled forms of the name, once a lookup has needed them.
    pub(crate) spellings: OnceLock<Box<[String]>>,
}

impl Symbol {
    /// Whether the module defines the symbol, and does not only declare it.
    pub fn is_defined(&self) -> bool {
        self.definition.is_some()
    }

    /// Whether other modules can name the symbol.
    pub fn is_public(&self) -> bool {
        self.kind == Kind::Kernel || self.linkage != Linkage::Unstated
    }
}

/// What a symbol names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An `.entry`.
    Kernel,
    /// A `.func`.
    Function,
    /// A variable in any state space.
    Variable,
}

impl Kind {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Kernel => "kernel",
            Self::Function => "function",
            Self::Variable => "variable",
        }
    }
}

/// The linking directive of a declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// None: private, unless the symbol is a kernel.
    Unstated,
    /// `.visible`.
    Visible,
    /// `.weak`.
    Weak,
    /// `.common`.
    Common,
    /// `.extern`.
    Extern,
}

impl Linkage {
    pub(crate) fn from_directive(directive: &[u8]) -> Option<Self> {
        match directive {
            b".visible" => Some(Self::Visible),
            b".weak" => Some(Self::Weak),
            b".common" => Some(Self::Common),
            b".extern" => Some(Self::Extern),
            _ => None,
        }
    }
}
