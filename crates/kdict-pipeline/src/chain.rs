//! What happens to samples on their way to a model, and back.

use std::sync::Arc;

use kdict_image::{ImageFeatures, PatchFeatures};
use kernel_core::preprocess::{Preprocessor, Step};
use kernel_core::{Columns, DMatrix, Error, Real, Result, View, batches, check};

use crate::Features;
use crate::encode::{Encoder, check_cells};
use crate::lookup::Lookup;

/// One fitted link of a [`Chain`].
#[derive(Clone, Debug)]
pub enum Stage<T: Real> {
    /// Completes precomputed kernel values with each sample's own k(x, x).
    Lookup(Lookup),
    /// Puts these values in place of missing cells.
    Fill(Vec<T>),
    /// Turns a table's cells into numbers.
    Encode(Encoder),
    /// Turns images into oriented features.
    Oriented(ImageFeatures),
    /// Turns images into features from learned patches.
    Patches(Arc<PatchFeatures>),
    /// Scales or projects.
    Steps(Preprocessor<T>),
}

/// The stages before a model, in order.
#[derive(Clone, Debug)]
pub struct Chain<T: Real> {
    inputs: usize,
    outputs: usize,
    stages: Vec<Stage<T>>,
}

/// Samples as a model takes them: the caller's own, unless they had to change.
pub(crate) enum Ready<'a, T: Real> {
    Same(View<'a, T>),
    Changed(DMatrix<T>),
}

impl<T: Real> Ready<'_, T> {
    pub fn view(&self) -> View<'_, T> {
        match self {
            Self::Same(samples) => samples.whole(),
            Self::Changed(samples) => samples.whole(),
        }
    }

    pub fn into_matrix(self) -> DMatrix<T> {
        match self {
            Self::Same(samples) => samples.copied(),
            Self::Changed(samples) => samples,
        }
    }
}

impl<T: Real> Chain<T> {
    /// No stages, for samples of `inputs` values.
    pub(crate) fn new(inputs: usize) -> Self {
        Self { inputs, outputs: inputs, stages: Vec::new() }
    }

    /// Adds a stage, which must take what the chain gives.
    pub(crate) fn push(&mut self, stage: Stage<T>) -> Result<()> {
        let (inputs, outputs) = match &stage {
            Stage::Lookup(_) => (self.outputs, self.outputs.saturating_add(2)),
            Stage::Fill(values) => (values.len(), values.len()),
            Stage::Encode(encoder) => (encoder.inputs(), encoder.outputs()),
            Stage::Oriented(features) => (features.inputs(), features.outputs()),
            Stage::Patches(features) => (features.inputs(), features.outputs()),
            Stage::Steps(steps) => (steps.features(), steps.outputs()),
        };
        check::size("features per sample", inputs, self.outputs)?;
        self.outputs = outputs;
        if !matches!(&stage, Stage::Steps(steps) if steps.transforms().is_empty()) {
            self.stages.push(stage);
        }
        Ok(())
    }

    /// Fits `steps` to `samples`, which the chain has given, and adds them.
    pub(crate) fn fit_steps(&mut self, steps: &[Step], samples: &mut Ready<T>) -> Result<()> {
        if steps.is_empty() {
            return Ok(());
        }
        let (fitted, changed) = Preprocessor::fit(steps, &samples.view())?;
        *samples = Ready::Changed(changed);
        self.push(Stage::Steps(fitted))
    }

    /// The number of values that it takes.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// The number of values that it gives.
    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// The stages.
    pub fn stages(&self) -> &[Stage<T>] {
        &self.stages
    }

    /// The oriented features, if it has any.
    pub fn image_features(&self) -> Option<ImageFeatures> {
        self.stages.iter().find_map(|stage| match stage {
            Stage::Oriented(features) => Some(*features),
            _ => None,
        })
    }

    /// What it makes of an image, unless it leaves the pixels.
    pub fn features(&self) -> Option<Features> {
        self.stages.iter().find_map(|stage| match stage {
            Stage::Oriented(_) => Some(Features::Oriented),
            Stage::Patches(_) => Some(Features::Learned),
            _ => None,
        })
    }

