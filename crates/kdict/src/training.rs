//! The settings and the first step that the learners share.

use kernel_core::preprocess::to_unit_length;
use kernel_core::random::{shuffled, stream};
use kernel_core::{ColumnsMut, DEFAULT_MEMORY, DMatrix, Real, Remedy, Result, Route, View, check};
use sparse_pursuit::{Mask, Selection};

use crate::{Classes, Rule};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Training {
    pub(crate) atoms: usize,
    pub(crate) iterations: usize,
    pub(crate) sparsity: Option<usize>,
    pub(crate) selection: Selection,
    pub(crate) rule: Option<Rule>,
    pub(crate) seed: u64,
    pub(crate) route: Route,
    pub(crate) memory: u64,
}

impl Default for Training {
    fn default() -> Self {
        Self {
            atoms: 100,
            iterations: 10,
            sparsity: None,
            selection: Selection::default(),
            rule: None,
            seed: 0,
            route: Route::default(),
            memory: DEFAULT_MEMORY,
        }
    }
}

impl Training {
    pub(crate) fn validate(&self) -> Result<()> {
        check::at_least_one("the number of atoms", self.atoms)?;
        check::at_least_one("the number of iterations", self.iterations)?;
        check::at_least_one("the sparsity", self.sparsity.unwrap_or(1))?;
        self.rule.as_ref().map_or(Ok(()), Rule::validate)
    }

    /// Refuses, before any training, a joint rule whose matrix of all atoms would pass the budget.
    pub(crate) fn check_rule<T>(&self, classes: &Classes) -> Result<()> {
        if !matches!(self.rule_for(classes), Rule::Joint { .. }) {
            return Ok(());
        }
        let atoms: u64 = classes.sizes().iter().map(|&size| size.min(self.atoms) as u64).sum();
        // The model holds the matrix twice: as it is, and in the layout that pursuit reads.
        let needed = 2 * atoms * atoms * size_of::<T>() as u64;
        let what = format!("the joint rule on {atoms} atoms");
        check::memory(what, needed, self.memory, Remedy::FewerAtoms)
    }

    pub(crate) fn rule_for(&self, classes: &Classes) -> Rule {
        self.rule.unwrap_or_else(|| Rule::for_sizes(&classes.sizes()))
    }

    pub(crate) fn sparsity_for(&self, atoms: usize, dimension: Option<usize>) -> usize {
        self.sparsity.unwrap_or(default_sparsity(atoms, dimension))
    }

    /// Up to `count` distinct signals to start a class's atoms from. Blank ones are passed over.
    pub(crate) fn draw<T: Real>(&self, class: usize, lengths: &[T], count: usize) -> Vec<usize> {
        let order = shuffled(lengths.len(), &mut stream(self.seed, class as u64));
        order.into_iter().filter(|&signal| is_usable(lengths[signal])).take(count).collect()
    }
}

/// Whether a signal of this length can be scaled to an atom.
pub(crate) fn is_usable<T: Real>(length: T) -> bool {
    length > T::SMALLEST.sqrt()
}

/// Scales a plain vector to an atom. With `non_negative` its entries become their magnitudes.
pub(crate) fn make_atom<T: Real>(vector: &mut [T], non_negative: bool) {
    if non_negative {
        vector.iter_mut().for_each(|value| *value = value.abs());
    }
    to_unit_length(vector);
}

/// The atoms that a user has `given`, ready to start from. They must have this shape.
pub(crate) fn starting_atoms<T: Real>(
    given: &DMatrix<f64>,
    (features, count): (usize, usize),
    non_negative: bool,
) -> Result<DMatrix<T>> {
    check::matrix("starting atoms", given)?;
    check::size("features per starting atom", features, given.nrows())?;
    check::size("starting atoms", count, given.ncols())?;
    let mut atoms = given.clone();
    (0..count).for_each(|atom| make_atom(atoms.col_mut(atom), non_negative));
    Ok(atoms.map(T::of))
}

/// [`check::matrix`] on the `known` entries of `samples`.
pub(crate) fn check_known<T: Real>(samples: View<T>, known: Option<&[bool]>) -> Result<()> {
    match known {
        None => check::matrix("samples", &samples),
        Some(known) => check::matrix(
            "samples",
            &Mask::new(known, samples)?.zeroed(samples, 0..samples.ncols()),
        ),
    }
}

/// The setters of a type with a `training` field.
macro_rules! training_setters {
    () => {
        /// Sets the number of rounds of coding and updating. The default is 10.
        pub fn iterations(mut self, iterations: usize) -> Self {
            self.training.iterations = iterations;
            self
        }

        /// Sets how pursuit chooses atoms. The default is by correlation.
        pub fn selection(mut self, selection: sparse_pursuit::Selection) -> Self {
            self.training.selection = selection;
            self
        }

        /// Sets a classifier's decision rule. The default is [`Rule::for_sizes`](crate::Rule::for_sizes).
        pub fn rule(mut self, rule: crate::Rule) -> Self {
            self.training.rule = Some(rule);
            self
        }

        /// Sets the seed for the first atoms and the landmarks. The default is 0.
        pub fn seed(mut self, seed: u64) -> Self {
            self.training.seed = seed;
            self
        }

        /// Chooses between the exact fit and landmarks. By default a kernel matrix of up to 10,000
        /// samples is used whole, if it fits the budget.
        pub fn route(mut self, route: kernel_core::Route) -> Self {
            self.training.route = route;
            self
        }

        /// Sets the memory budget in bytes, beside the samples themselves. The default is 4 GiB.
        pub fn memory(mut self, bytes: u64) -> Self {
            self.training.memory = bytes;
            self
        }
    };
}

pub(crate) use training_setters;

/// A tenth of the `atoms`, as in the paper. It is at most 30, and at most half of the `dimension`
/// if one is known. With longer codes every class would fit every sample.
pub fn default_sparsity(atoms: usize, dimension: Option<usize>) -> usize {
    let most = dimension.map_or(30, |dimension| (dimension / 2).min(30));
    atoms.div_ceil(10).min(most).max(1)
}
