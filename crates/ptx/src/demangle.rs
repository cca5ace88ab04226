//! C++ and Rust names as their authors wrote them.

use std::fmt::{self, Write};

use cpp_demangle::{BorrowedSymbol, DemangleOptions};

/// The longest demangled name. Back-references let a short name stand for gigabytes.
const MAX_BYTES: usize = 1 << 16;

/// The source form of a mangled C++ or Rust name, less any `$N` that linking gave it.
pub fn demangle(name: &str) -> Option<String> {
    demangle_with(name, DemangleOptions::new())
}

/// The ways in which a person may write a mangled name, from the fullest to the barest:
/// `void ns::fill<int>(int*)`, `ns::fill<int>(int*)`, `ns::fill<int>` and `ns::fill`.
pub(crate) fn spellings(name: &str) -> Vec<String> {
    let full = DemangleOptions::new();
    let forms = [full, full.no_return_type(), full.no_return_type().no_params()];
    let mut spellings: Vec<_> = forms.iter().map_while(|&form| demangle_with(name, form)).collect();
    if let Some((bare, _)) = spellings.last().and_then(|last| last.split_once('<')) {
        spellings.push(bare.to_owned());
    }
    spellings
}

fn demangle_with(mut name: &str, options: DemangleOptions) -> Option<String> {
    while let Some(stem) = name.trim_end_matches(|it: char| it.is_ascii_digit()).strip_suffix('$') {
        name = stem;
    }
    if !name.starts_with("_Z") && !name.starts_with("_R") {
        return None;
    }
    let mut out = Bounded(String::with_capacity(3 * name.len()));
    if is_rust(name) {
        write!(out, "{:#}", rustc_demangle::try_demangle(name).ok()?).ok()?;
    } else {
        BorrowedSymbol::new(name.as_bytes()).ok()?.structured_demangle(&mut out, &options).ok()?;
    }
    Some(out.0)
}

/// Rust's older scheme looks like C++, but ends in a hash: `17h`, sixteen digits and `E`.
fn is_rust(name: &str) -> bool {
    let hash = name.as_bytes().last_chunk::<20>();
    name.starts_with("_R") || hash.is_some_and(|hash| hash.starts_with(b"17h") && hash[19] == b'E')
}

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MAX_BYTES { Err(fmt::Error) } else { self.0.write_str(text) }
    }
}
