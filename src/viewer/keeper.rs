//! Losing no values: what is unsaved is kept on disk, printed at the end, and offered back at the next opening.

use super::{actions::Action, app::App, kept::KeptFile};
use crate::{
    Result, Severity,
    sketch::{
        Change,
        palette::Mapping,
        plan::{Param, Values},
    },
};

#[derive(Default)]
pub struct Keeper {
    /// Whether something may have changed since the values were last kept.
    pub is_behind: bool,
    /// The key of the sketch that was last kept, and its pragmas. Another window may have kept its own since.
    written: Option<(String, Vec<String>)>,
}

impl App {
    /// The pragmas for what differs from the sketch's files.
    pub fn unsaved(&self) -> Vec<String> {
        self.pragmas_beyond(&[], &Mapping::default())
    }

    /// The same, less the `given` values and the parts of the palette that are `given_mapping`'s.
    fn pragmas_beyond(&self, given: &[(String, String)], given_mapping: &Mapping) -> Vec<String> {
        let Some(plan) = &self.plan else { return Vec::new() };
        let values = &self.session.work.tuning.values;
        let given = plan.values(given).unwrap_or_default();
        let is_unsaved = |param: &&Param| param.is_changed(values) && param.literal(values) != param.literal(&given);
        let mut pragmas: Vec<_> = plan.settable_params().filter(is_unsaved).map(|param| param.pragma(values)).collect();
        let started_with = given_mapping.clone().or(plan.own_mapping.clone());
        let mapping = plan.unsaved_mapping().beyond(&started_with).with_absolute_path();
        pragmas.extend(mapping.pragma().map(|words| format!("#pragma pixcl {words}")));
        pragmas
    }

    /// Offers the values that were left unsaved when the sketch was last open.
    pub fn offer_kept(&mut self) {
        // Nobody is there to answer in a run of a set number of frames.
        let (Some(file), None) = (KeptFile::of(&self.sketch()), self.options.frames) else { return };
        let kept = file.read();
        self.session.work.offered.clone_from(&kept);
        self.keeper.written = Some((file.key, kept));
        self.drop_idle_offers();
        if !self.session.work.offered.is_empty() {
            let how = if self.session.has_panel { "the panel" } else { "the panel, behind Tab," };
            let text = format!("{} was left with unsaved values: {how} can restore them", self.name());
            self.status.announce(Severity::Note, text);
        }
    }

    /// Stops offering the values that the sketch has anyway.
    fn drop_idle_offers(&mut self) {
        let Some(plan) = &self.plan else { return };
        let work = &mut self.session.work;
        work.offered.retain(|pragma| match Change::read(pragma) {
            // Its pass may only be left out for now.
            Some(Change::Param(name, _)) if plan.param_named(&name).is_none() => true,
            Some(change) => plan.is_altered_by(&change, &Values::new()),
            None => false,
        });
    }

    pub fn restore(&mut self) -> Result<()> {
        let offered = std::mem::take(&mut self.session.work.offered);
        self.undo.end_gesture();
        self.act(Action::Change(offered.iter().filter_map(|pragma| Change::read(pragma)).collect()))
    }

    pub fn discard(&mut self) {
        self.session.work.offered.clear();
        self.keeper.is_behind = true;
    }

    /// Brings the kept values and the supervisor's last note up to date, if they may be behind.
    pub fn keep_unsaved(&mut self) {
        if !std::mem::take(&mut self.keeper.is_behind) || self.plan.is_none() {
            return;
        }
        let sketch = self.sketch();
        // What the command line gave is not lost with the window.
        let given_mapping =
            if self.session.opened.is_none() { self.options.sketch.given_mapping() } else { Mapping::default() };
        let mut unsaved = self.pragmas_beyond(&sketch.values, &given_mapping);
        let key = sketch.identity();
        unsaved.extend(self.left_out_pragmas(&key));
        self.note_farewell(key, &unsaved);
        let Some(file) = KeptFile::of(&sketch) else { return };

        // An offer that has had no answer is kept too, unless there is a newer value for the same thing.
        let subject = |pragma: &String| Change::read(pragma).map(|change| change.subject().map(String::from));
        let is_open = |offer: &&String| unsaved.iter().all(|pragma| subject(pragma) != subject(offer));
        let open_offers: Vec<_> = self.session.work.offered.iter().filter(is_open).cloned().collect();
        let kept = (file.key.clone(), [open_offers, unsaved].concat());
        let is_news = self.keeper.written.as_ref().map_or(!kept.1.is_empty(), |written| *written != kept);
        if is_news && let Err(error) = file.write(&kept.1) {
            self.status.notice(Severity::Warning, format!("unsaved values can't be kept: {error}"));
        }
        self.keeper.written = Some(kept);
    }

    /// What was last kept, for the sketch with this `key`, of the values whose pass has been left out since.
    fn left_out_pragmas(&self, key: &str) -> Vec<String> {
        let (Some(plan), Some((kept_key, pragmas))) = (&self.plan, &self.keeper.written) else { return Vec::new() };
        let is_left_out =
            |name: &str| self.session.work.tuning.values.contains_key(name) && plan.param_named(name).is_none();
        let is_wanted = |pragma: &&String| Change::read(pragma).is_some_and(|it| it.subject().is_some_and(is_left_out));
        if kept_key == key { pragmas.iter().filter(is_wanted).cloned().collect() } else { Vec::new() }
    }

    /// Forgets what is kept for the sketch that is open, because its values are now in a file.
    pub fn forget_unsaved(&mut self) {
        let plan = self.plan.clone();
        let Some(file) = KeptFile::of(&self.sketch()) else { return };
        // No pragma can be saved for a parameter whose pass is left out.
        let left_out = self.left_out_pragmas(&file.key);
        self.note_farewell(file.key.clone(), &left_out);
        let values = &self.session.work.tuning.values;
        let is_open = |change: Change| match (change, &plan) {
            (Change::Param(name, _), _) => !values.contains_key(&name),
            (Change::Palette(_), plan) => plan.as_ref().is_none_or(|it| it.unsaved_mapping() == Mapping::default()),
        };
        let mut offered = std::mem::take(&mut self.session.work.offered);
        offered.retain(|pragma| Change::read(pragma).is_some_and(is_open));
        let kept = [offered.clone(), left_out].concat();
        if let Err(error) = file.write(&kept) {
            log::warn!("{error}");
        }
        self.keeper.written = Some((file.key, kept));
        self.keeper.is_behind = false;
        self.session.work.offered = offered;
    }

    fn note_farewell(&mut self, key: String, unsaved: &[String]) {
        if unsaved.is_empty() {
            self.session.farewells.remove(&key);
        } else {
            let text = format!("{} has unsaved values, which its next opening will offer:", self.name());
            self.session.farewells.insert(key, format!("{text}\n{}", unsaved.join("\n")));
        }
        if let Some(supervisor) = self.embedder.supervisor() {
            supervisor.keep_farewell(self.farewell());
        }
    }

    /// What to tell the user at the end.
    pub fn farewell(&self) -> Option<String> {
        let texts: Vec<_> = self.session.farewells.values().map(String::as_str).collect();
        (!texts.is_empty()).then(|| texts.join("\n"))
    }
}
