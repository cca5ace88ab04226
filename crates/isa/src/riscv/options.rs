//! What `.option` and the command line of GNU as can change.

use super::extensions::{self, ALL, C, FLOAT_ABI, NOPIC, PIC, has};
use crate::syntax::{Cursor, Fault, Problem, Result};
use crate::{Features, GnuOption};

/// What `.option push` saves.
#[derive(Clone, Copy)]
pub struct Options {
    /// The extensions, with the bits that are kept among them.
    pub features: u64,
    /// Whether instructions stay as they are written.
    pub is_exact: bool,
}

impl Options {
    pub fn set_extensions(&mut self, set: u64) {
        self.features = self.features & !ALL | set & ALL;
    }

    pub fn set_position_independent(&mut self, is_on: bool) {
        self.features &= !(1 << PIC | 1 << NOPIC);
        self.features |= 1 << if is_on { PIC } else { NOPIC };
    }

    /// Takes the rest of an `.option`.
    pub fn read(&mut self, stack: &mut Vec<Self>, text: &mut Cursor) -> Result {
        let at = text.offset();
        match text.word() {
            "push" => stack.push(*self),
            "pop" => {
                *self = stack.pop().ok_or(Problem::Rule("no `.option push` comes before").at(at))?
            }
            "rvc" => self.set_extensions(extensions::completed(self.features | 1 << C)),
            "norvc" => self.set_extensions(extensions::without(self.features, 1 << C)),
            word @ ("pic" | "nopic") => self.set_position_independent(word == "pic"),
            word @ ("exact" | "noexact") => self.is_exact = word == "exact",
            // No linker is asked to relax, and any control and status register may be named.
            "relax" | "norelax" => {}
            word @ ("csr" | "no")
                if ["csr-check", "no-csr-check"]
                    .iter()
                    .any(|name| text.eat_word(&name[word.len()..])) => {}
            "arch" => {
                text.expect(b',')?;
                self.change_extensions(text)?;
                while text.eat(b',') {
                    self.change_extensions(text)?;
                }
            }
            _ => {
                let known = "there are push, pop, arch, rvc, pic, relax and exact; `no` undoes the last four";
                return Err(Problem::new("unknown option").with_help(known.to_owned()).at(at));
            }
        }
        Ok(())
    }

    /// Takes `+name`, `-name` or a whole string.
    fn change_extensions(&mut self, text: &mut Cursor) -> Result {
        let sign = [b'+', b'-'].into_iter().find(|&sign| text.eat(sign));
        let at = text.offset();
        let word = text.word();
        let named = || {
            let unknown = || Fault::new(at, format!("unknown extension `{word}`"));
            extensions::named(&word.to_ascii_lowercase()).ok_or_else(unknown)
        };
        self.set_extensions(match sign {
            Some(b'+') => extensions::completed(self.features | named()?),
            Some(_) => extensions::without(self.features, named()?),
            None => extensions::parse(word).ok_or(super::BAD_STRING.at(at))?,
        });
        Ok(())
    }
}

pub fn gnu_option(option: &str) -> Option<GnuOption<'_>> {
    let giving = |bits: u64, values: u64| {
        let mut features = Features::default();
        for bit in (0..64).filter(|&bit| has(bits, bit)) {
            features.set(bit.into(), has(values, bit));
        }
        GnuOption::Features(features)
    };
    let float_abi = |number: u64| giving(3 << FLOAT_ABI, number << FLOAT_ABI);
    Some(match option.split_once('=').unwrap_or((option, "")) {
        ("-march", string) if string.starts_with("rv32") => GnuOption::Unsupported("RV32"),
        ("-march", string) => giving(ALL, extensions::parse(string)?),
        ("-mabi", "lp64") => float_abi(0),
        ("-mabi", "lp64f") => float_abi(1),
        ("-mabi", "lp64d") => float_abi(2),
        ("-mabi", _) => GnuOption::Unsupported("a convention other than LP64, LP64F or LP64D"),
        ("-fpic" | "-fPIC", "") => giving(1 << PIC, 1 << PIC),
        ("-fno-pic", "") => giving(1 << PIC, 0),
        ("-mbig-endian", "") => GnuOption::Unsupported("big-endian RISC-V"),
        ("-misa-spec" | "-mpriv-spec", _)
        | ("-mrelax" | "-mno-relax" | "-mlittle-endian" | "-mcsr-check" | "-mno-csr-check", "")
        | ("-march-attr" | "-mno-arch-attr", "") => GnuOption::Harmless,
        _ => return None,
    })
}
