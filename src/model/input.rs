//! User inputs, in world units, and the script that records the step of each.

use std::sync::Arc;

use glam::DVec2;

use super::any::PartId;
use super::changes::Changes;
use super::handles::Handle;
use super::params::{Param, ParamEffect};
use super::parts::{AnyPart, PartKind, Tap};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pointer {
    pub position: DVec2,
    /// Whether the left button is down.
    pub held: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Pointer(Pointer),
    Set(&'static Param, f64),
    Edit(Edit),
}

impl Input {
    pub fn is_restart(&self) -> bool {
        matches!(self, Self::Set(param, _) if param.effect == ParamEffect::Restart)
    }

    /// Whether ball handles start again from 0 after this input.
    pub fn is_renumbering(&self) -> bool {
        self.is_restart() || matches!(self, Self::Edit(Edit::Clear))
    }

    /// Whether this input adds, replaces or removes parts, as opposed to interacting with them.
    pub fn is_structural(&self) -> bool {
        matches!(self, Self::Edit(Edit::Change(_) | Edit::Clear))
    }

    /// Whether applying this directly after `earlier`, on the same step, overwrites everything that `earlier` did.
    pub fn supersedes(&self, earlier: &Self) -> bool {
        matches!((self, earlier), (Self::Edit(Edit::Change(a)), Self::Edit(Edit::Change(b))) if a.supersedes(b))
    }

    /// Estimates the memory used, in bytes.
    pub fn byte_count(&self) -> usize {
        size_of::<TimedInput>()
            + if let Self::Edit(Edit::Change(changes)) = self { changes.len() * size_of::<AnyPart>() } else { 0 }
    }
}

impl From<Changes> for Input {
    fn from(changes: Changes) -> Self {
        Self::Edit(Edit::Change(Arc::new(changes)))
    }
}

/// A user's action on parts, which are identified by handle.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Change(Arc<Changes>),
    /// Removes every ball.
    Clear,
    /// Grabs a ball, or moves the target that the grabbed ball is pulled towards.
    Carry(Handle, DVec2),
    /// Releases the carried ball with this velocity.
    Throw(DVec2),
    /// Replaces the temporary taps that the pointer holds. They are not among the scene's listed taps.
    Pour(Arc<[Tap]>),
    /// Moves these walls to this offset from their listed position. They stay held until the next input that pushes or
    /// changes walls.
    Push(Arc<[Handle]>, DVec2),
}

impl Edit {
    /// Maps every handle through `remap`.
    pub fn remap_handles(&self, remap: impl Fn(PartId) -> Handle) -> Self {
        match *self {
            Self::Change(ref changes) => Self::Change(Arc::new(changes.remap_handles(|part| Some(remap(part))))),
            Self::Carry(ball, to) => Self::Carry(remap(PartKind::Ball.id(ball)), to),
            Self::Push(ref walls, offset) => {
                Self::Push(walls.iter().map(|&wall| remap(PartKind::Wall.id(wall))).collect(), offset)
            }
            Self::Clear | Self::Throw(_) | Self::Pour(_) => self.clone(),
        }
    }
}

/// An input and the step at whose start it takes effect.
pub type TimedInput = (u64, Input);

/// Inputs, sorted by step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InputScript(Arc<Vec<TimedInput>>);

impl InputScript {
    /// Inputs on the same step keep their order.
    pub fn new(mut inputs: Vec<TimedInput>) -> Self {
        inputs.sort_by_key(|&(step, _)| step);
        Self(Arc::new(inputs))
    }

    pub fn inputs(&self) -> &[TimedInput] {
        &self.0
    }

    /// Splits the inputs into those up to and including `step`, and those after it.
    pub fn split(&self, step: u64) -> (&[TimedInput], &[TimedInput]) {
        self.0.split_at(self.0.partition_point(|&(input_step, _)| input_step <= step))
    }

    pub fn get_inputs_at(&self, step: u64) -> impl Iterator<Item = &Input> {
        let past = self.split(step).0;
        past[past.partition_point(|&(input_step, _)| input_step < step)..].iter().map(|(_, input)| input)
    }

    /// Returns the linearly interpolated pointer, if `step` falls between two inputs that both have the button down.
    pub fn interpolate_pointer(&self, step: u64) -> Option<Pointer> {
        let (past, future) = self.split(step);
        let (end, to) = filter_pointers(future.iter()).next().filter(|(_, to)| to.held)?;
        let (start, from) =
            filter_pointers(past.iter().rev()).next().filter(|&(start, from)| from.held && start < step)?;
        let fraction = (step - start) as f64 / (end - start) as f64;
        Some(Pointer { position: from.position + (to.position - from.position) * fraction, held: true })
    }

    /// Removes the inputs after `step`. An interpolation that this interrupts becomes explicit inputs, so that earlier
    /// steps replay unchanged.
    pub fn truncate_after(&mut self, step: u64) {
        let past = self.split(step).0;
        let interpolation_start = filter_pointers(past.iter().rev()).next().map_or(step, |(start, _)| start);
        let interpolated = (interpolation_start + 1..=step)
            .map_while(|input_step| Some((input_step, Input::Pointer(self.interpolate_pointer(input_step)?))));
        *self = Self::new(interpolated.chain(past.iter().cloned()).collect());
    }

    /// Adds an input after any others of its `step`.
    pub fn push(&mut self, step: u64, input: Input) {
        // Record that the held pointer was stationary until now, or replay would interpolate from its last input.
        if matches!(input, Input::Pointer(Pointer { held: true, .. }))
            && let Some((since, stationary)) = { filter_pointers(self.0.iter().rev()).next() }
            && stationary.held
            && since + 1 < step
        {
            self.insert(step - 1, Input::Pointer(stationary));
        }
        // When a part is dragged while paused, only its final position needs recording.
        let index = self.split(step).0.len();
        match self.0[..index].last() {
            Some((input_step, last)) if *input_step == step && input.supersedes(last) => {
                Arc::make_mut(&mut self.0)[index - 1].1 = input
            }
            _ => self.insert(step, input),
        }
    }

    /// Estimates the memory used, in bytes.
    pub fn byte_count(&self) -> usize {
        self.0.iter().map(|(_, input)| input.byte_count()).sum()
    }

    fn insert(&mut self, step: u64, input: Input) {
        let index = self.split(step).0.len();
        Arc::make_mut(&mut self.0).insert(index, (step, input));
    }
}

fn filter_pointers<'a>(inputs: impl Iterator<Item = &'a TimedInput>) -> impl Iterator<Item = (u64, Pointer)> {
    inputs.filter_map(|(step, input)| if let Input::Pointer(pointer) = input { Some((*step, *pointer)) } else { None })
}
