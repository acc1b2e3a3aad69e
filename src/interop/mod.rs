//! The routes from a CL image to a GL texture, their self-test and the choice between them.
//! This is the only place where CL and GL handles meet.

#[cfg(target_os = "linux")]
mod external;
mod handles;
mod readback;
mod route;
mod selftest;
mod sharing;
mod stages;
mod texture;

use std::{cell::RefCell, collections::HashMap, fmt, rc::Rc, time::Instant};

use glutin::context::PossiblyCurrentContext;

pub use handles::{Acquired, Frame};
use route::Batching;
pub use route::{Ring, Route};
pub use sharing::Handover;
#[cfg(feature = "cli")]
pub use stages::span;
#[cfg(feature = "window")]
pub use stages::{Stage, StageTimes};
pub use texture::SharedTexture;

use crate::{
    Error, Result, RouteError, Size, UsageError,
    cl::{self, Device},
    gl::Gl,
};

/// An OpenCL context that can reach an OpenGL context's textures.
///
/// Make your queues, programs and buffers in [`Self::context`], and draw into a [`Self::texture`].
pub struct Interop {
    cl: cl::Context,
    /// Why the context doesn't share with GL, if it doesn't.
    unshared: Option<RouteError>,
    #[cfg(target_os = "linux")]
    external: std::cell::OnceCell<Result<Rc<external::Link>, RouteError>>,
    /// For each route tested, the handover that passed or the reason why none did.
    verdicts: RefCell<HashMap<Route, Result<Handover, RouteError>>>,
    /// It comes last, because CL must be torn down before GL.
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
        // Intel's Linux driver claims that each of its devices drives the context, so the UUID counts first.
        let device = Device::choose(device, |device| {
            #[cfg(target_os = "linux")]
            if external::same_gpu(gl, device) {
                return 2;
            }
            u8::from(may_share && sharing::drives(gl, device))
        })?;
        let shared =
            if may_share { sharing::context(gl, &device) } else { Err(RouteError::Failed("it was ruled out".into())) };
        let (cl, unshared) = match shared {
            Ok(cl) => (cl, None),
            Err(reason) => (cl::Context::new(&device)?, Some(reason)),
        };
        log::debug!("OpenGL is {} on {}, through {}", gl.driver(), gl.renderer(), gl.api());
        Ok(Self {
            cl,
            unshared,
            #[cfg(target_os = "linux")]
            external: std::cell::OnceCell::new(),
            verdicts: RefCell::default(),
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

    #[cfg(feature = "window")]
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
                Err(error) => reasons.push(obstacle(error)),
            }
        }
        Err(RouteError::NoneWorks(reasons).into())
    }

    /// Checks, once, that patterns written by OpenCL arrive in OpenGL over `route`. The error says why not.
    pub fn test(&self, route: Route) -> Result<()> {
        self.handover(route).map(drop)
    }

    /// Why `route` failed its test, if it has been tested and did.
    #[cfg(feature = "window")]
    pub(crate) fn known_failure(&self, route: Route) -> Option<RouteError> {
        self.verdicts.borrow().get(&route)?.clone().err()
    }

    /// Counts `route` as failed without trying it, because trying it is known to crash or hang.
    #[cfg(feature = "window")]
    pub(crate) fn rule_out(&self, route: Route, reason: String) {
        self.verdicts.borrow_mut().insert(route, Err(RouteError::Crashes { reason }));
    }

    /// The handover with which `route` passes its self-test, which is run once.
    fn handover(&self, route: Route) -> Result<Handover> {
        self.gl.ensure_current()?;
        let mut verdicts = self.verdicts.borrow_mut();
        let verdict = verdicts.entry(route).or_insert_with(|| self.find_handover(route).map_err(obstacle));
        verdict.clone().map_err(|cause| RouteError::Unavailable { route, cause: cause.into() }.into())
    }

    fn find_handover(&self, route: Route) -> Result<Handover> {
        let attempt = |handover| {
            let start = Instant::now();
            let verdict = selftest::run(self, route, handover);
            log::debug!("the self-test of {route} with {handover:?} gave {verdict:?} after {:.1?}", start.elapsed());
            verdict.map(|()| handover)
        };
        if route == Route::GlSharing && self.cl.device.has("cl_khr_gl_event") {
            match attempt(Handover::Implicit) {
                // Intel's Linux driver lists implicit synchronisation, but has a stub behind part of it.
                Err(Error::Route(RouteError::WrongPixels { .. }) | Error::Fault(_)) => {}
                verdict => return verdict,
            }
        }
        attempt(Handover::Finish)
    }

    fn texture_with(&self, route: Route, handover: Handover, size: Size, in_flight: usize) -> Result<SharedTexture> {
        if !(1..=SharedTexture::MAX_IN_FLIGHT).contains(&in_flight) {
            return Err(UsageError::FramesInFlight(in_flight).into());
        }
        // There is one slot more than frames in flight, so that the picture on screen stays until the next is whole.
        let ring = self.ring(route, handover, size, in_flight + 1)?;
        Ok(SharedTexture::new(&self.gl, &self.cl, route, ring, in_flight))
    }

    pub(crate) fn ring(&self, route: Route, handover: Handover, size: Size, slots: usize) -> Result<Box<dyn Ring>> {
        cl::Image::check_size(&self.cl, size)?;
        Ok(match route {
            #[cfg(target_os = "linux")]
            Route::External => {
                let open = || external::Link::new(&self.gl, &self.cl).map(Rc::new).map_err(obstacle);
                let link = self.external.get_or_init(open).clone()?;
                Box::new(external::ExternalRing::new(link, size, slots)?)
            }
            #[cfg(not(target_os = "linux"))]
            Route::External => return Err(RouteError::NotOnThisSystem.into()),
            Route::GlSharing => match &self.unshared {
                Some(reason) => return Err(reason.clone().into()),
                None => Box::new(sharing::SharedRing::new(&self.gl, &self.cl, size, handover, slots)?),
            },
            Route::Readback => Box::new(readback::ReadbackRing::new(&self.gl, &self.cl, size, slots)?),
        })
    }
}

impl fmt::Debug for Interop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Interop").field("device", &self.cl.device.name).finish_non_exhaustive()
    }
}

/// `error` as the reason why a route can't work.
fn obstacle(error: Error) -> RouteError {
    match error {
        Error::Route(reason) => reason,
        other => RouteError::Failed(other.to_string()),
    }
}

#[cfg(feature = "window")]
/// Loads the drivers that [`Interop::new`] will need, on other threads, while the caller opens its window.
pub(crate) fn warm_up() {
    std::thread::spawn(|| {
        #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
        let devices = Device::all().unwrap_or_default();
        #[cfg(target_os = "linux")]
        external::warm_up(&devices);
    });
}
