//! Swirl particles: flowers that appear, spin, travel, bloom and fade, in a wind from the pointer.

mod flowers;
mod particles;
mod wind;

use anyhow::{Context, Result};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::{RowKey, Scene, StateTable};
use crate::canvas::{Canvas, SPECK_BLOCK_LEN, SpeckStyle};
use crate::color::Color;
use crate::integrator::STEP;
use crate::model::input::Pointer;
use crate::model::params::{HEIGHT, Param, Params, Visibility, WIDTH};
use crate::model::{Document, SceneInfo};
use crate::progress::{Cancelled, Progress};
use crate::readouts::{Chart, Readout, Reason, Series, SeriesData, check_assumptions, sample_curve};
use particles::{
    KNOTS, LifeClock, MotionPattern, MotionStyle, ParticleBlock, ParticleSystem, SIZE_FLOOR, SizeEnvelope,
    TICKS_PER_LIFE,
};
use wind::Wind;

const MOTION: Param = Param::choice("motion", MotionPattern::NAMES, "The path that particles follow.").main();
const STYLE: Param = Param::choice(
    "style",
    MotionStyle::NAMES,
    "How much the paths differ. `free` uses `period`, `scale_x` and `scale_y`.",
)
.main();
const COUNT: Param = Param::integer("count", 900, 0..=10_000_000, "Particles alive at once.")
    .with_slider(10.0..=1e6)
    .with_restart()
    .main();
const LIFETIME: Param =
    Param::real("lifetime", 5.0, "s", 0.05..=1e3, "How long each particle lives.").with_slider(1.0..=30.0).main();
const PALETTE: Param = Param::choice("palette", flowers::PALETTE_NAMES, "The colours.").cosmetic().main();
const SHAPE: Param =
    Param::choice("shape", &["flowers", "specks"], "How particles are drawn. More than 20,000 are always specks.")
        .cosmetic();
const SIZE: Param = Param::real(
    "size",
    0.035,
    "",
    0.0..=1.0,
    "Mean full size, as a share of the width. Each particle's is within a seventh of it.",
)
.with_slider(0.005..=0.12);
const ORBIT_RADIUS: Param = Param::real(
    "orbit_radius",
    5.2,
    "m",
    0.0..=1e5,
    "Radius of `orbit`, and of `vortex` at birth, when the period factor is 1.",
)
.with_slider(0.0..=10.0);
const TURNS: Param =
    Param::real("turns", 0.9, "", -100.0..=100.0, "Turns swept in a life, when the period factor is 1.")
        .with_slider(-4.0..=4.0)
        .main();
const SCATTER: Param =
    Param::real("scatter", 0.1, "", 0.0..=1.0, "Share of the box over which the circles' centres are spread.");
const ARMS: Param =
    Param::integer("arms", 0, 0..=12, "If above 0, `vortex` and `orbit` particles gather into this many spiral arms.")
        .with_visibility(Visibility::IfChanged);
const PERIOD: Param =
    Param::real("period", 1.0, "", 0.01..=100.0, "The period factor p of the `free` style.").with_slider(0.25..=4.0);
const SCALE_X: Param =
    Param::real("scale_x", 1.0, "", -100.0..=100.0, "What the `free` style multiplies horizontal displacement by.")
        .with_slider(-4.0..=4.0);
const SCALE_Y: Param =
    Param { name: "scale_y", help: "What the `free` style multiplies vertical displacement by.", ..SCALE_X };
const DRIFT_X: Param =
    Param::real("drift_x", 0.0, "m/s", -1e4..=1e4, "Steady drift to the right.").with_slider(-3.0..=3.0);
const DRIFT_Y: Param = Param { name: "drift_y", help: "Steady drift upward.", ..DRIFT_X };

/// A flower takes about a dozen shapes, and more flowers than this would only hide each other.
const MAX_FLOWERS: usize = 20_000;
/// With more particles than this, the means are computed from a sample.
const MAX_MEASURED_PARTICLES: usize = 4096;

pub const INFO: SceneInfo = SceneInfo {
    name: "swirl",
    title: "Swirl particles",
    hint: "Drag to stir a wind.",
    params: &{
        let [early, middle, late] = KNOTS;
        [
            MOTION,
            STYLE,
            PALETTE,
            COUNT,
            LIFETIME,
            TURNS,
            SHAPE,
            SIZE,
            ORBIT_RADIUS,
            SCATTER,
            ARMS,
            DRIFT_X,
            DRIFT_Y,
            PERIOD,
            SCALE_X,
            SCALE_Y,
            early,
            middle,
            late,
            SIZE_FLOOR,
            WIDTH.with_default(16.0),
            HEIGHT,
        ]
    },
    presets: &["vortex", "orbit", "fall", "float", "galaxy"],
    columns: || vec!["id", "x", "y", "size", "angle", "age"],
    balls: None,
    flip: None,
};

