//! Where the canvas sits in a window. Everything is in physical pixels from the top left.

use serde::{Deserialize, Serialize};

use crate::Size;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub size: Size,
}

/// A scale and a position that the user chose.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Zoom {
    pub scale: u32,
    /// The canvas point at the middle of the area.
    pub centre: [f64; 2],
}

/// A canvas, scaled and placed in an area at the top left of a window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    canvas: Size,
    area: Size,
    /// The whole canvas, which can reach past the area when zoomed.
    rect: Rect,
}

impl Placement {
    const MAX_ZOOM: u32 = 128;

    /// Centred at the largest whole scale that fits, or shrunk to fit, unless the user has zoomed.
    pub fn new(canvas: Size, area: Size, zoom: Option<Zoom>) -> Self {
        let sides = |size: Size| [f64::from(size.width), f64::from(size.height)];
        let inner = sides(canvas);
        let outer = sides(area);
        let fit = (outer[0] / inner[0]).min(outer[1] / inner[1]);
        let scale = zoom.map_or(if fit >= 1.0 { fit.floor() } else { fit }, |zoom| zoom.scale.into());
        let extent = inner.map(|side| (side * scale).round().max(1.0));
        let [x, y] = [0, 1].map(|axis| match (zoom, outer[axis] - extent[axis]) {
            (Some(zoom), slack) if slack < 0.0 => {
                (outer[axis] / 2.0 - zoom.centre[axis] * scale).round().clamp(slack, 0.0)
            }
            (_, slack) => (slack / 2.0).floor(),
        } as i32);
        Self { canvas, area, rect: Rect { x, y, size: Size::new(extent[0] as u32, extent[1] as u32) } }
    }

    pub fn scale(&self) -> f64 {
        f64::from(self.rect.size.width) / f64::from(self.canvas.width)
    }

    /// The part of the window that shows canvas.
    pub fn visible(&self) -> Rect {
        let Rect { x, y, size } = self.rect;
        Rect {
            x: x.max(0),
            y: y.max(0),
            size: Size::new(size.width.min(self.area.width), size.height.min(self.area.height)),
        }
    }

    /// The canvas coordinates of a point of the window.
    pub fn to_canvas(self, [x, y]: [f64; 2]) -> [f64; 2] {
        let Rect { x: left, y: top, size } = self.rect;
        [
            (x - f64::from(left)) * f64::from(self.canvas.width) / f64::from(size.width),
            (y - f64::from(top)) * f64::from(self.canvas.height) / f64::from(size.height),
        ]
    }

    /// The canvas pixel shown at a point of the window, or else the nearest, and whether the point is on the canvas.
    pub fn pixel_at(&self, point: [f64; 2]) -> ([u32; 2], bool) {
        let [x, y] = self.to_canvas(point.map(|along| along.floor() + 0.5));
        let width = self.canvas.width;
        let height = self.canvas.height;
        let inside = (0.0..width.into()).contains(&x) && (0.0..height.into()).contains(&y);
        ([(x as u32).min(width - 1), (y as u32).min(height - 1)], inside)
    }

    fn middle(&self) -> [f64; 2] {
        [self.area.width, self.area.height].map(|side| f64::from(side) / 2.0)
    }

    /// One step in or out, keeping the canvas still under `point`. `None` is the scale that fits.
    pub fn zoomed(&self, closer: bool, point: [f64; 2]) -> Option<Zoom> {
        let now = self.scale() as u32;
        let step = (now / 4).max(1);
        let scale = if closer { (now + step).min(Self::MAX_ZOOM) } else { now.saturating_sub(step) };
        let anchor = self.to_canvas(point);
        let middle = self.middle();
        let centre = [0, 1].map(|axis| anchor[axis] + (middle[axis] - point[axis]) / f64::from(scale));
        (f64::from(scale) > Self::new(self.canvas, self.area, None).scale()).then_some(Zoom { scale, centre })
    }

    /// The same scale, with the canvas dragged by `delta`.
    pub fn panned(&self, delta: [f64; 2]) -> Zoom {
        let middle = self.middle();
        Zoom { scale: self.scale() as u32, centre: self.to_canvas([middle[0] - delta[0], middle[1] - delta[1]]) }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn size() -> impl Strategy<Value = Size> {
        (1..3000u32, 1..3000u32).prop_map(|(width, height)| Size::new(width, height))
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_whole_canvas_shows_at_the_largest_whole_scale(canvas in size(), area in size()) {
            let rect = Placement::new(canvas, area, None).rect;
            prop_assert!(rect.size.fits(area));
            prop_assert_eq!(rect.x as u32, (area.width - rect.size.width) / 2);
            prop_assert_eq!(rect.y as u32, (area.height - rect.size.height) / 2);
            let scale = (area.width / canvas.width).min(area.height / canvas.height);
            if scale > 0 {
                prop_assert_eq!(rect.size, Size::new(canvas.width * scale, canvas.height * scale));
            }
        }

        #[test]
        fn the_mouse_lands_on_the_pixel_under_it(canvas in size(), scale in 1..9u32, x in 0..3000u32, y in 0..3000u32) {
            let area = Size::new(canvas.width * scale, canvas.height * scale + 7);
            let x = x % canvas.width;
            let y = y % canvas.height;
            for within in [0.0, f64::from(scale) - 0.01] {
                let point = [f64::from(x * scale) + within, f64::from(y * scale + 3) + within];
                prop_assert_eq!(Placement::new(canvas, area, None).pixel_at(point), ([x, y], true));
            }
        }
    }

    #[test]
    fn zooming_keeps_the_point_still_and_ends_at_the_fit() {
        let canvas = Size::new(100, 100);
        let area = Size::new(400, 400);
        let point = [102.0, 302.0];
        let fit = Placement::new(canvas, area, None);
        let closer = Placement::new(canvas, area, fit.zoomed(true, point));
        assert_eq!((closer.scale(), closer.pixel_at(point)), (5.0, ([25, 75], true)));
        assert_eq!(closer.zoomed(false, point), None);
        assert_eq!(Placement::new(canvas, area, Some(closer.panned([999.0, 999.0]))).pixel_at([0.0; 2]).0, [0, 0]);
    }
}
