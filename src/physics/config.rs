//! Every threshold of the solver.
//!
//! Counts describe one island or one cluster, so a distant part cannot change a result. The exception is gravitation,
//! under which every ball acts on every other. A comment begins with the field's unit, which is relative:
//!
//! - *Radii* and *lengths* are fractions of a ball's radius and of a link's length.
//! - *Sizes* are fractions of the smaller radius of a pair.
//! - *Weights* are multiples of the acceleration that the applied forces give a ball.

/// An island is large if it has more than both of these.
#[derive(Clone, Copy, Debug)]
pub struct IslandLimit {
    pub ball_count: usize,
    /// Loaded contacts between movable balls.
    pub contact_count: usize,
}

/// The type of [`SOLVER`]. Each field gives its unit and the failure that it prevents.
#[derive(Clone, Copy, Debug)]
pub struct SolverConfig {
    // The contact law.
    /// Sizes: a·t² for the longest rebound time t that is too small to see. Prevents endless tiny bounces.
    pub min_visible_rebound: f64,
    /// Below this restitution, the bounce threshold is that of this restitution, so a hard plastic hit is an impact.
    pub min_threshold_restitution: f64,
    /// Weights: what presses a pair together if each ball lies on a wall or hangs from a point. If each leans or hangs
    /// on another ball it is one weight. Keeps the residual velocities in a cluster from being impacts.
    pub grounded_pressing: f64,
    /// Steps: the shortest rebound that is followed at restitution 1, where any loss would be an error.
    pub min_elastic_rebound: f64,

    // The broad phase and islands.
    /// Radii: the least width of a column. Narrower columns would make the search visit more of them.
    pub min_column_width: f64,
    /// Radii: the margin round a ball's path, so that rounding cannot hide a contact.
    pub base_margin: f64,
    /// Radii: the margin in a large island, where neighbours change a ball's velocity within every step.
    pub large_island_margin: f64,
    /// Radii: the extra margin towards walls, so that a ball in a large island meets a wall before it can cross it.
    pub wall_margin: f64,
    /// The factor by which a new margin exceeds the deviation that it covers. Prevents many small repeats.
    pub margin_growth: f64,
    /// An island of more balls keeps its paths, and is solved again only for a new pair that would have touched.
    pub max_untested_ball_count: usize,
    /// Rounds of merging and solving again, after which an escape is an overrun. Bounds the cost of a step.
    pub max_merge_rounds: u32,
    /// The pairs that a ball lists in a column of balls of its size, and in any other. Prevents quadratic memory.
    pub max_pairs_per_column: [usize; 2],
    /// The balls that the search for a fast ball may test before its interval is subdivided. Prevents quadratic time.
    pub max_search_length: usize,
    /// Radii: a ball is fast if the circle round its path is wider than this. Only then does subdivision shorten its
    /// list.
    pub fast_sweep_radius: f64,
    /// The pairs that one escape may add before the island's interval is subdivided. Prevents quadratic memory.
    pub max_escape_pairs: usize,
    /// The least number of parts into which a crowded island's interval is subdivided. Prevents deep nesting.
    pub crowded_subdivision: u32,
    /// The greatest number of parts in a step for a large island, and for a crowded one. Bounds the cost of a step.
    pub max_subdivision: u32,
    pub max_crowded_subdivision: u32,
    /// Swept radii: how far round a subdivided island its pegs are collected. Covers a light ball that impacts speed
    /// up.
    pub subsystem_peg_reach: f64,
    /// The size beyond which an island is large, and goes to the batch solver. Bounds the cost of the exact method.
    pub island_limit: IslandLimit,
    /// The island limit with friction, links or gravitation, which make a cluster take many substeps or iterations.
    pub costly_island_limit: IslandLimit,
    /// The island limit for loose, rough, inelastic balls, whose friction rows cost ten times as much.
    pub granular_island_limit: IslandLimit,
    /// Such balls stay with the batch solver until their island has been down to this many balls for so many steps.
    /// Prevents the fringe of a flow from changing methods again and again.
    pub max_stray_ball_count: usize,
    pub stray_step_count: u16,
    /// The maximum number of balls sampled to find an island's last method and substep rate, and whether any may sleep.
    /// Keeps those tests cheap.
    pub island_sample_count: usize,
    /// The maximum number of loaded contacts with which an island of many balls returns to the exact method. Prevents
    /// it from alternating between methods.
    pub max_retried_contact_count: usize,
    /// Steps between the times at which an island that is no longer large may return to the exact method. Prevents a
    /// failed attempt in every step.
    pub retry_interval: u64,

