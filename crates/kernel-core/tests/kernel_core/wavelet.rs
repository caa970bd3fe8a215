use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};
use std::sync::LazyLock;

use kernel_core::Wavelet;
use proptest::prelude::*;

use crate::support::seeded;

pub static FAMILIES: LazyLock<Vec<Wavelet>> = LazyLock::new(|| {
    let daubechies = (1..=10).map(Wavelet::daubechies);
    let others = (4..=10).map(Wavelet::symlet).chain((1..=5).map(Wavelet::coiflet));
    daubechies.chain(others).map(Result::unwrap).collect()
});

/// Points with 40 binary places, so that adding a shift to them is exact.
pub fn exact_point() -> impl Strategy<Value = f64> {
    (-(4_i64 << 40)..4 << 40).prop_map(|numerator| numerator as f64 / (1_u64 << 40) as f64)
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn shifts_of_the_scaling_function_sum_to_one(x in exact_point()) {
        for wavelet in &*FAMILIES {
            let sum: f64 = (-5..35).map(|k| wavelet.scaling(x + f64::from(k))).sum();
            prop_assert!((sum - 1.0).abs() < 1e-13, "{wavelet}: {sum}");
        }
    }

    #[test]
    fn the_two_scale_relations_hold(x in exact_point(), place in 0.0..1.0_f64) {
        for wavelet in &*FAMILIES {
            let (filter, x) = (wavelet.filter(), x + (place * wavelet.support() as f64).floor());
            let finer = |n: usize| SQRT_2 * wavelet.scaling(2.0 * x - n as f64);
            let low: f64 = (0..filter.len()).map(|n| filter[n] * finer(n)).sum();
            let mirrored = |n: usize| (-1_f64).powi(n as i32) * filter[filter.len() - 1 - n];
            let high: f64 = (0..filter.len()).map(|n| mirrored(n) * finer(n)).sum();
            prop_assert!((wavelet.scaling(x) - low).abs() < 1e-13, "{wavelet}");
            prop_assert!((wavelet.wavelet(x) - high).abs() < 1e-13, "{wavelet}");
        }
    }

    #[test]
    fn db2_reproduces_lines_at_any_double(x in 0.0..1.0_f64) {
        let db2 = &FAMILIES[1];
        let centre = (3.0 - 3_f64.sqrt()) / 2.0;
        // φ is too rough for x + 1 to be rounded, so take the x that survives the addition.
        let x = (x + 2.0) - 2.0;
        let line: f64 = [0.0, 1.0, 2.0].iter().map(|k| (centre - k) * db2.scaling(x + k)).sum();
        prop_assert!((line - x).abs() < 1e-14);
    }
}

#[test]
fn db2_has_its_known_values() {
    let (db2, root) = (Wavelet::daubechies(2).unwrap(), 3_f64.sqrt());
    let known = [
        (0.5, (2.0 + root) / 4.0),
        (1.0, (1.0 + root) / 2.0),
        (1.5, 0.0),
        (2.0, (1.0 - root) / 2.0),
    ];
    for (x, value) in known {
        assert!((db2.scaling(x) - value).abs() < 1e-15, "at {x}");
    }
    // Near 0, halving x multiplies φ by the first tap.
    let tiny = db2.scaling(0.5_f64.powi(70)) / ((1.0 + root) / 4.0).powi(70);
    assert!((tiny - db2.scaling(1.0)).abs() < 1e-12);
    assert_eq!([-1e-300, 3.0, f64::INFINITY].map(|x| db2.scaling(x)), [0.0; 3]);
    assert!(db2.wavelet(f64::NAN).is_nan());
}

#[test]
fn filters_are_orthonormal_with_their_vanishing_moments() {
    for wavelet in &*FAMILIES {
        let filter = wavelet.filter();
        assert_eq!(&Wavelet::from_filter(filter).unwrap(), wavelet);
        for shift in (0..filter.len()).step_by(2) {
            let product: f64 = filter.iter().zip(&filter[shift..]).map(|(a, b)| a * b).sum();
            assert!((product - f64::from(shift == 0)).abs() < 1e-15, "{wavelet}");
        }
        let moments = filter.len() / if wavelet.to_string().starts_with("coif") { 3 } else { 2 };
        for power in 0..moments as i32 {
            let place = |n: usize| n as f64 / filter.len() as f64;
            let term = |n: usize| (-1_f64).powi(n as i32) * filter[n] * place(n).powi(power);
            assert!((0..filter.len()).map(term).sum::<f64>().abs() < 1e-15, "{wavelet}");
        }
    }
}

#[test]
fn filters_have_the_usual_orientation() {
    for (name, first) in
        [("db4", 0.230_377_813_3), ("sym4", 0.032_223_100_6), ("coif1", -0.072_732_619_5)]
    {
        assert!((name.parse::<Wavelet>().unwrap().filter()[0] - first).abs() < 1e-10, "{name}");
    }
}

#[test]
fn bad_filters_and_names_are_refused() {
    let half = FRAC_1_SQRT_2;
    let cases: [(&[f64], &str); 6] = [
        (&[], "length"),
        (&[half, half, 0.0], "length"),
        (&[0.5, 0.5], "sum"),
        (&[f64::NAN, half], "sum"),
        (&[half / 2.0; 4], "not orthonormal"),
        // It meets the conditions on the taps, yet the shifts of its φ overlap.
        (&[half, 0.0, 0.0, half], "continuous"),
    ];
    for (filter, cause) in cases {
        let message = Wavelet::from_filter(filter).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    for name in ["", "db", "db0", "db11", "sym3", "coif6", "haar2", "mexh"] {
        assert!(name.parse::<Wavelet>().is_err(), "{name}");
    }
}

#[test]
fn wavelets_are_stored_by_name_or_by_taps() {
    for wavelet in &*FAMILIES {
        let text = serde_json::to_string(wavelet).unwrap();
        assert_eq!(text, format!("\"{wavelet}\""));
        assert_eq!(&serde_json::from_str::<Wavelet>(&text.to_uppercase()).unwrap(), wavelet);
    }
    assert_eq!(Wavelet::default(), FAMILIES[3]);
    let own = Wavelet::from_filter(FAMILIES[2].filter()).unwrap();
    assert_eq!(
        serde_json::from_str::<Wavelet>(&serde_json::to_string(&own).unwrap()).unwrap(),
        own
    );
    assert!(serde_json::from_str::<Wavelet>("[0.5, 0.5]").is_err());
}
