//! Rules for masks, shifts and extensions.

use super::{merge_constants, require, rules};
use crate::{Op, Range};

rules! { |g, s|
    AND {
        "x & x = x" => (s.a == s.b).then_some(s.a),
        "x & -1 = x" => (s.k? == -1).then_some(s.a),
        "x & mask = x, for x within the mask" => {
            let mask = s.k.filter(|&k| k >= 0 && k & k.wrapping_add(1) == 0)?;
            g.range(s.a).within(Range::new(0, mask)).then_some(s.a)
        },
        "(x & j) & k = x & (j & k)" => merge_constants(g, s),
        "extend(x) & k = x & k, for k within the width" => {
            let Op::Extend(scalar) = g.op(s.a) else { return None };
            require((s.k? as u64).unbounded_shr(8 * scalar.bytes()) == 0)?;
            Some(g.make(Op::And, &[g.input(s.a, 0), s.b]))
        },
    }
    OR_XOR {
        "x | 0 = x ^ 0 = x" => (s.k? == 0).then_some(s.a),
        "x | x = x" => (s.op == Op::Or && s.a == s.b).then_some(s.a),
        "x ^ x = 0" => (s.op == Op::Xor && s.a == s.b).then(|| g.int(0)),
        "(x | j) | k = x | (j | k), and so for ^" => merge_constants(g, s),
    }
    SHIFT {
        "x << k = x << (k & 63)" => {
            require(!(0..64).contains(&s.k?))?;
            Some(g.make_with_int(s.op, s.a, s.k? & 63))
        },
        "x << 0 = x" => (s.k? == 0).then_some(s.a),
        "x << (y & 63) = x << y" => {
            let (y, mask) = g.as_binary_with_int(s.b, Op::And)?;
            (mask & 63 == 63).then(|| g.make(s.op, &[s.a, y]))
        },
        "(x << j) << k = x << (j + k)" => {
            let (x, j) = g.as_binary_with_int(s.a, s.op)?;
            let total = (j & 63) + s.k?;
            (total < 64).then(|| g.make_with_int(s.op, x, total))
        },
    }
    EXTEND {
        "extend(x) = x, for x that fits" => {
            let Op::Extend(scalar) = s.op else { return None };
            g.range(s.a).within(scalar.ty().range()).then_some(s.a)
        },
        "extend(wider extend(x)) = extend(x)" => {
            let (Op::Extend(outer), Op::Extend(inner)) = (s.op, g.op(s.a)) else { return None };
            (inner.bytes() >= outer.bytes()).then(|| g.make(s.op, &[g.input(s.a, 0)]))
        },
    }
}
