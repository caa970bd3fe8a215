//! A small model of each kind. Between them they use every kernel and every stored part.

use kdict::{Coder, KSvd, Lasso, Nldd, Online, Pursuit, ReadOut, Rule};
use kdict_data::Categories;
use kdict_pipeline::{
    AnyKernel, Auto, ColumnKind, Data, Features, ImageFeatures, ImageShape, Kind, Method, Pipeline,
    Precision, Schema, Settings, Targets,
};
use kernel_core::preprocess::Step;
use kernel_core::{
    ChiSquared, DMatrix, Gaussian, Grid, Intersection, Landmarks, Laplacian, Linear, Matern,
    Morlet, Polynomial, Precomputed, Route, Silent, Wavelet, WaveletKernel, cross_gram,
};
use mkpca::{AnomalyDetector, KernelPca, Mkpca};
use serde_json::{Value, json};

pub const NAMES: [&str; 3] = ["007", "=cat", "naïve"];
const TRAINING: usize = 24;

pub struct Case {
    pub name: &'static str,
    pub settings: Settings,
    features: usize,
}

pub fn cases() -> Vec<Case> {
    let gaussian = AnyKernel::default;
    let nldd = |kernel| Nldd::new(kernel).atoms_per_class(3).sparsity(2);
    let ksvd = |kernel| KSvd::new(kernel).atoms(3).sparsity(2);
    let pca = |kernel| KernelPca::new(kernel).components(2);
    let landmarks = Route::Landmarks(Landmarks::new(8));
    let whiten = Step::Pca { components: 2, whiten: true, centre: true };
    let case = |name, features, steps: &[Step], method| {
        let settings = Settings { steps: steps.to_vec(), ..Settings::new(method) };
        Case { name, settings, features }
    };
    let on_images = Auto { cell: Some(3), ..Auto::default().image(3, 3) };
    let mut oriented = case("nldd-oriented", 9, &[], Method::Nldd(nldd(Linear.into())));
    oriented.settings.image_features = ImageFeatures::new(3, 3, 3).ok();
    let joint = nldd(Polynomial::new(2).into()).rule(Rule::Joint { eta: 0.5 });
    let ridge = nldd(Laplacian::default().into()).rule(Rule::Ridge(ReadOut::default()));
    let per_class = ksvd(ChiSquared::default().into()).rule(Rule::PerClass);
    let mkpca = Mkpca::new(Wavelet::daubechies(2).unwrap()).levels(0..=1).components(2);
    let table = || {
        let names = Categories::new((0..40).map(|at| format!("c{at}"))).unwrap();
        Schema::new([ColumnKind::Number, ColumnKind::Date, ColumnKind::Category(names)])
    };
    let on_table = |name, schema| {
        let mut case =
            case(name, 3, &[Step::Standardise], Method::Nldd(nldd(Matern::default().into())));
        case.settings.schema = Some(schema);
        case
    };
    let trained = Auto { atoms_per_class: Some(2), ..Auto::default() };
    let colour = Some(ImageShape::new(4, 4).colour());
    let patches = Auto { image: colour, features: Some(Features::Learned), ..trained.clone() };
    let averaged = WaveletKernel { grid: Grid::Averaged, ..WaveletKernel::new(Wavelet::haar()) };
    let online = Online::new(Lasso::new(0.1).ridge(0.01)).atoms(3).batch_size(8).batches(4);
    let mut detector = case("detector-table", 3, &[], Method::Detector(AnomalyDetector::default()));
    detector.settings.schema = Some(table());
    vec![
        case("auto", 3, &[], Method::Auto(Auto::default())),
        case("auto-images", 9, &[], Method::Auto(on_images)),
        case("auto-landmarks", 3, &[], Method::Auto(Auto { route: landmarks, ..Auto::default() })),
        case("auto-precomputed", 3, &[], Method::Auto(Auto::new(Precomputed))),
        case("auto-table", 3, &[], Method::Auto(Auto { schema: Some(table()), ..Auto::default() })),
        case(
            "auto-learned",
            3,
            &[],
            Method::Auto(Auto { atoms_per_class: Some(3), sparsity: Some(2), ..Auto::default() }),
        ),
        case(
            "regressor-table",
            3,
            &[],
            Method::Regressor(Auto { schema: Some(table()), ..Auto::default() }),
        ),
        on_table("nldd-table", table()),
        on_table("nldd-filled", Schema::numbers(3)),
        case("nldd", 3, &[Step::UnitLength], Method::Nldd(joint)),
        case("nldd-ridge", 3, &[Step::Standardise], Method::Nldd(ridge)),
        oriented,
        case("ksvd-classifier", 3, &[], Method::KSvdClassifier(per_class)),
        case("dictionary", 3, &[], Method::Dictionary(ksvd(Intersection.into()))),
        case("dictionary-linear", 3, &[], Method::Dictionary(ksvd(Linear.into()))),
        case("kernel-pca", 3, &[whiten], Method::KernelPca(pca(gaussian()))),
        case("kernel-pca-linear", 3, &[], Method::KernelPca(pca(Linear.into()))),
        case("kernel-pca-precomputed", 3, &[], Method::KernelPca(pca(Precomputed.into()))),
        case(
            "kernel-pca-landmarks",
            3,
            &[],
            Method::KernelPca(pca(Morlet::default().into()).route(landmarks)),
        ),
        case("mkpca", 4, &[], Method::Mkpca(mkpca.clone())),
        case(
            "mkpca-averaged",
            2,
            &[],
            Method::Mkpca(Mkpca { grid: Grid::Averaged, ..mkpca.clone() }),
        ),
        case("mkpca-sparse", 1, &[], Method::Mkpca(mkpca)),
        case("auto-trained", 3, &[], Method::Auto(trained.clone())),
        case("auto-patches", 48, &[], Method::Auto(patches)),
        case("auto-levels", 2, &[], Method::Auto(Auto::new(averaged))),
        case("regressor-trained", 3, &[], Method::Regressor(trained)),
        case(
            "regressor-wavelets",
            1,
            &[],
            Method::Regressor(Auto { quick: true, ..Auto::default() }),
        ),
        case(
            "dictionary-online",
            3,
            &[],
            Method::Online(online, Some(Coder::NonNegativeOmp(Pursuit::atoms(2)))),
        ),
        case("kernel-pca-inverse", 10, &[], Method::KernelPca(pca(gaussian()))),
        detector,
    ]
}

