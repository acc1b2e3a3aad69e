//! State is right however a kernel spells its reads and writes.

use crate::common::*;

/// Passes that run `body` and then show `a`. In it, `i` is the item's own element.
fn sketch(prelude: &str, arguments: &str, body: &str) -> String {
    let step = format!(
        "{prelude}\nkernel void advance({arguments}global int *a, int width, int frame) {{
         int x = get_global_id(0), y = get_global_id(1), i = y * width + x;\n{body}\n}}\n"
    );
    format!(
        "#pragma pixcl pass advance\n#pragma pixcl pass k\n{step}{}",
        solid(", global const int *a", "a[y * 16 + x]")
    )
}

/// The red of the last pixel in each of four frames, which must be the same when they are started at.
#[track_caller]
fn reds(sandbox: &Sandbox) -> Vec<u8> {
    let run = sandbox.ok("render a.cl --frames 4 -o -").bytes;
    assert!(sandbox.ok("render a.cl --start 2 --frames 2 -o -").bytes == run[run.len() / 2..], "--start differs");
    run.chunks(16 * 16 * 4).map(|frame| frame[frame.len() - 4]).collect()
}

pub fn hidden_uses(sandbox: &Sandbox) {
    let (previous, cell) = ("global const int *prev_a, ", "#define CELL(n) a[n]\n#define OLD(n) CELL(n)");
    let overloads = "__attribute__((overloadable)) void add(global int *p) { *p += 10; }
        __attribute__((overloadable)) float add(global float *p) { return *p; }";
    for (prelude, arguments, body) in [
        ("", "", "atomic_add(&(a[i]), 10);"),
        ("#define ADD(to, n) to += n", "", "ADD(a[i], 10);"),
        (overloads, "", "add(a + i);"),
        ("#define SET(to, n) to = n", previous, "SET(a[i], prev_a[(i + 255) % 256] + 10);"),
        (cell, previous, "a[i] = OLD(i) + 10;"),
        ("#define BUMP a[i] += 4; /* and\n then */ a[i] += 1;", "", "BUMP BUMP"),
    ] {
        sandbox.write("a.cl", sketch(prelude, arguments, body));
        assert_eq!(reds(sandbox), [10, 20, 30, 40], "{body}");
    }
    sandbox.write("a.cl", sketch("", previous, "if (frame > 0) { (i) = 0; } a[i] = 10;"));
    assert_eq!(reds(sandbox), [10; 4]);
}

#[test]
fn no_spelling_hides_a_read_or_a_write() {
    hidden_uses(&Sandbox::new());
}

#[test]
fn a_once_pass_runs_at_frame_0_wherever_an_export_starts() {
    let passes =
        "#pragma pixcl pass k once\n#pragma pixcl pass rest\nkernel void rest(write_only image2d_t screen) {}\n";
    assert_eq!(reds(&Sandbox::with(passes.to_owned() + &solid("", "99"))), [99, 0, 0, 0]);
}

#[test]
fn a_range_reaches_past_eight_bits() {
    let sandbox = Sandbox::with("#pragma pixcl image screen range=-1..4\n".to_owned() + &solid("", "0, 255, 765"));
    assert_eq!(sandbox.colour("a.cl"), [51, 102, 204]);
    sandbox.write("a.cl", solid(", read_only image2d_t photo", "read_imagef(photo, (int2)(0)).xyz"));
    image::RgbImage::from_pixel(1, 1, [255, 51, 0].into()).save(sandbox.path("p.png")).unwrap();
    assert_eq!(sandbox.colour("a.cl --input p.png --pragma 'image photo range=0..100'"), [100, 20, 0]);
}
