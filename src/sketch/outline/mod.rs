//! The outline of a plan: the passes, their arguments and their resources, by the manual's rules alone.
//!
//! Inference reads an outline to find what the pragmas leave open, and binding makes a plan of one in which nothing is.

mod uses;

use std::path::{Path, PathBuf};

pub use uses::{SCREEN, Use};

use super::{
    Files, Items, Picture, Revision,
    facts::KernelFacts,
    gallery,
    plan::Plan,
    settings::{Located, PassSpec, ResourceSpec, Settings, value},
    signature::{Element, Signature},
    source::Origin,
    suggest,
};
use crate::{Place, Result, Size, UsageError};

pub struct Outline<'a> {
    pub revision: &'a Revision,
    /// The revision's settings, with the guesses so far.
    pub settings: &'a Settings,
    /// Every kernel, whether or not it runs.
    pub signatures: &'a [Signature],
    pub passes: Vec<PassOutline<'a>>,
    pub uses: Vec<Use<'a>>,
    pub resources: Vec<ResourceOutline<'a>>,
    /// The index of the resource that is shown, once one is.
    pub screen: Option<usize>,
    /// The index of the resource that takes the `input` that names none.
    pub input: Option<usize>,
    /// Whether a pass has an argument called `screen`, and so was written for pixcl.
    pub is_native: bool,
}

pub struct PassOutline<'a> {
    pub spec: PassSpec,
    pub signature: &'a Signature,
    pub facts: &'a KernelFacts,
    /// Where its kernel is defined.
    pub place: Place,
}

pub struct ResourceOutline<'a> {
    /// The name that it is bound by. A screen that is an argument of another name keeps that name.
    pub name: &'a str,
    /// What the pragmas say of it, under any of its names.
    pub spec: ResourceSpec,
    pub picture: Option<Picture>,
}

impl PassOutline<'_> {
    pub fn group(&self) -> Option<[usize; 2]> {
        value(&self.spec.local).or(self.signature.group)
    }
}

/// The sound takes the place of whatever pragmas have put into its table for when there is none.
fn sound_table_spec(place: Place) -> ResourceSpec {
    let origin = Origin::CommandLine;
    ResourceSpec {
        count: Some(Located { value: crate::media::sound::BINS, place: place.clone(), origin }),
        fill: Some(Located { value: 0.into(), place: place.clone(), origin }),
        place,
        ..ResourceSpec::default()
    }
}

impl<'a> Outline<'a> {
    pub fn new(revision: &'a Revision, settings: &'a Settings, signatures: &'a [Signature]) -> Result<Self> {
        let mut outline = Self {
            revision,
            settings,
            signatures,
            passes: Vec::new(),
            uses: Vec::new(),
            resources: Vec::new(),
            screen: None,
            input: None,
            is_native: false,
        };
        outline.add_passes()?;
        outline.add_resources();
        outline.place_input();
        outline.open_pictures()?;
        Ok(outline)
    }

