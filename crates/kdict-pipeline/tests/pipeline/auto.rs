//! The automatic classifier, on generated data.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use kdict_pipeline::{Auto, Features, HeldOut, RuleKind, Tuned};
use kernel_core::preprocess::Step;
use kernel_core::{
    ChiSquared, Columns, DMatrix, Error, Gaussian, Landmarks, Linear, Morlet, Precomputed, Route,
    Sampler, Wavelet, WaveletKernel, gram,
};

use crate::generated::*;

#[test]
fn awkward_classes_do_about_as_well_as_nearest_centroid() {
    let cases =
        [(vec![3; 5], 0.9), (vec![3; 30], 1.0), (vec![1, 40, 40], 1.0), (vec![3; 500], 1.4)];
    for (sizes, spread) in cases {
        let constant = |(x, labels): Data| (x.insert_rows(0, 2, 7.0), labels);
        let train = constant(blobs(&sizes, 20, spread, 1));
        let test = constant(blobs(&vec![1500 / sizes.len(); sizes.len()], 20, spread, 2));
        let (ours, theirs) =
            (accuracy(&fit(&Auto::default(), &train), &test), nearest_centroid(&train, &test));
        assert!(ours > theirs - 0.02, "{} classes: {ours} against {theirs}", sizes.len());
    }
}

#[test]
fn class_means_take_over_from_the_read_out_on_many_small_classes() {
    let (train, test) = (blobs(&[5; 150], 10, 1.3, 1), blobs(&[10; 150], 10, 1.3, 2));
    let tuned = fit(&Auto::default(), &train);
    assert!(tuned.choices.mix.iter().any(|it| it.name == "class means" && it.weight > 0.7));
    let ridge = fit(&Auto { rule: Some(RuleKind::Ridge), ..Auto::default() }, &train);
    assert!(accuracy(&tuned, &test) > accuracy(&ridge, &test));
    let probabilities = tuned.predictor.probabilities(&test.0).unwrap();
    let confidence = probabilities.column_iter().map(|it| it.max()).sum::<f64>() / 1500.0;
    assert!((confidence - accuracy(&tuned, &test)).abs() < 0.06);
}

#[test]
fn the_middle_ones_of_ordered_classes_are_found() {
    let bands = |count, seed| {
        let x = normal(6, count, seed);
        let band = |sum: f64| [-2.0, -0.6, 0.6, 2.0].iter().filter(|&&edge| sum > edge).count();
        let labels = x.column_iter().map(|sample| band(sample.sum())).collect();
        (x, labels)
    };
    let (train, test) = (bands(400, 1), bands(1000, 2));
    assert!(accuracy(&fit(&Auto::default(), &train), &test) > 0.93);
    let on_landmarks = Auto { route: Route::Landmarks(Landmarks::new(60)), ..Auto::default() };
    assert!(accuracy(&fit(&on_landmarks, &train), &test) > 0.85);
}

#[test]
fn balancing_finds_a_rare_class_and_leaves_probabilities_alone() {
    let (train, test) = (blobs(&[500, 10], 5, 1.2, 1), blobs(&[500, 500], 5, 1.2, 2));
    let [balanced, plain] =
        [true, false].map(|balance| fit(&Auto { balance, ..Auto::default() }, &train));
    let (with, without) = (accuracy(&balanced, &test), accuracy(&plain, &test));
    assert!(with > without + 0.05, "{with} against {without}");
    let probabilities = |tuned: &Tuned<_>| tuned.predictor.probabilities(&test.0).unwrap();
    assert!((probabilities(&balanced) - probabilities(&plain)).amax() < 1e-12);
}

#[test]
fn a_class_of_one_sample_never_takes_the_others() {
    for seed in 0..12 {
        let spread = 1.0 + (seed % 4) as f64;
        let tuned = fit(&Auto::default().seed(seed), &blobs(&[1, 60, 60], 20, spread, seed + 1));
        assert!(accuracy(&tuned, &blobs(&[0, 100, 100], 20, spread, 99)) > 0.9, "seed {seed}");
    }
}

#[test]
fn validation_and_probabilities_foretell_the_test_accuracy() {
    let (train, test) = (blobs(&[300; 3], 6, 0.7, 1), blobs(&[1000; 3], 6, 0.7, 2));
    for settings in [
        Auto::default(),
        Auto { route: Route::Landmarks(Landmarks::new(80)), ..Auto::default() },
        Auto { atoms_per_class: Some(10), ..Auto::default() },
        Auto { rule: Some(RuleKind::PerClass), ..Auto::default() },
    ] {
        let tuned = fit(&settings, &train);
        let probabilities = tuned.predictor.probabilities(&test.0).unwrap();
        let confidence = probabilities.column_iter().map(|it| it.max()).sum::<f64>() / 3000.0;
        let (actual, validation) = (accuracy(&tuned, &test), tuned.choices.validation);
        let margin = 1.2 / (validation.samples as f64).sqrt();
        assert!((0.6..0.95).contains(&actual), "{actual}");
        assert!((validation.accuracy - actual).abs() < margin, "{validation:?} against {actual}");
        assert!((confidence - actual).abs() < margin, "{confidence} against {actual}");
    }
}

