//! The program and the library, from outside. `scripts/test` installs what these need.

#![cfg(target_os = "linux")]

mod bad_input;
mod bench;
#[path = "../common/mod.rs"]
mod common;
mod compare;
mod debugging;
mod docs;
mod drivers;
mod editor;
mod export;
mod faults;
mod files;
mod foreign;
mod gallery;
mod gpu;
mod groups;
mod inputs;
mod library;
mod palettes;
mod reload;
mod remote;
mod sharing;
mod sketches;
mod soak;
mod sound;
mod state;
mod studio;
mod texture;
mod window;
mod wine;
