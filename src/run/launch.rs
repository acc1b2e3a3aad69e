//! One pass on the device: its kernel, and the giving of its arguments.

use ocl::core::{Mem, Status};

use super::{Moment, groups, memory::ResourceMemory};
use crate::{
    Error, Result, Size,
    cl::{Arg, Buffer, Context, Event, Kernel, Program, Sampler},
    sketch::{
        Sampling,
        number::Number,
        plan::{Binding, BuiltIn, Keep, Pass},
        signature::Kind,
    },
};

/// A number that is passed by address has zeros after it up to this length, in case the kernel reads on.
const LEAST_BY_ADDRESS: usize = 256;

/// All that a launch's arguments come from.
pub struct ArgumentSources<'a> {
    pub context: &'a Context,
    pub queue: &'a ocl::Queue,
    pub moment: &'a Moment,
    pub canvas: Size,
    pub params: &'a [Vec<Number>],
    pub loudness: f32,
    pub palette: &'a Buffer,
    pub palette_size: usize,
    /// What a resource with no memory of its own gets, which is the shared image.
    pub target: &'a Mem,
}

pub struct Launcher {
    kernel: Kernel,
    items: [usize; 2],
    /// With `None`, the driver chooses.
    pub group: Option<[usize; 2]>,
    /// Its launches so far, while they are being timed.
    pub launches: Option<Vec<Event>>,
    arguments: Vec<ArgumentState>,
}

#[derive(Default)]
struct ArgumentState {
    /// What it was last given, or the address of its memory. Setting an argument is slower than comparing it.
    last: Vec<u8>,
    is_by_address: bool,
    /// The memory for a number that is passed by address.
    buffer: Option<Buffer>,
    /// The kernel doesn't keep its sampler alive.
    sampler: Option<Sampler>,
}

impl Launcher {
    pub fn new(context: &Context, program: &Program, pass: &Pass, canvas: Size) -> Result<Self> {
        let kernel = program.kernel(&pass.symbol)?;
        let items = pass.items.on(canvas);
        let group = match pass.group {
            // Oclgrind names items by their true ids, which padding would shift.
            _ if pass.is_guarded && context.device.is_from("Oclgrind") => Some([1, 1]),
            None if pass.is_guarded => Some(groups::choose(context, &kernel, items)?),
            given => given,
        };
        let mut arguments = Vec::new();
        for (index, (argument, binding)) in pass.bindings.iter().enumerate() {
            let mut state = ArgumentState::default();
            match (binding, &argument.kind) {
                (&Binding::Sampler(Sampling { linear, repeat, normalized }), _) => {
                    let sampler = Sampler::new(context, normalized, repeat, linear)?;
                    kernel.set(index, Arg::Sampler(state.sampler.insert(sampler)))?;
                }
                (&Binding::Local(bytes), _) => kernel.set(index, Arg::Local(bytes))?,
                (Binding::Resource(_) | Binding::Previous(_) | Binding::Palette, _) => {}
                (_, Kind::Pointer { .. }) => state.is_by_address = true,
                _ => {}
            }
            arguments.push(state);
        }
        Ok(Self { kernel, items, group, launches: None, arguments })
    }

    /// Runs the pass, with all its repeats.
    pub fn run(
        &mut self,
        pass: &Pass,
        sources: &ArgumentSources,
        memories: &mut [Option<ResourceMemory>],
    ) -> Result<()> {
        for iteration in 0..pass.repeat {
            for &(index, keep) in &pass.keeps {
                match (keep, &mut memories[index]) {
                    (Keep::Swap, Some(memory)) => memory.swap(),
                    (Keep::Copy, Some(memory)) => memory.copy_to_previous(sources.queue)?,
                    (_, None) => {}
                }
            }
            self.set_arguments(pass, sources, memories, iteration)?;
            let launched = match &mut self.launches {
                Some(launches) => {
                    self.kernel.launch_timed(sources.queue, self.items, self.group).map(|it| launches.push(it))
                }
                None => self.kernel.launch(sources.queue, self.items, self.group),
            };
            launched.map_err(|error| blame_group(pass, error))?;
        }
        Ok(())
    }

