//! Linking an object with the C library, through the target's C compiler driver.

use std::ffi::{OsStr, OsString};
use std::process::Command;
use std::{fs, io};

use seaway_codegen::Target;
use seaway_source::Diagnostic;

use super::{Build, Emit, plain};
use crate::Error;

impl Build {
    /// The bytes of the executable or the shared library. `missing` words the error for a symbol.
    pub(crate) fn link(
        &self,
        target: &Target,
        objects: &[&[u8]],
        missing: &dyn Fn(&str) -> Option<Diagnostic>,
    ) -> Result<Vec<u8>, Error> {
        let triple = target.triple().filter(|_| !target.is_host());
        let usual =
            || OsString::from(triple.map_or("cc".to_owned(), |triple| format!("{triple}-gcc")));
        let linker = self.linker.clone().unwrap_or_else(usual);
        let no_room =
            |error: io::Error| plain(format!("cannot use a temporary file for linking: {error}"));

        let folder = tempfile::tempdir().map_err(no_room)?;
        let output = folder.path().join("program");
        let mut command = Command::new(&linker);
        for (number, object) in objects.iter().enumerate() {
            let input = folder.path().join(format!("program{number}.o"));
            fs::write(&input, object).map_err(no_room)?;
            command.arg(input);
        }
        command.arg("-o").arg(&output).args(&self.link_arguments).arg("-lm").env("LC_ALL", "C");
        if self.emit == Emit::SharedLibrary {
            // A missing function is an error now, and not when the library is loaded.
            command.args(["-shared", "-Wl,-z,defs"]);
        }
        let outcome = command.output().map_err(|error| cannot_run(&linker, triple, &error))?;
        if outcome.status.success() {
            return fs::read(&output).map_err(no_room);
        }

        let said = String::from_utf8_lossy(&outcome.stderr);
        let mut names: Vec<&str> = said
            .split("undefined reference to `")
            .skip(1)
            .filter_map(|rest| rest.split('\'').next())
            .collect();
        let mut seen = std::collections::HashSet::new();
        names.retain(|&name| seen.insert(name));
        let mut diagnostics: Vec<Diagnostic> = names.into_iter().filter_map(missing).collect();
        if diagnostics.is_empty() {
            let failure = Diagnostic::error(format!(
                "the linker `{}` failed: {}",
                linker.display(),
                said.lines().next().unwrap_or_default()
            ));
            diagnostics.push(
                said.lines().skip(1).take(20).fold(failure, |all, line| all.with_note(line, None)),
            );
        }
        Err(diagnostics.into())
    }
}

fn cannot_run(linker: &OsStr, triple: Option<&str>, error: &io::Error) -> Diagnostic {
    let package =
        triple.map_or("gcc".to_owned(), |triple| format!("gcc-{}", triple.replace('_', "-")));
    let help = format!(
        "install a C compiler (on Debian, the package {package}), name one with `--linker`, \
         or stop at `--emit obj`"
    );
    Diagnostic::error(format!("cannot run the linker `{}`: {error}", linker.display()))
        .with_help(help)
}
