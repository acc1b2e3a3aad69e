//! The window: its start, its reloads, and what it costs while it runs.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use crate::{PLAIN, best, common::live::*, floor::Bare, plain, row, salt, time};

/// The number that follows `label` in the summary that `--frames` prints.
fn figure(summary: &str, label: &str) -> Duration {
    let after = summary.split_once(label).unwrap().1;
    Duration::from_secs_f64(after.split([' ', ';', ',']).next().unwrap().parse::<f64>().unwrap() / 1000.0)
}

pub fn all() {
    let desktop = Desktop::with(plain());
    let mut bare = desktop.tool(std::env::current_exe().unwrap());
    let floor = best(3, || time(bare.env(crate::floor::ROLE, "a.cl")));
    row(
        "window, first frame",
        best(3, || figure(&desktop.ok("--frames 1").out, "after ")),
        floor,
        "a process that builds and launches",
    );
    row("bench, one small size", time(&mut desktop.command("bench --sizes 333x187 --frames 30")), floor, "the same");
    reloads(&desktop);
    for (name, options, keys) in
        [("with the panel", "", "0"), ("without the panel", "--no-panel", "0"), ("paused", "", "space")]
    {
        let live = desktop.open(options);
        live.titled("fps");
        live.keys(keys);
        sleep(Duration::from_secs(2));
        let before = live.ticks();
        sleep(Duration::from_secs(3));
        row(
            &format!("window, CPU time in a second, {name}"),
            Duration::from_millis(live.ticks() - before) * 10 / 3,
            Duration::from_secs(1),
            "one core",
        );
    }
}

fn reloads(desktop: &Desktop) {
    let (bare, source) = (Bare::new(&plain(), (320, 180)), || PLAIN.replace("SALT", &salt()));
    // The run ends by itself, with the times of all its frames.
    let mut live = desktop.open("a.cl --size 320x180 --no-panel --frames 900");
    live.titled("fps");
    sleep(Duration::from_secs(2));
    let (mut ours, mut floors) = (Vec::new(), Vec::new());
    for count in 1..=9 {
        let start = Instant::now();
        desktop.write("a.cl", source());
        // It is said as the program goes in, just before that program's first frame is computed.
        while live.log().matches("reloaded").count() < count {
            sleep(Duration::from_millis(2));
        }
        ours.push(start.elapsed());
        sleep(Duration::from_millis(100));
        floors.push(bare.build(&source()));
    }
    let [ours, floor] = [ours, floors].map(|mut times| *times.select_nth_unstable(4).1);
    row("window, save to swap (median of 9)", ours, floor, "a warm build and launch");
    assert_eq!(live.ends(&[]), Some(0));
    let summary = String::from_utf8(desktop.read("out.log")).unwrap();
    row(
        "window, longest frame over those reloads",
        figure(&summary, "max "),
        figure(&summary, "p50 "),
        "the median frame",
    );
}
