//! Kernels in the styles of other hosts. Each computes the same picture in its own way.

use crate::common::*;

const PLACE: &str = "int x = get_global_id(0), y = get_global_id(1), i = y * W + x;";
const LINE: &str = "int i = get_global_id(0), x = i % W, y = i / W;";

fn kernel(arguments: &str, place: &str, write: &str) -> String {
    format!(
        "typedef uchar4 pixel; typedef struct {{ uchar r, g, b; }} rgb;
        __kernel void k({arguments}) {{ {place} uint r = x * 20, g = y * 30, b = 77; {write} }}"
    )
}

fn expected() -> RgbaImage {
    RgbaImage::from_fn(7, 5, |x, y| [x as u8 * 20, y as u8 * 30, 77, 255].into())
}

pub fn outputs(sandbox: &Sandbox) {
    for (arguments, place, write) in [
        ("global pixel *out, int W", PLACE, "out[i] = (uchar4)(r, g, b, 0);"),
        ("global uint *fb, uint W", LINE, "fb[i] = r << 16 | g << 8 | b;"),
        ("global int *fb, int W", PLACE, "fb[i] = r | (g << 8) | (b << 16);"),
        ("global float3 *out, int W", LINE, "out[i] = (float3)(r, g, b) / 255.0f;"),
        ("global char *out, int W", PLACE, "out[3 * i] = r; out[3 * i + 1] = g; out[3 * i + 2] = b;"),
        ("global uchar *out, int W", PLACE, "global uchar *p = out + 4 * i; p[0] = r; p[1] = g; p[2] = b;"),
        ("global rgb *out, size_t W", LINE, "out[i].r = r; out[i].g = g; out[i].b = b;"),
        ("write_only image2d_t dst, int W", PLACE, "write_imageui(dst, (int2)(x, y), (uint4)(r, g, b, 1));"),
        (
            "global pixel *out, global int *imgWidth",
            "int W = *imgWidth, i = get_global_id(0), x = i % W, y = i / W;",
            "out[i] = (uchar4)(r, g, b, 0);",
        ),
        (
            "global pixel *out, int cols",
            "int row = get_global_id(0), col = get_global_id(1), x = col, y = row;",
            "out[y * cols + x] = (uchar4)(r, g, b, 0);",
        ),
        (
            "global pixel *out, int ww",
            "int a = get_global_id(0), c = get_global_id(1), x = c, y = a;",
            "out[ww * a + c] =\u{a0}(uchar4)(r, g, b, 0);",
        ),
        ("global float4 *out, int W", PLACE, "out[i] = (float4)(r, g, b, 0) / 255.0;"),
    ] {
        sandbox.write("a.cl", kernel(arguments, place, write));
        assert_eq!(sandbox.render("a.cl --size 7x5"), expected(), "{arguments}: {write}");
    }
}

#[test]
fn the_usual_outputs_need_no_flag() {
    outputs(&Sandbox::new());
}

#[test]
fn a_filter_takes_the_input_and_its_size() {
    let sandbox = Sandbox::new();
    expected().save(sandbox.path("in.png")).unwrap();
    for (arguments, write) in [
        (
            "global const uchar *src, global uchar *dst, int W",
            "for (int c = 0; c < 3; c++) dst[i * 3 + c] = 255 - src[i * 3 + c];",
        ),
        ("global float4 *a, global float4 *result, int W", "result[i] = 1.0f - a[i];"),
        ("global uchar4 *data, int W", "data[i] = (uchar4)(255) - data[i];"),
        (
            "read_only image2d_t a, write_only image2d_t c, int W",
            "write_imageui(c, (int2)(x, y), 255 - read_imageui(a, (int2)(x, y)));",
        ),
    ] {
        sandbox.write("a.cl", kernel(arguments, PLACE, write));
        let mut inverted = expected();
        image::imageops::invert(&mut inverted);
        assert_eq!(sandbox.render("a.cl --input in.png --start 1"), inverted, "{arguments}");
    }
}

#[test]
fn each_launch_and_order_gives_the_same_picture() {
    let sandbox = Sandbox::new();
    let colour = "(uchar4)(x * 20, y * 30, 77, 0)";
    for (arguments, body) in [
        ("", "int x = get_global_id(0), y = get_global_id(1); out[x * get_global_size(1) + y] = COLOUR;"),
        (", int n", "int y = get_global_id(0), x = 0; while (x < n) { put(y * n + x, COLOUR, out); x++; }"),
        (", int a, int b", "int x = get_global_id(0); for (int y = 0; y < b; y++) AT(x + y * a) = COLOUR;"),
        (
            ", int step, int a, int b",
            "int x = get_global_id(0), y = get_global_id(1); if (x < b && y < a) AT(y * step + x) = COLOUR;",
        ),
    ] {
        let prelude = "#define AT(i) out[i]\nvoid put(int at, uchar4 v, global uchar4 *to) { to[at] = v; }";
        let code = format!("{prelude}\nkernel void k(global uchar4 *out{arguments}) {{ {body} }}");
        sandbox.write("a.cl", code.replace("COLOUR", colour));
        assert_eq!(sandbox.render("a.cl --size 7x5"), expected(), "{body}");
    }
}

