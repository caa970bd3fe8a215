use crate::*;
use image::{GrayAlphaImage, GrayImage, RgbImage};
use std::fs;
use tempfile::TempDir;

fn put(folder: &TempDir, name: &str) -> PathBuf {
    let path = folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    path
}

fn grey(folder: &TempDir, name: &str, width: u32, pixels: &[u8]) {
    let image = GrayImage::from_raw(width, pixels.len() as u32 / width, pixels.to_vec()).unwrap();
    image.save(put(folder, name)).unwrap();
}

fn open(folder: &TempDir, options: &ReadOptions) -> Result<Dataset> {
    read(Input::path(folder.path()), options)
}

#[test]
fn subfolders_are_classes_and_clutter_is_passed_over() {
    let folder = TempDir::new().unwrap();
    grey(&folder, "cat/10.PNG", 2, &[3, 4]);
    fs::write(put(&folder, "cat/2.pgm"), "P2\n2 1\n255\n1 2\n").unwrap();
    RgbImage::from_raw(2, 1, vec![5, 5, 5, 6, 6, 6])
        .unwrap()
        .save(put(&folder, "dog/a.png"))
        .unwrap();
    GrayAlphaImage::from_raw(2, 1, vec![0, 0, 7, 255])
        .unwrap()
        .save(put(&folder, "dog/b.png"))
        .unwrap();
    for clutter in ["README", "cat/._2.png", "dog/Thumbs.db", ".git/x.png"] {
        fs::write(put(&folder, clutter), "not a picture").unwrap();
    }
    let data = open(&folder, &required()).unwrap();
    assert_eq!(rows(&data), [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [255.0, 7.0]]);
    assert_eq!(labels(&data), ["cat", "cat", "dog", "dog"]);
    assert_eq!(Path::new(&data.files.unwrap()[1]), Path::new("cat/10.PNG"));
}

#[test]
fn images_are_resized_on_request() {
    let folder = TempDir::new().unwrap();
    grey(&folder, "a/1.png", 2, &[9; 4]);
    grey(&folder, "b/1.png", 4, &[8; 12]);
    let data = open(&folder, &ReadOptions { image: "1x2".parse().ok(), ..plain() }).unwrap();
    assert_eq!(rows(&data), [[9.0; 2], [8.0; 2]]);
    assert_eq!(open(&folder, &like(&data)).unwrap(), data);
}

#[test]
fn a_model_from_matlab_gets_its_own_pixel_order() {
    let folder = TempDir::new().unwrap();
    grey(&folder, "1.png", 2, &[1, 2, 3, 4]);
    let mut layout = Layout::plain(4);
    layout.order = kdict_io::PixelOrder::ColumnMajor;
    let data = open(&folder, &ReadOptions { layout: Some(layout), ..plain() }).unwrap();
    assert_eq!(rows(&data), [[1.0, 3.0, 2.0, 4.0]]);
}

#[test]
fn a_photograph_is_turned_upright() {
    let data = parse(fixture("turned.jpg"), &plain()).unwrap();
    assert_eq!(data.layout.image, "16x8".parse().ok());
    assert!(data.samples[7] < 5.0 && data.samples[120] > 250.0);
}

#[test]
fn no_image_is_lost_in_silence() {
    for (name, cause) in [
        ("a/2.png", "2.png: cannot decode"),
        ("a/2.tiff", "2.tiff: only PNG"),
        ("a/deep/2.png", "two folders deep"),
    ] {
        let folder = TempDir::new().unwrap();
        grey(&folder, "a/1.png", 1, &[0]);
        fs::write(put(&folder, name), "not a picture").unwrap();
        refused(open(&folder, &required()), cause);
    }
    let folder = TempDir::new().unwrap();
    refused(open(&folder, &plain()), "no PNG");
    grey(&folder, "1.png", 1, &[0]);
    refused(open(&folder, &required()), "has no class");
}

#[test]
fn a_truncated_jpeg_is_an_error() {
    let mut whole = Vec::new();
    let noise = GrayImage::from_fn(64, 64, |x, y| [(x * 37 + y * y * 11) as u8].into());
    noise.write_with_encoder(image::codecs::jpeg::JpegEncoder::new(&mut whole)).unwrap();
    // A thumbnail's end marker is not the picture's.
    whole.splice(2..2, [0xff, 0xfe, 0, 4, 0xff, 0xd9]);
    assert_eq!(parse([&whole[..], b"trailer"].concat(), &plain()).unwrap().layout.features, 4096);
    refused(parse(&whole[..whole.len() / 2], &plain()), "truncated");
}

#[test]
fn every_ending_and_form_of_a_picture_is_read() {
    let folder = TempDir::new().unwrap();
    for name in ["1.jfif", "2.jpe"] {
        fs::write(put(&folder, name), fixture("turned.jpg")).unwrap();
    }
    fs::write(put(&folder, "3.pbm"), [&b"P4\n8 16\n"[..], &[0x80; 16]].concat()).unwrap();
    assert_eq!(rows(&open(&folder, &plain()).unwrap())[2][..2], [0.0, 255.0]);

    for lone in [
        "P2\r\n# by hand\r\n2 1\r\n255\r\n0 255\r\n",
        "P1\n2 1\n1 0\n",
        "P3\n2 1\n1\n0 0 0 1 1 1\n",
    ] {
        assert_eq!(rows(&parse(lone, &plain()).unwrap()), [[0.0, 255.0]], "{lone}");
    }
    refused(parse("P5\r\n2 1\r\n255\r\nab", &plain()), "Windows line ends");
    assert_eq!(rows(&parse("P1\n3\n4\n", &plain()).unwrap()), [[3.0], [4.0]]);
}
