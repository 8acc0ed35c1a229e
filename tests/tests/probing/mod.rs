//! Runs single tests of the fixture `probe`.

use teebox_e2e::{Home, Run, fixture};

pub const CONFIG: &str = "configs/config_probe_.xml";

/// A home with `probe`, and `lines` as its configuration.
pub fn home_with(lines: &str) -> Home {
    let home = Home::with([fixture("probe")]);
    configure(&home, lines);
    home
}

pub fn configure(home: &Home, lines: &str) {
    home.write(CONFIG, format!("<config>\n{lines}\n</config>"));
}

pub fn probe(home: &Home, tests: &str, target: &str, flags: &[&str]) -> Run {
    let choice = ["run", "probe", "--filter", &format!("probe/{tests}"), "-D", &format!("target={target}")];
    home.command(&choice).args(flags).run()
}
