//! One program with its packets: bpftool runs them in the kernel, and the interpreter judges that.

use std::fmt::Write;

use object::{Object, ObjectSection, ObjectSymbol};
use seaway::build::BpfKind;
use seaway::simple::{Compiler, Instance, Value};
use serde_json::{Value as Json, json};

use crate::linux::Linux;

/// A socket's filter does not see the Ethernet header.
const HEADER_BYTES: usize = 14;

pub struct Case {
    pub kind: BpfKind,
    /// Its entry is `filter`, or the example's `firewall`.
    pub source: String,
    pub object: Vec<u8>,
    pub trap_verdict: i32,
    pub frames: Vec<Vec<u8>>,
    /// A map's name, with a key that user space sets to zero before the first frame.
    pub preset: Option<(&'static str, i64)>,
}

impl Case {
    /// Leaves its files in a folder of this name, with a script for `bpftool batch`.
    pub fn prepare(&self, linux: &Linux, name: &str) {
        linux.add(&format!("{name}/f.o"), &self.object);
        let pins = format!("/sys/fs/bpf/{name}");
        let mut batch = format!("prog load {name}/f.o {pins}_program pinmaps {pins}\n");
        if let Some((map, key)) = self.preset {
            let key = key.to_le_bytes().map(|byte| byte.to_string()).join(" ");
            writeln!(batch, "map update pinned {pins}/{map} key {key} value 0 0 0 0 0 0 0 0")
                .unwrap();
        }
        for (number, frame) in self.frames.iter().enumerate() {
            linux.add(&format!("{name}/{number}"), frame);
            writeln!(batch, "prog run pinned {pins}_program data_in {name}/{number} data_out -")
                .unwrap();
        }
        for (section, variables) in self.state() {
            let own = vec![format!("f_{}", &section[1..])];
            for map in if section == ".maps" { variables } else { own } {
                writeln!(batch, "map dump pinned {pins}/{map}").unwrap();
            }
        }
        linux.add(&format!("{name}/batch"), batch);
    }

    /// Each section of state, with the names in it.
    fn state(&self) -> Vec<(String, Vec<String>)> {
        let file = object::File::parse(&self.object[..]).unwrap();
        let sections =
            [".data", ".bss", ".maps"].into_iter().filter_map(|it| file.section_by_name(it));
        let with_names = |section: object::Section<'_, '_>| {
            let own = file
                .symbols()
                .filter(|it| it.is_global() && it.section_index() == Some(section.index()));
            (
                section.name().unwrap().to_owned(),
                own.map(|it| it.name().unwrap().to_owned()).collect(),
            )
        };
        sections.map(with_names).collect()
    }

    /// Holds bpftool's JSON against the interpreter.
    pub fn judge(&self, printed: &str) -> Result<(), String> {
        let commands: Vec<Json> = serde_json::from_str(printed).map_err(|_| "it was not loaded")?;
        let outputs = |verb| {
            let own = commands.iter().filter(move |it| it["command"][1] == verb);
            own.map(|it| (it["command"][3].as_str().unwrap(), &it["output"]))
        };
        let same = |what: &str, kernel: Json, interpreter: Json| match kernel == interpreter {
            true => Ok(()),
            false => {
                Err(format!("{what}: the kernel has {kernel}, and the interpreter {interpreter}"))
            }
        };
        same("runs", outputs("run").count().into(), self.frames.len().into())?;
        let mut instance = self.interpreter();
        let entry = if self.source.contains("val firewall") { "firewall" } else { "filter" };
        for (frame, (_, run)) in self.frames.iter().zip(outputs("run")) {
            let is_socket = self.kind == BpfKind::Socket;
            let mut packet =
                [Value::Bytes(frame[if is_socket { HEADER_BYTES } else { 0 }..].to_vec())];
            let verdict = match instance.call_mut(entry, &mut packet) {
                Ok(Value::Int(verdict)) => {
                    if !is_socket {
                        same("the packet", run["data_out"].clone(), plain(&packet[0]))?;
                    }
                    verdict as u32
                }
                _ => self.trap_verdict as u32,
            };
            same(&format!("the verdict on {frame:?}"), run["retval"].clone(), verdict.into())?;
        }

        let mut judged = 0;
        for (path, dump) in outputs("dump") {
            let rows = Vec::from_iter(dump.as_array().unwrap().iter().map(|row| &row["formatted"]));
            let Some(section) = rows.first().and_then(|row| row["value"].as_object()) else {
                let map = path.rsplit('/').next().unwrap();
                let own = rows.iter().map(|row| row["key"].as_i64().unwrap());
                for key in own.chain(-1..32) {
                    let row = rows.iter().find(|row| row["key"] == key);
                    let entry = row.map_or(json!([0, 0]), |row| json!([1, row["value"]]));
                    let value = instance.call(&format!("read_{map}"), &[key.into()]).unwrap();
                    same(&format!("{map} at {key}"), entry, plain(&value))?;
                }
                judged += 1;
                continue;
            };
            let variables = section.values().flat_map(|all| all.as_array().unwrap());
            for (name, value) in variables.flat_map(|it| it.as_object().unwrap()) {
                same(
                    name,
                    value.clone(),
                    plain(&instance.call(&format!("read_{name}"), &[]).unwrap()),
                )?;
                judged += 1;
            }
        }
        same(
            "variables",
            judged.into(),
            self.state().iter().map(|it| it.1.len()).sum::<usize>().into(),
        )
    }

    /// The program after its top level, with a function that reads each part of its state.
    fn interpreter(&self) -> Instance {
        let mut source = self.source.clone();
        for (section, names) in self.state() {
            for it in names {
                source += &match &section[..] {
                    ".maps" => format!(
                        "val read_{it} = {{ int key -> new int[] {{ sys.bpf.has({it}, key), sys.bpf.get({it}, key) }}; }};"
                    ),
                    _ => format!("val read_{it} = {{ -> {it}; }};"),
                };
            }
        }
        source.extend(self.preset.map(|(map, key)| format!("sys.bpf.set({map}, {key}, 0);")));
        let compiler = Compiler::new().optimize(false).interpret(true);
        let mut instance = compiler.compile("f.smp", source).unwrap().instance().unwrap();
        instance.capture_output();
        instance.run(0).unwrap();
        instance
    }
}

fn plain(value: &Value) -> Json {
    match value {
        Value::Int(number) => json!(number),
        Value::Ints(numbers) => json!(numbers),
        Value::Bytes(bytes) => json!(bytes),
        Value::Json(text) => serde_json::from_str(text).unwrap(),
        other => panic!("{other:?} is no state"),
    }
}
