//! Works on the functions of a large module on all cores, with the same result as on one.

use std::num::NonZero;
use std::sync::Mutex;
use std::thread;

/// A thread pays for itself with this many nodes to work on.
const NODES_PER_THREAD: usize = 100_000;

/// Maps items, each of which has so many nodes, and keeps their order.
pub fn map_in_parallel<T: Send, U: Send>(
    items: Vec<T>,
    nodes: impl Fn(&T) -> usize,
    work: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    // The largest item keeps one thread busy, however large it is.
    let largest = items.iter().map(&nodes).max().unwrap_or(0);
    let others = items.iter().map(&nodes).sum::<usize>() - largest;
    let wanted = items.len().min(1 + others / NODES_PER_THREAD);
    if wanted < 2 {
        return items.into_iter().map(work).collect();
    }
    let mut results: Vec<Option<U>> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.into_iter().zip(&mut results));
    let take_turns = || {
        while let Some((item, result)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
            *result = Some(work(item));
        }
    };
    thread::scope(|scope| {
        for _ in 1..wanted.min(thread::available_parallelism().map_or(1, NonZero::get)) {
            // A thread that cannot be had leaves its share to the others.
            let _ = thread::Builder::new().spawn_scoped(scope, take_turns);
        }
        take_turns();
    });
    results.into_iter().flatten().collect()
}

#[test]
fn results_keep_their_order() {
    let squares = map_in_parallel((0..1000).collect(), |_| 1000, |number: u32| number * number);
    assert!(squares.into_iter().eq((0..1000).map(|number| number * number)));
}
