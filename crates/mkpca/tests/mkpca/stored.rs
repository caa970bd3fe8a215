use mkpca::kernel_core::{Band, Gaussian, Kernel, Landmarks, Linear, Real, Route, WaveletKernel};
use mkpca::{KernelPca, KernelPcaModel, Method, Mkpca, MkpcaModel, Parts};

use crate::uniform;

fn check<T: Real, K: Kernel<T>>(settings: KernelPca<K>, method: Method) {
    let (train, test) = (uniform(2, 1300, 0).map(T::of), uniform(2, 7, 1).map(T::of));
    let model = settings.fit(&train).unwrap();
    assert_eq!(model.method(), method);
    let mut parts = model.to_parts();
    parts.summary = serde_json::from_str(&serde_json::to_string(&parts.summary).unwrap()).unwrap();
    let rebuilt = KernelPcaModel::from_parts(parts.clone()).unwrap();
    let scores = model.transform(&test).unwrap();
    assert_eq!(rebuilt.transform(&test).unwrap(), scores);
    assert_eq!(rebuilt.reconstruction_errors(&test), model.reconstruction_errors(&test));
    assert_eq!(rebuilt.inverse_transform(&scores), model.inverse_transform(&scores));

    let damages: [fn(&mut Parts<T, K>); 7] = [
        |parts| parts.summary.offsets.clear(),
        |parts| parts.summary.eigenvalues[0] = -1.0,
        |parts| parts.weights[0] = T::of(f64::NAN),
        |parts| parts.weights = parts.weights.clone().remove_row(0),
        |parts| parts.weights = parts.weights.clone().remove_column(0),
        |parts| parts.samples[0] = T::of(f64::INFINITY),
        |parts| {
            let linear = parts.summary.method == Method::Linear;
            parts.summary.method = if linear { Method::WaveletFeatures } else { Method::Linear };
        },
    ];
    for damage in damages {
        let mut damaged = parts.clone();
        damage(&mut damaged);
        assert!(KernelPcaModel::from_parts(damaged).is_err());
    }
}

#[test]
fn parts_give_the_same_bits_and_damage_is_refused() {
    let (gaussian, wavelet) = (KernelPca::new(Gaussian::default()), WaveletKernel::default());
    check::<f64, _>(KernelPca::new(Linear), Method::Linear);
    check::<f32, _>(gaussian.clone(), Method::KernelMatrix);
    check::<f64, _>(gaussian.route(Route::Landmarks(Landmarks::new(40))), Method::Landmarks);
    check::<f32, _>(KernelPca::new(wavelet.clone().level(-2)), Method::WaveletFeatures);
    check::<f64, _>(KernelPca::new(wavelet.band(Band::Detail)), Method::WaveletFeatures);
}

#[test]
fn settings_survive_serde_and_levels_must_agree() {
    let settings = Mkpca::default().levels(-1..=2).band(Band::Detail).components(usize::MAX);
    assert_eq!(
        serde_json::from_str::<Mkpca>(&serde_json::to_string(&settings).unwrap()).unwrap(),
        settings
    );
    let level = |features| settings.fit(&uniform(features, 9, 2)).unwrap().levels()[0].clone();
    assert!(MkpcaModel::from_levels(vec![level(2), level(3)]).is_err());
    assert!(MkpcaModel::<f64>::from_levels(Vec::new()).is_err());
}
