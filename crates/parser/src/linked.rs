//! Calls a grammar's machine code, which is linked into the program.

#![allow(unsafe_code, reason = "generated code works on raw memory")]

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::NonNull;
use std::thread::LocalKey;

use seaway_tree::{Record, Verdict, address_of};

use crate::{Error, Text, Tree, Words};

/// A smaller tree is copied out of its session, and a larger one keeps it.
const MAX_COPIED_WORDS: usize = 1 << 13;
/// After a longer text, a session's buffers are too large to keep.
const MAX_SPARED_TEXT: usize = 1 << 16;

type Context = NonNull<c_void>;

/// Parses a text with the functions of a grammar's object, whose names have this prefix.
#[doc(hidden)]
#[macro_export]
macro_rules! parse_with {
    ($prefix:literal, $text:expr) => {
        $crate::parse_with!($prefix, $text, open run close_stack free records error_offset error_message error_expected)
    };
    ($prefix:literal, $text:expr, $($function:ident)*) => {{
        unsafe extern "C" {$(
            #[link_name = concat!($prefix, "_", stringify!($function))]
            fn $function();
        )*}
        // SAFETY: the build script has made an object with these functions.
        static LIBRARY: $crate::Library = unsafe { $crate::Library::new([$($function),*]) };
        ::std::thread_local!(static SPARE: $crate::Spare = ::core::default::Default::default());
        LIBRARY.parse(&SPARE, $text)
    }};
}

/// The functions of a grammar's object.
#[repr(C)]
pub struct Library {
    open: unsafe extern "C" fn() -> Option<Context>,
    run: unsafe extern "C" fn(Context, u64, usize) -> i64,
    close_stack: unsafe extern "C" fn(Context),
    free: unsafe extern "C" fn(Context),
    records: unsafe extern "C" fn(Context) -> *const u64,
    error_offset: unsafe extern "C" fn(Context) -> usize,
    error_message: unsafe extern "C" fn(Context) -> *const c_char,
    error_expected: unsafe extern "C" fn(Context, usize) -> *const c_char,
}

/// Where a thread keeps its session between parses, since a new stack costs more than a small text.
#[derive(Default)]
pub struct Spare(Cell<Option<Session>>);

/// A context, with its stack and its buffers.
pub(crate) struct Session {
    library: &'static Library,
    context: Context,
}

// SAFETY: the context has no other owner, and changes only while the session is owned by a parse.
unsafe impl Send for Session {}
// SAFETY: as above.
unsafe impl Sync for Session {}

impl Library {
    /// # Safety
    ///
    /// These must be the functions of one grammar's object, in the order of the fields.
    pub const unsafe fn new(functions: [unsafe extern "C" fn(); 8]) -> Self {
        // SAFETY: the caller vouches for each function's type.
        unsafe { std::mem::transmute(functions) }
    }

    /// Matches the whole of a text.
    pub fn parse<'t>(
        &'static self,
        spare: &'static LocalKey<Spare>,
        text: &'t str,
    ) -> Result<Tree<'t>, Error> {
        let text = Text::new(text);
        let kept = spare.try_with(|spare| spare.0.take()).ok().flatten();
        let kept = kept.filter(|session| std::ptr::eq(session.library, self));
        let session = kept.or_else(|| self.open()).ok_or(Error::Limit)?;
        let body = text.body.as_bytes();
        // SAFETY: the context is this library's, and the code reads only the text, which is UTF-8.
        let verdict = unsafe { (self.run)(session.context, address_of(body), body.len()) };
        if verdict == Verdict::Limit as i64 {
            return Err(Error::Limit);
        } else if verdict == Verdict::Failed as i64 {
            return Err(session.failure(text));
        } else if session.words().len() > MAX_COPIED_WORDS {
            // SAFETY: the session never runs again.
            unsafe { (self.close_stack)(session.context) };
            return Ok(Tree::new(text, Words::Kept(session)));
        }
        let tree = Tree::new(text, Words::Copied(session.words().into()));
        if verdict == Verdict::Matched as i64 && body.len() <= MAX_SPARED_TEXT {
            _ = spare.try_with(|spare| spare.0.set(Some(session)));
        }
        Ok(tree)
    }

    fn open(&'static self) -> Option<Session> {
        // SAFETY: the function only allocates.
        Some(Session { library: self, context: unsafe { (self.open)() }? })
    }
}

impl Session {
    /// The records of its run, which has matched.
    #[inline]
    pub(crate) fn words(&self) -> &[u64] {
        // SAFETY: a match leaves at least its root's record, whose first word has the size of all.
        unsafe {
            let words = (self.library.records)(self.context);
            std::slice::from_raw_parts(words, Record::root(&[*words], &[]).size())
        }
    }

    fn failure(&self, text: Text) -> Error {
        let Self { library, context } = *self;
        // SAFETY: the functions read the context, and give null or a string in the library's data.
        unsafe {
            let string = |at: *const c_char| {
                (!at.is_null()).then(|| CStr::from_ptr(at).to_string_lossy().into_owned())
            };
            let expected =
                (0..).map_while(|index| string((library.error_expected)(context, index)));
            let death = string((library.error_message)(context));
            Error::failed(text, (library.error_offset)(context), expected.collect(), death)
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: the context is not used again, and a stack may be closed twice.
        unsafe {
            (self.library.close_stack)(self.context);
            (self.library.free)(self.context);
        }
    }
}
