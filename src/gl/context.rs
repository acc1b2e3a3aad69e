//! A current OpenGL context and its functions.

use std::{ops::Deref, rc::Rc, sync::Arc};

use glow::HasContext;
use glutin::{
    context::{AsRawContext, PossiblyCurrentContext, RawContext},
    display::GetGlDisplay,
    prelude::*,
};

use crate::{GlError, LimitError, Result, UsageError};

/// An OpenGL 3.3 context that was current on this thread when it was wrapped.
///
/// Every GL object holds one, so the context outlives them all. The crate's own contexts stay current for life; a
/// caller's is checked with [`Gl::ensure_current`] wherever the public API is entered.
#[derive(Clone)]
pub struct Gl {
    functions: Arc<glow::Context>,
    context: Rc<PossiblyCurrentContext>,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum WindowApi {
    Egl,
    #[cfg(all(unix, not(target_os = "macos")))]
    Glx,
    #[cfg(windows)]
    Wgl,
    #[cfg(target_os = "macos")]
    Cgl,
}

impl Gl {
    pub fn new(context: Rc<PossiblyCurrentContext>) -> Result<Self> {
        require_current(&context)?;
        let display = context.display();
        // SAFETY: the context is current, and the loader is its own display's.
        let mut functions = unsafe { glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name)) };
        let version = functions.version();
        if version.is_embedded || (version.major, version.minor) < (3, 3) {
            return Err(GlError::TooOld { found: format!("{version:?}") }.into());
        }
        if Self::is_debugged() && functions.supports_debug() {
            // SAFETY: the context is current, and has debug output.
            unsafe {
                functions.enable(glow::DEBUG_OUTPUT);
                functions.debug_message_callback(|_, kind, _, _, text| {
                    log::warn!("OpenGL {}: {text}", if kind == glow::DEBUG_TYPE_ERROR { "error" } else { "remark" });
                });
                let source = glow::DEBUG_SOURCE_APPLICATION;
                let kind = glow::DEBUG_TYPE_MARKER;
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

    #[cfg(feature = "window")]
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
    pub fn api(&self) -> WindowApi {
        match self.context.raw_context() {
            #[cfg(not(target_os = "macos"))]
            RawContext::Egl(_) => WindowApi::Egl,
            #[cfg(all(unix, not(target_os = "macos")))]
            RawContext::Glx(_) => WindowApi::Glx,
            #[cfg(windows)]
            RawContext::Wgl(_) => WindowApi::Wgl,
            #[cfg(target_os = "macos")]
            RawContext::Cgl(_) => WindowApi::Cgl,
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
    pub fn checked<T>(&self, action: &'static str, work: impl FnOnce() -> T) -> Result<T> {
        // SAFETY: the context is current.
        let error = || unsafe { self.get_error() };
        // The loop is bounded, because a lost context can report errors forever.
        for _ in 0..8 {
            if error() == glow::NO_ERROR {
                break;
            }
        }
        let result = work();
        match error() {
            glow::NO_ERROR => Ok(result),
            glow::OUT_OF_MEMORY => Err(LimitError::GlMemory { action }.into()),
            code => Err(GlError::Call { action, code }.into()),
        }
    }
}

fn require_current(context: &PossiblyCurrentContext) -> Result<()> {
    if context.is_current() { Ok(()) } else { Err(UsageError::NotCurrent.into()) }
}

impl Deref for Gl {
    type Target = glow::Context;

    fn deref(&self) -> &glow::Context {
        &self.functions
    }
}
