//! The sampling algorithms. U is uniform on [0, 1).

use std::f64::consts::{PI, TAU};

use fearless_simd::{Level, dispatch};
use glam::DVec3;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::{Open01, StandardNormal};

use super::rejection::{self, PointBlock, TRIES_PER_BLOCK};

crate::choices! {
    pub enum Method {
        Rejection = "rejection",
        NaiveRadius = "naive-radius",
        NaiveSpherical = "naive-spherical",
        Gaussian = "gaussian",
        Spherical = "spherical",
    }
}

/// A sequence of points, as one slice per axis.
#[derive(Clone, Copy)]
pub struct Points<'a>(pub [&'a [f64]; 3]);

impl Points<'_> {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = DVec3> {
        let [x, y, z] = self.0;
        x.iter().zip(y).zip(z).map(|((&x, &y), &z)| DVec3::new(x, y, z))
    }
}

#[derive(Clone)]
pub struct Sampler {
    method: Method,
    rng: Xoshiro256PlusPlus,
    block: Box<PointBlock>,
    /// Scratch space for rejection sampling.
    words: Box<[u64; TRIES_PER_BLOCK]>,
    /// The indices of the block's points that have not been consumed.
    unused: std::ops::Range<usize>,
    block_count: u64,
    accepted_count: u64,
}

impl Sampler {
    pub fn new(method: Method, seed: u64) -> Self {
        // Each method has its own random stream, so that the clouds are independent.
        let rng = Xoshiro256PlusPlus::seed_from_u64(seed ^ (method as u64) << 56);
        Self {
            method,
            rng,
            block: Box::new([[0.0; TRIES_PER_BLOCK]; 3]),
            words: Box::new([0; TRIES_PER_BLOCK]),
            unused: 0..0,
            block_count: 0,
            accepted_count: 0,
        }
    }

    /// Returns the mean number of tries per accepted point so far.
    pub fn get_tries_per_point(&self) -> f64 {
        (self.block_count * TRIES_PER_BLOCK as u64) as f64 / self.accepted_count as f64
    }

    /// Passes the next `count` points to `consume`, in chunks.
    pub fn sample_points<E>(
        &mut self,
        mut count: u64,
        mut consume: impl FnMut(Points) -> Result<(), E>,
    ) -> Result<(), E> {
        while count > 0 {
            if self.unused.is_empty() {
                self.unused = 0..self.fill_block();
                self.block_count += 1;
                self.accepted_count += self.unused.len() as u64;
            }
            let range = self.unused.start..self.unused.start + count.min(self.unused.len() as u64) as usize;
            consume(Points(self.block.each_ref().map(|axis| &axis[range.clone()])))?;
            count -= range.len() as u64;
            self.unused.start = range.end;
        }
        Ok(())
    }

    fn fill_block(&mut self) -> usize {
        let rng = &mut self.rng;
        for index in 0..TRIES_PER_BLOCK {
            let mut uniform = || rng.random::<f64>();
            let around_z = |turn: f64, sine: f64, cosine: f64| {
                let (y, x) = libm::sincos(TAU * turn);
                DVec3::new(x * sine, y * sine, cosine)
            };
            let point = match self.method {
                Method::Rejection => {
                    let (words, block) = (&mut self.words, &mut self.block);
                    return dispatch!(Level::new(), simd => rejection::fill_block(simd, rng, words, block));
                }
                Method::NaiveRadius => {
                    (DVec3::new(uniform(), uniform(), uniform()) * 2.0 - 1.0).normalize_or_zero() * uniform()
                }
                Method::NaiveSpherical => {
                    let (sine, cosine) = libm::sincos(PI * uniform());
                    around_z(uniform(), sine, cosine) * uniform()
                }
                Method::Spherical => {
                    let cosine = 2.0 * uniform() - 1.0;
                    around_z(uniform(), (1.0 - cosine * cosine).sqrt(), cosine) * libm::cbrt(uniform())
                }
                Method::Gaussian => {
                    let radius = libm::cbrt(uniform());
                    DVec3::from(std::array::from_fn(|_| sample_normal(rng))).normalize_or_zero() * radius
                }
            };
            self.block.iter_mut().zip(point.to_array()).for_each(|(axis, value)| axis[index] = value);
        }
        TRIES_PER_BLOCK
    }
}

/// Samples `StandardNormal` with the same result on every platform. Only values in the far tail depend on the
/// platform's logarithm, which is applied to the penultimate uniform number, so those are recomputed with `libm`.
fn sample_normal(rng: &mut Xoshiro256PlusPlus) -> f64 {
    const TAIL_START: f64 = 3.654_152_885_361_009;
    let mut replay = rng.clone();
    let deviate: f64 = rng.sample(StandardNormal);
    if deviate.abs() < TAIL_START {
        return deviate;
    }
    let penultimate = (0..64).find_map(|_| {
        let (uniform, mut lookahead) = (replay.sample::<f64, _>(Open01), replay.clone());
        lookahead.next_u64();
        (lookahead == *rng).then_some(uniform)
    });
    penultimate.map_or(deviate, |uniform| (TAIL_START - libm::log(uniform) / TAIL_START).copysign(deviate))
}

#[test]
fn sample_normal_matches_rand_distr_within_rounding() {
    let [mut portable, mut library] = [1, 1].map(Xoshiro256PlusPlus::seed_from_u64);
    let pairs = (0..1_000_000).map(|_| (sample_normal(&mut portable), library.sample::<f64, _>(StandardNormal)));
    let tail: Vec<_> = pairs.filter(|(portable, library)| portable != library || library.abs() > 3.7).collect();
    assert!(tail.len() > 100 && tail.iter().all(|(portable, library)| (portable - library).abs() < 1e-15));
}