const MIRROR: &str = "// Mirrors each tile.\r
kernel void k(global const uchar *src, global uchar *dst, constant float *gain, int taps, int pitch) {\r
    local float tile[4][4];\r
    int lx = get_local_id(0), ly = get_local_id(1), at = get_global_id(1) * pitch + get_global_id(0);\r
    tile[ly][lx] = 0.5f;\r
    for (int i = 0; i < taps; i++) tile[ly][lx] += gain[i] * src[at];\r
    barrier(CLK_LOCAL_MEM_FENCE);\r
    dst[at] = tile[ly][3 - lx];\r
}\r\n";

#[test]
fn written_guesses_give_the_same_picture_and_no_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("work/a.cl", MIRROR);
    image::GrayImage::from_fn(8, 4, |x, y| [(30 * x + y) as u8].into()).save(sandbox.path("in put.png")).unwrap();
    let options = "work/a.cl --input 'in put.png' --set taps=2";
    let guessed = sandbox.render(options);
    assert!(guessed.enumerate_pixels().all(|(x, y, pixel)| u32::from(pixel[0]) == 30 * (x ^ 3) + y));
    assert!(sandbox.ok(&format!("check {options}")).out.contains("\n#pragma pixcl pass k local=4x4  "));

    sandbox.ok(&format!("check {options} --write"));
    let written = String::from_utf8(sandbox.read("work/a.cl")).unwrap();
    assert!(written.contains("\r\n#pragma pixcl input \"../in put.png\"\r\n"), "{written}");
    let lines = written.split_inclusive('\n');
    assert_eq!(lines.filter(|line| !line.starts_with("#pragma")).collect::<String>(), MIRROR);
    assert_eq!(sandbox.render("work/a.cl"), guessed);
    let checked = sandbox.ok("check work/a.cl");
    assert!(checked.err.is_empty() && !checked.out.contains("guesses"), "{}{}", checked.out, checked.err);
    sandbox.fails("check plasma --write", 2, "`pixcl new` makes a copy");
}

#[test]
fn a_frame_that_contradicts_a_guess_names_it() {
    let sandbox = Sandbox::new();
    for (arguments, write, message) in [
        (
            "global float *u, global float *v, int W",
            "u[i] = 1; v[i] = x / 9.0f;",
            "the guess `bind u screen` may be wrong: all of `u` is one colour or nearly; try `#pragma pixcl bind v screen`",
        ),
        ("global float *out, int W", "out[i] = x;", "holds 0 to 7: try `#pragma pixcl buffer out range=0..7`"),
        (
            "global uchar4 *out, int W",
            "if (y % 4 == 0) out[i] = x * 30;",
            "the guess `bind W width` may be wrong: 75% of `out` was not written",
        ),
        ("write_only image2d_t out, int W", "write_imageui(out, (int2)(x, y), 1);", "all of `out` is one colour"),
    ] {
        sandbox.write("a.cl", kernel(arguments, PLACE, write));
        let warned = sandbox.ok("render a.cl --size 8x8 -o a.png").err;
        assert!(warned.contains(message), "{warned}");
    }
    assert_eq!(sandbox.colour("a.cl --pragma 'image out range=0..5'"), [51; 3]);

    // Black that was written is no sign of anything.
    sandbox.write("a.cl", kernel("global uchar4 *out, int W", PLACE, "out[i] = y ? 0 : 255;"));
    assert!(!sandbox.ok("check a.cl --size 8x8").err.contains("may be wrong"));
    sandbox.write("a.cl", kernel("global uchar *out, int W", PLACE, "out[i ^ 1 << 18] = 9;"));
    let overrun =
        "the guess `buffer out layout=gray` may be wrong: pass `k` (512x512 items, with no `local=`) wrote out";
    sandbox.fails("render a.cl -o a.png", 1, overrun);
}

#[test]
fn corrections_for_lenient_compilers_add_up() {
    let sandbox =
        Sandbox::with("kernel void k(global float4 *out, size_t n) { out[get_global_id(0)] = (float4)(n) * 0.2; }");
    assert_eq!(sandbox.colour("a.cl --set n=2"), [102; 3]);
    let warned = sandbox.ok("check a.cl").err;
    assert!(warned.contains("read as ulong") && warned.contains("read as a float"), "{warned}");
}