    // The event solver.
    /// Sizes: a gap below this is a touch. Lets impacts at one instant be found despite rounding.
    pub touch_tolerance: f64,
    /// Sizes: a predicted impact with a wider gap than this is predicted again. Prevents a bounce in mid-air.
    pub impact_tolerance: f64,
    /// Weights: a pair that closes or opens by less than this much acceleration gives in a step is at rest. Ends the
    /// ever smaller impacts in a cluster.
    pub negligible_speed: f64,
    /// Sizes: a pair that cannot open by more than this against its weight stays in its cluster. Prevents it from being
    /// released and caught again in ever shorter times.
    pub resting_gap: f64,
    /// Impacts that are slower than this fraction of the fastest one wait for it. Keeps a cradle's row from acting as
    /// one rigid body.
    pub simultaneous_speed_ratio: f64,
    /// Weights: a contact with this load is rigid in an impact, so a ball rebounds from a resting one as from the
    /// floor.
    pub rigid_load: f64,
    /// The fraction of an impact's speed below which a rigid contact is closed. Keeps a solve's error from being an
    /// impact.
    pub rigid_speed_tolerance: f64,
    /// Below this fraction of an impact's first speed, an inelastic contact stops bouncing. Ends inelastic collapse.
    pub collapse_speed_ratio: f64,
    /// Impacts on each of two balls in one interval, after which they stop bouncing. Ends inelastic collapse.
    pub collapse_impact_count: u32,
    /// Generations of one impact, as a constant and a count for each ball. Ends the ringing of a jammed row.
    pub max_impact_generations: [usize; 2],
    /// Impacts in one interval, as a constant and a count for each ball, before an island goes to the batch solver.
    pub max_inelastic_impacts: [usize; 2],
    pub max_elastic_impacts: [usize; 2],
    /// The same for the resting contacts that inelastic impacts solve, in a uniform pile. Bounds the cost of one that
    /// is too small to count as large.
    pub max_resting_impacts_per_ball: usize,
    /// A pile with a greater ratio of masses is not uniform. Keeps its heavy balls from sinking into light ones.
    pub max_uniform_mass_ratio: f64,
    /// A generation counts as one further impact for each so many contacts. Makes those limits bound the cost.
    pub contacts_per_impact_count: usize,
    /// The impacts that one step records for drawing and sound. Bounds their memory.
    pub max_recorded_impacts: usize,
    /// An impact is reported as supported if a resting contact takes more than this fraction of its impulse. Keeps
    /// rounding in the floor's contacts from counting when balls collide along it.
    pub support_impulse_ratio: f64,

    // Free flight.
    /// Radians that a magnet's force may turn in one substep, so that a parabola still finds the impacts.
    pub max_field_turn: f64,
    /// Radians that it may turn in one fourth-order step. An orbit then keeps its energy to about 10⁻⁹.
    pub orbit_turn: f64,
    /// Radians that it may turn in the substep that ends in an impact or on the edge of a range. Makes that instant
    /// exact.
    pub event_turn: f64,
    /// The fraction of the way to such an event that a longer substep goes. Keeps it from passing the event.
    pub approach_fraction: f64,
    /// Steps: how far ahead a ball is tested for being in a magnet's range. Puts one on the edge on the side it enters.
    pub probe_time: f64,
    /// The damping rate times the substep. Keeps the distance under strong damping right to 0.1%.
    pub max_damping_decay: f64,
    /// Radii a second: under drag, a slower velocity is rounding. Lets a ball come to exact rest.
    pub min_drag_speed: f64,
    /// Substeps in a step for one ball or cluster. Bounds the cost of absurd forces.
    pub max_substep_count: f64,
    /// m/s². A milligram beside the strongest magnet would otherwise overflow f32.
    pub max_acceleration: f64,

