//! From raw rows to what a candidate sees.

use std::sync::Arc;

use kdict::trained::Reader;
use kdict_image::PatchLearner;
use kernel_core::kernel::TILE;
use kernel_core::linalg::zeros;
use kernel_core::preprocess::Step;
use kernel_core::{Columns, ColumnsMut, DMatrix, Real, Result, parallel};

use super::task::Task;
use super::tuning::{EFFECT_PARTS, ENCODED_ROWS, PATCHED_IMAGES, PREPROCESSED_ROWS};
use crate::chain::Ready;
use crate::encode::{Encoder, Style};
use crate::{Chain, ImageFeatures, Stage};

/// The stages before a candidate, before they are fitted.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Recipe {
    pub style: Option<Style>,
    pub features: Option<Extractor>,
    pub steps: Vec<Step>,
}

/// What becomes of an image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Extractor {
    Oriented(ImageFeatures),
    Learned(PatchLearner),
}

/// A fitted recipe.
#[derive(Clone)]
pub(super) struct Inputs<T: Real> {
    pub recipe: Recipe,
    pub encoder: Option<Encoder>,
    /// The spread of each column of numbers.
    pub spreads: Vec<Option<f64>>,
    /// The stages after the encoder.
    pub rest: Chain<T>,
    /// The rows whose targets went into the encoder's effects, and for each part of those rows an
    /// encoder whose effects come from the other parts.
    taught: Option<(Vec<usize>, Vec<Encoder>)>,
}

impl Recipe {
    pub fn table(style: Style) -> Self {
        Self { style: Some(style), ..Self::default() }
    }

    /// The preprocessing that a user could have asked for.
    pub fn named_steps(&self) -> Vec<Step> {
        let scales = self.style.is_some_and(|style| style != Style::Plain);
        scales.then_some(Step::Standardise).into_iter().chain(self.steps.clone()).collect()
    }

    /// Fits the stages without looking at any target.
    pub fn fit<T: Real>(&self, task: &Task<T>) -> Result<Inputs<T>> {
        let first = |count: usize| Vec::from_iter(0..count.min(task.count()));
        let rows = &task.rows[..ENCODED_ROWS.min(task.count())];
        let encode =
            |style| Encoder::fit((task.samples, rows), task.settings.schema.as_ref(), style);
        let (encoder, spreads) = self.style.map(encode).unzip();
        let mut rest = Chain::new(encoder.as_ref().map_or(task.samples.nrows(), Encoder::outputs));
        match self.features {
            Some(Extractor::Oriented(features)) => rest.push(Stage::Oriented(features))?,
            Some(Extractor::Learned(learner)) => {
                let images = task.gather(&first(PATCHED_IMAGES));
                rest.push(Stage::Patches(Arc::new(
                    learner.fit_observed(&images, &task.progress)?,
                )))?;
            }
            None => {}
        }
        let spreads = spreads.unwrap_or_default();
        let mut inputs = Inputs { recipe: self.clone(), encoder, spreads, rest, taught: None };
        if !self.steps.is_empty() {
            let fits = task.settings.memory as usize / (32 * inputs.outputs());
            let some = inputs.rows(task, &first(PREPROCESSED_ROWS.min(fits.max(TILE))))?;
            inputs.rest.fit_steps(&self.steps, &mut Ready::Changed(some))?;
        }
        Ok(inputs)
    }
}

impl<T: Real> Inputs<T> {
    /// Whether [`knowing`](Self::knowing) has an effect.
    pub fn uses_targets(&self) -> bool {
        self.rest.stages().is_empty() && self.encoder.as_ref().is_some_and(Encoder::needs_effects)
    }

    /// The inputs with effects for columns of many categories, from the `known` rows, rising.
    pub fn knowing(&self, task: &Task<T>, known: &[usize]) -> Self {
        let Some(plain) = self.encoder.as_ref().filter(|_| self.uses_targets()) else {
            return self.clone();
        };
        let mean = task.goals.mean();
        let without = |part: usize| {
            let rows: Vec<usize> =
                known.iter().copied().filter(|row| row % EFFECT_PARTS != part).collect();
            let samples: Vec<usize> = rows.iter().map(|&row| task.rows[row]).collect();
            plain.with_effects((task.samples, &samples), &task.goals.gather(&rows), &mean)
        };
        let (encoder, parts) = (without(EFFECT_PARTS), (0..EFFECT_PARTS).map(without).collect());
        let (rest, taught) = (Chain::new(encoder.outputs()), Some((known.to_vec(), parts)));
        Self { encoder: Some(encoder), rest, taught, ..self.clone() }
    }

    pub fn outputs(&self) -> usize {
        self.rest.outputs()
    }

    /// Training rows as a candidate sees them.
    pub fn rows(&self, task: &Task<T>, rows: &[usize]) -> Result<DMatrix<T>> {
        self.prepared(rows, &|rows| Ok(self.encoded(task, rows)))
    }

    /// What `encoded` gives for `rows`, after the other stages.
    pub fn prepared(&self, rows: &[usize], encoded: Reader<T>) -> Result<DMatrix<T>> {
        let mut out = zeros(self.outputs(), rows.len());
        let batches = out.as_mut_slice().chunks_mut(self.outputs() * TILE).zip(rows.chunks(TILE));
        parallel::try_map(batches, |(out, rows)| -> Result<()> {
            let encoded = encoded(rows)?;
            out.copy_from_slice(self.rest.apply(encoded.whole(), true)?.into_matrix().as_slice());
            Ok(())
        })?;
        Ok(out)
    }

    fn encoded(&self, task: &Task<T>, rows: &[usize]) -> DMatrix<T> {
        let Some(whole) = &self.encoder else { return task.gather(rows) };
        let mut encoded = zeros(whole.outputs(), rows.len());
        for (at, &row) in rows.iter().enumerate() {
            let taught =
                self.taught.as_ref().filter(|(known, _)| known.binary_search(&row).is_ok());
            let encoder = taught.map_or(whole, |(_, parts)| &parts[row % EFFECT_PARTS]);
            encoder.write(task.samples.col(task.rows[row]), encoded.col_mut(at));
        }
        encoded
    }

    /// The stages for new samples.
    pub fn chain(&self) -> Result<Chain<T>> {
        let mut chain =
            Chain::new(self.encoder.as_ref().map_or(self.rest.inputs(), Encoder::inputs));
        let stages = self.encoder.clone().map(Stage::Encode).into_iter();
        stages.chain(self.rest.stages().iter().cloned()).try_for_each(|stage| chain.push(stage))?;
        Ok(chain)
    }
}
