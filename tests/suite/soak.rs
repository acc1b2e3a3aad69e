//! A long session of random saves, resizes and keys. `scripts/soak` runs it for longer.

use std::{
    net::UdpSocket,
    time::{Duration, Instant},
};

use crate::{
    common::{live::*, *},
    faults::{OVERRUN, WILD_WRITE, faulty},
    inputs,
};

/// Some saves overrun a buffer. With `wild`, some also write far outside it, which is not for a GPU that others use.
pub fn soak(desktop: &Desktop, wild: bool) {
    let number = |name: &str, default: u64| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let seconds = number("PIXCL_SOAK_SECONDS", 0);
    let mut state = number("PIXCL_SOAK_SEED", 1);
    let mut random = move |below: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) % below
    };
    desktop.write("a.cl", faulty(0, "0", ""));
    // A clip, its sound, a second sketch and OSC are in use too. The sound goes to SDL's silent driver.
    desktop.write("b.cl", inputs::COPY);
    inputs::ffmpeg(desktop, "-f lavfi -i testsrc2=s=640x360:d=2 -f lavfi -i sine=d=2 -preset ultrafast a.mkv");
    let port = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    let mut command =
        desktop.command(&format!("a.cl b.cl --size window --window 600x400 --input a.mkv --audio a.mkv --osc {port}"));
    command.env("SDL_AUDIODRIVER", "dummy");
    let live = desktop.start(command);
    let send =
        |message: &str| desktop.tool("oscsend").args(["127.0.0.1", &port]).args(words(message)).status().unwrap();
    let settle = |red: u8| {
        desktop.write("a.cl", faulty(red, "0", ""));
        live.until("the last save", || live.colour().is_some_and(|colour| colour[0] == red));
        // The same route and a spare helper, so that the two counts can be compared.
        live.until("the same route", || {
            live.x("getwindowname %").contains("- readback -") || {
                live.keys("n sleep 0.6");
                false
            }
        });
        live.has_a_spare();
        live.footprint()
    };
    settle(254);
    live.keys("n n n");
    // The test layer crashes the compiler on this name. Without the layer it is a plain mistake.
    let crashes = [
        (solid("", "CRASH_COMPILER"), "error: "),
        (faulty(0, "1", OVERRUN), "wrote out of bounds"),
        (faulty(0, "1", WILD_WRITE), "crashed at its trial"),
    ];
    let crashes = &crashes[..if wild { 3 } else { 2 }];
    let viewer = live.worker();
    let start = Instant::now();
    let mut marks = Vec::new();
    let mut steps = 0;
    while steps < 120 || start.elapsed() < Duration::from_secs(seconds) {
        let red = random(250) as u8;
        match random(14) {
            0..=2 => desktop.write("a.cl", faulty(red, "0", "")),
            3 => desktop.write("a.cl", "#pragma pixcl palette db16 dither=bayer4\n".to_owned() + &faulty(red, "0", "")),
            4 => desktop.write("a.cl", faulty(red, "oops", "")),
            // The next save would often cancel it before it crashed.
            5 => {
                let (source, outcome) = &crashes[random(crashes.len() as u64) as usize];
                let before = live.log().matches(outcome).count();
                desktop.write("a.cl", format!("{source}// {steps}"));
                live.until(outcome, || live.log().matches(outcome).count() > before);
            }
            8 => drop(send(&format!("/level i {}", random(200)))),
            9 => {
                live.after("opened b", || send("/next"));
                live.keys(["space", "comma", "i"][random(3) as usize]);
                desktop.write("a.cl", faulty(red, "0", ""));
                live.after("opened a", || send("/previous"));
            }
            6 | 7 => drop(live.x(&format!("windowsize % {} {}", 340 + random(400), 200 + random(300)))),
            _ => live.keys(["space", "period", "r", "n", "g", "s", "Tab"][random(7) as usize]),
        }
        std::thread::sleep(Duration::from_millis(random(150)));
        steps += 1;
        // Once it is warm, and then at each fifth of a long run.
        if steps >= 60 && start.elapsed().as_secs() >= marks.len() as u64 * seconds.max(150) / 5 {
            marks.push(settle(253));
            println!("after {:.0?}: {:?}", start.elapsed(), marks[marks.len() - 1]);
        }
    }
    let late = settle(255);
    let [reloads, crashed, overruns] =
        ["reloaded", "crashed", "wrote out of bounds"].map(|text| live.log().matches(text).count());
    println!("after {:.0?}: {late:?}", start.elapsed());
    println!("{steps} steps: {reloads} reloads, {crashed} crashes of a helper, {overruns} overruns");
    assert_eq!(live.worker(), viewer, "the viewer was started again\n{}", live.log());
    marks[0].assert_flat(late);
    live.quit();
}

#[test]
fn nothing_crashes_and_nothing_grows() {
    soak(&Desktop::new(Sandbox::new().layer("plain")), true);
}
