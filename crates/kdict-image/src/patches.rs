//! Square patches of an image as the columns of a matrix, and the way back.

use kernel_core::linalg::zeros;
use kernel_core::random::stream;
use kernel_core::{
    Columns, ColumnsMut, DEFAULT_MEMORY, DMatrix, Error, Real, Remedy, Result, check,
};
use rand::seq::index;

use crate::ImageView;
use crate::view::value_count;

/// How an image is cut into square patches. A patch's values stand as an [`ImageView`]'s do, and
/// patches stand row after row.
///
/// ```
/// use kdict_image::{ImageView, Patches};
///
/// let values: Vec<f64> = (0..20).map(f64::from).collect();
/// let (image, patches) = (ImageView::new(&values, [4, 5, 1])?, Patches::new(3));
/// let columns = patches.extract(image)?;
/// assert_eq!(columns.shape(), (9, 2 * 3));
/// assert_eq!(patches.assemble(&columns, image.shape())?, values);
/// # Ok::<(), kernel_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Patches {
    side: usize,
    step: usize,
    memory: u64,
}

impl Patches {
    /// Patches of `side` by `side` pixels, at every position.
    pub fn new(side: usize) -> Self {
        Self { side, step: 1, memory: DEFAULT_MEMORY }
    }

    /// Sets the pixels from one patch to the next, at most the side. The last patch of each row and
    /// column lies against the edge, so that every pixel is covered.
    pub fn step(self, step: usize) -> Self {
        Self { step, ..self }
    }

    /// Sets the most bytes that the patches may take. The default is 4 GiB.
    pub fn memory(self, memory: u64) -> Self {
        Self { memory, ..self }
    }

    /// All patches of `image`, a column each.
    ///
    /// # Errors
    /// [`Error::Setting`] for a side or step out of range, or an image smaller than a patch, and
    /// [`Error::Memory`] past the budget.
    pub fn extract<T: Real>(&self, image: ImageView<T>) -> Result<DMatrix<T>> {
        self.sample(image, usize::MAX, 0)
    }

    /// `count` distinct patches, drawn at random. If there are no more than that, all in order.
    ///
    /// # Errors
    /// As [`extract`](Self::extract).
    pub fn sample<T: Real>(
        &self,
        image: ImageView<T>,
        count: usize,
        seed: u64,
    ) -> Result<DMatrix<T>> {
        let [tops, lefts] = self.corners(image.shape())?;
        let (all, line) = (tops.len() * lefts.len(), self.side * image.channels);
        let count = count.min(all);
        let needed = (count as u64).saturating_mul((self.side * line * size_of::<T>()) as u64);
        check::memory(
            format!("taking {count} patches"),
            needed,
            self.memory,
            Remedy::LargerBudget,
        )?;
        let mut chosen = match count < all {
            true => index::sample(&mut stream(seed, 0), all, count).into_vec(),
            false => (0..all).collect(),
        };
        chosen.sort_unstable();
        let mut patches = zeros(self.side * line, count);
        for (place, patch) in chosen.into_iter().enumerate() {
            let (top, left) = (tops[patch / lefts.len()], lefts[patch % lefts.len()]);
            for (row, out) in (top..).zip(patches.col_mut(place).chunks_exact_mut(line)) {
                out.copy_from_slice(
                    &image.values[(row * image.width + left) * image.channels..][..line],
                );
            }
        }
        Ok(patches)
    }

    /// The image of this `shape` in which each value is the mean of the `patches` that cover it.
    ///
    /// # Errors
    /// As [`extract`](Self::extract), and [`Error::Shape`] for patches that it would not have given.
    pub fn assemble<T: Real>(
        &self,
        patches: &impl Columns<T>,
        shape: [usize; 3],
    ) -> Result<Vec<T>> {
        let ([tops, lefts], [height, width, channels]) = (self.corners(shape)?, shape);
        let line = self.side * channels;
        check::size("values per patch", self.side * line, patches.whole().nrows())?;
        check::size("patches", tops.len() * lefts.len(), patches.whole().ncols())?;
        let mut image = vec![T::ZERO; height * width * channels];
        for patch in 0..patches.whole().ncols() {
            let (top, left) = (tops[patch / lefts.len()], lefts[patch % lefts.len()]);
            for (row, values) in (top..).zip(patches.col(patch).chunks_exact(line)) {
                let sums = &mut image[(row * width + left) * channels..];
                sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += value);
            }
        }
        let cover = |corners: &[usize], at: usize| {
            corners.partition_point(|&it| it <= at)
                - corners.partition_point(|&it| it + self.side <= at)
        };
        for (pixel, sums) in image.chunks_exact_mut(channels).enumerate() {
            let count = T::count(cover(&tops, pixel / width) * cover(&lefts, pixel % width));
            sums.iter_mut().for_each(|sum| *sum /= count);
        }
        Ok(image)
    }

    /// The rows and the columns at which patches start.
    fn corners(&self, shape: [usize; 3]) -> Result<[Vec<usize>; 2]> {
        value_count(shape)?;
        let [height, width, _] = shape;
        if !(1..=height.min(width)).contains(&self.side) {
            let allowed =
                format!("from 1 to {} in an image of {height}x{width}", height.min(width));
            return Err(Error::setting("a patch's side", self.side, allowed));
        }
        if !(1..=self.side).contains(&self.step) {
            return Err(Error::setting("the step", self.step, format!("from 1 to {}", self.side)));
        }
        Ok([height, width].map(|length| starts(length, self.side, self.step, 0)))
    }
}

/// Where patches of this `side` start along a `length`: at both ends, and at every `step` from `offset`.
pub(crate) fn starts(length: usize, side: usize, step: usize, offset: usize) -> Vec<usize> {
    let last = length - side;
    let mut starts: Vec<usize> =
        [0].into_iter().chain((offset % step..last).step_by(step)).chain([last]).collect();
    starts.dedup();
    starts
}
