//! The type through which programs build, step and read a simulation.

use std::fmt;
use std::path::Path;

use anyhow::{anyhow, ensure};
use glam::DVec2;

use super::error::Result;
use super::measurement::Measurement;
use super::part::IntoPart;
use crate::choice::find_choice;
use crate::files::{self, OutputFile, presets};
use crate::integrator::seconds_to_steps;
use crate::model::input::Input;
use crate::model::params::{HEIGHT, Param, WIDTH};
use crate::model::{AnyPart, Ball, Changes, Document, MAX_TIME, PartId, PartKind};
use crate::progress::Progress;
use crate::scenes::balls::trace_current_outline;
use crate::scenes::{WORKSHOP, find_scene};
use crate::simulation::Simulation;

/// A box that contains balls and other parts, simulated in fixed steps of [`STEP`](crate::STEP) seconds.
///
/// Units are metres, kilograms and seconds. The origin is the lower left corner of the box, and y points up.
///
/// A clone continues exactly as the original does, and so does a world that is saved and opened again.
pub struct World {
    simulation: Simulation,
    /// Whether parts were added, replaced or removed. Rebuilding the scene would discard those edits.
    has_edits: bool,
}

/// # Creating and saving
impl World {
    /// Returns an empty box of `width` by `height` metres, with the default parameters of the `workshop` scene.
    pub fn new(width: f64, height: f64) -> Result<Self> {
        let mut document = Document::new(WORKSHOP);
        document.params.set(&WIDTH, WIDTH.check(width)?);
        document.params.set(&HEIGHT, HEIGHT.check(height)?);
        Self::from_document(document)
    }

    /// Returns a built-in preset. `bouncebox list` prints the names.
    ///
    /// ```
    /// let world = bouncebox::World::from_preset("bounce", "cradle")?;
    /// assert_eq!(world.iter_balls().count(), 5);
    /// # Ok::<(), bouncebox::Error>(())
    /// ```
    pub fn from_preset(scene: &str, preset: &str) -> Result<Self> {
        let scene = find_scene(scene)?;
        Self::from_document(presets::load(scene, presets::find(scene, preset)?))
    }

    /// Parses the `text` of a scene file.
    pub fn from_toml(text: &str) -> Result<Self> {
        Self::from_document(files::parse(text)?)
    }

    /// Opens the scene file at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_document(files::open(path.as_ref(), Progress::IGNORED)?)
    }

    fn from_document(document: Document) -> Result<Self> {
        Ok(Self { simulation: Simulation::open(document)?, has_edits: false })
    }

    /// Returns the current state as the text of a scene file.
    ///
    /// A file numbers the parts of each kind from 0, so ids obtained before a removal are not valid in the copy.
    ///
    /// ```
    /// use bouncebox::World;
    ///
    /// let mut world = World::from_preset("workshop", "chaos")?;
    /// world.run_for(1.0)?;
    /// let mut copy = World::from_toml(&world.to_toml())?;
    /// world.run_for(1.0)?;
    /// copy.run_for(1.0)?;
    /// assert_eq!(copy.compute_state_hash(), world.compute_state_hash());
    /// # Ok::<(), bouncebox::Error>(())
    /// ```
    pub fn to_toml(&self) -> String {
        files::to_text(&self.to_document())
    }

    /// Writes [`to_toml`](Self::to_toml) to `path`, where the window can open it. The file is replaced atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(files::write(&self.to_document(), OutputFile::create(path.as_ref())?, Progress::IGNORED)?)
    }

    fn to_document(&self) -> Document {
        self.simulation.to_state_document(&self.simulation.start.inputs)
    }
}

