//! Putting new contents under a name, and changing nothing else about it.
//!
//! A new file is renamed over the old one, so that a failure leaves that whole and a running
//! executable can be replaced. Where the new file could not have the old one's owner, attributes
//! or other names, the old one is written in place.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A write of which the part that may fail is done, as far as that can be without a trace.
pub enum Staged<'a> {
    /// A device, a pipe or an open descriptor, which takes the bytes where it stands.
    Stream(File, &'a [u8]),
    /// A complete file, and the name that it is to have.
    Renamed(NamedTempFile, PathBuf),
    /// The old file, with its new contents and mode.
    InPlace(File, &'a [u8], u32),
}

impl<'a> Staged<'a> {
    pub fn new(path: &Path, bytes: &'a [u8], is_executable: bool) -> io::Result<Self> {
        let path = match Destination::of(path)? {
            Destination::Descriptor(number) => return Ok(Self::Stream(duplicate(number)?, bytes)),
            Destination::Device => {
                return Ok(Self::Stream(OpenOptions::new().append(true).open(path)?, bytes));
            }
            Destination::File(path) => path,
        };
        let Ok(old) = fs::metadata(&path) else {
            let mut file = beside(&path, if is_executable { 0o777 } else { 0o666 })?;
            file.as_file_mut().write_all(bytes)?;
            return Ok(Self::Renamed(file, path));
        };
        // Whoever may read an executable may run it.
        let is_made_executable = is_executable && old.mode() & 0o100 == 0;
        let mode = old.mode() | if is_made_executable { (old.mode() & 0o444) >> 2 } else { 0 };
        let opened = OpenOptions::new().write(true).open(&path);
        let may_write = match &opened {
            Ok(_) => true,
            Err(error) => error.kind() == ErrorKind::ExecutableFileBusy,
        };
        if may_write
            && old.nlink() == 1
            && let Ok(mut file) = twin(&path, &old)
        {
            file.as_file_mut().write_all(bytes)?;
            file.as_file().set_permissions(Permissions::from_mode(mode))?;
            return Ok(Self::Renamed(file, path));
        }
        Ok(Self::InPlace(opened?, bytes, mode))
    }

    pub fn commit(self) -> io::Result<()> {
        match self {
            Self::Stream(mut stream, bytes) => stream.write_all(bytes),
            Self::Renamed(file, path) => match file.persist(&path) {
                // A file that is mounted by itself, as in a container, cannot be renamed over.
                Err(failure) if failure.error.kind() == ErrorKind::ResourceBusy => {
                    let old = OpenOptions::new().write(true).open(&path)?;
                    overwrite(&old, &fs::read(failure.file.path())?)
                }
                outcome => outcome.map(drop).map_err(|failure| failure.error),
            },
            Self::InPlace(file, bytes, mode) => {
                overwrite(&file, bytes)?;
                if file.metadata()?.mode() == mode {
                    return Ok(());
                }
                file.set_permissions(Permissions::from_mode(mode))
            }
        }
    }
}

/// Where a name leads.
pub enum Destination {
    /// To one of this process's descriptors, as `/dev/stdout` does.
    Descriptor(RawFd),
    /// To something that is written to and never replaced.
    Device,
    /// To the plain file at this canonical path, which need not exist yet.
    File(PathBuf),
}

impl Destination {
    pub fn of(path: &Path) -> io::Result<Self> {
        // The system follows the links first, so that it refuses a cycle or a forbidden link.
        let is_device = match fs::metadata(path) {
            Ok(metadata) => !metadata.is_file(),
            Err(error) if error.kind() == ErrorKind::NotFound => false,
            Err(error) => return Err(error),
        };
        let mut path = std::path::absolute(path)?;
        loop {
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
                return Ok(Self::Device);
            };
            if path.as_os_str().as_encoded_bytes().ends_with(b"/") {
                return Err(ErrorKind::IsADirectory.into());
            }
            let folder = folder.canonicalize()?;
            let Ok(target) = fs::read_link(&path) else {
                return Ok(if is_device { Self::Device } else { Self::File(folder.join(name)) });
            };
            if folder.starts_with("/proc") && folder.ends_with("fd") {
                let is_own = folder.starts_with(fs::canonicalize("/proc/self")?);
                let number = name.to_str().and_then(|name| name.parse().ok());
                return Ok(number.filter(|_| is_own).map_or(Self::Device, Self::Descriptor));
            }
            path = folder.join(target);
        }
    }
}

/// Opening the descriptor's name would give the file a second position, and a socket not at all.
#[allow(unsafe_code, reason = "Rust has no safe name for an inherited descriptor")]
fn duplicate(number: RawFd) -> io::Result<File> {
    // SAFETY: `/proc` has just listed the descriptor, and no other thread runs that could close it.
    unsafe { BorrowedFd::borrow_raw(number) }.try_clone_to_owned().map(File::from)
}

/// An empty file in the folder of a canonical path.
fn beside(path: &Path, mode: u32) -> io::Result<NamedTempFile> {
    let create =
        |path: &Path| OpenOptions::new().write(true).create_new(true).mode(mode).open(path);
    tempfile::Builder::new().make_in(path.parent().unwrap_or(path), create)
}

/// An empty file with the owner and the extended attributes of another, its access list among them.
fn twin(path: &Path, old: &Metadata) -> io::Result<NamedTempFile> {
    let file = beside(path, 0o600)?;
    fchown(&file, Some(old.uid()), Some(old.gid()))?;
    // A file system that cannot list attributes has none.
    for name in xattr::list(path).into_iter().flatten() {
        xattr::set(file.path(), &name, &xattr::get(path, &name)?.unwrap_or_default())?;
    }
    Ok(file)
}

/// The last byte goes first, and then all that is new: a limit on sizes or a full disk shows
/// before anything is lost.
fn overwrite(file: &File, bytes: &[u8]) -> io::Result<()> {
    let old_length = file.metadata()?.len();
    let last = bytes.len().saturating_sub(1);
    let (front, end) = bytes.split_at(last.min(old_length as usize));
    file.write_all_at(&bytes[last..], last as u64)?;
    if let Err(error) = file.write_all_at(end, front.len() as u64) {
        return file.set_len(old_length).and(Err(error));
    }
    file.write_all_at(front, 0)?;
    file.set_len(bytes.len() as u64)
}
