//! A plan in words, for `pixcl check` and the panel.

use std::fmt::Write;

use super::{Binding, Keep, Pass, Plan, Resource, Shape, Values};
use crate::Size;

impl Resource {
    pub fn describe(&self, canvas: Size) -> String {
        let shape = match &self.shape {
            Shape::Image { format, size } => format!("{} {}", size.unwrap_or(canvas), format.name()),
            Shape::Buffer { element, .. } => {
                let size = element.number().map_or(format!(" of {} bytes", element.bytes()), |_| String::new());
                format!("{} x {element}{size}", self.shape.bytes(canvas) / element.bytes())
            }
        };
        self.picture.as_ref().map_or(shape.clone(), |picture| format!("{shape}, from {}", picture.name))
    }
}

impl Plan {
    pub fn describe(&self, values: &Values) -> String {
        let canvas = self.size_alone();
        let mut text = format!("canvas {}", self.size.map_or("follows the window".into(), |size| size.to_string()));
        let mut add = |more: String| text.write_str(&more).expect("a string takes any text");
        self.palette
            .iter()
            .for_each(|palette| add(format!(", palette {} ({} colours)", palette.name, palette.colours.len())));
        self.loop_seconds.iter().for_each(|seconds| add(format!(", loop of {seconds} s")));
        add(if self.is_direct() { ", written straight into the shared texture\n" } else { "\n" }.into());
        for pass in &self.passes {
            let [across, down] = pass.items.on(canvas);
            let times = if pass.repeat > 1 { format!(", {} times", pass.repeat) } else { String::new() };
            add(format!("pass {}: {across}x{down} items{times}{}\n", pass.name, if pass.once { ", once" } else { "" }));
            let width = pass.bindings.iter().map(|(argument, _)| argument.name.len()).max().unwrap_or(0);
            for (argument, binding) in &pass.bindings {
                let kind = argument.kind.to_string();
                add(format!(
                    "  {:width$}  {kind:16}  {}\n",
                    argument.name,
                    self.describe_binding(pass, binding, values)
                ));
            }
        }
        self.guesses.iter().for_each(|guess| add(format!("guess: {}; to settle it: {}\n", guess.what, guess.flag)));
        text
    }

    fn describe_binding(&self, pass: &Pass, binding: &Binding, values: &Values) -> String {
        match *binding {
            Binding::Input(input, _) => input.name().into(),
            Binding::Param(index, _) => {
                let param = &self.params[index];
                format!("parameter {} = {}", param.name, param.spell(&param.value(values)))
            }
            Binding::Resource(index) => {
                let resource = &self.resources[index];
                let role = if index == self.screen { "the screen" } else { &resource.name };
                format!("{role}: {}", resource.describe(self.size_alone()))
            }
            Binding::Previous(index) => match pass.keeps.iter().find(|&&(kept, _)| kept == index) {
                Some((_, Keep::Swap)) => format!("{} before this launch, by a swap", self.resources[index].name),
                Some((_, Keep::Copy)) => format!("{} before this launch, by a copy", self.resources[index].name),
                None => "the last frame, by a swap".into(),
            },
            Binding::Palette => "the palette".into(),
            Binding::Keys => "the keys".into(),
            Binding::Sampler(sampling) => format!(
                "sampler: {}, {}, in {}",
                if sampling.linear { "linear" } else { "nearest" },
                if sampling.repeat { "repeating" } else { "clamped" },
                if sampling.normalized { "0..1" } else { "pixels" },
            ),
            Binding::Local(bytes) => format!("{bytes} bytes of local memory"),
        }
    }
}
