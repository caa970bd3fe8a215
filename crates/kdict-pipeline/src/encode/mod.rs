//! From a table's cells to numbers that a kernel can compare.

mod effects;
mod fit;

pub(crate) use fit::Style;
use kernel_core::{Columns, ColumnsMut, DMatrix, Error, Real, Result, View, batches, check};

/// A soft clip bends values towards this many spreads from the centre.
const CLIP: f64 = 4.0;

/// Turns each column of a table into one or more finite numbers. Cells are as a
/// [`Schema`](crate::Schema) describes them, and NaN is a missing one.
#[derive(Clone, Debug, PartialEq)]
pub struct Encoder {
    pub(crate) columns: Vec<Coding>,
}

/// How one column becomes numbers.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Coding {
    Number {
        /// An output each.
        curves: Vec<Curve>,
        /// Their outputs for a missing cell.
        fill: Vec<f64>,
        /// Whether one more output says that the cell is missing.
        flag: bool,
    },
    Category {
        /// The number of categories. That index stands for a missing cell.
        levels: usize,
        /// The categories that have an output of their own, rising.
        slots: Vec<usize>,
        /// That output's value.
        size: f64,
        /// The slots' mean outputs, which a cell unlike any in training gets.
        neutral: Vec<f64>,
        /// Whether training had missing cells.
        has_gaps: bool,
        /// Further outputs, with a value for each category and for a missing cell.
        effects: Vec<Vec<f64>>,
    },
}

/// A rising function of a number.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Curve {
    /// z = (x − centre) / spread.
    Linear { centre: f64, spread: f64 },
    /// z / √(1 + (z / 4)²), so that a wild cell stays within reach of the others.
    Clipped { centre: f64, spread: f64 },
    /// Straight between these points, and flat beyond them.
    Knots { from: Vec<f64>, to: Vec<f64> },
}

impl Curve {
    const SAME: Self = Self::Linear { centre: 0.0, spread: 1.0 };

    #[inline]
    fn at(&self, x: f64) -> f64 {
        match self {
            Self::Linear { centre, spread } => (x - centre) / spread,
            Self::Clipped { centre, spread } => {
                let z = ((x - centre) / spread).clamp(-1e100, 1e100);
                z / (1.0 + (z / CLIP).powi(2)).sqrt()
            }
            // Most curves are single ramps, and need no search.
            Self::Knots { from, to } if from.len() == 2 && from[0] < from[1] => {
                to[0] + ((x - from[0]) / (from[1] - from[0])).clamp(0.0, 1.0) * (to[1] - to[0])
            }
            Self::Knots { from, to } => interpolate(from, to, x),
        }
    }

    fn back(&self, y: f64) -> f64 {
        match self {
            Self::Linear { centre, spread } => centre + spread * y,
            Self::Clipped { centre, spread } => {
                centre + spread * y / (1.0 - (y / CLIP).powi(2)).max(f64::EPSILON).sqrt()
            }
            Self::Knots { from, to } => interpolate(to, from, y),
        }
    }
}

#[inline]
fn interpolate(from: &[f64], to: &[f64], x: f64) -> f64 {
    match from.partition_point(|&knot| knot <= x) {
        0 => to[0],
        next if next == from.len() => to[next - 1],
        next => {
            let share = (x - from[next - 1]) / (from[next] - from[next - 1]);
            to[next - 1] + share * (to[next] - to[next - 1])
        }
    }
}

impl Coding {
    pub fn outputs(&self) -> usize {
        match self {
            Self::Number { curves, flag, .. } => curves.len() + usize::from(*flag),
            Self::Category { slots, effects, .. } => slots.len() + effects.len(),
        }
    }

