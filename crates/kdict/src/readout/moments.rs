//! Ridge regression on the responses of any atoms, from one pass over the samples.

use kernel_core::linalg::{Cholesky, mean_column, multiply_add, multiply_add_lower, zeros};
use kernel_core::simd::{add_scaled, dot};
use kernel_core::{Columns, ColumnsMut, DMatrix, Error, Observer, Real, Result, check};

use super::{Solution, indicator, leak, widened};
use crate::Classes;

/// The sums that a ridge regression on atom responses needs. They are kept in double precision,
/// because the normal equations square the condition number.
pub struct Moments<'a> {
    classes: &'a Classes,
    mean: Vec<f64>,
    /// The lower triangle of the centred responses' scatter matrix.
    scatter: DMatrix<f64>,
    /// The sum of the centred responses of each class.
    class_sums: DMatrix<f64>,
    validated: &'a [usize],
    /// The centred responses of the validated samples.
    kept: DMatrix<f64>,
}

impl<'a> Moments<'a> {
    /// Responses are asked for this many samples at a time.
    pub const BLOCK: usize = 1536;

    /// Sums over all samples of `classes`. `responses` gives the atoms' responses (rows) to a block
    /// of samples (columns). The `validated` samples will get leave-one-out scores, which are free
    /// of bias if the atoms were made without them.
    pub fn new<T: Real>(
        classes: &'a Classes,
        validated: &'a [usize],
        responses: &dyn Fn(&[usize]) -> Result<DMatrix<T>>,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let wide = |block: &[usize]| responses(block).map(widened);
        Self::sum(classes, validated, &wide, observer)
    }

    fn sum(
        classes: &'a Classes,
        validated: &'a [usize],
        responses: &dyn Fn(&[usize]) -> Result<DMatrix<f64>>,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let samples = classes.of_sample.len();
        let mut places = vec![None; samples];
        for (place, &sample) in validated.iter().enumerate() {
            let outside =
                || Error::setting("a validated sample", sample, format!("below {samples}"));
            *places.get_mut(sample).ok_or_else(outside)? = Some(place);
        }
        // A rough mean taken off beforehand keeps the sums from cancelling.
        let spread: Vec<usize> = (0..samples).step_by(samples.div_ceil(64)).collect();
        let rough = mean_column(&responses(&spread)?);
        let atoms = rough.len();
        let (mut scatter, mut class_sums) = (zeros(atoms, atoms), zeros(atoms, classes.count()));
        let mut kept = zeros(atoms, validated.len());
        for start in (0..samples).step_by(Self::BLOCK) {
            observer.report("fitting the read-out", start, samples)?;
            let members: Vec<usize> = (start..samples.min(start + Self::BLOCK)).collect();
            let mut block = responses(&members)?;
            check::size("atoms", atoms, block.nrows())?;
            check::size("columns of responses", members.len(), block.ncols())?;
            for (column, &sample) in block.as_mut_slice().chunks_exact_mut(atoms).zip(&members) {
                add_scaled(column, -1.0, &rough);
                add_scaled(class_sums.col_mut(classes.of_sample[sample]), 1.0, column);
                if let Some(place) = places[sample] {
                    kept.col_mut(place).copy_from_slice(column);
                }
            }
            multiply_add_lower(&mut scatter, 1.0, &block, block.t());
        }

        let rest =
            DMatrix::from_vec(atoms, 1, (class_sums.column_sum() / samples as f64).data.into());
        multiply_add_lower(&mut scatter, -(samples as f64), &rest, rest.t());
        for class in 0..classes.count() {
            let size = classes.members[class].len() as f64;
            add_scaled(class_sums.col_mut(class), -size, rest.as_slice());
        }
        for place in 0..validated.len() {
            add_scaled(kept.col_mut(place), -1.0, rest.as_slice());
        }
        let mean = rough.iter().zip(&rest).map(|(rough, rest)| rough + rest).collect();
        Ok(Self { classes, mean, scatter, class_sums, validated, kept })
    }

