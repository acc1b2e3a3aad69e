//! The floors: what the compiler and a kernel take with `ocl` alone, and none of pixcl's work.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use ocl::{Image, Kernel, ProQue, core};

/// A process that opens the driver, builds `source` and runs its kernel `k` once: the least that any start-up takes.
pub const ROLE: &str = "PIXCL_BENCH_FLOOR";

pub fn start_up(source: &Path) {
    Bare::new(&std::fs::read_to_string(source).unwrap(), (320, 180)).frames(1, 1);
}

pub struct Bare {
    pro_que: ProQue,
    image: Image<u8>,
}

impl Bare {
    /// On the first GPU, or else the first device, as pixcl chooses.
    pub fn new(source: &str, size: (u32, u32)) -> Self {
        let devices = ocl::Platform::list().into_iter().flat_map(|platform| {
            ocl::Device::list_all(platform).unwrap().into_iter().map(move |device| (platform, device))
        });
        let is_gpu = |device: &ocl::Device| device.info(core::DeviceInfo::Type).unwrap().to_string().contains("GPU");
        let (platform, device) = devices.min_by_key(|(_, device)| !is_gpu(device)).unwrap();
        let pro_que = ProQue::builder().platform(platform).device(device).src(source).dims(size).build().unwrap();
        let image = Image::builder().queue(pro_que.queue().clone()).dims(size).image_type(core::MemObjectType::Image2d);
        Self { image: image.channel_data_type(core::ImageChannelDataType::UnormInt8).build().unwrap(), pro_que }
    }

    /// Builds `source` in this warm context, and launches its kernel `k` once.
    pub fn build(&self, source: &str) -> Duration {
        let start = Instant::now();
        let program = ocl::Program::builder().src(source).build(self.pro_que.context()).unwrap();
        let mut kernel = Kernel::builder();
        kernel.program(&program).name("k").queue(self.pro_que.queue().clone()).global_work_size(self.pro_que.dims());
        // SAFETY: the kernel writes its own pixel.
        unsafe { kernel.arg(&self.image).build().unwrap().enq() }.unwrap();
        self.pro_que.finish().unwrap();
        start.elapsed()
    }

    /// The time of a frame that launches `k` `launches` times and is read back.
    pub fn frames(&self, count: u32, launches: u32) -> Duration {
        self.frames_after(count, launches, None)
    }

    /// The same, with the launches going to the kernel `advance` over a buffer of `items`, and then one to `k`.
    pub fn frames_after(&self, count: u32, launches: u32, items: Option<usize>) -> Duration {
        let state = self.pro_que.buffer_builder::<f32>().len(4 * items.unwrap_or(1)).fill_val(0.0).build().unwrap();
        let step = items
            .map(|items| self.pro_que.kernel_builder("advance").global_work_size(items).arg(&state).build().unwrap());
        let show = self.pro_que.kernel_builder("k").arg(&self.image).build().unwrap();
        let mut pixels = vec![0; self.image.element_count()];
        let mut frame = || {
            let kernels = std::iter::repeat_n(step.as_ref().unwrap_or(&show), launches as usize)
                .chain(step.as_ref().map(|_| &show));
            // SAFETY: each work-item touches its own element.
            kernels.for_each(|kernel| unsafe { kernel.enq() }.unwrap());
            self.image.read(&mut pixels).enq().unwrap();
        };
        if count > 1 {
            frame();
        }
        let start = Instant::now();
        (0..count).for_each(|_| frame());
        start.elapsed() / count
    }
}
