//! One Gauss-Seidel sweep over the rows of a partition, colour by colour and run by run.

use fearless_simd::dispatch;

use super::batch::{BatchBody, BodyResult, RowKind, Run};
use super::lanes::{EndLanes, RUN_LENGTH, gather_speeds, scatter_changes};
use super::partition::{Partition, Region};
use super::record::ImpactChange;
use super::solve::{ConstantLayout, Links, RollingPairs, RoughPairs, SmoothPairs, Surfaces, Sweep, SweepSettings};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SweepPhase {
    /// Applies the impulses from the last interval.
    WarmStart,
    /// Solves the substep with this index.
    Solve(u32),
    /// Follows the last substep, counts its heat, measures the compression and stores the loads.
    Finalize,
}

impl Sweep<'_> {
    /// `bodies` and `results` are indexed by the body indices in the rows of `region`.
    pub fn run(
        partition: &mut Partition,
        region: Region,
        bodies: &mut [BatchBody],
        results: &mut [BodyResult],
        impact_changes: &mut Vec<ImpactChange>,
        settings: SweepSettings,
        phase: SweepPhase,
    ) {
        let Partition { members, sets, contact_records, totals, record, run: buffer, .. } = partition;
        let first_body = if region == Region::Interior { members.start as u32 } else { 0 };
        let mut sweep = Sweep { settings, first_body, results, impact_changes, contact_records, totals, record };
        for set in &mut sets[region as usize] {
            let (kind, layout) = (set.kind, set.kind.get_end_layout(settings.rows));
            for color in set.colors_mut() {
                for start in (0..color.indices.len()).step_by(RUN_LENGTH) {
                    let run = color.get_run(start..color.indices.len().min(start + RUN_LENGTH));
                    if buffer.len() < run.indices.len() {
                        buffer.resize_with(run.indices.len(), EndLanes::default);
                    }
                    let Run { indices, last_lane_count, .. } = run;
                    let ends = &mut buffer[..indices.len()];
                    if phase != SweepPhase::WarmStart {
                        dispatch!(settings.simd, simd => gather_speeds(simd, bodies, indices, layout, ends));
                    }
                    match kind {
                        RowKind::Pair if settings.rows.rolling > 0.0 => {
                            sweep.run_rows::<RollingPairs>(run, ends, phase)
                        }
                        RowKind::Pair if layout.has_torque => sweep.run_rows::<RoughPairs>(run, ends, phase),
                        RowKind::Pair => sweep.run_rows::<SmoothPairs>(run, ends, phase),
                        RowKind::Surface => sweep.run_rows::<Surfaces>(run, ends, phase),
                        RowKind::Link | RowKind::AnchoredLink => sweep.run_rows::<Links>(run, ends, phase),
                    }
                    if phase != SweepPhase::Finalize {
                        dispatch!(settings.simd, simd => scatter_changes(simd, bodies, indices, last_lane_count, layout, ends));
                    }
                }
            }
        }
    }

    /// Each loop is compiled as a separate function, so that it can use all the registers.
    #[inline(always)]
    fn run_rows<L: ConstantLayout>(&mut self, run: Run, ends: &mut [EndLanes], phase: SweepPhase) {
        let level = self.settings.simd;
        match phase {
            SweepPhase::WarmStart => dispatch!(level, simd => Self::warm_start(simd, &run, ends, L::LAYOUT)),
            SweepPhase::Solve(substep) => dispatch!(level, simd => self.solve(simd, run, ends, substep, L::LAYOUT)),
            SweepPhase::Finalize => dispatch!(level, simd => self.finalize(simd, run, ends, L::LAYOUT)),
        }
    }
}
