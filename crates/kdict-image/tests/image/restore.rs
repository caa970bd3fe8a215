//! Denoising and inpainting, on generated pictures.

use std::ops::ControlFlow;
use std::sync::Mutex;

use kdict_image::{ImageView, Restoration, denoise, inpaint, noise_level};
use kernel_core::random::stream;
use kernel_core::{Error, Silent};
use rand::RngExt;

const METHODS: [Restoration; 2] = [Restoration::Groups, Restoration::KSvd];

/// Slanted bands on a slope, from about 0 to 200.
fn picture([height, width, channels]: [usize; 3]) -> Vec<f32> {
    let value = |at: usize| {
        let (row, column, channel) = (at / channels / width, at / channels % width, at % channels);
        let band = (row + 2 * column) / 19 % 3;
        (band * (60 - 15 * channel) + 20 * channel) as f32 + 60.0 * row as f32 / height as f32
    };
    (0..height * width * channels).map(value).collect()
}

/// Adds noise that is close to Gaussian.
fn noisy(values: &[f32], sigma: f32) -> Vec<f32> {
    let mut random = stream(1, 0);
    let mut noise = || (0..12).map(|_| random.random::<f32>() - 0.5).sum::<f32>();
    values.iter().map(|value| value + sigma * noise()).collect()
}

fn view(values: &[f32], shape: [usize; 3]) -> ImageView<'_> {
    ImageView::new(values, shape).unwrap()
}

fn error(a: &[f32], b: &[f32]) -> f32 {
    (a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f32>() / a.len() as f32).sqrt()
}

#[test]
fn noise_is_found_and_removed() {
    for shape in [[70, 90, 1], [75, 50, 3]] {
        let clean = picture(shape);
        let given = noisy(&clean, 15.0);
        let [groups, ksvd] = METHODS.map(|method| {
            let found = denoise(view(&given, shape), None, method, &Silent).unwrap();
            assert!((found.sigma - 15.0).abs() < 1.0, "{}", found.sigma);
            error(&found.values, &clean)
        });
        assert!(groups < 5.0 && ksvd < 5.0, "{groups} and {ksvd}");
    }
}

#[test]
fn a_plain_border_does_not_lower_the_noise_level() {
    let shape = [90, 90, 1];
    let mut given = noisy(&picture(shape), 10.0);
    given[..90 * 40].fill(77.0);
    assert!((noise_level(view(&given, shape)).unwrap() - 10.0).abs() < 0.7);
}

#[test]
fn the_units_do_not_matter() {
    let shape = [40, 40, 1];
    let given = noisy(&picture(shape), 15.0);
    let missing: Vec<bool> = (0..1600).map(|at| at % 7 < 2).collect();
    let restore = |scale: f32, offset: f32| {
        let moved: Vec<f32> = given.iter().map(|value| (value + offset) * scale).collect();
        let (image, method) = (view(&moved, shape), Restoration::Groups);
        let denoised = denoise(image, None, method, &Silent).unwrap().values;
        let both = [denoised, inpaint(image, &missing, method, &Silent).unwrap()].concat();
        both.iter().map(|value| value / scale - offset).collect::<Vec<_>>()
    };
    let usual = restore(1.0, 0.0);
    for (scale, offset) in [(1e-30, 0.0), (1e30, 0.0), (1.0, 30_000.0)] {
        assert!(error(&restore(scale, offset), &usual) < 0.5, "{scale} and {offset}");
    }
}

#[test]
fn tiles_leave_no_seams() {
    // Tall enough for several bands of tiles.
    let shape = [64 * 131, 20, 1];
    let given = noisy(&vec![0.0; shape[0] * 20], 10.0);
    let found = denoise(view(&given, shape), Some(10.0), Restoration::Groups, &Silent).unwrap();
    let rows: Vec<&[f32]> = found.values.chunks(20).collect();
    let jumps: Vec<f32> = rows.windows(2).map(|pair| error(pair[0], pair[1])).collect();
    let mean = |first: usize| jumps[first..].iter().step_by(64).sum::<f32>() / 131.0;
    assert!(mean(63) < 1.2 * mean(30), "{} against {}", mean(63), mean(30));
    assert!(rows.iter().all(|row| error(row, &[0.0; 20]) < 3.0));
}

#[test]
fn one_thread_and_two_agree() {
    let shape = [80, 80, 1];
    let given = noisy(&picture(shape), 15.0);
    let [one, two] = [1, 2].map(|count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap();
        pool.install(|| denoise(view(&given, shape), None, Restoration::Groups, &Silent).unwrap())
    });
    assert_eq!(one, two);
}

