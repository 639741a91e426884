//! Draws rotating 3D point clouds. Distant points are smaller and fainter.

use std::f64::consts::TAU;

use fearless_simd::{Level, dispatch};
use glam::{DVec2, Mat3, Vec3};

use super::{PointCloud, get_method_color};
use crate::canvas::{Canvas, SPECK_BLOCK_LEN, SpeckBlock, SpeckStyle};
use crate::color::Color;
use crate::sampling::Method;

/// Half the thickness of the slice, in radii.
const SLICE_HALF_THICKNESS: f32 = 0.12;
/// The number of palette entries per cloud, ordered from far to near.
const DEPTH_SHADES: u32 = 48;
/// With more points than this, they are drawn as specks instead of discs.
const MAX_DISCS: usize = 25_000;

/// In the order of the `view` parameter's choices.
#[derive(Clone, Copy, PartialEq)]
pub enum CloudView {
    Ball,
    Slice,
    Directions,
}

pub struct CloudRenderer<'a> {
    /// Each cloud with the position of its centre.
    pub clouds: Vec<(&'a PointCloud, DVec2)>,
    pub radius: f64,
    pub view: CloudView,
    /// Maps a point to view space: x right, y up and z towards the viewer.
    pub rotation: Mat3,
}

impl CloudRenderer<'_> {
    pub fn compute_rotation(angle: DVec2) -> Mat3 {
        Mat3::from_rotation_x(angle.y as f32 - std::f32::consts::FRAC_PI_2) * Mat3::from_rotation_z(angle.x as f32)
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        for &(_, centre) in &self.clouds {
            canvas.draw_disc(centre, self.radius, canvas.theme.floor);
            self.draw_frame(canvas, centre, false);
        }
        let count = self.clouds[0].0.statistics.count as usize;
        let visible = count as f32 * [1.0, 1.5 * SLICE_HALF_THICKNESS, 0.5][self.view as usize];
        let per_pixel = visible / (3.0 * (self.radius * canvas.view.pixels_per_metre).powi(2) as f32);
        let stored: Vec<_> =
            self.clouds.iter().map(|(cloud, _)| cloud.points.read().expect("no writer panics")).collect();
        let (blocks, level) = (count.div_ceil(SPECK_BLOCK_LEN), Level::new());
        let fill = |index: usize, block: &mut SpeckBlock| {
            let (cloud, start) = (index / blocks, index % blocks * SPECK_BLOCK_LEN);
            let axes = stored[cloud].each_ref().map(|axis| &axis[start..count.min(start + SPECK_BLOCK_LEN)]);
            dispatch!(level, _ => self.project_points(cloud, axes, block));
            axes[0].len()
        };
        let theme = canvas.theme;
        let palette: [Color; 256] = std::array::from_fn(|shade| {
            let (method, proximity) = (
                Method::ALL[(shade / DEPTH_SHADES as usize).min(4)],
                (shade as u32 % DEPTH_SHADES) as f32 / DEPTH_SHADES as f32,
            );
            theme.adjust_contrast(get_method_color(method)).scale_alpha(0.25 + 0.9 * proximity)
        });
        if per_pixel < 0.15 && visible as usize * self.clouds.len() <= MAX_DISCS {
            let mut block = SpeckBlock::default();
            for index in 0..blocks * self.clouds.len() {
                for point in 0..fill(index, &mut block) {
                    let size = canvas.view.points_to_metres(
                        0.6 + 0.9 * f64::from(block.shade[point] % DEPTH_SHADES) / f64::from(DEPTH_SHADES),
                    );
                    canvas.draw_disc(
                        DVec2::new(block.x[point].into(), block.y[point].into()),
                        size,
                        palette[block.shade[point] as usize],
                    );
                }
            }
        } else {
            let style = SpeckStyle { palette, opacity: (1.1 / per_pixel).min(1.6), saturation_color: theme.text };
            canvas.plot_specks(blocks * self.clouds.len(), &style, fill);
        }
        self.clouds.iter().for_each(|&(_, centre)| self.draw_frame(canvas, centre, true));
    }

    /// Projects points into `block`. Hidden points get an x coordinate far outside the view.
    #[inline(always)]
    fn project_points(&self, cloud: usize, [xs, ys, zs]: [&[i16]; 3], block: &mut SpeckBlock) {
        let (PointCloud { method, .. }, centre) = self.clouds[cloud];
        let (rotation, centre, radius) =
            (self.rotation * (1.0 / f32::from(i16::MAX)), centre.as_vec2(), self.radius as f32);
        let (max_z, min_z) =
            [(2.0, -2.0), (SLICE_HALF_THICKNESS, -SLICE_HALF_THICKNESS), (2.0, 0.0)][self.view as usize];
        let (on_surface, flat) = (self.view == CloudView::Directions, self.view == CloudView::Slice);
        let outputs = block.x.iter_mut().zip(&mut block.y).zip(&mut block.shade);
        for (((&x, &y), &z), ((screen_x, screen_y), shade)) in xs.iter().zip(ys).zip(zs).zip(outputs) {
            let point = rotation * Vec3::new(x.into(), y.into(), z.into());
            let point = if on_surface { point * (1.0 / (point.length() + 1e-9)) } else { point };
            *screen_x = if point.z > min_z && point.z < max_z { centre.x + point.x * radius } else { -1e30 };
            *screen_y = centre.y + point.y * radius;
            let proximity = if flat { 0.9 } else { 0.5 + 0.49 * point.z };
            // Adding 2²³ leaves the rounded integer in the low bits.
            *shade =
                *method as u32 * DEPTH_SHADES + ((proximity * (DEPTH_SHADES - 1) as f32 + 8_388_608.0).to_bits() & 63);
        }
    }

    /// Draws the front or back half of the equator and the polar axis. The outline is drawn with the front half.
    fn draw_frame(&self, canvas: &mut Canvas, centre: DVec2, is_front: bool) {
        let line_color = canvas.theme.muted.scale_alpha(if is_front { 0.55 } else { 0.25 });
        let mut line = |from: Vec3, to: Vec3| {
            let [from, to] = [from, to].map(|point| self.rotation * point);
            if (from.z + to.z > 0.0) == is_front {
                canvas.draw_line(
                    centre + from.truncate().as_dvec2() * self.radius,
                    centre + to.truncate().as_dvec2() * self.radius,
                    1.0,
                    line_color,
                );
            }
        };
        let equator = |angle: f64| DVec2::from_angle(angle * TAU).as_vec2().extend(0.0);
        if self.view != CloudView::Slice {
            (0..36).map(f64::from).for_each(|dash| line(equator(dash / 36.0), equator((dash + 0.6) / 36.0)));
        }
        for pole in [Vec3::Z, Vec3::NEG_Z] {
            line(pole, pole * 1.09);
        }
        if is_front {
            canvas.draw_ring(centre, self.radius, 1.0, canvas.theme.wall);
        }
    }
}
