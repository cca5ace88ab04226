//! Literals, single characters and anchors.
//!
//! A member of a class that is one byte long is tested in place. So is a longer one of a width
//! that the text is full of. A routine reads the others, and a CR that may be half of a newline.

use seaway_ir::{Callee, FunctionId, Label, Linkage, Scalar};

use super::bytes::is_in;
use super::code::Value;
use super::rule::Lowering;
use super::runtime::characters::{self, CR, LF};
use super::runtime::clusters;
use crate::analysis::Next;
use crate::class::{Class, Clustering};
use crate::program::{Anchor, Program};
use crate::state::{END, SEARCH_START, TEXT};

/// A longer literal is compared in a loop.
const MAX_UNROLLED_BYTES: usize = 24;

impl<'c> Lowering<'c> {
    pub fn text(&mut self, text: &str, fail: Label) {
        let (code, bytes) = (self.code, text.as_bytes());
        let Some((&first, rest)) = bytes.split_first() else { return };
        self.require(Next::bytes([first]), fail);
        let (at, length) = (self.pos.get(), bytes.len() as i64);
        if bytes.len() > MAX_UNROLLED_BYTES {
            let table = code.table(Vec::new(), bytes.to_vec());
            return self.same_text([table, table + length], fail);
        } else if !rest.is_empty() {
            code.rarely_goto_if((code.get(END) - at).below(length), fail);
            let differences =
                (1..).zip(rest).map(|(index, &byte)| at.byte(index) ^ i64::from(byte));
            code.goto_if(differences.fold(code.get(0), |all, one| all | one), fail);
        }
        self.pos.set(at + length);
    }

    /// Matches the bytes between two addresses.
    pub fn same_text(&mut self, [from, to]: [Value<'c>; 2], fail: Label) {
        let (code, at, length) = (self.code, self.pos.get(), to - from);
        code.rarely_goto_if((code.get(END) - at).below(length), fail);
        code.each(0, length, 1, |index| {
            code.goto_if(at.byte(index).is_not(from.element(Scalar::U8, index)), fail);
        });
        self.pos.set(at + length);
    }

    /// The bytes that are members all by themselves.
    pub fn quick_bytes(&self, class: &Class) -> Next {
        let members = Next::of(class.ascii_bytes());
        let minds_cr = class.takes_crlf() || self.plan.is_by_lines();
        if minds_cr { members.minus(Next::bytes(*b"\r")) } else { members }
    }

    /// The other bytes that a member can start with.
    pub fn slow_bytes(&self, class: &Class) -> Next {
        Next::of(class.first_bytes()).minus(self.quick_bytes(class))
    }

    /// The bytes that can end a member which is longer than one.
    pub fn inner_bytes(&self, class: &Class) -> Next {
        let wide = match class.is_ascii() {
            true => Next::NONE,
            false if class.reads_clusters() => {
                Next::BEYOND_ASCII | Next::bytes((0..0x80).filter(u8::is_ascii_alphanumeric))
            }
            false => Next::BEYOND_ASCII,
        };
        if class.takes_crlf() { wide | Next::bytes(*b"\n") } else { wide }
    }

    /// Takes one member. A failure leaves the position as it was.
    pub fn class(&mut self, class: &Class, fail: Label) {
        if !self.plan.shares_classes || class.is_ascii() {
            return self.class_in_place(class, fail);
        }
        let [after] = self.code.call(Callee::Function(self.reader_of(class)), &[self.pos.get()]);
        self.code.goto_unless(after, fail);
        self.pos.set(after);
        self.known = Next::ALL;
    }

    /// The function that gives the address after a member, or else zero.
    fn reader_of(&self, class: &Class) -> FunctionId {
        let unit = self.code.unit();
        *self.plan.class_readers.borrow_mut().entry(class.clone()).or_insert_with(|| {
            let function = unit.function("member", Linkage::Local, |code, [_]| {
                let mut reader = Lowering::new(self.plan, code, Program::ROOT);
                let fail = code.aside(|| code.ret(&[code.get(0)]));
                reader.class_in_place(class, fail);
                code.ret(&[reader.pos.get()]);
            });
            unit.keep_apart(function);
            function
        })
    }

    fn class_in_place(&mut self, class: &Class, fail: Label) {
        let (code, quick) = (self.code, self.quick_bytes(class));
        let slow = self.slow_bytes(class) & self.known;
        let [other, done] = code.labels();
        if !slow.is_empty() {
            self.require(Next::ALL.minus(Next::END), fail);
        }
        let known = self.known;
        self.require(quick, if slow.is_empty() { fail } else { other });
        self.pos.set(self.pos + 1);
        if !slow.is_empty() {
            code.goto(done);
            code.bind(other);
            self.known = known.minus(quick);
            self.require(slow, fail);
            self.slow_member(class, fail);
            code.bind(done);
        }
        self.known = Next::ALL;
    }

    pub fn slow_member(&self, class: &Class, fail: Label) {
        self.pos.set(self.after_member(class, fail));
    }

    /// The address after the member at the position, which is not a quick one.
    fn after_member(&self, class: &Class, fail: Label) -> Value<'c> {
        if let Some(clustering) = class.clustering() {
            return self.after_cluster(clustering, fail);
        }
        let common = self.plan.common_widths.map(|is_common| is_common && !class.is_ascii());
        let [point, after] =
            characters::decode_inline(self.pos.get(), common, self.plan.is_by_lines());
        self.code
            .goto_unless(characters::contains(characters::bitmap(self.code, class), point), fail);
        after
    }

