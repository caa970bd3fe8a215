//! One image, borrowed.

use kernel_core::{Error, Real, Result, check};

/// The values of an image: row after row, with the channels of each pixel side by side. That is a
/// C-ordered array of shape (height, width, channels).
#[derive(Clone, Copy, Debug)]
pub struct ImageView<'a, T = f32> {
    pub(crate) values: &'a [T],
    pub(crate) height: usize,
    pub(crate) width: usize,
    pub(crate) channels: usize,
}

impl<'a, T: Real> ImageView<'a, T> {
    /// The image with these `values`, and this `shape`: height, width and channels.
    ///
    /// # Errors
    /// [`Error::Setting`] for a size of zero, and [`Error::Shape`] for another number of values.
    pub fn new(values: &'a [T], shape: [usize; 3]) -> Result<Self> {
        check::size("values in the image", value_count(shape)?, values.len())?;
        let [height, width, channels] = shape;
        Ok(Self { values, height, width, channels })
    }

    /// The height, the width and the number of channels.
    pub fn shape(&self) -> [usize; 3] {
        [self.height, self.width, self.channels]
    }

    /// Refuses NaN and infinity, but for the pixels that are `missing`.
    pub(crate) fn check(&self, missing: Option<&[bool]>) -> Result<()> {
        let is_known = |pixel: usize| missing.is_none_or(|missing| !missing[pixel]);
        let mut values = self.values.iter().enumerate();
        match values.find(|(at, value)| !value.is_finite() && is_known(at / self.channels)) {
            None => Ok(()),
            Some((at, value)) => {
                let (row, column) =
                    (at / self.channels / self.width, at / self.channels % self.width);
                Err(Error::NotFinite { what: "pixels", row, column, value: value.wide() })
            }
        }
    }
}

/// The number of values in an image of this shape, which must not be empty.
pub(crate) fn value_count(shape: [usize; 3]) -> Result<usize> {
    match shape.iter().try_fold(1_usize, |product, &size| product.checked_mul(size)) {
        Some(count @ 1..) => Ok(count),
        _ => Err(Error::setting(
            "the image's shape",
            format!("{shape:?}"),
            "above 0, and fit in memory",
        )),
    }
}