    // The direct solver.
    /// Radians in a substep for a cluster with links. A pendulum then keeps its phase for 100 s.
    pub link_turn: f64,
    /// Substeps times constraints in a step that such a cluster may spend on that accuracy.
    pub link_substep_budget: f64,
    /// Radians in a substep for a cluster of contacts. A ball in a bowl then keeps its energy to 10⁻⁴.
    pub contact_turn: f64,
    pub contact_substep_budget: f64,
    /// Radians that a constraint may turn in a substep at any cost. RATTLE would otherwise lose its solution.
    pub max_constraint_turn: f64,
    /// Radians of the transverse vibration of a loaded constraint in a substep. Beyond 2, RATTLE is unstable.
    pub max_vibration_phase: f64,
    /// A substep is repeated if it turns out to be this many times too long. Prevents an error under a sudden load.
    pub max_substep_excess: f64,
    /// A substep without a solution is repeated this many times shorter, where the constraints are more nearly linear.
    pub retry_subdivision: f64,
    /// The velocity change in a sweep, as a fraction of the problem's velocity scale, at which iteration stops.
    pub velocity_tolerance: f64,
    /// The velocity tolerance for rows with friction, whose limits converge only linearly. Bounds their cost.
    pub friction_tolerance: f64,
    /// The fraction of the speeds that a solve starts with, above which its error is a failure. Catches a crush with no
    /// solution.
    pub failure_tolerance: f64,
    /// m/s: a greater velocity scale is a failure at once. Keeps the impulses of contradictory rows finite.
    pub max_velocity_scale: f64,
    pub max_iteration_count: u32,
    /// The fraction of the velocity scale below which a velocity is rounding. Lets a ball come to exact rest.
    pub rounding_tolerance: f64,
    /// A pivot below this fraction of its diagonal belongs to a redundant row. Prevents division by zero.
    pub min_pivot: f64,
    /// The pivot that replaces it in a bounded row, so that load can still move between redundant contacts.
    pub redundant_pivot: f64,
    /// Multiplications in one factorisation, above which the cluster goes to the batch solver. Bounds the cost.
    pub max_factorization_cost: usize,
    /// Multiplications in all the factorisations of an island in one interval, above which it goes to the batch solver.
    pub max_interval_factorization_cost: usize,
    /// A damper whose relaxation rate exceeds this, per second, is rigid in an impact. Prevents it from ringing.
    pub rigid_damping_rate: f64,

