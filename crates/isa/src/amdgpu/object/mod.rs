//! What a code object holds beside instructions, and the directives that make it.

pub mod descriptor;
pub mod functions;
pub mod metadata;
pub mod relocation;
mod schema;
mod settings;
mod yaml;

use super::gpu::{Feature, Gpu, Set};
use crate::syntax::{Cursor, Fault, Host, Problem, Result};

/// The section index of variables in the local data share.
const SHN_AMDGPU_LDS: u16 = 0xff00;

/// `.amdgcn_target "amdgcn-amd-amdhsa--gfx90a:xnack-"`, whose features go into `e_flags`.
pub fn target(gpu: &mut Gpu, text: &mut Cursor) -> Result {
    let (at, written) = (text.offset(), text.string()?);
    let mut parts = written.split(':');
    let own = format!("amdgcn-amd-amdhsa--{}", gpu.name);
    if parts.next() != Some(&own) {
        let named = written.rsplit("--").next().and_then(|id| Gpu::named(id.split(':').next()?));
        let help = named.filter(|named| named.name != gpu.name);
        let help = help.map(|named| format!("assemble it with `--cpu {}`", named.name));
        let problem =
            Problem::new(format!("the file is for `{written}`, but the target is `{own}`"));
        return Err(problem.with_help(help).at(at));
    }
    for part in parts {
        let feature = match part.strip_suffix(['+', '-']) {
            Some("xnack") => Some(Feature::Xnack),
            Some("sramecc") => Some(Feature::Sramecc),
            _ => None,
        };
        let feature = feature.filter(|&feature| gpu.offers(feature));
        let feature = feature
            .ok_or_else(|| Fault::new(at, format!("{} has no feature `{part}`", gpu.name)))?;
        let is_on = part.ends_with('+');
        if gpu.features.get(feature as usize) == Some(!is_on) {
            return Err(Fault::new(
                at,
                format!("the file is for `{part}`, but the target has the opposite"),
            ));
        }
        gpu.features.set(feature as usize, is_on);
    }
    Ok(())
}

/// `.amdgpu_lds name, size, alignment`
pub fn shared_variable(gpu: &Gpu, text: &mut Cursor, host: &mut dyn Host) -> Result {
    let (at, name) = (text.offset(), text.name()?);
    text.expect(b',')?;
    let kibibytes = match gpu.set {
        Set::Gfx600 => 32,
        Set::Gfx950 => 160,
        _ => 64,
    };
    let size = text.constant_in(host, 0, kibibytes << 10)?;
    let align = if text.eat(b',') { text.constant_in(host, 1, 1 << 30)? as u64 } else { 4 };
    if !align.is_power_of_two() {
        return Err(Problem::Rule("the alignment must be a power of two").at(at));
    }
    host.reserve(name, SHN_AMDGPU_LDS, size as u64, align, at)
}

/// Sets the symbols that say which GPU this is: gfx90a is 9, 0 and 10.
pub fn predefine_version(gpu: &Gpu, host: &mut dyn Host) {
    let [minor, stepping] = gpu.version();
    host.predefine(".amdgcn.gfx_generation_stepping", stepping.into());
    host.predefine(".amdgcn.gfx_generation_minor", minor.into());
    host.predefine(".amdgcn.gfx_generation_number", gpu.set.generation().into());
}