#[derive(Clone)]
struct SwirlScene {
    seed: u64,
    clock: LifeClock,
    wind: Wind,
    /// While the pointer is held, its position at the last step and its current position.
    drag: Option<(DVec2, DVec2)>,
}

#[derive(Default, Serialize, Deserialize)]
struct SavedSwirl {
    /// The high and low 32 bits of the clock: whole lifetimes, and the fraction of one.
    clock: [u32; 2],
}

pub fn build(document: &Document, _: &mut Params) -> Result<Box<dyn Scene>> {
    let SavedSwirl { clock: [lives, fraction] } = document.get_state("swirl")?.unwrap_or_default();
    let wind = Wind::load(document.get_block("swirl", "wind"), document.get_block("swirl", "blown"))
        .context("in `state.swirl`")?;
    Ok(Box::new(SwirlScene {
        seed: document.seed,
        clock: u64::from(lives) << 32 | u64::from(fraction),
        wind,
        drag: None,
    }))
}

/// Returns the number of `LifeClock` ticks in `steps` steps.
fn steps_to_ticks(params: &Params, steps: f64) -> LifeClock {
    (steps * STEP / params.get(&LIFETIME) * TICKS_PER_LIFE).round() as u64
}

impl SwirlScene {
    /// Computes the block at `index`, including wind displacement, as it was `rewind` steps ago.
    fn compute_block(
        &self,
        particles: &ParticleSystem,
        index: usize,
        (clock, rewind): (LifeClock, f64),
    ) -> ParticleBlock {
        let mut block = particles.compute_block(clock, index * SPECK_BLOCK_LEN, 1);
        self.wind.add_displacements(index * SPECK_BLOCK_LEN, &mut block.x, &mut block.y, (rewind * STEP) as f32);
        block
    }

    fn draw_flowers(
        &self,
        particles: &ParticleSystem,
        render_time: (LifeClock, f64),
        palette: &flowers::FlowerPalette,
        canvas: &mut Canvas,
    ) {
        let blocks: Vec<_> = (0..particles.count.div_ceil(SPECK_BLOCK_LEN))
            .map(|index| self.compute_block(particles, index, render_time))
            .collect();
        let mut order: Vec<_> = blocks.iter().flat_map(|block| (0..block.len).map(move |lane| (block, lane))).collect();
        // The oldest are drawn first, so that the stacking order of two flowers never changes.
        order.sort_by(|a, b| b.0.life[b.1].total_cmp(&a.0.life[a.1]));
        for (block, lane) in order {
            let (centre, life) = (DVec2::new(block.x[lane].into(), block.y[lane].into()), block.life[lane]);
            let opacity = 8.0 * life.min(1.0 - life);
            flowers::draw_flower(
                canvas,
                centre,
                block.size[lane].into(),
                block.angle[lane].into(),
                block.appearance[lane],
                opacity,
                palette,
            );
        }
    }

    fn draw_specks(
        &self,
        particles: &ParticleSystem,
        render_time: (LifeClock, f64),
        palette: &flowers::FlowerPalette,
        size: DVec2,
        canvas: &mut Canvas,
    ) {
        let theme = canvas.theme;
        // The low two bits of a shade select a hue, and the others encode age. Old specks blend to a warm colour.
        let shades = std::array::from_fn(|shade| {
            let life = (shade / 4) as f64 / 63.0;
            let color = Color::from_hex(palette.petals[shade % 4])
                .mix(Color::from_hex(palette.centre), (2.2 * life as f32 - 1.1).clamp(0.0, 1.0));
            theme.adjust_contrast(color).scale_alpha(particles.envelope.evaluate(life) as f32)
        });
        let per_pixel = particles.count as f64 / (size.x * size.y * canvas.view.pixels_per_metre.powi(2));
        let style =
            SpeckStyle { palette: shades, opacity: (0.55 / per_pixel).min(2.0) as f32, saturation_color: theme.text };
        canvas.plot_specks(particles.count.div_ceil(SPECK_BLOCK_LEN), &style, |index, specks| {
            let block = self.compute_block(particles, index, render_time);
            (specks.x, specks.y) = (block.x, block.y);
            for ((shade, life), appearance) in specks.shade.iter_mut().zip(block.life).zip(block.appearance) {
                // For a float in [1, 2), the top six mantissa bits are the age in 64ths of a lifetime.
                *shade = (life + 1.0).min(1.99).to_bits() >> 15 & 0xfc | appearance & 3;
            }
            block.len
        });
    }
}

impl Scene for SwirlScene {
    fn step(&mut self, params: &mut Params, _: u64, _: Progress) -> Result<(), Cancelled> {
        let before = self.clock;
        self.clock = self.clock.wrapping_add(steps_to_ticks(params, 1.0));
        if let Some((from, to)) = &mut self.drag {
            self.wind.stir(std::mem::replace(from, *to), *to, params.get_size());
        }
        self.wind.step(&ParticleSystem::new(params, self.seed), before, self.clock, params.get_size());
        Ok(())
    }

