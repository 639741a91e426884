//! The reasons why a theory is withdrawn, or why a measurement is expected to differ from it.

use std::fmt;

use crate::model::PartKind;

/// Declares [`Reason`] with the text of each variant, which is also its documentation.
macro_rules! declare_reasons {
    ($($variant:ident = $text:literal,)+) => {
        /// Why a theory does not hold, or differs from its measurement. It displays as a clause that follows "because".
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Reason {
            /// There is a part of a kind that the theory does not allow, and no more specific reason applies.
            UnsupportedPart(PartKind),
            $(#[doc = $text] $variant,)+
        }

        impl fmt::Display for Reason {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                match self {
                    Self::UnsupportedPart(kind) => write!(formatter, "it does not account for any {}", kind.name()),
                    $(Self::$variant => formatter.write_str($text),)+
                }
            }
        }
    };
}

declare_reasons! {
    // Any readout
    NotFinite = "it has no finite value",

    // Parts and laws
    UnsupportedLaw = "it does not account for one of the laws in force",
    HasLinks = "there are links",
    HasMagnets = "there are magnets",
    HasWalls = "there are walls in the box",
    HasGravitation = "the balls pull each other",
    HasFriction = "there is friction",
    HasMixedRestitution = "some parts have a restitution of their own",
    BallCountChanges = "balls come or go",
    OtherForces = "other forces act too",
    BallCarried = "a ball is being carried",
    PartCarried = "something is being carried",

    // The solver's accuracy
    SolverOverrun = "the balls have jammed, or the forces are too great to follow",
    SoftContacts = "balls have pressed into each other, and soft contacts do not keep energy",
    AbsorbedImpacts = "a heap or a large net absorbs the blows that pass through its rods and elastic contacts",

    // Energy
    InelasticImpacts = "impacts lose energy below a restitution of 1",
    FrictionHeat = "friction makes heat",
    LinkHeat = "links can make heat",
    MovingWallWork = "moving walls do work",
    SlowdownEnergyLoss = "the slowdown takes energy away",
    DampingEnergyLoss = "the damping takes energy away",
    DragEnergyLoss = "drag takes energy away",

    // Momentum
    PegImpulse = "pegs push on the balls",
    AnchorImpulse = "links pull on fixed points",
    WallImpulse = "a wall is pushing on the balls",
    SlowdownMomentumLoss = "the slowdown takes momentum away",

    // The last impact
    SimultaneousImpact = "something else was hit at the same instant",
    LinkedImpact = "a link took part",
    CarriedImpact = "one was being carried",
    SupportedImpact = "one was resting on something that took part",
    ImpactTooSlow = "they met too slowly to bounce",

    // Collision experiments
    FarWallReached = "the heavy ball reaches the far wall before the count is over",
    CountUnfinished = "the count is not over",

    // Galton boards
    BallsMovedByUser = "you have placed or kicked the balls yourself",
    AsymmetricBoard = "the board, or how it is filled, is not the same on both sides",
    TooFewLandings = "too few balls have landed to average",

    // Gases
    UnequalBalls = "the balls differ in size or mass, or some are pegs",
    GasUnderGravity = "gravity makes the gas uneven",
    GasNotMixed = "the gas has not mixed yet",
    GasTooDense = "the gas is dense enough to freeze",
    BoxTooNarrow = "the box is only a few balls wide",
    TooFewWallImpacts = "too few balls have hit the walls to average",
    GasesStillMixing = "the gases are still mixing",
    GasEnergyLoss = "the gas loses energy as heat",
    PistonTooFast = "the piston is too fast for the gas to stay even",
    TooFewCollisions = "the balls collide too seldom to share their energy",
    GasTooCompressed = "the gas is too cramped",

    // Tracks, bowling and superballs
    ObstructedByBall = "another ball has got in its way",
    RollingResistance = "rolling resistance slows it as well",
    UnexpectedBounce = "it slipped, or hit something else",

    // Hoppers
    FunnelTooSteep = "a steep or rounded funnel runs faster",
    GrainFrictionOutOfRange = "the law is for grains of ordinary friction",
    GrainsTooElastic = "the law is for grains that hardly bounce",
    OpeningTooNarrow = "grains may jam in so narrow an opening",
    TooFewGrains = "there are too few grains to flow steadily",
    OpeningTooLow = "the heap below will block the opening",

    // Orbits
    NoKeplerEllipse = "it takes an undamped, untouched ellipse that stays within range",
    OrbitWeaklyPerturbed = "Kepler's law is for two bodies, and others pull too",
    OrbitStronglyPerturbed = "Kepler's law is for two bodies, and others pull hard too",
    FigureEightDisturbed = "something has disturbed them",

    // Pendulums and springs
    LinkNotTaut = "it does not hang at the length of its link",
    PendulumAtRest = "it does not swing",
    PendulumInverted = "it goes to the top, or over it",
    RopeGoesSlack = "above the hook its rope goes slack",
    SmallAngleApproximation = "2π·√(L/g) holds only for small swings",
    SpringDisturbed = "something has knocked it, or it has left its line",
    Overdamped = "it is damped too heavily to swing",

    // Falls
    BallFixed = "the ball is fixed",
    FallingBallCarried = "the ball is being carried",
    NeverLands = "the ball never lands",
    GrowsIntoFloor = "the ball grows into the floor as it rises",
    AlreadyLanded = "the exact fall has already landed",
    NoFormulaForFlight = "there was no formula for that flight",
    NoFormulaForBounce = "there is no formula for a bounce in air, or of a changing ball",
    NoFormulaForThrowInAir = "there is no formula for a slanting or rising flight in air",
    NoFormulaForGrowthInAir = "there is no formula for a ball that changes size in air",
    IntegratorError = "of the error of the integrator that you chose",
    HitCeiling = "it has hit the ceiling",
    HitsWall = "the ball meets a wall on the way",
    LawsChanged = "the laws have changed on the way",
    RadiusChanges = "the ball changes size",

    // Swirl
    TooFewParticles = "the particles are too few to average",
}

/// Returns the reason paired with the first assumption that is false.
pub fn check_assumptions(assumptions: &[(bool, Reason)]) -> Result<(), Reason> {
    assumptions.iter().find(|(holds, _)| !holds).map_or(Ok(()), |&(_, reason)| Err(reason))
}
