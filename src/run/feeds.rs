//! Filling resources from clips, cameras and sound before each frame.

use std::{
    borrow::Cow,
    cell::{RefCell, RefMut},
    io,
    rc::Rc,
    sync::Arc,
};

use super::{Time, memory::ResourceMemory};
use crate::{
    Error, Result, Size,
    cl::Upload,
    media::{
        Conversion, FrameBytes, Pace, Source,
        sound::{Analysis, Sound, Track},
    },
    sketch::{
        Content, Picture,
        plan::{Fitting, Plan, SoundTable},
    },
};

/// Where a runner's moving inputs come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feeding {
    /// From their sources. With [`Pace::Live`], one that fails keeps its last frame and is reported only once.
    From(Pace),
    /// A still pattern and silence take their place, so that a trial opens no file and no device.
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the program runs trials"))]
    StandIn,
    /// Each resource keeps what it has.
    Held,
}

/// An open source. Runners hand it on, so that a reload doesn't open it again.
struct Feed<T> {
    name: String,
    /// It is `None` once it has failed.
    source: Option<Box<dyn Source<T>>>,
    last: Option<Arc<T>>,
}

type SharedFeed<T> = Rc<RefCell<Feed<T>>>;

/// All that makes one feed of pictures differ from another.
#[derive(Clone, PartialEq)]
struct PictureRequest {
    picture: Picture,
    fitting: Fitting,
    fps: f64,
}

pub struct Feeds {
    pub feeding: Feeding,
    /// The rate at which a sequence is shown.
    pub fps: f64,
    /// What the `loudness` argument gets.
    pub loudness: f32,
    /// The failures of live sources, until they are taken.
    pub failures: Vec<Error>,
    pictures: Vec<(PictureRequest, SharedFeed<FrameBytes>)>,
    sound: Option<(Sound, SharedFeed<Analysis>, Option<Track>)>,
    /// What each resource was last given.
    given: Vec<Option<Arc<FrameBytes>>>,
    uploads: Rc<RefCell<Vec<Upload>>>,
}

impl<T> Feed<T> {
    fn new(name: String, source: Box<dyn Source<T>>) -> SharedFeed<T> {
        Rc::new(RefCell::new(Self { name, source: Some(source), last: None }))
    }

    fn at(&mut self, seconds: f64, pace: Pace, failures: &mut Vec<Error>) -> Result<Option<Arc<T>>> {
        let outcome = match &mut self.source {
            Some(source) => source.at(seconds, pace),
            None if pace == Pace::Exact => Err(io::Error::other("it has failed before")),
            None => Ok(None),
        };
        match outcome.map_err(Error::io(&format!("read {}", self.name))) {
            Ok(newest) => self.last = newest.or(self.last.take()),
            Err(error) => {
                self.source = None;
                if pace == Pace::Exact {
                    return Err(error);
                }
                failures.push(error);
            }
        }
        Ok(self.last.clone())
    }

    #[cfg(feature = "window")]
    fn is_behind(&self) -> bool {
        self.source.as_ref().is_some_and(|source| source.is_behind())
    }
}

/// Ramps of colour, which have as many different values as a real picture.
fn stand_in(fitting: Fitting) -> FrameBytes {
    let pixel = |x: u32, y: u32| [x as u8, y as u8, (x ^ y) as u8, u8::MAX].into();
    let pattern = image::RgbaImage::from_fn(fitting.size.width, fitting.size.height, pixel);
    fitting.apply(Cow::Owned(pattern.into())).into_owned()
}

impl PictureRequest {
    /// It is `None` in a process that doesn't have the camera.
    fn open(&self) -> Option<SharedFeed<FrameBytes>> {
        let fitting = self.fitting;
        let apply = Arc::new(move |image| fitting.apply(Cow::Owned(image)).into_owned());
        let conversion = Conversion { size: fitting.size, apply };
        let source = match &self.picture.content {
            Content::Clip(clip) => clip.play(self.fps, conversion),
            Content::Camera(camera) => camera.as_ref()?.watch(conversion),
            Content::Still | Content::Array(_) => return None,
        };
        Some(Feed::new(self.picture.name.clone(), source))
    }
}

impl Feeds {
    /// Feeds for `plan` on this `canvas`. They take over those of the `earlier` sources that still work and still suit.
    pub fn new(plan: &Plan, canvas: Size, earlier: Option<&Self>) -> Self {
        let mut feeds = Self {
            feeding: earlier.map_or(Feeding::From(Pace::Exact), |earlier| earlier.feeding),
            fps: plan.fps.unwrap_or(Time::DEFAULT_FPS),
            loudness: 0.0,
            failures: Vec::new(),
            pictures: Vec::new(),
            sound: None,
            given: vec![None; plan.resources.len()],
            uploads: earlier.map(|earlier| earlier.uploads.clone()).unwrap_or_default(),
        };
        if let Some(earlier) = earlier {
            let requests: Vec<_> = (0..plan.resources.len()).filter_map(|it| feeds.request(plan, it, canvas)).collect();
            feeds.pictures = earlier.pictures.iter().filter(|(it, _)| requests.contains(it)).cloned().collect();
            feeds.sound = earlier.sound.clone().filter(|(sound, ..)| Some(sound) == plan.sound.as_ref());
            feeds.forget_failed();
        }
        feeds
    }

