//! The last step of a frame that isn't written in place: conversion to RGBA8, and the palette.

use std::{
    cell::{OnceCell, RefCell},
    rc::Rc,
};

use strum::VariantArray;

use super::{groups, memory::Allocation};
use crate::{
    Result, Size,
    cl::{Arg, Buffer, Context, Image, Kernel, Program},
    pixels::{Channel, Format},
    sketch::{
        Layout, Order,
        array::{ArrayType, Extent},
        gallery,
        number::Scalar,
        plan::{Plan, Resource, Shape, View},
        source::PADDING,
    },
};

/// How a resource becomes pixels.
#[derive(Clone, Copy)]
pub enum Look {
    /// As the sketch's picture, through the palette.
    Picture,
    /// As its values, which are black and white at the ends of this range. NaN and infinity have loud colours.
    Values(Option<(f64, f64)>),
    /// As it is, with its alpha.
    Copy,
}

struct Kernels {
    prepare_palette: Kernel,
    from_buffer: Kernel,
    from_floats: Kernel,
    from_unsigned: Kernel,
    from_signed: Kernel,
    in_place: Kernel,
}

impl Kernels {
    fn build(context: &Context) -> Result<Self> {
        let define =
            |&scalar: &Scalar| format!("#define SCALAR_{} {}\n", scalar.to_string().to_uppercase(), scalar as u32);
        let mut scalars: String = Scalar::VARIANTS.iter().map(define).collect();
        // Apple's GPUs define `cl_khr_fp64` and have no doubles, so the compiler can't be asked.
        scalars += &format!("#define HAS_DOUBLE {}\n", u8::from(context.device.has("cl_khr_fp64")));
        let program = Program::own(
            context,
            &[PADDING, gallery::HEADER, &scalars, include_str!("../../kernels/host/convert.cl")].concat(),
        )?;
        Ok(Self {
            prepare_palette: program.kernel("prepare_palette")?,
            from_buffer: program.kernel("from_buffer")?,
            from_floats: program.kernel("from_floats")?,
            from_unsigned: program.kernel("from_unsigned")?,
            in_place: program.kernel("in_place")?,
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
    /// The picture's bytes, once [`Self::map_as_bytes`] has needed them.
    scratch: RefCell<Option<Buffer>>,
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
            scratch: RefCell::default(),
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
        self.matches.fill(queue, 0, 0..self.matches.bytes)?;
        let count = colours.len() as u32;
        let arguments = [Arg::Mem(self.palette.mem()), Arg::Bytes(&count.to_ne_bytes())];
        self.launch(queue, &self.kernels()?.prepare_palette, Size::new(count, 1), &arguments)
    }

    fn launch(&self, queue: &ocl::Queue, kernel: &Kernel, size: Size, arguments: &[Arg]) -> Result<()> {
        let items = [size.width as usize, size.height as usize];
        kernel.set_all(arguments)?;
        kernel.launch(queue, items, Some(groups::choose(&self.context, kernel, items)?))
    }

    /// Maps to the palette by way of a buffer. PoCL copies a whole image much faster than a kernel can read and write it.
    fn map_as_bytes(&self, queue: &ocl::Queue, source: &Image, arguments: &[Arg], target: &Image) -> Result<()> {
        let length = 4 * target.size.area();
        let fitting = self.scratch.take().filter(|buffer| buffer.bytes == length);
        let buffer = fitting.map_or_else(|| Buffer::new(&self.context, length), Ok)?;
        buffer.copy_from_image(queue, source)?;
        self.launch(queue, &self.kernels()?.in_place, target.size, &[arguments, &[Arg::Mem(buffer.mem())]].concat())?;
        buffer.copy_to_image(queue, target)?;
        self.scratch.replace(Some(buffer));
        Ok(())
    }

    /// Draws `source`, which holds `resource`, over all of `target`. A buffer is laid out for the `canvas`.
    pub fn convert(
        &self,
        queue: &ocl::Queue,
        source: &Allocation,
        resource: &Resource,
        look: Look,
        canvas: Size,
        target: &Image,
    ) -> Result<()> {
        let Recipe { colours, dither, strength, alpha, banks } = &self.recipe;
        let (colour_count, (black, white), keeps_alpha) = match look {
            Look::Picture => (colours.len() as u32, resource.view().range, *alpha),
            Look::Values(range) => (0, range.unwrap_or(resource.view().range), false),
            Look::Copy => (0, (0.0, 1.0), true),
        };
        let mapping = [colour_count, *dither, *banks, matches!(look, Look::Values(_)).into()];
        let range = [black as f32, white as f32, u8::from(keeps_alpha).into(), *strength];
        let common = [
            Arg::Mem(target.mem()),
            Arg::Mem(self.palette.mem()),
            Arg::Bytes(bytemuck::cast_slice(&mapping)),
            Arg::Mem(self.matches.mem()),
            Arg::Bytes(bytemuck::cast_slice(&range)),
            Arg::Mem(source.mem()),
        ];
        let kernels = self.kernels()?;
        if let Allocation::Image(image) = source
            && (colour_count > 0 && resource.range.is_none())
            && (image.format, image.size) == (Format::Rgba8, target.size)
            && self.context.device.is_pocl()
        {
            return self.map_as_bytes(queue, image, &common[..common.len() - 1], target);
        }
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
                let layout = match look {
                    Look::Values(_) => lay_out_values(&resource.array_type(canvas), target.size),
                    _ => lay_out_picture(view, resource.shape.bytes(canvas), target.size),
                };
                let own = layout.each_ref().map(|numbers| Arg::Bytes(bytemuck::cast_slice(numbers)));
                self.launch(queue, &kernels.from_buffer, target.size, &[&common[..], &own].concat())
            }
        }
    }
}

/// The pixels from one column to the next, and those from one row to the next.
fn steps(order: Order, size: Size) -> [u32; 2] {
    match order {
        Order::Rows => [1, size.width],
        Order::Columns => [size.height, 1],
    }
}

/// `from_buffer`'s shape, order and floats for a picture of `size`, in a buffer of this many `bytes`.
fn lay_out_picture(view: &View, bytes: usize, size: Size) -> [[u32; 4]; 3] {
    let pixels = (bytes / (view.stride * view.scalar.bytes())).min(size.area());
    let [across, down] = steps(view.order, size);
    let shape = [view.scalar as u32, view.stride as u32, view.layout.channels() as u32, pixels as u32];
    [shape, [across, down, (view.layout == Layout::Bgra).into(), 0], [0; 4]]
}

/// The same for a pixel to each cell, which shows the cell's channels or the first field of a struct.
fn lay_out_values(array: &ArrayType, size: Size) -> [[u32; 4]; 3] {
    let first = &array.members[0];
    let channels = if array.is_record() { first.count.min(3) } else { first.count.min(4) };
    let order = if let Extent::Grid(_, order) = array.extent { order } else { Order::Rows };
    let [across, down] = steps(order, size);
    let shape = [first.scalar as usize, array.cell_bytes / first.scalar.bytes(), channels, array.extent.cells()];
    let mut float_words = 0;
    for member in array.members.iter().filter(|member| member.scalar == Scalar::Float) {
        for word in (member.offset / 4..32).take(member.count) {
            float_words |= 1 << word;
        }
    }
    [shape.map(|number| number as u32), [across, down, 0, 0], [float_words, array.cell_bytes as u32 / 4, 0, 0]]
}
