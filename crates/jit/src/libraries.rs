//! The shared libraries in which imports are looked up.

use std::collections::HashMap;
use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::Error;

/// Libraries that stay loaded for as long as the process runs.
#[derive(Clone, Debug)]
pub struct Libraries {
    defined: HashMap<String, u64>,
    added: Vec<usize>,
    standard: Vec<usize>,
}

impl Libraries {
    /// The C library and its mathematics.
    pub fn standard() -> Self {
        // SAFETY: these are the system's own.
        let open = |name| unsafe { open(name) };
        let standard = [c"libc.so.6", c"libm.so.6"].into_iter().flat_map(open).collect();
        Self { defined: HashMap::new(), added: Vec::new(), standard }
    }

    /// Gives a symbol an address, which counts before any library's.
    pub fn define(&mut self, name: String, address: u64) {
        self.defined.insert(name, address);
    }

    /// Adds a library, which is searched before the others. A bare file name is looked for where
    /// the system keeps libraries.
    ///
    /// # Safety
    ///
    /// The library's initialisers must be safe to run.
    pub unsafe fn add(&mut self, path: &Path) -> Result<(), Error> {
        let path = CString::new(path.as_os_str().as_bytes());
        let path = path.map_err(|error| Error::Library(error.to_string()))?;
        // SAFETY: the caller vouches for it.
        self.added.insert(0, unsafe { open(&path) }?);
        Ok(())
    }

    /// The address that the dynamic linker would give an executable for a symbol: what is preloaded
    /// comes first, then the added libraries, and then the C library.
    pub fn find(&self, name: &str) -> Option<u64> {
        if let Some(known) = self.defined.get(name).copied().or_else(|| crate::builtins::find(name))
        {
            return Some(known);
        }
        let name = CString::new(name).ok()?;
        let standard = first(&self.standard, &name);
        let global = first(&[libc::RTLD_DEFAULT.expose_provenance()], &name);
        let preloaded = global.filter(|_| global != standard);
        preloaded.or_else(|| first(&self.added, &name)).or(standard)
    }

    /// The handle under which `dlsym` finds a symbol, for one whose address differs by thread.
    pub fn handle_for(&self, name: &str) -> Option<u64> {
        let name = CString::new(name).ok()?;
        let mut handles = self.added.iter().chain(&self.standard);
        handles.find(|&&handle| first(&[handle], &name).is_some()).map(|&handle| handle as u64)
    }

    /// Whether the C library itself has a symbol.
    pub fn is_standard(&self, name: &str) -> bool {
        CString::new(name).is_ok_and(|name| first(&self.standard, &name).is_some())
    }
}

fn first(handles: &[usize], name: &CStr) -> Option<u64> {
    let handles = handles.iter().map(|&at| std::ptr::with_exposed_provenance_mut(at));
    // SAFETY: the handles are open for good, and the name ends with a zero.
    let mut addresses = handles.map(|handle| unsafe { libc::dlsym(handle, name.as_ptr()) });
    addresses.find(|address| !address.is_null()).map(|at| at.expose_provenance() as u64)
}

/// # Safety
///
/// The library's initialisers must be safe to run.
unsafe fn open(path: &CStr) -> Result<usize, Error> {
    // SAFETY: the path ends with a zero, and the caller vouches for the library.
    let handle = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW) };
    if handle.is_null() {
        // SAFETY: after a failure, `dlerror` gives this thread a string.
        let message = unsafe { CStr::from_ptr(libc::dlerror()) };
        return Err(Error::Library(message.to_string_lossy().into_owned()));
    }
    Ok(handle.expose_provenance())
}