    fn handle_pointer(&mut self, _: &mut Params, Pointer { position, held }: Pointer, _: bool) {
        self.drag = held.then(|| (self.drag.map_or(position, |(from, _)| from), position));
    }

    fn draw(&self, params: &Params, canvas: &mut Canvas) {
        let (particles, palette, size) = (
            ParticleSystem::new(params, self.seed),
            &flowers::PALETTES[params.get_integer(&PALETTE)],
            params.get_size(),
        );
        let rewind = 1.0 - canvas.blend;
        let render_time = (self.clock.wrapping_sub(steps_to_ticks(params, rewind)), rewind);
        if params.get_integer(&SHAPE) == 0 && particles.count <= MAX_FLOWERS {
            canvas.draw_glow(
                size * 0.5,
                size.max_element() * 0.62,
                Color::from_hex(palette.glow).scale_alpha(if canvas.theme.dark { 0.5 } else { 0.2 }),
            );
            self.draw_flowers(&particles, render_time, palette, canvas);
        } else {
            self.draw_specks(&particles, render_time, palette, size, canvas);
        }
    }

    fn get_readouts(&self, params: &Params) -> Vec<Readout> {
        let (particles, lifetime) = (ParticleSystem::new(params, self.seed), params.get(&LIFETIME));
        let stride = particles.count.div_ceil(MAX_MEASURED_PARTICLES).max(1);
        let (mut count, mut sizes, mut lives) = (0.0, 0.0, 0.0);
        for first in (0..particles.count).step_by(SPECK_BLOCK_LEN * stride) {
            let block = particles.compute_block(self.clock, first, stride);
            let sum = |values: &[f32]| values[..block.len].iter().map(|&value| f64::from(value)).sum::<f64>();
            (count, sizes, lives) = (count + block.len as f64, sizes + sum(&block.size), lives + sum(&block.life));
        }
        let full_size = params.get(&SIZE) * params.get_size().x;
        // Sizes are uniform over 2/7 of the full size. The tolerance is five standard errors, plus the quantisation
        // error of the ages.
        let tolerance = full_size * (5.0 * (2.0 / 7.0) / f64::sqrt(12.0 * count) + 2.0 / count);
        let theory = check_assumptions(&[(count >= 30.0, Reason::TooFewParticles)]);
        vec![
            Readout::new("mean_size", "mean size", "m", sizes / count)
                .with_theory(theory.map(|()| full_size * particles.envelope.compute_mean()), tolerance)
                .mark_main(),
            // This has no theory: births are evenly spaced, so the mean is half the lifetime by construction.
            Readout::new("mean_age", "mean age", "s", lives / count * lifetime).mark_main(),
            Readout::new("wind", "strongest wind", "m/s", f64::from(self.wind.get_max_speed())).mark_main(),
        ]
    }

    fn build_charts(&self, params: &Params) -> Vec<Chart> {
        let envelope = SizeEnvelope::new(params);
        let series = vec![
            Series::new(
                "envelope",
                "envelope",
                Color::from_palette(3),
                SeriesData::Line(sample_curve(0.0, 1.0, |life| envelope.evaluate(life))),
            ),
            Series::from_theory(
                "plain_sine",
                "plain sine",
                sample_curve(0.0, 1.0, |life| (life * std::f64::consts::PI).sin()),
            ),
        ];
        vec![Chart {
            id: "size_over_life",
            title: "Size over life".into(),
            x_label: "age (share of lifetime)",
            y_label: "share of full size",
            series,
        }]
    }

    fn write_state(&self, params: &Params, table: &mut dyn StateTable) -> Result<()> {
        let (particles, lifetime) = (ParticleSystem::new(params, self.seed), params.get(&LIFETIME));
        (0..particles.count.div_ceil(SPECK_BLOCK_LEN)).try_for_each(|index| {
            let block = self.compute_block(&particles, index, (self.clock, 0.0));
            (0..block.len).try_for_each(|lane| {
                let [x, y, size, angle, life] =
                    [&block.x, &block.y, &block.size, &block.angle, &block.life].map(|values| f64::from(values[lane]));
                table.write_row(RowKey::Id(index * SPECK_BLOCK_LEN + lane), &[x, y, size, angle, life * lifetime])
            })
        })
    }

    fn row_count(&self, params: &Params) -> usize {
        params.get_integer(&COUNT)
    }

    fn save(&self, document: &mut Document) {
        let (wind, displacements) = self.wind.save();
        document.set_state("swirl", &SavedSwirl { clock: [(self.clock >> 32) as u32, self.clock as u32] });
        document.set_block("swirl", "wind", wind);
        document.set_block("swirl", "blown", displacements);
    }

    fn take_snapshot(&self) -> Box<dyn Scene> {
        Box::new(self.clone())
    }

    fn byte_count(&self) -> usize {
        self.wind.byte_count()
    }
}
