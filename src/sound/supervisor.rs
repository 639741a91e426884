//! Keeps an audio device open while there are sounds to play. It has a thread of its own, so no frame waits for that.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::Mixer;
use crate::threads::lock;

/// The device is closed after this long without a new sound, so that the machine can sleep.
const IDLE_TIMEOUT: Duration = Duration::from_secs(10);
/// A device that requests no samples for this long has stopped, as when it is unplugged or its server restarts.
const STALL_TIMEOUT: Duration = Duration::from_secs(2);
/// The delay before reopening after a device has stopped or failed to open. A device may become available later, as
/// when headphones are plugged in.
const RETRY_DELAY: Duration = Duration::from_secs(2);

/// What an audio device plays.
pub struct SampleSource {
    mixer: Arc<Mutex<Mixer>>,
    was_read: Arc<AtomicBool>,
}

impl SampleSource {
    /// Overwrites `samples` with the next stereo frames, each as `[left, right]`.
    pub fn fill_buffer(&self, samples: &mut [[f32; 2]]) {
        self.was_read.store(true, Ordering::Relaxed);
        lock(&self.mixer).fill_buffer(samples);
    }
}

/// Plays `mixer` on devices from `open_device`. Each of `notifications` means that the mixer has a new sound, and the
/// function returns when their sender is dropped.
pub fn supervise_device<D>(
    mixer: &Arc<Mutex<Mixer>>,
    notifications: &Receiver<()>,
    mut open_device: impl FnMut(SampleSource) -> Result<D>,
) {
    while notifications.recv().is_ok() {
        let was_read = Arc::new(AtomicBool::new(false));
        let device = open_device(SampleSource { mixer: mixer.clone(), was_read: was_read.clone() });
        if device.and_then(|_device| wait_until_idle(notifications, &was_read)).is_err() {
            std::thread::sleep(RETRY_DELAY);
            // The sounds that could not be played are out of date. The next new one opens a device again.
            notifications.try_recv().ok();
            *lock(mixer) = Mixer::default();
        }
    }
}

/// Returns when no sound has been added for `IDLE_TIMEOUT`, and fails if the device stops before that.
fn wait_until_idle(notifications: &Receiver<()>, was_read: &AtomicBool) -> Result<()> {
    let (mut last_sound, mut last_check) = (Instant::now(), Instant::now());
    while last_sound.elapsed() < IDLE_TIMEOUT {
        match notifications.recv_timeout(STALL_TIMEOUT.saturating_sub(last_check.elapsed())) {
            Ok(()) => last_sound = Instant::now(),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
        if last_check.elapsed() >= STALL_TIMEOUT {
            ensure!(was_read.swap(false, Ordering::Relaxed), "the audio device read no samples in {STALL_TIMEOUT:?}");
            last_check = Instant::now();
        }
    }
    Ok(())
}
