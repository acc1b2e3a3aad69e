//! A window from a kernel. A number on the command line closes it after that many frames.

use pixcl::{Size, Sketch, Viewer};

const SOURCE: &str = "kernel void weave(write_only image2d_t screen, uint frame) {
    int x = get_global_id(0), y = get_global_id(1);
    write_imagef(screen, (int2)(x, y), (float4)(((x + frame) ^ y) % 64 / 63.0f, 0.3f, 0.5f, 1.0f));
}";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut viewer = Viewer::new(Sketch::source(SOURCE).size(Size::new(160, 90)));
    if let Some(count) = std::env::args().nth(1) {
        viewer = viewer.frames(count.parse()?);
    }
    Ok(viewer.run()?)
}
