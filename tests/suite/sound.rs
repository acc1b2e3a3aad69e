//! Sound files and a microphone, through the real ffmpeg. The sound card is a generated one.

use std::{f64::consts::TAU, fs};

use crate::{
    common::{live::*, *},
    inputs::{ffmpeg, stream},
    reload::WINDOW,
};

const LISTENER: &str = "#pragma pixcl size 16x16
kernel void k(write_only image2d_t screen, constant float *spectrum, global const float *waveform, float loudness) {
    float4 heard = (float4)(spectrum[100], loudness, waveform[511], 1.0f);
    write_imagef(screen, (int2)(get_global_id(0), get_global_id(1)), heard);
}";
/// The frequency in the middle of bin 100.
const TONE: f64 = 100.0 * 44100.0 / 2048.0;

/// A tone of this `amplitude` in the left channel alone, as 16-bit samples at 44.1 kHz.
fn tone(amplitude: f64, seconds: usize) -> Vec<u8> {
    let left = |index: usize| (32768.0 * amplitude * (TAU * TONE * index as f64 / 44100.0).sin()).round() as i16;
    (0..44100 * seconds).flat_map(|index| [left(index), 0]).flat_map(i16::to_le_bytes).collect()
}

/// What [`LISTENER`] shows in red and green, once a tone of this `amplitude` in one channel has lasted some `steps`.
fn expected_levels(amplitude: f64, steps: i32) -> [f64; 2] {
    let magnitude = amplitude / 2.0 * 0.42 / 2.0 * (1.0 - 0.8f64.powi(steps));
    [(20.0 * magnitude.log10() + 100.0) / 70.0, amplitude / 2.0 / 2f64.sqrt()].map(|level| 255.0 * level)
}

fn is_near(colour: [u8; 3], levels: [f64; 2]) -> bool {
    colour.iter().zip(levels).all(|(&got, wanted)| (f64::from(got) - wanted).abs() <= 1.0)
}

pub fn a_tone_is_analysed(sandbox: &Sandbox) {
    sandbox.write("a.cl", LISTENER);
    sandbox.write("tone.raw", tone(0.2, 3));
    ffmpeg(sandbox, "-f s16le -ar 44100 -ac 2 -i tone.raw tone.wav");
    assert_eq!(sandbox.colour("a.cl --audio tone.wav"), [0, 0, 128]);
    let colour = sandbox.colour("a.cl --audio tone.wav --start 120");
    assert!(is_near(colour, expected_levels(0.2, 120)), "{colour:?}");

    let spectrum = |options: &str| {
        sandbox.ok(&format!("render a.cl --audio tone.wav {options} --dump spectrum=s.npy"));
        sandbox.read("s.npy")
    };
    assert!(
        spectrum("--frames 13") == spectrum("--start 12") && spectrum("--start 12") == spectrum("--fps 5 --start 1")
    );
    assert!(spectrum("--start 12") != spectrum("--start 13"));
    let file = spectrum("--start 120");
    let bins: Vec<f32> = bytemuck::pod_collect_to_vec(&file[file.len() - 2048..]);
    assert!((0..512usize).all(|bin| (bins[bin] > 0.0) == (bin.abs_diff(100) <= 2)), "{bins:?}");
}

#[test]
fn sound_is_analysed_on_a_fixed_step_and_exported() {
    let sandbox = Sandbox::new();
    a_tone_is_analysed(&sandbox);
    ffmpeg(&sandbox, "-i tone.wav -af pan=mono|c0=c0 -ar 48000 mono.flac");
    assert!(is_near(sandbox.colour("a.cl --audio mono.flac --start 120"), [255.0, expected_levels(0.4, 120)[1]]));
    sandbox.ok("check a.cl --audio tone.wav --write");
    sandbox.ok("render a.cl --fps 10 -o a.mp4");
    assert_eq!(stream(&sandbox, "a.mp4", "v", "nb_frames") + &stream(&sandbox, "a.mp4", "a", "codec_name"), "30aac");

    sandbox.write("b.cl", format!("#pragma pixcl param loudness 7\n{}", solid(", float loudness", "loudness")));
    assert_eq!([sandbox.colour("b.cl"), sandbox.colour("b.cl --audio tone.wav")], [[7; 3], [0; 3]]);
    sandbox.write("b.cl", solid(", global int *spectrum", "spectrum[x]"));
    sandbox.fails("check b.cl --audio tone.wav", 1, "`spectrum` must point to float");
}

