//! Zones. Each is a sensor in the world, whose readings become readouts.

use anyhow::Result;
use glam::DVec2;

use super::{BallLocator, DrawLayer, DrawPass, PartSource, SimulatedPart};
use crate::canvas::{ABOVE, CENTRED, Canvas};
use crate::color::Color;
use crate::integrator::steps_to_seconds;
use crate::model::params::Params;
use crate::model::part::{Part, to_unique_identifiers};
use crate::model::{RegisteredPart, Zone};
use crate::physics::Sensor;
use crate::readouts::Readout;
use crate::scenes::balls::BallSystem;
use crate::scenes::balls::hit_test::{Extent, HitTest};
use crate::scenes::balls::kind_changes::KindChanges;

/// With at most this many zones, each is treated as a light gate, whose name and times are shown prominently.
const MAX_GATE_COUNT: usize = 4;
/// With at most this many zones, each one's count is shown prominently.
const MAX_PROMINENT_COUNT: usize = 12;

impl SimulatedPart for Zone {
    const DRAW_PASSES: &'static [DrawPass] = &[(DrawLayer::Region, draw_zones)];
    const IS_BACKGROUND: bool = true;

    fn load(system: &mut BallSystem, source: &PartSource) -> Result<()> {
        let build_sensor = |(id, zone): (usize, &Zone)| Sensor {
            zone: zone.clone(),
            reading: source.saved.zones.get(id).cloned().unwrap_or_default(),
        };
        system.world.set_sensors(source.document.parts.get().iter().enumerate().map(build_sensor).collect());
        Ok(())
    }

    fn get(system: &BallSystem, id: usize) -> Self {
        system.world.sensors()[id].zone.clone()
    }

    fn apply_changes(system: &mut BallSystem, changes: KindChanges<Self>, _: &Params) {
        let mut sensors = system.world.sensors().to_vec();
        changes.apply(&mut sensors, &mut system.handle_maps[Self::KIND as usize], |zone, _, old| Sensor {
            zone: zone.clone(),
            reading: old.map(|old| old.reading.clone()).unwrap_or_default(),
        });
        system.world.set_sensors(sensors);
    }

    fn find_hits(system: &BallSystem, test: &mut HitTest) {
        let tolerance = test.tolerance;
        for (id, sensor) in system.world.sensors().iter().enumerate() {
            let [low, high] = sensor.zone.get_corners();
            // A zone reports the largest distance allowed, so that any other part is picked first.
            test.test_shape(Self::KIND, id, [low, high], |point| point.clamp(low, high).distance(point).max(tolerance));
        }
    }

    fn get_extent(system: &BallSystem, id: usize) -> Extent {
        Extent::from_points(system.world.sensors()[id].zone.get_corners())
    }

    fn trace(&self, _: f64, _: BallLocator) -> Vec<DVec2> {
        trace_rectangle(self.get_corners()).into()
    }

    fn get_readouts(system: &BallSystem) -> Vec<Readout> {
        let sensors = system.world.sensors();
        let mut readouts = get_combined_readouts(sensors);
        let get_name =
            |(id, sensor): (usize, &Sensor)| sensor.zone.name().map_or_else(|| format!("zone_{id}"), String::from);
        let names: Vec<_> = sensors.iter().enumerate().map(get_name).collect();
        let identifiers = to_unique_identifiers(&names, |id| sensors[id].zone.name.is_none());
        let is_gate = sensors.len() <= MAX_GATE_COUNT;
        for (id, Sensor { zone, reading }) in sensors.iter().enumerate() {
            let title = zone.name().map_or_else(|| format!("zone {id}"), String::from);
            let mut add_readout = |quantity, label, unit, value: Option<f64>, main| {
                let readout = Readout::new(quantity, label, unit, value).with_subject(&identifiers[id], &title);
                readouts.push(Readout { main, ..readout });
            };
            add_readout("count", "count", "", Some(reading.count as f64), sensors.len() <= MAX_PROMINENT_COUNT);
            add_readout("entered", "last entry", "s", reading.entered, is_gate && !zone.drain);
            if !zone.drain {
                add_readout("transit", "time to cross", "s", reading.transit, is_gate && zone.name.is_some());
            }
        }
        readouts
    }
}

