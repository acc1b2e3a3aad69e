//! The shared texture in your own glutin program, with your own `ocl` kernel and queue.
//! A number on the command line closes the window after that many frames.

mod common;

use pixcl::{Interop, Size, ocl};

fn main() -> common::Result<()> {
    let frames = std::env::args().nth(1).map_or(Ok(u32::MAX), |text| text.parse())?;
    let size = Size::new(640, 360);
    let mut window = common::Window::open(size)?;

    let interop = Interop::new(window.context.clone())?;
    let queue = ocl::Queue::new(interop.context(), interop.device(), None)?;
    let kernel = common::kernel(&queue, size)?;
    let mut texture = interop.texture(size)?;

    for number in 0..frames {
        let image = texture.acquire(&queue)?;
        image.bind(&kernel, 0)?;
        kernel.set_arg(1, number)?;
        // SAFETY: the kernel writes only its own pixel.
        unsafe { kernel.enq()? };
        image.release()?;

        let frame = texture.present()?;
        window.draw(frame.texture(), size);
        if !window.show()? {
            break;
        }
    }
    let corner = texture.present()?.pixels()?.get(0, 0);
    println!("the last frame came over {}, and its first pixel is {corner:?}", texture.route());
    Ok(())
}
