//! What instructions do. The answers are model-labelled, from each architecture's manual.

use seaway::asm::{Disassembler, Register};

use crate::{assembler, target};

/// The effects of a statement at 0x1000, as `FLAGS READS > WRITES`.
fn effects(name: &str, statement: &str) -> String {
    let code = assembler(name).image(statement, 0x1000).unwrap();
    let instruction = Disassembler::new(target(name)).decode(code.bytes(), 0x1000).unwrap();
    let it = instruction.effects().unwrap();
    let flags = [
        ("branches", it.branches()),
        ("calls", it.calls()),
        ("returns", it.returns()),
        ("traps", it.traps()),
        ("maybe", it.is_conditional()),
        ("delays", it.has_delay_slot()),
        ("loads", it.loads()),
        ("stores", it.stores()),
    ];
    let sorted = |registers: &[Register]| {
        let mut names: Vec<_> = registers.iter().map(|it| it.name().to_owned()).collect();
        names.sort();
        names
    };
    let mut words: Vec<_> = flags.iter().filter(|it| it.1).map(|it| it.0.to_owned()).collect();
    words.extend(it.target().map(|target| format!("{target:#x}")));
    [words, sorted(it.reads()), vec![">".into()], sorted(it.writes())].concat().join(" ")
}

/// Each line is a statement, `|` and its effects.
fn check(name: &str, cases: &str) {
    let cases = cases.trim().lines().map(|line| line.rsplit_once('|').unwrap());
    let wrong = cases.filter_map(|(statement, expected)| {
        let found = effects(name, statement);
        (found != expected.trim()).then(|| format!("{}: {found}", statement.trim()))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn s390x() {
    check(
        "s390x",
        "ag %r1, 8(%r2,%r3)       | loads %r1 %r2 %r3 > %r1 cc
         agrk %r1, %r2, %r3       | %r2 %r3 > %r1 cc
         la %r1, 8                | > %r1
         larl %r1, .+8            | > %r1
         lgrl %r1, .+8            | loads > %r1
         sllg %r1, %r2, 0(%r3)    | %r2 %r3 > %r1
         sll %r1, 3               | %r1 > %r1
         cgr %r1, %r2             | %r1 %r2 > cc
         stmg %r14, %r0, 0(%r15)  | stores %r0 %r14 %r15 >
         lmg %r6, %r7, 0(%r15)    | loads %r15 > %r6 %r7
         dlgr %r2, %r4            | %r2 %r3 %r4 > %r2 %r3
         axbr %f0, %f1            | %f0 %f1 %f2 %f3 > %f0 %f2 cc
         sqdbr %f0, %f1           | %f1 > %f0
         madbr %f0, %f1, %f2      | %f0 %f1 %f2 > %f0
         mvc 0(8,%r1), 0(%r2)     | loads stores %r1 %r2 >
         mvst %r1, %r2            | loads stores %r0 %r1 %r2 > %r1 %r2 cc
         csg %r1, %r2, 0(%r3)     | loads stores %r1 %r2 %r3 > %r1 cc
         locgre %r1, %r2          | %r1 %r2 cc > %r1
         vceqb %v1, %v2, %v3      | %v2 %v3 > %v1
         vceqbs %v1, %v2, %v3     | %v2 %v3 > %v1 cc
         vst %v17, 0(%r1)         | stores %r1 %v17 >
         j .+8                    | branches 0x1008 >
         jne .+8                  | branches maybe 0x1008 cc >
         jnop .+8                 | >
         cgije %r1, 0, .+8        | branches maybe 0x1008 %r1 >
         brctg %r1, .-8           | branches maybe 0xff8 %r1 > %r1
         br %r1                   | branches %r1 >
         br %r14                  | returns %r14 >
         ber %r14                 | returns maybe %r14 cc >
         bcr 15, %r0              | >
         basr %r14, %r1           | calls %r1 > %r14
         basr %r13, %r0           | > %r13
         svc 1                    | traps >",
    );
}

#[test]
fn sparc() {
    check(
        "sparcv9",
        "add %g1, %g2, %g3        | %g1 %g2 > %g3
         cmp %g1, 5               | %g1 > %icc %xcc
         mov 5, %o0               | > %o0
         umul %g1, %g2, %g3       | %g1 %g2 > %g3 %y
         ldd [%o0+%o1], %o2       | loads %o0 %o1 > %o2 %o3
         stx %o1, [%o0]           | stores %o0 %o1 >
         casx [%o0], %o1, %o2     | loads stores %o0 %o1 %o2 > %o2
         move %xcc, 1, %o0        | %o0 %xcc > %o0
         fcmpd %fcc1, %f0, %f2    | %f0 %f2 > %fcc1
         nop                      | >
         ba .+8                   | branches delays 0x1008 >
         bn .+8                   | >
         bne .+8                  | branches maybe delays 0x1008 %icc >
         bne %xcc, .+8            | branches maybe delays 0x1008 %xcc >
         brz %o0, .+8             | branches maybe delays 0x1008 %o0 >
         call .+8                 | calls delays 0x1008 > %o7
         call %g1                 | calls delays %g1 > %o7
         jmp %g1                  | branches delays %g1 >
         retl                     | returns delays %o7 >
         return %i7+8             | returns delays %i7 >
         ta 0x6d                  | traps >",
    );
}

#[test]
fn bpf() {
    check(
        "bpfel",
        "r1 += r2                     | r1 r2 > r1
         w1 = 5                       | > w1
         r1 = 5 ll                    | > r1
         r1 = -r1                     | r1 > r1
         r1 = *(u64 *)(r2 + 8)        | loads r2 > r1
         *(u64 *)(r1 + 8) = r2        | stores r1 r2 >
         r2 = xchg_64(r1 + 0, r2)     | loads stores r1 r2 > r2
         if r1 > r2 goto +1           | branches maybe 0x1010 r1 r2 >
         call 1                       | calls r1 r2 r3 r4 r5 > r0 r1 r2 r3 r4 r5
         exit                         | returns r0 >",
    );
}

#[test]
fn nyuzi() {
    check(
        "nyuzi",
        "add_i s1, s2, s3             | s2 s3 > s1
         add_i_mask v1, s2, v3, v4    | s2 v1 v3 v4 > v1
         load_32 s1, 8(sp)            | loads sp > s1
         store_scat v1, (v2)          | stores v1 v2 >
         store_sync s1, (s2)          | stores s1 s2 > s1
         bnz s1, .+8                  | branches maybe 0x1008 s1 >
         call s1                      | calls s1 > ra
         ret                          | returns ra >
         nop                          | >",
    );
}
