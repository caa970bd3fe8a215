//! Patches out and back.

use kdict_image::{ImageView, Patches};
use kernel_core::{Columns, DMatrix};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn patches_make_the_image_again(
        height in 6..20_usize, width in 6..20_usize, channels in 1..4_usize, side in 1..7_usize, step in 1..7_usize,
    ) {
        let (shape, patches) = ([height, width, channels], Patches::new(side).step(step.min(side)));
        let values: Vec<f64> = (0..height * width * channels).map(|at| at as f64).collect();
        let image = ImageView::new(&values, shape).unwrap();
        let all = patches.extract(image).unwrap();
        let place = |at: usize| (at / (side * channels) * width * channels + at % (side * channels)) as f64;
        prop_assert!(all.column_iter().all(|patch| (0..patch.len()).all(|at| patch[at] == patch[0] + place(at))));
        prop_assert_eq!(&patches.assemble(&all, shape).unwrap(), &values);

        let some = patches.sample(image, 5, 3).unwrap();
        prop_assert_eq!(some.ncols(), all.ncols().min(5));
        prop_assert!(some.row(0).iter().is_sorted_by(|a, b| a < b));
        prop_assert!((0..some.ncols()).all(|at| (0..all.ncols()).any(|it| all.col(it) == some.col(at))));
    }
}

#[test]
fn bad_input_is_refused_by_name() {
    let image = ImageView::new(&[0.0_f32; 12], [3, 4, 1]).unwrap();
    for (found, wanted) in [
        (ImageView::new(&[0.0_f32; 12], [3, 4, 3]).err(), "expected 36 values"),
        (ImageView::<f32>::new(&[], [0, 4, 1]).err(), "shape is [0, 4, 1]"),
        (Patches::new(4).extract(image).err(), "from 1 to 3 in an image of 3x4"),
        (Patches::new(2).step(3).extract(image).err(), "step is 3"),
        (Patches::new(2).memory(50).extract(image).err(), "taking 6 patches"),
        (
            Patches::new(2).assemble(&DMatrix::<f32>::zeros(4, 5), [3, 4, 1]).err(),
            "expected 6 patches",
        ),
    ] {
        let found = found.expect(wanted).to_string();
        assert!(found.contains(wanted), "{found}");
    }
}
