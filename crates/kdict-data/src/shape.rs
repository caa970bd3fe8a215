//! How a sample holds an image.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The size of an image, written `HEIGHTxWIDTH`, or `HEIGHTxWIDTHx3` in colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageShape {
    /// Rows of pixels.
    pub height: usize,
    /// Columns of pixels.
    pub width: usize,
    /// 1 for grey, or 3 for red, green and blue. A pixel's channels are next to each other.
    #[serde(default = "one")]
    pub channels: usize,
}

fn one() -> usize {
    1
}

/// The order of an image's pixels within a sample.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PixelOrder {
    /// Row by row, as in C and NumPy.
    #[default]
    RowMajor,
    /// Column by column, as in MATLAB.
    ColumnMajor,
}

/// Text that does not read as an [`ImageShape`].
#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not HEIGHTxWIDTH, such as 28x28, or 32x32x3 for colour")]
pub struct NotAShape(String);

impl ImageShape {
    /// The shape of a grey image.
    pub fn new(height: usize, width: usize) -> Self {
        Self { height, width, channels: 1 }
    }

    /// The same size in grey.
    pub fn grey(self) -> Self {
        Self { channels: 1, ..self }
    }

    /// The same size in colour.
    pub fn colour(self) -> Self {
        Self { channels: 3, ..self }
    }

    /// Whether it has pixels, and one channel or three.
    pub fn is_valid(self) -> bool {
        self.pixels() > 0 && matches!(self.channels, 1 | 3)
    }

    /// This shape or else its size in colour, if either has this many values.
    pub fn holding(self, values: usize) -> Option<Self> {
        [self, self.colour()].into_iter().find(|shape| shape.values() == values)
    }

    /// The number of values in a sample: pixels times channels.
    pub fn values(self) -> usize {
        self.pixels().saturating_mul(self.channels)
    }

    /// The number of pixels.
    pub fn pixels(self) -> usize {
        self.height.saturating_mul(self.width)
    }

    /// Where the first channel of the pixel at `row` and `column` is in a sample.
    pub fn index(self, order: PixelOrder, row: usize, column: usize) -> usize {
        let pixel = match order {
            PixelOrder::RowMajor => row * self.width + column,
            PixelOrder::ColumnMajor => column * self.height + row,
        };
        pixel * self.channels
    }

    /// The shape that a sample in this `order` has when it is read row by row.
    pub fn stored(self, order: PixelOrder) -> Self {
        match order {
            PixelOrder::RowMajor => self,
            PixelOrder::ColumnMajor => Self { height: self.width, width: self.height, ..self },
        }
    }
}

impl fmt::Display for ImageShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.height, self.width)?;
        if self.channels == 1 { Ok(()) } else { write!(f, "x{}", self.channels) }
    }
}

impl FromStr for ImageShape {
    type Err = NotAShape;

    fn from_str(text: &str) -> Result<Self, NotAShape> {
        let sides: Option<Vec<usize>> =
            text.split(['x', 'X', '×']).map(|side| side.trim().parse().ok()).collect();
        let shape = match sides.as_deref() {
            Some(&[height, width]) => Some(Self::new(height, width)),
            Some(&[height, width, channels]) => Some(Self { height, width, channels }),
            _ => None,
        };
        shape.filter(|shape| shape.is_valid()).ok_or_else(|| NotAShape(text.to_owned()))
    }
}
