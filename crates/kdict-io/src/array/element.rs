//! The number types that arrays are stored in.

use crate::error::{Result, bail};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy)]
pub(super) struct Element {
    pub family: Family,
    /// 1, 2, 4 or 8 bytes; at least 2 for a float.
    pub size: usize,
    pub big_endian: bool,
}

impl Element {
    pub const DOUBLE: Self = Self { family: Family::Float, size: 8, big_endian: false };

    pub fn new(family: Family, size: usize, big_endian: bool) -> Option<Self> {
        let known = matches!(size, 2 | 4 | 8) || (size == 1 && family != Family::Float);
        known.then_some(Self { family, size, big_endian })
    }

    /// Converts consecutive elements.
    pub fn decode(self, bytes: &[u8], values: &mut [f64]) {
        macro_rules! convert {
            ($type:ty, $to_f64:expr) => {
                for (value, &bytes) in values.iter_mut().zip(bytes.as_chunks().0) {
                    let stored = if self.big_endian {
                        <$type>::from_be_bytes(bytes)
                    } else {
                        <$type>::from_le_bytes(bytes)
                    };
                    *value = $to_f64(stored);
                }
            };
        }
        match (self.family, self.size) {
            (Family::Unsigned, 1) => convert!(u8, f64::from),
            (Family::Unsigned, 2) => convert!(u16, f64::from),
            (Family::Unsigned, 4) => convert!(u32, f64::from),
            (Family::Unsigned, _) => convert!(u64, |stored| stored as f64),
            (Family::Signed, 1) => convert!(i8, f64::from),
            (Family::Signed, 2) => convert!(i16, f64::from),
            (Family::Signed, 4) => convert!(i32, f64::from),
            (Family::Signed, _) => convert!(i64, |stored| stored as f64),
            (Family::Float, 2) => convert!(u16, half),
            (Family::Float, 4) => convert!(f32, f64::from),
            (Family::Float, _) => convert!(f64, f64::from),
        }
    }

    pub fn value(self, bytes: &[u8]) -> f64 {
        let mut value = [0.0];
        self.decode(bytes, &mut value);
        value[0]
    }

    /// Decodes UTF-8, UTF-16 or UTF-32, by the element's size, and drops the padding.
    pub fn text(self, bytes: &[u8]) -> Result<String> {
        let units = bytes.chunks_exact(self.size).map(|unit| self.value(unit));
        let text = match self.size {
            1 => String::from_utf8(bytes.to_vec()).ok(),
            2 => char::decode_utf16(units.map(|unit| unit as u16)).map(Result::ok).collect(),
            _ => units.map(|unit| char::from_u32(unit as u32)).collect(),
        };
        let Some(text) = text else { bail!(Malformed, "a label is not Unicode text") };
        Ok(text.trim_end_matches('\0').trim().to_owned())
    }

    /// One element as the text of a cell. 64-bit integers keep every digit.
    pub fn cell(self, bytes: &[u8]) -> String {
        let value = self.value(bytes);
        let bits = |bytes| {
            if self.big_endian { u64::from_be_bytes(bytes) } else { u64::from_le_bytes(bytes) }
        };
        match (self.family, bytes.try_into().map(bits)) {
            (Family::Unsigned, Ok(bits)) => bits.to_string(),
            (Family::Signed, Ok(bits)) => bits.cast_signed().to_string(),
            // Adding zero turns -0 into 0.
            (Family::Float, Err(_)) => (value as f32 + 0.0).to_string(),
            _ => (value + 0.0).to_string(),
        }
    }
}

/// IEEE 754 half precision.
fn half(bits: u16) -> f64 {
    let fraction = f64::from(bits & 0x3ff);
    let size = match i32::from(bits >> 10 & 0x1f) {
        0 => fraction * 2f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        exponent => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 == 1 { -size } else { size }
}