/// # Building
impl World {
    /// Sets the parameter `name`, such as `gravity`, `restitution` or `friction`, to the `value` that `--set` takes:
    /// a number, a `bool` or the name of a choice. `bouncebox list workshop` prints the parameters.
    ///
    /// A parameter that rebuilds the scene, such as `count`, is refused once parts have been edited.
    ///
    /// ```
    /// let mut world = bouncebox::World::new(20.0, 10.0)?;
    /// world.set_parameter("gravity", 1.62)?;
    /// world.set_parameter("sleep", false)?;
    /// assert!(world.set_parameter("restitution", 2.0).is_err());
    /// # Ok::<(), bouncebox::Error>(())
    /// ```
    pub fn set_parameter(&mut self, name: &str, value: impl fmt::Display) -> Result<()> {
        let param = self.simulation.params.find(name)?;
        let input = Input::Set(param, param.parse(&value.to_string())?);
        if input.is_restart() && self.has_edits {
            return Err(anyhow!("`{}` rebuilds the scene, so set it before editing parts", param.name).into());
        }
        Ok(self.simulation.apply(&input)?)
    }

    /// Adds `part`, and returns its id, which stays valid until the part is removed.
    pub fn add(&mut self, part: impl IntoPart) -> Result<PartId> {
        Ok(self.add_all([part])?[0])
    }

    /// Adds all of `parts` or none of them, and returns their ids in the same order.
    ///
    /// A call takes one pass over the world, so add the parts of a large structure with one call.
    pub fn add_all(&mut self, parts: impl IntoIterator<Item = impl IntoPart>) -> Result<Vec<PartId>> {
        let added = parts.into_iter().map(IntoPart::into_part).collect::<anyhow::Result<Vec<_>>>()?;
        let mut added_counts = [0; PartKind::COUNT];
        let get_next_id = |part: &AnyPart| {
            let (kind, count) = (part.kind(), &mut added_counts[part.kind() as usize]);
            *count += 1;
            Some(kind.id(self.simulation.scene.balls()?.get_handles(kind)?.get_next_handle(*count - 1)))
        };
        // The edit is refused if the scene cannot have one of the kinds, so no id is missing on success.
        let ids = added.iter().filter_map(get_next_id).collect();
        self.apply_changes(Changes { added, ..Changes::default() })?;
        Ok(ids)
    }

    /// Replaces the part `id` with another of the same kind. This is how a program moves or kicks a ball.
    ///
    /// ```
    /// use bouncebox::{Ball, World, dvec2};
    ///
    /// let mut world = World::new(20.0, 10.0)?;
    /// world.set_parameter("gravity", 0.0)?;
    /// let id = world.add(Ball::new(dvec2(2.0, 5.0), 0.5))?;
    /// world.replace(id, Ball { velocity: dvec2(3.0, 0.0), ..world.get_ball(id).unwrap() })?;
    /// world.run_for(1.0)?;
    /// assert!((world.get_ball(id).unwrap().position.x - 5.0).abs() < 1e-9);
    /// # Ok::<(), bouncebox::Error>(())
    /// ```
    pub fn replace(&mut self, id: PartId, part: impl IntoPart) -> Result<()> {
        self.replace_all([(id, part)])
    }

    /// Makes all of `replacements` or none of them. A call takes one pass over the world, however many there are.
    pub fn replace_all(&mut self, replacements: impl IntoIterator<Item = (PartId, impl IntoPart)>) -> Result<()> {
        let check_kind = |(id, part): (PartId, _)| {
            let part = IntoPart::into_part(part)?;
            ensure!(part.kind() == id.kind, "a {} cannot replace {id}", part.kind().name());
            Ok((id.handle, part))
        };
        let replaced = replacements.into_iter().map(check_kind).collect::<anyhow::Result<_>>()?;
        self.apply_changes(Changes { replaced, ..Changes::default() })
    }

    /// Removes the part `id`. Removing a ball also removes its links.
    pub fn remove(&mut self, id: PartId) -> Result<()> {
        self.remove_all([id])
    }

    /// Removes all of the parts `ids` or none of them. A call takes one pass over the world, however many there are.
    pub fn remove_all(&mut self, ids: impl IntoIterator<Item = PartId>) -> Result<()> {
        self.apply_changes(Changes { removed: ids.into_iter().collect(), ..Changes::default() })
    }

