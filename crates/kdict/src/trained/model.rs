//! The fitted model.

use kernel_core::linalg::{multiply_tile, product, symmetric_eigen, widened};
use kernel_core::simd::{add_scaled, scale};
use kernel_core::{
    Columns, ColumnsMut, DMatrix, Error, Real, Result, View, ViewMut, batches, check,
};

use super::Task;
use super::layers::{Votes, encode, keys_of};

/// An [`AtomModel`] as plain data.
#[derive(Clone, Debug, PartialEq)]
pub struct AtomParts<T: Real> {
    /// Taken from each sample before it is projected.
    pub centre: Vec<T>,
    /// A row for each axis of the projected space, and a column for each feature.
    pub projection: DMatrix<T>,
    /// A row for each atom: its place in the projected space.
    pub atoms: DMatrix<T>,
    /// The class that each atom started in. It is empty in a model of values.
    pub classes: Vec<usize>,
    /// How codes become scores.
    pub votes: Votes<T>,
}

impl<T: Real> AtomParts<T> {
    /// Whether the scores are logits of classes, or values.
    pub fn task(&self) -> Task {
        if self.classes.is_empty() { Task::Values } else { Task::Classes }
    }
}

/// A projection, atoms and votes from [`TrainedAtoms`](super::TrainedAtoms).
#[derive(Clone, Debug, PartialEq)]
pub struct AtomModel<T: Real> {
    parts: AtomParts<T>,
    keys: DMatrix<T>,
}

impl<T: Real> AtomModel<T> {
    /// The model with these [`parts`](Self::parts).
    ///
    /// # Errors
    /// If a part is empty or not finite, if sizes disagree, or if a class has no score.
    pub fn from_parts(parts: AtomParts<T>) -> Result<Self> {
        /// The count of classes sets the size of the scores, so a damaged count must be refused.
        const MOST_CLASSES: usize = 1 << 24;
        let AtomParts { centre, projection, atoms, classes, votes } = &parts;
        check::matrix("atoms", atoms)?;
        check::matrix("values of the centre", &View::from_slice(centre, centre.len(), 1))?;
        check::size("features in the projection", centre.len(), projection.ncols())?;
        check::size("axes in the projection", atoms.ncols(), projection.nrows())?;
        check::finite("weights of the projection", projection)?;
        match votes {
            Votes::Trained(votes) => {
                check::size("rows of votes", atoms.nrows(), votes.nrows())?;
                check::at_least_one("the number of outputs", votes.ncols())?;
                check::finite("votes", votes)?;
            }
            Votes::OwnClass(count) if *count > MOST_CLASSES => {
                let allowed = format!("at most {MOST_CLASSES}");
                return Err(Error::setting("the number of classes", count, allowed));
            }
            Votes::OwnClass(_) => {}
        }
        if !classes.is_empty() || matches!(votes, Votes::OwnClass(_)) {
            check::size("classes, one for each atom", atoms.nrows(), classes.len())?;
        }
        if let Some(class) = classes.iter().find(|&&class| class >= votes.outputs()) {
            return Err(Error::setting(
                "an atom's class",
                class,
                format!("below {}", votes.outputs()),
            ));
        }
        let keys = keys_of(atoms);
        Ok(Self { parts, keys })
    }

    /// Everything that the model holds.
    pub fn parts(&self) -> &AtomParts<T> {
        &self.parts
    }

    /// The number of features in a sample.
    pub fn features(&self) -> usize {
        self.parts.centre.len()
    }

    /// The number of atoms.
    pub fn count(&self) -> usize {
        self.parts.atoms.nrows()
    }

    /// The number of scores for a sample.
    pub fn outputs(&self) -> usize {
        self.parts.votes.outputs()
    }

    /// A column of scores for each sample: logits of the classes, or values.
    ///
    /// # Errors
    /// If the samples are empty, not finite or of the wrong size.
    pub fn scores(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        self.decode(samples.whole(), self.outputs(), &|codes, mut scores| {
            self.parts.votes.tally(&self.parts.classes, codes, &mut scores);
        })
    }

    /// A column for each sample, of the atoms' shares in it. They are positive and sum to 1.
    ///
    /// # Errors
    /// As [`scores`](Self::scores).
    pub fn codes(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        self.decode(samples.whole(), self.count(), &|codes, mut out| out.assign(codes))
    }

    /// Each atom as a sample, a column each: of the points that are projected onto the atom, the
    /// nearest to the centre.
    ///
    /// # Errors
    /// If the projection's scale is at the very end of the precision's range.
    pub fn points(&self) -> Result<DMatrix<T>> {
        /// Axes whose squared length is below this share of the longest hold only rounding.
        const NEGLIGIBLE: f64 = 1e-10;
        let mut projection = widened(self.parts.projection.clone());
        let unit = projection.amax().max(f64::MIN_POSITIVE);
        projection /= unit;
        let eigen = symmetric_eigen(&product(&projection, projection.t()))?;
        let mut inverse = eigen.vectors.clone();
        for (axis, &value) in eigen.values.iter().enumerate() {
            let counts = value > NEGLIGIBLE * eigen.values[0];
            scale(inverse.col_mut(axis), if counts { (value * unit).recip() } else { 0.0 });
        }
        let along = product(eigen.vectors.t(), widened(self.parts.atoms.clone()).t());
        let mut points = product(projection.t(), &product(&inverse, &along)).map(T::of);
        (0..self.count())
            .for_each(|atom| add_scaled(points.col_mut(atom), T::ONE, &self.parts.centre));
        check::finite("atoms", &points).map(|()| points)
    }

    /// Encodes a batch at a time, and lets `write` make `rows` numbers of each code.
    fn decode(
        &self,
        samples: View<T>,
        rows: usize,
        write: &(dyn Fn(&DMatrix<T>, ViewMut<T>) + Sync),
    ) -> Result<DMatrix<T>> {
        /// This many samples stay in the cache from one step to the next.
        const TILE: usize = 64;
        check::samples(self.features(), &samples)?;
        let (AtomParts { centre, projection, .. }, rank) = (&self.parts, self.parts.atoms.ncols());
        batches::columns(samples, rows, &|batch, mut out| {
            for start in (0..batch.ncols()).step_by(TILE) {
                let size = TILE.min(batch.ncols() - start);
                let mut centred = batch.columns(start, size).copied();
                (0..size).for_each(|sample| add_scaled(centred.col_mut(sample), -T::ONE, centre));
                let mut places = DMatrix::from_element(rank + 1, size, T::ONE);
                multiply_tile(&mut places.rows_mut(0, rank), false, projection, &centred);
                let mut codes = DMatrix::zeros(self.count(), size);
                encode(&self.keys, &places, &mut codes);
                write(&codes, out.columns_mut(start, size));
            }
            Ok(())
        })
    }
}
