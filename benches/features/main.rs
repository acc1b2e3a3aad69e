//! Each feature through each interface, beside its floor. `scripts/bench` runs this.
//!
//! Words on the command line choose among the groups in `main`.

#[path = "../../tests/common/mod.rs"]
mod common;
mod exports;
mod floor;
mod frames;
mod growth;
mod inputs;
mod sources;
mod start_up;
mod timing;
mod window;

use std::env;

fn main() {
    if let Ok(role) = env::var(start_up::ROLE) {
        return start_up::serve(&role);
    }
    let groups: [(&str, fn()); 8] = [
        ("start-up", start_up::all),
        ("frames", frames::all),
        ("exports", exports::formats),
        ("gif", exports::gif),
        ("window", window::all),
        ("reloads", window::gallery_reloads),
        ("inputs", inputs::all),
        ("growth", growth::all),
    ];
    let chosen: Vec<_> = env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if let Some(unknown) = chosen.iter().find(|word| groups.iter().all(|(name, _)| name != word)) {
        eprintln!("there is no group `{unknown}`; there is {}", groups.map(|(name, _)| name).join(", "));
        std::process::exit(2);
    }
    for (name, group) in groups.iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|word| word == name)) {
        println!("\n## {name}\n");
        group();
    }
}