/// Positive points in three classes that take turns.
pub fn points(features: usize, samples: std::ops::Range<usize>) -> DMatrix<f64> {
    DMatrix::from_fn(features, samples.len(), |feature, column| {
        let sample = samples.start + column;
        let noise = ((sample * sample * 7 + feature * (sample + 5) * 13) as f64).sin();
        1.0 + f64::from(feature % 3 == sample % 3) + 0.3 * noise
    })
}

impl Case {
    fn samples<T: Precision>(&self, samples: std::ops::Range<usize>) -> DMatrix<T> {
        let mut values = points(self.features, samples);
        if self.name.ends_with("precomputed") {
            let known = points(self.features, 0..TRAINING);
            values = cross_gram(&Gaussian::with_width(2.0), &known, &values).unwrap();
        }
        if self.name.ends_with("table") {
            values.row_mut(2).apply(|cell| *cell = (2.0 * *cell).floor());
        }
        values.map(T::of)
    }

    pub fn unseen<T: Precision>(&self) -> DMatrix<T> {
        self.samples(TRAINING..TRAINING + 3)
    }

    pub fn fit<T: Precision>(&self) -> Pipeline<T> {
        let mut samples = self.samples::<T>(0..TRAINING);
        let mut labels: Vec<usize> = (0..TRAINING).map(|sample| sample % 3).collect();
        if self.name.ends_with("table") {
            // Enough rows to tune on, with a missing cell and some repeats.
            let rows: Vec<usize> = (0..60).chain(0..20).collect();
            samples = self.samples::<T>(30..90).select_columns(&rows);
            samples[(0, 40)] = T::of(f64::NAN);
            labels = rows.iter().map(|row| if row % 11 == 0 { 0 } else { row % 3 }).collect();
        }
        if self.name.ends_with("wavelets") || self.name.ends_with("inverse") {
            // These parts need more rows. Steps are where wavelets do best.
            samples = self.samples::<T>(0..260);
            labels = samples.row(0).iter().map(|it| (3.0 * it.wide()) as usize % 3).collect();
        }
        let values: Vec<f64> = labels.iter().map(|&label| label as f64 / 2.0).collect();
        let targets = match self.settings.method.kind() {
            Kind::Regressor => Targets::Values(&values),
            kind if kind.is_classifier() => Targets::Classes(&labels),
            _ => Targets::None,
        };
        let fitted = self.settings.fit_data(Data::new(&samples, targets), &NAMES, &Silent);
        let mut fitted = fitted.unwrap_or_else(|error| panic!("{}: {error}", self.name));
        fitted.metadata.extra.insert("note".into(), json!({"case": self.name}));
        fitted
    }
}

/// Everything that a model can say about `samples`.
pub fn outputs<T: Precision>(model: &Pipeline<T>, samples: &DMatrix<T>) -> Value {
    let wide = |values: &[T]| values.iter().map(|value| value.wide()).collect::<Vec<_>>();
    let flat = |matrix: DMatrix<T>| wide(matrix.as_slice());
    let name = |class: usize| &model.classes()[class];
    json!({
        "labels": model.predict(samples).ok().map(|it| it.into_iter().map(name).collect::<Vec<_>>()),
        "scores": model.scores(samples).ok().map(flat),
        "probabilities": model.probabilities(samples).ok().map(flat),
        "values": model.values(samples).ok().map(|values| wide(&values)),
        "intervals": model.intervals(samples, 0.8).ok().map(flat),
        "transform": model.transform(samples).ok().map(flat),
        "inverse": model.transform(samples).and_then(|it| model.inverse_transform(&it)).ok().map(flat),
        "anomaly": model.anomaly_scores(samples).ok(),
        "blame": model.blame(samples).ok().map(flat),
        "errors": model.reconstruction_errors(samples).ok().map(|errors| wide(&errors)),
    })
}
