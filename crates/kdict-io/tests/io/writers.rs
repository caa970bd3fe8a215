use crate::*;
use kdict_io::*;
use nalgebra::DMatrix;
use std::{fs, io::Cursor};

#[test]
fn csv_labels_stay_text_and_numbers_read_back() {
    let mut csv = CsvWriter::new(Vec::new(), ["label", "@a"]).unwrap();
    let written = ["-1", "+1.5e3", "=1+1", "-2+3", "a,\"b\"", "x;=1", "# 1"];
    written.iter().try_for_each(|label| csv.write_row(&[label], [0.1 + 0.2])).unwrap();
    let data = parse(csv.finish().unwrap(), &required()).unwrap();
    assert_eq!(labels(&data), ["-1", "+1.5e3", "'=1+1", "'-2+3", "a,\"b\"", "x;=1", "# 1"]);
    assert_eq!(data.layout.feature_names().unwrap(), ["'@a"]);
    assert_eq!(rows(&data), [[0.1 + 0.2]; 7]);
    assert_eq!(spreadsheet_text(" =1"), "' =1");
    assert_eq!(spreadsheet_text("-inf"), "'-inf");
}

#[test]
fn npy_is_byte_for_byte_what_numpy_writes() {
    let mut numbers = NpyWriter::new(Cursor::new(Vec::new()), 3).unwrap();
    numbers.write_rows(&[1.0, 2.0, 3.0]).unwrap();
    assert!(numbers.write_rows(&[0.0]).is_err());
    numbers.write_rows(&[4.0, 5.0, 6.0]).unwrap();
    assert_eq!(numbers.finish().unwrap().into_inner(), fixture("c.npy"));

    let labels = |names: &[&str]| {
        let mut writer = NpyLabelWriter::new(Cursor::new(Vec::new()), names).unwrap();
        writer.write_ids(&[1, 0]).unwrap();
        writer.finish().unwrap().into_inner()
    };
    assert_eq!(labels(&["pin", "chêne"]), fixture("names.npy"));
    assert_eq!(rows(&parse(labels(&["6.0", "-1"]), &plain()).unwrap()), [[-1.0], [6.0]]);
    refused(parse(labels(&["007", "7"]), &plain()), "text");
}

#[test]
fn an_unfinished_file_leaves_the_old_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    write_atomic(&path, "old").unwrap();
    let mut file = AtomicFile::create(&path).unwrap();
    file.write_all(b"half").unwrap();
    if cfg!(target_os = "linux") {
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "a kill would leave a draft");
    }
    drop(file);
    assert_eq!(fs::read(&path).unwrap(), b"old");
    write_atomic(&path, "new").unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"new");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    refused(write_atomic(folder.path().join("absent/out"), ""), "cannot write");
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive_a_rewrite() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (path, link) = (folder.path().join("private"), folder.path().join("link"));
    fs::write(&path, "old").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&path, &link).unwrap();
    refused(ensure_distinct(&link, &[Input::path(&path)]), "would overwrite");
    write_atomic(&link, "new").unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"new");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn an_output_is_never_an_input() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::create_dir(path("cat")).unwrap();
    ["data", "other", "cat/1.png"].iter().for_each(|name| fs::write(path(name), "").unwrap());
    fs::hard_link(path("data"), path("twin")).unwrap();
    let inputs = [Input::path(path("data")), Input::path(folder.path())];
    for name in ["data", "twin", "cat/../data", "cat/1.png"] {
        refused(ensure_distinct(path(name), &inputs), "would overwrite");
    }
    ["other", "new"].iter().for_each(|name| ensure_distinct(path(name), &inputs).unwrap());
}

#[test]
fn the_grid_shows_images_upright() {
    let images = DMatrix::from_column_slice(4, 1, &[-1.0, 3.0, -1.0, -1.0]);
    for (order, bright) in [(PixelOrder::RowMajor, (50, 10)), (PixelOrder::ColumnMajor, (10, 50))] {
        let png = image_grid_png(&images, "2x2".parse().unwrap(), order, 5).unwrap();
        let sheet = image::load_from_memory(&png).unwrap().into_luma8();
        assert_eq!((sheet[bright].0, sheet[(bright.1, bright.0)].0), ([255], [0]));
    }
    refused(image_grid_png(&images, "3x2".parse().unwrap(), PixelOrder::RowMajor, 5), "do not fit");
}

#[test]
fn labels_never_become_markup() {
    let hostile = "<script>\"&\u{1}";
    assert_eq!(escape_markup(hostile), "&lt;script&gt;&quot;&amp;\\u{1}");
    let labels = Labels::new([hostile, "-1"]).unwrap();
    let svg =
        scatter_svg(&DMatrix::identity(2, 2), Some(&labels), hostile, [hostile, "second"]).unwrap();
    assert_eq!(svg.matches("&lt;script&gt;").count(), 3);
    assert!(!svg.contains("<script") && !svg.contains('\u{1}') && svg.contains("second"));
}

#[test]
fn plots_of_any_scale_have_every_point() {
    for (components, scale, offset) in
        [(1, 1.0, 0.0), (2, 0.0, 0.0), (2, 1e-30, 0.0), (3, 1e-9, 1e9), (2, 1e100, 0.0)]
    {
        let scores =
            DMatrix::from_fn(components, 5, |row, column| offset + scale * (row + column) as f64);
        assert_eq!(
            scatter_svg(&scores, None, "", ["x", "y"]).unwrap().matches("<circle").count(),
            5
        );
    }
    refused(scatter_svg(&DMatrix::repeat(2, 2, f64::NAN), None, "", ["x", "y"]), "finite");
}
