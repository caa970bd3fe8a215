//! NumPy's `.npy`: a Python dictionary that describes the array, then its values.

use super::element::{Element, Family};
use super::value::{Array, Data, Value, expect_end, is_vector};
use crate::error::{Result, bail, error, quoted};
use crate::input::Stream;
use crate::limits::{Budget, MAX_LABEL_BYTES, product, shape_text};
use crate::memory::read_bytes;
use crate::texts::Texts;
use std::io::{BufReader, Read};

pub(super) struct Header {
    pub shape: Vec<usize>,
    pub fortran: bool,
    pub dtype: Dtype,
}

#[derive(Clone, Copy)]
pub(super) enum Dtype {
    Number(Element),
    /// Padded strings of `length` bytes or UTF-32 units.
    Text {
        length: usize,
        unit: Element,
    },
}

pub(super) fn open(mut stream: Stream, budget: Budget) -> Result<Value> {
    let Header { shape, fortran, dtype } = header(&mut stream)?;
    Ok(match dtype {
        Dtype::Number(element) => {
            Value::Numbers(Array { shape, element, fortran, data: Data::Unread(stream) })
        }
        Dtype::Text { length, unit } => {
            Value::Texts(texts(&mut stream, &shape, length, unit, budget)?)
        }
    })
}

pub(super) fn header(stream: &mut dyn Read) -> Result<Header> {
    let length_bytes = match read_bytes(stream, 8)?[..] {
        [0x93, b'N', b'U', b'M', b'P', b'Y', 1, _] => 2,
        [0x93, b'N', b'U', b'M', b'P', b'Y', 2 | 3, _] => 4,
        _ => bail!(Unsupported, "this is not .npy of version 1, 2 or 3"),
    };
    let length =
        read_bytes(stream, length_bytes)?.iter().rfold(0, |n, &byte| n << 8 | usize::from(byte));
    if length > usize::from(u16::MAX) {
        bail!(TooLarge, "too large: the .npy header is past the limit of 64 KiB");
    }
    let text =
        String::from_utf8_lossy(&read_bytes(stream, length)?).replace('"', "'").replace(' ', "");
    let damaged = || error!(Malformed, "the .npy header is damaged");
    let after = |key: &str| text.split_once(key).map(|(_, value)| value).ok_or_else(damaged);
    if after("'descr':")?.starts_with('[') {
        bail!(Unsupported, "this is a structured array; save a plain array of numbers");
    }
    let (descr, _) = after("'descr':'")?.split_once('\'').ok_or_else(damaged)?;
    let (sides, _) = after("'shape':(")?.split_once(')').ok_or_else(damaged)?;
    let shape = sides.split_terminator(',').map(|side| side.trim_end_matches('L').parse().ok());
    let fortran = match after("'fortran_order':")? {
        value if value.starts_with("True") => true,
        value if value.starts_with("False") => false,
        _ => return Err(damaged()),
    };
    Ok(Header {
        shape: shape.collect::<Option<_>>().ok_or_else(damaged)?,
        fortran,
        dtype: dtype(descr)?,
    })
}

fn dtype(descr: &str) -> Result<Dtype> {
    let big_endian = descr.starts_with('>');
    let code = descr.trim_start_matches(['<', '>', '|', '=']);
    let (letter, size) = code.split_at_checked(1).unwrap_or_default();
    let size = size.parse().unwrap_or(0);
    let number = |family| Element::new(family, size, big_endian).map(Dtype::Number);
    let text = |unit| {
        let unit = Element::new(Family::Unsigned, unit, big_endian)?;
        (1..=MAX_LABEL_BYTES).contains(&size).then_some(Dtype::Text { length: size, unit })
    };
    let dtype = match letter {
        "b" | "u" => number(Family::Unsigned),
        "i" => number(Family::Signed),
        "f" if size > 8 => bail!(
            Unsupported,
            "this array is np.longdouble, whose form depends on the machine; convert it with .astype(float)"
        ),
        "f" => number(Family::Float),
        "S" => text(1),
        "U" => text(4),
        "O" => bail!(
            Unsupported,
            "this array holds pickled Python objects; convert it with .astype(float) or .astype(str)"
        ),
        _ => None,
    };
    dtype.ok_or_else(|| {
        error!(Unsupported, "the type {} is neither real numbers nor short text", quoted(descr))
    })
}

pub(super) fn texts(
    stream: &mut dyn Read,
    shape: &[usize],
    length: usize,
    unit: Element,
    budget: Budget,
) -> Result<Texts> {
    if !is_vector(shape) {
        bail!(Malformed, "this {} array holds text, not numbers", shape_text(shape));
    }
    budget.check(product(shape), 1)?;
    budget.check_text(product(shape).saturating_mul(length * unit.size))?;
    let (mut stream, mut bytes) = (BufReader::new(stream), vec![0; length * unit.size]);
    let mut labels = Texts::default();
    for _ in 0..product(shape) {
        stream.read_exact(&mut bytes)?;
        labels.push(&unit.text(&bytes)?);
        budget.check_held(labels.bytes())?;
    }
    expect_end(&mut stream)?;
    Ok(labels)
}
