//! The files that one command writes: none of them over an input or over another, and none
//! changed until all are ready.

use std::borrow::Cow;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::files::{self, is_standard_stream};
use crate::replace::{Destination, Staged};
use crate::report::Failure;

/// What a command is about to write.
#[derive(Default)]
pub struct Outputs<'a> {
    files: Vec<Output<'a>>,
}

struct Output<'a> {
    /// What messages call it.
    role: &'static str,
    path: &'a Path,
    bytes: Cow<'a, [u8]>,
    is_executable: bool,
}

impl<'a> Outputs<'a> {
    /// Adds a file, which messages call by its role, such as "header".
    pub fn add(&mut self, role: &'static str, path: &'a Path, bytes: impl Into<Cow<'a, [u8]>>) {
        self.files.push(Output { role, path, bytes: bytes.into(), is_executable: false });
    }

    pub fn add_executable(&mut self, path: &'a Path, bytes: &'a [u8]) {
        self.files.push(Output { role: "output", path, bytes: bytes.into(), is_executable: true });
    }

    /// Adds the rule by which make and ninja learn that `output` is made from `source` and `others`.
    /// Each of the others gets an empty rule too, so that make goes on when one is deleted.
    pub fn add_dependencies<'p>(
        &mut self,
        path: &'a Path,
        output: &Path,
        source: &Path,
        others: impl IntoIterator<Item = &'p Path>,
    ) -> Result<(), Failure> {
        let others = others.into_iter().map(name_in_rule).collect::<Result<Vec<_>, _>>()?;
        let mut words = vec![[name_in_rule(output)?, b":".into()].concat()];
        if !is_standard_stream(source) {
            words.push(name_in_rule(source)?);
        }
        words.extend_from_slice(&others);
        let mut text = words.join(&b' ');
        text.push(b'\n');
        for other in others {
            text.extend([&other[..], b":\n"].concat());
        }
        self.add("dependency file", path, text);
        Ok(())
    }

    /// Writes the files in their order, unless one is among the inputs.
    pub fn write<'p>(self, inputs: impl IntoIterator<Item = &'p Path>) -> Result<(), Failure> {
        self.refuse_clashes(inputs)?;
        let failure =
            |file: &Output, error| Failure::io(&format!("write {}", file.path.display()), &error);
        let mut staged = Vec::new();
        for file in &self.files {
            let stage = || Staged::new(file.path, &file.bytes, file.is_executable);
            let outcome = (!is_standard_stream(file.path)).then(stage).transpose();
            staged.push(outcome.map_err(|error| failure(file, error))?);
        }
        for (file, staged) in self.files.iter().zip(staged) {
            match staged {
                Some(staged) => staged.commit().map_err(|error| failure(file, error))?,
                None => files::print(&file.bytes)?,
            }
        }
        Ok(())
    }

    fn refuse_clashes<'p>(
        &self,
        inputs: impl IntoIterator<Item = &'p Path>,
    ) -> Result<(), Failure> {
        let mut written: Vec<(Identity, &Output)> = Vec::new();
        for file in self.files.iter().filter(|file| !is_standard_stream(file.path)) {
            let Some(identity) = Identity::of(file.path) else { continue };
            if let Some((_, other)) = written.iter().find(|(other, _)| *other == identity) {
                return Err(Failure::usage(format!(
                    "the {} needs a name of its own; {} is the {}",
                    other.role,
                    file.path.display(),
                    file.role
                )));
            }
            written.push((identity, file));
        }
        for input in inputs {
            let path = if is_standard_stream(input) { Path::new("/dev/stdin") } else { input };
            let Some(identity) = Identity::of(path) else { continue };
            if let Some((_, file)) = written.iter().find(|(other, _)| *other == identity) {
                let name = files::input_name(input);
                return Err(Failure::usage(format!(
                    "the {} would replace the source {name}",
                    file.role
                )));
            }
        }
        Ok(())
    }
}

/// What all the names of one plain file have in common.
#[derive(PartialEq)]
enum Identity {
    Existing { device: u64, inode: u64 },
    New(PathBuf),
}

impl Identity {
    fn of(path: &Path) -> Option<Self> {
        match fs::metadata(path) {
            Ok(file) if file.is_file() => {
                Some(Self::Existing { device: file.dev(), inode: file.ino() })
            }
            Ok(_) => None,
            Err(_) => match Destination::of(path).ok()? {
                Destination::File(path) => Some(Self::New(path)),
                Destination::Descriptor(_) | Destination::Device => None,
            },
        }
    }
}

/// A path with the escapes that both make and ninja read.
fn name_in_rule(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut name = Vec::new();
    for &byte in path.as_os_str().as_bytes() {
        match byte {
            b' ' | b'#' | b':' => name.extend([b'\\', byte]),
            b'$' => name.extend(b"$$"),
            // The two read these differently, however they are written.
            ..b' ' | b'\\' | b';' | b'=' | b'|' => {
                let problem = format!("a dependency file cannot hold the name {path:?}");
                return Err(Failure::usage(problem));
            }
            _ => name.push(byte),
        }
    }
    Ok(name)
}
