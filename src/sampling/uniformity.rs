//! Tests from the points alone whether they are uniform in the ball.
//!
//! Radius and direction each get a chi-squared test over a partition of the ball into cells. Unlike a test of the first
//! two moments, this also detects a bias towards the corners of a cube.

use fearless_simd::{Level, dispatch, f32x8, f64x4, i32x8, prelude::*};
use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::Points;

/// The number of radial shells, which have equal thickness.
pub const RADIUS_BINS: usize = 16;
/// The number of latitude bands, which have equal height and therefore equal area.
pub const DIRECTION_BANDS: usize = 16;
const SECTORS: usize = 16;
/// The number of points that are processed together.
const CHUNK_LEN: usize = 296;
/// Moments are summed in fixed point with this scale, so the result does not depend on the order of summation.
const MOMENT_SCALE: f32 = (1 << 22) as f32;
/// This many innermost shells are tested as one cell, because each holds very few points.
const MERGED_SHELLS: usize = 4;
/// With fewer points, the expected cell counts are too low for the chi-squared approximation.
pub const MIN_TEST_POINTS: u64 = 2000;
/// The test is repeated as points arrive. Each repeat must be this strict for a correct method to be rejected in fewer
/// than 1% of runs.
pub const SIGNIFICANCE_LEVEL: f64 = 1e-4;

pub struct MomentInfo {
    pub name: &'static str,
    pub label: &'static str,
    /// The expected value for a uniform cloud.
    pub uniform_value: f64,
}

pub const MOMENTS: [MomentInfo; 3] = [
    MomentInfo { name: "inner_share", label: "share with r < ½", uniform_value: 1.0 / 8.0 },
    // The mean of the direction's z².
    MomentInfo { name: "pole_moment", label: "pole moment", uniform_value: 1.0 / 3.0 },
    // The mean of the direction's x⁴ + y⁴ + z⁴, which is lowest towards a cube's corners.
    MomentInfo { name: "corner_moment", label: "corner moment", uniform_value: 3.0 / 5.0 },
];

#[derive(Clone, Debug, Default)]
pub struct CloudStatistics {
    pub count: u64,
    pub shells: [u64; RADIUS_BINS],
    cells: [[u64; SECTORS]; DIRECTION_BANDS],
    moment_sums: [u64; 2],
}

#[derive(Clone, Copy, Debug)]
pub struct UniformityTest {
    pub radius_p: f64,
    pub direction_p: f64,
}

impl UniformityTest {
    pub fn is_uniform(self) -> bool {
        self.radius_p.min(self.direction_p) >= SIGNIFICANCE_LEVEL
    }
}

impl CloudStatistics {
    pub fn add_points(&mut self, points: Points) {
        let [x, y, z] = points.0.map(|axis| axis.chunks(CHUNK_LEN));
        dispatch!(Level::new(), simd => for ((x, y), z) in x.zip(y).zip(z) {
            self.add_chunk(simd, [x, y, z]);
        });
    }

