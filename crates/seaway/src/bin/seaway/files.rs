//! Reading inputs and replacing outputs, with `-` for the standard streams.

use std::fs::{self, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::report::Failure;

/// The name that messages give an input.
pub fn input_name(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// Reads a whole input.
pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let result = if is_standard_stream(path) {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        fs::read(path)
    };
    result.map_err(|error| Failure::io(&format!("read {}", input_name(path)), &error))
}

/// Writes results to standard output.
pub fn print(bytes: &[u8]) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    let result = stdout.write_all(bytes).and_then(|()| stdout.flush());
    result.map_err(|error| Failure::io("write to standard output", &error))
}

/// Replaces an output in one step, so that a failure leaves the old file as it was.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    write_with_mode(path, bytes, 0o666)
}

/// Like [`write`], for a file whose permissions are `mode` less the user's umask.
pub fn write_with_mode(path: &Path, bytes: &[u8], mode: u32) -> Result<(), Failure> {
    if is_standard_stream(path) {
        return print(bytes);
    }
    replace(path, bytes, mode)
        .map_err(|error| Failure::io(&format!("write {}", path.display()), &error))
}

fn replace(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    // A device or a pipe is written to, not replaced.
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes);
    }
    // A symbolic link stays, and its target changes.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file =
        tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.persist(&path).map(drop).map_err(|failure| failure.error)
}

fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}
