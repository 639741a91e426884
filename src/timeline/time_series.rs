//! One quantity over a whole run. Cloning and drawing stay cheap for any length, because old samples are decimated and
//! each chunk stores its extremes.

use std::ops::RangeInclusive;
use std::sync::Arc;

const SAMPLES_PER_CHUNK: usize = 256;
/// When more chunks than this have the same stride, the oldest two merge into one with twice the stride.
const MAX_CHUNKS_PER_STRIDE: usize = 64;
/// A range that covers more chunks than this is drawn from their extremes alone.
const MAX_FULL_RESOLUTION_CHUNKS: usize = 24;

/// One point of a series. A missing `value` or `theory` is NaN.
#[derive(Clone, Copy, Debug)]
pub struct SeriesSample {
    pub step: u64,
    pub value: f64,
    pub theory: f64,
}

#[derive(Debug)]
struct SeriesChunk {
    samples: Vec<SeriesSample>,
    extremes: Vec<SeriesSample>,
    /// The number of steps between consecutive samples.
    stride: u64,
    steps: RangeInclusive<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct TimeSeries {
    closed: Arc<Vec<Arc<SeriesChunk>>>,
    open: Vec<SeriesSample>,
}

/// Returns the minimum and the maximum of each run, in step order.
fn find_extremes<'a>(runs: impl Iterator<Item = &'a [SeriesSample]>) -> Vec<SeriesSample> {
    let find_run_extremes = |run: &[SeriesSample]| {
        let pick = |is_better: fn(&f64, &f64) -> bool| {
            run.iter().fold(run[0], |best, &next| {
                if is_better(&next.value, &best.value) || best.value.is_nan() { next } else { best }
            })
        };
        let (minimum, maximum) = (pick(f64::lt), pick(f64::gt));
        let in_order = if minimum.step < maximum.step { [minimum, maximum] } else { [maximum, minimum] };
        in_order.into_iter().skip(usize::from(minimum.step == maximum.step))
    };
    runs.flat_map(find_run_extremes).collect()
}

impl TimeSeries {
    fn last_step(&self) -> Option<u64> {
        self.open.last().map(|sample| sample.step).or(self.closed.last().map(|chunk| *chunk.steps.end()))
    }

    /// Appends `sample`. One at the last step replaces the last sample, and an earlier one is ignored as already
    /// recorded.
    pub fn push(&mut self, sample: SeriesSample) {
        self.open.pop_if(|last| last.step == sample.step);
        if self.last_step() < Some(sample.step) {
            if self.open.len() >= SAMPLES_PER_CHUNK {
                self.close_chunk();
            }
            self.open.push(sample);
        }
    }

    fn close_chunk(&mut self) {
        let (samples, closed) = (std::mem::take(&mut self.open), Arc::make_mut(&mut self.closed));
        let steps = samples[0].step..=samples[samples.len() - 1].step;
        closed.push(Arc::new(SeriesChunk {
            extremes: find_extremes(samples.chunks(SAMPLES_PER_CHUNK / 8)),
            samples,
            stride: 1,
            steps,
        }));
        for stride in (0..40).map(|power| 1 << power) {
            let first = closed.partition_point(|chunk| chunk.stride > stride);
            if closed.partition_point(|chunk| chunk.stride >= stride) - first <= MAX_CHUNKS_PER_STRIDE {
                break;
            }
            let (older, newer) = (closed[first].clone(), closed.remove(first + 1));
            let samples =
                older.samples.iter().chain(&newer.samples).filter(|sample| sample.step.is_multiple_of(2 * stride));
            closed[first] = Arc::new(SeriesChunk {
                samples: samples.copied().collect(),
                extremes: find_extremes([&older.extremes[..], &newer.extremes].concat().chunks(4)),
                stride: 2 * stride,
                steps: *older.steps.start()..=*newer.steps.end(),
            });
        }
    }

    pub fn truncate_after(&mut self, step: u64) {
        let complete_count = self.closed.partition_point(|chunk| *chunk.steps.end() < step);
        if let Some(partial_chunk) = self.closed.get(complete_count) {
            self.open = partial_chunk.samples.clone();
            Arc::make_mut(&mut self.closed).truncate(complete_count);
        }
        self.open.retain(|sample| sample.step <= step);
    }

    fn get_chunks(&self, steps: &RangeInclusive<u64>) -> &[Arc<SeriesChunk>] {
        let later = &self.closed[self.closed.partition_point(|chunk| chunk.steps.end() < steps.start())..];
        &later[..later.partition_point(|chunk| chunk.steps.start() <= steps.end())]
    }

    /// Returns all stored samples within `steps`.
    pub fn get_samples(&self, steps: RangeInclusive<u64>) -> impl Iterator<Item = &SeriesSample> + Clone {
        let chunks = self.get_chunks(&steps).iter().flat_map(|chunk| &chunk.samples);
        chunks.chain(&self.open).filter(move |sample| steps.contains(&sample.step))
    }

    /// Returns at most about `max_count` samples within `steps`, preserving every peak.
    pub fn downsample(&self, steps: RangeInclusive<u64>, max_count: usize) -> Vec<SeriesSample> {
        let chunks = self.get_chunks(&steps);
        let chunk_samples = chunks
            .iter()
            .flat_map(|chunk| if chunks.len() > MAX_FULL_RESOLUTION_CHUNKS { &chunk.extremes } else { &chunk.samples });
        let samples: Vec<_> =
            chunk_samples.chain(&self.open).filter(|sample| steps.contains(&sample.step)).copied().collect();
        let (Some(&first), Some(&last), true) = (samples.first(), samples.last(), samples.len() > max_count) else {
            return samples;
        };
        // Buckets aligned to a power of two stay the same from frame to frame, so the line does not flicker.
        let shift = (2 * (last.step - first.step)).div_ceil(max_count as u64).next_power_of_two().ilog2();
        [&[first][..], &find_extremes(samples.chunk_by(|a, b| a.step >> shift == b.step >> shift)), &[last]].concat()
    }

    /// Returns the approximate size in bytes, and how much of that is not shared between clones.
    pub fn estimate_memory(&self) -> [usize; 2] {
        [self.closed.len() * SAMPLES_PER_CHUNK + self.open.len(), self.open.len()]
            .map(|samples| samples * size_of::<SeriesSample>())
    }
}
