//! Builds a value from a tree, with an object that has a method for some of its rules.

use std::collections::hash_map::Entry;

use pyo3::prelude::*;
use pyo3::types::PyList;
use rustc_hash::FxHashMap;

use super::Node;

pub fn fold<'py>(root: &Node, actions: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let py = actions.py();
    let mut methods = FxHashMap::default();
    root.inner().try_fold(|node, mut values: Vec<Bound<PyAny>>| {
        let method = match node.rule().map(|rule| methods.entry(rule)) {
            None => &None,
            Some(Entry::Occupied(known)) => known.into_mut(),
            Some(Entry::Vacant(new)) => {
                let method = method_for(actions, new.key())?;
                &*new.insert(method)
            }
        };
        if let Some(method) = method {
            return method.call1((root.at(node), PyList::new(py, values)?));
        }
        // A rule that can have a list always gives one, however few its items.
        if values.len() > 1 || node.shape().any(|(_, is_list)| is_list) {
            return Ok(PyList::new(py, values)?.into_any());
        }
        values.pop().map_or_else(|| root.text_of(py, node), Ok)
    })
}

/// For the rule `key-value:sym<pair>`, the first that the object has of that very name,
/// `key_value_pair` and `key_value`.
fn method_for<'py>(actions: &Bound<'py, PyAny>, rule: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
    let (proto, candidate) = rule.split_once(':').unwrap_or((rule, ""));
    let symbol = candidate.strip_prefix("sym").unwrap_or(candidate);
    let symbol = symbol.trim_matches(['<', '>', '«', '»', ' ']);
    let spelled = |name: &str| name.replace(['-', '\''], "_");
    let of_candidate = (!symbol.is_empty()).then(|| spelled(&format!("{proto}_{symbol}")));
    for name in [rule.to_owned()].into_iter().chain(of_candidate).chain([spelled(proto)]) {
        if let Some(method) = actions.getattr_opt(name)?.filter(|found| found.is_callable()) {
            return Ok(Some(method));
        }
    }
    Ok(None)
}
