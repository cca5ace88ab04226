//! Links the modules in `kernels`, keeps what the program launches, and leaves it in `OUT_DIR`.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use seaway::ptx::{self, Module};

fn main() {
    if let Err(error) = link_kernels() {
        error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
    }
}

fn link_kernels() -> Result<(), Box<dyn Error>> {
    let mut modules = Vec::new();
    for path in ["kernels/app.ptx", "kernels/library.ptx"] {
        println!("cargo::rerun-if-changed={path}");
        modules.push(Module::parse(path, fs::read(path)?)?);
    }
    // No kernel names `revision`, but the host reads it.
    let module = ptx::link(&modules)?.extract(["scale"], ["revision"])?;
    fs::write(Path::new(&env::var("OUT_DIR")?).join("kernels.ptx"), module.as_bytes())?;
    Ok(())
}