/// Returns the total of several drains, and the time between exactly two gates.
fn get_combined_readouts(sensors: &[Sensor]) -> Vec<Readout> {
    let (drains, gates): (Vec<_>, Vec<_>) = sensors.iter().partition(|sensor| sensor.zone.drain);
    let mut readouts = Vec::new();
    if drains.len() > 1 {
        let total: f64 = drains.iter().map(|drain| drain.reading.count as f64).sum();
        readouts.push(Readout::new("drained", "balls drained", "", total).mark_main());
    }
    if let [first, second] = gates[..] {
        let interval = first.reading.entered.zip(second.reading.entered).map(|(first, second)| (second - first).abs());
        readouts.push(Readout::new("gate_interval", "between the gates", "s", interval).mark_main());
    }
    readouts
}

/// Returns the closed polyline round the rectangle with these corners.
fn trace_rectangle([low, high]: [DVec2; 2]) -> [DVec2; 5] {
    [low, DVec2::new(high.x, low.y), high, DVec2::new(low.x, high.y), low]
}

fn draw_zones(system: &BallSystem, _: &Params, canvas: &mut Canvas) {
    /// Seconds for which a zone lights up when a ball enters.
    const FLASH_DURATION: f64 = 0.3;
    let (world, theme, metres_per_point) = (&system.world, canvas.theme, canvas.view.points_to_metres(1.0));
    for (id, Sensor { zone, reading }) in world.sensors().iter().enumerate() {
        let [low, high] = zone.get_corners().map(|corner| corner.clamp(DVec2::ZERO, world.config().size));
        let color =
            theme.adjust_contrast(zone.color.unwrap_or(Color::from_hex(if zone.drain { 0xa796f2 } else { 0x1fb58f })));
        let flash = reading
            .entered
            .map_or(0.0, |entered| (1.0 - (steps_to_seconds(world.clock) - entered) / FLASH_DURATION).clamp(0.0, 1.0))
            as f32;
        if zone.drain {
            canvas.draw_rectangle(low, high, Color::BLACK.scale_alpha(if theme.dark { 0.7 } else { 0.12 }));
        }
        canvas.draw_rectangle(low, high, color.scale_alpha(0.12 + 0.25 * flash));
        for side in trace_rectangle([low, high]).windows(2) {
            // A drain's edge is solid, and a gate's is dashed.
            let dash_count = if zone.drain {
                0.0
            } else {
                (side[0].distance(side[1]) / (10.0 * metres_per_point)).min(200.0).floor()
            };
            let get_point = |index: u32| side[0].lerp(side[1], f64::from(index) / (2.0 * dash_count + 1.0));
            for dash in 0..=dash_count as u32 {
                canvas.draw_line(get_point(2 * dash), get_point(2 * dash + 1), 1.4, color);
            }
        }
        let is_gate = !zone.drain && (2..=MAX_GATE_COUNT).contains(&world.sensors().len());
        let title = zone.name.as_ref().map(|name| name.to_string()).or(is_gate.then(|| format!("zone {id}:")));
        let text = title.map_or(reading.count.to_string(), |name| format!("{name}  {}", reading.count));
        let (middle, size_in_points) = (low.midpoint(high), (high - low) / metres_per_point);
        if size_in_points.y >= 18.0 && size_in_points.x >= 8.0 * text.chars().count() as f64 + 4.0 {
            canvas.draw_tag(text, middle, CENTRED, 13.0, color);
        } else {
            canvas.draw_tag(text, DVec2::new(middle.x, high.y + 3.0 * metres_per_point), ABOVE, 13.0, color);
        }
    }
}
