//! Reads the module-level statements, and gathers their declarations into symbols.

use std::sync::OnceLock;

use seaway_source::{Diagnostic, Span};
use smallvec::SmallVec;

use super::{Declarator, TokenKind, Tokens, VariableHead, starts_variable};
use crate::Result;
use crate::model::{
    Declaration, Form, Function, Item, ItemKind, Kind, Linkage, Outline, Symbol, Variable,
    architecture_rank,
};
use crate::text::Text;

/// How many bytes of names the `name<N>` at module level may stand for in all.
const MAX_RANGE_BYTES: usize = 1 << 20;

pub(crate) fn outline(text: &Text) -> Result<Outline> {
    let tokens = Tokens::new(text, text.content());
    let mut parser = Parser { text, tokens, outline: Outline::default(), range_bytes: 0 };
    parser.item(Parser::version)?;
    if parser.tokens.spelling() != b".target" {
        return Err(parser.tokens.unexpected("`.target`"));
    }
    while !parser.tokens.at(TokenKind::End) {
        parser.item(Parser::statement)?;
    }
    Ok(parser.outline)
}

struct Parser<'a> {
    text: &'a Text,
    tokens: Tokens<'a>,
    outline: Outline,
    range_bytes: usize,
}

impl Parser<'_> {
    fn item(&mut self, rule: fn(&mut Self) -> Result<ItemKind>) -> Result<()> {
        let first = self.tokens.next.span;
        let kind = rule(self)?;
        let span = self.tokens.since(first);
        if let ItemKind::Declarations(range) = &kind {
            self.outline.declarations[range.clone()].iter_mut().for_each(|it| it.span = span);
        }
        self.outline.items.push(Item { span, kind });
        Ok(())
    }

    fn statement(&mut self) -> Result<ItemKind> {
        match self.tokens.spelling() {
            b".target" => self.target(),
            b".address_size" => self.address_size(),
            b".file" => self.file(),
            b".section" => self.section(),
            b".pragma" => self.pragma().map(|()| ItemKind::Pragma),
            b".alias" | b".entry" | b".func" => self.declarations(),
            word if starts_variable(word) => self.declarations(),
            b".loc" | b";" => {
                self.tokens.advance();
                while self.tokens.take(TokenKind::Number).is_some() {}
                Ok(ItemKind::Inert)
            }
            _ => Err(self.misplaced()),
        }
    }

    fn misplaced(&self) -> Diagnostic {
        let here = self.tokens.next.span;
        let error = match self.tokens.spelling() {
            b".version" => {
                let error = self.text.error(here, "a module has only one `.version`");
                return error.with_help("join modules with `seaway ptx link`");
            }
            b"}" => self.text.error(here, "this `}` closes nothing"),
            _ => self.tokens.unexpected("a module-level directive"),
        };
        if &self.text[self.tokens.previous] != b"}" {
            return error;
        }
        error.with_note("the last block ends here", self.text.locate(self.tokens.previous))
    }

    fn version(&mut self) -> Result<ItemKind> {
        if self.tokens.spelling() != b".version" {
            return Err(self.tokens.unexpected("`.version`, which starts a PTX module"));
        }
        self.tokens.advance();
        let parts = self.text.word(self.tokens.next.span).split_once('.');
        let version = parts.and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
        self.outline.header.version =
            version.ok_or_else(|| self.tokens.unexpected("a version such as `8.0`"))?;
        self.tokens.advance();
        Ok(ItemKind::Header)
    }

    /// A module may raise its target part of the way through; the header holds the highest.
    fn target(&mut self) -> Result<ItemKind> {
        let first = self.tokens.advance().span;
        let header = &mut self.outline.header;
        loop {
            let word = self.text.word(self.tokens.expect(TokenKind::Name, "a target")?);
            match architecture_rank(word) {
                None => header.options.push(word.to_owned()),
                rank if rank > architecture_rank(&header.architecture) => {
                    header.architecture = word.to_owned();
                }
                Some(_) => {}
            }
            if !self.tokens.eat(b',') {
                break;
            }
        }
        header.target_span = self.tokens.since(first);
        if header.architecture.is_empty() {
            let message = "`.target` names no architecture such as `sm_80`";
            return Err(self.text.error(header.target_span, message));
        }
        Ok(ItemKind::Header)
    }

    fn address_size(&mut self) -> Result<ItemKind> {
        let first = self.tokens.advance().span;
        let bits = match self.tokens.spelling() {
            b"32" => 32,
            b"64" => 64,
            _ => return Err(self.tokens.unexpected("32 or 64")),
        };
        self.tokens.advance();
        self.outline.header.stated_address_size = Some((bits, self.tokens.since(first)));
        Ok(ItemKind::Header)
    }

    fn file(&mut self) -> Result<ItemKind> {
        self.tokens.advance();
        let number = self.tokens.integer("a file number")?;
        let path = self.tokens.expect(TokenKind::String, "a file name in quotes")?;
        // Some versions of LLVM give the folder and the name apart.
        self.tokens.take(TokenKind::String);
        while self.tokens.eat(b',') {
            self.tokens.expect(TokenKind::Number, "a number")?;
        }
        Ok(ItemKind::File { number, description: self.tokens.since(path) })
    }

    fn section(&mut self) -> Result<ItemKind> {
        self.tokens.advance();
        let name = self.tokens.expect(TokenKind::Directive, "a section name")?;
        Ok(ItemKind::Section { name, body: self.tokens.block()? })
    }

    fn pragma(&mut self) -> Result<()> {
        self.tokens.advance();
        loop {
            self.tokens.expect(TokenKind::String, "a string")?;
            if !self.tokens.eat(b',') {
                return self.tokens.require(b';').map(drop);
            }
        }
    }

    fn declarations(&mut self) -> Result<ItemKind> {
        let start = self.outline.declarations.len();
        let first = self.tokens.next.span;
        let mut linkage = Linkage::Unstated;
        while let Some(stated) = Linkage::from_directive(self.tokens.spelling()) {
            linkage = stated;
            self.tokens.advance();
        }
        match self.tokens.spelling() {
            b".entry" => self.function(first, linkage, Kind::Kernel)?,
            b".func" => self.function(first, linkage, Kind::Function)?,
            b".alias" => self.alias()?,
            _ => self.variables(first, linkage)?,
        }
        Ok(ItemKind::Declarations(start..self.outline.declarations.len()))
    }

    fn function(&mut self, first: Span, linkage: Linkage, kind: Kind) -> Result<()> {
        self.tokens.advance();
        while self.tokens.take(TokenKind::Directive).is_some() {
            if &self.text[self.tokens.previous] == b".attribute" {
                self.tokens.group(b'(', b')')?;
            }
        }
        let returns = self.tokens.group(b'(', b')')?;
        let name = self.tokens.expect(TokenKind::Name, "a name")?;
        let parameters = self.tokens.group(b'(', b')')?;

        // A `.func` repeats `.noreturn` and its like in a prototype; a kernel's tuning stays out.
        let mut signature = self.tokens.since(first);
        let mut in_signature = kind == Kind::Function;
        while self.tokens.at(TokenKind::Directive) && !starts_item(self.tokens.spelling()) {
            if self.tokens.spelling() == b".pragma" {
                in_signature = false;
                self.pragma()?;
                continue;
            }
            self.tokens.advance();
            self.tokens.group(b'(', b')')?;
            while self.tokens.take(TokenKind::Number).is_some() || self.tokens.eat(b',') {}
            if in_signature {
                signature = self.tokens.since(first);
            }
        }

        let body = if self.tokens.next.is(b'{') { Some(self.tokens.block()?) } else { None };
        if body.is_none() && !self.tokens.eat(b';') && !self.may_omit_semicolon(linkage) {
            return Err(self.tokens.unexpected("a body or `;`"));
        }
        let form = Form::Function(Function { returns, parameters, signature, body });
        self.declare(self.text.word(name), kind, name, linkage, form)
    }

    /// PTX 2 compilers end a prototype with nothing, but only an `.extern` one can end a module.
    fn may_omit_semicolon(&self, linkage: Linkage) -> bool {
        let is_old_extern = linkage == Linkage::Extern && self.outline.header.version.0 < 3;
        starts_item(self.tokens.spelling()) || self.tokens.at(TokenKind::End) && is_old_extern
    }

    fn alias(&mut self) -> Result<()> {
        self.tokens.advance();
        let name = self.tokens.expect(TokenKind::Name, "a name")?;
        self.tokens.require(b',')?;
        let target = self.tokens.expect(TokenKind::Name, "a name")?;
        self.tokens.require(b';')?;
        let form = Form::Alias { target };
        self.declare(self.text.word(name), Kind::Function, name, Linkage::Unstated, form)
    }

    fn variables(&mut self, first: Span, linkage: Linkage) -> Result<()> {
        let head = VariableHead::parse(&mut self.tokens, first)?;
        loop {
            let declarator = Declarator::parse(&mut self.tokens)?;
            let form = Form::Variable(Variable { head, declarator });
            let word = self.text.word(declarator.name);
            if declarator.range.is_none() {
                self.declare(word, Kind::Variable, declarator.name, linkage, form.clone())?;
            }
            for number in 0..declarator.range.unwrap_or(0) {
                let name = format!("{word}{number}");
                self.range_bytes += name.len();
                if self.range_bytes > MAX_RANGE_BYTES {
                    let message =
                        "module-level ranges declare more than the limit of 1 MiB of names";
                    return Err(self.text.error(declarator.span, message));
                }
                self.declare(&name, Kind::Variable, declarator.name, linkage, form.clone())?;
            }
            if !self.tokens.eat(b',') {
                return self.tokens.require(b';').map(drop);
            }
        }
    }

    fn declare(
        &mut self,
        word: &str,
        kind: Kind,
        name: Span,
        linkage: Linkage,
        form: Form,
    ) -> Result<()> {
        let Outline { declarations, symbols, names, .. } = &mut self.outline;
        let id = names.find(word.as_bytes(), symbols).unwrap_or_else(|| {
            let (name, declarations, spellings) = (word.into(), SmallVec::new(), OnceLock::new());
            names.add(
                Symbol { name, kind, linkage, declarations, definition: None, spellings },
                symbols,
            )
        });
        let symbol = &mut symbols[id.index()];
        let declaration = Declaration { symbol: id, span: name, name, linkage, form };
        let clash = |message: String, earlier: u32| {
            let earlier = self.text.locate(declarations[earlier as usize].name);
            Err(self.text.error(name, message).with_note("the first is here", earlier))
        };
        if symbol.kind != kind {
            let (was, is) = (symbol.kind.noun(), kind.noun());
            return clash(format!("`{word}` is both a {was} and a {is}"), symbol.declarations[0]);
        }
        let index = declarations.len() as u32;
        if declaration.is_definition() {
            if let Some(earlier) = symbol.definition.replace(index) {
                return clash(format!("`{word}` is defined twice"), earlier);
            }
            if linkage != Linkage::Unstated {
                symbol.linkage = linkage;
            }
        }
        if symbol.linkage == Linkage::Unstated {
            symbol.linkage = linkage;
        }
        symbol.declarations.push(index);
        declarations.push(declaration);
        Ok(())
    }
}

/// Whether a directive starts the next statement, and so is no part of a function's heading.
fn starts_item(word: &[u8]) -> bool {
    matches!(word, b".entry" | b".func" | b".alias" | b".file" | b".section" | b".target")
        || starts_variable(word)
}