/// A sandbox whose default sound card records `heard.raw` and plays into `played.raw`.
fn with_sound_card(sandbox: Sandbox) -> Sandbox {
    let card =
        "pcm.!default { type file; slave.pcm { type null }; file \"played.raw\"; infile \"heard.raw\"; format raw }";
    sandbox.write("alsa.conf", card);
    let configuration = sandbox.path("alsa.conf");
    // ALSA parts its list of files at spaces, which the sandbox's own path has.
    let link = sandbox.state.path().join("alsa.conf");
    std::os::unix::fs::symlink(configuration, &link).unwrap();
    sandbox.env("ALSA_CONFIG_PATH", link).env("SDL_AUDIODRIVER", "alsa")
}

#[test]
fn a_microphone_is_heard() {
    let sandbox = with_sound_card(Sandbox::with(LISTENER));
    sandbox.write("tone.raw", tone(0.2, 40));
    ffmpeg(&sandbox, "-f s16le -ar 44100 -ac 2 -i tone.raw -ar 48000 -f s16le heard.raw");
    let frames = sandbox.ok("render a.cl --audio mic --fps 1 --frames 3 -o -").bytes;
    let colour = *frames[2 * 16 * 16 * 4..].first_chunk().unwrap();
    assert!(is_near(colour, expected_levels(0.2, 120)), "{colour:?}");
    sandbox.fails("check a.cl --audio mic:nothing", 1, "cannot read the microphone");
}

#[test]
fn the_window_plays_the_sound_while_its_clock_runs() {
    let desktop = Desktop::new(with_sound_card(Sandbox::with(LISTENER)));
    desktop.write("tone.raw", tone(0.2, 30));
    ffmpeg(&desktop, "-f s16le -ar 44100 -ac 2 -i tone.raw tone.wav");
    let live = desktop.open(&format!("a.cl --audio tone.wav {WINDOW}"));
    live.until("the tone's level", || live.colour().is_some_and(|colour| is_near(colour, expected_levels(0.2, 120))));
    let played = || fs::read(desktop.path("played.raw")).unwrap_or_default();
    live.until("the tone to be played", || {
        let samples: Vec<i16> = bytemuck::pod_collect_to_vec(&played());
        samples.iter().max().is_some_and(|&peak| (6500..6600).contains(&peak))
    });
    live.keys("space");
    let at_pause = played().len();
    live.until("silence", || played()[at_pause..].ends_with(&[0; 1 << 17]));
    live.quit();
}

#[test]
fn the_default_track_is_heard_and_an_mp3_loops_without_its_padding() {
    let sandbox = Sandbox::with(solid(", float loudness", "loudness > 0.01f ? 255 : 0"));
    let tracks = "-f lavfi -i anullsrc=d=2 -f lavfi -i sine=d=2:r=48000 -map 0 -map 1";
    ffmpeg(&sandbox, &format!("{tracks} -disposition:a:0 0 -disposition:a:1 default -c:a flac two.mka"));
    assert_eq!(sandbox.colour("a.cl --audio two.mka --start 30"), [255; 3]);
    ffmpeg(&sandbox, "-i two.mka -map 0:1 a.mp3");
    sandbox.ok("render a.cl --audio a.mp3 --fps 100 -o out/%d.png");
    assert_eq!(fs::read_dir(sandbox.path("out")).unwrap().count(), 200);
}

#[test]
fn a_videos_sound_is_cut_to_its_picture_only_if_that_is_shown() {
    let sandbox = Sandbox::with(solid(", read_only image2d_t clip, float loudness", "255 * loudness"));
    ffmpeg(
        &sandbox,
        "-f lavfi -i testsrc=s=16x16:r=10:d=1 -f lavfi -i aevalsrc=gte(t\\,1)*sin(999*t):d=3 -c:a flac a.mkv",
    );
    assert!(sandbox.colour("a.cl --audio a.mkv --fps 10 --start 25")[0] > 50);
    assert_eq!(sandbox.colour("a.cl --audio a.mkv --input ./a.mkv --fps 10 --start 25")[0], 0);
}

#[test]
fn a_change_of_sample_rate_adds_no_silence() {
    let sandbox = Sandbox::with(solid(", float loudness", "loudness > 0.01f ? 255 : 0"));
    ffmpeg(&sandbox, "-f lavfi -i sine=d=3:r=44100 1.mp3 -f lavfi -i sine=d=3:r=48000 -map 1 -ac 2 2.mp3");
    sandbox.write("both.mp3", [sandbox.read("1.mp3"), sandbox.read("2.mp3")].concat());
    ffmpeg(&sandbox, "-i both.mp3 -c copy both.ts");
    for (name, frame) in [("both.mp3", 33), ("both.mp3", 50), ("both.ts", 50)] {
        assert_eq!(
            sandbox.colour(&format!("a.cl --audio {name} --fps 10 --start {frame}")),
            [255; 3],
            "{name} {frame}"
        );
    }
}
