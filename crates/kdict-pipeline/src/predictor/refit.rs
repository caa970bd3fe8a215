//! Fitting a mix's kernel members again, from sums over more samples than one machine holds.

use kdict::ridge::mean_diagonal;
use kdict::{Data, Head, Scorer, Targets};
use kernel_core::linalg::{Cholesky, multiply_add_lower, product, widened};
use kernel_core::{Columns, ColumnsMut, DMatrix, Error, Real, Result, check};

use super::{Expert, Member, Output, Predictor, Scale};
use crate::AnyKernel;

/// Samples are summed this many at a time.
const BLOCK: usize = 1024;
/// Shares of the diagonal that are added in turn, until rounding lets the equations be solved.
const JITTERS: [f64; 4] = [1e-13, 1e-11, 1e-9, 1e-6];

impl<T: Real> Member<T> {
    /// The atoms and the ridge, if it is kernel ridge regression.
    fn regression(&self) -> Option<(&Scorer<T, AnyKernel>, f64)> {
        let scorer = self.expert.scorer().filter(|_| self.scale == Scale::Targets)?;
        let Head::Linear { ridge, .. } = scorer.head() else { return None };
        Some((scorer, (*ridge)?))
    }
}

impl<T: Real> Predictor<T> {
    /// For each kernel member, the lower triangle of Σ w zzᵀ, where z is a sample's kernel values
    /// with the atoms, then 1, then its goals. Labels are places among the model's classes.
    pub(crate) fn sums(&self, data: Data<T>) -> Result<Vec<f64>> {
        data.check()?;
        let (samples, outputs) = (self.checked(&data.samples)?, self.members[0].offsets.len());
        let goal = |sample: usize| match (data.targets, &self.output) {
            (Targets::Classes(labels), Output::Classes(_)) if labels[sample] < outputs => {
                Ok((labels[sample], 1.0))
            }
            (Targets::Values(values), Output::Values { centre, unit, .. }) => {
                Ok((0, (values[sample] - centre) / unit))
            }
            _ => Err(Error::unsupported("this model", "use for such targets")),
        };
        let mut all = Vec::new();
        for member in &self.members {
            let Some((scorer, _)) = member.regression() else { continue };
            let atoms = scorer.dictionary().count();
            let mut sums = DMatrix::zeros(atoms + 1 + outputs, atoms + 1 + outputs);
            for first in (0..samples.ncols()).step_by(BLOCK) {
                let block = samples.columns(first, BLOCK.min(samples.ncols() - first));
                let ready = member.chain.apply(block, true)?;
                let responses = widened(scorer.dictionary().responses(&ready.view())?);
                let mut terms = responses.resize_vertically(sums.nrows(), 0.0);
                for at in 0..block.ncols() {
                    let ((output, value), own) = (goal(first + at)?, terms.col_mut(at));
                    (own[atoms], own[atoms + 1 + output]) = (1.0, value);
                    let root = data.weights.map_or(1.0, |weights| weights[first + at].sqrt());
                    own.iter_mut().for_each(|term| *term *= root);
                }
                multiply_add_lower(&mut sums, 1.0, &terms, terms.t());
            }
            (0..sums.ncols()).for_each(|at| all.extend_from_slice(&sums.col(at)[at..]));
        }
        Ok(all)
    }

    /// Solves for each kernel member's weights, from the total of the [`sums`](Self::sums) over
    /// `count` samples.
    pub(crate) fn refit(&mut self, mut sums: &[f64], count: usize) -> Result<()> {
        let outputs = self.members[0].offsets.len();
        let side = |scorer: &Scorer<T, AnyKernel>| scorer.dictionary().count() + 1 + outputs;
        let sides = self.members.iter().filter_map(Member::regression).map(|it| side(it.0));
        check::size("sums", sides.map(|side| side * (side + 1) / 2).sum(), sums.len())?;
        for member in &mut self.members {
            let Some((scorer, ridge)) = member.regression() else { continue };
            let mut matrix = DMatrix::zeros(side(scorer), side(scorer));
            for at in 0..matrix.ncols() {
                let own;
                (own, sums) = sums.split_at(matrix.nrows() - at);
                matrix.col_mut(at)[at..].copy_from_slice(own);
            }
            matrix.fill_upper_triangle_with_lower_triangle();
            let (weights, offsets) = solve(scorer, ridge, matrix, count)?;
            let head = Head::Linear { weights: weights.map(T::of), ridge: Some(ridge) };
            let sizes = scorer.class_atoms().map(|all| all.iter().map(|own| own.len()).collect());
            member.expert =
                Expert::Dictionary(Scorer::new(scorer.dictionary().clone(), sizes, head)?);
            member.offsets = offsets;
        }
        // It knows the repeats of the first samples alone.
        self.recall = None;
        Ok(())
    }
}

/// The weights and the offsets, which are free of the penalty.
fn solve<T: Real>(
    scorer: &Scorer<T, AnyKernel>,
    ridge: f64,
    mut sums: DMatrix<f64>,
    count: usize,
) -> Result<(DMatrix<f64>, Vec<f64>)> {
    let (dictionary, outputs) = (scorer.dictionary(), scorer.outputs());
    let atoms = dictionary.count();
    let total = sums[(atoms, atoms)];
    check::finite("sums", &sums)?;
    check::positive("the sum of the weights", total)?;
    let means = sums.column(atoms) / total;
    sums.ger(-total, &means, &means, 1.0);

    let unit = mean_diagonal(dictionary.kernel(), dictionary.blocks()[0].basis().samples());
    let penalty = widened(dictionary.gram()?) * (ridge * unit * total / count.max(1) as f64);
    let normal = penalty + sums.view((0, 0), (atoms, atoms));
    let factorised = JITTERS.iter().find_map(|jitter| {
        let mut normal = normal.clone();
        (0..atoms).for_each(|at| normal[(at, at)] += jitter * total * unit * unit);
        Cholesky::new(normal).ok()
    });
    let mut weights = sums.view((0, atoms + 1), (atoms, outputs)).into_owned();
    factorised.ok_or(Error::NotPositiveDefinite)?.solve(&mut weights);
    let explained =
        product(weights.t(), &DMatrix::from_column_slice(atoms, 1, &means.as_slice()[..atoms]));
    let offsets = (0..outputs).map(|at| means[atoms + 1 + at] - explained[at]).collect();
    Ok((weights, offsets))
}
