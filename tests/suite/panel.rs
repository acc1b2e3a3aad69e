//! The panel's controls, worked with real clicks.

use crate::common::{live::*, *};

#[test]
fn what_is_set_in_the_panel_shows_and_outlasts_a_visit_to_the_gallery() {
    let pragmas = "#pragma pixcl param tint #102030\n#pragma pixcl param level 0 0..200\n#pragma pixcl palette db16\n";
    let source = pragmas.to_owned() + &solid(", float3 tint, int level", "tint * 255 + (level > 0 ? 8 * x : 0)");
    let desktop = Desktop::with(&source);
    let live = desktop.open("a.cl --window 780x600");
    let shows = |options: &str| {
        let expected =
            image::imageops::resize(&desktop.render(&format!("a.cl {options}")), 480, 480, image::imageops::Nearest);
        live.until(options, || image::imageops::crop_imm(&live.shot(), 0, 60, 480, 480).to_image() == expected);
    };
    shows("");
    // A tap on a touchpad is a press and a release with no frame between.
    live.x("windowfocus --sync % mousemove --window % 600 196 sleep 0.3 click 1");
    shows("--set level=1");
    live.click(655, 172);
    live.keys("ctrl+a 6 0 3 0 1 0 Return");
    let values = "--set level=1 --set tint=#603010";
    shows(values);
    live.click(560, 447);
    live.click(530, 252);
    shows(&format!("{values} --palette gameboy"));
    live.click(690, 447);
    live.click(670, 522);
    let chosen = format!("{values} --pragma 'palette gameboy dither=bayer4'");
    shows(&chosen);

    live.click(560, 18);
    live.click(520, 357);
    live.says("opened plasma");
    live.click(560, 18);
    live.click(520, 45);
    shows(&chosen);
    desktop.write("a.cl", source.replace("db16", "c64"));
    shows(&format!("{values} --palette c64"));
    live.quit();
}