    /// The kernels that no other kernel calls, in the order of the source.
    pub fn entries(&self) -> Vec<&'a Signature> {
        let facts = |signature: &Signature| self.revision.facts.kernel(&signature.name);
        let order = |signature: &Signature| self.revision.facts.kernels.iter().position(|it| it.name == signature.name);
        let mut entries: Vec<_> = self.signatures.iter().collect();
        entries.sort_by_key(|signature| order(signature).unwrap_or(usize::MAX));
        if entries.iter().any(|signature| !facts(signature).is_called) {
            entries.retain(|signature| !facts(signature).is_called);
        }
        entries
    }

    fn find_kernel(&self, name: &str) -> Result<&'a Signature, String> {
        let found = self.signatures.iter().find(|signature| signature.name == name);
        found.ok_or_else(|| suggest::unknown("kernel", name, self.signatures.iter().map(|it| it.name.as_str())))
    }

    fn add_passes(&mut self) -> Result<()> {
        let Some(&first) = self.entries().first() else {
            let message = "there is no kernel here: write one, such as `kernel void art(write_only image2d_t screen)`";
            return Err(self.revision.source.start().error(message).into());
        };
        let chosen = match &self.revision.kernel {
            Some(name) => self
                .find_kernel(name)
                .map_err(|explanation| UsageError::UnknownKernel { name: name.clone(), explanation })?,
            None => first,
        };
        if self.settings.passes.is_empty() {
            self.add_pass(PassSpec::default(), chosen);
        }
        for listing in &self.settings.passes {
            let signature = self.find_kernel(&listing.value.kernel).map_err(|message| listing.place.error(message))?;
            self.add_pass(listing.value.clone(), signature);
        }
        Ok(())
    }

    fn add_pass(&mut self, spec: PassSpec, signature: &'a Signature) {
        let source = &self.revision.source;
        let kernel = self.revision.facts.kernel(&signature.name);
        for argument in &signature.args {
            let facts = kernel.argument(&argument.name);
            let (name, is_previous) = self.source_of(argument);
            let place = source.place(facts.position.or(kernel.position));
            self.uses.push(Use { pass: self.passes.len(), argument, facts, place, name, is_previous, resource: None });
            self.is_native |= argument.name == SCREEN;
        }
        self.passes.push(PassOutline { spec, signature, facts: kernel, place: source.place(kernel.position) });
    }

    fn add_resources(&mut self) {
        let mut names = Vec::new();
        for argument in self.uses.iter().filter(|it| it.is_memory()) {
            if !names.contains(&argument.name) && self.is_resource(argument.name) {
                names.push(argument.name);
            }
        }
        for argument in self.uses.iter_mut().filter(|it| it.is_memory()) {
            argument.resource = names.iter().position(|name| *name == argument.name);
        }
        for (index, &name) in names.iter().enumerate() {
            let mut label = name;
            let shown = self.uses_of(index).find(|it| name == SCREEN && !it.is_previous).map(|it| it.argument);
            if let Some(shown) = shown {
                label = &shown.name;
                self.screen = Some(index);
            }
            // A pragma may know it by an argument's own name, unless that is another resource's.
            let own_names = self.uses_of(index).map(|it| it.argument.name.as_str()).filter(|own| !names.contains(own));
            let mut specs = [name].into_iter().chain(own_names).filter_map(|name| self.settings.resources.get(name));
            let unsaid = || ResourceSpec { place: self.first_use(index).place.clone(), ..ResourceSpec::default() };
            let mut spec = specs.next().cloned().unwrap_or_else(unsaid);
            for other in specs {
                spec.merge(other);
            }
            if self.sound_table(name).is_some() {
                spec = sound_table_spec(spec.place);
            }
            self.resources.push(ResourceOutline { name: label, spec, picture: None });
        }
    }

    /// Gives the `input` that names no resource to the one that has the same file, or to the only one that can take it.
    fn place_input(&mut self) {
        let Some(file) = &self.settings.input else { return };
        let has_it = |resource: &ResourceOutline| value(&resource.spec.file).as_ref() == Some(&file.value);
        let candidates = self.input_candidates();
        self.input = match candidates[..] {
            [only] => Some(only),
            _ => candidates.into_iter().find(|&index| has_it(&self.resources[index])),
        };
        if let Some(index) = self.input {
            self.resources[index].spec.file = Some(file.clone());
        }
    }

    /// The resources that are equally fit to take the `input` that names none.
    pub fn input_candidates(&self) -> Vec<usize> {
        let spec = |index: usize| &self.resources[index].spec;
        let is_empty = |index| spec(index).values.is_none() && spec(index).fill.is_none() && Some(index) != self.screen;
        let is_free = |index| is_empty(index) && !self.uses_of(index).any(Use::may_write);
        let tiers: [&dyn Fn(usize) -> bool; 5] = [
            &|index| is_free(index) && self.first_use(index).is_image(),
            &|index| spec(index).file.is_some(),
            &is_free,
            &|index| is_empty(index) && !self.uses_of(index).any(Use::does_write),
            &|index| Some(index) == self.screen && self.uses_of(index).any(Use::may_read),
        ];
        let members =
            |tier: &dyn Fn(usize) -> bool| (0..self.resources.len()).filter(|&it| tier(it)).collect::<Vec<_>>();
        tiers.into_iter().map(members).find(|members| !members.is_empty()).unwrap_or_default()
    }

    fn open_pictures(&mut self) -> Result<()> {
        let open = |file: &Located<PathBuf>| match self.revision.pictures.get(&file.value) {
            Some(picture) => Ok(picture.clone()),
            // A guess names no other file than those that the revision has read, and the sample.
            None => Picture::open(Path::new(gallery::SAMPLE), &file.place, &mut Files::default()),
        };
        for resource in &mut self.resources {
            resource.picture = resource.spec.file.as_ref().map(open).transpose()?;
        }
        for index in 0..self.resources.len() {
            self.count_list(index);
        }
        Ok(())
    }

    /// Gives the buffer with this index the length of its array, if that is a list and no pragma has a count.
    fn count_list(&mut self, index: usize) {
        let element = self.main_use(index).map(|(_, element)| element);
        let ResourceOutline { spec, picture, .. } = &mut self.resources[index];
        let length = picture.as_ref().and_then(|picture| picture.array()?.list_length(element?));
        if let (Some(value), Some(file), None) = (length, &spec.file, &spec.count) {
            spec.count = Some(Located { value, place: file.place.clone(), origin: file.origin });
        }
    }

    /// The arguments that get the resource with this index.
    pub fn uses_of(&self, resource: usize) -> impl Iterator<Item = &Use<'a>> + Clone {
        self.uses.iter().filter(move |it| it.resource == Some(resource))
    }

    pub fn first_use(&self, resource: usize) -> &Use<'a> {
        self.uses_of(resource).next().expect("a resource has a use")
    }

    /// The arguments of the pass with this index.
    pub fn uses_in(&self, pass: usize) -> impl Iterator<Item = &Use<'a>> + Clone {
        self.uses.iter().filter(move |it| it.pass == pass)
    }

    /// The use that decides a buffer's type, and that type. Passes may see a buffer as different types, and it must be
    /// large enough for each.
    pub fn main_use(&self, resource: usize) -> Option<(&Use<'a>, &'a Element)> {
        let pointers = self.uses_of(resource).filter_map(|it| Some((it, it.element()?)));
        pointers.min_by_key(|(it, element)| std::cmp::Reverse((element.bytes(), it.may_write())))
    }

    /// Whether the resource with this index is shown or is filled from a picture.
    pub fn is_picture(&self, resource: usize) -> bool {
        Some(resource) == self.screen
            || self.resources[resource].picture.as_ref().is_some_and(|it| it.array().is_none())
    }

    /// The resource whose picture sets the canvas when no pragma does.
    pub fn leading_picture(&self) -> Option<&ResourceOutline<'a>> {
        let input = self.input.map(|index| &self.resources[index]);
        let has_size = |resource: &&ResourceOutline| {
            resource.picture.as_ref().is_some_and(|it| it.array().is_none() || resource.spec.count.is_none())
        };
        input.into_iter().chain(&self.resources).find(has_size)
    }

    /// The canvas. `None` follows the window.
    pub fn size(&self) -> Option<Size> {
        let of_picture =
            |it: &ResourceOutline| value(&it.spec.size).flatten().or(it.picture.as_ref().map(|picture| picture.size));
        let by_default = || Some(self.leading_picture().and_then(of_picture).unwrap_or(Plan::DEFAULT_SIZE));
        value(&self.settings.size).unwrap_or_else(by_default)
    }

    /// The canvas when there is no window to follow.
    pub fn canvas(&self) -> Size {
        self.size().unwrap_or(Plan::DEFAULT_SIZE)
    }

    /// The launch of the pass with this index.
    pub fn items(&self, pass: usize) -> Items {
        match value(&self.passes[pass].spec.items) {
            Some(items) => items,
            None if self.passes[pass].facts.is_linear => {
                self.list_length(pass).map_or(Items::Pixels, |it| Items::Fixed([it, 1]))
            }
            None => Items::Canvas,
        }
    }

    /// The count of the buffer that a one-dimensional pass works through. With none, it works through the pixels.
    fn list_length(&self, pass: usize) -> Option<usize> {
        let count = |it: &Use| value(&self.resources[it.resource?].spec.count);
        let written = self.uses_in(pass).filter(|it| it.may_write());
        let mut written_by_item = written.clone().filter(|it| it.facts.is_written_by_item).peekable();
        if written_by_item.peek().is_some() {
            return written_by_item.find_map(count);
        }
        // The pass scatters, as one does that plots a list of points.
        self.uses_in(pass).filter(|it| it.facts.is_read_by_item).chain(written).find_map(count)
    }
}
