//! IDX, the format of MNIST: a type, a rank, big-endian sizes, then the values in C order.

use super::element::{Element, Family};
use super::value::{Array, Data};
use crate::error::Result;
use crate::input::Stream;
use crate::memory::read_bytes;

pub(super) fn open(mut stream: Stream) -> Result<Array> {
    let magic = read_bytes(&mut stream, 4)?;
    let (family, size) = match magic[2] {
        0x08 => (Family::Unsigned, 1),
        0x09 => (Family::Signed, 1),
        0x0b => (Family::Signed, 2),
        0x0c => (Family::Signed, 4),
        0x0d => (Family::Float, 4),
        _ => (Family::Float, 8),
    };
    let sides = read_bytes(&mut stream, 4 * usize::from(magic[3]))?;
    let shape = sides.as_chunks().0.iter().map(|&side| u32::from_be_bytes(side) as usize).collect();
    let element = Element { family, size, big_endian: true };
    Ok(Array { shape, element, fortran: false, data: Data::Unread(stream) })
}