    // The batch solver.
    /// Radians of a contact spring's vibration in a substep. One sweep cannot hold a stiffer spring.
    pub spring_phase: f64,
    /// The damping ratio of that spring. Prevents a pile from ringing.
    pub spring_damping_ratio: f64,
    /// Sizes: a spring pushes no harder than at this compression. Keeps a deep overlap from exploding.
    pub max_push_depth: f64,
    /// Nor does it push harder than this many times its last load, plus what gives the speed that a spring at the
    /// substep rate `unloaded_push_rate` would. Keeps a stiff island from exploding.
    pub max_push_growth: f64,
    pub unloaded_push_rate: f64,
    /// Sizes: the compression of the most loaded contact that the substep rate aims for. Bounds overlap at rest.
    pub target_depth: f64,
    /// Sizes: `target_depth` for a flow. Keeps its transient force chains from multiplying the substeps.
    pub flow_target_depth: f64,
    /// An island is a flow if it has this many pairs for each ball that move by `flow_travel` radii a step relative to
    /// each other. Keeps a few fast balls from softening a pile.
    pub flowing_pairs_per_ball: f64,
    pub flow_travel: f64,
    /// Lengths: the same as `target_depth` for a rod or a rope. Bounds the sag of a net.
    pub target_stretch: f64,
    /// Mean radii: a smaller size counts as this in choosing the substeps. Keeps one speck of dust from slowing a pile.
    pub min_relative_size: f64,
    /// The multiple of those targets up to which a loaded row's violation is left alone. Lets an inherited pile stay at
    /// rest.
    pub max_depth_ratio: f64,
    /// The fraction of a spring's rest depth that remains after a step of motion. Keeps inherited overlap from lasting.
    pub rest_depth_retention: f64,
    /// The substep rate changes when the required rate is outside these multiples of it. Lets a pile settle.
    pub substep_hysteresis: [f64; 2],
    /// The fraction of the way to the required rate that it moves in a step. Keeps it from following a pile's swings.
    pub substep_adaptation: f64,
    /// The interval is solved again if it required this many times its substeps. Prevents a sag under a sudden load.
    pub repeat_ratio: f64,
    /// Against a moving wall, a row's force counts as at most this many times its island's weight, plus what would give
    /// the island the wall's speed in a step. Keeps a crush from stiffening the springs without limit.
    pub max_driven_weights: f64,
    /// The least and the greatest number of substeps in a step.
    pub substep_rate_range: [f64; 2],
    /// Substeps by which the rate may exceed their count. Keeps a rate just above the least from costing one more.
    pub substep_count_slack: f64,
    /// The least rate for a small island that the exact method has failed on. Keeps a heavy ball out of a light one.
    pub fallback_substep_rate: f64,
    /// Radians of a spring link's vibration in a substep, and the substeps in a step that may be spent on that.
    pub spring_link_phase: f64,
    pub max_spring_link_substeps: f64,
    /// A spring link that vibrates by more radians in a substep is integrated implicitly, to stay stable.
    pub max_explicit_phase: f64,
    /// Radii: how far two balls may move relative to each other in one interval. Prevents missed contacts.
    pub max_interval_travel: f64,
    /// Radii: how far a ball may fall from rest in one interval. Keeps the pair list short.
    pub max_interval_fall: f64,
    /// Radians that a wall or a gravitating pair may turn in one interval, in which their velocity or force is
    /// constant.
    pub max_interval_turn: f64,
    /// Evaluations of a non-uniform force in one interval. Fewer would add energy to balls that circle a magnet.
    pub force_update_count: u32,
    /// A partition has at least this many times √N of an island's N balls. Keeps most of its rows off its boundary.
    pub partition_size_per_root: usize,
    /// The least number of balls in a partition, which is one thread's task and fits in its cache.
    pub partition_size: usize,

    // Depenetration.
    /// Sizes: overlap that is left alone, so that rounding moves nothing.
    pub overlap_slop: f64,
    /// Lengths: the length error of a rod or a rope that is not corrected, so that rounding moves nothing.
    pub length_slop: f64,
    /// Sizes, and lengths: the correction of a contact, and of a link, in one sweep. Makes parts separate gently.
    pub max_overlap_correction: f64,
    pub max_length_correction: f64,
    pub depenetration_sweep_count: u32,
    /// Radii: how near an unchecked move may take a centre to a wall. Keeps every centre on its side.
    pub min_wall_clearance: f64,
    /// Radii: a ball in a large island that sinks or strays further than this has its move checked against the walls.
    pub max_unchecked_depth: f64,

    // Walls.
    /// Segment lengths: an end that misses another segment by more is not joined to it.
    pub max_junction_gap: f64,
    /// Segments at one junction. No ball can reach the middle of a denser star, and the search stays linear.
    pub max_junction_degree: usize,
    /// Radii: a step in a wall that is lower than this is a junction, so a ball crosses it without a bump.
    pub max_junction_step: f64,
    /// Per radius: the tightest hollow that a ball follows. Prevents division by zero at an arc's centre.
    pub max_concavity: f64,

