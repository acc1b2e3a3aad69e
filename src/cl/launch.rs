//! One pass on the device: its kernel, and the giving of its arguments.

use ocl::core;

use super::{Arg, Buffer, Context, Held, Kernel, Program, call, store::Store};
use crate::{
    Result, Size,
    sketch::{
        Sampling,
        number::Number,
        plan::{Binding, BuiltIn, Keep, Pass},
        signature::Kind,
    },
};

/// What a frame is computed from, apart from parameters and state.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Inputs {
    pub time: f64,
    pub dt: f64,
    pub frame: u64,
    pub phase: f64,
    /// The pixel, and the left and right buttons.
    pub mouse: [u32; 4],
    /// The codes of the keys that are down.
    pub keys: Vec<u8>,
    pub seed: u64,
}

/// All that a launch's arguments come from.
pub struct Scene<'a> {
    pub queue: &'a ocl::Queue,
    pub inputs: &'a Inputs,
    pub canvas: Size,
    pub params: &'a [Vec<Number>],
    pub palette: (&'a Buffer, usize),
    /// What a resource with no store of its own gets: the shared image.
    pub target: &'a core::Mem,
}

pub struct Launcher {
    kernel: Kernel,
    args: Vec<ArgState>,
}

#[derive(Default)]
struct ArgState {
    /// What it was last given, or the address of its memory. Setting an argument is slower than comparing it.
    last: Vec<u8>,
    /// For numbers that are passed by address.
    buffer: Option<Buffer>,
    _sampler: Option<Held<core::Sampler>>,
}

fn sampler(context: &Context, sampling: Sampling) -> Result<Held<core::Sampler>> {
    let edge = if sampling.repeat { core::AddressingMode::Repeat } else { core::AddressingMode::ClampToEdge };
    let filter = if sampling.linear { core::FilterMode::Linear } else { core::FilterMode::Nearest };
    call("clCreateSampler", || core::create_sampler(context.ocl(), sampling.normalized, edge, filter)).map(Held::from)
}

impl Launcher {
    pub fn new(context: &Context, program: &Program, pass: &Pass) -> Result<Self> {
        let kernel = program.kernel(&pass.symbol)?;
        let mut args = Vec::new();
        for (index, (argument, binding)) in pass.bindings.iter().enumerate() {
            let mut state = ArgState::default();
            match (binding, &argument.kind) {
                (&Binding::Sampler(sampling), _) => {
                    kernel.set(index, Arg::Sampler(state._sampler.insert(sampler(context, sampling)?)))?
                }
                (&Binding::Local(bytes), _) => kernel.set(index, Arg::Local(bytes))?,
                (
                    Binding::BuiltIn(..) | Binding::Multiple(..) | Binding::Param(..) | Binding::Keys,
                    Kind::Pointer { element, .. },
                ) => {
                    let buffer = Buffer::new(context, element.bytes().next_power_of_two().max(256))?;
                    kernel.set(index, Arg::Mem(state.buffer.insert(buffer).mem()))?;
                }
                _ => {}
            }
            args.push(state);
        }
        Ok(Self { kernel, args })
    }

    /// Runs the pass, with all its repeats.
    pub fn run(&mut self, pass: &Pass, scene: &Scene, stores: &mut [Option<Store>]) -> Result<()> {
        let mut bytes = Vec::new();
        for iteration in 0..pass.repeat {
            for &(index, keep) in &pass.keeps {
                match (keep, &mut stores[index]) {
                    (Keep::Swap, Some(store)) => store.swap(),
                    (Keep::Copy, Some(store)) => store.copy_to_previous(scene.queue)?,
                    (_, None) => {}
                }
            }
            for (index, ((_, binding), state)) in pass.bindings.iter().zip(&mut self.args).enumerate() {
                bytes.clear();
                let mem = scene.give(binding, iteration, stores, &mut bytes);
                // A new shared image can have the address of one that was freed, so memory is set once a frame.
                if bytes == state.last && (mem.is_none() || iteration > 0) {
                    continue;
                }
                state.last.clone_from(&bytes);
                match (mem, &state.buffer) {
                    (Some(mem), _) => self.kernel.set(index, Arg::Mem(mem))?,
                    (None, Some(buffer)) => {
                        bytes.resize(buffer.bytes, 0);
                        buffer.store(scene.queue, &bytes)?;
                    }
                    (None, None) => self.kernel.set(index, Arg::Bytes(&bytes))?,
                }
            }
            self.kernel.launch(scene.queue, pass.items.on(scene.canvas), pass.group).map_err(|error| match error {
                // Invalid work-group size, and invalid work-item size.
                crate::Error::Cl { status: -54 | -55, .. } => {
                    pass.place.error(format!("the device can't run `{}` in groups of this size", pass.name)).into()
                }
                other => other,
            })?;
        }
        Ok(())
    }
}

impl<'a> Scene<'a> {
    /// The memory that `binding` gets, if any. Its address, or else the value that it gets, goes into `bytes`.
    fn give(
        &self,
        binding: &Binding,
        iteration: u32,
        stores: &'a [Option<Store>],
        bytes: &mut Vec<u8>,
    ) -> Option<&'a core::Mem> {
        let mem = match binding {
            &Binding::Resource(index) => stores[index].as_ref().map_or(self.target, |store| store.current.mem()),
            &Binding::Previous(index) => stores[index].as_ref()?.previous.as_ref()?.mem(),
            Binding::Palette => self.palette.0.mem(),
            &Binding::Multiple(multiple, number) => {
                number.encode(&[Number::Int(multiple.on(self.canvas).into()); 4], bytes);
                return None;
            }
            &Binding::BuiltIn(built_in, number) => {
                number.encode(&self.built_in(built_in, iteration), bytes);
                return None;
            }
            Binding::Param(index, element) => {
                bytes.extend(element.encode(&self.params[*index]));
                return None;
            }
            Binding::Keys => {
                bytes.extend((0..=u8::MAX).map(|code| u8::from(self.inputs.keys.contains(&code))));
                return None;
            }
            Binding::Sampler(_) | Binding::Local(_) => return None,
        };
        bytes.extend((mem.as_ptr() as usize).to_ne_bytes());
        Some(mem)
    }

    fn built_in(&self, built_in: BuiltIn, iteration: u32) -> [Number; 4] {
        let (inputs, Size { width, height }) = (self.inputs, self.canvas);
        let whole = |value: u64| [Number::Int(value.into()); 4];
        match built_in {
            BuiltIn::Time => [Number::Real(inputs.time); 4],
            BuiltIn::Dt => [Number::Real(inputs.dt); 4],
            BuiltIn::Phase => [Number::Real(inputs.phase); 4],
            BuiltIn::Frame => whole(inputs.frame),
            BuiltIn::Width => whole(width.into()),
            BuiltIn::Height => whole(height.into()),
            BuiltIn::Resolution => [width, height, 1, 1].map(|lane| Number::Int(lane.into())),
            // The pointer may have been placed on a larger canvas.
            BuiltIn::Mouse => {
                [0, 1, 2, 3].map(|lane| Number::Int(inputs.mouse[lane].min([width - 1, height - 1, 1, 1][lane]).into()))
            }
            BuiltIn::Seed => whole(inputs.seed),
            BuiltIn::Iteration => whole(iteration.into()),
            BuiltIn::PaletteSize => whole(self.palette.1 as u64),
        }
    }
}
