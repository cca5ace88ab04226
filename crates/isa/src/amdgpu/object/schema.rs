//! What a loader expects of the metadata. Keys that are not listed may hold anything.

use super::yaml::{self, Flaw, Node, Value};

enum Shape {
    Integer,
    Boolean,
    Text,
    OneOf(&'static [&'static str]),
    List(&'static Shape),
    /// A list of so many integers.
    Integers(usize),
    /// The keys that are required, and the others.
    Map(Keys, Keys),
}

type Keys = &'static [(&'static str, Shape)];

use Shape::*;

const ROOT: Shape = Map(
    &[("amdhsa.version", Integers(2)), ("amdhsa.kernels", List(&KERNEL))],
    &[("amdhsa.printf", List(&Text))],
);

const KERNEL: Shape = Map(
    &[
        (".name", Text),
        (".symbol", Text),
        (".kernarg_segment_size", Integer),
        (".kernarg_segment_align", Integer),
        (".group_segment_fixed_size", Integer),
        (".private_segment_fixed_size", Integer),
        (".wavefront_size", Integer),
        (".sgpr_count", Integer),
        (".vgpr_count", Integer),
        (".max_flat_workgroup_size", Integer),
    ],
    &[
        (".args", List(&ARGUMENT)),
        (".language", OneOf(&["OpenCL C", "OpenCL C++", "HCC", "HIP", "OpenMP", "Assembler"])),
        (".language_version", Integers(2)),
        (".reqd_workgroup_size", Integers(3)),
        (".workgroup_size_hint", Integers(3)),
        (".vec_type_hint", Text),
        (".device_enqueue_symbol", Text),
        (".uses_dynamic_stack", Boolean),
        (".workgroup_processor_mode", Integer),
        (".sgpr_spill_count", Integer),
        (".vgpr_spill_count", Integer),
        (".uniform_work_group_size", Integer),
    ],
);

const ACCESS: Shape = OneOf(&["read_only", "write_only", "read_write"]);

const ARGUMENT: Shape = Map(
    &[(".size", Integer), (".offset", Integer), (".value_kind", VALUE_KIND)],
    &[
        (".name", Text),
        (".type_name", Text),
        (".pointee_align", Integer),
        (".address_space", OneOf(&["private", "global", "constant", "local", "generic", "region"])),
        (".access", ACCESS),
        (".actual_access", ACCESS),
        (".is_const", Boolean),
        (".is_restrict", Boolean),
        (".is_volatile", Boolean),
        (".is_pipe", Boolean),
    ],
);

#[rustfmt::skip]
const VALUE_KIND: Shape = OneOf(&[
    "by_value", "global_buffer", "dynamic_shared_pointer", "sampler", "image", "pipe", "queue",
    "hidden_block_count_x", "hidden_block_count_y", "hidden_block_count_z",
    "hidden_group_size_x", "hidden_group_size_y", "hidden_group_size_z",
    "hidden_remainder_x", "hidden_remainder_y", "hidden_remainder_z",
    "hidden_global_offset_x", "hidden_global_offset_y", "hidden_global_offset_z",
    "hidden_grid_dims", "hidden_none", "hidden_printf_buffer", "hidden_hostcall_buffer",
    "hidden_heap_v1", "hidden_default_queue", "hidden_completion_action",
    "hidden_multigrid_sync_arg", "hidden_dynamic_lds_size", "hidden_private_base",
    "hidden_shared_base", "hidden_queue_ptr",
]);

/// Text that stands where a number or a truth belongs is read as one.
pub fn check(root: &mut Node) -> Result<(), Flaw> {
    ROOT.check(root)
}

impl Shape {
    fn check(&self, node: &mut Node) -> Result<(), Flaw> {
        let converted = match (self, &node.value) {
            (Integer, Value::Text(text)) => yaml::integer(text),
            (Boolean, Value::Text(text)) => yaml::boolean(text),
            _ => None,
        };
        if let Some(value) = converted {
            node.value = value;
        }
        match (self, &mut node.value) {
            (Integer, Value::Integer(_))
            | (Boolean, Value::Boolean(_))
            | (Text, Value::Text(_)) => Ok(()),
            (OneOf(names), Value::Text(name)) if names.contains(&&**name) => Ok(()),
            (List(shape), Value::List(items)) => {
                items.iter_mut().try_for_each(|item| shape.check(item))
            }
            (&Integers(count), Value::List(items)) if items.len() == count => {
                items.iter_mut().try_for_each(|item| Integer.check(item))
            }
            (Map(required, others), Value::Map(pairs)) => {
                for (index, (key, shape)) in required.iter().chain(*others).enumerate() {
                    match pairs
                        .iter_mut()
                        .find(|pair| matches!(&pair.0, Value::Text(name) if name == key))
                    {
                        Some((_, value)) => shape.check(value)?,
                        None if index < required.len() => {
                            return Err((node.at, format!("`{key}` is missing here")));
                        }
                        None => {}
                    }
                }
                Ok(())
            }
            _ => Err((node.at, format!("expected {}", self.describe()))),
        }
    }

    fn describe(&self) -> String {
        match self {
            Integer => "an integer".into(),
            Boolean => "`true` or `false`".into(),
            Text => {
                "text, which needs `!str` before it if it looks like a number or a truth".into()
            }
            OneOf(names) => format!("one of {}", names.join(", ")),
            List(_) => "a list".into(),
            Integers(count) => format!("a list of {count} integers"),
            Map(..) => "keys with values".into(),
        }
    }
}
