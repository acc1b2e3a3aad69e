//! What ffmpeg calls a camera and a microphone on each system.

use std::{env::consts::OS, io, process::Command};

pub struct Device {
    /// The options that choose ffmpeg's driver for it.
    pub options: &'static str,
    pub name: String,
}

/// The camera with this `name` or number. An empty name is the first.
pub fn camera(name: &str) -> io::Result<Device> {
    let name = if name.is_empty() { "0" } else { name };
    Ok(match OS {
        "windows" => direct_show("video", name)?,
        "macos" => Device { options: "-f avfoundation -framerate 30", name: format!("{name}:none") },
        _ if name.parse::<u32>().is_ok() => Device { options: "-f v4l2", name: format!("/dev/video{name}") },
        _ => Device { options: "-f v4l2", name: name.into() },
    })
}

/// The microphone with this `name`. An empty name is the default one.
pub fn microphone(name: &str) -> io::Result<Device> {
    let or = |default| if name.is_empty() { default } else { name };
    Ok(match OS {
        "windows" => Device { options: "-f dshow -audio_buffer_size 20", ..direct_show("audio", or("0"))? },
        "macos" => Device { options: "-f avfoundation", name: format!("none:{}", or("default")) },
        _ => Device { options: "-f alsa", name: or("default").into() },
    })
}

/// DirectShow knows its devices by name alone, so a number is looked up in ffmpeg's list of this `kind`.
fn direct_show(kind: &str, name: &str) -> io::Result<Device> {
    let mut name = name.to_owned();
    if let Ok(number) = name.parse() {
        let listing = Command::new("ffmpeg").args("-list_devices true -f dshow -i dummy".split(' ')).output()?.stderr;
        let found = listed_name(&String::from_utf8_lossy(&listing), kind, number);
        name =
            found.ok_or_else(|| io::Error::other(format!("ffmpeg lists no {kind} device with the number {number}")))?;
    }
    Ok(Device { options: "-f dshow", name: format!("{kind}={name}") })
}

fn listed_name(listing: &str, kind: &str, number: usize) -> Option<String> {
    let entries = listing.lines().filter_map(|line| line.split_once('"')?.1.rsplit_once('"'));
    entries.filter(|(_, kinds)| kinds.contains(kind)).nth(number).map(|(name, _)| name.into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_direct_show_device_is_found_by_its_number() {
        let listing = "[dshow @ 1] \"Front\" (video)\n[dshow @ 1]   Alternative name \"@device_video\"\n\
            [dshow @ 1] \"Mic (USB)\" (audio)\n[dshow @ 1] \"Card\" (audio, video)";
        assert_eq!(super::listed_name(listing, "video", 1).unwrap(), "Card");
        assert_eq!(super::listed_name(listing, "audio", 0).unwrap(), "Mic (USB)");
        assert_eq!(super::listed_name(listing, "video", 2), None);
    }
}
