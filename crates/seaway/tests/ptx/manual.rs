//! The examples of docs/ptx.md.

#[path = "../support/manual.rs"]
mod page;

use std::fs;
use std::path::{Path, PathBuf};

use page::{assert_rust_is_in, blocks, in_repository, replay};
use tempfile::tempdir;

/// Copies the example's modules to their own place below `root`, and gives that.
fn copy_kernels(root: &Path) -> PathBuf {
    let (from, to) = (in_repository("examples/ptx/kernels"), root.join("examples/ptx/kernels"));
    fs::create_dir_all(&to).unwrap();
    for name in ["app.ptx", "library.ptx"] {
        fs::copy(from.join(name), to.join(name)).unwrap();
    }
    to
}

#[test]
fn commands() {
    let root = tempdir().unwrap();
    copy_kernels(root.path());
    replay(&blocks("docs/ptx.md", "console"), root.path());
}

#[test]
fn ways_to_give_a_name() {
    let module = crate::module(".entry _ZN2ns4fillIiEEvPT_() {}");
    for name in blocks("docs/ptx.md", "text").trim().split("    ") {
        assert!(module.kernel(name.trim_matches('\'')).is_ok(), "{name}");
    }
}

#[test]
fn rust() -> Result<(), Box<dyn std::error::Error>> {
    let root = tempdir()?;
    let folder = copy_kernels(root.path());

    use seaway::ptx::{self, Module};

    let app = Module::parse("app.ptx", fs::read(folder.join("app.ptx"))?)?;
    let library = Module::parse("library.ptx", fs::read(folder.join("library.ptx"))?)?;
    let module = ptx::link([&app, &library])?.extract(["scale"], ["revision"])?;
    for symbol in module.kernel("scale")?.reaches()? {
        println!("{} {}", symbol.kind(), symbol.name());
    }
    fs::write(folder.join("scale.ptx"), module.as_bytes())?;

    assert!(fs::read_to_string(folder.join("scale.ptx"))?.contains("revision"));
    assert_rust_is_in("docs/ptx.md", include_str!("manual.rs"));
    Ok(())
}