    // Gravitation.
    /// The maximum ball count at which every pair is summed in f64.
    pub max_all_near_count: usize,
    /// Sums of radii: the distance within which the pull falls to zero, so that it is finite, for balls that collide.
    pub solid_core_radius: f64,
    /// Sums of radii: the core radius for balls that pass through each other.
    pub point_core_radius: f64,
    /// How many times longer the substeps of a fast fly-by are, which exchanges little energy. Bounds the cost of a
    /// crowd.
    pub fly_by_substep_factor: f64,
    /// How many times shorter the substeps of a pair are if other balls deflect it. Keeps a crowd from draining its
    /// binaries.
    pub deflection_substep_factor: f64,
    /// Steps: the least time in which a far pair turns by a radian, by its pull and by its speed.
    pub far_pair_turn_steps: [f64; 2],
    /// Radians in a substep of a near pair: among three balls, and in a crowd, which always has a close pair.
    pub near_pair_turn: [f64; 2],
    /// The power of the number of balls with which that angle grows from the first value to the second.
    pub near_pair_turn_exponent: f64,
    /// The least such angle if a constraint holds one of the pair. Bounds the cost of balls that rest on each other.
    pub constrained_pair_turn: f64,
    /// Radians in a substep of a very fast pair, and the substeps in a step from which that applies. Bounds its cost.
    pub fast_pair_turn: f64,
    pub fast_pair_substep_count: f64,
    /// The fraction of a pair's usual substep in which it may bounce. The rest of that one has the wrong pull.
    pub bounce_substep_fraction: f64,
    /// The fraction of its greatest speed relative to a close partner by which a ball is expected to be deflected.
    /// Prevents a crowd from being solved again in every step.
    pub expected_deflection: f64,
    /// The substeps of one pair in an interval, after which they get no shorter. Bounds the cost of a step.
    pub max_close_pair_substeps: u32,

    // Sleep.
    /// Steps for which a ball must be still before it sleeps. Keeps it awake at the top of a bounce.
    pub sleep_step_count: u8,
    /// In a large island a ball is still below this fraction of the speed that its weight gives it in a step,
    pub sleep_speed_by_weight: f64,
    /// and below this many radii in a step. Together they keep a slow creep awake.
    pub sleep_speed_by_radius: f64,
    /// The fraction of that speed at which a whole island counts as gliding, so that sleep cannot act as friction.
    pub glide_speed_ratio: f64,
    /// Radii: the distance from a moving ball within which no ball sleeps, so that a pile yields to an impact.
    pub wake_distance: f64,
}

