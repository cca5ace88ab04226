//! Sorting by small keys, in linear time.

use std::ops::Range;

/// Items in the order of their keys. Those of one key keep the order that they came in.
pub struct Groups<T> {
    items: Vec<T>,
    starts: Vec<u32>,
}

impl<T> Default for Groups<T> {
    fn default() -> Self {
        Self { items: Vec::new(), starts: Vec::new() }
    }
}

impl<T: Copy> Groups<T> {
    /// Sorts items whose keys are below `count`.
    pub fn new(count: usize, keyed: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut starts = vec![0; count + 2];
        let mut filler = None;
        for (key, item) in keyed.clone() {
            starts[key as usize + 2] += 1;
            filler = Some(item);
        }
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut items = filler.map_or(Vec::new(), |filler| vec![filler; total as usize]);
        for (key, item) in keyed {
            let next = &mut starts[key as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        }
        Self { items, starts }
    }

    /// The items of one key.
    #[inline]
    pub fn of(&self, key: u32) -> &[T] {
        self.among(key..key + 1)
    }

    /// The items of several keys.
    #[inline]
    pub fn among(&self, keys: Range<u32>) -> &[T] {
        let start = self.starts[keys.start as usize];
        let end = self.starts[keys.end as usize];
        &self.items[start as usize..end as usize]
    }
}

#[test]
fn items_of_one_key_keep_their_order() {
    let groups = Groups::new(4, [(2, 'c'), (0, 'b'), (2, 'a'), (3, 'd')].into_iter());
    assert_eq!([0, 1, 2].map(|key| groups.of(key)), [&['b'][..], &[], &['c', 'a']]);
    assert_eq!(groups.among(1..4), ['c', 'a', 'd']);
}
