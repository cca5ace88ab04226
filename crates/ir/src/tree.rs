//! A tree that grows by leaves and answers questions about ancestors in logarithmic time.
//!
//! Beside its parent, each vertex keeps one longer jump, spaced as in a skew-binary number
//! (Myers, "An applicative random-access stack", 1983). Dominator trees are made of it.

/// A rooted tree of the vertices `0..len`. The root is 0, and is its own parent.
#[derive(Clone, Debug)]
pub struct Tree {
    vertices: Vec<Vertex>,
}

#[derive(Clone, Copy, Debug)]
struct Vertex {
    parent: u32,
    jump: u32,
    depth: u32,
}

impl Tree {
    /// A tree of just the root, with room for so many more vertices.
    pub fn with_capacity(count: usize) -> Self {
        let mut vertices = Vec::with_capacity(1 + count);
        vertices.push(Vertex { parent: 0, jump: 0, depth: 0 });
        Self { vertices }
    }

    /// The dominator tree of so many vertices, which are numbered in reverse postorder.
    ///
    /// One pass over the forward edges is enough unless the flow is irreducible. Then passes are
    /// repeated, as in Cooper, Harvey and Kennedy's "A Simple, Fast Dominance Algorithm".
    pub fn dominators<I: Iterator<Item = u32>>(
        count: usize,
        predecessors: impl Fn(u32) -> I,
    ) -> Self {
        let mut previous: Option<Self> = None;
        loop {
            let mut tree = Self::with_capacity(count);
            for vertex in 1..count as u32 {
                let earlier = predecessors(vertex).filter_map(|from| match &previous {
                    _ if from < vertex => Some(from),
                    Some(old) if from > vertex => {
                        Some(old.parent(old.highest_from(from, vertex + 1)))
                            .filter(|&above| above != vertex)
                    }
                    _ => None,
                });
                tree.push(earlier.reduce(|a, b| tree.common_ancestor(a, b)).unwrap_or(0));
            }
            let is_final = (0..count as u32).all(|vertex| {
                let mut later = predecessors(vertex).filter(|&from| from > vertex);
                later.all(|from| tree.is_ancestor(tree.parent(vertex), from))
            });
            if is_final {
                return tree;
            }
            previous = Some(tree);
        }
    }

    /// Adds the next vertex under `parent`.
    #[inline]
    pub fn push(&mut self, parent: u32) {
        let above = self.at(parent);
        let jumped = self.at(above.jump);
        let is_even = above.depth - jumped.depth == jumped.depth - self.at(jumped.jump).depth;
        let jump = if is_even { jumped.jump } else { parent };
        self.vertices.push(Vertex { parent, jump, depth: above.depth + 1 });
    }

    /// A vertex's parent.
    pub fn parent(&self, vertex: u32) -> u32 {
        self.at(vertex).parent
    }

    /// How far a vertex is from the root.
    pub fn depth(&self, vertex: u32) -> u32 {
        self.at(vertex).depth
    }

    /// The highest of `vertex` and its ancestors whose number is at least `floor`.
    pub fn highest_from(&self, mut vertex: u32, floor: u32) -> u32 {
        while vertex != 0 && self.parent(vertex) >= floor {
            let Vertex { parent, jump, .. } = self.at(vertex);
            vertex = if jump >= floor { jump } else { parent };
        }
        vertex
    }

    /// Whether `ancestor` is `vertex` or lies above it.
    pub fn is_ancestor(&self, ancestor: u32, vertex: u32) -> bool {
        self.highest_from(vertex, ancestor) == ancestor
    }

    /// The lowest vertex that is an ancestor of both.
    pub fn common_ancestor(&self, mut a: u32, mut b: u32) -> u32 {
        if a == b {
            return a;
        }
        let depth = self.depth(a).min(self.depth(b));
        a = self.lift(a, depth);
        b = self.lift(b, depth);
        // Vertices of one depth jump equally far.
        while a != b {
            let x = self.at(a);
            let y = self.at(b);
            (a, b) = if x.jump == y.jump { (x.parent, y.parent) } else { (x.jump, y.jump) };
        }
        a
    }

    /// With the vertices numbered in preorder, the numbers of each one's subtree.
    pub fn subtrees(&self) -> Vec<std::ops::Range<u32>> {
        let mut ranges = vec![0..1; self.vertices.len()];
        for (vertex, data) in self.vertices.iter().enumerate().skip(1).rev() {
            // For now a vertex has its place among the numbers of its parent.
            let size = ranges[vertex].end;
            let parent = &mut ranges[data.parent as usize];
            parent.end += size;
            ranges[vertex] = parent.end - size..parent.end;
        }
        for (vertex, data) in self.vertices.iter().enumerate().skip(1) {
            let first = ranges[data.parent as usize].start;
            ranges[vertex] = first + ranges[vertex].start..first + ranges[vertex].end;
        }
        ranges
    }

    fn lift(&self, mut vertex: u32, depth: u32) -> u32 {
        while self.depth(vertex) > depth {
            let Vertex { parent, jump, .. } = self.at(vertex);
            vertex = if self.depth(jump) >= depth { jump } else { parent };
        }
        vertex
    }

    #[inline]
    fn at(&self, vertex: u32) -> Vertex {
        self.vertices[vertex as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::Tree;

    #[test]
    fn jumps_agree_with_walking() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut tree = Tree::with_capacity(0);
        for vertex in 1..400_u32 {
            tree.push(random.u32(vertex.saturating_sub(4)..vertex));
        }
        let path = |from: u32| -> Vec<u32> {
            std::iter::successors(Some(from), |&at| (at != 0).then(|| tree.parent(at))).collect()
        };
        let subtrees = tree.subtrees();
        for _ in 0..2000 {
            let a = random.u32(..400);
            let b = random.u32(..400);
            let above_a = path(a);
            let above_b = path(b);
            let common = above_a.iter().find(|at| above_b.contains(at)).unwrap();
            assert_eq!(tree.common_ancestor(a, b), *common);
            assert_eq!(tree.is_ancestor(a, b), above_b.contains(&a));
            assert_eq!(
                subtrees[a as usize].contains(&subtrees[b as usize].start),
                above_b.contains(&a)
            );
        }
    }
}
