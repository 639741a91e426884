//! Constraint rows with lever arms, against the closed forms for a uniform bar of 1 kg and 2 m.

use bouncebox::physics::{ActiveSetSolver, ConstraintRow, ImpulseBounds, RowBody};
use glam::{DVec2, DVec3};

use crate::support::assert_near;

/// Solves `rows` between the bar and the ground, each given as a direction, a distance from the bar's centre and
/// bounds. Returns the bar's linear and angular velocity, and each row's impulse.
fn solve_bar(velocity: DVec3, rows: &[(DVec2, f64, ImpulseBounds)]) -> (DVec3, Vec<f64>) {
    let mut bodies = [RowBody::default(), RowBody { velocity, inverse_mass: DVec3::new(1.0, 1.0, 3.0) }];
    let make_row = |&(direction, distance, bounds): &(DVec2, f64, ImpulseBounds)| {
        ConstraintRow::new(
            [0, 1],
            ConstraintRow::make_point_jacobians(direction, [DVec2::X * distance; 2]),
            0.0,
            bounds,
        )
    };
    let mut rows: Vec<_> = rows.iter().map(make_row).collect();
    ActiveSetSolver::default().solve(&mut rows, &mut bodies, 0.0, |_, _| ()).unwrap();
    (bodies[1].velocity, rows.iter().map(|row| row.impulse).collect())
}

#[test]
fn a_bar_that_lands_flat_is_stopped_by_two_contact_points_together() {
    let rows = [-1.0, 0.5].map(|distance| (DVec2::Y, distance, ImpulseBounds::UNILATERAL));
    let (velocity, impulses) = solve_bar(DVec3::NEG_Y * 3.0, &rows);
    assert_near(velocity.length(), 0.0, 1e-12);
    // By the law of the lever.
    assert_near(impulses[0], 1.0, 1e-12);
    assert_near(impulses[1], 2.0, 1e-12);
}

#[test]
fn a_contact_point_that_would_pull_has_no_impulse() {
    let rows = [0.5, 1.0].map(|distance| (DVec2::Y, distance, ImpulseBounds::UNILATERAL));
    let (velocity, impulses) = solve_bar(DVec3::NEG_Y * 7.0, &rows);
    // The effective mass at 0.5 m is 1/(1 + 3·0.5²) kg.
    assert_near(velocity.distance(DVec3::new(0.0, -3.0, 6.0)), 0.0, 1e-12);
    assert_eq!(impulses[1], 0.0);
}

#[test]
fn a_hinge_of_two_rows_keeps_the_angular_momentum_about_it() {
    let rows = [DVec2::X, DVec2::Y].map(|direction| (direction, -1.0, ImpulseBounds::BILATERAL));
    let (velocity, _) = solve_bar(DVec3::new(5.0, 4.0, 0.0), &rows);
    // The angular momentum about the end is 4 kg·m²/s, and the moment of inertia there is 4/3 kg·m².
    assert_near(velocity.distance(DVec3::new(0.0, 3.0, 3.0)), 0.0, 1e-12);
}