    /// The memory that summing and solving take, in bytes, the atoms' Gram matrix included.
    pub fn bytes(atoms: usize, samples: usize, validated: usize, classes: usize) -> u64 {
        let columns =
            3 * atoms + validated + validated.max(2 * Self::BLOCK.min(samples)) + 8 * classes;
        8 * (atoms as u64 * columns as u64 + 8 * validated as u64 * classes as u64)
    }

    pub(super) fn classes(&self) -> &Classes {
        self.classes
    }

    /// Minimises Σ ‖Wᵀr(xᵢ) + b − yᵢ‖² + `penalty` · tr(WᵀGW), where G is the atoms' `gram` matrix.
    ///
    /// There is a solution for each of `sizes`, which uses only that many leading atoms. All come
    /// from one factorisation.
    pub fn solve(
        &self,
        gram: &DMatrix<f64>,
        penalty: f64,
        sizes: &[usize],
    ) -> Result<Vec<Solution>> {
        check::positive("the ridge", penalty)?;
        check::size("atoms", self.mean.len(), gram.nrows())?;
        check::size("columns in the atoms' Gram matrix", gram.nrows(), gram.ncols())?;
        let factor = self.factorise(gram, penalty)?;
        let (mut gains, mut whitened) = (self.class_sums.copied(), self.kept.copied());
        factor.solve_lower(&mut gains);
        factor.solve_lower(&mut whitened);
        let solve =
            |&size: &usize| self.leading(size.min(gram.nrows()), &factor, &gains, &whitened);
        Ok(sizes.iter().map(solve).collect())
    }

    /// Dependent atoms make the system singular, so its diagonal gets the least lift that works.
    fn factorise(&self, gram: &DMatrix<f64>, penalty: f64) -> Result<Cholesky<f64>> {
        let trace = (self.scatter.trace() + penalty * gram.trace()).max(f64::MIN_POSITIVE.sqrt());
        let attempt = |lift: f64| {
            let mut system = self.scatter.copied();
            add_scaled(system.as_mut_slice(), penalty, gram.as_slice());
            (0..gram.nrows()).for_each(|atom| system[(atom, atom)] += lift * trace);
            Cholesky::new(system)
        };
        attempt(4.0 * f64::EPSILON).or_else(|_| attempt(1e-12)).or_else(|_| attempt(1e-7))
    }

    fn leading(
        &self,
        size: usize,
        factor: &Cholesky<f64>,
        gains: &DMatrix<f64>,
        whitened: &DMatrix<f64>,
    ) -> Solution {
        let (classes, samples) = (self.classes, self.classes.of_sample.len() as f64);
        let share = |class: usize| classes.members[class].len() as f64 / samples;
        let mut weights = gains.clone();
        weights.rows_range_mut(size..).fill(0.0);
        factor.solve_upper(&mut weights);
        let offset = |class| share(class) - dot(weights.col(class), &self.mean);
        let offsets = (0..classes.count()).map(offset).collect();

        let mut held_out = DMatrix::from_fn(classes.count(), whitened.ncols(), |c, _| share(c));
        multiply_add(&mut held_out, 1.0, gains.rows(0, size).t(), &whitened.rows(0, size));
        for (place, &sample) in self.validated.iter().enumerate() {
            let own = &whitened.col(place)[..size];
            let others = (1.0 - 1.0 / samples - dot(own, own)).max(1e-9);
            for (class, score) in held_out.col_mut(place).iter_mut().enumerate() {
                let wanted = indicator(classes, sample, class);
                *score = wanted - (wanted - *score) / others + leak(classes, sample, class);
            }
        }
        let (weights, validated) = (weights.rows(0, size).copied(), self.validated.to_vec());
        Solution { weights, offsets, validated, held_out }
    }
}
