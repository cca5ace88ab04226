//! RISC-V, where one text has several encodings and a branch several sizes.

use std::fmt::Write;

use fastrand::Rng;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};
use seaway::MessageFormat;
use seaway::asm::{Assembler, Disassembler};
use seaway_isa::table::Status;

use crate::oracle::{Oracle, encodings, seeded};
use crate::{assembler, data_path, encoding, errors, hex, tables, target, text};

const ORACLE: Oracle = Oracle("riscv64/generic-rv64");

fn image(source: &str) -> String {
    hex(assembler("riscv64/rv64gc").image(source, 0x1000).unwrap().bytes())
}

/// Each text gives the same bytes in both assemblers, or neither takes it.
fn assemble_alike(texts: Vec<String>) {
    let assembler = assembler("riscv64");
    let theirs = ORACLE.assemble(texts.iter().cloned().map(Some).collect(), 40);
    let differs = |(text, theirs): (&String, Option<Vec<u8>>)| {
        let ours = encoding(&assembler, text);
        let padded = |bytes: &Vec<u8>| [&bytes[..], &[0; 40][bytes.len()..]].concat();
        (ours.as_ref().ok().map(padded) != theirs).then(|| {
            format!("{text}: {:?}, not {:?}", ours.map(|it| hex(&it)), theirs.map(|it| hex(&it)))
        })
    };
    let faults = Vec::from_iter(texts.iter().zip(theirs).filter_map(differs));
    assert!(faults.is_empty(), "{} differ: {:#?}", faults.len(), &faults[..faults.len().min(20)]);
}

