//! Kernel descriptors: the 64 bytes that `.amdhsa_kernel` makes from named settings.
//!
//! A setting may depend on symbols that are set further down, so each is a fixup.

use std::fmt::Write;

use seaway_object::{Binding, elf};
use seaway_source::nearest_name;

use super::settings::{SETTINGS, Setting, find};
use super::{functions, relocation};
use crate::Patch;
use crate::amdgpu::gpu::{Feature, Gpu, Set};
use crate::syntax::{Cursor, Expr, Fault, Host, NOT_KNOWN, Operator, Problem, Result, fit_range};

const SIZE: usize = 64;
const ENTRY_OFFSET: usize = 16;
/// Vector registers are counted in blocks of this many.
fn vector_granule(set: Set, has_32_lanes: bool) -> i64 {
    if set.is_cdna() || has_32_lanes { 8 } else { 4 }
}
const SCALAR_GRANULE: i64 = 8;
/// The hardware fills at most so many registers with a kernel's arguments.
const MOST_PRELOADED: i64 = 16;

/// The settings of one kernel, each with its place in the text.
struct Kernel<'a> {
    gpu: &'a Gpu,
    host: &'a mut dyn Host,
    given: [Option<(Expr, usize)>; SETTINGS.len()],
    /// Where the block ends, which is blamed for what it lacks.
    end: usize,
}

/// Reads from the kernel's name to `.end_amdhsa_kernel`, and appends its descriptor.
pub fn read(gpu: &Gpu, text: &mut Cursor, host: &mut dyn Host) -> Result {
    let (start, name) = (text.offset(), text.name()?);
    let mut kernel = Kernel { gpu, host, given: [None; SETTINGS.len()], end: start };
    let mut is_sound = true;
    loop {
        text.next_statement();
        if text.is_exhausted() {
            return Err(Problem::Rule("this kernel has no `.end_amdhsa_kernel`").at(start));
        }
        let (at, word) = (text.offset(), text.word());
        if word == ".end_amdhsa_kernel" {
            kernel.end = at;
            return if is_sound { kernel.emit(name, start) } else { Ok(()) };
        }
        if let Err(fault) = kernel.setting(word, at, text) {
            kernel.host.report(fault);
            text.skip_statement();
            is_sound = false;
        }
    }
}

