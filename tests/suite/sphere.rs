//! The sampling methods and their uniformity tests.

use std::convert::Infallible;

use bouncebox::sampling::{CloudStatistics, MIN_TEST_POINTS, Method, SIGNIFICANCE_LEVEL, Sampler};

use crate::support::*;

fn add_samples(sampler: &mut Sampler, statistics: &mut CloudStatistics, count: u64) {
    let Ok(()) = sampler.sample_points::<Infallible>(count, |points| {
        assert!(points.iter().all(|point| point.length() <= 1.0));
        statistics.add_points(points);
        Ok(())
    });
}

#[test]
fn biased_methods_are_always_detected_and_false_positives_are_rare() {
    for &method in Method::ALL {
        let is_biased = [Method::NaiveRadius, Method::NaiveSpherical].contains(&method);
        let mut rejection_count = 0;
        for seed in 0..200 {
            let (mut sampler, mut statistics, mut was_rejected) =
                (Sampler::new(method, seed), CloudStatistics::default(), false);
            // The window repeats the test as points arrive, and any repetition may give a false positive.
            for _ in 0..100 {
                add_samples(&mut sampler, &mut statistics, 100);
                assert_eq!(statistics.test_uniformity().is_some(), statistics.count >= MIN_TEST_POINTS);
                was_rejected |= statistics.test_uniformity().is_some_and(|verdict| !verdict.is_uniform());
            }
            let verdict = statistics.test_uniformity().unwrap();
            assert!(
                !is_biased || verdict.radius_p.max(verdict.direction_p) < SIGNIFICANCE_LEVEL,
                "{method:?} was not detected as biased with seed {seed}"
            );
            rejection_count += u32::from(was_rejected);
        }
        assert!(is_biased || rejection_count <= 2, "{method:?} was wrongly rejected {rejection_count} times");
    }
}

#[test]
fn the_moments_match_their_integrals() {
    let simulation = run_document(load_preset("sphere", "million", &[]), 4.1);
    let uniform = [1.0 / 8.0, 1.0 / 3.0, 3.0 / 5.0];
    let methods = [
        ("rejection", uniform),
        ("naive_radius", [0.5, 1.0 / 3.0, 0.541]),
        ("naive_spherical", [0.5, 0.5, 21.0 / 32.0]),
        ("gaussian", uniform),
        ("spherical", uniform),
    ];
    for (method, moments) in methods {
        for (statistic, expected) in ["inner_share", "pole_moment", "corner_moment"].into_iter().zip(moments) {
            assert_near(get_measurement(&simulation, &format!("{method}_{statistic}")), expected, 0.002);
        }
        assert_eq!(get_measurement(&simulation, &format!("{method}_uniform")), f64::from(moments == uniform));
    }
    assert_near(1.0 / get_measurement(&simulation, "rejection_tries"), std::f64::consts::PI / 6.0, 0.002);
}

#[test]
fn rejection_uses_every_bit_of_the_fraction() {
    let mut set_bit_counts = [0.0; 52];
    let Ok(()) = Sampler::new(Method::Rejection, 1).sample_points::<Infallible>(20_000, |points| {
        for value in points.0.into_iter().flatten() {
            set_bit_counts
                .iter_mut()
                .enumerate()
                .for_each(|(bit, count)| *count += ((value + 3.0).to_bits() >> bit & 1) as f64);
        }
        Ok(())
    });
    set_bit_counts.into_iter().for_each(|count| assert_near(count / 60_000.0, 0.5, 0.01));
}

#[test]
fn a_click_enlarges_a_cloud_and_a_drag_does_not() {
    let mut simulation = run_document(load_preset("sphere", "classic", &[]), 0.1);
    let focus = simulation.params.find("focus").unwrap();
    for (release_x, expected) in [(6.0, "all"), (4.0, "naive-radius"), (4.0, "all")] {
        simulation
            .apply(&make_pointer_input(4.0, 6.0, true))
            .and(simulation.apply(&make_pointer_input(release_x, 6.0, false)))
            .unwrap();
        assert_eq!(focus.format_value(simulation.params.get(focus)), expected);
    }
}
