//! Rust's types of function pointers, as signatures.

#![allow(unsafe_code, reason = "a function pointer is made of an address")]

use crate::{Signature, Type};

mod sealed {
    pub trait Sealed {}
}

use sealed::Sealed;

/// A Rust type that can be passed to compiled code: an integer, a float or a raw pointer.
pub trait Passed: Sealed {
    /// What it is in a signature.
    const TYPE: Type;
}

/// One that can be returned: any of those, or `()`.
pub trait Returned: Sealed {
    /// What it is in a signature.
    const RESULT: Option<Type>;
}

/// `unsafe extern "C" fn(..) -> R`, with up to twelve parameters.
pub trait FunctionPointer: Sealed + Copy {
    /// The tuple of its parameters.
    type Params;
    /// Its result.
    type Result;

    /// The signature that it stands for.
    fn signature() -> Signature;

    /// # Safety
    ///
    /// A function of this type must be at the address.
    #[doc(hidden)]
    unsafe fn at(address: *const ()) -> Self;

    /// # Safety
    ///
    /// The function must be safe to call with these arguments.
    #[doc(hidden)]
    unsafe fn invoke(self, arguments: Self::Params) -> Self::Result;
}

macro_rules! passed {
    ($($type:ident: $($rust:ty),*;)*) => {$($(
        impl Sealed for $rust {}

        impl Passed for $rust {
            const TYPE: Type = Type::$type;
        }
    )*)*};
}

passed! { I8: i8; U8: u8; I16: i16; U16: u16; I32: i32, u32; I64: i64, u64, isize, usize; F32: f32; F64: f64; }

impl<T> Sealed for *const T {}
impl<T> Sealed for *mut T {}
impl Sealed for () {}

impl<T> Passed for *const T {
    const TYPE: Type = Type::I64;
}

impl<T> Passed for *mut T {
    const TYPE: Type = Type::I64;
}

impl<T: Passed> Returned for T {
    const RESULT: Option<Type> = Some(T::TYPE);
}

impl Returned for () {
    const RESULT: Option<Type> = None;
}

/// Implements the trait for these parameters, and for each shorter list.
macro_rules! pointers {
    (@one $($param:ident $argument:ident)*) => {
        impl<R: Returned, $($param: Passed),*> Sealed for unsafe extern "C" fn($($param),*) -> R {}

        impl<R: Returned, $($param: Passed),*> FunctionPointer for unsafe extern "C" fn($($param),*) -> R {
            type Params = ($($param,)*);
            type Result = R;

            fn signature() -> Signature {
                Signature::new([$($param::TYPE),*], R::RESULT)
            }

            unsafe fn at(address: *const ()) -> Self {
                // SAFETY: the caller vouches for it.
                unsafe { std::mem::transmute::<*const (), Self>(address) }
            }

            #[inline]
            unsafe fn invoke(self, ($($argument,)*): Self::Params) -> R {
                // SAFETY: the caller vouches for it.
                unsafe { self($($argument),*) }
            }
        }
    };
    () => { pointers!(@one); };
    ($param:ident $argument:ident $($rest:ident)*) => {
        pointers!(@one $param $argument $($rest)*);
        pointers!($($rest)*);
    };
}

pointers!(A a B b C c D d E e F f G g H h I i J j K k L l);
