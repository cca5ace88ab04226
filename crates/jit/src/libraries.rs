//! The shared libraries in which imports are looked up.

use std::collections::HashMap;
use std::ffi::{CStr, CString};
use std::path::Path;

use crate::{Error, system};

/// Libraries that stay loaded for as long as the process runs.
#[derive(Clone, Debug)]
pub struct Libraries {
    defined: HashMap<String, u64>,
    added: Vec<usize>,
    standard: Vec<usize>,
    has_stand_ins: bool,
}

impl Libraries {
    /// The C library and its mathematics.
    pub fn standard() -> Self {
        // SAFETY: these are the system's own.
        let open = |name| unsafe { system::open(Path::new(name)) };
        Self {
            defined: HashMap::new(),
            added: Vec::new(),
            standard: system::C_LIBRARIES.iter().flat_map(open).collect(),
            has_stand_ins: !cfg!(target_os = "linux"),
        }
    }

    /// The same, with the stand-ins that other systems than Linux get, so that it can test them.
    pub fn with_stand_ins() -> Self {
        Self { has_stand_ins: true, ..Self::standard() }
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
        // SAFETY: the caller vouches for it.
        let handle = unsafe { system::open(path) };
        self.added.insert(0, handle.map_err(|error| Error::Library(error.to_string()))?);
        Ok(())
    }

    /// The address that the dynamic linker would give an executable for a symbol: what is preloaded
    /// comes first, then the added libraries, and then the C library.
    pub fn find(&self, name: &str) -> Option<u64> {
        let stand_in = || self.has_stand_ins.then(|| crate::stand_ins::find(name)).flatten();
        let defined = self.defined.get(name).copied();
        if let Some(known) = defined.or_else(|| crate::builtins::find(name)).or_else(stand_in) {
            return Some(known);
        }
        let name = CString::new(name).ok()?;
        let standard = first(&self.standard, &name);
        let global = first(system::global().as_slice(), &name);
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
    // SAFETY: the handles are open for good.
    let mut addresses =
        handles.iter().map(|&handle| unsafe { system::symbol(handle, name) } as u64);
    addresses.find(|&address| address != 0)
}
