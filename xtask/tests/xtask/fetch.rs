use crate::{CONTENT, Scratch, expect, server::Server};
use std::io::Write;

#[test]
fn tries_each_address_in_turn_and_then_uses_the_cache() {
    let server = Server::start();
    let scratch =
        Scratch::new(&server.sources(&["absent", "truncated", "corrupt", "moved", "unused"]));
    for _ in 0..2 {
        expect(0, &mut scratch.xtask("fetch"));
        assert_eq!(server.requests(), ["absent", "truncated", "corrupt", "moved", "good"]);
        assert_eq!(scratch.cached(), [CONTENT]);
    }
}

#[test]
fn a_failed_download_names_its_cause_and_leaves_nothing() {
    let server = Server::start();
    for (behaviour, cause) in [
        ("absent", "404"),
        ("corrupt", "wrong checksum"),
        ("truncated", "disconnected"),
        ("stalled", "timeout"),
    ] {
        let scratch = Scratch::new(&server.sources(&[behaviour]));
        let arguments = if behaviour == "stalled" { "fetch --timeout 0.25" } else { "fetch" };
        let message = expect(1, &mut scratch.xtask(arguments));
        assert!(message.contains("could not get toy") && message.contains(cause), "{message}");
        assert!(scratch.cached().is_empty());
    }
}

#[test]
fn a_silent_server_is_waited_for_once() {
    let (silent, good) = (Server::start(), Server::start());
    let scratch =
        Scratch::new(&[silent.sources(&["silent", "silent"]), good.sources(&["good"])].concat());
    expect(0, &mut scratch.xtask("fetch --timeout 0.5"));
    assert_eq!(silent.requests(), ["silent"]);
}

#[test]
fn a_damaged_cache_is_replaced() {
    let scratch = Scratch::new(&Server::start().sources(&["good"]));
    scratch.write("cache/toy/toy.dat", b"half");
    assert!(expect(1, &mut scratch.xtask("fetch --offline")).contains("damaged"));
    expect(0, &mut scratch.xtask("fetch"));
    assert_eq!(scratch.cached(), [CONTENT]);
}

#[test]
fn honours_the_proxy_settings() {
    for (variable, scheme) in [("HTTP_PROXY", "http"), ("ALL_PROXY", "socks5")] {
        let (origin, proxy) = (Server::start(), Server::start());
        let through = |no_proxy| {
            let scratch = Scratch::new(&origin.sources(&["good"]));
            let address = format!("{scheme}://{}", proxy.address);
            expect(0, scratch.xtask("fetch").env(variable, address).env("NO_PROXY", no_proxy));
            (origin.requests().len(), proxy.requests().len())
        };
        assert_eq!(through(""), (0, 1));
        assert_eq!(through("127.0.0.1"), (1, 1));
    }
}

#[test]
fn a_proxy_that_cannot_be_used_is_not_bypassed() {
    let (origin, proxy) = (Server::start(), Server::start());
    let scratch = Scratch::new(&origin.sources(&["good"]));
    let address = format!("socks6://{}", proxy.address);
    let message = expect(1, scratch.xtask("fetch").env("ALL_PROXY", address));
    assert!(message.contains("ALL_PROXY"), "{message}");
    assert!(origin.requests().is_empty());
}

#[test]
fn https_is_spoken_to_an_https_address() {
    let server = Server::start();
    let scratch = Scratch::new(&[format!("https://{}/good/", server.address)]);
    assert!(expect(1, &mut scratch.xtask("fetch --timeout 0.25")).contains("could not get toy"));
    assert!(!server.requests().contains(&"good".to_owned()));
}

#[test]
fn mirrors_are_verified_and_come_before_downloads() {
    let server = Server::start();
    let scratch = Scratch::new(&server.sources(&["good"]));
    scratch.write("bad/toy.dat", b"other");
    scratch.write("sound/toy/toy.dat", CONTENT);
    assert!(
        expect(1, &mut scratch.xtask("fetch --offline --mirror bad")).contains("wrong checksum")
    );
    expect(0, &mut scratch.xtask("fetch --mirror bad --mirror sound"));
    assert_eq!(scratch.cached(), [CONTENT]);
    assert!(server.requests().is_empty());
}

#[test]
fn a_recompressed_file_passes_when_hashed_after_gunzip() {
    for level in [0, 9] {
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(level));
        gzip.write_all(CONTENT).unwrap();
        let scratch = Scratch::with(&[], true);
        scratch.write("mirror/toy.dat", &gzip.finish().unwrap());
        expect(0, &mut scratch.xtask("fetch --offline --mirror mirror"));
    }
}

#[test]
fn mistyped_names_are_errors() {
    let scratch = Scratch::new(&[]);
    assert!(expect(1, &mut scratch.xtask("fetch --offline tyo")).contains("the choices are toy"));
    assert!(
        expect(1, &mut scratch.xtask("fetch --offline --mirror nowhere")).contains("not a folder")
    );
}

#[test]
fn the_committed_manifest_loads() {
    let scratch = Scratch::new(&[]);
    scratch.write("manifest.json", include_bytes!("../../../datasets/manifest.json"));
    let message = expect(1, &mut scratch.xtask("fetch --offline"));
    assert!(message.contains("still missing: usps, yale-b, fashion-mnist"), "{message}");
}