impl Kernel<'_> {
    fn setting(&mut self, word: &str, at: usize, text: &mut Cursor) -> Result {
        let name = word.strip_prefix(".amdhsa_").unwrap_or_default();
        let index = find(name, self.gpu.set).ok_or_else(|| self.unknown(name).at(at))?;
        let value = (text.offset(), text.expression(self.host)?);
        if self.given[index].replace((value.1, value.0)).is_some() {
            return Err(Fault::new(at, format!("`{word}` is given twice")));
        }
        text.expect_end()
    }

    fn unknown(&self, name: &str) -> Problem {
        match nearest_name(name, SETTINGS.iter().map(|setting| setting.name)) {
            Some(near) if near == name => {
                Problem::new(format!("{} has no `.amdhsa_{name}`", self.gpu.name))
            }
            near => Problem::Expected("an `.amdhsa_` setting, or `.end_amdhsa_kernel`")
                .with_help(near.map(|near| format!("did you mean `.amdhsa_{near}`?"))),
        }
    }

    fn get(&self, name: &str) -> Option<(Expr, usize)> {
        self.given[find(name, self.gpu.set)?]
    }

    fn required(&self, name: &str) -> Result<(Expr, usize)> {
        self.get(name).ok_or_else(|| Fault::new(self.end, format!("`.amdhsa_{name}` is missing")))
    }

    /// A setting on which others depend.
    fn known(&mut self, name: &str) -> Result<Option<i64>> {
        let unknown = |at| NOT_KNOWN.at(at);
        self.get(name).map(|(value, at)| self.host.constant(value).ok_or(unknown(at))).transpose()
    }

    /// Puts what the descriptor holds in the place of what was written.
    fn store(&mut self, name: &str, value: Expr) {
        if let Some(index) = find(name, self.gpu.set) {
            self.given[index] = Some((value, self.given[index].map_or(self.end, |given| given.1)));
        }
    }

    fn emit(&mut self, name: &str, at: usize) -> Result {
        self.follow_features();
        self.count_user_registers()?;
        self.count_vectors()?;
        self.count_scalars()?;
        self.define(name, at)?;
        let mut bytes = [0; SIZE];
        for (setting, given) in SETTINGS.iter().zip(self.given) {
            let (value, at) = given.unwrap_or((setting.default.into(), self.end));
            match value.as_constant() {
                _ if setting.width == 0 || !(setting.exists)(self.gpu.set) => {}
                Some(number) => {
                    let patch = Patch { bytes: &mut bytes, endian: seaway_object::Endian::Little };
                    (setting.fixup.fill)(patch, number)
                        .unwrap_or_else(|problem| self.host.report(problem.at(at)));
                }
                None => self.host.fix(0, &setting.fixup, value, at),
            }
        }
        let entry = self.host.symbol(name).plus(ENTRY_OFFSET as i64);
        self.host.fix(ENTRY_OFFSET, &relocation::ENTRY, entry, at);
        self.host.bytes().extend_from_slice(&bytes);
        Ok(())
    }

    /// Fills in the settings whose defaults are the target's features.
    fn follow_features(&mut self) {
        for (name, is_on) in [
            ("wavefront_size32", self.gpu.has_32_lanes()),
            ("workgroup_processor_mode", !self.gpu.is_on(Feature::CuMode)),
            ("tg_split", self.gpu.is_on(Feature::TgSplit)),
        ] {
            if self.get(name).is_none() {
                self.store(name, i64::from(is_on).into());
            }
        }
    }

    /// Makes `NAME.kd`, which is seen as far as the kernel is. No other code may stand in for that.
    fn define(&mut self, name: &str, at: usize) -> Result {
        let unsaid = if self.host.is_defined(name) { Binding::Local } else { Binding::Global };
        let code = *self.host.attributes(name);
        let descriptor = format!("{name}.kd");
        if code.visibility == elf::STV_DEFAULT {
            self.host.attributes(name).visibility = elf::STV_PROTECTED;
        }
        let attributes = self.host.attributes(&descriptor);
        attributes.binding = Some(code.binding.unwrap_or(unsaid));
        (attributes.kind, attributes.visibility) = (elf::STT_OBJECT, code.visibility);
        self.host.set_size(&descriptor, (SIZE as i64).into(), at);
        self.host.label(&descriptor, at)
    }

    fn count_user_registers(&mut self) -> Result {
        let mut needed = 0i64;
        for setting in SETTINGS.iter().filter(|setting| setting.user_registers > 0) {
            let units = self.known(setting.name)?.unwrap_or(0);
            needed = needed.saturating_add(units.saturating_mul(setting.user_registers));
        }
        let count = self.known("user_sgpr_count")?.unwrap_or(needed);
        if count < needed {
            let message = format!("the user registers that are turned on number {needed}");
            return Err(Fault::new(self.required("user_sgpr_count")?.1, message));
        }
        self.store("user_sgpr_count", count.into());
        self.count_preloaded(count)
    }

    /// Preloaded arguments take registers, whether the code names them or not.
    fn count_preloaded(&mut self, user_registers: i64) -> Result {
        const LENGTH: &str = "user_sgpr_kernarg_preload_length";
        let Some(length @ 1..) = self.known(LENGTH)? else { return Ok(()) };
        let at = self.required(LENGTH)?.1;
        fit_range(length, 0, MOST_PRELOADED).map_err(|problem| problem.at(at))?;
        let offset = self.known("user_sgpr_kernarg_preload_offset")?.unwrap_or(0);
        if let Ok(Some(size @ 1..)) = self.known("kernarg_size")
            && length.saturating_add(offset) > size / 4
        {
            return Err(Problem::Rule("more is preloaded than the arguments hold").at(self.end));
        }
        let (named, at) = self.required("next_free_sgpr")?;
        let count = self.host.call(&functions::MAX, &[named, user_registers.into()]);
        self.store("next_free_sgpr", count.map_err(|problem| problem.at(at))?);
        Ok(())
    }

    /// One less than the number of blocks that some registers take, of which there is always one.
    fn blocks(&mut self, (count, at): (Expr, usize), granule: i64, most: i64) -> Result<Expr> {
        if let Some(count) = self.host.constant(count) {
            fit_range(count, 0, most).map_err(|problem| problem.at(at))?;
        }
        let some = self.host.call(&functions::MAX, &[count, 1.into()]);
        let blocks = some
            .and_then(|some| Operator::Divide.combine(some.plus(-1), granule.into(), self.host));
        blocks.map_err(|problem| problem.at(at))
    }

    fn count_vectors(&mut self) -> Result {
        let set = self.gpu.set;
        let count = self.required("next_free_vgpr")?;
        let has_32_lanes = self.known("wavefront_size32")?.is_some_and(|flag| flag != 0);
        let granule = vector_granule(set, has_32_lanes);
        let blocks = self.blocks(count, granule, 64 * granule)?;
        self.store("next_free_vgpr", blocks);
        if let Some(shared @ 1..) = self.known("shared_vgpr_count")?
            && (has_32_lanes
                || self.host.constant(blocks).is_some_and(|own| shared > (63 - own) / 2))
        {
            let rule = "shared registers need 64 lanes, and room beside the kernel's own";
            return Err(Problem::Rule(rule).at(self.required("shared_vgpr_count")?.1));
        }
        if set.is_cdna() {
            let (offset, at) = self.required("accum_offset")?;
            let total = self.host.constant(count.0).map_or(256, |count| (count.max(1) + 3) & !3);
            if self
                .host
                .constant(offset)
                .is_some_and(|at| at % 4 != 0 || at < 4 || at > total.min(256))
            {
                let rule =
                    "this must be a multiple of 4 from 4 to 256, within the vector registers";
                return Err(Problem::Rule(rule).at(at));
            }
            let blocks = self.blocks((offset, at), 4, 256)?;
            self.store("accum_offset", blocks);
        }
        Ok(())
    }

    fn count_scalars(&mut self) -> Result {
        let gpu = self.gpu;
        let (count, at) = self.required("next_free_sgpr")?;
        let replays = i64::from(gpu.may_replay());
        if self.known("reserve_xnack_mask")?.is_some_and(|reserved| reserved != replays) {
            let message = format!("this must be {replays}, to agree with the target's `xnack`");
            return Err(Fault::new(self.required("reserve_xnack_mask")?.1, message));
        }
        // RDNA gives each wave all of them.
        if gpu.set.is_rdna() {
            self.store("next_free_sgpr", 0.into());
            return Ok(());
        }
        let [vcc, flat] = ["reserve_vcc", "reserve_flat_scratch"]
            .map(|name| self.get(name).map_or(1.into(), |given| given.0));
        let extra = self.host.call(&functions::EXTRA_SCALARS, &[vcc, flat, replays.into()]);
        let total = extra.and_then(|extra| Operator::Add.combine(count, extra, self.host));
        let total = total.map_err(|problem| problem.at(at))?;
        // From gfx8 on, the reserved ones lie beyond those that can be named.
        let most = gpu.fixed_scalar_registers().unwrap_or(gpu.set.scalar_registers().into());
        let is_beyond = gpu.set >= Set::Gfx803 && gpu.fixed_scalar_registers().is_none();
        self.blocks((if is_beyond { count } else { total }, at), SCALAR_GRANULE, most)?;
        let total = gpu.fixed_scalar_registers().map_or(total, Expr::from);
        let blocks = self.blocks((total, at), SCALAR_GRANULE, i64::MAX)?;
        self.store("next_free_sgpr", blocks);
        Ok(())
    }
}