    /// Has each source that has failed opened again when it is next needed.
    pub fn forget_failed(&mut self) {
        self.pictures.retain(|(_, feed)| feed.borrow().source.is_some());
        self.sound.take_if(|(_, feed, _)| feed.borrow().source.is_none());
    }

    fn request(&self, plan: &Plan, index: usize, canvas: Size) -> Option<PictureRequest> {
        let resource = &plan.resources[index];
        let picture = resource.picture.clone().filter(Picture::moves)?;
        let is_sequence = picture.clip().is_some_and(|clip| clip.rate.is_none());
        Some(PictureRequest {
            picture,
            fitting: resource.fitting(canvas),
            fps: if is_sequence { self.fps } else { 0.0 },
        })
    }

    fn picture(&mut self, request: &PictureRequest) -> Option<SharedFeed<FrameBytes>> {
        if let Some((_, feed)) = self.pictures.iter().find(|(other, _)| other == request) {
            return Some(feed.clone());
        }
        let feed = request.open()?;
        self.pictures.push((request.clone(), feed.clone()));
        Some(feed)
    }

    fn frame(&mut self, plan: &Plan, index: usize, canvas: Size, seconds: f64) -> Result<Option<Arc<FrameBytes>>> {
        let Some(request) = self.request(plan, index, canvas) else { return Ok(None) };
        if let Feeding::From(pace) = self.feeding
            && let Some(feed) = self.picture(&request)
        {
            return feed.borrow_mut().at(seconds, pace, &mut self.failures);
        }
        Ok(self.given[index].clone().or_else(|| Some(Arc::new(stand_in(request.fitting)))))
    }

    fn analysis(&mut self, sound: &Sound, seconds: f64) -> Result<Arc<Analysis>> {
        let mut heard = None;
        if let Feeding::From(pace) = self.feeding {
            if self.sound.is_none() {
                let listening = sound.listen().map_err(Error::io("make room for the sound"))?;
                self.sound = Some((sound.clone(), Feed::new(sound.name(), listening.analysis), listening.track));
            }
            if let Some((_, feed, _)) = &self.sound {
                heard = feed.borrow_mut().at(seconds, pace, &mut self.failures)?;
            }
        }
        Ok(heard.unwrap_or_else(|| Arc::new(Analysis::silence())))
    }

    /// Enqueues the writing of what each fed resource holds at `seconds`.
    pub fn fill(
        &mut self,
        queue: &ocl::Queue,
        plan: &Plan,
        canvas: Size,
        memories: &mut [Option<ResourceMemory>],
        seconds: f64,
    ) -> Result<()> {
        if self.feeding == Feeding::Held {
            return Ok(());
        }
        let analysis = plan.sound.as_ref().map(|sound| self.analysis(sound, seconds)).transpose()?;
        self.loudness = analysis.as_ref().map_or(0.0, |analysis| analysis.loudness);
        for (index, resource) in plan.resources.iter().enumerate().filter(|(_, resource)| resource.is_fed()) {
            let bytes = match (resource.sound_table, &analysis) {
                (Some(SoundTable::Spectrum), Some(analysis)) => Some(analysis.spectrum.clone()),
                (Some(SoundTable::Waveform), Some(analysis)) => Some(analysis.waveform.clone()),
                _ => self.frame(plan, index, canvas, seconds)?,
            };
            let (Some(bytes), Some(memory)) = (bytes, &mut memories[index]) else { continue };
            let has_them = self.given[index].replace(bytes.clone()).is_some_and(|given| Arc::ptr_eq(&given, &bytes));
            if !has_them || resource.has_previous || plan.is_written(index) {
                memory.swap();
                self.unfinished_uploads().push(memory.current.upload(queue, bytes)?);
            }
        }
        Ok(())
    }

    fn unfinished_uploads(&self) -> RefMut<'_, Vec<Upload>> {
        let mut uploads = self.uploads.borrow_mut();
        uploads.retain(|upload| !upload.is_done());
        uploads
    }
}

#[cfg(feature = "window")]
impl Feeds {
    /// Says that the resources no longer hold what they were given.
    pub fn forget_given(&mut self) {
        self.given.fill(None);
    }

    /// Has the sources go to `seconds`, and says whether each has a picture by now.
    pub fn have_begun(&mut self, plan: &Plan, canvas: Size, seconds: f64) -> Result<bool> {
        for index in 0..plan.resources.len() {
            self.frame(plan, index, canvas, seconds)?;
        }
        if let Some(sound) = &plan.sound {
            self.analysis(sound, seconds)?;
        }
        Ok(self.pictures.iter().all(|(_, feed)| feed.borrow().last.is_some() || feed.borrow().source.is_none()))
    }

    /// Whether a source has had to give an older frame than the one that was last asked for.
    pub fn are_behind(&self) -> bool {
        self.pictures.iter().any(|(_, feed)| feed.borrow().is_behind())
            || self.sound.as_ref().is_some_and(|(_, feed, _)| feed.borrow().is_behind())
    }

    /// The samples of the sketch's sound, if that is a file and it can be read.
    pub fn track(&self) -> Option<&Track> {
        self.sound.as_ref().filter(|(_, feed, _)| feed.borrow().source.is_some())?.2.as_ref()
    }
}
