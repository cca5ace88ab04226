//! Data, slots, pointers, and what reads and writes through them.

use std::fmt::Write;

use fastrand::Rng;

use super::{OBJECT, SPAN, Type, Value, Writer, compute, emit, is_int, size};

pub fn data(random: &mut Rng, text: &mut String) {
    for name in ["data $first", "export data $second", "data $table"] {
        let word = |_| format!(" {}", random.i64(..) >> random.choice([0, 0, 30, 60]).unwrap());
        writeln!(text, "{name} = align 8 {{ l{} }}", String::from_iter((0..OBJECT / 8).map(word)))
            .unwrap();
    }
    // These are only ever read and written as their own types, so they may hold a NaN.
    for ty in ['s', 'd'] {
        let float = |_| format!(" {ty}_{}", f64::from(random.i16(-99..99)) / 8.0);
        writeln!(text, "data $floats.{ty} = {{ {ty}{} }}", String::from_iter((0..144).map(float)))
            .unwrap();
        writeln!(text, "data $global.{ty} = {{ {ty} {ty}_1.5 }}").unwrap();
    }
    *text += "data $global.w = { w 7 }\ndata $global.l = { z 8 }\ndata $total = { l 0 }\n";
    *text += "thread data $own = { l 1 2 }\ndata $cell = { l $second + 16 }\n";
}

