//! A current OpenGL context and its functions.

use std::{ops::Deref, rc::Rc, sync::Arc};

use glow::HasContext;
use glutin::{
    context::{AsRawContext, PossiblyCurrentContext, RawContext},
    display::GetGlDisplay,
    prelude::*,
};

use crate::{Error, Result};

/// An OpenGL 3.3 context that was current on this thread when it was wrapped.
///
/// Every GL object holds one, so the context outlives them all. The crate's own contexts stay current for life; a
/// caller's is checked with [`Gl::ensure_current`] wherever the public API is entered.
#[derive(Clone)]
pub struct Gl {
    functions: Arc<glow::Context>,
    context: Rc<PossiblyCurrentContext>,
}

impl Gl {
    pub fn new(context: Rc<PossiblyCurrentContext>) -> Result<Self> {
        require_current(&context)?;
        let display = context.display();
        // SAFETY: the context is current, and the loader is its own display's.
        let mut functions = unsafe { glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name)) };
        let version = functions.version();
        if version.is_embedded || (version.major, version.minor) < (3, 3) {
            return Err(Error::Gl(format!("OpenGL 3.3 is needed, and the context is {version:?}")));
        }
        if Self::is_debugged() && functions.supports_debug() {
            // SAFETY: the context is current, and has debug output.
            unsafe {
                functions.enable(glow::DEBUG_OUTPUT);
                functions.debug_message_callback(|_, kind, _, _, text| {
                    eprintln!("OpenGL {}: {text}", if kind == glow::DEBUG_TYPE_ERROR { "error" } else { "remark" });
                });
                let (source, kind) = (glow::DEBUG_SOURCE_APPLICATION, glow::DEBUG_TYPE_MARKER);
                functions.debug_message_insert(
                    source,
                    kind,
                    0,
                    glow::DEBUG_SEVERITY_NOTIFICATION,
                    "debug output is on",
                );
            }
        }
        Ok(Self { functions: Arc::new(functions), context })
    }

    /// Whether the user has asked for the driver's debug output.
    pub fn is_debugged() -> bool {
        std::env::var_os("PIXCL_GL_DEBUG").is_some()
    }

    pub fn context(&self) -> &PossiblyCurrentContext {
        &self.context
    }

    pub fn functions(&self) -> Arc<glow::Context> {
        self.functions.clone()
    }

    pub fn ensure_current(&self) -> Result<()> {
        require_current(&self.context)
    }

    /// Frees an object, unless another context is current, where its name would mean something else.
    pub fn free(&self, delete: impl FnOnce(&glow::Context)) {
        if self.context.is_current() {
            delete(self);
        }
    }

    pub fn has(&self, extension: &str) -> bool {
        self.supported_extensions().contains(extension)
    }

    /// The window-system API that made the context.
    pub fn api(&self) -> &'static str {
        match self.context.raw_context() {
            #[cfg(not(target_os = "macos"))]
            RawContext::Egl(_) => "egl",
            #[cfg(all(unix, not(target_os = "macos")))]
            RawContext::Glx(_) => "glx",
            #[cfg(windows)]
            RawContext::Wgl(_) => "wgl",
            #[cfg(target_os = "macos")]
            RawContext::Cgl(_) => "cgl",
        }
    }

    fn string(&self, name: u32) -> String {
        // SAFETY: the context is current.
        unsafe { self.get_parameter_string(name) }
    }

    pub fn renderer(&self) -> String {
        self.string(glow::RENDERER)
    }

    pub fn driver(&self) -> String {
        self.string(glow::VERSION)
    }

    /// Whether the CPU does the drawing.
    pub fn is_software(&self) -> bool {
        let renderer = self.renderer().to_lowercase();
        ["llvmpipe", "softpipe", "software", "swrast", "basic render"].iter().any(|name| renderer.contains(name))
    }

    /// Hands the queued commands to the driver.
    pub fn submit(&self) {
        // SAFETY: the context is current.
        unsafe { self.flush() }
    }

    /// Waits for the queued commands.
    pub fn drain(&self) {
        // SAFETY: the context is current.
        unsafe { self.finish() }
    }

    /// Runs `work`, and fails if it raised a GL error. Errors from before are not its own, and are dropped.
    pub fn checked<T>(&self, action: &str, work: impl FnOnce() -> T) -> Result<T> {
        // SAFETY: the context is current.
        let error = || unsafe { self.get_error() };
        // Bounded, because a lost context can report errors forever.
        (0..8).find(|_| error() == glow::NO_ERROR);
        let result = work();
        match error() {
            glow::NO_ERROR => Ok(result),
            glow::OUT_OF_MEMORY => Err(Error::Limit(format!("OpenGL has no memory left to {action}"))),
            code => Err(Error::Gl(format!("OpenGL failed to {action} (error {code:#06x})"))),
        }
    }
}

fn require_current(context: &PossiblyCurrentContext) -> Result<()> {
    context.is_current().then_some(()).ok_or_else(|| Error::Usage("the OpenGL context is not current".into()))
}

impl Deref for Gl {
    type Target = glow::Context;

    fn deref(&self) -> &glow::Context {
        &self.functions
    }
}
