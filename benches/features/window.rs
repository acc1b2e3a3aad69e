//! The open window: its reloads, and what it costs while it runs.

use std::{thread::sleep, time::Duration};

use crate::{
    common::live::*,
    floor::Bare,
    sources::{filter, plain, unseen, write_photo},
    timing::*,
};

pub fn all() {
    header(&COLUMNS);
    let desktop = Desktop::with("");
    write_photo(&desktop, "in.jpg", 7680, 4320);
    reloads(&desktop, "A save, to the swap", "", 9, || unseen(0));
    reloads(&desktop, "The same with 20,000 lines", "", 3, || unseen(20_000));
    reloads(&desktop, "The same with a 7680x4320 input", "--input in.jpg", 9, filter);
    for (state, options, keys) in
        [("with the panel", "", "0"), ("without it", "--no-panel", "0"), ("paused", "", "space")]
    {
        let live = desktop.open(options);
        live.titled("fps");
        live.keys(keys);
        sleep(Duration::from_secs(2));
        let before = ticks(&live.family());
        sleep(Duration::from_secs(3));
        let busy = Duration::from_millis(ticks(&live.family()) - before) * 10 / 3;
        row(&format!("CPU time in a second, {state}"), "One core", [busy, Duration::from_secs(1)]);
    }
}

/// The median of `saves` saves of `source`, beside as many bare builds of it.
fn reloads(desktop: &Desktop, job: &str, options: &str, saves: usize, source: fn() -> String) {
    let bare = Bare::new(&plain(), (320, 180), None);
    desktop.write("a.cl", source());
    let live = desktop.open(&format!("a.cl --size 320x180 --window 320x180 --no-panel --frames 1000000 {options}"));
    live.titled("fps");
    sleep(Duration::from_secs(2));
    let mut ours = Vec::new();
    let mut floors = Vec::new();
    for count in 1..=saves {
        let saved = source();
        ours.push(timed(|| {
            desktop.write("a.cl", saved);
            // It is said as the program goes in, just before that program's first frame is computed.
            while live.log().matches("reloaded").count() < count {
                sleep(Duration::from_millis(2));
            }
        }));
        sleep(Duration::from_millis(100));
        floors.push(bare.build(&source()));
    }
    row(job, "A warm build and launch", [ours, floors].map(|mut times| *times.select_nth_unstable(saves / 2).1));
    live.quit();
    let summary = String::from_utf8(desktop.read("out.log")).unwrap();
    row("The longest frame meanwhile", "The median frame", [figure(&summary, "max "), figure(&summary, "p50 ")]);
}
