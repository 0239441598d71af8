//! One field as a number, however a program or a person has written it.

use super::text::quote;
use crate::base::Real;

/// `%g` keeps this many digits, and fewer only if the rest are zeros.
const DIGITS_OF_A_ROUNDED_INDEX: usize = 5;

/// Another language's spelling of a number, as Rust writes it.
fn respelled(word: &[u8]) -> Vec<u8> {
    let mut spelled = word.to_ascii_lowercase();
    // C's `nan(ind)`, and Julia's `NaN32` and `Inf32`.
    let special = spelled.windows(3).position(|name| name == b"nan" || name == b"inf");
    if let Some(end) = special.map(|at| at + 3) {
        if matches!(&spelled[end..], [b'(', .., b')'] | b"32") {
            spelled.truncate(end);
        }
        return spelled;
    }
    for byte in &mut spelled {
        match *byte {
            b',' => *byte = b'.',
            b'd' | b'f' | b'q' => *byte = b'e',
            _ => {}
        }
    }
    // Fortran drops the letter of an exponent of three digits.
    if let [ref mantissa @ .., b'0'..=b'9', b'+' | b'-', b'1'..=b'9', _, _] = spelled[..]
        && mantissa.contains(&b'.')
    {
        spelled.insert(spelled.len() - 4, b'e');
    }
    spelled
}

pub(super) fn value<R: Real>(word: &[u8]) -> Result<R, String> {
    let spelled = respelled(word);
    let value: R =
        fast_float2::parse(&spelled).map_err(|_| format!("{} is not a number", quote(word)))?;
    if value.is_infinite() && spelled.iter().any(u8::is_ascii_digit) {
        let range = std::any::type_name::<R>();
        return Err(format!("{} is beyond the range of {range}", quote(word)));
    }
    Ok(value)
}

pub(super) fn check_integer(word: &[u8]) -> Result<(), String> {
    if value::<f64>(word)?.fract() == 0.0 {
        return Ok(());
    }
    Err(format!(
        "{} is not one whole number, but the banner says integer; correct it, or declare the file \
         real",
        quote(word)
    ))
}

/// An index or a size of at most `most`. It may be written as a real number, such as `2.0`, unless it
/// could then stand for another.
pub(super) fn count(word: &[u8], most: usize) -> Result<Option<usize>, String> {
    if let Some(count) = std::str::from_utf8(word).ok().and_then(|text| text.parse().ok()) {
        return Ok(Some(count).filter(|&count| count <= most));
    }
    let Ok(number) = value::<f64>(word) else { return Ok(None) };
    let is_grouped = groups_thousands(word, b'.') || groups_thousands(word, b',');
    if is_grouped && 1000.0 * number <= most as f64 {
        return Err(format!("the mark in {} could separate thousands; drop it", quote(word)));
    }
    let exact = 0.0..=(most as f64).min((1u64 << f64::MANTISSA_DIGITS) as f64 - 1.0);
    if number.fract() != 0.0 || !exact.contains(&number) {
        return Ok(None);
    }
    let mantissa = word.iter().take_while(|byte| !byte.is_ascii_alphabetic());
    let digits = mantissa.filter(|byte| byte.is_ascii_digit()).count();
    if digits >= DIGITS_OF_A_ROUNDED_INDEX && number >= 10f64.powi(digits as i32) {
        return Err(format!("{} may have been rounded; write all of its digits", quote(word)));
    }
    Ok(Some(number as usize))
}

/// A one-based index, made zero-based.
pub(super) fn index(what: &str, word: &[u8], len: usize) -> Result<usize, String> {
    match count(word, len)? {
        Some(0) => {
            Err(format!("{what} index 0: Matrix Market counts from one, so add one to every index"))
        }
        Some(index) => Ok(index - 1),
        None => Err(format!("the {what} index must be from 1 to {len}, but is {}", quote(word))),
    }
}

/// Whether `mark` stands where one that separates thousands would.
pub(super) fn groups_thousands(word: &[u8], mark: u8) -> bool {
    let unsigned = word.strip_prefix(b"-").or(word.strip_prefix(b"+")).unwrap_or(word);
    let Some(at) = unsigned.iter().position(|&byte| byte == mark) else { return false };
    let (before, after) = (&unsigned[..at], &unsigned[at + 1..]);
    (1..=3).contains(&before.len())
        && before[0] != b'0'
        && after.len() == 3
        && after.iter().all(u8::is_ascii_digit)
}
