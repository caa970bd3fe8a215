//! Categories, missing cells and weights.

use kdict::Nldd;
use kdict_data::{Categories, UNSEEN};
use kdict_pipeline::{
    AnyKernel, Auto, ClassWeights, ColumnKind, Method, Schema, Settings, Targets,
};
use kernel_core::preprocess::Step;
use kernel_core::{Columns, Error, Silent};

use crate::generated::*;

/// A number, then a category of so many `levels`.
pub fn schema(levels: usize) -> Schema {
    let names = Categories::new((0..levels).map(|level| format!("c{level}"))).unwrap();
    Schema::new([ColumnKind::Number, ColumnKind::Category(names)])
}

/// The label is whether the number is missing or large, unless the category is a multiple of 3.
fn table(levels: usize, count: usize, seed: u64) -> Data {
    let cell = |column, _, value: f64| match column {
        0 if value < 0.1 => f64::NAN,
        0 => value,
        _ => (value * levels as f64).floor(),
    };
    let label = |x: &[f64]| usize::from((x[0].is_nan() || x[0] > 0.5) && x[1] % 3.0 != 0.0);
    labelled(uniform(2, count, seed).map_with_location(cell), label)
}

#[test]
fn every_classifier_reads_categories_and_missing_cells() {
    let (train, test) = (table(7, 500, 1), table(7, 500, 2));
    let auto = Settings::new(Method::Auto(Auto { schema: Some(schema(7)), ..Auto::default() }));
    let nldd = Settings::new(Method::Nldd(Nldd::new(AnyKernel::default())));
    for settings in
        [auto, Settings { schema: Some(schema(7)), steps: vec![Step::Standardise], ..nldd }]
    {
        let model = settings.fit_classifier(&train.0, &train.1, &["no", "yes"], &Silent).unwrap();
        assert!(share_equal(&model.predict(&test.0).unwrap(), &test.1) > 0.93);
        let mut infinite = test.0.clone();
        infinite[(0, 300)] = f64::INFINITY;
        assert!(matches!(model.predict(&infinite), Err(Error::NotFinite { column: 300, .. })));
    }
}

#[test]
fn a_default_models_atoms_are_its_training_rows_under_their_true_labels() {
    let (x, mut labels) = table(4, 200, 1);
    labels.iter_mut().step_by(7).for_each(|label| *label = 1 - *label);
    let settings = Settings::new(Method::Auto(Auto { schema: Some(schema(4)), ..Auto::default() }));
    let atoms = settings
        .fit_classifier(&x, &labels, &["no", "yes"], &Silent)
        .unwrap()
        .atoms(usize::MAX)
        .unwrap();
    assert!(atoms.points.ncols() > 150);
    for (at, atom) in atoms.points.column_iter().enumerate() {
        let same = |(a, b): (&f64, &f64)| (a - b).abs() < 1e-9 || (a.is_nan() && b.is_nan());
        let label = usize::from(at >= atoms.counts[0]);
        assert!(
            (0..200).any(|row| labels[row] == label && x.col(row).iter().zip(&atom).all(same)),
            "{atom}"
        );
    }
}

#[test]
fn very_many_categories_cost_few_columns_and_leak_nothing() {
    let settings = Auto { schema: Some(schema(400)), ..Auto::default() };
    let (train, test) = (table(400, 2400, 1), table(400, 1000, 2));
    let tuned = fit(&settings, &train);
    assert!(tuned.predictor.members().iter().all(|member| member.chain.outputs() < 50));
    let found = accuracy(&tuned, &test);
    assert!(found > 0.93 && (tuned.choices.validation.accuracy - found).abs() < 0.03, "{found}");

    let noise = (table(400, 800, 1).0, (0..800).map(|at| at % 2).collect());
    assert!((fit(&settings, &noise).choices.validation.accuracy - 0.5).abs() < 0.07);
}

#[test]
fn an_unseen_category_is_neutral() {
    let train = labelled(table(2, 300, 1).0, |x| x[1] as usize);
    let tuned = fit(&Auto { schema: Some(schema(2)), ..Auto::default() }, &train);
    let mut unseen = train.0.clone();
    unseen.row_mut(1).fill(UNSEEN);
    assert!((tuned.predictor.probabilities(&unseen).unwrap().row(0).mean() - 0.5).abs() < 0.25);
}

#[test]
fn a_weight_is_a_repeat_and_a_class_weight_scales_its_odds() {
    let train = blobs(&[40, 40], 3, 0.7, 1);
    let weights: Vec<f64> = (0..80).map(|at| f64::from(at % 4)).collect();
    let data = kdict::Data {
        weights: Some(&weights),
        ..kdict::Data::new(&train.0, Targets::Classes(&train.1))
    };
    let odds = |tuned: kdict_pipeline::Tuned<f64>| {
        let found = tuned.predictor.probabilities(&train.0).unwrap();
        found.row(1).component_div(&found.row(0))
    };
    let repeated = rows(&train, (0..80).flat_map(|at| vec![at; at % 4]));
    assert_eq!(
        odds(Auto::default().fit_data(data, &Silent).unwrap()),
        odds(fit(&Auto::default(), &repeated))
    );

    let costly =
        Auto { class_weights: Some(ClassWeights::ByLabel(vec![1.0, 5.0])), ..Auto::default() };
    let ratios = odds(fit(&costly, &train)).component_div(&odds(fit(&Auto::default(), &train)));
    assert!(ratios.iter().all(|ratio| (ratio - 5.0).abs() < 1e-9));
}
