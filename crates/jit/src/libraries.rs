//! The shared libraries in which imports are looked up.

use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::Error;

/// Libraries that stay loaded for as long as the process runs.
#[derive(Clone, Debug)]
pub struct Libraries {
    handles: Vec<usize>,
}

impl Libraries {
    /// The C library and its mathematics.
    pub fn standard() -> Self {
        Self { handles: [c"libc.so.6", c"libm.so.6"].into_iter().flat_map(open).collect() }
    }

    /// Adds a library, which is searched before the others. A bare file name is looked for where
    /// the system keeps libraries. Loading runs the library's initialisers.
    pub fn add(&mut self, path: &Path) -> Result<(), Error> {
        let path = CString::new(path.as_os_str().as_bytes());
        self.handles.insert(0, open(&path.map_err(|error| Error::Library(error.to_string()))?)?);
        Ok(())
    }

    /// The address of a symbol.
    pub fn find(&self, name: &str) -> Option<u64> {
        let name = CString::new(name).ok()?;
        let handles = self.handles.iter().map(|&at| std::ptr::with_exposed_provenance_mut(at));
        // SAFETY: the handles are open for good, and the name ends with a zero.
        let mut addresses = handles.map(|handle| unsafe { libc::dlsym(handle, name.as_ptr()) });
        addresses.find(|address| !address.is_null()).map(|at| at.expose_provenance() as u64)
    }
}

fn open(path: &CStr) -> Result<usize, Error> {
    // SAFETY: the path ends with a zero.
    let handle = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW) };
    if handle.is_null() {
        // SAFETY: after a failure, `dlerror` gives this thread a string.
        let message = unsafe { CStr::from_ptr(libc::dlerror()) };
        return Err(Error::Library(message.to_string_lossy().into_owned()));
    }
    Ok(handle.expose_provenance())
}
