//! What Simple's runtime takes from Linux's C library beyond ISO C, for the systems that lack it.
//!
//! Each stand-in does only as much as that runtime asks of it. All take their arguments as C does,
//! and are as safe to call as the functions that they are named after.

use std::alloc::{self, Layout};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Instant, SystemTime};

use libc::FILE;

pub(crate) fn find(name: &str) -> Option<u64> {
    let address = match name {
        "stdin" => stream(0),
        "stdout" => stream(1),
        "stderr" => stream(2),
        "__errno_location" => errno as *const (),
        "fileno" => libc::fileno as *const (),
        "fopen" => fopen as *const (),
        "getline" => getline as *const (),
        "mmap" => mmap as *const (),
        "munmap" => munmap as *const (),
        "open" => open as *const (),
        "creat" => creat as *const (),
        "lseek" => lseek as *const (),
        "write" => write as *const (),
        "ftruncate" => ftruncate as *const (),
        "close" => close as *const (),
        "readlink" => readlink as *const (),
        "unlink" => libc::remove as *const (),
        "clock_gettime" => clock_gettime as *const (),
        "snprintf" => snprintf as *const (),
        "sprintf" => sprintf as *const (),
        // A Rust program stays in the locale "C" unless it calls `setlocale`.
        "strtod_l" => libc::strtod as *const (),
        "newlocale" | "freelocale" | "madvise" | "getrlimit" | "poll" => decline as *const (),
        _ => return None,
    };
    Some(address.expose_provenance() as u64)
}

unsafe extern "C" {
    #[cfg_attr(target_os = "linux", link_name = "__errno_location")]
    #[cfg_attr(target_vendor = "apple", link_name = "__error")]
    #[cfg_attr(windows, link_name = "_errno")]
    safe fn errno() -> *mut c_int;
}

