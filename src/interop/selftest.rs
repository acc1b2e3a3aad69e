//! Proof that a route carries pixels. Extension strings and successful calls prove nothing.

use std::{mem, time::Duration};

use super::{Handover, Interop, Route, SharedTexture};
use crate::{
    Error, Result, Size,
    cl::{Arg, Kernel, Program},
    wait,
};

/// Odd, so that a wrong row pitch shows.
const SIZE: Size = Size::new(67, 41);
/// Enough for PoCL, which finishes compiling at the first launch.
const LIMIT: Duration = Duration::from_secs(4);

/// Wrong pixels are an [`Error::Fault`].
pub fn run(interop: &Interop, route: Route, handover: Handover) -> Result<()> {
    let mut texture = interop.texture_with(route, handover, SIZE, 1)?;
    // A queue of its own, so that a route that hangs holds up no other.
    let queue = interop.cl.queue()?;
    let kernel = Program::own(&interop.cl, include_str!("../../kernels/host/selftest.cl"))?.kernel("pattern")?;
    // Three turns over two slots: the last comes back from GL to a slot that holds an older pattern.
    match (0..3).try_for_each(|turn| check(&mut texture, &queue, &kernel, turn)) {
        Err(Error::Timeout(_)) => {
            // Releasing any of them would wait for the commands that hang.
            mem::forget((texture, queue, kernel));
            Err(Error::Route(format!("its self-test did not complete within {} s", LIMIT.as_secs())))
        }
        verdict => verdict,
    }
}

fn check(texture: &mut SharedTexture, queue: &ocl::Queue, kernel: &Kernel, turn: u32) -> Result<()> {
    let frame = texture.acquire(queue)?;
    // The last row is left to the clear that every frame starts with.
    frame.target().clear(queue)?;
    kernel.run(
        queue,
        Size::new(SIZE.width, SIZE.height - 1),
        &[Arg::Mem(frame.image()), Arg::Bytes(&turn.to_ne_bytes())],
    )?;
    frame.release()?;
    // The first turn shows that frames complete. The others rely on the route's own synchronisation alone.
    if turn == 0 && !wait::until(LIMIT, || texture.is_ready())? {
        return Err(Error::Timeout(LIMIT));
    }
    let pixels = texture.present()?.pixels()?;
    let expected = (0..SIZE.height - 1).flat_map(|y| {
        (0..SIZE.width).map(move |x| [3 * x + 37 * turn, 5 * y + 59 * turn, x * y + 83 * turn, x + y + 101 * turn])
    });
    match expected
        .chain(std::iter::repeat([0; 4]))
        .zip(pixels.rgba())
        .filter(|(want, got)| want.map(|channel| channel as u8) != **got)
        .count()
    {
        0 => Ok(()),
        wrong => {
            Err(Error::Fault(format!("every call succeeds, but {wrong} of {} test pixels arrive wrong", SIZE.area())))
        }
    }
}