#[test]
fn degenerate_inputs_give_finite_models() {
    let twice =
        blobs(&[25, 25], 2, 2.0, 1).0.gather(&(0..100).map(|at| at / 2).collect::<Vec<_>>());
    let alternating: Vec<usize> = (0..100).map(|at| at % 2).collect();
    let cases: [Data; 5] = [
        (DMatrix::from_row_slice(1, 2, &[0.0, 1.0]), vec![5, 9]),
        (normal(2, 40, 1), (0..40).collect()),
        (DMatrix::zeros(3, 100), alternating.clone()),
        (twice.clone(), alternating),
        (twice, (0..100).map(|at| at / 50).collect()),
    ];
    let on_landmarks = Auto { route: Route::Landmarks(Landmarks::new(8)), ..Auto::default() };
    for (index, data) in cases.iter().enumerate() {
        for settings in [&on_landmarks, &Auto { atoms_per_class: Some(2), ..Auto::default() }] {
            accuracy(&fit(settings, data), data);
        }
        let share = accuracy(&fit(&Auto::default(), data), data);
        assert!(share >= [1.0, 0.5, 0.5, 0.5, 0.8][index], "case {index}: {share}");
    }
}

#[test]
fn a_seed_fixes_the_model_and_single_precision_agrees() {
    let (train, (test, _)) = (blobs(&[300; 3], 4, 1.5, 1), blobs(&[100; 3], 4, 1.5, 2));
    let [first, second] = [(); 2].map(|()| fit(&Auto::default().seed(3), &train));
    assert_eq!(first.choices, second.choices);
    let scores = first.predictor.scores(&test).unwrap();
    assert_eq!(scores, second.predictor.scores(&test).unwrap());
    let labels = first.predictor.predict(&test).unwrap();
    assert!(scores.column_iter().zip(&labels).all(|(column, &label)| column.argmax().0 == label));
    for route in [Route::Exact, Route::Landmarks(Landmarks::new(200))] {
        let narrow =
            Auto { route, ..Auto::default() }.fit(&train.0.clone().cast::<f32>(), &train.1);
        let predicted = narrow.unwrap().predictor.predict(&test.clone().cast::<f32>()).unwrap();
        assert!(share_equal(&predicted, &labels) > 0.96);
    }
}

#[test]
fn settings_are_kept() {
    let train = blobs(&[40; 3], 16, 1.0, 1);
    let fixed = Auto {
        cell: Some(3),
        steps: Some(vec![Step::Standardise]),
        ridge: Some(0.7),
        ..Auto::new(Gaussian::with_width(11.0)).image(4, 4)
    };
    let choices = fit(&fixed, &train).choices;
    assert_eq!((choices.cell, choices.width, choices.ridge), (Some(3), Some(11.0), Some(0.7)));
    assert_eq!((choices.steps, choices.atoms), (vec![Step::Standardise], 120));

    let learned = Auto {
        atoms_per_class: Some(5),
        sparsity: Some(2),
        rule: Some(RuleKind::Joint),
        ..Auto::default()
    };
    let Tuned { choices, predictor } = fit(&learned, &train);
    assert_eq!(
        (choices.rule, choices.atoms, choices.held_out),
        (RuleKind::Joint, 15, HeldOut::Folds)
    );
    assert_eq!(
        predictor.members()[0].expert.scorer().unwrap().head().pursuit(),
        Some(kdict::Pursuit::atoms(2))
    );
}

#[test]
fn contradictions_are_refused() {
    let (x, labels) = blobs(&[5; 2], 4, 1.0, 1);
    for settings in [
        Auto { cell: Some(2), ..Auto::default() },
        Auto { cell: Some(2), features: Some(Features::Pixels), ..Auto::default().image(2, 2) },
        Auto { ridge: Some(1.0), rule: Some(RuleKind::Joint), ..Auto::default() },
        Auto { ridge: Some(1.0), sparsity: Some(2), ..Auto::default() },
        Auto { ridge: Some(f64::NAN), ..Auto::default() },
        Auto { atoms_per_class: Some(0), ..Auto::default() },
        Auto::new(Gaussian::with_width(-1.0)),
    ] {
        assert!(matches!(settings.fit(&x, &labels), Err(Error::Setting { .. })), "{settings:?}");
    }
    assert!(matches!(Auto::default().image(3, 3).fit(&x, &labels), Err(Error::Shape { .. })));
    assert!(matches!(Auto::default().fit(&x, &[1; 10]), Err(Error::SingleClass)));
    assert!(matches!(
        Auto::new(ChiSquared::default()).fit(&x, &labels),
        Err(Error::Negative { .. })
    ));
}

