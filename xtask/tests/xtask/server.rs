//! A loopback server whose first path segment says how it misbehaves. It is its own proxy,
//! by HTTP or SOCKS 5.

use crate::CONTENT;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

pub struct Server {
    pub address: SocketAddr,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap(), requests: Arc::default() };
        let requests = server.requests.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let requests = requests.clone();
                thread::spawn(move || answer(&stream, &requests));
            }
        });
        server
    }

    pub fn sources(&self, behaviours: &[&str]) -> Vec<String> {
        behaviours.iter().map(|behaviour| format!("http://{}/{behaviour}/", self.address)).collect()
    }

    /// The behaviours that were asked for, in order.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn answer(mut stream: &TcpStream, requests: &Mutex<Vec<String>>) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    if reader.fill_buf()?.first() == Some(&5) {
        // The client offers its ways to log in, and then asks for an IPv4 address and a port.
        let mut greeting = [0; 2];
        reader.read_exact(&mut greeting)?;
        reader.read_exact(&mut vec![0; greeting[1].into()])?;
        stream.write_all(&[5, 0])?;
        reader.read_exact(&mut [0; 10])?;
        stream.write_all(&[5, 0, 0, 1, 127, 0, 0, 1, 0, 0])?;
    }
    let behaviour = loop {
        let head: Vec<_> =
            (&mut reader).lines().map_while(Result::ok).take_while(|l| !l.is_empty()).collect();
        match head.first() {
            Some(line) if line.starts_with("CONNECT") => {
                stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?
            }
            Some(line) => break line.rsplit('/').nth(2).unwrap_or_default().to_owned(),
            None => return Ok(()),
        }
    };
    requests.lock().unwrap().push(behaviour.clone());
    let mut send = |status: &str, length: usize, body: &[u8]| {
        write!(
            stream,
            "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n"
        )?;
        stream.write_all(body)
    };
    let mut wait_for_hang_up = || io::copy(&mut reader, &mut io::sink()).map(drop);
    match behaviour.as_str() {
        "good" => send("200 OK", CONTENT.len(), CONTENT),
        "truncated" => send("200 OK", CONTENT.len(), &CONTENT[..9]),
        "corrupt" => send("200 OK", CONTENT.len(), &CONTENT.to_ascii_uppercase()),
        "moved" => send("302 Found\r\nLocation: /good/toy.dat", 0, b""),
        "stalled" => send("200 OK", CONTENT.len(), &CONTENT[..9]).and_then(|()| wait_for_hang_up()),
        "silent" => wait_for_hang_up(),
        _ => send("404 Not Found", 0, b""),
    }
}