    fn apply_changes(&mut self, changes: Changes) -> Result<()> {
        self.simulation.apply(&changes.into())?;
        self.has_edits = true;
        Ok(())
    }
}

/// # Stepping
impl World {
    /// Simulates [`STEP`](crate::STEP) seconds. Large worlds use the current `rayon` thread pool.
    ///
    /// It fails only if the world came from a file that lists an input which cannot be applied when it is due.
    pub fn step(&mut self) -> Result<()> {
        let script = self.simulation.start.inputs.clone();
        Ok(self.simulation.advance(&script, Progress::IGNORED)?)
    }

    /// Simulates `seconds`, rounded to a whole number of steps. To follow a display, use [`Clock`](crate::Clock).
    pub fn run_for(&mut self, seconds: f64) -> Result<()> {
        const SECONDS: Param = Param::real("seconds", 0.0, "s", 0.0..=MAX_TIME, "");
        (0..seconds_to_steps(SECONDS.check(seconds)?)).try_for_each(|_| self.step())
    }
}

/// # Reading
impl World {
    /// Returns the simulated time in seconds.
    pub fn time(&self) -> f64 {
        self.simulation.time()
    }

    /// Returns the width and height of the box in metres.
    pub fn size(&self) -> DVec2 {
        self.simulation.scene.get_size(&self.simulation.params)
    }

    /// Returns the ball `id`, or `None` if it has been removed or `id` is another kind of part.
    pub fn get_ball(&self, id: PartId) -> Option<Ball> {
        self.simulation.find_ball(id.as_ball()).map(|(balls, index)| balls.get_ball(index))
    }

    /// Iterates over the balls and their ids, oldest first.
    pub fn iter_balls(&self) -> impl Iterator<Item = (PartId, Ball)> {
        let balls = self.simulation.scene.balls().into_iter();
        let states = balls.flat_map(|balls| (0..balls.count()).map(|index| balls.get_ball(index)));
        self.iter_ids(PartKind::Ball).zip(states)
    }

    /// Iterates over the ids of the parts of one `kind`, oldest first.
    pub fn iter_ids(&self, kind: PartKind) -> impl Iterator<Item = PartId> {
        let handles = self.simulation.scene.balls().and_then(|balls| balls.get_handles(kind));
        handles.map_or(&[][..], |handles| handles.handles()).iter().map(move |&handle| kind.id(handle))
    }

    /// Returns a polyline along the part `id` in its current position, for drawing: the shape of a wall, the two ends
    /// of a link, or the edge of another part. It is empty if the part has been removed.
    pub fn trace_outline(&self, id: PartId) -> Vec<DVec2> {
        // Curved walls then deviate by under a pixel when the box fills a large screen.
        let tolerance = self.size().max_element() / 5000.0;
        self.simulation.scene.balls().map_or(Vec::new(), |balls| trace_current_outline(balls, id, tolerance))
    }

    /// Returns every quantity that the world measures. Which there are depends on its parts.
    pub fn measure_all(&self) -> Vec<Measurement> {
        self.simulation.compute_readouts().into_iter().map(Measurement::from_readout).collect()
    }

    /// Returns the quantity called `name`. If there is none, the error suggests a name.
    pub fn measure(&self, name: &str) -> Result<Measurement> {
        let mut measurements = self.measure_all();
        let names = measurements.iter().map(|measurement| measurement.name.as_str());
        let index = find_choice("readout", name, names)?;
        Ok(measurements.swap_remove(index))
    }

    /// Returns a hash of the positions and velocities, as `bouncebox run` prints it.
    pub fn compute_state_hash(&self) -> String {
        self.simulation.compute_state_hash()
    }
}

impl Clone for World {
    fn clone(&self) -> Self {
        Self { simulation: self.simulation.snapshot(), has_edits: self.has_edits }
    }
}

impl fmt::Debug for World {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let scene = self.simulation.start.scene.name;
        formatter.debug_struct("World").field("scene", &scene).field("time", &self.time()).finish_non_exhaustive()
    }
}