#[test]
fn scattered_pixels_scratches_and_holes_are_filled() {
    let shape = [72, 72, 3];
    let (clean, mut random) = (picture(shape), stream(2, 0));
    let scattered: Vec<bool> = (0..72 * 72).map(|_| random.random()).collect();
    let mask =
        |test: fn(usize, usize) -> bool| (0..72 * 72).map(|at| test(at / 72, at % 72)).collect();
    let scratch = mask(|row, column| row.abs_diff(column) < 2);
    let hole = mask(|row, column| row.abs_diff(35) < 7 && column.abs_diff(35) < 7);
    for missing in [scattered, scratch, hole] {
        let spoil = |(at, &value): (usize, &f32)| if missing[at / 3] { f32::NAN } else { value };
        let given: Vec<f32> = clean.iter().enumerate().map(spoil).collect();
        let share = missing.iter().filter(|&&it| it).count() as f32 / missing.len() as f32;
        let [groups, ksvd] = METHODS.map(|method| {
            let filled = inpaint(view(&given, shape), &missing, method, &Silent).unwrap();
            assert!(
                filled.iter().zip(&given).all(|(found, given)| given.is_nan() || found == given)
            );
            error(&filled, &clean) / share.sqrt()
        });
        // The bands themselves vary by 38.
        assert!(groups < 12.0 && ksvd < 38.0, "{groups} and {ksvd}");
    }
}

#[test]
fn blank_and_small_images_get_a_sound_answer() {
    for method in METHODS {
        let blank = vec![7.0; 20 * 20 * 3];
        for sigma in [None, Some(5.0)] {
            assert_eq!(
                denoise(view(&blank, [20, 20, 3]), sigma, method, &Silent).unwrap().values,
                blank
            );
        }
        for shape in [[20, 20, 3], [8, 9, 1], [1, 5, 2], [3, 1, 1]] {
            let (values, count) = (&blank[..shape.iter().product()], shape[0] * shape[1]);
            let missing: Vec<bool> = (0..count).map(|at| at != 1).collect();
            assert_eq!(inpaint(view(values, shape), &missing, method, &Silent).unwrap(), values);
        }
        let (shape, clean) = ([16, 16, 1], picture([16, 16, 1]));
        for (sigma, most) in [(15.0, 16.0), (1e-3, 1.2e-3)] {
            let found =
                denoise(view(&noisy(&clean, sigma), shape), Some(sigma.into()), method, &Silent);
            assert!(error(&found.unwrap().values, &clean) < most);
        }
    }
}

#[test]
fn grey_that_is_stored_as_colour_stays_grey() {
    let (clean, thrice) =
        (picture([50, 50, 1]), |it: &[f32]| it.iter().flat_map(|&it| [it; 3]).collect::<Vec<_>>());
    let given = thrice(&noisy(&clean, 15.0));
    let found =
        denoise(view(&given, [50, 50, 3]), None, Restoration::Groups, &Silent).unwrap().values;
    assert!(error(&found, &thrice(&clean)) < 5.0);
    assert!(found.chunks(3).all(|pixel| (pixel[0] - pixel[2]).abs() < 1e-2));
}

#[test]
fn an_observer_hears_the_end_and_can_cancel() {
    let shape = [30, 30, 1];
    let (given, heard) = (noisy(&picture(shape), 15.0), Mutex::new(Vec::new()));
    let listen = |stage: &str, done, total| {
        heard.lock().unwrap().extend((stage == "denoising").then_some((done, total)));
        ControlFlow::Continue(())
    };
    denoise(view(&given, shape), None, Restoration::Groups, &listen).unwrap();
    let heard = heard.into_inner().unwrap();
    assert!(heard.is_sorted() && heard.last().is_some_and(|(done, total)| done == total));

    let cancel = |_: &str, _, _| ControlFlow::Break(());
    let missing: Vec<bool> = (0..900).map(|at| at == 400).collect();
    for method in METHODS {
        assert_eq!(denoise(view(&given, shape), None, method, &cancel), Err(Error::Cancelled));
        assert_eq!(inpaint(view(&given, shape), &missing, method, &cancel), Err(Error::Cancelled));
    }
}

#[test]
fn bad_input_is_refused_by_name() {
    let mut values = vec![1.0; 20 * 20 * 65];
    values[43] = f32::NAN;
    let (spoiled, method) = (view(&values[..400], [20, 20, 1]), Restoration::default());
    for (found, wanted) in [
        (noise_level(spoiled).err(), "NaN at row 2, column 3"),
        (denoise(spoiled, Some(-1.0), method, &Silent).err(), "sigma is -1"),
        (noise_level(view(&values[..40], [2, 20, 1])).err(), "2x20, but must be at least 16x16"),
        (noise_level(view(&values, [20, 20, 65])).err(), "channels is 65"),
        (inpaint(spoiled, &[false; 400], method, &Silent).err(), "NaN at row 2, column 3"),
        (inpaint(spoiled, &[true; 400], method, &Silent).err(), "every pixel is missing"),
        (inpaint(spoiled, &[true], method, &Silent).err(), "expected 400 flags"),
    ] {
        let found = found.expect(wanted).to_string();
        assert!(found.contains(wanted), "{found}");
    }
}
