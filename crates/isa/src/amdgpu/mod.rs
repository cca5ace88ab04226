//! AMD's GPUs, from gfx600 to gfx1200. docs/internals/amdgpu.md has the plan of this module.

mod assemble;
mod decode;
mod draft;
mod form;
mod gpu;
mod hash;
mod object;
mod operand;
mod print;
mod read;
mod table;
mod words;

use seaway_object::dwarf::FrameConventions;
use seaway_object::{Endian, Format, System};

use self::draft::Draft;
use self::gpu::{FEATURES, Feature, GPUS, Gpu};
use self::object::{descriptor, functions, metadata, relocation};
use self::operand::message::VERSION_SYMBOLS;
use crate::syntax::{Cursor, Dialect, Host, Result, Term};
use crate::{Architecture, DataReference, Decoded, Machine, Takes};

/// The architecture.
pub static AMDGPU: Architecture = Architecture {
    names: &["amdgcn", "amdgpu"],
    systems: &[System::Hsa],
    cpus: || GPUS.iter().map(|gpu| gpu.name).collect(),
    default_cpu: "gfx900",
    fullest_cpu: "gfx900",
    features: FEATURES,
    open: |settings| {
        let gpu = Gpu::named(settings.cpu).expect("the CPU is one of those listed");
        let gpu = gpu.with_features(settings.features);
        Box::new(Amdgpu { gpu, draft: Draft::default(), version: 6, next_free: None })
    },
    recognise: |file| (file.machine == EM_AMDGPU).then(|| gpu::name_in_flags(file.flags)),
    gnu_option: |_| None,
};

const EM_AMDGPU: u16 = 224;
const ELFOSABI_AMDGPU_HSA: u8 = 64;
const S_NOP: u32 = 0xbf80_0000;

static DIALECT: Dialect = {
    let mut dialect = Dialect::new(b';');
    dialect.file_symbols = false;
    dialect.common_exponents = true;
    dialect.functions = functions::ALL;
    dialect.suffixes = relocation::SUFFIXES;
    dialect
};

struct Amdgpu {
    gpu: Gpu,
    /// The instruction being assembled. It is kept for its memory.
    draft: Draft,
    /// The version of the code object.
    version: u8,
    /// The symbols that count the scalar and the vector registers in use.
    next_free: Option<[Term; 2]>,
}

impl Machine for Amdgpu {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn format(&self) -> Format {
        Format {
            flags: self.gpu.flags(),
            os_abi: ELFOSABI_AMDGPU_HSA,
            abi_version: self.version - 2,
            ..Format::new(EM_AMDGPU, 8, Endian::Little, relocation::plain_datum)
        }
    }

    fn instruction(
        &mut self,
        word: &str,
        start: usize,
        text: &mut Cursor,
        host: &mut dyn Host,
    ) -> Result {
        assemble::instruction(&self.gpu, word, start, text, host, &mut self.draft)?;
        for (&symbol, count) in self.next_free.iter().flatten().zip(self.draft.next_free) {
            host.raise(symbol, count.into());
        }
        Ok(())
    }

    fn directive(&mut self, name: &str, text: &mut Cursor, host: &mut dyn Host) -> Option<Result> {
        Some(match name {
            ".amdgcn_target" => object::target(&mut self.gpu, text),
            ".amdhsa_code_object_version" => {
                let oldest = if self.gpu.is_generic() { 6 } else { 4 };
                text.constant_in(host, oldest, 6).map(|version| self.version = version as u8)
            }
            ".amdhsa_kernel" => descriptor::read(&self.gpu, text, host),
            ".amdgpu_metadata" => metadata::read(text, host),
            ".amdgpu_lds" => object::shared_variable(&self.gpu, text, host),
            _ => return None,
        })
    }

    fn start(&mut self, host: &mut dyn Host) {
        let counters = [".amdgcn.next_free_sgpr", ".amdgcn.next_free_vgpr"];
        self.next_free = Some(counters.map(|name| host.predefine(name, 0)));
        object::predefine_version(&self.gpu, host);
        for (name, value) in VERSION_SYMBOLS {
            host.predefine(name, value.into());
        }
    }

    fn preview_data(&mut self, symbol: &str, bytes: &[u8]) {
        let is_chosen = self.gpu.is_on(Feature::Lanes32) || self.gpu.is_on(Feature::Lanes64);
        if let Some(lanes) = descriptor::lanes(&self.gpu, symbol, bytes).filter(|_| !is_chosen) {
            self.gpu.features.set(lanes as usize, true);
        }
    }

    fn describe_data(&self, symbol: &str, bytes: &[u8]) -> Option<String> {
        descriptor::describe(&self.gpu, symbol, bytes)
    }

    fn data_relocation(&self, reference: DataReference) -> Option<(u32, Takes)> {
        reference.plain(self.format()).or_else(|| relocation::marked_datum(reference))
    }

    fn code_padding(&self) -> fn(&mut [u8]) {
        |gap| gap.as_rchunks_mut().1.fill(S_NOP.to_le_bytes())
    }

    fn frame_conventions(&self) -> FrameConventions {
        FrameConventions { code_align: 4, data_align: 4, return_register: 16, initial: &[] }
    }

    fn dwarf_register(&self, text: &mut Cursor) -> Result<u16> {
        let unknown = text.expected("a register");
        let word = text.word();
        let vectors = if self.gpu.has_32_lanes() { 1536 } else { 2560 };
        match word.split_at_checked(1).map(|(kind, number)| (kind, number.parse::<u16>())) {
            Some(("s", Ok(number @ ..64))) => Ok(32 + number),
            Some(("s", Ok(number @ ..106))) => Ok(1024 + number),
            Some(("v", Ok(number @ ..256))) => Ok(vectors + number),
            Some(("a", Ok(number @ ..256))) => Ok(vectors + 512 + number),
            _ => Err(unknown),
        }
    }

    fn decode(&self, bytes: &[u8], out: &mut Decoded) -> bool {
        decode::instruction(&self.gpu, bytes, out)
    }

    fn relocation_name(&self, kind: u32) -> Option<&'static str> {
        relocation::name(kind)
    }
}
