//! The description and theoretical values of each sampling method. The uniformity test does not use them.

use crate::sampling::{MOMENTS, Method};

pub struct MethodInfo {
    pub algorithm: &'static str,
    pub explanation: &'static str,
    /// The random numbers that one try uses. `operations` names its most expensive other operations.
    pub random_numbers_per_try: f64,
    pub operations: &'static str,
    pub tries_per_point: f64,
    /// In the order of [`MOMENTS`].
    pub moments: [f64; 3],
}

const UNIFORM: MethodInfo = MethodInfo {
    algorithm: "",
    explanation: "",
    random_numbers_per_try: 3.0,
    operations: "",
    tries_per_point: 1.0,
    moments: [MOMENTS[0].uniform_value, MOMENTS[1].uniform_value, MOMENTS[2].uniform_value],
};

pub fn get_method_info(method: Method) -> MethodInfo {
    match method {
        Method::Rejection => MethodInfo {
            algorithm: "A point in the cube, tried again until it is inside the ball.",
            explanation: "Every place in the cube is equally likely, and throwing away the ones outside the ball favours none of those inside.",
            operations: "no roots or sines",
            tries_per_point: 6.0 / std::f64::consts::PI,
            ..UNIFORM
        },
        Method::NaiveRadius => MethodInfo {
            algorithm: "A point in the cube, scaled to length 1, times a random U.",
            explanation: "Two faults. Every radius is equally likely, but the inner half of the radius holds only an eighth of the volume, so the centre is crowded. And more of the cube lies toward its corners than toward its faces, so the directions lean that way.",
            random_numbers_per_try: 4.0,
            operations: "a square root",
            // The last value is the mean of (x⁴ + y⁴ + z⁴)/r⁴ over the cube, integrated numerically.
            moments: [0.5, 1.0 / 3.0, 0.54073],
            ..UNIFORM
        },
        Method::NaiveSpherical => MethodInfo {
            algorithm: "Azimuth 2πU, polar angle πU and radius U.",
            explanation: "Two faults. Every radius is equally likely, though outer shells are far larger, so the centre is crowded. And every latitude is equally likely, though circles near the poles are short, so the poles are crowded too.",
            operations: "two sines and cosines",
            moments: [0.5, 0.5, 21.0 / 32.0],
            ..UNIFORM
        },
        Method::Gaussian => MethodInfo {
            algorithm: "Three normal deviates, scaled to length 1, times U^⅓.",
            explanation: "The joint density of three normal deviates depends only on distance, so no direction is favoured. Volume grows as r³, so the cube root spreads the radii evenly through it.",
            random_numbers_per_try: 4.0,
            operations: "a square root and a cube root",
            ..UNIFORM
        },
        Method::Spherical => MethodInfo {
            algorithm: "Azimuth 2πU, cos(polar angle) 2U − 1 and radius U^⅓.",
            explanation: "Bands of equal height on a sphere have equal area, so a uniform cosine favours no latitude. Volume grows as r³, so the cube root spreads the radii evenly through it.",
            operations: "a sine, a cosine and two roots",
            ..UNIFORM
        },
    }
}
