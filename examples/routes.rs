//! The routes side by side: the same kernel over each, with one frame in flight and with three.

mod common;

use std::time::Instant;

use pixcl::{Interop, Route, Size, glow::HasContext, ocl};

const FRAMES: u32 = 120;

fn main() -> common::Result<()> {
    let size = Size::new(640, 360);
    let mut window = common::Window::open(size)?;
    let interop = Interop::new(window.context.clone())?;
    let queue = ocl::Queue::new(interop.context(), interop.device(), None)?;
    let kernel = common::kernel(&queue, size)?;

    for route in Route::ALL {
        if let Err(reason) = interop.test(route) {
            println!("{reason}");
            continue;
        }
        for in_flight in [1, 3] {
            let mut texture = interop.texture_on(route, size, in_flight)?;
            let start = Instant::now();
            let mut submitted = 0;
            for _ in 0..FRAMES {
                while submitted < FRAMES && texture.wants_frame() {
                    let image = texture.acquire(&queue)?;
                    image.bind(&kernel, 0)?;
                    kernel.set_arg(1, submitted)?;
                    // SAFETY: the kernel writes only its own pixel.
                    unsafe { kernel.enq()? };
                    image.release()?;
                    submitted += 1;
                }
                window.draw(texture.present()?.texture(), size);
            }
            // SAFETY: the context is current.
            unsafe { window.gl.finish() };
            let time = start.elapsed() / FRAMES;
            let corner = texture.present()?.pixels()?.get(0, 0);
            println!("{route:10} {in_flight} in flight: {time:9.1?} a frame, ending on {corner:?}");
            window.show()?;
        }
    }
    Ok(())
}
