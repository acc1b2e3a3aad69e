//! The floors: what the compiler and a kernel take with `ocl` alone, and none of pixcl's work.

use std::time::Duration;

use ocl::{Buffer, Image, Kernel, ProQue, core};

use crate::{sources::State, timing::timed};

/// A source whose kernel `k` draws the picture.
pub struct Bare {
    pro_que: ProQue,
    image: Image<u8>,
    /// A frame's launches.
    launches: Vec<(Kernel, usize)>,
    _state: Option<Buffer<f32>>,
    pub pixels: Vec<u8>,
}

fn canvas(pro_que: &ProQue) -> Image<u8> {
    let image = Image::builder().queue(pro_que.queue().clone()).dims(pro_que.dims());
    image
        .image_type(core::MemObjectType::Image2d)
        .channel_data_type(core::ImageChannelDataType::UnormInt8)
        .build()
        .unwrap()
}

impl Bare {
    /// On the first GPU, or else the first device, as pixcl chooses.
    pub fn new(source: &str, size: (u32, u32), state: Option<State>) -> Self {
        let devices = ocl::Platform::list().into_iter().flat_map(|platform| {
            ocl::Device::list_all(platform).unwrap().into_iter().map(move |device| (platform, device))
        });
        let is_gpu = |device: &ocl::Device| device.info(core::DeviceInfo::Type).unwrap().to_string().contains("GPU");
        let (platform, device) = devices.min_by_key(|(_, device)| !is_gpu(device)).unwrap();
        let pro_que = ProQue::builder().platform(platform).device(device).src(source).dims(size).build().unwrap();
        let image = canvas(&pro_que);
        let buffer = state.map(|state| pro_que.buffer_builder().len(4 * state.items).fill_val(0.0).build().unwrap());
        let advance = state.zip(buffer.as_ref()).map(|(State { items, passes, repeat }, buffer)| {
            (pro_que.kernel_builder("advance").global_work_size(items).arg(buffer).build().unwrap(), passes * repeat)
        });
        let launches =
            advance.into_iter().chain([(pro_que.kernel_builder("k").arg(&image).build().unwrap(), 1)]).collect();
        Self { pixels: vec![0; image.element_count()], pro_que, image, launches, _state: buffer }
    }

    /// Builds `source` in this warm context, and launches each of its kernels once, with zeros for its numbers.
    pub fn build(&self, source: &str) -> Duration {
        let queue = self.pro_que.queue();
        let table = self.pro_que.buffer_builder::<u8>().len(4096).fill_val(0).build().unwrap();
        let items = self.pro_que.dims().to_lens().unwrap();
        let picture = canvas(&self.pro_que);
        timed(|| {
            let mut builder = ocl::Program::builder();
            let program = builder.src(source).cmplr_opt("-cl-kernel-arg-info").build(self.pro_que.context()).unwrap();
            for name in program.info(core::ProgramInfo::KernelNames).unwrap().to_string().split(';') {
                let kernel = core::create_kernel(&program, name).unwrap();
                let count = core::get_kernel_info(&kernel, core::KernelInfo::NumArgs).unwrap().to_string();
                for index in 0..count.parse().unwrap() {
                    let query = core::get_kernel_arg_info(&kernel, index, core::KernelArgInfo::TypeName, None);
                    let type_name = query.unwrap().to_string();
                    let set = |value| core::set_kernel_arg(&kernel, index, value).is_ok();
                    let zeros = [0u8; 16];
                    // SAFETY: the driver copies the bytes, and refuses a length that is not the argument's.
                    let number = |length| unsafe { core::ArgVal::from_raw(length, zeros.as_ptr().cast(), false) };
                    assert!(match type_name {
                        _ if type_name.starts_with("image") && index == 0 => set(core::ArgVal::mem(&self.image)),
                        _ if type_name.starts_with("image") => set(core::ArgVal::mem(&picture)),
                        _ if type_name.ends_with('*') => set(core::ArgVal::mem(&table)),
                        _ => [4, 8, 16].into_iter().any(|length| set(number(length))),
                    });
                }
                let no_wait = None::<core::Event>;
                // SAFETY: the sketches that this is for write only their own pixel.
                unsafe {
                    core::enqueue_kernel(queue, &kernel, 2, None, &items, None, no_wait, None::<&mut core::Event>)
                }
                .unwrap();
            }
            queue.finish().unwrap();
        })
    }

    /// The mean time of `count` frames, each read into [`Self::pixels`] if `is_read`.
    pub fn frames(&mut self, count: u32, is_read: bool) -> Duration {
        let total = timed(|| {
            for _ in 0..count {
                let kernels = self.launches.iter().flat_map(|(kernel, times)| std::iter::repeat_n(kernel, *times));
                for kernel in kernels {
                    // SAFETY: each work-item touches its own element.
                    unsafe { kernel.enq() }.unwrap();
                }
                if is_read {
                    self.image.read(&mut self.pixels).enq().unwrap();
                }
            }
            self.pro_que.finish().unwrap();
        });
        total / count
    }
}
