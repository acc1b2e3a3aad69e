//! An OpenCL context on one device, its queues and their events.

use std::{ptr, rc::Rc, sync::Arc, time::Duration};

use ocl::{
    core::{self, ContextProperties},
    ffi,
};

use super::{Device, Handle, call, check};
use crate::{Error, Result, UsageError, wait};

#[derive(Clone)]
pub struct Context {
    pub device: Device,
    handle: Arc<Handle<ocl::Context>>,
    is_timed: bool,
}

pub type Queue = Handle<ocl::Queue>;

impl Context {
    pub fn new(device: &Device) -> Result<Self> {
        Self::with_properties(device, ContextProperties::new())
    }

    /// `ocl`'s builder refuses GL properties on NVIDIA devices that share but don't list the extension.
    pub fn with_properties(device: &Device, properties: ContextProperties) -> Result<Self> {
        let properties = properties.platform(device.platform).to_raw();
        let create = |devices: &[ffi::cl_device_id]| {
            let list = if devices.is_empty() { ptr::null() } else { devices.as_ptr() };
            let count = devices.len() as u32;
            let mut status = 0;
            // SAFETY: the properties end with a zero, the list has that length, and the context is wrapped only if made.
            unsafe {
                let raw = ffi::clCreateContext(properties.as_ptr(), count, list, None, ptr::null_mut(), &mut status);
                check("clCreateContext", status).map(|()| core::Context::from_raw_create_ptr(raw))
            }
        };
        let handle = match create(&[device.id.as_raw()]) {
            // Apple's header says that a share group brings its GPUs with it, and that they must not be named.
            Err(refusal) if device.is_from("Apple") => create(&[]).map_err(|_| refusal)?,
            outcome => outcome?,
        };
        Ok(Self { device: device.clone(), handle: Arc::new(ocl::Context::from(handle).into()), is_timed: false })
    }

    /// The same context, with queues whose events carry times. rusticl then waits after every command.
    #[cfg(feature = "window")]
    pub fn timed(&self) -> Self {
        Self { is_timed: true, ..self.clone() }
    }

    pub fn ocl(&self) -> &ocl::Context {
        &self.handle
    }

    /// Refuses a queue that is another context's, or whose commands may run in any order.
    pub fn check_queue(&self, queue: &ocl::Queue) -> Result<()> {
        let context = call("clGetCommandQueueInfo", || queue.as_core().context_ptr())?;
        if context != self.ocl().as_ptr() {
            return Err(UsageError::ForeignQueue.into());
        }
        let query = || core::get_command_queue_info(queue, core::CommandQueueInfo::Properties);
        match call("clGetCommandQueueInfo", query)? {
            core::CommandQueueInfoResult::Properties(it) if it.contains(core::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) => {
                Err(UsageError::OutOfOrderQueue.into())
            }
            _ => Ok(()),
        }
    }

    /// An in-order queue.
    pub fn queue(&self) -> Result<Queue> {
        let properties = self.is_timed.then_some(core::QUEUE_PROFILING_ENABLE);
        call("clCreateCommandQueue", || match ocl::Queue::new(self.ocl(), self.device.id.into(), properties) {
            Ok(queue) => Ok(queue.into()),
            Err(ocl::Error::OclCore(error)) => Err(error),
            Err(other) => Err(other.to_string().into()),
        })
    }
}

/// Hands the queued commands to the device.
pub fn flush(queue: &ocl::Queue) -> Result<()> {
    call("clFlush", || core::flush(queue))
}

/// A point in a queue.
#[derive(Clone)]
pub struct Event(Rc<Handle<core::Event>>);

impl Event {
    /// The end of the command that `enqueue` adds, given the place for its event.
    pub fn of(name: &'static str, enqueue: impl FnOnce(&mut core::Event) -> core::Result<()>) -> Result<Self> {
        let mut event = core::Event::null();
        call(name, || enqueue(&mut event))?;
        Ok(Self(Rc::new(event.into())))
    }

    /// The end of everything queued so far.
    pub fn marker(queue: &ocl::Queue) -> Result<Self> {
        Self::of("clEnqueueMarkerWithWaitList", |event| {
            core::enqueue_marker_with_wait_list(queue, super::NO_WAIT, Some(event), Some(&super::version()))
        })
    }

    /// Whether the queue has got here. It must have been flushed.
    pub fn is_done(&self) -> Result<bool> {
        let mut state = 0i32;
        // `ocl` can't report a failed command: its state is an error code.
        // SAFETY: the query's result is one `cl_int`.
        check("clGetEventInfo", unsafe {
            let event = *self.0.as_ptr_ref();
            let query = ffi::CL_EVENT_COMMAND_EXECUTION_STATUS;
            ffi::clGetEventInfo(event, query, size_of::<i32>(), (&raw mut state).cast(), ptr::null_mut())
        })?;
        check("the frame", state.min(0))?;
        Ok(state == ffi::CL_COMPLETE)
    }

    /// Waits in the driver's own way, which is the quickest and may spin.
    pub fn wait(&self) -> Result<()> {
        call("clWaitForEvents", || core::wait_for_event(&**self.0))
    }

    /// Sleeps until the queue has got here, for at most `limit`.
    pub fn wait_within(&self, limit: Duration) -> Result<()> {
        if !wait::until(limit, || self.is_done())? {
            return Err(Error::Timeout(limit));
        }
        // A query is no synchronisation point: only a wait promises that the results are visible.
        self.wait()
    }

    /// The device's clock in nanoseconds when it got here, if it has and the driver says.
    pub fn time(&self) -> Option<u64> {
        self.clock(core::ProfilingInfo::End)
    }

    /// How long its command ran, if it has ended and the driver says.
    #[cfg(feature = "window")]
    pub fn duration(&self) -> Option<Duration> {
        self.time()?.checked_sub(self.clock(core::ProfilingInfo::Start)?).map(Duration::from_nanos)
    }

    fn clock(&self, moment: core::ProfilingInfo) -> Option<u64> {
        let reading = call("clGetEventProfilingInfo", || core::get_event_profiling_info(&**self.0, moment)).ok()?;
        reading.time().ok().map(crate::system::device_nanoseconds)
    }
}
