//! What is guessed for each use of an argument, as tables that need no device.

use crate::{
    Sketch,
    sketch::plan::{
        Values,
        tests::{XY, plan_of, source},
    },
};

const LINE: &str = "int i = get_global_id(0);";

/// The guesses for a sketch, less the one for a lone `out`. Pasted into it, they must leave nothing to guess.
#[track_caller]
fn guesses(pragmas: &str, code: &str) -> String {
    let plan = |text: String| plan_of(&Sketch::source(text)).unwrap_or_else(|error| panic!("{error}"));
    let guessed = plan(source(pragmas, code));
    let settled = plan(guessed.guessed_lines().join("\n") + "\n" + &source(pragmas, code));
    assert_eq!((settled.warnings(), settled.guessed_lines()), (vec![], vec![]), "{code}");
    assert!(guessed.describe(&Values::new()).starts_with(&settled.describe(&Values::new())), "{code}");
    let mut all: Vec<_> = guessed.guesses.iter().map(|guess| guess.pragma.as_str()).collect();
    all.retain(|pragma| *pragma != "bind out screen");
    all.join("; ")
}

fn kernel(arguments: &str, ids: &str, body: &str) -> String {
    format!("kernel void k({arguments}) {{ {ids} {body} }}")
}

#[test]
fn a_number_gets_what_its_use_calls_for() {
    for (arguments, body, expected) in [
        ("int a, int b", "if (x < a && y < b) out[y * a + x] = 1;", "bind a width; bind b height"),
        ("int rows", "out[mad24(y, rows, x)] = 1;", "bind rows width"),
        ("int2 s", "if (y >= s.y) return; out[y * s.x + x] = 1;", "bind s resolution"),
        ("global int *a", "out[y * *a + x] = 1;", "bind a width"),
        ("int a, int b", "out[AT] = (float)x / a + (float)y / b;", "bind a width; bind b height"),
        ("int size", "for (int j = -size; j <= size; j++) out[AT] += j;", "buffer out keep; param size 1"),
        ("int a", "int n = 0; while (n < a && f(n)) n++; out[AT] = n;", "param a 256"),
        ("int a", "float v = 0; for (int n = 0; n < a; n++) v += f(n); out[AT] = v;", "param a 4"),
        ("int a", "float n = 0; while (n < a && f(n)) n = n + 1; out[AT] = n;", "param a 256"),
        ("float a, float b", "out[AT] = f(a + x * b);", "param a -2.0; param b 0.0078125"),
        ("float a, float b", "out[AT] = f(a - y * b);", "param a 2.0; param b 0.0078125"),
        ("float a, float b", "out[AT] = f(a + x * (b - a) / width);", "param a -2.0; param b 2.0"),
        ("float h, int t", "out[AT] = f(h, t);", "param h 1.0; param t 1"),
        (
            "uint imgHeight, float elapsedTime",
            "out[AT] = f(imgHeight, elapsedTime);",
            "bind imgHeight height; bind elapsedTime time",
        ),
        (
            "int iteration",
            "for (int n = 0; n < iteration; n++) out[AT] = n;",
            "bind iteration iteration_count; param iteration_count 256",
        ),
    ] {
        let code =
            kernel(&format!("global float4 *out, int width, {arguments}"), XY, &body.replace("AT", "y * width + x"));
        assert_eq!(guesses("", &code), expected, "{body}");
    }
}

#[test]
fn a_launch_follows_from_the_index_that_is_written() {
    for (ids, body, expected) in [
        (LINE, "if (i < a) out[i] = 1;", "pass k items=pixels; bind a width*height"),
        (LINE, "out[i] = f(i % a, i / a);", "pass k items=pixels; bind a width"),
        (LINE, "for (int j = 0; j < a; j++) out[i * a + j] = 1;", "pass k items=rows; bind a width"),
        (LINE, "for (int j = 0; j < a; j++) out[j * width + i] = 1;", "pass k items=columns; bind a height"),
        (
            "int r = get_global_id(0), c = get_global_id(1);",
            "out[r * a + c] = 1;",
            "pass k items=transposed; bind a width",
        ),
        (XY, "local int t[100]; t[f(get_local_id(0))] = 1; out[y * a + x] = 1;", "pass k local=8x8; bind a width"),
        (XY, "out[x * a + y] = 1;", "bind a height; buffer out order=columns"),
        (XY, "if (y < 200) out[y * 320 + x] = a;", "size 320x200; param a 1"),
        (
            XY,
            "local float t[10][18]; t[get_local_id(1)][get_local_id(0)] = 1; out[y * a + x] = 1;",
            "pass k local=16x8; bind a width",
        ),
    ] {
        assert_eq!(guesses("", &kernel("global float4 *out, int width, int a", ids, body)), expected, "{body}");
    }
}

