//! Slowdown, cloth and damping: the losses in free flight that the user has asked for.

use glam::DVec2;

use crate::physics::config::SOLVER;
use crate::physics::world_config::WorldConfig;

/// The drag over one span of time.
#[derive(Clone, Copy)]
pub struct Drag {
    horizontal_loss: f64,
    speed_loss: f64,
    retained_fraction: f64,
    rate: f64,
}

impl Drag {
    /// `None` if `config` has no drag.
    #[inline]
    pub fn new(config: &WorldConfig, duration: f64) -> Option<Self> {
        config.has_drag().then(|| Self {
            horizontal_loss: config.slowdown * duration,
            speed_loss: config.cloth * duration,
            retained_fraction: if config.damping > 0.0 { libm::exp(-config.damping * duration) } else { 1.0 },
            rate: duration.recip(),
        })
    }

    /// The constant acceleration that slows `velocity` as much as the drag does over the span. It never reverses it.
    #[inline(always)]
    pub fn get_acceleration(self, velocity: DVec2) -> DVec2 {
        let horizontal = (velocity.x.abs() - self.horizontal_loss).max(0.0).copysign(velocity.x);
        let mut slowed = DVec2::new(horizontal, velocity.y) * self.retained_fraction;
        if self.speed_loss > 0.0 {
            slowed -= slowed.clamp_length_max(self.speed_loss);
        }
        (slowed - velocity) * self.rate
    }

    /// The drag on a ball in free flight for `duration`, from `velocity`, under another `acceleration`.
    #[inline(always)]
    pub fn get_flight_acceleration(config: &WorldConfig, velocity: DVec2, acceleration: DVec2, duration: f64) -> DVec2 {
        let drag = Self::new(config, duration);
        drag.map_or(DVec2::ZERO, |drag| drag.get_acceleration(velocity + acceleration * (0.5 * duration)))
    }

    /// Sets to zero what is only the rounding of a velocity that the drag has stopped. Endless decay would also reach
    /// the subnormal numbers, which are slow.
    #[inline(always)]
    pub fn flush_velocity(velocity: DVec2, radius: f64) -> DVec2 {
        DVec2::select(velocity.abs().cmplt(DVec2::splat(SOLVER.min_drag_speed * radius)), DVec2::ZERO, velocity)
    }
}
