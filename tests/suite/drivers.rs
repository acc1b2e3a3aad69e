//! The same things on each of several real drivers. `scripts/test-drivers` names them, and the default is PoCL and rusticl.

use std::{env, fs};

use serde_json::Value;

use crate::{
    bad_input,
    common::{live::*, *},
    debugging, docs,
    faults::{OVERRUN, faulty},
    gallery, reload,
};

const RUSTICL: &str = "libRusticlOpenCL.so.1";

/// A sandbox in which these libraries are the only drivers.
fn sandbox_with(libraries: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (index, library) in libraries.iter().enumerate() {
        sandbox.write(&format!("vendors/{index}.icd"), library);
    }
    let vendors = sandbox.path("vendors");
    sandbox.env("OCL_ICD_VENDORS", vendors)
}

fn doctor(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.run("doctor --json").out).unwrap()
}

/// A desktop for each driver, with its library's name. One that was named and has no device is left out.
fn drivers() -> Vec<(String, Desktop)> {
    let named = env::var("PIXCL_TEST_DRIVERS").ok();
    let usual = format!("libpocl.so.2:{RUSTICL}");
    let mut drivers = Vec::new();
    for library in named.as_ref().unwrap_or(&usual).split_terminator(':') {
        let sandbox =
            sandbox_with(&[library]).env("RUSTICL_ENABLE", env::var("RUSTICL_ENABLE").unwrap_or("llvmpipe".into()));
        if doctor(&sandbox)["opencl"]["works"] == true {
            drivers.push((library.into(), Desktop::new(sandbox)));
        } else {
            assert!(named.is_some(), "{library} has no device");
            println!("{library} has no device, and is left out");
        }
    }
    assert!(!drivers.is_empty());
    drivers
}

#[test]
fn the_gallery_and_the_manual_look_alike() {
    let drivers = drivers();
    let mut sketches = gallery::names(&drivers[0].1);
    // That page's sketch has bugs on purpose.
    for page in docs::pages().iter().filter(|page| !page.ends_with("debugging.md")) {
        let text = fs::read_to_string(page).unwrap();
        for (_, source) in docs::blocks(&text).filter(|(language, _)| *language == "c") {
            let name = format!("{}/{}", page.file_stem().unwrap().display(), &source.lines().next().unwrap()[3..]);
            for (_, desktop) in &drivers {
                desktop.write(&name, source);
            }
            sketches.push(name);
        }
    }
    sketches.dedup();
    let mut wrong = Vec::new();
    for sketch in sketches {
        let pictures: Vec<_> =
            drivers.iter().map(|(_, desktop)| desktop.render(&format!("{sketch} --start 3"))).collect();
        for ((library, _), picture) in drivers.iter().zip(&pictures).skip(1) {
            let pairs = picture.pixels().zip(pictures[0].pixels());
            let differing = pairs.filter(|(one, other)| (0..4).any(|at| one[at].abs_diff(other[at]) > 4)).count();
            println!("{sketch} on {library}: {differing} pixels differ visibly");
            // Rounding moves an edge or a dither's threshold here and there.
            if differing * 100 > picture.pixels().len() {
                wrong.push(format!("{sketch} on {library}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn mistakes_and_stories_have_the_users_places() {
    for (library, desktop) in drivers() {
        println!("diagnostics on {library}");
        bad_input::diagnostics(&desktop);
        debugging::a_story_is_told(&desktop);
        debugging::nans_are_found(&desktop);
        debugging::stray_writes_are_named(&desktop);
        debugging::arrays_make_the_round_trip(&desktop, "long", "int64");
        docs::the_debugging_page_finds_its_bugs(&desktop);
    }
}

#[test]
fn the_window_reloads_and_outlives_a_fault() {
    for (library, desktop) in drivers() {
        println!("the window on {library}");
        debugging::the_window_looks_inside(&desktop);
        desktop.write("a.cl", faulty(1, "0", ""));
        let live = desktop.open(&format!("a.cl {}", reload::WINDOW));
        live.until("the picture", || live.colour().is_some_and(|colour| colour[0] == 1));
        desktop.write("a.cl", faulty(2, "1", OVERRUN));
        live.says("wrote out of bounds");
        desktop.write("a.cl", faulty(3, "0", ""));
        live.until("the fix", || live.colour().is_some_and(|colour| colour[0] == 3));
        live.quit();
    }
}

#[test]
fn a_driver_that_gives_no_device_is_told_from_a_missing_one() {
    let asleep = sandbox_with(&[RUSTICL]).env("RUSTICL_ENABLE", "");
    asleep.fails("render -o a.png", 1, "set RUSTICL_ENABLE=");
    let no_cache = sandbox_with(&["libpocl.so.2"]).env("POCL_CACHE_DIR", "/proc/none");
    assert!(no_cache.run("doctor").out.contains("libpocl.so.2 is installed, but gives no device"));

    let report = doctor(&sandbox_with(&["libpocl.so.2", RUSTICL]).env("RUSTICL_ENABLE", ""));
    assert!(report["idle_drivers"][0]["advice"].as_str().unwrap().contains("RUSTICL_ENABLE"), "{report}");
    assert!(report["devices"][0]["extensions"].as_array().unwrap().len() > 3 && report["routes"][2]["works"] == true);
}

#[test]
fn a_device_can_be_called_by_its_driver() {
    let both = sandbox_with(&[RUSTICL, "libpocl.so.2"]).env("RUSTICL_ENABLE", "llvmpipe").env("PIXCL_LOG", "debug");
    for (name, platform) in [("PoCL", "(Portable Computing Language)"), ("mesa", "(rusticl)")] {
        assert!(both.ok(&format!("check plasma --device {name}")).err.contains(platform));
    }
}
