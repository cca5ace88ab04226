//! The values of numbers and strings.

/// The low 64 bits of a decimal integer.
pub(crate) fn integer(text: &[u8]) -> Option<u64> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let magnitude = digits.iter().try_fold(0_u64, |sum, &digit| {
        digit.is_ascii_digit().then(|| sum.wrapping_mul(10).wrapping_add((digit - b'0').into()))
    })?;
    Some(if digits.len() < text.len() { magnitude.wrapping_neg() } else { magnitude })
}

/// The bits of `s_NUMBER` or `d_NUMBER`, where the number is as C's `strtod` reads it.
pub(crate) fn float(text: &[u8]) -> Option<u64> {
    let number = str::from_utf8(&text[2..]).ok()?;
    Some(match text[0] {
        b's' => number.parse().ok().or(hexadecimal(number).map(|it| it as f32))?.to_bits().into(),
        _ => number.parse().ok().or(hexadecimal(number))?.to_bits(),
    })
}

fn hexadecimal(number: &str) -> Option<f64> {
    let lower = number.to_ascii_lowercase();
    let rest = lower.strip_prefix(['+', '-']).unwrap_or(&lower).strip_prefix("0x")?;
    let (digits, exponent) = rest.split_once('p').unwrap_or((rest, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let significand = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()? as f64;
    let exponent =
        exponent.parse::<i32>().ok()?.saturating_sub(4 * fraction.len() as i32).clamp(-2000, 2000);
    // Neither half of the exponent is out of a double's range.
    let magnitude = significand * 2_f64.powi(exponent / 2) * 2_f64.powi(exponent - exponent / 2);
    Some(if number.starts_with('-') { -magnitude } else { magnitude })
}

/// The bytes of a string in its quotes, with the escapes of GNU as.
pub(crate) fn string(text: &[u8]) -> Vec<u8> {
    let mut rest = &text[1..text.len() - 1];
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some(&first) = rest.split_off_first() {
        bytes.push(if first == b'\\' { escaped(&mut rest) } else { first });
    }
    bytes
}

fn escaped(rest: &mut &[u8]) -> u8 {
    let (radix, most) = match rest.first() {
        Some(b'0'..=b'9') => (8_u8, 3),
        _ => match rest.split_off_first().copied().unwrap_or(b'\\') {
            b'x' | b'X' => (16, usize::MAX),
            b'b' => return 8,
            b't' => return b'\t',
            b'n' => return b'\n',
            b'v' => return 11,
            b'f' => return 12,
            b'r' => return b'\r',
            other => return other,
        },
    };
    let digits =
        rest.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix.max(10).into()));
    let (value, count) = digits.fold((0_u8, 0), |(sum, count), digit| {
        (sum.wrapping_mul(radix).wrapping_add(digit as u8), count + 1)
    });
    *rest = &rest[count..];
    value
}

#[test]
fn literals_have_the_values_that_c_and_gnu_as_give_them() {
    assert_eq!(integer(b"-1"), integer(b"18446744073709551615"));
    assert_eq!(float(b"s_1.5"), Some(1.5_f32.to_bits().into()));
    assert_eq!(float(b"d_-0x1.8p1"), Some((-3_f64).to_bits()));
    assert_eq!(float(b"d_0x1p-1074"), Some(1));
    assert_eq!(float(b"d_one"), None);
    assert_eq!(string(br#""a\n\1011\x41g\"\\\q""#), b"a\nA1Ag\"\\q");
}