    #[inline]
    fn write<T: Real>(&self, cell: f64, out: &mut [T]) {
        match self {
            Self::Number { curves, fill, flag } => {
                for ((out, curve), &fill) in out.iter_mut().zip(curves).zip(fill) {
                    *out = T::of(if cell.is_nan() { fill } else { curve.at(cell) });
                }
                if *flag {
                    out[curves.len()] = T::of(f64::from(cell.is_nan()));
                }
            }
            Self::Category { levels, slots, size, neutral, has_gaps, effects } => {
                let (own, rest) = out.split_at_mut(slots.len());
                match level_of(cell, *levels).filter(|level| level < levels || *has_gaps) {
                    Some(level) => {
                        slots.binary_search(&level).iter().for_each(|&at| own[at] = T::of(*size));
                        rest.iter_mut().zip(effects).for_each(|(out, it)| *out = T::of(it[level]));
                    }
                    None => own.iter_mut().zip(neutral).for_each(|(out, &it)| *out = T::of(it)),
                }
            }
        }
    }

    /// The cell nearest to these outputs, or NaN.
    fn back(&self, outputs: &[f64]) -> f64 {
        match self {
            Self::Number { curves, flag, .. } if *flag && outputs[curves.len()] > 0.5 => f64::NAN,
            Self::Number { curves, .. } => {
                curves.first().map_or(f64::NAN, |it| it.back(outputs[0]))
            }
            Self::Category { levels, slots, size, .. } => {
                let own = &outputs[..slots.len()];
                let best = own.iter().zip(slots).max_by(|a, b| a.0.total_cmp(b.0));
                let level = match best {
                    Some((&value, &level))
                        if 2.0 * value >= value + size - own.iter().sum::<f64>() =>
                    {
                        level
                    }
                    // One category may have no slot, and is then all zeros.
                    _ if slots.len() + 1 >= *levels => {
                        (0..=*levels).find(|it| !slots.contains(it)).unwrap_or(*levels)
                    }
                    _ => *levels,
                };
                if level < *levels { level as f64 } else { f64::NAN }
            }
        }
    }

    fn is_sound(&self) -> bool {
        match self {
            Self::Number { curves, fill, .. } => {
                let is_sound = |curve: &Curve| match curve {
                    Curve::Linear { spread, .. } | Curve::Clipped { spread, .. } => *spread > 0.0,
                    Curve::Knots { from, to } => !from.is_empty() && from.len() == to.len(),
                };
                curves.len() == fill.len() && curves.iter().all(is_sound)
            }
            Self::Category { levels, slots, neutral, effects, .. } => {
                slots.len() == neutral.len()
                    && effects.iter().all(|it| it.len().checked_sub(1) == Some(*levels))
            }
        }
    }
}

/// A cell's category, `levels` if it is missing, or `None` if training did not see it.
fn level_of(cell: f64, levels: usize) -> Option<usize> {
    if cell.is_nan() {
        Some(levels)
    } else {
        (cell >= 0.0 && cell < levels as f64).then_some(cell as usize)
    }
}

/// Refuses a table that is empty or holds infinity. NaN is a missing cell.
pub(crate) fn check_cells<T: Real>(samples: View<T>) -> Result<()> {
    let Err(Error::NotFinite { .. } | Error::TooLarge { .. }) = check::matrix("samples", &samples)
    else {
        return check::matrix("samples", &samples.columns(0, samples.ncols().min(1)));
    };
    for column in 0..samples.ncols() {
        if let Some(row) = samples.col(column).iter().position(|it| it.wide().is_infinite()) {
            let value = samples[(row, column)].wide();
            return Err(Error::NotFinite { what: "samples", row, column, value });
        }
    }
    Ok(())
}

impl Encoder {
    /// Whether it changes the units of any column of numbers.
    pub fn scales(&self) -> bool {
        let scales = |it: &Coding| matches!(it, Coding::Number { curves, .. } if curves[..] != [Curve::SAME]);
        self.columns.iter().any(scales)
    }

    pub(crate) fn from_parts(columns: Vec<Coding>) -> Result<Self> {
        match columns.iter().position(|coding| !coding.is_sound()) {
            Some(column) => Err(Error::setting("the coding of column", column, "consistent")),
            None => Ok(Self { columns }),
        }
    }