#[test]
fn a_layout_follows_from_the_stride_and_the_values() {
    for (element, body, expected) in [
        ("uchar", "out[i] = f(x);", "layout=gray"),
        ("uchar", "for (int c = 0; c < 3; c++) out[i * 3 + c] = f(x);", "layout=rgb"),
        ("uchar", "vstore4(f(x), i, out);", "layout=rgba"),
        ("int", "out[4 * i + 1] = f(x);", "layout=rgba stride=4"),
        ("uint", "int r = f(x), b = f(y); out[i] = r << 16 | b;", "layout=bgra"),
        ("uint", "int r = f(x), b = f(y); out[i] = b << 16 | r;", "layout=rgba"),
        ("int", "out[i] = f(x) == 3 ? 1 : 0;", "layout=gray range=0..1"),
        ("float", "out[i] = clamp(f(x), 0.0f, 255.0f);", "layout=gray range=0..255"),
    ] {
        let code = kernel(&format!("global {element} *out, int width"), XY, &format!("int i = y * width + x; {body}"));
        assert_eq!(guesses("", &code), format!("buffer out {expected}"), "{body}");
    }
    let code = kernel("global uchar *out, int pitch", XY, "out[y * pitch + 3 * x] = 1 + f(x);");
    assert_eq!(guesses("", &code), "bind pitch width*3; buffer out layout=rgb");
}

#[test]
fn what_is_only_read_gets_the_sample_or_weights() {
    let blur = "float4 v = 0; for (int j = 0; j < n; j++) for (int i = 0; i < n; i++)
        v += t[j * n + i] * a[(y + j) * width + x + i]; out[y * width + x] = v;";
    let code = kernel("global float4 *a, global float4 *out, global float *t, int n, int width", XY, blur);
    assert_eq!(guesses("", &code), "input a=<sample.png>; param n 3; buffer t count=1024 fill=0.11111111");
    assert_eq!(guesses("param n 5", &code), "input a=<sample.png>; buffer t count=1024 fill=0.04");

    for (place, expected) in [("(x, y)", ""), ("(x / (float)width, y / (float)width)", "sampler s normalized")] {
        let body = format!("write_imagef(out, (int2)(x, y), read_imagef(a, s, (float2){place}) * x / width);");
        let code = kernel("read_only image2d_t a, write_only image2d_t out, sampler_t s, int width", XY, &body);
        assert_eq!(guesses("input <sample.png>", &code), expected);
    }
}

#[test]
fn these_set_off_no_guess() {
    for (pragmas, arguments, ids, body) in [
        (
            "",
            "global float4 *screen, int width",
            "int row = get_global_id(0), col = get_global_id(1);",
            "screen[row * width + col] = 1;",
        ),
        ("", "global float4 *screen", LINE, "for (int j = 0; j < 512; j++) screen[i * 512 + j] = 255.0f;"),
        ("", "global float4 *screen", XY, "screen[y * 320 + x] = 1;"),
        ("", "write_only image2d_t screen, float iTime, float3 iResolution, local int *l, sampler_t s", XY, ""),
        ("buffer t values=1,2", "write_only image2d_t screen, constant float *t", XY, "f(t[x & 1]);"),
        (
            "",
            "write_only image2d_t out, int width, float time",
            XY,
            "if (x < 100) write_imagef(out, (int2)(x, y), time);",
        ),
        ("", "global uchar4 *out, int width, int height", XY, "if (y < height) out[y * width + x] = 1;"),
    ] {
        let code = "#define WIDTH 64\n".to_owned() + &kernel(arguments, ids, body);
        assert_eq!(guesses(pragmas, &code), "", "{arguments}: {body}");
    }
}

#[test]
fn a_sketch_that_names_screen_gets_parameters_whatever_their_names() {
    let code = kernel("global float4 *screen, int w, int cols, float t", XY, "screen[y * w + x] = f(cols, t);");
    assert_eq!(guesses("size 20x10", &code), "param w 20; param cols 1; param t 1.0");
}

#[test]
fn a_choice_among_several_is_a_guess() {
    let both = "global float4 *state, global float4 *result, int width";
    let code = kernel(both, XY, "state[y * width + x] = 1; result[y * width + x] = 2;");
    assert_eq!(guesses("", &code), "bind result screen");
    assert_eq!(guesses("", &(code.replace(" k(", " first(") + &code)), "pass first; bind result screen");
    let code = kernel("image2d_t mask, image2d_t src, write_only image2d_t out", XY, "");
    assert_eq!(guesses("input <sample.png>", &code), "input src=\"<sample.png>\"; input mask=<sample.png>");
}