    /// Each stage is a separate short loop, so that the CPU can overlap its iterations.
    #[inline(always)]
    fn add_chunk<S: Simd>(&mut self, simd: S, axes: [&[f64]; 3]) {
        let (len, zero) = (axes[0].len(), i32x8::splat(simd, 0));
        let mut points = [[f32x8::splat(simd, 0.0); 4]; CHUNK_LEN / 8];
        let points = &mut points[..len.div_ceil(8)];
        for (axis, values) in axes.into_iter().enumerate() {
            let (full_chunks, remainder) = values.as_chunks();
            // The last vector is padded with zeros, which add nothing to the moments.
            let mut last = [0.0; 8];
            last[..remainder.len()].copy_from_slice(remainder);
            let narrow =
                |values: &[f64; 8]| f64x4::from_slice(simd, &values[..4]).narrow(f64x4::from_slice(simd, &values[4..]));
            points[points.len() - 1][axis] = narrow(&last);
            for (point, values) in points.iter_mut().zip(full_chunks) {
                point[axis] = narrow(values);
            }
        }
        for [x, y, z, radius] in &mut *points {
            *radius = (*x * *x + *y * *y + *z * *z + f32::MIN_POSITIVE).sqrt();
            let inverse = f32x8::splat(simd, 1.0) / *radius;
            (*x, *y, *z) = (*x * inverse, *y * inverse, *z * inverse);
        }
        let (mut shells, mut cells, mut sums) = ([[0; 8]; CHUNK_LEN / 8], [[0; 8]; CHUNK_LEN / 8], [zero; 2]);
        for (&mut [x, y, z, radius], (shells, cells)) in points.iter_mut().zip(shells.iter_mut().zip(&mut cells)) {
            let (xx, yy, zz) = (x * x, y * y, z * z);
            sums[0] += (zz * MOMENT_SCALE + 0.5).to_int::<i32x8<S>>();
            sums[1] += ((xx * xx + yy * yy + zz * zz) * MOMENT_SCALE + 0.5).to_int::<i32x8<S>>();

            *shells = (radius * RADIUS_BINS as f32).to_int::<i32x8<S>>().min(RADIUS_BINS as i32 - 1).to_array();
            let band = ((z + 1.0) * (DIRECTION_BANDS / 2) as f32).to_int::<i32x8<S>>().min(DIRECTION_BANDS as i32 - 1);
            let (abs_x, abs_y, tan_sector_angle) = (x.abs(), y.abs(), std::f32::consts::SQRT_2 - 1.0);
            let mut cell = band * SECTORS as i32;
            for (mask, sectors) in [
                (x.simd_lt(0.0), 8),
                (y.simd_lt(0.0), 4),
                (abs_y.simd_gt(abs_x * tan_sector_angle), 1),
                (abs_y.simd_gt(abs_x), 1),
                (abs_x.simd_lt(abs_y * tan_sector_angle), 1),
            ] {
                cell += mask.select(i32x8::splat(simd, sectors), zero);
            }
            *cells = cell.to_array();
        }
        for (&shell, &cell) in shells.as_flattened()[..len].iter().zip(cells.as_flattened()) {
            self.shells[shell as usize % RADIUS_BINS] += 1;
            self.cells.as_flattened_mut()[usize::from(cell as u8)] += 1;
        }
        for (total, sum) in self.moment_sums.iter_mut().zip(sums) {
            *total += sum.to_array().map(|lane| lane as u64).iter().sum::<u64>();
        }
        self.count += len as u64;
    }

    /// Returns the fraction of a uniform cloud that lies in `shell`.
    pub fn get_shell_fraction(shell: usize) -> f64 {
        ((shell + 1).pow(3) - shell.pow(3)) as f64 / RADIUS_BINS.pow(3) as f64
    }

    /// Returns the number of points in each latitude band, from the south pole up.
    pub fn get_band_counts(&self) -> [u64; DIRECTION_BANDS] {
        self.cells.map(|band| band.iter().sum())
    }

    /// Returns the measured values of [`MOMENTS`].
    pub fn compute_moments(&self) -> [f64; 3] {
        let [pole, corner] = self.moment_sums.map(|sum| sum as f64 / f64::from(MOMENT_SCALE));
        [self.shells[..RADIUS_BINS / 2].iter().sum::<u64>() as f64, pole, corner].map(|sum| sum / self.count as f64)
    }

    /// Returns `None` if there are fewer than `MIN_TEST_POINTS` points.
    pub fn test_uniformity(&self) -> Option<UniformityTest> {
        let core = (self.shells[..MERGED_SHELLS].iter().sum(), (0..MERGED_SHELLS).map(Self::get_shell_fraction).sum());
        let shells = (MERGED_SHELLS..RADIUS_BINS).map(|shell| (self.shells[shell], Self::get_shell_fraction(shell)));
        let cells = self.cells.as_flattened().iter().map(|&count| (count, 1.0 / (DIRECTION_BANDS * SECTORS) as f64));
        (self.count >= MIN_TEST_POINTS).then(|| UniformityTest {
            radius_p: self.compute_p_value(shells.chain([core])),
            direction_p: self.compute_p_value(cells),
        })
    }

    /// Returns the chi-squared p-value for `cells`, each given as its count and its expected fraction of the points.
    fn compute_p_value(&self, cells: impl Iterator<Item = (u64, f64)>) -> f64 {
        let (statistic, len) = cells.fold((0.0, 0.0), |(sum, len), (count, fraction)| {
            let expected = fraction * self.count as f64;
            (sum + (count as f64 - expected).powi(2) / expected, len + 1.0)
        });
        ChiSquared::new(len - 1.0).expect("there are several cells").sf(statistic)
    }
}