    /// The number of columns that it takes.
    pub fn inputs(&self) -> usize {
        self.columns.len()
    }

    /// The number of values that it gives.
    pub fn outputs(&self) -> usize {
        self.columns.iter().map(Coding::outputs).sum()
    }

    /// The column that each output comes from.
    pub(crate) fn sources(&self) -> Vec<usize> {
        self.columns.iter().enumerate().flat_map(|(at, it)| vec![at; it.outputs()]).collect()
    }

    /// For each output, the number of the group that it shares a weight with, and whether it is
    /// one of several categories. A flag for missing cells and a column's effects are groups too.
    pub(crate) fn groups(&self) -> Vec<(usize, bool)> {
        let sizes = self.columns.iter().flat_map(|coding| match coding {
            Coding::Number { curves, flag, .. } => [curves.len(), usize::from(*flag)],
            Coding::Category { slots, effects, .. } => [slots.len(), effects.len()],
        });
        let groups = sizes.filter(|&size| size > 0).enumerate();
        groups.flat_map(|(group, size)| std::iter::repeat_n((group, size > 1), size)).collect()
    }

    /// If a sample has a cell unlike any in training, in a column of few categories: copies of it
    /// that hold the known categories there, each about as often as training did.
    pub(crate) fn guesses<T: Real>(&self, cells: &[T]) -> Option<DMatrix<T>> {
        const GUESSES: usize = 16;
        let mut guesses = None;
        for (column, coding) in self.columns.iter().enumerate() {
            let Coding::Category { levels, slots, size, neutral, has_gaps, effects } = coding
            else {
                continue;
            };
            let is_known =
                level_of(cells[column].wide(), *levels).is_some_and(|it| it < *levels || *has_gaps);
            if is_known || !effects.is_empty() {
                continue;
            }
            let guesses = guesses
                .get_or_insert_with(|| DMatrix::from_fn(cells.len(), GUESSES, |at, _| cells[at]));
            for guess in 0..GUESSES {
                // An odd stride of the column's own keeps two columns' guesses apart.
                let mut left =
                    size * ((guess * (2 * column + 1) % GUESSES) as f64 + 0.5) / GUESSES as f64;
                let slot = neutral.iter().position(|share| {
                    left -= share;
                    left < 0.0
                });
                let mut outputs = vec![0.0; slots.len()];
                slot.into_iter().for_each(|slot| outputs[slot] = *size);
                guesses[(column, guess)] = T::of(coding.back(&outputs));
            }
        }
        guesses
    }

    pub(crate) fn transform<T: Real>(&self, samples: View<T>) -> Result<DMatrix<T>> {
        check::size("features per sample", self.inputs(), samples.nrows())?;
        batches::columns(samples, self.outputs(), &|batch, mut out| {
            (0..batch.ncols()).for_each(|at| self.write(batch.col(at), out.col_mut(at)));
            Ok(())
        })
    }

    /// Encodes one sample into zeros.
    pub(crate) fn write<T: Real>(&self, cells: &[T], mut out: &mut [T]) {
        for (coding, cell) in self.columns.iter().zip(cells) {
            let own;
            (own, out) = out.split_at_mut(coding.outputs());
            coding.write(cell.wide(), own);
        }
    }

    /// The cells nearest to encoded `points`.
    pub(crate) fn invert<T: Real>(&self, points: DMatrix<T>) -> DMatrix<T> {
        let mut cells = DMatrix::zeros(self.inputs(), points.ncols());
        for at in 0..points.ncols() {
            let mut outputs = points.col(at).iter().map(|value| value.wide());
            for (coding, cell) in self.columns.iter().zip(cells.col_mut(at)) {
                *cell =
                    T::of(coding.back(&Vec::from_iter(outputs.by_ref().take(coding.outputs()))));
            }
        }
        cells
    }
}
