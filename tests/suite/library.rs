//! The public API, and the examples that `cargo test` has built.

use std::time::Duration;

use pixcl::{Error, Frames, Size, Sketch, UsageError};

use crate::common::{live::*, *};

pub fn examples(desktop: &Desktop, routes: &[&str]) {
    let run = |name: &str, arguments: &[&str]| {
        let ran =
            Ran::from(desktop.tool(program().with_file_name("examples").join(name)).args(arguments).output().unwrap());
        assert_eq!(ran.status, Some(0), "{name}: {}", ran.err);
        ran.out
    };
    assert!(run("window", &["5"]).starts_with(&format!("5 frames on {}", routes[0])));
    assert!(run("frames", &[]).contains('#'));
    assert_eq!(
        run("texture", &["8"]),
        format!("the last frame came over {}, and its first pixel is Some([7, 64, 128, 255])\n", routes[0])
    );
    let compared = run("routes", &[]);
    assert_eq!(compared.matches("ending on Some([119, 64, 128, 255])").count(), 2 * routes.len(), "{compared}");
}

#[test]
fn the_examples_run() {
    examples(&Desktop::new(Sandbox::new()), &["readback"]);
    examples(&Desktop::new(Sandbox::new().layer("plain")), &["gl-sharing", "readback"]);
}

#[test]
fn frames_come_in_order_with_and_without_reading_ahead() {
    let sketch = Sketch::source(crate::sketches::counter()).size(Size::new(3, 2));
    for ahead in [0, 4, 100] {
        let mut frames = Frames::new(&sketch, 60.0).unwrap();
        frames.read_ahead(ahead);
        let mut green = |skipped| frames.nth(skipped).unwrap().unwrap().get(2, 1).unwrap()[1];
        assert_eq!([green(0), green(0), green(1), green(7), green(0)], [3, 6, 12, 36, 39]);
    }
}

#[test]
fn errors_are_typed() {
    let error = |sketch: Sketch| Frames::new(&sketch.timeout(Duration::from_secs(9)), 60.0).err().unwrap();
    assert!(matches!(error(Sketch::file("nowhere.cl")), Error::Io { .. }));
    assert!(
        matches!(error(Sketch::file("plasma").set("nope", 1)), Error::Usage(UsageError::BadValue { name, .. }) if name == "nope")
    );
    assert!(matches!(error(Sketch::source("\n#pragma pixcl nope")), Error::Sketch(list) if list[0].place.line == 2));
}
