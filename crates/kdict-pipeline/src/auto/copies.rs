//! Mirrored and shifted copies of the training images, to train on beside them.

use kdict::ridge::{Solution, mean_diagonal};
use kdict_image::{ImageShape, PixelOrder, mirrored, shifted};
use kernel_core::linalg::{product, widened, zeros};
use kernel_core::{Basis, Columns, ColumnsMut, DMatrix, Real, Result};

use super::inputs::Inputs;
use super::ridge::Design;
use super::search::held_out_loss;
use super::task::Task;
use super::tuning::{COPIED_ROWS, MIRROR_LEEWAY, SEARCHED_ROWS, SHIFTS_PER_SIDE};

/// What is done to an image.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Change {
    /// Left and right are swapped, for images that are taken to be stored in this order.
    Mirror(PixelOrder),
    Shift(isize, isize),
}

/// The rows of a task, followed by a copy of them all for each change.
#[derive(Clone, Default)]
pub(super) struct Copies(Vec<Change>);

impl Change {
    fn apply<T: Real>(self, images: &DMatrix<T>, shape: ImageShape) -> Result<DMatrix<T>> {
        match self {
            Self::Mirror(order) => mirrored(images, shape.stored(order), order),
            Self::Shift(down, right) => shifted(images, shape, PixelOrder::RowMajor, (down, right)),
        }
    }
}

impl Copies {
    /// The mirror images that validate outside `fold`. Only features get copies, and pixels none.
    pub fn mirrors<T: Real>(task: &Task<T>, design: &Design<T>, fold: &[usize]) -> Result<Self> {
        match task.settings.image.filter(|_| design.inputs.recipe.features.is_some()) {
            Some(shape) if 2 * task.count() <= COPIED_ROWS => {
                symmetries(task, design, &task.known(fold), shape).map(Self)
            }
            _ => Ok(Self::default()),
        }
    }

    /// The first changes, as many as leave at most `most` rows from `count`.
    pub fn within(&self, most: usize, count: usize) -> Self {
        Self(self.0.iter().copied().take((most / count.max(1)).saturating_sub(1)).collect())
    }

    /// These, and then opposite pairs of shifts while there is room.
    pub fn with_shifts<T: Real>(&self, task: &Task<T>, inputs: &Inputs<T>) -> Self {
        let Self(mut changes) = self.within(COPIED_ROWS, task.count());
        if let Some(shape) = task.settings.image.filter(|_| inputs.recipe.features.is_some()) {
            let step = (shape.pixels().isqrt() / SHIFTS_PER_SIDE).max(1) as isize;
            for (down, right) in [(0, step), (step, 0)] {
                if (changes.len() + 3) * task.count() <= COPIED_ROWS {
                    changes.extend([Change::Shift(down, right), Change::Shift(-down, -right)]);
                }
            }
        }
        Self(changes)
    }

    pub fn has_mirror(&self) -> bool {
        matches!(self.0.first(), Some(Change::Mirror(_)))
    }

    /// `rows`, and then the numbers of their copies.
    pub fn of(&self, rows: &[usize], count: usize) -> Vec<usize> {
        (0..=self.0.len()).flat_map(|copy| rows.iter().map(move |row| copy * count + row)).collect()
    }

    /// Rows or copies, as a candidate sees them.
    pub fn read<T: Real>(
        &self,
        task: &Task<T>,
        inputs: &Inputs<T>,
        rows: &[usize],
    ) -> Result<DMatrix<T>> {
        let Some(shape) = task.settings.image.filter(|_| !self.0.is_empty()) else {
            return inputs.rows(task, rows);
        };
        let image = |&row: &usize| {
            let image = task.gather(&[row % task.count()]);
            match (row / task.count()).checked_sub(1) {
                Some(change) => self.0[change].apply(&image, shape),
                None => Ok(image),
            }
        };
        inputs.prepared(rows, &|rows| {
            let mut images = zeros(shape.values(), rows.len());
            for (at, row) in rows.iter().enumerate() {
                images.col_mut(at).copy_from_slice(image(row)?.as_slice());
            }
            Ok(images)
        })
    }
}

/// The mirrors that leave the targets as they are: a model of some `known` images does about as
/// well on the others' mirror images as on themselves. Digits and text have none.
fn symmetries<T: Real>(
    task: &Task<T>,
    Design { inputs, kernel, ridge, .. }: &Design<T>,
    known: &[usize],
    shape: ImageShape,
) -> Result<Vec<Change>> {
    let rows = task.draw(known, task.affordable(SEARCHED_ROWS, 12), &mut task.random(4));
    let (fitted, tried) = rows.split_at(rows.len() - rows.len() * 2 / 5);
    let basis = Basis::new(kernel, inputs.rows(task, fitted)?)?;
    let penalty = ridge * mean_diagonal(kernel, basis.samples());
    let solution = Solution::exact(widened(basis.gram()), &task.goals.gather(fitted), penalty, 0);
    let Ok(solution) = solution else { return Ok(Vec::new()) };
    let (images, goals) = (task.gather(tried), task.goals.gather(tried));
    let loss = |images: &DMatrix<T>| -> Result<f64> {
        let responses = widened(basis.cross(&inputs.rest.transform(images)?));
        let scores = product(solution.weights.t(), &responses)
            .map_with_location(|output, _, score| score + solution.offsets[output]);
        Ok(held_out_loss(&scores, &goals.dense(), goals.weights(), task.has_classes))
    };
    let (plain, mut found) = (loss(&images)?, Vec::new());
    for change in [PixelOrder::RowMajor, PixelOrder::ColumnMajor].map(Change::Mirror) {
        if loss(&change.apply(&images, shape)?)? <= MIRROR_LEEWAY * plain {
            found.push(change);
        }
    }
    Ok(found)
}
