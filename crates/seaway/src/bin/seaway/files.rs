//! Reading inputs and replacing outputs, with `-` for the standard streams.

use std::fs;
use std::io::{self, BufWriter, Read, StdoutLock, Write};
use std::path::Path;

use crate::outputs::Outputs;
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

/// Writes a command's one output, which may be among its inputs.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let mut outputs = Outputs::default();
    outputs.add("output", path, bytes);
    outputs.write([])
}

/// Whether a path stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}
