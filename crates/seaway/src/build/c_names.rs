//! The names that a library must leave to C.
//!
//! An export that has the name of a function of the C library takes over all calls of that, with no
//! word from the linker. One that is named like a keyword, a macro or a type spoils the header.

use seaway_engine::Libraries;

use super::plain;
use crate::Error;

/// Those of C23 and C++23, with gcc's.
const KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char \
    class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit \
    continue decltype default delete do double dynamic_cast else enum explicit export extern false \
    float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr \
    operator or or_eq private protected public register reinterpret_cast requires restrict return \
    short signed sizeof static static_assert static_cast struct switch template this thread_local \
    throw true try typedef typeid typename typeof typeof_unqual union unsigned using virtual void \
    volatile wchar_t while xor xor_eq";

/// What the usual headers, the compiler or the start-up code define, and no shared library has.
const BUILT_IN: &str = "BUFSIZ DIR EOF EXIT_FAILURE EXIT_SUCCESS FILE HUGE_VAL INFINITY NAN NULL \
    RAND_MAX _edata _end _etext _fini _init _start alloca assert at_quick_exit atexit complex \
    data_start errno fd_set fpclassify isfinite isgreater isgreaterequal isless islessequal \
    islessgreater isnormal issubnormal isunordered iszero jmp_buf linux main noreturn offsetof \
    pthread_atfork signbit sigsetjmp sparc std uint ulong unix unreachable ushort va_arg va_copy \
    va_end va_list va_start";

/// How the standard types begin, which end in `_t`.
const TYPES: &str = "blkcnt blksize char8 char16 char32 clock clockid dev div double float fpos gid \
    id ino key ldiv lldiv locale max_align mbstate mode nlink nullptr off pid pthread ptrdiff \
    sig_atomic sigset size socklen ssize time timer uid wint";

/// How the macros for limits begin, which end in `_MIN`, `_MAX`, `_WIDTH` or `_C`.
const LIMITS: &str = "CHAR DBL FLT INT LLONG LONG PATH PTRDIFF SCHAR SHRT SIG_ATOMIC SIZE UCHAR UINT \
    ULLONG ULONG USHRT WCHAR WINT";

/// The names that are taken. The host's C library stands in for the target's.
pub(crate) struct CNames(Libraries);

impl CNames {
    pub fn new() -> Self {
        Self(Libraries::standard())
    }

    /// Why a function must not have this name, if it must not.
    #[cfg(feature = "simple")]
    pub fn objection(&self, name: &str) -> Option<&'static str> {
        if matches!(name.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..]) {
            return Some("C keeps names that begin so for itself");
        }
        self.owner(name)
    }

    /// Refuses a prefix if one of the words that begin with it is taken, as `sem_open` is.
    pub fn check_prefix<'a>(
        &self,
        prefix: &str,
        words: impl Iterator<Item = &'a str>,
    ) -> Result<(), Error> {
        let start = format!("{prefix}_");
        for name in words.filter(|word| word.starts_with(&start)) {
            if let Some(reason) = self.owner(name) {
                return Err(plain(format!(
                    "cannot export `{name}`, since {reason}; choose another `--prefix`"
                )));
            }
        }
        Ok(())
    }

    fn owner(&self, name: &str) -> Option<&'static str> {
        if lists(KEYWORDS, name) {
            Some("that is a keyword of C or C++")
        } else if self.0.is_standard(name) {
            Some("it would take the place of the C library's")
        } else if lists(BUILT_IN, name) || is_standard_type_or_limit(name) {
            Some("C has another use for that name")
        } else {
            None
        }
    }
}

fn is_standard_type_or_limit(name: &str) -> bool {
    // The families of `stdint.h`, such as `uint_least8_t` and `INTPTR_MAX`.
    let is_integer = |stem: &str| {
        let stem = stem.to_ascii_lowercase();
        let family =
            stem.trim_start_matches('u').trim_end_matches(|last: char| last.is_ascii_digit());
        lists("int int_fast int_least intmax intptr", family)
    };
    match name.rsplit_once('_') {
        Some((stem, "t")) => lists(TYPES, stem) || is_integer(stem),
        Some((stem, "MIN" | "MAX" | "WIDTH" | "C")) => lists(LIMITS, stem) || is_integer(stem),
        _ => false,
    }
}

fn lists(list: &str, name: &str) -> bool {
    list.split(' ').any(|word| word == name)
}
