//! Opens the system's default audio device.

use anyhow::Result;
use maudio::audio::sample_rate::SampleRate;
use maudio::backend::Backend;
use maudio::context::{Context, ContextBuilder};
use maudio::device::Device;
use maudio::device::device_builder::{DeviceBuilder, DeviceBuilderOps};

use super::SampleSource;

/// A playing device. The fields are dropped in order, so the context outlives the device.
pub struct SystemAudioDevice {
    device: Device<f32>,
    _context: Context,
}

impl Drop for SystemAudioDevice {
    fn drop(&mut self) {
        // Only stopping wakes the device's thread. If the sound server has died, dropping alone would wait for ever.
        self.device.device_stop().ok();
    }
}

/// Starts playing `source`, until the returned device is dropped.
pub fn open_device(source: SampleSource) -> Result<SystemAudioDevice> {
    // Without a sound card, ALSA prints errors on the terminal.
    let alsa = std::path::Path::new("/proc/asound/card0").exists().then_some(Backend::Alsa);
    let backends = [Backend::Wasapi, Backend::CoreAudio, Backend::PulseAudio].into_iter().chain(alsa);
    let context = ContextBuilder::new().preferred_backends(backends).build()?;
    let mut device = DeviceBuilder::playback()
        .f32()
        .playback_channels(2)
        .sample_rate(SampleRate::Sr44100)
        .context(&context)
        .with_callback(move |_, samples: &mut [f32]| source.fill_buffer(samples.as_chunks_mut().0))?;
    device.device_start()?;
    Ok(SystemAudioDevice { device, _context: context })
}
