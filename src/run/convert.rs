//! The last step of a frame that isn't written in place: conversion to RGBA8, and the palette.

use std::{cell::OnceCell, rc::Rc};

use strum::VariantArray;

use super::{groups, memory::Allocation};
use crate::{
    Result, Size,
    cl::{Arg, Buffer, Context, Image, Kernel, Program},
    pixels::Channel,
    sketch::{
        Layout, Order, gallery,
        number::Scalar,
        plan::{Plan, Resource, Shape},
        source::PADDING,
    },
};

struct Kernels {
    prepare_palette: Kernel,
    from_buffer: Kernel,
    from_floats: Kernel,
    from_unsigned: Kernel,
    from_signed: Kernel,
}

impl Kernels {
    fn build(context: &Context) -> Result<Self> {
        let define =
            |&scalar: &Scalar| format!("#define SCALAR_{} {}\n", scalar.to_string().to_uppercase(), scalar as u32);
        let scalars: String = Scalar::VARIANTS.iter().map(define).collect();
        let program = Program::own(
            context,
            &[PADDING, gallery::HEADER, &scalars, include_str!("../../kernels/host/convert.cl")].concat(),
        )?;
        Ok(Self {
            prepare_palette: program.kernel("prepare_palette")?,
            from_buffer: program.kernel("from_buffer")?,
            from_floats: program.kernel("from_floats")?,
            from_unsigned: program.kernel("from_unsigned")?,
            from_signed: program.kernel("from_signed")?,
        })
    }
}

/// All that a converter depends on.
#[derive(PartialEq)]
struct Recipe {
    colours: Vec<[u8; 4]>,
    dither: u32,
    strength: f32,
    alpha: bool,
    /// The number of banks of 4 MiB for remembered matches.
    banks: u32,
}

pub struct Converter {
    /// They are built when first needed, and kept from one revision to the next.
    kernels: Rc<OnceCell<Kernels>>,
    recipe: Recipe,
    /// The colours as `float4`, then the same in OKLab.
    pub palette: Buffer,
    /// Remembered matches, which make the cost of a pixel the same for any size of palette.
    matches: Buffer,
    context: Context,
}

impl Converter {
    pub fn new(
        context: &Context,
        queue: &ocl::Queue,
        plan: &Plan,
        canvas: Size,
        earlier: Option<&Rc<Self>>,
    ) -> Result<Rc<Self>> {
        let recipe = Recipe {
            colours: plan.palette.as_ref().map(|palette| palette.colours.clone()).unwrap_or_default(),
            dither: if plan.mapping.strength() == 0.0 { 1 } else { plan.mapping.dither() },
            strength: plan.mapping.strength() as f32,
            alpha: plan.alpha,
            // With 16 banks, no two colours share an entry. Those that do are searched for again and again, which only
            // a large canvas feels.
            banks: if canvas.area() > Plan::DEFAULT_SIZE.area() { 16 } else { 1 },
        };
        if let Some(same) = earlier.filter(|earlier| earlier.recipe == recipe) {
            return Ok(same.clone());
        }
        let count = recipe.colours.len();
        let converter = Self {
            kernels: earlier.map(|earlier| earlier.kernels.clone()).unwrap_or_default(),
            palette: Buffer::new(context, 32 * count.max(1))?,
            matches: Buffer::new(context, if count == 0 { 4 } else { (recipe.banks as usize) << 22 })?,
            recipe,
            context: context.clone(),
        };
        if count > 0 {
            converter.prepare_palette(queue)?;
        }
        Ok(Rc::new(converter))
    }

    fn kernels(&self) -> Result<&Kernels> {
        if let Some(kernels) = self.kernels.get() {
            return Ok(kernels);
        }
        let built = Kernels::build(&self.context)?;
        Ok(self.kernels.get_or_init(|| built))
    }

    fn prepare_palette(&self, queue: &ocl::Queue) -> Result<()> {
        let colours = &self.recipe.colours;
        let floats: Vec<_> = colours.as_flattened().iter().map(|&byte| f32::from(byte) / 255.0).collect();
        self.palette.write(queue, bytemuck::cast_slice(&floats))?;
        self.matches.clear(queue, self.matches.bytes)?;
        let count = colours.len() as u32;
        let arguments = [Arg::Mem(self.palette.mem()), Arg::Bytes(&count.to_ne_bytes())];
        self.launch(queue, &self.kernels()?.prepare_palette, Size::new(count, 1), &arguments)
    }

    fn launch(&self, queue: &ocl::Queue, kernel: &Kernel, size: Size, arguments: &[Arg]) -> Result<()> {
        let items = [size.width as usize, size.height as usize];
        kernel.set_all(arguments)?;
        kernel.launch(queue, items, Some(groups::choose(&self.context, kernel, items)?))
    }

    /// Draws `source`, which holds `resource`, over all of `target`. Only the screen goes through the palette.
    pub fn convert(
        &self,
        queue: &ocl::Queue,
        source: &Allocation,
        resource: &Resource,
        is_screen: bool,
        target: &Image,
    ) -> Result<()> {
        let Recipe { colours, dither, strength, alpha, banks } = &self.recipe;
        let mapping = [if is_screen { colours.len() as u32 } else { 0 }, *dither, *banks, 0];
        let (black, white) = resource.view().range;
        let range = [black as f32, white as f32, u8::from(*alpha).into(), *strength];
        let common = [
            Arg::Mem(target.mem()),
            Arg::Mem(self.palette.mem()),
            Arg::Bytes(bytemuck::cast_slice(&mapping)),
            Arg::Mem(self.matches.mem()),
            Arg::Bytes(bytemuck::cast_slice(&range)),
            Arg::Mem(source.mem()),
        ];
        let kernels = self.kernels()?;
        match &resource.shape {
            Shape::Image { format, .. } => {
                let kernel = match format.channel() {
                    Channel::Float => &kernels.from_floats,
                    Channel::Unsigned => &kernels.from_unsigned,
                    Channel::Signed => &kernels.from_signed,
                };
                self.launch(queue, kernel, target.size, &common)
            }
            Shape::Buffer { view, .. } => {
                let held = resource.shape.bytes(target.size) / (view.stride * view.scalar.bytes());
                let pixels = held.min(target.size.area());
                let shape = [view.scalar as u32, view.stride as u32, view.layout.channels() as u32, pixels as u32];
                let [across, down] = match view.order {
                    Order::Rows => [1, target.size.width],
                    Order::Columns => [target.size.height, 1],
                };
                let order = [across, down, (view.layout == Layout::Bgra).into(), 0];
                let own = [Arg::Bytes(bytemuck::cast_slice(&shape)), Arg::Bytes(bytemuck::cast_slice(&order))];
                self.launch(queue, &kernels.from_buffer, target.size, &[&common[..], &own].concat())
            }
        }
    }
}
