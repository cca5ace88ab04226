//! Laws that hold for every module, tried on seeded random ones.

use fastrand::Rng;
use seaway::ptx::{self, Module};

use crate::generate::Sample;
use crate::{data, names};

fn samples() -> impl Iterator<Item = (Sample, Module)> {
    (0..200).map(|seed| {
        let sample = Sample::new(seed);
        let module = Module::parse(format!("seed {seed}"), sample.text()).unwrap();
        (sample, module)
    })
}

#[test]
fn a_kernel_uses_what_the_generator_meant() {
    for (sample, module) in samples() {
        for (kernel, meant) in &sample.kernels {
            let uses = names(module.kernel(kernel).unwrap().uses().unwrap());
            assert_eq!(uses, Vec::from_iter(meant), "{module:?}");
        }
    }
}

#[test]
fn a_rename_changes_just_the_symbols_and_its_inverse_gives_the_input_back() {
    for (sample, module) in samples() {
        let respell = |name: &str| format!("{name}_new");
        let pairs: Vec<_> = module.symbols().map(|it| (it.name(), respell(it.name()))).collect();
        let there = module.rename(pairs.iter().map(|(old, new)| (*old, &**new))).unwrap();
        assert_eq!(there.to_string(), sample.text_with(respell));
        let back = there.rename(pairs.iter().map(|(old, new)| (&**new, *old))).unwrap();
        assert_eq!(back.to_string(), sample.text());
    }
}

#[test]
fn fmt_keeps_all_but_white_space_and_leaves_its_own_output_unchanged() {
    let ink = |module: &Module| module.to_string().split_whitespace().collect::<String>();
    for (_, module) in samples() {
        let once = module.format().unwrap();
        assert_eq!(ink(&once), ink(&module));
        assert_eq!(once.format().unwrap().to_string(), once.to_string());
        assert_eq!(once.first_unformatted_line().unwrap(), None);
    }
}

#[test]
fn extract_keeps_what_is_reached_and_leaves_its_own_output_unchanged() {
    for module in samples().map(|(_, module)| module).chain([data("scene.ptx")]) {
        for kernel in module.symbols().filter(|symbol| symbol.kind() == ptx::Kind::Kernel) {
            let once = module.extract([kernel.name()], []).unwrap();
            let mut kept = names(once.symbols().filter(|it| it.name() != kernel.name()));
            kept.sort_unstable();
            assert_eq!(kept, names(kernel.reaches().unwrap()));
            assert_eq!(once.extract([kernel.name()], []).unwrap().to_string(), once.to_string());
        }
    }
}

#[test]
fn linking_keeps_each_module_to_its_own_private_names() {
    let (samples, modules): (Vec<_>, Vec<_>) = samples().take(20).unzip();
    let linked = ptx::link(&modules).unwrap();
    for (index, (sample, module)) in samples.iter().zip(&modules).enumerate() {
        for (kernel, _) in &sample.kernels {
            let reached = |module: &Module| -> Vec<String> {
                let symbols = module.kernel(kernel).unwrap().reaches().unwrap();
                symbols.iter().map(|symbol| symbol.name().to_owned()).collect()
            };
            let mut expected = reached(module);
            for name in &mut expected {
                if modules[..index].iter().any(|earlier| earlier.symbol(name).is_ok()) {
                    *name += &format!("${}", index + 1);
                }
            }
            expected.sort();
            assert_eq!(reached(&linked), expected);
        }
    }
}

#[test]
fn a_damaged_module_is_refused_with_a_place_or_else_handled_whole() {
    const DEBRIS: &[u8] = b"{}()[]<>;:,.=@%/*\"\\\n\r\0\xff 0a";
    let originals = ["scene.ptx", "first.ptx", "second.ptx"].map(data);
    let mut rng = Rng::with_seed(7);
    for _ in 0..6000 {
        let mut bytes = rng.choice(&originals).unwrap().as_bytes().to_vec();
        let at = rng.usize(..bytes.len());
        match rng.u32(0..4) {
            0 => bytes.truncate(at),
            1 => drop(bytes.drain(at..bytes.len().min(at + rng.usize(1..12)))),
            _ => bytes.insert(at, *rng.choice(DEBRIS).unwrap()),
        }
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let outcome = Module::parse("damaged.ptx", bytes).and_then(|module| {
            let once = module.format()?;
            assert_eq!(once.format().unwrap().to_string(), once.to_string(), "{text}");
            module.extract([], module.symbols().map(|symbol| symbol.name()))?;
            module.calls()?;
            ptx::link([&module])
        });
        if let Err(error) = outcome {
            assert_eq!(error.diagnostics()[0].file(), Some("damaged.ptx"), "{error}\n{text}");
        }
    }
}
