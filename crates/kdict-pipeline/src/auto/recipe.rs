//! The ways to turn raw samples into what the kernel sees.

use kernel_core::kernel::Form;
use kernel_core::linalg::mean_column;
use kernel_core::preprocess::{Preprocessor, Step};
use kernel_core::{Basis, Columns, DMatrix, Kernel, Real, Result, View};

use super::{Auto, Features, Tunable};
use crate::{Chain, ImageFeatures, ImageShape, Stage};

/// Cell sizes are tried that give about this many cells along a side, the likeliest first.
const CELLS_PER_SIDE: [f64; 5] = [8.0, 16.0, 11.0, 5.5, 4.0];

/// Image features and preprocessing, before they are fitted.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Recipe {
    pub(super) features: Option<ImageFeatures>,
    pub(super) steps: Vec<Step>,
}

/// A recipe and a kernel, fitted to some samples.
pub(super) struct Prepared<T: Real, K> {
    pub(super) preprocessor: Chain<T>,
    /// The samples as the kernel sees them.
    pub(super) samples: DMatrix<T>,
    /// An open width has become the mean distance.
    pub(super) kernel: K,
}

impl Recipe {
    /// The recipes that `settings` leave to choose from. The first is the default.
    pub(super) fn all<T: Real, K: Kernel<T>>(
        settings: &Auto<K>,
        samples: View<T>,
    ) -> Result<Vec<Self>> {
        let mut recipes = Vec::new();
        let mut offer = |features, open: &[&[Step]]| {
            let lists = settings.steps.as_deref().map_or(open.to_vec(), |steps| vec![steps]);
            for steps in lists {
                let recipe = Self { features, steps: steps.to_vec() };
                if !recipes.contains(&recipe) {
                    recipes.push(recipe);
                }
            }
        };
        match settings.image {
            _ if matches!(settings.kernel.form(), Form::Precomputed) => offer(None, &[&[]]),
            None if has_unlike_units(samples) => offer(None, &[&[Step::Standardise], &[]]),
            None => offer(None, &[&[], &[Step::Standardise]]),
            Some(shape @ ImageShape { height, width }) => {
                let has_edges = height * width > 1 || settings.wants_oriented();
                if has_edges && settings.features != Some(Features::Pixels) {
                    for cells in CELLS_PER_SIDE {
                        let cell = settings.cell.unwrap_or(ImageFeatures::cell_for(shape, cells));
                        offer(Some(ImageFeatures::new(height, width, cell)?), &[&[]]);
                    }
                }
                if !settings.wants_oriented() {
                    offer(None, &[&[], &[Step::UnitLength], &[Step::Standardise]]);
                }
            }
        }
        Ok(recipes)
    }

    /// The size of a sample of `inputs` raw values, for counting the memory of its several copies.
    /// Pixels that become features are copied only once.
    pub(super) fn widest(&self, inputs: usize) -> usize {
        self.features.map_or(inputs, |features| features.outputs() + inputs / 4)
    }

    /// Fits the recipe and `kernel` to raw `samples`.
    pub(super) fn prepare<T: Real, K: Kernel<T>>(
        &self,
        kernel: &K,
        samples: DMatrix<T>,
    ) -> Result<Prepared<T, K>> {
        let mut preprocessor = Chain::new(samples.nrows());
        self.features.into_iter().try_for_each(|it| preprocessor.push(Stage::Oriented(it)))?;
        let samples = match self.features {
            Some(features) => features.transform(&samples)?,
            None => samples,
        };
        let (steps, samples) = Preprocessor::fit(&self.steps, &samples)?;
        preprocessor.push(Stage::Steps(steps))?;
        Ok(Prepared { kernel: Basis::fit_kernel(kernel, &samples)?, preprocessor, samples })
    }
}

/// Whether some column spreads far wider than a quarter of those that vary.
fn has_unlike_units<T: Real>(samples: View<T>) -> bool {
    let mean = mean_column(&samples);
    let mut spreads = vec![0.0; mean.len()];
    for index in 0..samples.ncols() {
        for ((spread, &value), &mean) in spreads.iter_mut().zip(samples.col(index)).zip(&mean) {
            *spread += (value - mean).abs().wide();
        }
    }
    spreads.retain(|&spread| spread > 0.0);
    spreads.sort_by(f64::total_cmp);
    spreads.last().is_some_and(|&widest| widest > 5.0 * spreads[spreads.len() / 4])
}

impl<T: Real, K: Kernel<T> + Tunable> Prepared<T, K> {
    /// The kernel with its width doubled `octaves` times.
    pub(super) fn kernel_at(&self, octaves: i32) -> K {
        let mut kernel = self.kernel.clone();
        if let Some(Some(width)) = kernel.width_mut() {
            *width *= 2.0_f64.powi(octaves);
        }
        kernel
    }
}
