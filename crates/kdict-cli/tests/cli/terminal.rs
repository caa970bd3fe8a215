//! What a terminal is sent.

use std::fs::File;
use std::io::Read;

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};

use crate::{Desk, lines, noise};

fn on_terminal(desk: &Desk, line: &str) -> String {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let screen = openpt(flags).unwrap();
    unlockpt(&screen).unwrap();
    let [out, err] = [(); 2].map(|()| ioctl_tiocgptpeer(&screen, flags).unwrap());
    let mut child =
        desk.command(line).env("TERM", "xterm").stdout(out).stderr(err).spawn().unwrap();
    let mut shown = Vec::new();
    // A terminal's end is an error, and not an empty read.
    File::from(screen).read_to_end(&mut shown).ok();
    assert!(child.wait().unwrap().success());
    String::from_utf8(shown).unwrap()
}

#[test]
fn control_codes_are_escaped_on_a_terminal_only() {
    let desk = Desk::new();
    desk.write("t.csv", "a,n\x1b[31m,label\n0,\x1b[31m,\x1b[31mx\n1,b,\u{9b}31my\n");
    desk.ok("fit t.csv -o m");
    for line in ["predict m t.csv --scores --keep 2", "eval m t.csv", "info m --json", "info t.csv"]
    {
        let shown = on_terminal(&desk, line);
        assert!(shown.contains("31mx") && !shown.contains("\x1b[31m") && !shown.contains('\u{9b}'));
    }
    assert!(desk.ok("predict m t.csv").contains("\x1b[31mx"));
}

#[test]
fn a_fit_shows_its_progress() {
    let desk = Desk::new();
    let row = |at: usize| format!("{},{},{}", noise(at, 0), noise(at, 1), at % 2);
    desk.write("t.csv", format!("a,b,label\n{}", lines(1000, row)));
    let shown = on_terminal(&desk, "fit t.csv -o m");
    assert!(shown.split("automatic classifier").next().unwrap().contains('%'), "{shown}");
    assert_eq!(on_terminal(&desk, "fit train.csv -o m --quiet"), "");
}