    fn after_cluster(&self, class: &Clustering, fail: Label) -> Value<'c> {
        let code = self.code;
        let at = self.pos.get();
        let [point, after] = self.plan.read(at).map(|value| code.var(value));
        code.when(at.byte(0).is(CR), || {
            let [newline, end] = characters::decode_joining(at, self.plan.is_by_lines());
            point.set(newline);
            after.set(end);
        });
        code.goto_unless(clusters::contains(class, point.get()), fail);
        after.get()
    }

    pub fn class_behind(&mut self, class: &Class, fail: Label) {
        let (code, at) = (self.code, self.pos.get());
        code.rarely_goto_if(at.is(TEXT), fail);
        let (byte, inner, done) = (at.byte(-1), self.inner_bytes(class), code.label());
        self.pos.set(at - 1);
        if !inner.is_empty() {
            code.when(is_in(byte, inner.bytes, Next::ALL.bytes), || {
                self.pos.set(self.start_of(class, at - 1));
                self.after_member(class, fail);
                code.goto(done);
            });
        }
        code.goto_unless(is_in(byte, class.ascii_bytes(), inner.bytes.complement()), fail);
        code.bind(done);
    }

    /// Where the character starts whose last byte, which is not plain ASCII, is at an address.
    pub fn start_of(&self, class: &Class, last: Value<'c>) -> Value<'c> {
        if class.reads_clusters() {
            return clusters::start_of(last);
        }
        let (code, start) = (self.code, self.code.var(last - 1));
        let [other, done] = code.labels();
        if self.plan.common_widths[0] {
            code.rarely_goto_if(last.is(TEXT), other);
            code.goto_if(
                last.byte(-1).within(0xc2..=0xdf) & last.byte(0).within(0x80..=0xbf),
                done,
            );
        }
        code.bind(other);
        start.set(characters::start_of(last));
        code.bind(done);
        start.get()
    }

    pub fn anchor(&mut self, anchor: Anchor, fail: Label) {
        let (code, at) = (self.code, self.pos.get());
        match anchor {
            Anchor::Start => self.require_start(at, fail),
            Anchor::End => {
                let holds = code.label();
                characters::goto_if_at_end(at, self.plan.is_by_lines(), holds);
                code.goto(fail);
                code.bind(holds);
            }
            Anchor::LastLineEnd => code.when(at.is_not(END), || {
                code.goto_if((at + 1).is_not(END) | at.byte(0).is_not(LF), fail);
            }),
            Anchor::SearchStart => code.goto_if(at.is_not(SEARCH_START), fail),
            Anchor::Same => {
                code.goto_if(at.is(TEXT) | at.is(END), fail);
                let before = self.plan.start_of(at - 1);
                if self.plan.reads_clusters() {
                    code.goto_unless(clusters::skip_same(at, [before, at], code.get(END)), fail);
                } else {
                    let [before, after] = [before, at].map(|at| characters::decode(at)[0]);
                    code.goto_if(before.is_not(after), fail);
                }
                if self.plan.is_by_lines() {
                    code.goto_if(at.byte(-1).is(LF), fail);
                }
            }
            Anchor::At(place) => {
                let start = code.var(at);
                code.each(0, i64::from(place), 1, |_| {
                    code.goto_if(start.get().is(TEXT), fail);
                    let is_lf = start.get().byte(-1).is(LF);
                    if self.plan.is_by_lines() {
                        code.goto_if(is_lf, fail);
                    }
                    start.set(self.plan.start_of(start - 1));
                });
                self.require_start(start.get(), fail);
            }
        }
    }

    fn require_start(&self, at: Value<'c>, fail: Label) {
        self.code.when(at.is_not(TEXT), || match self.plan.is_by_lines() {
            true => self.code.goto_if(at.byte(-1).is_not(LF), fail),
            false => self.code.goto(fail),
        });
    }
}
