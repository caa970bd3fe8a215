//! Colour, and single pictures at full size.

use crate::*;
use image::{DynamicImage, RgbImage};
use kdict_io::{BitDepth, ImageShape, Picture, PixelOrder, image_grid_png};
use tempfile::TempDir;

fn folder(images: &[(u32, u32, [u8; 3])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (index, &(height, width, colour)) in images.iter().enumerate() {
        RgbImage::from_pixel(width, height, colour.into())
            .save(folder.path().join(format!("{index}.png")))
            .unwrap();
    }
    folder
}

fn open(folder: &TempDir, options: &ReadOptions) -> Dataset {
    read(Input::path(folder.path()), options).unwrap()
}

fn shape(data: &Dataset) -> String {
    data.layout.image.unwrap().to_string()
}

fn sized(image: &str) -> ReadOptions {
    ReadOptions { image: Some(image.parse().unwrap()), ..plain() }
}

fn grey() -> ReadOptions {
    ReadOptions { grey: true, ..plain() }
}

#[test]
fn shapes_are_written_with_their_channels() {
    assert_eq!("2x3x3".parse::<ImageShape>().unwrap().values(), 18);
    assert!(["2x3x2", "2x0", "2x3x3x3"].iter().all(|text| text.parse::<ImageShape>().is_err()));
}

#[test]
fn a_folder_keeps_colour_if_it_has_any() {
    let photos = folder(&[(1, 2, [9; 3]), (1, 2, [200, 0, 50])]);
    let data = open(&photos, &plain());
    assert_eq!((shape(&data), data.report.notes()), ("1x2x3".into(), vec![]));
    assert_eq!(rows(&data), [[9.0; 6], [200.0, 0.0, 50.0, 200.0, 0.0, 50.0]]);
    assert_eq!(shape(&open(&photos, &sized("1x1"))), "1x1x3");
    assert_eq!(rows(&open(&folder(&[(5, 5, [7; 3])]), &like(&data))), [[7.0; 6]]);

    let greyed = open(&photos, &grey());
    assert!(shape(&greyed) == "1x2" && greyed.report.notes()[0].contains("colour is dropped"));
    let released = r#"{"features":2,"image":{"height":1,"width":2},"resize":false}"#;
    let released = ReadOptions { layout: serde_json::from_str(released).ok(), ..plain() };
    let later = open(&photos, &released);
    assert_eq!((&later.samples, later.report.notes()), (&greyed.samples, greyed.report.notes()));
    assert!((later.samples[(0, 1)] - 46.13).abs() < 0.2);
    refused(
        read(Input::path(folder(&[(3, 4, [0; 3])]).path()), &released),
        "0.png: this image is 3x4, not 1x2",
    );
}

#[test]
fn photographs_of_any_size_need_no_flag() {
    let red = [255, 0, 0];
    let mixed = folder(&[(300, 400, red), (400, 300, red), (150, 200, red), (300, 400, red)]);
    let data = open(&mixed, &plain());
    assert_eq!(
        (shape(&data), data.report.notes()),
        ("48x64x3".into(), list(&["images of other sizes are resized to 48x64"]))
    );
    assert_eq!(open(&mixed, &like(&data)).samples, data.samples);

    let equal = folder(&[(100, 200, red); 4]);
    for (values, expected) in
        [(240_000, "100x200x3"), (100_000, "32x64x3"), (10_000, "16x32x3"), (3000, "16x32")]
    {
        assert_eq!(
            shape(&open(&equal, &ReadOptions { max_values: Some(values), ..plain() })),
            expected
        );
    }
    assert_eq!(shape(&open(&folder(&[(600, 800, red)]), &plain())), "48x64x3");
}

#[test]
fn arrays_and_tables_hold_colour_with_the_channel_last() {
    let values: Vec<u8> = (0..36).collect();
    let stack = npy("|u1", "2, 2, 3, 3", &values);
    let data = parse(&stack, &plain()).unwrap();
    assert!(shape(&data) == "2x3x3" && data.samples.iter().copied().eq((0..36).map(f64::from)));
    let flat = parse(npy("|u1", "2, 18", &values), &sized("2x3")).unwrap();
    assert_eq!((shape(&flat), &flat.samples), (shape(&data), &data.samples));
    assert_eq!(shape(&parse("1,2,3,4,5,6", &sized("2x1")).unwrap()), "2x1x3");

    let greyed = parse(&stack, &grey()).unwrap();
    assert_eq!(shape(&greyed), "2x3");
    assert!(
        greyed.samples.iter().zip(0..).all(|(value, pixel)| (value
            - 3.0 * f64::from(pixel)
            - 0.8596)
            .abs()
            < 1e-9)
    );
    assert_eq!(parse(&stack, &like(&greyed)).unwrap().samples, greyed.samples);

    for (variable, options) in [("stack", plain()), ("rows", sized("2x3"))] {
        let matlab = parse(
            fixture("colour.mat"),
            &ReadOptions { variable: Some(variable.into()), ..options },
        )
        .unwrap();
        assert_eq!((&matlab.samples, matlab.layout.order), (&data.samples, PixelOrder::RowMajor));
    }
    let other = parse(npy("|u1", "3, 3, 2, 2", &values), &plain()).unwrap();
    assert!(
        other.layout.image.is_none()
            && other.report.notes()[0].contains("3x3x2x2 array is flattened")
    );
}

#[test]
fn the_grid_draws_colour() {
    let images = nalgebra::DMatrix::from_column_slice(6, 1, &[1.0, 0.0, 0.0, 0.0, 0.5, 1.0]);
    let png = image_grid_png(&images, "1x2x3".parse().unwrap(), PixelOrder::RowMajor, 1).unwrap();
    let sheet = image::load_from_memory(&png).unwrap().into_rgb8();
    assert_eq!((sheet[(10, 10)].0, sheet[(50, 10)].0), ([255, 0, 0], [0, 128, 255]));
}

#[test]
fn a_picture_comes_back_as_it_was_written() {
    let folder = TempDir::new().unwrap();
    for depth in [BitDepth::Eight, BitDepth::Sixteen] {
        for (shape, has_alpha) in [("2x3", false), ("2x3", true), ("2x3x3", false), ("2x3x3", true)]
        {
            let shape: ImageShape = shape.parse().unwrap();
            let levels =
                |count: usize| (0..count).map(|at| (at * 4099 + 7) as f32 % depth.peak()).collect();
            let picture = Picture {
                shape,
                values: levels(shape.values()),
                alpha: has_alpha.then(|| levels(6)),
                depth,
                profile: None,
            };
            for name in ["out.png", "out.pnm"].map(|name| folder.path().join(name)) {
                if has_alpha && name.ends_with("out.pnm") {
                    refused(picture.check_output(&name), "transparency");
                } else {
                    picture.write(&name).unwrap();
                    assert_eq!(Picture::read(Input::path(&name)).unwrap(), picture);
                }
            }
        }
    }
}

#[test]
fn a_written_picture_is_rounded_clipped_and_keeps_its_profile() {
    let folder = TempDir::new().unwrap();
    let mut picture = Picture::read(Input::path(fixture_path("turned.jpg"))).unwrap();
    assert_eq!((picture.shape, picture.depth), (ImageShape::new(16, 8), BitDepth::Eight));
    picture.profile = Some([&[0; 16][..], b"GRAY"].concat());
    picture.write(folder.path().join("out.JPG")).unwrap();
    let again = Picture::read(Input::path(folder.path().join("out.JPG"))).unwrap();
    assert!(
        again.profile == picture.profile
            && again.values.iter().zip(&picture.values).all(|(a, b)| (a - b).abs() < 3.0)
    );

    picture.values[..3].copy_from_slice(&[-4.0, 1.6, 300.0]);
    picture.write(folder.path().join("out.png")).unwrap();
    let written: DynamicImage = image::open(folder.path().join("out.png")).unwrap();
    assert_eq!(written.as_bytes()[..3], [0, 2, 255]);
    refused(picture.write(folder.path().join("out.tiff")), "end the name in .png");
    picture.values.pop();
    refused(picture.write(folder.path().join("out.png")), "do not fill");
    refused(Picture::read(Input::bytes("data", b"1,2".as_slice())), "not a PNG");
}
