//! The reported accuracy is true, whatever the table's scales, wild cells, repeats and shape.

use kdict_pipeline::Auto;
use kernel_core::{Gaussian, Landmarks, Route};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::generated::*;

#[derive(Clone, Debug)]
struct Mess {
    classes: usize,
    each: usize,
    columns: usize,
    /// The first column's unit and offset.
    unit: (f64, f64),
    wild: Option<f64>,
    /// Rows are repeated up to this many times.
    copies: usize,
    seed: u64,
}

fn messes() -> impl Strategy<Value = Mess> {
    let shape = (2..5_usize, select(vec![15, 40, 70]), select(vec![1, 4, 20, 300]));
    let units = select(vec![(1.0, 0.0), (1e-6, 0.0), (1e7, 1.7e9)]);
    let wild = prop::option::of(select(vec![-9999.0, 1e8, f64::NAN]));
    (shape, units, wild, 1..5_usize, any::<u64>()).prop_map(
        |((classes, each, columns), unit, wild, copies, seed)| Mess {
            classes,
            each,
            columns,
            unit,
            wild,
            copies,
            seed,
        },
    )
}

fn settings() -> impl Strategy<Value = Auto> {
    let landmarks = Auto { route: Route::Landmarks(Landmarks::new(20)), ..Auto::default() };
    select(vec![
        Auto::default(),
        Auto { quick: true, ..Auto::default() },
        Auto::new(Gaussian::default()),
        Auto { atoms_per_class: Some(4), ..Auto::default() },
        landmarks,
    ])
}

impl Mess {
    /// Training and test data, whose classes lie about `apart` deviations apart.
    fn data(&self, apart: f64) -> (Data, Data) {
        let draw = |each: usize, seed| {
            let (mut x, labels) = blobs(
                &vec![each; self.classes],
                self.columns,
                apart / (self.columns as f64).sqrt().min(6.0),
                seed,
            );
            x.row_mut(0).apply(|it| *it = *it * self.unit.0 + self.unit.1);
            (x, labels)
        };
        let mut train = draw(self.each, self.seed);
        self.wild.into_iter().for_each(|wild| train.0.column_mut(7).fill(wild));
        let repeated = (0..train.1.len()).flat_map(|at| vec![at; 1 + at % self.copies]);
        (rows(&train, repeated), draw(500, !self.seed))
    }

    /// Three and a half standard errors of a held-out accuracy near `share`.
    fn error(&self, share: f64) -> f64 {
        3.5 * ((share * (1.0 - share)).max(0.05) / (self.classes * self.each) as f64).sqrt()
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(12),
        failure_persistence: None,
        max_shrink_iters: 0,
        cases: std::env::var("PROPTEST_CASES").map_or(24, |it| it.parse().unwrap()),
        ..Default::default()
    })]

    #[test]
    fn random_labels_validate_at_chance(mess in messes(), settings in settings()) {
        let (reported, chance) = (fit(&settings, &mess.data(0.0).0).choices.validation.accuracy, 1.0 / mess.classes as f64);
        prop_assert!((reported - chance).abs() < mess.error(chance), "{reported}");
    }

    #[test]
    fn real_labels_validate_at_the_test_accuracy(mess in messes(), settings in settings()) {
        let (train, test) = mess.data(1.5);
        let tuned = fit(&settings, &train);
        let (reported, found) = (tuned.choices.validation.accuracy, accuracy(&tuned, &test));
        prop_assert!((reported - found).abs() < mess.error(found) + 0.02, "{reported} against {found}");
    }

    #[test]
    fn a_column_in_other_units_costs_no_accuracy(mess in messes()) {
        let score = |mess: &Mess| {
            let (train, test) = Mess { wild: None, ..*mess }.data(1.5);
            accuracy(&fit(&Auto::default(), &train), &test)
        };
        let (found, plain) = (score(&mess), score(&Mess { unit: (1.0, 0.0), ..mess }));
        prop_assert!(found > plain - 0.02, "{found} against {plain}");
    }

    #[test]
    fn repeating_and_reordering_every_row_changes_nothing(mess in messes(), settings in settings()) {
        let (train, test) = mess.data(1.5);
        let twice = rows(&train, (0..2 * train.1.len()).rev().map(|at| at / 2));
        let [once, twice] = [&train, &twice].map(|it| fit(&settings, it).predictor);
        for samples in [&train.0, &test.0] {
            prop_assert_eq!(once.probabilities(samples), twice.probabilities(samples));
        }
    }
}
