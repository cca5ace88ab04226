//! Places nested groups of boxes, and finds ways for the edges between them.
//!
//! A layered layout takes far more than linear time, so the library `dagre` only ever sees a
//! *run*: a few neighbours in one group. A group is a stack of runs, and counts as one box in
//! the run that holds it.

use std::collections::BTreeMap;
use std::rc::Rc;

use dagre::{EdgeLabel, LayoutOptions, NodeLabel, RankAlign};
use rustc_hash::FxHashMap;

/// The most members of a run.
const MAX_RUN: usize = 32;
/// The room between layers, between neighbours, and inside a frame.
const LAYER_GAP: i32 = 24;
const SIDE_GAP: i32 = 16;
const PADDING: i32 = 20;
/// Stands for the way out at the bottom of a run, in the place of a member's number.
const EXIT: usize = MAX_RUN;

/// A box, a group or a run. It comes after the item that holds it.
pub(crate) type Item = usize;

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Point {
    pub x: i32,
    pub y: i32,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Rectangle {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Rectangle {
    pub fn top(self) -> Point {
        Point { x: self.x + self.width / 2, y: self.y }
    }

    pub fn bottom(self) -> Point {
        Point { y: self.y + self.height, ..self.top() }
    }
}

pub(crate) struct Layout {
    items: Vec<ItemData>,
}

#[derive(Default)]
struct ItemData {
    parent: Item,
    depth: usize,
    /// Its number among the members of its parent.
    number: usize,
    members: Vec<Item>,
    is_run: bool,
    padding: i32,
    rectangle: Rectangle,
    /// For a run, the weights of the edges between its members, and then where all went.
    edges: BTreeMap<(usize, usize), i32>,
    solution: Option<Rc<Solution>>,
}

/// The runs that were laid out before. Most come back in every pass.
#[derive(Default)]
pub(crate) struct Cache(FxHashMap<Problem, Rc<Solution>>);

#[derive(PartialEq, Eq, Hash)]
struct Problem {
    sizes: Vec<(i32, i32)>,
    edges: BTreeMap<(usize, usize), i32>,
}

#[derive(Default)]
struct Solution {
    size: (i32, i32),
    corners: Vec<Point>,
    ways: BTreeMap<(usize, usize), Vec<Point>>,
}

impl Default for Layout {
    fn default() -> Self {
        Self { items: vec![ItemData { padding: PADDING, ..ItemData::default() }] }
    }
}

/// Saying what there is. Members are added from top to bottom.
impl Layout {
    /// The group that holds all.
    pub const ROOT: Item = 0;

    pub fn add_box(&mut self, group: Item, (width, height): (i32, i32)) -> Item {
        let item = self.add_group(group);
        self.items[item].rectangle = Rectangle { x: 0, y: 0, width, height };
        item
    }

    pub fn add_group(&mut self, group: Item) -> Item {
        let open = self.items[group]
            .members
            .last()
            .filter(|&&run| self.items[run].members.len() < MAX_RUN);
        let run = open.copied().unwrap_or_else(|| self.push(group, true));
        self.push(run, false)
    }

    /// A group with room around it.
    pub fn add_frame(&mut self, group: Item) -> Item {
        let item = self.add_group(group);
        self.items[item].padding = PADDING;
        item
    }

    /// Makes room for an edge to a later box. A strong edge is kept straight.
    pub fn connect(&mut self, from: Item, to: Item, is_strong: bool) {
        self.reserve(self.legs(from, to), if is_strong { 8 } else { 2 });
    }

    /// Makes room for an edge from a box to the bottom of a group around it.
    pub fn lead_out(&mut self, from: Item, group: Item) {
        self.reserve(self.legs(from, group), 2);
    }

    fn push(&mut self, parent: Item, is_run: bool) -> Item {
        let item = self.items.len();
        let number = self.items[parent].members.len();
        self.items[parent].members.push(item);
        let depth = self.items[parent].depth + 1;
        self.items.push(ItemData { parent, depth, number, is_run, ..ItemData::default() });
        item
    }

    fn reserve(&mut self, legs: Vec<(Item, (usize, usize))>, weight: i32) {
        for (run, ends) in legs {
            self.items[run].edges.insert(ends, weight);
        }
    }

    /// The runs that an edge passes, each with the two members that it joins there.
    fn legs(&self, mut from: Item, mut to: Item) -> Vec<(Item, (usize, usize))> {
        let mut legs = Vec::new();
        while from != to {
            let source = &self.items[from];
            let target = &self.items[to];
            let is_last = source.parent == target.parent;
            if !is_last && target.depth >= source.depth {
                to = target.parent;
                continue;
            }
            if !source.is_run {
                legs.push((
                    source.parent,
                    (source.number, if is_last { target.number } else { EXIT }),
                ));
            }
            from = if is_last { to } else { source.parent };
        }
        legs
    }
}

/// Finding and reading the places.
impl Layout {
    pub fn arrange(&mut self, cache: &mut Cache) {
        for item in (0..self.items.len()).rev() {
            match &self.items[item] {
                data if data.members.is_empty() => {}
                data if data.is_run => self.arrange_run(item, cache),
                _ => self.stack_runs(item),
            }
        }
        for item in 1..self.items.len() {
            let Rectangle { x, y, .. } = self.rectangle(self.items[item].parent);
            let rectangle = &mut self.items[item].rectangle;
            rectangle.x += x;
            rectangle.y += y;
        }
    }

    pub fn rectangle(&self, item: Item) -> Rectangle {
        self.items[item].rectangle
    }

    /// The points between the ends of an edge that room was made for.
    pub fn way(&self, from: Item, to: Item) -> Vec<Point> {
        let points = self.legs(from, to).into_iter().flat_map(|(run, ends)| {
            let ItemData { rectangle, solution, .. } = &self.items[run];
            let way = solution.iter().flat_map(move |solution| &solution.ways[&ends]);
            way.map(|point| Point { x: rectangle.x + point.x, y: rectangle.y + point.y })
        });
        points.collect()
    }

    fn arrange_run(&mut self, run: Item, cache: &mut Cache) {
        let members = self.items[run].members.clone();
        let sizes = members.iter().map(|&item| self.rectangle(item)).map(|r| (r.width, r.height));
        let problem =
            Problem { sizes: sizes.collect(), edges: std::mem::take(&mut self.items[run].edges) };
        let solution =
            cache.0.entry(problem).or_insert_with_key(|problem| Rc::new(problem.solve())).clone();
        for (&item, corner) in members.iter().zip(&solution.corners) {
            let rectangle = &mut self.items[item].rectangle;
            rectangle.x = corner.x;
            rectangle.y = corner.y;
        }
        let data = &mut self.items[run];
        (data.rectangle.width, data.rectangle.height) = solution.size;
        data.solution = Some(solution);
    }

    fn stack_runs(&mut self, group: Item) {
        let runs = self.items[group].members.clone();
        let padding = self.items[group].padding;
        let width = runs.iter().map(|&run| self.rectangle(run).width).max().unwrap_or(0);
        let mut y = padding;
        for run in runs {
            let rectangle = &mut self.items[run].rectangle;
            rectangle.x = padding + (width - rectangle.width) / 2;
            rectangle.y = y;
            y += rectangle.height + LAYER_GAP;
        }
        let rectangle = &mut self.items[group].rectangle;
        rectangle.width = width + 2 * padding;
        rectangle.height = y - LAYER_GAP + padding;
    }
}

impl Problem {
    fn solve(&self) -> Solution {
        let mut graph = dagre::graph::Graph::<NodeLabel, EdgeLabel>::new();
        for (number, &(width, height)) in self.sizes.iter().enumerate().chain([(EXIT, &(0, 0))]) {
            let label =
                NodeLabel { width: width.into(), height: height.into(), ..NodeLabel::default() };
            graph.set_node(number.to_string(), Some(label));
        }
        // Every member leads to the exit, which so comes to lie below them all.
        let is_last =
            |&number: &usize| self.edges.range((number, 0)..=(number, EXIT)).next().is_none();
        let loose_ends = (0..self.sizes.len()).filter(is_last).map(|number| ((number, EXIT), 0));
        for ((from, to), weight) in self.edges.clone().into_iter().chain(loose_ends) {
            let label = EdgeLabel { weight, ..EdgeLabel::default() };
            graph.set_edge(from.to_string(), to.to_string(), Some(label), None);
        }
        let options = LayoutOptions {
            nodesep: SIDE_GAP.into(),
            edgesep: 10.0,
            ranksep: LAYER_GAP.into(),
            rank_align: RankAlign::Top,
            ..LayoutOptions::default()
        };
        dagre::layout(&mut graph, Some(options));

        let mut solution = Solution::default();
        for (number, &(width, height)) in self.sizes.iter().enumerate() {
            let centre = graph.node(&number.to_string()).and_then(|node| node.x.zip(node.y));
            let (x, y) = centre.unwrap_or_default();
            let corner = Point { x: x as i32 - width / 2, y: y as i32 - height / 2 };
            solution.corners.push(corner);
            solution.size =
                (solution.size.0.max(corner.x + width), solution.size.1.max(corner.y + height));
        }
        for &(from, to) in self.edges.keys() {
            let edge = graph.edge(&from.to_string(), &to.to_string(), None);
            let points = edge.map_or(&[][..], |edge| &edge.points);
            // The first and last lie on the members, and the one next to each only in the gap.
            let inner = points.get(2..points.len().saturating_sub(2)).unwrap_or_default();
            let mut way: Vec<_> =
                inner.iter().map(|at| Point { x: at.x as i32, y: at.y as i32 }).collect();
            way.extend(
                way.last().filter(|_| to == EXIT).map(|&last| Point { y: solution.size.1, ..last }),
            );
            solution.ways.insert((from, to), way);
        }
        solution.make_room_for_ways();
        solution
    }
}

impl Solution {
    /// The library leaves the ways that pass the members on either side out of its bounds.
    fn make_room_for_ways(&mut self) {
        let xs = || self.ways.values().flatten().map(|point| point.x);
        let left = xs().fold(0, i32::min);
        let right = xs().fold(self.size.0, i32::max);
        self.size.0 = right - left;
        self.ways.values_mut().flatten().chain(&mut self.corners).for_each(|point| point.x -= left);
    }
}
