//! Looking at a sketch's first frame for signs that a guess was wrong.

use super::{Frames, Moment, Runner};
use crate::{
    Pixels, Result,
    pixels::Channel,
    sketch::{
        Picture,
        array::{Array, Extent},
        infer::review::Symptom,
        plan::{Plan, Shape},
    },
};

/// Less of a picture than this is not worth a warning. Filters often skip a border.
const NOTABLE_SHARE: f64 = 0.1;

/// What is odd about `pixels`, the frame that `frames` has just computed from `moment`.
pub fn find(frames: &Frames, moment: &Moment, pixels: &Pixels) -> Result<Option<Symptom>> {
    let runner = frames.runner();
    // A short list, or what is computed from one, is no picture and is mostly padding.
    let is_short_list =
        |index: usize| matches!(runner.array_type(index).extent, Extent::List(length) if length < runner.canvas.area());
    let is_array = |index: usize| runner.plan.resources[index].picture.as_ref().is_some_and(Picture::is_array);
    if (0..runner.plan.resources.len()).filter(|&it| it == runner.plan.screen || is_array(it)).any(is_short_list) {
        return misfit_range(runner);
    }
    if let Some(share) = unwritten_share(frames, moment, pixels)?.filter(|&share| share > NOTABLE_SHARE) {
        return Ok(Some(Symptom::Unwritten(share)));
    }
    Ok(misfit_range(runner)?.or(is_flat(pixels).then_some(Symptom::Flat)))
}

fn is_flat(pixels: &Pixels) -> bool {
    let all = pixels.rgba();
    let inner = all[all.len() * 2 / 3];
    let differs = |pixel: &&[u8; 4]| (0..3).any(|channel| pixel[channel].abs_diff(inner[channel]) > 8);
    all.iter().filter(differs).count() <= all.len() / 200
}

/// The share of the picture that no pass wrote, if that can be told. Such a pixel is black in `pixels`, and is white
/// when the same frame is computed over a white screen.
fn unwritten_share(frames: &Frames, moment: &Moment, pixels: &Pixels) -> Result<Option<f64>> {
    let plan = frames.plan();
    let screen = &plan.resources[plan.screen];
    let is_black = |pixel: &[u8; 4]| pixel[..3] == [0; 3];
    let share = |count: usize| count as f64 / pixels.rgba().len() as f64;
    let black = pixels.rgba().iter().filter(|pixel| is_black(pixel)).count();
    let can_repeat = !screen.is_read && !plan.may_speak() && plan.palette.is_none();
    if !screen.is_written_by_item || !can_repeat || share(black) <= NOTABLE_SHARE {
        return Ok(None);
    }
    let mut over_white = Plan::clone(plan);
    over_white.guesses.clear();
    over_white.resources[plan.screen].picture = Some(Picture::white());
    let again = frames.fresh_copy(over_white, moment.clone())?.read()?;
    let pairs = pixels.rgba().iter().zip(again.rgba());
    Ok(Some(share(pairs.filter(|(first, second)| is_black(first) && second[..3] == [u8::MAX; 3]).count())))
}

/// The range of the screen's values, if much of the picture is clipped or all of it is dark.
fn misfit_range(runner: &Runner) -> Result<Option<Symptom>> {
    let screen = &runner.plan.resources[runner.plan.screen];
    let is_float_image = matches!(screen.shape, Shape::Image { format, .. } if format.channel() == Channel::Float);
    if is_float_image || screen.range.is_some() {
        return Ok(None);
    }
    let Some(Array { bytes, .. }) = runner.array(runner.plan.screen)? else { return Ok(None) };
    let view = screen.view();
    let width = view.scalar.bytes();
    let channels = bytes
        .chunks_exact(view.stride * width)
        .flat_map(|pixel| pixel.chunks(width).take(view.layout.channels().min(3)));
    let values = channels.map(|channel| view.scalar.decode(channel).real()).filter(|value| value.is_finite());

    let (_, white) = view.range;
    let mut count = 0;
    let mut clipped = 0;
    let mut least = f64::INFINITY;
    let mut greatest = f64::NEG_INFINITY;
    for value in values {
        count += 1;
        clipped += usize::from(!(-0.05 * white..1.5 * white).contains(&value));
        least = least.min(value);
        greatest = greatest.max(value);
    }
    let is_misfit = clipped as f64 > NOTABLE_SHARE * f64::from(count) || greatest < white / 8.0;
    Ok((is_misfit && least < greatest).then_some(Symptom::Range(least, greatest)))
}