fn decode_alike(encodings: &[Vec<u8>]) {
    let disassembler = Disassembler::new(target("riscv64"));
    let ours = Vec::from_iter(encodings.iter().map(|bytes| text(&disassembler, bytes)));
    let both = encodings.iter().zip(&ours).zip(ORACLE.disassemble(encodings));
    let differs = |((bytes, ours), theirs): ((&Vec<u8>, _), _)| {
        (ours != &theirs).then(|| format!("{}: {ours:?}, not {theirs:?}", hex(bytes)))
    };
    let faults = Vec::from_iter(both.filter_map(differs));
    assert!(faults.is_empty(), "{} differ: {:#?}", faults.len(), &faults[..faults.len().min(20)]);
    let texts = Vec::from_iter(ours.into_iter().flatten());
    assert!(texts.len() > encodings.len() / 3);
    assemble_alike(texts);
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn random_encodings_agree_with_llvm_mc() {
    let has_its_length = |bytes: &[u8]| match bytes[0].trailing_ones() {
        ..2 => bytes.len() == 2,
        ones => ones < 5 && bytes.len() == 4,
    };
    decode_alike(&encodings(&tables::riscv(), has_its_length));
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn each_compressed_instruction_and_status_register_agrees_with_llvm_mc() {
    let compressed =
        (0..=u16::MAX).filter(|half| half & 3 != 3).map(|it| it.to_le_bytes().to_vec());
    let status = (0..4096_u32).map(|number| (number << 20 | 0x5_a573).to_le_bytes().to_vec());
    decode_alike(&Vec::from_iter(compressed.chain(status)));
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn each_spelling_and_special_case_agrees_with_llvm_mc() {
    let subject = tables::riscv();
    let mut rng = seeded();
    let spell = |row| {
        let mut text = String::new();
        subject.table.print(row, &subject.instance(row, &mut rng).0, &mut text);
        text
    };
    let rows =
        subject.rows().into_iter().filter(|row| row.status != Status::Primary || row.size == 2);
    assemble_alike(rows.flat_map(|row| [row; 32]).map(spell).collect());
}

/// Numbers of the shapes that have short sequences of their own.
fn constants(rng: &mut Rng) -> impl Iterator<Item = i64> {
    std::iter::repeat_with(|| {
        let mut value = rng.i64(..) >> rng.u32(..64);
        for _ in 0..rng.u8(..3) {
            value = match rng.u8(..6) {
                0 => value << rng.u32(..64),
                1 => (value as u64 >> rng.u32(..64)) as i64,
                2 => value ^ 1 << rng.u32(..64),
                3 => value.rotate_left(rng.u32(..64)),
                4 => value.wrapping_mul(rng.i64(3..10)),
                _ => value.wrapping_add(rng.i64(-4096..4096)),
            };
        }
        value
    })
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn constants_are_built_as_in_llvm_mc() {
    assemble_alike(
        constants(&mut seeded()).take(20_000).map(|it| format!("li a0, {it}")).collect(),
    );
}

/// The bytes of the sections that matter, and each relocation with the place that it names.
fn contents(bytes: &[u8]) -> Vec<String> {
    let file = object::File::parse(bytes).unwrap();
    let mut lines = Vec::new();
    for name in [".text", ".data", ".riscv.attributes"] {
        let Some(section) = file.section_by_name(name) else { continue };
        let chunks = section.data().unwrap().chunks(8).enumerate();
        lines.extend(chunks.map(|(at, bytes)| format!("{name}+{:x}: {}", 8 * at, hex(bytes))));
        for (at, relocation) in section.relocations() {
            let RelocationTarget::Symbol(index) = relocation.target() else { panic!("{at}") };
            let symbol = file.symbol_by_index(index).unwrap();
            let home = symbol.section_index().filter(|_| symbol.is_local());
            let home = home.map_or(symbol.name(), |it| file.section_by_index(it).unwrap().name());
            let offset = symbol.address() as i64 + relocation.addend();
            lines.push(format!(
                "{name}+{at:x}: {:?} {}+{offset}",
                relocation.flags(),
                home.unwrap()
            ));
        }
    }
    lines.push(format!("{:?}", file.flags()));
    lines
}

fn objects_agree(source: &str) {
    let theirs = ORACLE.run(source, &["-filetype=obj"]);
    assert_eq!(String::from_utf8_lossy(&theirs.stderr), "");
    let ours = contents(assembler("riscv64").object(source).unwrap().bytes());
    assert_eq!(ours.iter().zip(contents(&theirs.stdout)).find(|(a, b)| a != &b), None);
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn symbols_are_reached_as_in_llvm_mc() {
    objects_agree(&std::fs::read_to_string(data_path("riscv-linked.s")).unwrap());
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn branches_get_the_sizes_of_llvm_mc() {
    let mut rng = seeded();
    let mut source = String::new();
    for at in 0..4000_i32 {
        let branch =
            rng.choice(["j", "jal", "beqz a0,", "bnez t0,", "blt a0, a1,", "bne zero, s1,"]);
        let to = (at + (rng.i32(-400..400) >> rng.u8(..5))).clamp(0, 3999);
        writeln!(source, ".L{at}: {} .L{to}; .zero {}", branch.unwrap(), 2 * rng.u8(..16)).unwrap();
    }
    objects_agree(&source);
}

#[test]
fn a_branch_grows_at_the_edge_of_each_reach() {
    let start = |branch: &str, gap: u32, digits: usize| {
        image(&format!("{branch} 1f; .zero {gap}; 1: nop"))[..digits].to_owned()
    };
    assert_eq!(start("beqz a0,", 252, 4), "7dcd");
    assert_eq!(start("beqz a0,", 254, 8), "63010510");
    assert_eq!(start("beqz a0,", 4090, 8), "e30f057e");
    assert_eq!(start("beqz a0,", 4092, 12), "19e16f100000");
    assert_eq!(start("blt a0, a1,", 4092, 16), "6354b5006f100000");
    assert_eq!(start("j", 2044, 4), "fdaf");
    assert_eq!(start("j", 2046, 8), "6f003000");
    let said = errors("riscv64", "j 1f; .zero 1 << 20; 1:", MessageFormat::Short);
    assert!(said.contains("1048580 bytes away"), "{said}");
}

#[test]
fn a_chain_of_branches_that_lengthen_each_other_settles() {
    // Each only just reaches past the next, and the last does not reach.
    let link = |at| format!("j .L{at}; .zero 2; .L{}: .zero 2038\n", at - 1);
    let source = (1..300).map(link).collect::<String>() + ".zero 4000; .L299: nop";
    assert_eq!(image(&source).len() / 2, 299 * (4 + 2040) + 4002);
}

#[test]
fn an_image_resolves_both_halves_of_an_address() {
    assert_eq!(image("lla a0, x; x:"), "1705000013058500");
    let outside = |_: &str| Some(0x2800);
    let code =
        assembler("riscv64").image_with("sd a0, far, t0; call far", 0x1000, outside).unwrap();
    assert_eq!(hex(code.bytes()), "9722000023b0a28097100000e780807f");
    assert_eq!(image("beq a0, a1, 0x1010"), "6308b500");
}

#[test]
fn extensions_come_from_the_cpu_the_options_and_the_text() {
    let bytes = |assembler: &Assembler, source| encoding(assembler, source).map(|it| hex(&it));
    let gnu = |option| {
        Assembler::new(target("riscv64").with_gnu_option(option).unwrap()).gnu_dialect(true)
    };
    assert_eq!(bytes(&assembler("riscv64"), "sext.b a0, a0").unwrap(), "13154560");
    assert_eq!(bytes(&gnu("-mabi=lp64d"), "sext.b a0, a0").unwrap(), "1315850313558543");
    assert_eq!(bytes(&gnu("-march=rv64ima_zicsr2p0"), "ret").unwrap(), "67800000");
    assert_eq!(bytes(&gnu("-march=rv64gcv_zvl128b_zbb"), "clz a0, a0").unwrap(), "13150560");
    assert_eq!(bytes(&gnu("-fpic"), "la a0, x").unwrap(), "1705000003350500");
    let without = Assembler::new(target("riscv64").with_features("-c,-f").unwrap());
    assert_eq!(bytes(&without, "ret").unwrap(), "67800000");
    assert!(bytes(&without, "fld fa0, (a0)").unwrap_err().contains("needs the extension `d`"));
    assert_eq!(image(".option push; .option exact; ret; .option pop; ret"), "678000008280");
    assert!(target("riscv64").with_gnu_option("-march=rv32gc").is_err());
}

/// GNU ld 2.40 would add it.
#[test]
fn what_is_subtracted_has_no_addend() {
    let object = assembler("riscv64").object(".word 0; 1: .word x - 1b + 3").unwrap();
    let file = object::File::parse(object.bytes()).unwrap();
    let relocations = file.section_by_name(".text").unwrap().relocations();
    assert_eq!(Vec::from_iter(relocations.map(|(_, it)| it.addend())), [3, 0]);
    assert!(file.symbols().any(|symbol| symbol.address() == 4));
}

#[test]
fn instructions_say_what_they_do() {
    let disassembler = Disassembler::new(target("riscv64"));
    let said = |source: &str| {
        let code = assembler("riscv64").image(source, 0x100).unwrap();
        let it = disassembler.decode(code.bytes(), 0x100).unwrap().effects().unwrap();
        let facts = [
            (it.branches(), "jumps"),
            (it.calls(), "calls"),
            (it.returns(), "returns"),
            (it.is_conditional(), "maybe"),
            (it.loads(), "loads"),
            (it.stores(), "stores"),
        ];
        let facts = facts.into_iter().filter(|fact| fact.0).map(|fact| fact.1.to_owned());
        let writes = it.writes().iter().map(|register| format!("{}=", register.name()));
        let reads = it.reads().iter().map(|register| register.name().to_owned());
        let target = it.target().map(|address| format!("{address:#x}"));
        Vec::from_iter(facts.chain(writes).chain(reads).chain(target)).join(" ")
    };
    for (source, expected) in [
        ("add a0, a0, a1", "a0= a0 a1"),
        ("li a0, 1", "a0="),
        ("fmv.d ft0, ft1", "ft0= ft1"),
        ("ld s0, 8(sp)", "loads s0= sp"),
        ("fsd ft0, 8(a0)", "stores ft0 a0"),
        ("amoor.w zero, a1, (a2)", "loads stores a1 a2"),
        ("bnez a0, .+8", "jumps maybe a0 0x108"),
        ("jal .-4", "calls ra= 0xfc"),
        ("jr t1", "jumps t1"),
        ("ret", "returns ra"),
    ] {
        assert_eq!(said(source), expected, "{source}");
    }
}

#[test]
fn a_listing_completes_what_auipc_starts() {
    let object = assembler("riscv64").object("f: call g; sd a0, f, t0; g: ret").unwrap();
    let listing = seaway::asm::list_elf("t.o", object.bytes(), None).unwrap();
    assert!(listing.contains("jalr 16(ra)  // 10"), "{listing}");
    assert!(listing.contains("sd a0, -8(t0)  // 0"), "{listing}");
}

#[test]
fn faults_are_named() {
    for (source, words) in [
        ("addi a0, a0, 2048", "the range is -2048 to 2047"),
        ("addi a0, a0, a1", "expected a number"),
        ("ld a0, 8", "expected"),
        ("c.lw a0, 2(a1)", "a multiple of 4"),
        ("c.and t0, a1", "registers 8 to 15"),
        ("lui a0, %lo(x)", "does not go with this operand"),
        ("lui a0, %hig(x)", "did you mean `%hi`?"),
        ("1: nop; addi a0, a0, %pcrel_lo(1b)", "the instruction that takes the high part"),
        (".option pop", "no `.option push`"),
        (".attribute arch, \"rv32i\"", "the extensions of an RV64"),
        (".insn 4, 1", "must give its length"),
        (".bss; j .", "holds only zeros"),
    ] {
        let said = errors("riscv64", source, MessageFormat::Human);
        assert!(said.contains(words), "{said}");
    }
}
