//! Restoring a generated colour image of 256 by 256 pixels.

use criterion::{Criterion, criterion_main};
use kdict_image::{ImageView, Restoration, denoise, inpaint};
use kernel_core::Silent;
use kernel_core::random::stream;
use rand::RngExt;

fn benches() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut random = stream(0, 0);
    let rings =
        |at: usize| ((at / 768).pow(2) + (at % 768 / 3).pow(2)) / (900 + 300 * (at % 3)) % 2;
    let noisy = |at| 120.0 * rings(at) as f32 + random.random_range(-40.0..40.0);
    let values: Vec<f32> = (0..256 * 256 * 3).map(noisy).collect();
    let missing: Vec<bool> = (0..256 * 256).map(|_| random.random()).collect();
    let image = ImageView::new(&values, [256, 256, 3]).expect("the shape is right");

    for method in [Restoration::Groups, Restoration::KSvd] {
        criterion.bench_function(&format!("denoise/{method:?}"), |timer| {
            timer.iter(|| denoise(image, None, method, &Silent));
        });
        criterion.bench_function(&format!("inpaint/{method:?}"), |timer| {
            timer.iter(|| inpaint(image, &missing, method, &Silent));
        });
    }
}

criterion_main!(benches);
