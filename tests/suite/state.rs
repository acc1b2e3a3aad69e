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
    let previous = "global const int *prev_a, ";
    let cell = "#define CELL(n) a[n]\n#define OLD(n) CELL(n)";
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

/// Statements that may or may not change which element an item writes, or whether it writes one.
const DETOURS: &[&str] = &[
    "",
    "if (x >= width || y >= height) return;",
    "if (x >= width - 1) return;",
    "if (y > frame) STOP;",
    "APPLY(x, &=, ~1);",
    "APPLY(x, +=, 0);",
    "if (frame & 1) y = 0;",
    "for (int j = 0; j < frame; j++) x /= 2;",
    "{ int x = 0; x++; }",
    "halve(&y);",
    "x = same(x);",
    "x = min(x, 5);",
    "switch (frame) { case 2: return; }",
];

/// Writes of `v`, which may or may not reach every element. Items that share an element write the same value.
const WRITES: &[&str] = &[
    "A[y * width + x] = v;",
    "APPLY(A[x + width * y], =, v);",
    "put(A + y * width, x, v);",
    "if (x < width) A[mad24(y, width, x)] = v;",
    "if (x < 4) A[y * 8 + x] = v;",
    "frame & 1 ? A[y * width + x] = v : 0;",
    "for (int j = 0; j < frame % 3; j++) A[y * width + x] = v;",
    "*(global uchar *)(A + y * width + x) = v;",
];

#[test]
fn a_swap_gives_the_frames_that_a_copy_does() {
    use proptest::{
        prelude::Rng,
        test_runner::{RngAlgorithm, TestRng},
    };
    const KERNELS: usize = 48;
    let mut rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut pick =
        |list: &[&'static str]| list[(rng.next_u32() as usize % list.len()).min(rng.next_u32() as usize % list.len())];
    let mut code = "#define STOP return\n#define APPLY(a, op, b) a op b\nvoid halve(int *n) { *n /= 2; }
        int same(int n) { return n; } void put(global int *row, int x, int v) { row[x] = v; }\n"
        .to_owned();
    for n in 0..KERNELS {
        let write = pick(WRITES).replace("A[", &format!("a{n}[")).replace("(A ", &format!("(a{n} "));
        let detours = [pick(DETOURS), pick(DETOURS)].join(" ");
        // A write that only the compiler can rule out leaves no proof, and so forces a copy.
        code += &format!(
            "#pragma pixcl pass step{n}
            kernel void step{n}(global const int *prev_a{n}, global int *a{n}, int width, int height, int frame) {{
                int x = get_global_id(0), y = get_global_id(1); {detours}
                int v = prev_a{n}[y * width + (x + 1) % width] * 3 + x + 301; {write}
                #ifdef COPY
                if (frame < 0) a{n}[0]++;
                #endif
            }}\n"
        );
    }
    let arguments: String = (0..KERNELS).map(|n| format!(", global const int *a{n}")).collect();
    let mix: String = (0..KERNELS).map(|n| format!("h = h * 31 + a{n}[i];")).collect();
    code += &format!(
        "#pragma pixcl size 8x4\n#pragma pixcl pass k\nkernel void k(global uchar4 *screen{arguments}) {{
         uint i = get_global_id(0), h = 0; {mix} screen[i] = as_uchar4(h); }}"
    );
    let sandbox = Sandbox::with(code);
    let swaps = |options: &str| sandbox.ok(&format!("check a.cl {options}")).out.matches("by a swap").count();
    assert!((5..KERNELS - 5).contains(&swaps("")) && swaps("-D COPY") == 0);
    let frames = |options: &str| sandbox.ok(&format!("render a.cl --frames 6 -o - {options}")).bytes;
    assert!(frames("") == frames("-D COPY"));
}
