//! The benchmark's inputs. Its kernels are plain enough for `ocl` alone to run too.

use crate::common::{Sandbox, pattern, solid};

const PLAIN: &str = "kernel void k(write_only image2d_t screen) {
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    float a = native_sin(p.x * 0.013f), b = native_sin(p.y * 0.017f + a + SALT);
    write_imagef(screen, p, (float4)(0.5f + 0.5f * a, 0.5f + 0.5f * b, 0.5f + 0.5f * a * b, 1.0f));
}\n";
const ADVANCE: &str = "kernel void advance(global float4 *state) {
    float4 s = state[get_global_id(0)];
    state[get_global_id(0)] = (float4)(s.xy + s.zw, 0.99f * s.zw - 0.01f * s.yx + 0.001f);
}\n";

/// What an interface costs by itself shows with this.
pub const EMPTY: &str = "kernel void k(write_only image2d_t screen) {}\n";

pub fn plain() -> String {
    PLAIN.replace("SALT", "0")
}

/// A number that makes a source new to every cache.
fn salt() -> String {
    format!("{}e-9f", std::time::UNIX_EPOCH.elapsed().unwrap().subsec_nanos())
}

/// [`plain`] after this many lines of functions, as no cache has seen it.
pub fn unseen(lines: usize) -> String {
    let function = |n| format!("float f{n}(float x) {{\n    // one of many\n    return x * {n}.0f + 1.0f;\n}}\n");
    (0..lines / 4).map(function).collect::<String>() + &PLAIN.replace("SALT", &salt())
}

/// The gallery sketch with this `name`, with its header in it, and with code that no cache has seen.
pub fn edited(sandbox: &Sandbox, name: &str) -> String {
    let file = format!("{name}.cl");
    if !sandbox.path(&file).exists() {
        sandbox.ok(&format!("new {file} --from {name}"));
    }
    let source = String::from_utf8(sandbox.read(&file)).unwrap();
    assert!(source.contains("write_imagef("));
    let edit = format!(
        "void write_salted(write_only image2d_t image, int2 p, float4 colour) {{ write_imagef(image, p, colour + {}); }}\n",
        salt()
    );
    edit + &source.replace("write_imagef(", "write_salted(").replace("#include <pixcl.h>", &sandbox.ok("header").out)
}

/// Particles that `advance` moves `passes * repeat` times before each picture.
#[derive(Clone, Copy)]
pub struct State {
    pub items: usize,
    pub passes: usize,
    pub repeat: usize,
}

impl State {
    pub fn source(self) -> String {
        let passes = format!("#pragma pixcl pass advance repeat={}\n", self.repeat).repeat(self.passes);
        format!("#pragma pixcl buffer state count={}\n{passes}#pragma pixcl pass k\n{ADVANCE}{}", self.items, plain())
    }
}

/// A sketch that shows an input picture, as no cache has seen it.
pub fn filter() -> String {
    solid(", read_only image2d_t photo", &format!("read_imagef(photo, (int2)(x, y)).xyz * 255 + {}", salt()))
}

pub fn write_photo(sandbox: &Sandbox, name: &str, width: u32, height: u32) {
    image::DynamicImage::from(pattern(width, height)).into_rgb8().save(sandbox.path(name)).unwrap();
}
