//! The routes from a CL image to a GL texture, their self-test and the choice between them.
//! This is the only place where CL and GL handles meet.

#[cfg(target_os = "linux")]
mod external;
mod readback;
mod route;
mod selftest;
mod sharing;
mod stages;
mod texture;

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use glutin::context::PossiblyCurrentContext;

use route::Batching;
pub use route::{Ring, Route};
pub use sharing::Handover;
pub use stages::Stages;
pub use texture::{Acquired, Frame, SharedTexture};

use crate::{
    Error, Result, Size,
    cl::{self, Device},
    gl::Gl,
};

/// An OpenCL context that can reach an OpenGL context's textures.
///
/// Make your queues, programs and buffers in [`Self::context`], and draw into a [`Self::texture`].
pub struct Interop {
    cl: cl::Context,
    /// Why the context doesn't share with GL, if it doesn't.
    unshared: Option<String>,
    #[cfg(target_os = "linux")]
    external: std::cell::OnceCell<Result<Rc<external::Link>, String>>,
    /// For each route tested, the handover that passed or the reason why none did.
    verdicts: RefCell<HashMap<Route, Result<Handover, String>>>,
    /// Last, because CL must be torn down before GL.
    gl: Gl,
}

impl Interop {
    /// Opens the OpenCL device that drives `context`, or else the best there is.
    ///
    /// The context must be OpenGL 3.3 or later, and current on this thread now and whenever a texture is used.
    pub fn new(context: Rc<PossiblyCurrentContext>) -> Result<Self> {
        Self::open(&Gl::new(context)?, None, true)
    }

    /// Like [`Self::new`], on the device with this index or with this text in its name.
    pub fn on_device(context: Rc<PossiblyCurrentContext>, device: &str) -> Result<Self> {
        Self::open(&Gl::new(context)?, Some(device), true)
    }

    /// Unless it `may_share`, it makes no call of `cl_khr_gl_sharing`.
    pub(crate) fn open(gl: &Gl, device: Option<&str>, may_share: bool) -> Result<Self> {
        let device = Device::choose(device, |device| {
            #[cfg(target_os = "linux")]
            if external::same_gpu(gl, device) {
                return true;
            }
            may_share && sharing::drives(gl, device)
        })?;
        let (cl, unshared) = match if may_share {
            sharing::context(gl, &device)
        } else {
            Err(Error::Route("it was ruled out".into()))
        } {
            Ok(cl) => (cl, None),
            Err(reason) => (cl::Context::new(&device)?, Some(reason.to_string())),
        };
        Ok(Self {
            cl,
            unshared,
            #[cfg(target_os = "linux")]
            external: <_>::default(),
            verdicts: <_>::default(),
            gl: gl.clone(),
        })
    }

    /// The context to build kernels and queues in.
    pub fn context(&self) -> &ocl::Context {
        self.cl.ocl()
    }

    /// The context's one device.
    pub fn device(&self) -> ocl::Device {
        self.cl.device.id.into()
    }

    pub(crate) fn cl(&self) -> &cl::Context {
        &self.cl
    }

    /// A texture on the fastest route that works, with one frame in flight.
    pub fn texture(&self, size: Size) -> Result<SharedTexture> {
        self.texture_on(self.best_route()?, size, 1)
    }

    /// A texture on `route`, with up to `in_flight` frames, from 1 to 3, between submission and drawn.
    pub fn texture_on(&self, route: Route, size: Size, in_flight: usize) -> Result<SharedTexture> {
        self.texture_with(route, self.handover(route)?, size, in_flight)
    }

    /// The first route of [`Route::ALL`] that passes its self-test.
    pub fn best_route(&self) -> Result<Route> {
        Self::first_passing(|route| self.test(route))
    }

    pub(crate) fn first_passing(mut test: impl FnMut(Route) -> Result<()>) -> Result<Route> {
        let mut reasons = Vec::new();
        for route in Route::ALL {
            match test(route) {
                Ok(()) => return Ok(route),
                Err(error) => reasons.push(error.to_string()),
            }
        }
        Err(Error::Route(format!("no route works: {}", reasons.join("; "))))
    }

    /// Checks, once, that patterns written by OpenCL arrive in OpenGL over `route`. The error says why not.
    pub fn test(&self, route: Route) -> Result<()> {
        self.handover(route).map(drop)
    }

    /// Why `route` failed its test, if it has been tested and did.
    pub(crate) fn known_failure(&self, route: Route) -> Option<String> {
        self.verdicts.borrow().get(&route)?.clone().err()
    }

    /// Counts `route` as failed without trying it, because trying it is known to crash or hang.
    pub(crate) fn rule_out(&self, route: Route, reason: &str) {
        self.verdicts.borrow_mut().insert(route, Err(reason.into()));
    }

    fn handover(&self, route: Route) -> Result<Handover> {
        self.gl.ensure_current()?;
        let attempt = |handover| selftest::run(self, route, handover).map(|()| handover);
        let test = || {
            // Intel's Linux driver lists implicit synchronisation, but has a stub behind part of it.
            let implicit = route == Route::GlSharing && self.cl.device.has("cl_khr_gl_event");
            match implicit.then(|| attempt(Handover::Implicit)) {
                None | Some(Err(Error::Fault(_))) => attempt(Handover::Finish),
                Some(verdict) => verdict,
            }
        };
        let mut verdicts = self.verdicts.borrow_mut();
        let verdict = verdicts.entry(route).or_insert_with(|| test().map_err(|error| error.to_string()));
        verdict.clone().map_err(|reason| Error::Route(format!("{route} is not available: {reason}")))
    }

    fn texture_with(&self, route: Route, handover: Handover, size: Size, in_flight: usize) -> Result<SharedTexture> {
        if !(1..=SharedTexture::MAX_IN_FLIGHT).contains(&in_flight) {
            return Err(Error::Usage(format!("{in_flight} frames in flight: there can be from 1 to 3")));
        }
        // One more than can be in flight, so that the picture on screen stays until the next is whole.
        let ring = self.ring(route, handover, size, in_flight + 1)?;
        Ok(SharedTexture::new(&self.gl, &self.cl, route, ring, in_flight))
    }

    pub(crate) fn ring(&self, route: Route, handover: Handover, size: Size, slots: usize) -> Result<Box<dyn Ring>> {
        cl::Image::check_size(&self.cl, size)?;
        Ok(match route {
            #[cfg(target_os = "linux")]
            Route::External => {
                let open = || external::Link::new(&self.gl, &self.cl).map(Rc::new).map_err(|error| error.to_string());
                let link = self.external.get_or_init(open).clone().map_err(Error::Route)?;
                Box::new(external::ExternalRing::new(link, size, slots)?)
            }
            #[cfg(not(target_os = "linux"))]
            Route::External => return Err(Error::Route("pixcl has it on Linux only".into())),
            Route::GlSharing => match &self.unshared {
                Some(reason) => return Err(Error::Route(reason.clone())),
                None => Box::new(sharing::SharedRing::new(&self.gl, &self.cl, size, handover, slots)?),
            },
            Route::Readback => Box::new(readback::ReadbackRing::new(&self.gl, &self.cl, size, slots)?),
        })
    }
}

/// Loads the drivers that [`Interop::new`] will need, on other threads, while the caller opens its window.
pub(crate) fn warm_up() {
    std::thread::spawn(|| {
        #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
        let devices = Device::all().unwrap_or_default();
        #[cfg(target_os = "linux")]
        external::warm_up(&devices);
    });
}