    fn set_arguments(
        &mut self,
        pass: &Pass,
        sources: &ArgumentSources,
        memories: &[Option<ResourceMemory>],
        iteration: u32,
    ) -> Result<()> {
        let mut bytes = Vec::new();
        for (index, ((_, binding), state)) in pass.bindings.iter().zip(&mut self.arguments).enumerate() {
            bytes.clear();
            let memory = sources.memory(binding, memories);
            match memory {
                Some(memory) => bytes.extend((memory.as_ptr() as usize).to_ne_bytes()),
                None => sources.encode(binding, iteration, &mut bytes),
            }
            // A new shared image can have the address of one that was freed, so memory is set once a frame.
            if bytes == state.last && (memory.is_none() || iteration > 0) {
                continue;
            }
            state.last.clone_from(&bytes);
            match memory {
                Some(memory) => self.kernel.set(index, Arg::Mem(memory))?,
                None if state.is_by_address => {
                    bytes.resize(bytes.len().max(LEAST_BY_ADDRESS), 0);
                    let buffer = state.buffer.insert(Buffer::holding(sources.context, &bytes)?);
                    self.kernel.set(index, Arg::Mem(buffer.mem()))?;
                }
                None => self.kernel.set(index, Arg::Bytes(&bytes))?,
            }
        }
        Ok(())
    }
}

/// Turns a driver's refusal of a size of group into a mistake in `pass`.
fn blame_group(pass: &Pass, error: Error) -> Error {
    const REFUSALS: [i32; 2] = [Status::CL_INVALID_WORK_GROUP_SIZE as i32, Status::CL_INVALID_WORK_ITEM_SIZE as i32];
    match error {
        Error::Cl { status, .. } if REFUSALS.contains(&status) => {
            pass.place.error(format!("the device can't run `{}` in groups of this size", pass.name)).into()
        }
        other => other,
    }
}

impl<'a> ArgumentSources<'a> {
    /// The image or the buffer that `binding` gets, if it gets one that already exists.
    fn memory(&self, binding: &Binding, memories: &'a [Option<ResourceMemory>]) -> Option<&'a Mem> {
        match *binding {
            Binding::Resource(index) => Some(memories[index].as_ref().map_or(self.target, |it| it.current.mem())),
            Binding::Previous(index) => Some(memories[index].as_ref()?.previous.as_ref()?.mem()),
            Binding::Palette => Some(self.palette.mem()),
            _ => None,
        }
    }

    /// Appends the value that `binding` gets, if it gets one.
    fn encode(&self, binding: &Binding, iteration: u32, bytes: &mut Vec<u8>) {
        match binding {
            Binding::BuiltIn(built_in, number) => number.encode(&self.value(*built_in, iteration), bytes),
            Binding::Multiple(multiple, number) => {
                number.encode(&[Number::Int(multiple.on(self.canvas).into()); 4], bytes);
            }
            Binding::Param(index, element) => bytes.extend(element.encode(&self.params[*index])),
            Binding::Keys => bytes.extend((0..=u8::MAX).map(|code| u8::from(self.moment.keys.contains(&code)))),
            Binding::Resource(_)
            | Binding::Previous(_)
            | Binding::Palette
            | Binding::Sampler(_)
            | Binding::Local(_) => {}
        }
    }

    fn value(&self, built_in: BuiltIn, iteration: u32) -> [Number; 4] {
        let Moment { time, mouse, prev_mouse, seed, .. } = self.moment;
        let Size { width, height } = self.canvas;
        let whole = |value: u64| [Number::Int(value.into()); 4];
        let vector = |lanes: [u32; 4]| lanes.map(|lane| Number::Int(lane.into()));
        // The pointer may have been placed on a larger canvas.
        let within_canvas = |[x, y, left, right]: [u32; 4]| [x.min(width - 1), y.min(height - 1), left, right];
        match built_in {
            BuiltIn::Time => [Number::Real(time.seconds); 4],
            BuiltIn::Dt => [Number::Real(time.dt); 4],
            BuiltIn::Phase => [Number::Real(time.phase); 4],
            BuiltIn::Loudness => [Number::Real(self.loudness.into()); 4],
            BuiltIn::Frame => whole(time.frame),
            BuiltIn::Width => whole(width.into()),
            BuiltIn::Height => whole(height.into()),
            BuiltIn::Resolution => vector([width, height, 1, 1]),
            BuiltIn::Mouse => vector(within_canvas(*mouse)),
            BuiltIn::PrevMouse => vector(within_canvas(*prev_mouse)),
            BuiltIn::Seed => whole(*seed),
            BuiltIn::Iteration => whole(iteration.into()),
            BuiltIn::PaletteSize => whole(self.palette_size as u64),
        }
    }
}
