//! The window's audio output.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::supervisor::supervise_device;
use super::{Mixer, SampleSource};
use crate::scenes::events::SceneEvents;
use crate::threads::lock;

/// A mixer that plays on the audio device after [`connect_device`](Self::connect_device). Until then it only mixes.
#[derive(Default)]
pub struct AudioOutput {
    pub mixer: Arc<Mutex<Mixer>>,
    notifier: Option<SyncSender<()>>,
}

impl AudioOutput {
    /// Plays on the system's default device from now on, whenever there is one.
    pub fn connect_device(&mut self) {
        self.connect_with(super::open_device);
    }

    /// Plays on the devices that `open_device` returns. It is called on another thread when a sound needs a device,
    /// and a device is dropped when it is idle or has stopped reading its [`SampleSource`].
    pub fn connect_with<D>(&mut self, open_device: impl FnMut(SampleSource) -> Result<D> + Send + 'static) {
        let ((notifier, notifications), mixer) = (sync_channel(1), self.mixer.clone());
        let thread = std::thread::Builder::new().name("sound".into());
        let spawned = thread.spawn(move || supervise_device(&mixer, &notifications, open_device));
        self.notifier = spawned.ok().map(|_| notifier);
    }

    pub fn play_events(&self, scene_events: &SceneEvents, width: f64) {
        lock(&self.mixer).add_events(scene_events, width);
        if let Some(notifier) = &self.notifier {
            // If the channel is full, a notification is already waiting.
            notifier.try_send(()).ok();
        }
    }

    pub fn stop_sounds(&self) {
        *lock(&self.mixer) = Mixer::default();
    }
}