/// The solver's thresholds. They are constants, because results must not depend on a setting that no file records.
pub const SOLVER: SolverConfig = SolverConfig {
    min_visible_rebound: 0.06,
    min_threshold_restitution: 0.25,
    grounded_pressing: 0.01,
    min_elastic_rebound: 1.0 / 16.0,

    min_column_width: 3.0,
    base_margin: 0.01,
    large_island_margin: 0.06,
    wall_margin: 0.25,
    margin_growth: 1.25,
    max_untested_ball_count: 4,
    max_merge_rounds: 24,
    max_pairs_per_column: [64, 1024],
    max_search_length: 2048,
    fast_sweep_radius: 2.0,
    max_escape_pairs: 24,
    crowded_subdivision: 4,
    max_subdivision: 256,
    max_crowded_subdivision: 1024,
    subsystem_peg_reach: 8.0,
    island_limit: IslandLimit { ball_count: 64, contact_count: 16 },
    costly_island_limit: IslandLimit { ball_count: 16, contact_count: 12 },
    granular_island_limit: IslandLimit { ball_count: 8, contact_count: 3 },
    max_stray_ball_count: 2,
    stray_step_count: 60,
    island_sample_count: 512,
    max_retried_contact_count: 2,
    retry_interval: 32,

    touch_tolerance: 1e-9,
    impact_tolerance: 1e-3,
    negligible_speed: 1e-4,
    resting_gap: 1e-5,
    simultaneous_speed_ratio: 0.1,
    rigid_load: 0.05,
    rigid_speed_tolerance: 1e-6,
    collapse_speed_ratio: 1e-4,
    collapse_impact_count: 200,
    max_impact_generations: [256, 4],
    max_inelastic_impacts: [4096, 8],
    max_elastic_impacts: [1_000_000, 200],
    max_resting_impacts_per_ball: 8,
    max_uniform_mass_ratio: 10.0,
    contacts_per_impact_count: 64,
    max_recorded_impacts: 4096,
    support_impulse_ratio: 1e-6,

    max_field_turn: 0.15,
    orbit_turn: 0.02,
    event_turn: 0.005,
    approach_fraction: 0.95,
    probe_time: 2e-6,
    max_damping_decay: 0.1,
    min_drag_speed: 1e-14,
    max_substep_count: 8192.0,
    max_acceleration: 1e9,

    link_turn: 0.002,
    link_substep_budget: 512.0,
    contact_turn: 0.008,
    contact_substep_budget: 64.0,
    max_constraint_turn: 0.1,
    max_vibration_phase: 0.5,
    max_substep_excess: 2.0,
    retry_subdivision: 4.0,
    velocity_tolerance: 1e-7,
    friction_tolerance: 1e-4,
    failure_tolerance: 1e-2,
    max_velocity_scale: 1e21,
    max_iteration_count: 24,
    rounding_tolerance: 1e-12,
    min_pivot: 1e-9,
    redundant_pivot: 1e-6,
    max_factorization_cost: 250_000,
    max_interval_factorization_cost: 50_000_000,
    rigid_damping_rate: 1e6,

    spring_phase: 1.0,
    spring_damping_ratio: 13.0,
    max_push_depth: 0.25,
    max_push_growth: 1.8,
    unloaded_push_rate: 12.0,
    target_depth: 0.045,
    flow_target_depth: 0.08,
    flowing_pairs_per_ball: 0.2,
    flow_travel: 0.02,
    target_stretch: 0.001,
    min_relative_size: 0.01,
    max_depth_ratio: 2.0,
    rest_depth_retention: 0.9,
    substep_hysteresis: [0.7, 1.05],
    substep_adaptation: 0.03,
    repeat_ratio: 2.0,
    max_driven_weights: 8.0,
    substep_rate_range: [6.0, 4000.0],
    substep_count_slack: 0.25,
    fallback_substep_rate: 200.0,
    spring_link_phase: 0.02,
    max_spring_link_substeps: 128.0,
    max_explicit_phase: 0.5,
    max_interval_travel: 2.5,
    max_interval_fall: 0.5,
    max_interval_turn: 0.05,
    force_update_count: 4,
    partition_size_per_root: 16,
    partition_size: 1024,

    overlap_slop: 1e-4,
    length_slop: 1e-8,
    max_overlap_correction: 0.0125,
    max_length_correction: 0.02,
    depenetration_sweep_count: 8,
    min_wall_clearance: 0.2,
    max_unchecked_depth: 0.7,

    max_junction_gap: 0.01,
    max_junction_degree: 8,
    max_junction_step: 2e-3,
    max_concavity: 4.0,

    max_all_near_count: 64,
    solid_core_radius: 0.5,
    point_core_radius: 1e-3,
    fly_by_substep_factor: 3.0,
    deflection_substep_factor: 2.5,
    far_pair_turn_steps: [14.0, 1.0],
    near_pair_turn: [0.001, 0.09],
    near_pair_turn_exponent: 1.12,
    constrained_pair_turn: 0.05,
    fast_pair_turn: 0.025,
    fast_pair_substep_count: 32.0,
    bounce_substep_fraction: 1.0 / 64.0,
    expected_deflection: 0.5,
    max_close_pair_substeps: 1 << 18,

    sleep_step_count: 30,
    sleep_speed_by_weight: 0.003,
    sleep_speed_by_radius: 1e-4,
    glide_speed_ratio: 0.1,
    wake_distance: 24.0,
};
