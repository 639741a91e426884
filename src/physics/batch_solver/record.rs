//! The results of a partition's sweeps, other than velocities and impulses.

use super::batch::BatchBody;

/// A bounce, for sound and drawing.
#[derive(Clone, Copy, Debug)]
pub struct BatchImpact {
    pub body: u32,
    pub substep: u32,
    pub velocity_change: [f32; 2],
    pub with_wall: bool,
}

/// What an impact has added to the velocity and the rim speed of a body, which the next substep must not repeat.
#[derive(Clone, Copy, Debug)]
pub struct ImpactChange {
    pub body: u32,
    pub speeds: [f32; 3],
}

impl ImpactChange {
    /// Subtracts it from its body, if that is among `bodies`, which are numbered from `first_body`.
    #[inline(always)]
    pub fn withdraw(self, bodies: &mut [BatchBody], first_body: usize) {
        if let Some(body) = bodies.get_mut((self.body as usize).wrapping_sub(first_body)) {
            body.velocity[0] -= self.speeds[0];
            body.velocity[1] -= self.speeds[1];
            body.rim_speed[0] -= self.speeds[2];
        }
    }
}

#[derive(Debug, Default)]
pub struct SweepRecord {
    /// A sample of the impacts.
    pub impacts: Vec<BatchImpact>,
    /// The impact changes from the interior rows in the previous substep.
    pub impact_changes: Vec<ImpactChange>,
    /// The maximum sustained compression of a contact as a fraction of its size, and stretch of a link as a fraction of
    /// its length.
    pub max_depth: f32,
    pub max_stretch: f32,
    /// The contacts that end the interval with a load.
    pub loaded_count: usize,
}

impl SweepRecord {
    pub fn clear(&mut self) {
        self.impacts.clear();
        self.impact_changes.clear();
        (self.max_depth, self.max_stretch, self.loaded_count) = (0.0, 0.0, 0);
    }
}
