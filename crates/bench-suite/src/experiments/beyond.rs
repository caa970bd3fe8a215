//! The default classifier on the papers' data sets, with an SVM on the same features.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context as _, Result};
use kdict_pipeline::{Auto, Choices, Features, Member, Predictor, Tuned};
use kernel_core::Gaussian;
use kernel_core::preprocess::Step;

use crate::methods::{Svm, Validated};
use crate::{
    Contender, Context, Entry, Experiment, Fitted, Group, Protocol, Samples, Section, Source,
};

pub const BEYOND: Experiment = Experiment {
    name: "beyond",
    title: "The default classifier",
    group: Group::Beyond,
    needs: &[Source::Usps, Source::YaleB],
    optional: &[Source::Ar],
    by_default: true,
    run,
};

/// Each protocol, with the NLDD paper's accuracy on it.
const PROTOCOLS: [(Protocol, Option<f64>); 4] = [
    (Protocol::USPS_FULL.pixels(), None),
    (Protocol { name: "usps-200", ..Protocol::USPS.pixels() }, Some(97.5)),
    (Protocol::YALE_B.pixels(), Some(94.62)),
    (Protocol::AR.pixels(), Some(93.71)),
];

/// The model that the default classifier arrived at for each seed.
type Models = Rc<RefCell<HashMap<u64, Predictor<f64>>>>;

fn run(context: &Context) -> Result<Section> {
    let mut section = Section::default();
    section.text(
        "The method auto is given the image shape and nothing else, and auto-pixels is kept from \
         using image features. Each SVM gets the features and scaling that the row above it chose, \
         and picks its own C and width on held-out training data. Seconds include all tuning and \
         the prediction. The paper's figure is NLDD's.",
    );
    for (protocol, paper) in PROTOCOLS.into_iter().filter(|it| context.data.has(it.0.source)) {
        let mut entries = Vec::new();
        for (suffix, features) in [("", None), ("-pixels", Some(Features::Pixels))] {
            let models = Models::default();
            let auto = automatic(protocol.source, features, models.clone());
            let paper = paper.filter(|_| features.is_none());
            entries.push(Entry { paper, ..Entry::new(format!("auto{suffix}"), auto) });
            entries.push(Entry::new(format!("svm{suffix}"), svm_like(models)));
        }
        let rows = context.measure_all(&protocol.draws(context)?, &entries)?;
        section.text(format!("Data set {}. {}", protocol.name, protocol.about));
        section.results(&rows);
        section.claims([(0, 1), (2, 3), (0, 2)].map(|(ours, theirs)| (&rows[ours], &rows[theirs])));
    }
    Ok(section)
}

/// The default classifier on images from `source`. It leaves each model in `models`.
pub(super) fn automatic(
    source: Source,
    features: Option<Features>,
    models: Models,
) -> impl Contender {
    move |train: &Samples, seed: u64| {
        let shape = source.shape();
        let settings = Auto { features, ..Auto::default().image(shape.height, shape.width) };
        let Tuned { predictor, choices } = settings.seed(seed).fit(&train.x, &train.labels)?;
        models.borrow_mut().insert(seed, predictor.clone());
        Ok(Fitted::new(describe(&choices), move |samples| Ok(predictor.predict(samples)?)))
    }
}

/// An SVM on what the kernel of the same seed's model sees.
fn svm_like(models: Models) -> impl Contender {
    move |train: &Samples, seed: u64| {
        let model =
            models.borrow_mut().remove(&seed).context("the default classifier runs first")?;
        let Member { chain, expert, .. } = model.members()[0].clone();
        let width = expert.scorer().and_then(|scorer| scorer.dictionary().kernel().width());
        let kernels = [Gaussian { width }, Gaussian::default()];
        let candidates = kernels.into_iter().flat_map(|kernel| Svm::validated(kernel).0);
        let svm = Validated(candidates.collect())
            .fit(&train.with_features(chain.transform(&train.x)?), seed)?;
        Ok(Fitted::new(svm.settings.clone(), move |samples| {
            svm.predict(&chain.transform(samples)?)
        }))
    }
}

fn describe(choices: &Choices) -> String {
    let input = match (choices.cell, choices.steps.first()) {
        _ if choices.features == Some(Features::Learned) => "learned features".into(),
        (Some(cell), _) => format!("features with cells of {cell}"),
        (None, None) => "pixels".into(),
        (None, Some(Step::UnitLength)) => "unit-length pixels".into(),
        (None, Some(_)) => "standardised pixels".into(),
    };
    let atoms = if choices.landmarks.is_some() { "landmarks" } else { "atoms" };
    let members =
        Vec::from_iter(choices.mix.iter().map(|it| it.name.replace("one width", "kernel ridge")));
    format!("{input}; {}; {} {atoms}", members.join(" + "), choices.atoms)
}