fn stored(setting: &Setting, bytes: &[u8; SIZE]) -> i64 {
    let word = u32::from_le_bytes(bytes.as_chunks().0[setting.low as usize / 32]);
    i64::from(word >> (setting.low % 32)) & ((1 << setting.width) - 1)
}

/// The number of lanes that these bytes ask for, if they are a descriptor and there is a choice.
pub fn lanes(gpu: &Gpu, symbol: &str, bytes: &[u8]) -> Option<Feature> {
    let bytes = bytes.try_into().ok().filter(|_| symbol.ends_with(".kd"))?;
    let flag = stored(&SETTINGS[find("wavefront_size32", gpu.set)?], bytes);
    Some(if flag == 0 { Feature::Lanes64 } else { Feature::Lanes32 })
}

/// The directives that make these bytes, if they are a descriptor. Counts are rounded up.
pub fn describe(gpu: &Gpu, symbol: &str, bytes: &[u8]) -> Option<String> {
    let has_32_lanes = matches!(lanes(gpu, symbol, bytes), Some(Feature::Lanes32));
    let name = symbol.strip_suffix(".kd")?;
    let bytes = bytes.try_into().ok()?;
    let stored = |setting| stored(setting, bytes);
    let mut text = format!(".amdhsa_kernel {name}\n");
    for setting in SETTINGS.iter().filter(|setting| setting.width > 0 && (setting.exists)(gpu.set))
    {
        let value = match setting.name {
            "next_free_vgpr" => (stored(setting) + 1) * vector_granule(gpu.set, has_32_lanes),
            "accum_offset" => (stored(setting) + 1) * 4,
            "next_free_sgpr" => {
                let extra = functions::extra_scalars(gpu.set, true, true, gpu.may_replay());
                ((stored(setting) + 1) * SCALAR_GRANULE - extra)
                    .min(gpu.set.scalar_registers().into())
            }
            _ => stored(setting),
        };
        let _ = writeln!(text, "  .amdhsa_{} {value}", setting.name);
    }
    Some(text + ".end_amdhsa_kernel")
}
