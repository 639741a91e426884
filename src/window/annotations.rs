//! Annotations that the user has added over a scene: the selection, force arrows and measuring tapes.

use std::sync::Arc;

use glam::DVec2;

use super::tools::{draw_tape, get_velocity_grip};
use crate::canvas::Canvas;
use crate::model::{Handle, PartId};
use crate::scenes::balls::drawing::draw_velocity;
use crate::scenes::balls::force_drawing::draw_forces;
use crate::scenes::balls::{MAX_WATCHED_COUNT, trace_current_outline};
use crate::simulation::Simulation;

#[derive(Clone, Default, PartialEq)]
pub struct Annotations {
    pub selection: Arc<[PartId]>,
    /// The ball whose forces are shown.
    pub force_ball: Option<Handle>,
    pub tapes: Vec<[DVec2; 2]>,
    pub hides_theory: bool,
    /// Whether to label each ball with the title that its readouts and graphs use, if there are only a few balls.
    pub shows_titles: bool,
}

impl Annotations {
    /// Draws the scene of `simulation` and then the annotations.
    pub fn draw(&self, simulation: &Simulation, canvas: &mut Canvas) {
        canvas.shows_theory = !self.hides_theory;
        simulation.draw(canvas);
        let (Some(balls), point, accent) =
            (simulation.scene.balls(), canvas.view.points_to_metres(1.0), canvas.theme.accent)
        else {
            return;
        };
        for &part in self.selection.iter() {
            let Some((_, id)) = simulation.find_ball(part.as_ball()) else {
                let mut line = trace_current_outline(balls, part, 0.2 * point);
                line.dedup_by(|next, last| next.distance(*last) < 1.5 * point);
                for segment in line.windows(2) {
                    canvas.draw_line(segment[0], segment[1], 4.2, accent);
                }
                continue;
            };
            let ball = balls.get_ball(id);
            if self.selection.len() > 1 {
                canvas.draw_ring(ball.position, ball.radius + point, 1.5, accent);
                continue;
            }
            let position = balls.get_drawn_position(id, canvas.blend);
            canvas.draw_ring(position, (ball.radius + 4.0 * point).max(11.0 * point), 2.0, accent);
            if !ball.fixed {
                draw_velocity(canvas, &ball, position, self.force_ball != part.as_ball());
                canvas.draw_ring(get_velocity_grip(&ball, position, &canvas.view), 6.0 * point, 2.0, accent);
            }
        }
        if let Some((_, id)) = simulation.find_ball(self.force_ball) {
            draw_forces(
                canvas,
                balls.get_drawn_position(id, canvas.blend),
                balls.get_ball(id).radius,
                &balls.get_forces(id, &simulation.params),
            );
        }
        let has_few_balls = self.shows_titles && (2..=MAX_WATCHED_COUNT).contains(&balls.count());
        for id in
            (0..balls.count()).take_while(|_| has_few_balls).filter(|&id| balls.get_listed_ball(id).name.is_none())
        {
            let (ball, label_direction) = (balls.get_ball(id), DVec2::new(-0.8, 0.8));
            let label_position =
                balls.get_drawn_position(id, canvas.blend) + label_direction * (ball.radius + 3.0 * point);
            canvas.draw_optional_text(
                balls.get_title(id),
                label_position,
                glam::Vec2::ONE,
                12.0,
                canvas.theme.adjust_contrast(ball.color),
            );
        }
        for &tape in &self.tapes {
            draw_tape(canvas, tape);
        }
    }
}
