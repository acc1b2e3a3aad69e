//! Running the user's ffmpeg, ffprobe and ffplay, and giving them files safely.

use std::{
    collections::VecDeque,
    ffi::{OsStr, OsString},
    io::{self, BufRead, BufReader, Read},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
};

use crate::system::{advice::Need, capture, tools};

/// The formats that hold their own data. Any other, such as a playlist, could name more files or an address.
const CONTAINERS: &str = "aac,ac3,aiff,asf,au,avi,caf,dv,flac,flv,h264,hevc,ivf,matroska,mov,mp3,mpeg,mpegts,mxf,nut,ogg,\
    w64,wav,wv,yuv4mpegpipe";
/// What ffmpeg says when a part of a file is missing. It then skips that part, and succeeds.
const SIGNS_OF_DAMAGE: [&str; 5] =
    ["partial file", "ended prematurely", "Packet corrupt", "EBML number", "exceeds containing master"];
const MOST_COMPLAINTS: usize = 4;

/// The command line of one of the three programs.
pub struct Job(Command);

impl Job {
    /// `program`, which is to print only errors.
    pub fn new(program: &str) -> Self {
        let mut command = Command::new(program);
        command.args(["-hide_banner", "-v", "error"]).env("AV_LOG_FORCE_NOCOLOR", "1").env_remove("FFREPORT");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        tools::spare_from_interrupts(&mut command);
        Self(command)
    }

    /// Adds pixcl's own `options`, which spaces part. Text of the user's never goes in here.
    pub fn options(mut self, options: &str) -> Self {
        self.0.args(options.split_whitespace());
        self
    }

    /// Adds `path` in a form that can't be taken for an option or an address.
    pub fn file(mut self, path: &Path) -> Self {
        self.0.arg(OsString::from_iter([OsStr::new("file:"), path.as_os_str()]));
        self
    }

    /// Reads the user's file at `path`, and nothing that it may refer to.
    pub fn input(self, path: &Path) -> Self {
        self.options(&format!("-protocol_whitelist file -format_whitelist {CONTAINERS} -i")).file(path)
    }

    /// Captures from the `device`. With its driver named, ffmpeg takes the name for nothing else.
    pub fn capture(self, device: &capture::Device) -> Self {
        let mut job = self.options(device.options).options("-i");
        job.0.arg(&device.name);
        job
    }

    /// It reads what pixcl writes to it, and ends when that does.
    #[cfg(feature = "window")]
    pub fn fed(mut self) -> Self {
        self.0.stdin(Stdio::piped()).stdout(Stdio::null());
        self
    }

    /// It ends with the thread that starts it, even if pixcl is killed.
    pub fn tied_to_thread(mut self) -> Self {
        tools::end_with_this_thread(&mut self.0);
        self
    }

    pub fn start(self) -> io::Result<Running> {
        self.start_listening(|_| false)
    }

    /// `understands` gets each line of its standard error. A line that it refuses is a complaint.
    pub fn start_listening(mut self, understands: impl FnMut(&str) -> bool + Send + 'static) -> io::Result<Running> {
        let program = self.0.get_program().display().to_string();
        log::debug!("starting {:?}", self.0);
        let mut child = self.0.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                io::Error::new(error.kind(), format!("this needs {program}: {}", Need::Ffmpeg.advice()))
            }
            _ => io::Error::other(format!("{program} doesn't start: {error}")),
        })?;
        let log = child.stderr.take().expect("it is piped");
        let output = child.stdout.take().inspect(tools::widen_pipe).map(BufReader::new);
        let is_damaged = Arc::new(AtomicBool::new(false));
        let flag = is_damaged.clone();
        let complaints = Some(thread::spawn(move || listen(log, understands, &flag)));
        Ok(Running { program, child, output, complaints, is_damaged })
    }
}

/// Reads `log` to its end, and gives its last few complaints. It sets `is_damaged` as soon as one says so.
fn listen(log: impl Read, mut understands: impl FnMut(&str) -> bool, is_damaged: &AtomicBool) -> String {
    let mut complaints = VecDeque::new();
    let mut line = Vec::new();
    for byte in BufReader::new(log).bytes().map_while(Result::ok) {
        // ffplay ends its lines of status with a carriage return alone.
        if byte != b'\n' && byte != b'\r' {
            line.push(byte);
            continue;
        }
        let text = String::from_utf8_lossy(&std::mem::take(&mut line)).trim().to_owned();
        if text.is_empty() || understands(&text) || text.starts_with("Last message repeated") {
            continue;
        }
        is_damaged.fetch_or(SIGNS_OF_DAMAGE.iter().any(|sign| text.contains(sign)), Ordering::Relaxed);
        // A line starts with the part of ffmpeg that speaks, and its address.
        let complaint = text.rsplit_once("] ").filter(|_| text.starts_with('[')).map_or(&*text, |(_, rest)| rest);
        if !complaints.iter().any(|earlier| earlier == complaint) {
            complaints.push_back(complaint.to_owned());
        }
        if complaints.len() > MOST_COMPLAINTS {
            complaints.pop_front();
        }
    }
    Vec::from(complaints).join("; ")
}

/// A job that has been started. It is killed when this is dropped.
pub struct Running {
    program: String,
    child: Child,
    output: Option<BufReader<ChildStdout>>,
    complaints: Option<JoinHandle<String>>,
    is_damaged: Arc<AtomicBool>,
}

impl Running {
    pub fn output(&mut self) -> &mut impl BufRead {
        self.output.as_mut().expect("only a job that is fed has none")
    }

    /// The next `length` bytes of its output, or `None` if that ends before them.
    pub fn read_block(&mut self, length: usize) -> io::Result<Option<Vec<u8>>> {
        let mut block = Vec::with_capacity(length);
        self.output().take(length as u64).read_to_end(&mut block)?;
        Ok((block.len() == length).then_some(block))
    }

    #[cfg(feature = "window")]
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        io::Write::write_all(self.child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?, bytes)
    }

    #[cfg(feature = "window")]
    pub fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    /// Fails if it has found its input to be damaged so far.
    pub fn check_input(&self) -> io::Result<()> {
        if self.is_damaged.load(Ordering::Relaxed) {
            return Err(io::Error::other("the file is damaged or cut short"));
        }
        Ok(())
    }

    /// Closes its input and waits for its end. If it has succeeded, this gives what it complained of on the way.
    pub fn finish(&mut self) -> io::Result<String> {
        let status = self.child.wait()?;
        let complaints = self.complaints.take().and_then(|thread| thread.join().ok()).unwrap_or_default();
        self.check_input()?;
        let program = &self.program;
        match (status.success(), complaints.is_empty()) {
            (true, _) => Ok(complaints),
            _ if complaints.contains("Format not on whitelist") => {
                Err(io::Error::other("its format is not one that pixcl lets ffmpeg read: convert it first"))
            }
            (false, true) => Err(io::Error::other(format!("{program} failed ({status})"))),
            (false, false) => Err(io::Error::other(format!("{program} failed: {complaints}"))),
        }
    }

    /// Why a job that should have gone on for ever has ended.
    pub fn loss(&mut self) -> io::Error {
        match self.finish() {
            Ok(complaints) if complaints.is_empty() => io::Error::other("it has stopped"),
            Ok(complaints) => io::Error::other(complaints),
            Err(error) => error,
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
