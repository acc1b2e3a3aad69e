//! The last step of a frame that isn't written in place: conversion to RGBA8, and the palette.

use std::{cell::OnceCell, rc::Rc};

use super::{Arg, Buffer, Context, Image, Kernel, Program, store::Memory};
use crate::{
    Result, Size,
    sketch::{
        Order, gallery,
        plan::{Plan, Resource, Shape},
    },
};

/// The kernels of `show.cl`, built when first needed and kept from one revision to the next.
#[derive(Default)]
pub struct ShowKernels(OnceCell<[Kernel; 5]>);

impl ShowKernels {
    const NAMES: [&str; 5] = ["prepare_palette", "show_buffer", "show_imagef", "show_imageui", "show_imagei"];

    fn get(&self, context: &Context, name: &str) -> Result<&Kernel> {
        if self.0.get().is_none() {
            let program =
                Program::own(context, &[gallery::HEADER, include_str!("../../kernels/host/show.cl")].concat())?;
            let [a, b, c, d, e] = Self::NAMES.map(|name| program.kernel(name));
            let _ = self.0.set([a?, b?, c?, d?, e?]);
        }
        let kernels = self.0.get().into_iter().flatten().zip(Self::NAMES);
        Ok(kernels.into_iter().find(|&(_, known)| known == name).expect("the name is one of NAMES").0)
    }
}

pub struct Show {
    kernels: Rc<ShowKernels>,
    colours: Vec<[u8; 4]>,
    dither: u32,
    alpha: bool,
    /// The colours as `float4`, then the same in OKLab.
    pub palette: Buffer,
    /// Remembered matches, which make the cost of a pixel the same for any size of palette.
    matches: Buffer,
    banks: u32,
}

impl Show {
    pub fn new(
        context: &Context,
        queue: &ocl::Queue,
        plan: &Plan,
        canvas: Size,
        earlier: Option<&Rc<Self>>,
    ) -> Result<Rc<Self>> {
        let colours = plan.palette.as_ref().map(|palette| palette.colours.clone()).unwrap_or_default();
        // With 16 banks of 4 MiB, no two colours share an entry. Those that do are searched for again and again, which
        // only a large canvas feels.
        let banks = if canvas.area() > Plan::DEFAULT_SIZE.area() { 16 } else { 1 };
        if let Some(same) = earlier.filter(|earlier| {
            earlier.colours == colours
                && (earlier.dither, earlier.alpha, earlier.banks) == (plan.dither, plan.alpha, banks)
        }) {
            return Ok(same.clone());
        }
        let kernels = earlier.map(|earlier| earlier.kernels.clone()).unwrap_or_default();
        let palette = Buffer::new(context, 32 * colours.len().max(1))?;
        let matches = Buffer::new(context, if colours.is_empty() { 4 } else { (banks as usize) << 22 })?;
        if !colours.is_empty() {
            let floats: Vec<_> = colours.as_flattened().iter().map(|&byte| f32::from(byte) / 255.0).collect();
            palette.write(queue, bytemuck::cast_slice(&floats))?;
            matches.clear(queue, matches.bytes)?;
            let count = colours.len() as u32;
            let args = [Arg::Mem(palette.mem()), Arg::Bytes(&count.to_ne_bytes())];
            kernels.get(context, "prepare_palette")?.run(queue, Size::new(count, 1), &args)?;
        }
        Ok(Rc::new(Self { kernels, colours, dither: plan.dither, alpha: plan.alpha, palette, matches, banks }))
    }

    /// Draws `memory`, which holds `resource`, over all of `target`.
    pub fn draw(
        &self,
        context: &Context,
        queue: &ocl::Queue,
        (memory, resource): (&Memory, &Resource),
        mapped: bool,
        target: &Image,
    ) -> Result<()> {
        let mapping = [if mapped { self.colours.len() as u32 } else { 0 }, self.dither, self.banks, 0];
        let (palette, matches) = (Arg::Mem(self.palette.mem()), Arg::Mem(self.matches.mem()));
        let (shape, (black, white)) = (&resource.shape, resource.view().range);
        let range = [black as f32, white as f32, u8::from(self.alpha).into(), 0.0];
        let common = [
            Arg::Mem(target.mem()),
            palette,
            Arg::Bytes(bytemuck::cast_slice(&mapping)),
            matches,
            Arg::Bytes(bytemuck::cast_slice(&range)),
            Arg::Mem(memory.mem()),
        ];
        match shape {
            Shape::Image { format, .. } => self
                .kernels
                .get(context, &format!("show_image{}", format.call_suffix()))?
                .run(queue, target.size, &common),
            Shape::Buffer { view, .. } => {
                let pixels = (shape.bytes(target.size) / (view.stride * view.scalar.bytes())).min(target.size.area());
                let numbers = [view.scalar as u32, view.stride as u32, view.layout as u32, pixels as u32];
                let steps = match view.order {
                    Order::Rows => [1, target.size.width],
                    Order::Columns => [target.size.height, 1],
                };
                let own = [Arg::Bytes(bytemuck::cast_slice(&numbers)), Arg::Bytes(bytemuck::cast_slice(&steps))];
                self.kernels.get(context, "show_buffer")?.run(queue, target.size, &[&common[..], &own].concat())
            }
        }
    }
}
