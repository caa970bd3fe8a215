//! HTTP downloads that give up quickly when there is no network.

use crate::manifest::MAX_BYTES;
use anyhow::{Result, bail};
use std::collections::HashMap;
use std::io::{self, Write};
use std::{sync::Arc, time::Duration};
use ureq::{Agent, http::Uri, tls::TlsConfig};

pub struct Downloader {
    agent: Agent,
    /// Why each server that gave no answer failed. None is waited for twice.
    unreachable: HashMap<String, String>,
}

impl Downloader {
    /// The proxy settings come from the environment.
    pub fn new(timeout: Duration) -> Self {
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum secrecy; the files are public and hashed"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = Agent::config_builder()
            .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(provider).build())
            .timeout_resolve(Some(timeout))
            .timeout_connect(Some(timeout))
            .timeout_per_write(Some(4 * timeout))
            .timeout_per_read(Some(4 * timeout))
            .timeout_global(Some(Duration::from_secs(3600)))
            .build();
        Self { agent: config.new_agent(), unreachable: HashMap::new() }
    }

    /// Writes what is at `address` to `file`.
    pub fn download(&mut self, address: &str, file: &mut impl Write) -> Result<()> {
        // Such a setting would otherwise be passed over, and the download would go direct.
        if let Some(variable) = proxy_variable().filter(|_| self.agent.config().proxy().is_none()) {
            bail!("{variable} is not the address of an HTTP or SOCKS proxy");
        }
        let server = server_of(address);
        if let Some(cause) = self.unreachable.get(&server) {
            bail!("{cause}");
        }
        let mut response = match self.agent.get(address).call() {
            Ok(response) => response,
            Err(ureq::Error::StatusCode(status)) => bail!("status {status}"),
            Err(error) => bail!("{}", self.unreachable.entry(server).or_insert(error.to_string())),
        };
        eprintln!("Downloading {address}");
        io::copy(&mut response.body_mut().with_config().limit(MAX_BYTES).reader(), file)?;
        Ok(())
    }
}

/// The first environment variable that asks for a proxy.
fn proxy_variable() -> Option<String> {
    let names = ["ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY"].into_iter();
    let mut names = names.flat_map(|name| [name.to_owned(), name.to_lowercase()]);
    names.find(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
}

/// The host and port in an address.
pub fn server_of(address: &str) -> String {
    let server = address.parse::<Uri>().ok().and_then(|uri| Some(uri.authority()?.to_string()));
    server.unwrap_or_else(|| address.to_owned())
}
