//! `denoise`, `inpaint` and `learn --patch`.

use image::{ImageBuffer, Luma, Rgb, Rgba};

use crate::{Desk, noise};

/// Smooth shading with an edge, from 0 to 1.
fn scene(x: u32, y: u32) -> f64 {
    0.3 + 0.2 * (f64::from(x) / 9.0).sin() + 0.3 * f64::from(x + y > 50)
}

fn error(desk: &Desk, name: &str) -> f64 {
    let picture = image::open(desk.path(name)).unwrap().into_rgb32f();
    let squares =
        picture.enumerate_pixels().map(|(x, y, it)| (f64::from(it[1]) - scene(x, y)).powi(2));
    (squares.sum::<f64>() / (48.0 * 56.0)).sqrt()
}

#[test]
fn noise_is_removed_in_the_pictures_own_depth_and_colour() {
    let desk = Desk::new();
    let noisy = |x: u32, y: u32, channel| scene(x, y) + 0.1 * noise((x + 48 * y) as usize, channel);
    let deep = ImageBuffer::from_fn(48, 56, |x, y| Luma([(65535.0 * noisy(x, y, 0)) as u16]));
    let colour = ImageBuffer::from_fn(48, 56, |x, y| {
        Rgb([0, 1, 2].map(|it| (255.0 * noisy(x, y, it)) as u8))
    });
    deep.save(desk.path("deep.png")).unwrap();
    colour.save(desk.path("colour.png")).unwrap();
    for (name, flags) in
        [("deep.png", ""), ("colour.png", ""), ("colour.png", " --method ksvd --sigma 15")]
    {
        desk.ok(&format!("denoise {name} -o clean.png{flags}"));
        assert!(error(&desk, "clean.png") < 0.4 * error(&desk, name), "{name}{flags}");
        let [before, after] =
            [name, "clean.png"].map(|it| image::open(desk.path(it)).unwrap().color());
        assert_eq!(before, after);
    }
    desk.fails("denoise deep.png -o clean.jpg", "16 bits");
    desk.fails("denoise deep.png -o deep.png", "deep.png");
    desk.fails("denoise train.csv -o clean.png", "not a PNG");

    assert!(desk.ok("learn colour.png --patch 4 --atoms 30 -o p.kdict").contains("4x4x3"));
    desk.ok("atoms p.kdict -o atoms.png");
    desk.fails("learn colour.png --patch 64 -o p.kdict", "colour.png");
}

#[test]
fn missing_pixels_come_from_a_mask_or_from_transparency() {
    let desk = Desk::new();
    let is_lost = |x: u32, y: u32| noise((x + 48 * y) as usize, 0) > 0.2;
    let level = |x, y| if is_lost(x, y) { 0 } else { (255.0 * scene(x, y)).round() as u8 };
    ImageBuffer::from_fn(48, 56, |x, y| Luma([level(x, y)])).save(desk.path("holes.png")).unwrap();
    ImageBuffer::from_fn(48, 56, |x, y| Luma([u8::from(is_lost(x, y))]))
        .save(desk.path("mask.png"))
        .unwrap();
    let erased =
        |x, y| Rgba([level(x, y), level(x, y), level(x, y), 255 * u8::from(!is_lost(x, y))]);
    ImageBuffer::from_fn(48, 56, erased).save(desk.path("erased.png")).unwrap();
    for line in
        ["inpaint holes.png --mask mask.png -o whole.png", "inpaint erased.png -o whole.png"]
    {
        desk.ok(line);
        assert!(error(&desk, "whole.png") < 0.015, "{line}");
    }
    desk.fails("inpaint holes.png -o whole.png", "--mask");
    ImageBuffer::from_pixel(5, 5, Luma([255_u8])).save(desk.path("small.png")).unwrap();
    desk.fails("inpaint holes.png --mask small.png -o whole.png", "the mask is 5x5");
}