#[test]
fn other_kernels_work() {
    let (x, labels) = blobs(&[40; 3], 6, 2.0, 1);
    let matrix = Precomputed::training(&gram(&Gaussian::default(), &x).unwrap()).unwrap();
    let [signed, positive, precomputed] =
        [x.clone(), x.add_scalar(20.0), matrix].map(|x| (x, labels.clone()));
    assert!(accuracy(&fit(&Auto::new(Linear), &signed), &signed) > 0.9);
    assert!(accuracy(&fit(&Auto::new(ChiSquared::default()), &positive), &positive) > 0.9);
    assert!(accuracy(&fit(&Auto::new(Precomputed), &precomputed), &precomputed) > 0.9);
}

#[test]
fn a_wavelet_level_and_a_morlet_width_are_tuned() {
    let board =
        labelled(uniform(2, 1500, 1), |x| ((x[0] * 4.0) as usize + (x[1] * 4.0) as usize) % 2);
    let (train, test) = split(&board, 600);
    for settings in [Auto::new(WaveletKernel::new(Wavelet::haar())), Auto::new(Morlet::default())] {
        let found = accuracy(&fit(&settings, &train), &test);
        assert!(found > 0.88, "{:?}: {found}", settings.kernel);
    }
}

#[test]
fn images_get_features_unless_only_brightness_tells() {
    let labels: Vec<usize> = (0..120).map(|at| at % 2).collect();
    let stripes = DMatrix::from_fn(144, 120, |pixel, at| {
        ([pixel / 12, pixel % 12][labels[at]] as f64 * (1.0 + at as f64 / 100.0) + at as f64).sin()
    });
    let shades = DMatrix::from_fn(144, 120, |_, at| labels[at] as f64);
    for (images, oriented) in [(stripes, true), (shades, false)] {
        let choices = fit(
            &Auto::default().image(12, 12),
            &(images + 0.5 * normal(144, 120, 1), labels.clone()),
        )
        .choices;
        assert_eq!(choices.cell.is_some(), oriented);
        assert!(choices.validation.accuracy > 0.95);
    }
}

#[test]
fn with_every_sample_a_landmark_the_result_is_the_exact_one() {
    let (train, (test, _)) = (blobs(&[70; 3], 8, 0.8, 1), blobs(&[30; 3], 8, 0.8, 2));
    let fixed = Auto { ridge: Some(0.1), ..Auto::new(Gaussian::with_width(10.0)) };
    let exact = fit(&fixed, &train).predictor.probabilities(&test).unwrap();
    for sampler in [Sampler::Uniform, Sampler::PivotedCholesky] {
        let route = Route::Landmarks(Landmarks::new(210).sampler(sampler));
        let tuned = fit(&Auto { route, ..fixed.clone() }, &train);
        assert_eq!(tuned.choices.landmarks, Some(210));
        assert!((tuned.predictor.probabilities(&test).unwrap() - &exact).amax() < 1e-6);
    }
}

#[test]
fn a_small_budget_brings_landmarks_or_a_refusal() {
    let (train, test) = (blobs(&[1000; 3], 5, 1.5, 1), blobs(&[300; 3], 5, 1.5, 2));
    let small = Auto { memory: 8 << 20, quick: true, ..Auto::default() };
    let tuned = fit(&small, &train);
    assert_eq!(tuned.choices.landmarks, Some(tuned.choices.atoms));
    assert!(tuned.choices.atoms < 400);
    assert!(accuracy(&tuned, &test) > nearest_centroid(&train, &test) - 0.02);
    let exact = Auto { route: Route::Exact, ..small }.fit(&train.0, &train.1);
    assert!(matches!(exact, Err(Error::Memory { .. })));
}

#[test]
fn an_observer_can_cancel_at_any_report() {
    let (x, labels) = blobs(&[60; 2], 3, 1.0, 1);
    let settings = Auto { route: Route::Landmarks(Landmarks::new(20)), ..Auto::default() };
    let run = |allowed: usize| {
        let calls = AtomicUsize::new(0);
        let observer = |_: &str, done, total| {
            assert!(done <= total);
            let is_allowed = calls.fetch_add(1, Ordering::Relaxed) < allowed;
            if is_allowed { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        (
            settings
                .fit_data(kdict::Data::new(&x, kdict::Targets::Classes(&labels)), &observer)
                .err(),
            calls.into_inner(),
        )
    };
    let total = run(usize::MAX).1;
    for allowed in [0, total / 3, total * 2 / 3, total - 1] {
        let (error, calls) = run(allowed);
        assert_eq!(error, Some(Error::Cancelled));
        assert!(calls <= allowed + 4);
    }
}