impl Writer<'_> {
    pub fn declare_memory(&mut self, statements: u32) {
        for _ in 0..self.random.u32(..=statements.min(3)) {
            let size = self.pick(&[8, 16, 24, 40]);
            let align = self.pick(&[8, 16]);
            let slot = self.slot(size, align);
            self.fill(&slot, size);
            self.structs.push((slot, size));
        }
        if statements > 1 && self.random.bool() {
            let object = match self.one_in(4) {
                true => compute!(
                    self,
                    'l',
                    "alloc16 {}",
                    compute!(self, 'l', "add {}, {OBJECT}", self.masked('l', 63))
                ),
                false => self.slot(OBJECT, 8),
            };
            self.fill(&object, OBJECT);
            self.objects.push(object);
        }
        if statements > 1 && self.one_in(3) {
            self.saved_cell = Some(compute!(self, 'l', "loadl $cell"));
        }
        for _ in 0..2 {
            let first = self.pointer();
            let pointer = self.declare('l', &first);
            self.pointers.push(pointer);
        }
    }

    fn fill(&mut self, to: &str, size: usize) {
        match self.random.u8(..3) {
            0 => emit!(self, "call $memset(l {to}, w {}, l {size})", self.random.u8(..3)),
            1 if size < OBJECT => {
                for offset in (0..size).step_by(8) {
                    emit!(self, "storel {}, {}", self.constant('l'), self.offset(to, offset));
                }
            }
            _ => emit!(self, "blit {}, {to}, {size}", self.pick(&["$table", "$first"])),
        }
    }

    pub fn offset(&mut self, address: &str, offset: usize) -> Value {
        compute!(self, 'l', "add {address}, {offset}")
    }

    pub fn pointer(&mut self) -> Value {
        match self.random.u8(..8) {
            0 => compute!(self, 'l', "loadl $cell"),
            1..5 if !self.pointers.is_empty() => {
                let pointer = self.pick(&self.pointers.clone());
                self.get(&pointer)
            }
            _ => {
                let object = self.pick(&self.objects.clone());
                let offset = self.pick(&[0, 0, 0, 8, 16, OBJECT - SPAN]);
                self.offset(&object, offset)
            }
        }
    }

    /// Changes where a pointer points. One to a slot may escape through `$cell`.
    pub fn move_pointer(&mut self) {
        let condition = self.condition(1);
        let value = self.either('l', &condition, Self::pointer, Self::pointer);
        if self.saved_cell.is_some() && self.random.bool() {
            return emit!(self, "storel {value}, $cell");
        }
        let pointer = self.pick(&self.pointers.clone());
        self.set(&pointer, &value);
    }

    /// The start of 64 elements, which may lie a few after that of another array.
    pub fn array(&mut self, element: char) -> Value {
        if !matches!(element, 's' | 'd') {
            return self.pointer();
        }
        let index = if self.random.bool() {
            self.masked('l', 0x43)
        } else {
            self.pick(&["0", "1", "72"]).into()
        };
        let bytes = compute!(self, 'l', "mul {index}, {}", size(element));
        compute!(self, 'l', "add $floats.{element}, {bytes}")
    }

    /// An aligned address of so many bytes. Few offsets are used, so that accesses meet.
    fn address(&mut self, bytes: usize, is_written: bool) -> Value {
        let (base, room) = match self.random.u8(..12) {
            0..4 if !self.structs.is_empty() => self.pick(&self.structs.clone()),
            4 if !is_written => ("$table".into(), 32),
            5 if self.random.bool() => (compute!(self, 'l', "copy thread $own"), 16),
            _ => (self.pointer(), 16),
        };
        if room >= 16 && self.one_in(5) {
            let index = compute!(self, 'l', "extsw {}", self.masked('w', 16 / bytes - 1));
            return compute!(
                self,
                'l',
                "add {base}, {}",
                compute!(self, 'l', "mul {index}, {bytes}")
            );
        }
        let offset = self.random.usize(..room / bytes) * bytes;
        self.offset(&base, offset)
    }

    pub fn load(&mut self, ty: Type) -> Value {
        let names = ["sb", "ub", "sh", "uh", "sw", "uw", "w", "l", "l"];
        let name = match ty {
            'w' => self.pick(&names[..7]),
            'l' => self.pick(&names),
            's' => "s",
            _ => "d",
        };
        let address = match !is_int(ty) && self.random.bool() {
            true => self.array(ty),
            false => self.address(size(name.chars().last().unwrap()), false),
        };
        compute!(self, ty, "load{name} {address}")
    }

    pub fn store(&mut self, ty: Type) {
        let mut value = self.temporary(ty, 2);
        if !is_int(ty) && self.random.bool() {
            return emit!(self, "store{ty} {value}, {}", self.array(ty));
        }
        if !is_int(ty) {
            value = compute!(self, ty, "cast {}", self.bits(ty, &value));
        }
        let stored = if is_int(ty) { self.pick(&['b', 'h', 'w', ty, ty]) } else { ty };
        emit!(self, "store{stored} {value}, {}", self.address(size(stored), true));
    }

    /// `p[0] | p[1] << 8 | ...` in either order, at any alignment, or through `memcpy`.
    pub fn word_from_bytes(&mut self, ty: Type) -> Value {
        let pointer = self.pointer();
        let start = self.random.usize(..9);
        if self.one_in(3) {
            let slot = self.slot(size(ty), size(ty));
            emit!(
                self,
                "call $memcpy(l {slot}, l {}, l {})",
                self.offset(&pointer, start),
                size(ty)
            );
            return compute!(self, ty, "load{ty} {slot}");
        }
        let count = self.pick(&[2, 3, 4, size(ty)]);
        let is_big_endian = self.random.bool();
        let mut word = "0".to_owned();
        for at in 0..count {
            let load = if self.one_in(12) { "loadsb" } else { "loadub" };
            let byte = compute!(self, ty, "{load} {}", self.offset(&pointer, start + at));
            let shifted = compute!(
                self,
                ty,
                "shl {byte}, {}",
                8 * if is_big_endian { count - 1 - at } else { at }
            );
            word = compute!(self, ty, "or {word}, {shifted}");
            if self.one_in(12) {
                emit!(self, "storeb {word}, {}", self.address(1, true));
            }
        }
        word
    }

    /// The address of so many bytes, at any alignment. Those of two halves never overlap.
    fn bytes(&mut self, size: usize, half: usize) -> Value {
        let suitable = self.structs.iter().skip(half).step_by(2).filter(|it| it.1 >= size);
        let (base, start, slack) = match self.random.choice(suitable.cloned().collect::<Vec<_>>()) {
            Some((slot, room)) if !self.one_in(3) => (slot, 0, room - size),
            _ => (self.pointer(), half * SPAN / 2, 9),
        };
        let offset = if self.random.bool() { 0 } else { self.random.usize(..=slack) };
        self.offset(&base, start + offset)
    }

    pub fn bulk_statement(&mut self) {
        let size = self.pick(&[0, 1, 2, 3, 4, 4, 7, 8, 8, 12, 16, 16, 17, 24, 33, 40, 64, 65, 130]);
        let half = self.random.usize(..2);
        let to = self.bytes(size, half);
        let from = self.bytes(size, 1 - half);
        match self.random.u8(..10) {
            0..2 => emit!(self, "blit {from}, {to}, {size}"),
            2..4 => emit!(self, "call $memcpy(l {to}, l {from}, l {size})"),
            4 => emit!(self, "call $memmove(l {to}, l {}, l {size})", self.bytes(size, half)),
            5 => {
                let result =
                    compute!(self, 'l', "call $memset(l {to}, w {}, l {size})", self.value('w', 0));
                let zero = compute!(self, 'l', "sub {result}, {to}");
                self.observe('l', &zero);
            }
            6 => {
                let order = compute!(self, 'w', "call $memcmp(l {to}, l {from}, l {size})");
                let holds =
                    compute!(self, 'w', "{} {order}, 0", self.pick(&["ceqw", "cnew", "csltw"]));
                self.observe('w', &holds);
            }
            7 => {
                let start = if self.random.bool() { self.masked('l', 7) } else { "3".into() };
                let length = compute!(
                    self,
                    'l',
                    "call $strlen(l {})",
                    compute!(self, 'l', "add $greeting, {start}")
                );
                self.assign('l', &length);
            }
            8 => {
                let word = self.value('l', 1);
                for at in 0..size.min(8) {
                    let byte = compute!(
                        self,
                        'l',
                        "shr {word}, {}",
                        8 * if half == 0 { at } else { size.min(8) - 1 - at }
                    );
                    emit!(self, "storeb {byte}, {}", self.offset(&to, at));
                }
            }
            _ => self.move_pointer(),
        }
    }

    /// Makes the checksum depend on some of the slots, and leaves stores to the others dead.
    pub fn observe_slots(&mut self) {
        for (slot, size) in self.structs.clone() {
            for offset in (0..size).step_by(8).take(self.random.usize(..6)) {
                let word = compute!(self, 'l', "loadl {}", self.offset(&slot, offset));
                self.observe('l', &word);
            }
        }
        if let Some(object) = self.objects.get(2).cloned().filter(|_| self.random.bool()) {
            self.cost += 40;
            let digest = compute!(self, 'l', "call $digest(l {object})");
            self.observe('l', &digest);
        }
    }
}
