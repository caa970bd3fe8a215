use kernel_core::*;

use crate::support::{message, uniform};

const SAMPLERS: [Sampler; 2] = [Sampler::Uniform, Sampler::PivotedCholesky];

/// The rank of the Nyström features, and the largest error of their inner products.
fn approximate(landmarks: Landmarks, kernel: impl Kernel<f64>, x: &DMatrix<f64>) -> (usize, f64) {
    let features = landmarks.fit(&kernel, x, 1, &Silent).unwrap().project(x).unwrap();
    (features.nrows(), (features.transpose() * &features - gram(&kernel, x).unwrap()).amax())
}

#[test]
fn repeated_landmarks_count_once() {
    for sampler in SAMPLERS {
        let x = DMatrix::from_row_slice(1, 3, &[0.0, 0.0, 1.0]);
        let (rank, error) =
            approximate(Landmarks::new(3).sampler(sampler), Gaussian::with_width(1.0), &x);
        assert!(rank == 2 && error < 1e-15);
    }
}

#[test]
fn all_samples_as_landmarks_give_the_kernel_matrix() {
    for sampler in SAMPLERS {
        let all = Landmarks::new(500).sampler(sampler);
        let (rank, error) = approximate(all, Gaussian::default(), &uniform(10, 500, 1));
        assert!(rank == 500 && error < 1e-11, "{rank} {error}");
        let (rank, error) = approximate(all, Gaussian::default(), &uniform(2, 500, 1));
        assert!(rank < 200 && error < 1e-8, "{rank} {error}");
        let (rank, error) = approximate(all, Linear, &uniform(7, 500, 1));
        assert!(rank == 7 && error < 1e-11, "{rank} {error}");
    }
}

#[test]
fn pivoting_finds_the_small_clusters() {
    // One crowd, and ten samples that stand alone.
    let x = DMatrix::from_fn(1, 80, |_, i| if i < 70 { 1e-3 * i as f64 } else { 10.0 * i as f64 });
    let [uniform, pivoted] = SAMPLERS
        .map(|it| approximate(Landmarks::new(20).sampler(it), Gaussian::with_width(1.0), &x).1);
    assert!(uniform > 0.9 && pivoted < 1e-9, "{uniform} {pivoted}");
}

#[test]
fn the_route_keeps_to_the_budget() {
    let bytes = |count: Option<usize>| 8 * 80_000 * count.unwrap_or(80_000) as u64;
    let plan = |route: Route, budget| route.plan(80_000, budget, true, Landmarks::new(4000), bytes);
    assert_eq!(plan(Route::Automatic, u64::MAX), Ok(None));
    let count = plan(Route::Automatic, 1 << 30).unwrap().unwrap().count;
    assert!((1500..=1677).contains(&count));
    let refusal = message(plan(Route::Exact, 1 << 30));
    assert!(refusal.contains("47.68 GiB") && refusal.contains("landmarks"), "{refusal}");
    assert!(message(plan(Route::Landmarks(Landmarks::new(4000)), 1 << 30)).contains("fewer"));
}
