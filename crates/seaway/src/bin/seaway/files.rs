//! Reading inputs and replacing outputs, with `-` for the standard streams.

use std::fs::{self, Permissions};
use std::io::{self, BufWriter, Read, StdoutLock, Write};
use std::os::unix::ffi::OsStrExt;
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
    stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(cannot_print)
}

/// Standard output, for results that come in many small parts. It must be flushed.
pub fn buffered_output() -> BufWriter<StdoutLock<'static>> {
    BufWriter::with_capacity(1 << 16, io::stdout().lock())
}

/// The failure of a write to standard output.
pub fn cannot_print(error: io::Error) -> Failure {
    Failure::io("write to standard output", &error)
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

/// Writes the rule by which make and ninja learn that `output` is made from `source` and `others`.
/// Each of the others gets an empty rule too, so that make goes on when one is deleted.
pub fn write_dependencies<'a>(
    path: &Path,
    output: &Path,
    source: &Path,
    others: impl IntoIterator<Item = &'a Path>,
) -> Result<(), Failure> {
    if path == output && !is_standard_stream(path) {
        return Err(Failure::usage("the dependency file needs a name of its own"));
    }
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
    write(path, &text)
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

/// Whether two paths lead to one plain file.
pub fn is_same(a: &Path, b: &Path) -> bool {
    a.is_file() && a.canonicalize().ok() == b.canonicalize().ok()
}

/// Whether a path stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}
