//! Proof that a route carries pixels. Extension strings and successful calls prove nothing.

use std::{mem, time::Duration};

use super::{Handover, Interop, Route, SharedTexture};
use crate::{
    Error, Result, RouteError, Size,
    cl::{Arg, Kernel, Program},
    wait,
};

/// Its sides are odd, so that a wrong row pitch shows.
const SIZE: Size = Size::new(67, 41);
/// This is enough for PoCL, which finishes compiling at the first launch.
const LIMIT: Duration = Duration::from_secs(4);

pub fn run(interop: &Interop, route: Route, handover: Handover) -> Result<()> {
    let mut texture = interop.texture_with(route, handover, SIZE, 1)?;
    // With a queue of its own, a route that hangs holds up no other.
    let queue = interop.cl.queue()?;
    let kernel = Program::own(&interop.cl, include_str!("../../kernels/host/selftest.cl"))?.kernel("pattern")?;
    // There are two slots, so the third turn comes back from GL to one that holds an older pattern.
    for turn in 0..3 {
        let verdict = check(&mut texture, &queue, &kernel, turn);
        if let Err(Error::Route(RouteError::Hangs(_))) = verdict {
            // Releasing any of them would wait for the commands that hang.
            mem::forget((texture, queue, kernel));
            return verdict;
        }
        verdict?;
    }
    Ok(())
}

fn check(texture: &mut SharedTexture, queue: &ocl::Queue, kernel: &Kernel, turn: u32) -> Result<()> {
    let mut acquired = texture.acquire(queue)?;
    let (target, _) = acquired.target_and_marks();
    // The last row is left to the clear that every frame starts with.
    target.clear(queue)?;
    let written = Size::new(SIZE.width, SIZE.height - 1);
    kernel.run(queue, written, &[Arg::Mem(target.mem()), Arg::Bytes(&turn.to_ne_bytes())])?;
    acquired.release()?;
    // The first turn shows that frames complete. The others rely on the route's own synchronisation alone.
    if turn == 0 && !wait::until(LIMIT, || texture.is_ready())? {
        return Err(RouteError::Hangs(LIMIT).into());
    }
    let pixels = texture.present()?.pixels()?;
    let is_wrong = |&(index, pixel): &(u32, &[u8; 4])| *pixel != expected(index % SIZE.width, index / SIZE.width, turn);
    match (0..).zip(pixels.rgba()).filter(is_wrong).count() {
        0 => Ok(()),
        wrong => Err(RouteError::WrongPixels { wrong, total: SIZE.area() }.into()),
    }
}

fn expected(x: u32, y: u32, turn: u32) -> [u8; 4] {
    if y == SIZE.height - 1 {
        return [0; 4];
    }
    [3 * x + 37 * turn, 5 * y + 59 * turn, x * y + 83 * turn, x + y + 101 * turn].map(|channel| channel as u8)
}
