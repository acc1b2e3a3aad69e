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
fn what_cannot_be_known_is_said_with_its_flag() {
    let sandbox = Sandbox::with(kernel(
        "global float *u, global float *v, int W, float gain",
        PLACE,
        "u[i] = 1000 * gain; v[i] = 2 * x;",
    ));
    sandbox.fails("check a.cl", 1, "writes `u` and `v`: say which is the picture with --pragma 'bind NAME screen'");
    let warned = sandbox.ok("render a.cl -o a.png --size 7x5 --pragma 'bind u screen'").err;
    assert!(
        warned.contains("`gain` has no default") && warned.contains("is taken to hold gray pixels, from 0 to 1"),
        "{warned}"
    );
    let picture =
        sandbox.render("a.cl --size 7x5 --pragma 'bind v screen' --pragma 'buffer v layout=gray range=0..255'");
    assert_eq!(picture.get_pixel(6, 0).0, [12, 12, 12, 255]);

    sandbox.write("a.cl", kernel("write_only image2d_t out, int W", PLACE, "write_imageui(out, (int2)(x, y), 1);"));
    assert_eq!(sandbox.colour("a.cl --pragma 'image out range=0..5'"), [51; 3]);
    assert!(sandbox.ok("render a.cl -o a.png").err.contains("all of `out` is one colour"));
    sandbox.write("a.cl", kernel("global uchar *out, int W", PLACE, "out[i + i + i] = 9;"));
    sandbox.fails("render a.cl -o a.png", 1, "wrote out of bounds, past the 262144 x uchar of `out`");
}

#[test]
fn corrections_for_lenient_compilers_add_up() {
    let sandbox =
        Sandbox::with("kernel void k(global float4 *out, size_t n) { out[get_global_id(0)] = (float4)(n) * 0.2; }");
    assert_eq!(sandbox.colour("a.cl --set n=2"), [102; 3]);
    let warned = sandbox.ok("check a.cl").err;
    assert!(warned.contains("read as ulong") && warned.contains("read as a float"), "{warned}");
}
