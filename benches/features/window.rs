//! The open window: its reloads, and what it costs while it runs.

use std::{
    cell::Cell,
    thread::sleep,
    time::{Duration, Instant},
};

use crate::{
    common::live::*,
    floor::Bare,
    sources::{edited, filter, plain, unseen, write_photo},
    timing::*,
};

pub fn gallery_reloads() {
    header(&COLUMNS);
    let desktop = Desktop::with("");
    for name in ["dusk", "march", "planet", "city", "fractal"] {
        reloads(&desktop, &format!("A save of `{name}`"), "", 5, &|| edited(&desktop, name));
    }
    let source = edited(&desktop, "march");
    let count = Cell::new(0);
    let comment = || format!("{source}// {}", count.replace(count.get() + 1));
    reloads(&desktop, "A comment in `march`", "", 5, &comment);
}

pub fn all() {
    header(&COLUMNS);
    let desktop = Desktop::with("");
    write_photo(&desktop, "in.jpg", 7680, 4320);
    reloads(&desktop, "A save, to the swap", "", 9, &|| unseen(0));
    reloads(&desktop, "The same with 20,000 lines", "", 3, &|| unseen(20_000));
    reloads(&desktop, "The same with a 7680x4320 input", "--input in.jpg", 9, &filter);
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

/// Waits until the window has said `text` so many times.
fn await_count(live: &Live, text: &str, count: usize) {
    live.until(text, || {
        let start = Instant::now();
        while live.log().matches(text).count() < count && start.elapsed() < Duration::from_secs(5) {
            sleep(Duration::from_millis(2));
        }
        live.log().matches(text).count() >= count
    });
}

/// The medians of `saves` saves of `source`, beside as many bare builds of it.
fn reloads(desktop: &Desktop, job: &str, options: &str, saves: usize, source: &dyn Fn() -> String) {
    const REAL_BUILD: &str = "reload: HandOver";
    let bare = Bare::new(&plain(), (320, 180), None);
    desktop.write("a.cl", source());
    let live =
        desktop.open_with_log(&format!("a.cl --size 320x180 --window 320x180 --no-panel --frames 1000000 {options}"));
    live.titled("fps");
    sleep(Duration::from_secs(3));
    let [mut shown, mut real, mut floors] = [(); 3].map(|()| Vec::new());
    for count in 1..=saves {
        let saved = source();
        let start = Instant::now();
        desktop.write("a.cl", saved);
        // It is said as the program goes in, just before that program's first frame is computed.
        await_count(&live, "reloaded", count);
        shown.push(start.elapsed());
        await_count(&live, REAL_BUILD, count + 1);
        real.push(start.elapsed());
        sleep(Duration::from_millis(100));
        floors.push(bare.build(&source()));
    }
    let [shown, real, floor] = [shown, real, floors].map(|mut times| *times.select_nth_unstable(saves / 2).1);
    row(job, "A warm build and launch", [shown, floor]);
    if real > shown + Duration::from_millis(5) {
        row("The real build, after that draft", "The same", [real, floor]);
    }
    live.quit();
    let summary = String::from_utf8(desktop.read("out.log")).unwrap();
    row("The longest frame meanwhile", "The median frame", [figure(&summary, "max "), figure(&summary, "p50 ")]);
}
