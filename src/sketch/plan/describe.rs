//! A plan in words, for `pixcl check` and the panel.

use super::{Binding, Keep, Pass, Plan, Resource, Shape, Values};
use crate::Size;

impl Resource {
    pub fn describe(&self, canvas: Size) -> String {
        let shape = match &self.shape {
            Shape::Image { format, size } => format!("{} {format}", size.unwrap_or(canvas)),
            Shape::Buffer { element, .. } => {
                let size = element.number().map_or(format!(" of {} bytes", element.bytes()), |_| String::new());
                format!("{} x {element}{size}", self.shape.bytes(canvas) / element.bytes())
            }
        };
        if self.sound_table.is_some() {
            return format!("{shape}, from the sound");
        }
        self.picture.as_ref().map_or(shape.clone(), |picture| format!("{shape}, from {}", picture.name))
    }
}

impl Pass {
    /// Its name and its launch, for a message about a fault.
    pub fn describe_launch(&self, canvas: Size) -> String {
        let [across, down] = self.items.on(canvas);
        let groups = match self.group {
            Some([across, down]) => format!("in groups of {across}x{down}"),
            None => "with no `local=`".into(),
        };
        format!("pass `{}` ({across}x{down} items, {groups})", self.name)
    }
}

impl Plan {
    /// All its passes, for a message about a crash that any of them may have caused.
    pub fn describe_launches(&self, canvas: Size) -> String {
        self.passes.iter().map(|pass| pass.describe_launch(canvas)).collect::<Vec<_>>().join(" or ")
    }

    /// The canvas, what each argument gets, and the guesses as lines to paste into the sketch.
    pub fn describe(&self, values: &Values) -> String {
        let mut lines = vec![self.describe_canvas()];
        for pass in &self.passes {
            let [across, down] = pass.items.on(self.size_alone());
            let times = if pass.repeat > 1 { format!(", {} times", pass.repeat) } else { String::new() };
            let once = if pass.once { ", once" } else { "" };
            lines.push(format!("pass {}: {across}x{down} items{times}{once}", pass.name));
            let width = pass.bindings.iter().map(|(argument, _)| argument.name.len()).max().unwrap_or(0);
            for (argument, binding) in &pass.bindings {
                let kind = argument.kind.to_string();
                lines.push(format!(
                    "  {:width$}  {kind:16}  {}",
                    argument.name,
                    self.describe_binding(pass, binding, values)
                ));
            }
        }
        if !self.guesses.is_empty() {
            lines.push("guesses:".into());
        }
        lines.extend(self.guessed_lines());
        lines.join("\n") + "\n"
    }

    /// The guesses as lines of a sketch. A second line for a pass would run it twice, so each pass gets one at most.
    pub fn guessed_lines(&self) -> Vec<String> {
        let line = |pragma: &str, reason: &str| format!("#pragma pixcl {pragma:32}  // {reason}");
        let mut lines = Vec::new();
        for pass in &self.passes {
            let start = format!("pass {}", pass.name);
            let own: Vec<_> = self.guesses.iter().filter(|guess| guess.pass() == Some(&pass.name)).collect();
            let options: String = own.iter().map(|guess| &guess.pragma[start.len()..]).collect();
            let reasons = own.iter().map(|guess| guess.reason.as_str()).collect::<Vec<_>>().join("; ");
            if pass.is_listed && !own.is_empty() {
                lines.push(format!("// Add `{}` to `{start}`: {reasons}", options.trim()));
            } else if !own.is_empty() {
                lines.push(line(&(start + &options), &reasons));
            }
        }
        lines.extend(self.guesses.iter().filter(|it| it.pass().is_none()).map(|it| line(&it.pragma, &it.reason)));
        lines
    }

    fn describe_canvas(&self) -> String {
        let mut parts = vec![self.size.map_or("canvas follows the window".into(), |size| format!("canvas {size}"))];
        if let Some(palette) = &self.palette {
            parts.push(format!("palette {} ({} colours)", palette.name, palette.colours.len()));
        }
        if let Some(seconds) = self.loop_seconds {
            parts.push(format!("loop of {seconds} s"));
        }
        if let Some(clip) = self.clip() {
            parts.push(match clip.rate {
                Some(rate) => {
                    format!("clip of {:.3} s at {} fps", clip.seconds(rate), (rate * 1000.0).round() / 1000.0)
                }
                None => format!("sequence of {} pictures", clip.sequence_files().len()),
            });
        }
        if let Some(sound) = &self.sound {
            parts.push(format!("sound from {}", sound.name()));
        }
        if self.is_direct() {
            parts.push("written straight into the shared texture".into());
        }
        parts.join(", ")
    }

    fn describe_binding(&self, pass: &Pass, binding: &Binding, values: &Values) -> String {
        match *binding {
            Binding::BuiltIn(built_in, _) => built_in.to_string(),
            Binding::Multiple(multiple, _) => multiple.to_string(),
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
