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

    /// Builds `source` in this warm context, and launches its kernel `k` once. Any second argument is a picture.
    pub fn build(&self, source: &str) -> Duration {
        let queue = self.pro_que.queue();
        let picture = canvas(&self.pro_que);
        timed(|| {
            let program = ocl::Program::builder().src(source).build(self.pro_que.context()).unwrap();
            let kernel = core::create_kernel(&program, "k").unwrap();
            let count = core::get_kernel_info(&kernel, core::KernelInfo::NumArgs).unwrap().to_string();
            for (index, image) in (0..count.parse().unwrap()).zip([&self.image, &picture]) {
                core::set_kernel_arg(&kernel, index, core::ArgVal::mem(image)).unwrap();
            }
            let items = self.pro_que.dims().to_lens().unwrap();
            // SAFETY: the kernel reads and writes its own pixel.
            unsafe {
                core::enqueue_kernel(
                    queue,
                    &kernel,
                    2,
                    None,
                    &items,
                    None,
                    None::<core::Event>,
                    None::<&mut core::Event>,
                )
            }
            .unwrap();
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
