//! Gives any bytes to each of Seaway's parsers and decoders, and what they accept to the stages
//! behind them. The test `fuzzed` of the crate `seaway` runs these on the files in `inputs`.

use seaway::asm::{Assembler, Disassembler, Target, list_elf};
use seaway::grammar::{Grammar, LineRegex, Options, Regex};
use seaway::ptx::{Kind, Module, link};
use seaway::simple::Compiler;
use seaway::{Error, MessageFormat};

/// Backtracking may rightly take exponential time, so texts are short.
const MAX_TEXT: usize = 12;

/// A program, which is compiled but not run: it may loop, or write files.
pub fn simple(input: &[u8]) {
    let compiler = Compiler::new();
    let checked = reported(compiler.check("a.smp", input));
    let compiled = reported(compiler.top_level_only(true).compile("a.smp", input));
    assert!(checked.is_some() || compiled.is_none(), "only the optimizer accepts this");
}

/// QBE's language, which is compiled but not run. What the reader accepts must be a sound graph.
pub fn il(input: &[u8]) {
    let compiler = seaway::il::Compiler::new();
    if reported(compiler.check("a.ssa", input)).is_some() {
        let build = seaway::build::Build::new(seaway::build::Emit::Assembly);
        for is_on in [false, true] {
            reported(compiler.optimize(is_on).build([("a.ssa", input)], &build));
        }
    }
}

/// The text form of a module, which must read back once it is printed.
pub fn ir(input: &[u8]) {
    if let Ok(module) = seaway_ir::parse(&String::from_utf8_lossy(input)) {
        let text = module.to_string();
        seaway_ir::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    }
}

/// A line of text, and then a pattern to find in it.
pub fn pattern(input: &[u8]) {
    search(input, &Options::default());
}

/// The same, in Perl's notation.
pub fn perl(input: &[u8]) {
    search(input, &Options::default().perl(true));
}

fn search(input: &[u8], options: &Options) {
    let (text, pattern) = text_and_source(input);
    let pattern = String::from_utf8_lossy(pattern);
    let Some(regex) = reported(Regex::with_options(&pattern, options)) else { return };
    for (tree, span) in regex.find_iter(&text).zip(regex.spans(&text)) {
        let (Ok(tree), Ok(span)) = (tree, span) else { break };
        assert_eq!(tree.root().range(), span);
        tree.root().write_json(&mut Vec::new()).unwrap();
    }
    if let Some(regex) = reported(LineRegex::with_options(&pattern, options)) {
        regex.find_iter(text.as_bytes()).map_while(Result::ok).for_each(drop);
    }
}

/// A line of text, and then a grammar to parse it with.
pub fn grammar(input: &[u8]) {
    let (text, source) = text_and_source(input);
    // The name is no file's, so no module is looked for.
    if let Some(grammar) = reported(Grammar::with_options("", source, &Options::default())) {
        let tree = grammar.parse(&text).map_err(|error| error.in_file("text"));
        reported(tree.map(|tree| tree.root().to_string()));
    }
}

/// A line that names a target, and then assembly text. Its object must have a listing.
pub fn assembly(input: &[u8]) {
    let Some((target, source)) = target_and_rest(input) else { return };
    let assembler = Assembler::new(target).error_limit(20);
    if let Some(object) = reported(assembler.object(source)) {
        reported(list_elf("a.o", object.bytes(), None));
        reported(assembler.image(source, 0x1000));
    }
}

/// A line that names a target, and then machine code. If the first instruction's text
/// assembles, those bytes must have the same text, or one that gives them again.
pub fn decoders(input: &[u8]) {
    let Some((target, code)) = target_and_rest(input) else { return };
    let disassembler = Disassembler::new(target);
    disassembler.listing(code, 0);
    let decode = |bytes: &[u8]| Some(disassembler.decode(bytes, 0)?.object_text().to_owned());
    let encode = |text: &str| Some(reported(Assembler::new(target).encodings(text))?.into_bytes());
    // Operands that the hardware forbids are decoded, but refused.
    let Some(text) = decode(code) else { return };
    let Some(bytes) = encode(&text) else { return };
    let again = decode(&bytes).expect(&text);
    // These two have encodings that differ but do the same, and they may be spelled differently.
    if again != text {
        assert!(matches!(target.name(), "amdgcn" | "riscv64"), "{text} became {again}");
        assert_eq!(encode(&again), Some(bytes), "{text} became {again}");
    }
}

/// An ELF file to list.
pub fn elf(input: &[u8]) {
    reported(list_elf("a.o", input, None));
}

/// A PTX module, which goes through each tool.
pub fn ptx(input: &[u8]) {
    let Some(module) = reported(Module::parse("a.ptx", input)) else { return };
    assert_eq!(module.as_bytes(), input);
    reported(module.calls());
    reported(link([&module, &module]));
    if let Some(formatted) = reported(module.format()) {
        assert_eq!(formatted.format().unwrap().as_bytes(), formatted.as_bytes());
    }
    for symbol in module.symbols().take(4) {
        _ = (symbol.demangled(), symbol.size(), reported(symbol.reaches()));
        reported(module.rename([(symbol.name(), "renamed")]));
        if symbol.kind() == Kind::Kernel {
            reported(module.extract([symbol.name()], []));
        }
    }
}

/// The value, or else nothing, once the error has been written in each format.
fn reported<T>(result: Result<T, Error>) -> Option<T> {
    let render = |error: &Error| {
        assert!(!error.diagnostics().is_empty());
        for diagnostic in error.diagnostics().iter().take(20) {
            for format in [MessageFormat::Human, MessageFormat::Short, MessageFormat::Json] {
                diagnostic.render(format);
            }
        }
    };
    result.inspect_err(render).ok()
}

fn first_line_and_rest(input: &[u8]) -> (String, &[u8]) {
    let mut parts = input.splitn(2, |&byte| byte == b'\n');
    let line = String::from_utf8_lossy(parts.next().unwrap_or_default());
    (line.into_owned(), parts.next().unwrap_or_default())
}

fn text_and_source(input: &[u8]) -> (String, &[u8]) {
    let (line, source) = first_line_and_rest(input);
    (line.chars().take(MAX_TEXT).collect(), source)
}

/// The line is `TARGET` or `TARGET CPU`.
fn target_and_rest(input: &[u8]) -> Option<(Target, &[u8])> {
    let (line, rest) = first_line_and_rest(input);
    let target = match line.split_once(' ') {
        Some((name, cpu)) => Target::new(name).and_then(|target| target.with_cpu(cpu)),
        None => Target::new(&line),
    };
    Some((target.ok()?, rest))
}
