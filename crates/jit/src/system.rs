//! The system's dynamic linker, and its protection of pages.

use std::io;

#[cfg(unix)]
pub(crate) use unix::*;
#[cfg(windows)]
pub(crate) use windows::*;

/// What may be done with a page.
pub(crate) enum Protection {
    None,
    ReadAndExecute,
}

#[cfg(unix)]
mod unix {
    use std::ffi::{CStr, CString};
    use std::os::unix::ffi::OsStrExt;
    use std::path::Path;

    use super::{Protection, io};

    pub const C_LIBRARIES: &[&str] = if cfg!(target_vendor = "apple") {
        &["libSystem.dylib"]
    } else {
        &["libc.so.6", "libm.so.6"]
    };

    /// # Safety
    ///
    /// The library's initialisers must be safe to run.
    pub unsafe fn open(path: &Path) -> io::Result<usize> {
        let path = CString::new(path.as_os_str().as_bytes())?;
        // SAFETY: the path ends with a zero, and the caller vouches for the library.
        let handle = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW) };
        if handle.is_null() {
            // SAFETY: after a failure, `dlerror` gives this thread a string.
            let message = unsafe { CStr::from_ptr(libc::dlerror()) };
            return Err(io::Error::other(message.to_string_lossy()));
        }
        Ok(handle.expose_provenance())
    }

    /// The handle of the program and of what is preloaded.
    pub fn global() -> Option<usize> {
        Some(libc::RTLD_DEFAULT.expose_provenance())
    }

    /// # Safety
    ///
    /// The handle must be open.
    pub unsafe fn symbol(handle: usize, name: &CStr) -> usize {
        let handle = std::ptr::with_exposed_provenance_mut(handle);
        // SAFETY: the name ends with a zero, and the caller vouches for the handle.
        unsafe { libc::dlsym(handle, name.as_ptr()) }.expose_provenance()
    }

    /// # Safety
    ///
    /// The pages must be the caller's, and no reference to them may be left.
    pub unsafe fn protect(start: *mut u8, bytes: usize, protection: Protection) -> io::Result<()> {
        let flags = match protection {
            Protection::None => libc::PROT_NONE,
            Protection::ReadAndExecute => libc::PROT_READ | libc::PROT_EXEC,
        };
        // SAFETY: the caller vouches for the pages.
        match unsafe { libc::mprotect(start.cast(), bytes, flags) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

#[cfg(windows)]
mod windows {
    use std::ffi::{CStr, c_char};
    use std::os::windows::ffi::OsStrExt;
    use std::path::Path;

    use super::{Protection, io};

    pub const C_LIBRARIES: &[&str] = &["ucrtbase.dll"];

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn LoadLibraryW(path: *const u16) -> usize;
        fn GetProcAddress(handle: usize, name: *const c_char) -> usize;
    }

    /// # Safety
    ///
    /// The library's initialisers must be safe to run.
    pub unsafe fn open(path: &Path) -> io::Result<usize> {
        let path = Vec::from_iter(path.as_os_str().encode_wide().chain([0]));
        // SAFETY: the path ends with a zero, and the caller vouches for the library.
        match unsafe { LoadLibraryW(path.as_ptr()) } {
            0 => Err(io::Error::last_os_error()),
            handle => Ok(handle),
        }
    }

    /// Windows preloads nothing.
    pub fn global() -> Option<usize> {
        None
    }

    /// # Safety
    ///
    /// The handle must be open.
    pub unsafe fn symbol(handle: usize, name: &CStr) -> usize {
        // SAFETY: the name ends with a zero, and the caller vouches for the handle.
        unsafe { GetProcAddress(handle, name.as_ptr()) }
    }

    /// Only machine code needs it, and no back end follows Windows' conventions.
    ///
    /// # Safety
    ///
    /// It asks nothing.
    pub unsafe fn protect(_: *mut u8, _: usize, _: Protection) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
