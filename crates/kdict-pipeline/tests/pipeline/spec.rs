//! Defaults and conflicts, as both front ends get them.

use kdict::{Nldd, Rule};
use kdict_pipeline::{AnyKernel, Idle, ImageShape, Kind, Method, RuleKind, Spec};
use kernel_core::Error;
use serde_json::{from_value, json};

#[test]
fn a_rules_own_setting_selects_it_and_contradicts_the_others() {
    let spec = Spec { eta: Some(0.2), memory: Some(1 << 20), ..Spec::default() };
    let expected = Nldd::new(AnyKernel::default()).memory(1 << 20).rule(Rule::Joint { eta: 0.2 });
    assert_eq!(spec.resolve(Kind::Nldd, 3).unwrap().method, Method::Nldd(expected));
    for other in
        [Spec { rule: Some(RuleKind::PerClass), ..spec.clone() }, Spec { ridge: Some(1.0), ..spec }]
    {
        assert!(matches!(other.resolve(Kind::Nldd, 3), Err(Error::Setting { .. })));
    }
}

#[test]
fn an_unknown_key_is_an_error_and_an_idle_one_is_named() {
    assert!(from_value::<Spec>(json!({"atom": 3})).is_err());
    assert!(from_value::<Spec>(json!({"kernel": {"sigma": 3}})).is_err());
    let spec: Spec = from_value(json!({"kernel": {"name": "rbf", "degree": 2}})).unwrap();
    let idle = Idle { setting: "degree", needs: "kernel", values: "polynomial" };
    assert_eq!(Vec::from_iter(spec.idle(Kind::Auto)), [idle]);
}

#[test]
fn the_default_cell_is_the_nearest_to_an_eighth_of_the_side() {
    let spec = Spec {
        image: Some(ImageShape::new(30, 30)),
        ..from_value(json!({"features": "oriented"})).unwrap()
    };
    assert_eq!(spec.resolve(Kind::Nldd, 900).unwrap().image_features.unwrap().cell(), 4);
}