extern "C" fn decline() -> i64 {
    -1
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The address of a variable that holds a standard stream.
fn stream(descriptor: usize) -> *const () {
    static STREAMS: LazyLock<[usize; 3]> = LazyLock::new(|| {
        // SAFETY: the modes end with a zero, and nothing closes the streams.
        let open = |(number, mode): (_, &CStr)| unsafe { libc::fdopen(number, mode.as_ptr()) };
        let streams = [(0, c"rb"), (1, c"wb"), (2, c"wb")].map(open);
        // SAFETY: nothing has been written to it.
        unsafe { libc::setbuf(streams[2], std::ptr::null_mut()) };
        streams.map(|stream| stream.expose_provenance())
    });
    std::ptr::from_ref(&STREAMS[descriptor]).cast()
}

unsafe extern "C" fn fopen(path: *const c_char, mode: *const c_char) -> *mut FILE {
    // SAFETY: both are strings. Of the mode, only the first letter is portable.
    unsafe { libc::fopen(path, [*mode, b'b' as c_char, 0].as_ptr()) }
}

unsafe extern "C" fn getline(buffer: &mut *mut c_void, room: &mut usize, file: *mut FILE) -> isize {
    let mut line = Vec::new();
    // SAFETY: the stream is open.
    while let Ok(byte) = u8::try_from(unsafe { libc::fgetc(file) }) {
        line.push(byte);
        if byte == b'\n' {
            break;
        }
    }
    // SAFETY: the buffer is from `realloc`, and is written only once it is large enough.
    unsafe {
        let larger = libc::realloc(*buffer, line.len() + 1);
        if larger.is_null() {
            return -1;
        }
        (*buffer, *room) = (larger, line.len() + 1);
        larger.copy_from(line.as_ptr().cast(), line.len());
    }
    if line.is_empty() { -1 } else { line.len() as isize }
}

/// By its start: each mapping's layout, and how many of its bytes are still mapped.
static MAPPINGS: Mutex<BTreeMap<usize, (Layout, usize)>> = Mutex::new(BTreeMap::new());

extern "C" fn mmap(_: usize, bytes: usize) -> usize {
    let Ok(layout) = Layout::array::<u128>(bytes.div_ceil(16).max(1)) else { return usize::MAX };
    // SAFETY: the layout is not empty.
    let start = unsafe { alloc::alloc_zeroed(layout) }.expose_provenance();
    if start == 0 {
        return usize::MAX;
    }
    lock(&MAPPINGS).insert(start, (layout, bytes));
    start
}

/// A mapping is freed once all its parts are unmapped.
unsafe extern "C" fn munmap(address: usize, bytes: usize) -> c_int {
    let mut mappings = lock(&MAPPINGS);
    let Some((&start, (layout, left))) = mappings.range_mut(..=address).next_back() else {
        return -1;
    };
    *left -= bytes;
    if *left == 0 {
        // SAFETY: `mmap` allocated it so, and no part is in use.
        unsafe { alloc::dealloc(std::ptr::with_exposed_provenance_mut(start), *layout) };
        mappings.remove(&start);
    }
    0
}

static FILES: Mutex<BTreeMap<c_int, File>> = Mutex::new(BTreeMap::new());

/// A result as a system call gives it.
fn status(result: io::Result<u64>) -> i64 {
    let error = match result {
        Ok(value) => return value as i64,
        Err(error) => error,
    };
    let number = match error.kind() {
        ErrorKind::NotFound => libc::ENOENT,
        ErrorKind::Interrupted => libc::EINTR,
        ErrorKind::InvalidInput => libc::EINVAL,
        _ => libc::EIO,
    };
    // SAFETY: it is this thread's.
    unsafe { *errno() = number };
    -1
}

unsafe fn open_to_write(path: *const c_char, creates: bool) -> i64 {
    // SAFETY: the path is a string.
    let path = unsafe { CStr::from_ptr(path) }.to_string_lossy();
    status(File::options().write(true).create(creates).truncate(creates).open(&*path).map(|file| {
        let mut files = lock(&FILES);
        let descriptor = files.last_key_value().map_or(3, |(last, _)| last + 1);
        files.insert(descriptor, file);
        descriptor as u64
    }))
}

unsafe extern "C" fn open(path: *const c_char) -> i64 {
    // SAFETY: the path is a string.
    unsafe { open_to_write(path, false) }
}

unsafe extern "C" fn creat(path: *const c_char) -> i64 {
    // SAFETY: the path is a string.
    unsafe { open_to_write(path, true) }
}

fn with_file(descriptor: c_int, work: impl FnOnce(&mut File) -> io::Result<u64>) -> i64 {
    lock(&FILES).get_mut(&descriptor).map_or(-1, |file| status(work(file)))
}

extern "C" fn lseek(descriptor: c_int, offset: i64, whence: c_int) -> i64 {
    let is_from_end = whence == libc::SEEK_END;
    let place = if is_from_end { SeekFrom::End(offset) } else { SeekFrom::Start(offset as u64) };
    with_file(descriptor, |file| file.seek(place))
}

unsafe extern "C" fn write(descriptor: c_int, start: *const u8, length: usize) -> i64 {
    // SAFETY: so many bytes are readable there.
    let bytes = unsafe { std::slice::from_raw_parts(start, length) };
    with_file(descriptor, |file| Ok(file.write(bytes)? as u64))
}

extern "C" fn ftruncate(descriptor: c_int, length: u64) -> i64 {
    with_file(descriptor, |file| file.set_len(length).map(|()| 0))
}

extern "C" fn close(descriptor: c_int) -> i64 {
    lock(&FILES).remove(&descriptor).map_or(-1, |_| 0)
}

/// It tells only whether there is a link.
unsafe extern "C" fn readlink(path: *const c_char) -> i64 {
    // SAFETY: the path is a string.
    status(fs::read_link(&*unsafe { CStr::from_ptr(path) }.to_string_lossy()).map(|_| 0))
}

extern "C" fn clock_gettime(is_monotonic: c_int, time: &mut [u64; 2]) -> c_int {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    let elapsed = match is_monotonic {
        0 => SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
        _ => START.elapsed(),
    };
    *time = [elapsed.as_secs(), elapsed.subsec_nanos().into()];
    0
}

// On Apple's processors a variadic call differs from a plain one, so these two make it.

#[cfg_attr(target_env = "msvc", link(name = "legacy_stdio_definitions"))]
unsafe extern "C" {
    #[link_name = "sprintf"]
    fn variadic_sprintf(out: *mut c_char, format: *const c_char, ...) -> c_int;
}

unsafe extern "C" fn snprintf(
    out: *mut c_char,
    room: usize,
    format: *const c_char,
    first: i64,
    second: i64,
) -> c_int {
    // SAFETY: the format takes at most two words.
    unsafe { libc::snprintf(out, room, format, first, second) }
}

unsafe extern "C" fn sprintf(
    out: *mut c_char,
    format: *const c_char,
    places: c_int,
    x: f64,
) -> c_int {
    // SAFETY: the format takes a precision and a float, and there is room for the text.
    unsafe { variadic_sprintf(out, format, places, x) }
}
