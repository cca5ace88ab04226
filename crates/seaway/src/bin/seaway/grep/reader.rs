//! Reads an input in blocks of whole lines.

use std::io::{self, Read};

use memchr::memrchr;
use seaway_source::SourceFile;

use super::lines::Lines;
use crate::report::Failure;

/// Small enough that a block is still in the cache when it is searched.
const BLOCK_BYTES: usize = 1 << 17;

/// Hands the lines of an input on, until they end or no more are wanted.
pub fn read(mut input: impl Read, buffer: &mut Vec<u8>, lines: &mut Lines) -> Result<(), Failure> {
    let name = lines.name().display();
    let unreadable = |error: io::Error| Failure::io(&format!("read {name}"), &error);
    // `searched..filled` is new. Before it are the lines that may yet be printed as context.
    let (mut searched, mut filled, mut is_first) = (0, 0, true);
    while lines.wants_more() {
        if buffer.len() - filled < BLOCK_BYTES / 2 {
            buffer.resize((2 * filled).max(BLOCK_BYTES), 0);
        }
        let count = input.read(&mut buffer[filled..]).map_err(unreadable)?;
        filled += count;
        let end = match memrchr(b'\n', &buffer[filled - count..filled]) {
            _ if count == 0 => filled,
            Some(newline) => filled - count + newline + 1,
            None => continue,
        };
        if std::mem::take(&mut is_first) {
            if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = buffer[..filled] {
                let mut bytes = buffer[..filled].to_vec();
                input.read_to_end(&mut bytes).map_err(unreadable)?;
                lines.search(SourceFile::decode("", &bytes).text().as_bytes(), 0)?;
                break;
            }
            searched = if buffer[..filled].starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
            lines.begin(&buffer[..filled], searched);
        }
        let done = lines.search(&buffer[..end], searched)?;
        if count == 0 {
            break;
        }
        buffer.copy_within(done..filled, 0);
        (searched, filled) = (end - done, filled - done);
    }
    lines.finish()
}
