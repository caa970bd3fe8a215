//! How a sample holds an image.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The size of an image, written `HEIGHTxWIDTH`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageShape {
    /// Rows of pixels.
    pub height: usize,
    /// Columns of pixels.
    pub width: usize,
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
#[error("{0:?} is not HEIGHTxWIDTH, such as 28x28")]
pub struct NotAShape(String);

impl ImageShape {
    /// The shape of a grey image.
    pub fn new(height: usize, width: usize) -> Self {
        Self { height, width }
    }

    /// The number of pixels.
    pub fn pixels(self) -> usize {
        self.height.saturating_mul(self.width)
    }

    /// Where the pixel at `row` and `column` is in a sample.
    pub fn index(self, order: PixelOrder, row: usize, column: usize) -> usize {
        match order {
            PixelOrder::RowMajor => row * self.width + column,
            PixelOrder::ColumnMajor => column * self.height + row,
        }
    }

    /// The shape that a sample in this `order` has when it is read row by row.
    pub fn stored(self, order: PixelOrder) -> Self {
        match order {
            PixelOrder::RowMajor => self,
            PixelOrder::ColumnMajor => Self { height: self.width, width: self.height },
        }
    }
}

impl fmt::Display for ImageShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.height, self.width)
    }
}

impl FromStr for ImageShape {
    type Err = NotAShape;

    fn from_str(text: &str) -> Result<Self, NotAShape> {
        let side = |side: &str| side.trim().parse().ok().filter(|&side: &usize| side > 0);
        text.split_once(['x', 'X', '×'])
            .and_then(|(height, width)| Some(Self::new(side(height)?, side(width)?)))
            .ok_or_else(|| NotAShape(text.to_owned()))
    }
}
