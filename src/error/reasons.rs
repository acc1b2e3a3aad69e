//! The reasons that errors give. Each prints as a sentence for the user, and has fields for a program.

use std::{path::PathBuf, time::Duration};

use crate::{
    Route, Size,
    system::advice::{self, Need},
};

/// Why an option or a call makes no sense.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it and its fields are")]
pub enum UsageError {
    #[error("no OpenCL device is `{wanted}`; there is {}", known.join(", "))]
    UnknownDevice { wanted: String, known: Vec<String> },
    #[error("{explanation}")]
    UnknownKernel { name: String, explanation: String },
    #[error("cannot set {name}={value}: {explanation}")]
    BadValue { name: String, value: String, explanation: String },
    #[error("cannot vary `{key}`: {explanation}")]
    BadVariation { key: String, explanation: String },
    #[error("`{0}` is not a size: write WIDTHxHEIGHT, such as 320x180")]
    NotASize(String),
    #[error("{0} frames a second: there can be from 0.001 to 10000")]
    FrameRate(f64),
    #[error("{0} frames in flight: there can be from 1 to 3")]
    FramesInFlight(usize),
    #[error("a source or an option holds a NUL byte")]
    NulByte,
    #[error("the OpenGL context is not current")]
    NotCurrent,
    #[error("this system has no {0}")]
    NoSuchGlApi(&'static str),
    #[error("the queue belongs to another OpenCL context: make it in the one that `Interop::context` gives")]
    ForeignQueue,
    #[error("the queue is out of order, so the image could be released before a kernel has written it")]
    OutOfOrderQueue,
    #[error("every frame in flight has been computed: present one first")]
    NothingToAcquire,
    #[error("no frame has been computed yet")]
    NothingToPresent,
    #[error("this sketch has no file to write to: `pixcl new` makes a copy that has")]
    NoFile,
    #[error("the output would replace {}, which is also in use: name another", .0.display())]
    WouldReplaceInput(PathBuf),
    #[error("the output would replace {}, which is source code: give the option a file name of its own", .0.display())]
    WouldReplaceSource(PathBuf),
    #[error("the sheet's JSON would replace {}, which pixcl didn't write or which has been edited: move it, or name another output", .0.display())]
    WouldReplaceJson(PathBuf),
}

/// Why there is no OpenCL device to use.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it and its fields are")]
pub enum DeviceError {
    #[error("there is no OpenCL driver: {}", Need::OpenCl.advice())]
    NoDriver,
    #[error("OpenCL is installed, but no driver gives a device{}", advise_on_each(libraries))]
    NoDevice { libraries: Vec<String> },
    #[error("{device} has no image support, which pixcl needs: {}", Need::OpenCl.advice())]
    NoImages { device: String },
}

fn advise_on_each(libraries: &[String]) -> String {
    libraries.iter().map(|library| format!("\n  for {library}, {}", advice::for_idle_driver(library))).collect()
}

/// What went wrong with the display or with OpenGL.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it and its fields are")]
pub enum GlError {
    #[error("cannot open the display: {reason}")]
    NoDisplay { reason: String },
    #[error("the display was lost: {reason}")]
    DisplayLost { reason: String },
    #[error("OpenGL 3.3 is needed, and the context is {found}")]
    TooOld { found: String },
    #[error("cannot {action}: {reason}")]
    Failed { action: &'static str, reason: String },
    #[error("OpenGL failed to {action} (error {code:#06x})")]
    Call { action: &'static str, code: u32 },
}

/// Why a route can't work.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it and its fields are")]
pub enum RouteError {
    #[error("{route} is not available: {cause}")]
    Unavailable { route: Route, cause: Box<RouteError> },
    #[error("no route works: {}", .0.iter().map(RouteError::to_string).collect::<Vec<_>>().join("; "))]
    NoneWorks(Vec<RouteError>),
    #[error("{device} lacks cl_khr_gl_sharing")]
    NoSharing { device: String },
    #[error("{device} lacks {feature}")]
    NoClImport { device: String, feature: String },
    #[error("{renderer} lacks {feature}")]
    NoGlImport { renderer: String, feature: String },
    #[error("OpenGL runs on {renderer}, not on {device}")]
    OtherGpu { renderer: String, device: String },
    #[error("the driver won't share with this {} context: {reason}", if *is_egl { "EGL" } else { "OpenGL" })]
    SharingRefused { is_egl: bool, reason: String },
    #[error("Vulkan cannot {action}: {reason}")]
    Vulkan { action: &'static str, reason: String },
    #[error("pixcl has it on Linux only")]
    NotOnThisSystem,
    #[error("every call succeeds, but {wrong} of {total} test pixels arrive wrong")]
    WrongPixels { wrong: usize, total: usize },
    #[error("its self-test did not complete within {} s", .0.as_secs())]
    Hangs(Duration),
    #[error("its self-test ended the viewer: {reason}")]
    Crashes { reason: String },
    /// A call failed in the way that this describes.
    #[error("{0}")]
    Failed(String),
}

/// Which limit was passed.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it and its fields are")]
pub enum LimitError {
    #[error("{0} is past the limit: each side must be from 1 to {max}", max = Size::MAX_SIDE)]
    Side(Size),
    #[error("{size} is past the limit of {device}, whose largest image is {limit}")]
    DeviceImage { size: Size, device: String, limit: Size },
    #[error("{size} is past OpenGL's limit of {side}x{side}")]
    GlTexture { size: Size, side: u32 },
    #[error("OpenGL has no memory left to {action}")]
    GlMemory { action: &'static str },
    #[error("{frames} frames of {size} are past a sheet's limit of {max}x{max}", max = Size::MAX_SIDE)]
    Sheet { frames: u64, size: Size },
    #[error("an APNG can't hold {0} frames")]
    ApngFrames(u64),
    #[error("a GIF's frame can last 655 s at most, so the frame rate is too low")]
    GifDelay,
}

/// How a kernel or a driver misbehaved.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it and its fields are")]
pub enum FaultError {
    #[error("{call} failed: {reason}")]
    Call { call: &'static str, reason: String },
    #[error("{call} failed with an error code of the driver's own")]
    UnknownCode { call: &'static str },
    #[error("{device} can't build pixcl's own kernels: {log}")]
    OwnKernels { device: String, log: String },
    #[error("the driver refused its own binary: {log}")]
    BinaryRefused { log: String },
    #[error("{launches} crashed at its trial frame ({how}): look for an access out of bounds")]
    TrialCrash { launches: String, how: String },
    #[error("the driver did not pass on what the kernels printed")]
    Mute,
    #[error("the time ran out before the sketch had been built and run: give more --seconds")]
    OutOfTime,
    #[error("the build was killed: is the machine out of memory?")]
    BuildKilled,
    #[error("a frame had run for {} s when a newer save came", .0.as_secs())]
    Overtaken(Duration),
    #[error("the sketch was stopped: {reason}")]
    Stopped { reason: String },
    /// Another of pixcl's processes has failed in the way that this describes.
    #[error("{0}")]
    Relayed(String),
}

/// Why an encoder failed.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it and its fields are")]
pub enum ExportError {
    #[error("video needs ffmpeg: {}, or export a .gif", Need::Ffmpeg.advice())]
    NoFfmpeg,
    #[error("{reason}")]
    Ffmpeg { reason: String },
    #[error("ffmpeg stopped early: {reason}")]
    FfmpegStopped { reason: String },
    #[error("cannot encode the GIF: {reason}")]
    Gif { reason: String },
    #[error("there was no frame to write")]
    NoFrames,
    #[error("cannot replace {}: {reason}; the new file is {}", target.display(), kept.display())]
    KeptAside { target: PathBuf, kept: PathBuf, reason: String },
}