    /// The samples as the model sees them.
    ///
    /// # Errors
    /// If they are empty, not finite or of the wrong size.
    pub fn transform(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        self.check(samples.whole())?;
        Ok(self.apply(samples.whole(), false)?.into_matrix())
    }

    /// Checks samples as a whole, so that an error names the right one.
    pub(crate) fn check(&self, samples: View<T>) -> Result<()> {
        match self.stages.first() {
            Some(Stage::Fill(_) | Stage::Encode(_)) => check_cells(samples),
            _ => check::matrix("samples", &samples),
        }
    }

    /// Applies the stages, for an operation that reads a sample's own k(x, x) or does not.
    pub(crate) fn apply<'a>(&self, samples: View<'a, T>, diagonal: bool) -> Result<Ready<'a, T>> {
        self.stages.iter().try_fold(Ready::Same(samples), |ready, stage| {
            let samples = ready.view();
            Ok(Ready::Changed(match stage {
                Stage::Lookup(lookup) => lookup.unseen(self.inputs, samples, diagonal)?,
                Stage::Fill(_) if check::finite("samples", &samples).is_ok() => return Ok(ready),
                Stage::Fill(values) => {
                    check::size("features per sample", values.len(), samples.nrows())?;
                    samples.map_with_location(
                        |row, _, cell| if cell.wide().is_nan() { values[row] } else { cell },
                    )
                }
                Stage::Encode(encoder) => encoder.transform(samples)?,
                Stage::Oriented(features) => features.transform(&samples)?,
                Stage::Patches(features) => features.transform(&samples)?,
                Stage::Steps(steps) => steps.transform(&samples)?,
            }))
        })
    }

    /// [`apply`](Self::apply) and then `model`, which gives `each` values for a sample. Samples go
    /// through in batches, so no changed copy of them all is ever held.
    pub(crate) fn run<V: Clone + Default + Send>(
        &self,
        (samples, diagonal): (View<T>, bool),
        each: usize,
        model: &(dyn Fn(View<T>) -> Result<Vec<V>> + Sync),
    ) -> Result<Vec<V>> {
        let changes_nothing = match &self.stages[..] {
            [Stage::Fill(_)] => check::finite("samples", &samples).is_ok(),
            stages => stages.is_empty(),
        };
        if changes_nothing {
            // Models work in batches themselves.
            return model(samples);
        }
        self.check(samples)?;
        if each == 0 {
            // There is nothing to fill, but the model may still refuse.
            return model(self.apply(samples, diagonal)?.view());
        }
        let mut out = vec![V::default(); each * samples.ncols()];
        batches::fill(samples, &mut out, &|batch, out| {
            out.swap_with_slice(&mut model(self.apply(batch, diagonal)?.view())?);
            Ok(())
        })?;
        Ok(out)
    }

    /// [`run`](Self::run) for a model that gives a column of `rows` numbers for a sample.
    pub(crate) fn columns(
        &self,
        input: (View<T>, bool),
        rows: usize,
        model: &(dyn Fn(View<T>) -> Result<DMatrix<T>> + Sync),
    ) -> Result<DMatrix<T>> {
        let values = self.run(input, rows, &|ready| Ok(model(ready)?.data.into()))?;
        Ok(DMatrix::from_vec(rows, input.0.ncols(), values))
    }

    /// Undoes the stages, as far as they can be undone. A direction has no mean to get back.
    pub(crate) fn invert(&self, points: DMatrix<T>, directions: bool) -> Result<DMatrix<T>> {
        self.stages.iter().rev().try_fold(points, |points, stage| match stage {
            Stage::Lookup(_) => Err(Error::unsupported("a precomputed kernel", "way back")),
            Stage::Oriented(_) | Stage::Patches(_) => {
                Err(Error::unsupported("a model on image features", "way back"))
            }
            Stage::Fill(_) => Ok(points),
            Stage::Encode(encoder) => Ok(encoder.invert(points)),
            Stage::Steps(steps) => steps.invert(points, directions),
        })
    }
}
