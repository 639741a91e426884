//! Sound, synthesised from scene events during live play.

mod cues;
mod mixer;
mod output;
mod supervisor;

pub use mixer::{Mixer, SAMPLE_RATE};
pub use output::AudioOutput;
pub use supervisor::SampleSource;

// The builds for which `Cargo.toml` includes the audio device library.
cfg_select! {
    all(feature = "sound", any(target_arch = "x86_64", target_arch = "aarch64"), not(any(target_env = "musl", all(windows, target_env = "gnu")))) => {
        mod device;
        use device::open_device;
    }
    _ => {
        fn open_device(_: SampleSource) -> anyhow::Result<()> {
            anyhow::bail!("this build has no audio device library")
        }
    }
}
