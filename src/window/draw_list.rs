//! Converts a timeline snapshot into shapes on a worker thread, because millions of shapes take many frames.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use super::annotations::Annotations;
use crate::canvas::{Canvas, Theme, View};
use crate::threads;
use crate::timeline::TimelineSnapshot;

/// The window blocks for a canvas that takes no longer than this to build, so that it shows no lag.
const MAX_BLOCKING_TIME: Duration = Duration::from_millis(25);

#[derive(Clone)]
pub struct DrawRequest {
    pub snapshot: Arc<TimelineSnapshot>,
    pub view: View,
    pub theme: Theme,
    pub blend: f64,
    pub annotations: Annotations,
}

impl PartialEq for DrawRequest {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.snapshot, &other.snapshot)
            && (self.view, self.theme, self.blend, &self.annotations)
                == (other.view, other.theme, other.blend, &other.annotations)
    }
}

pub struct DrawListWorker {
    /// The most recently finished canvas.
    pub canvas: Canvas,
    /// How long `canvas` took to build.
    pub build_time: Duration,
    /// The number of canvases finished so far.
    pub generation: u64,
    /// The canvas to reuse for the next request, or `None` while the worker thread has it.
    spare: Option<Canvas>,
    last_request: Option<DrawRequest>,
    requests: Sender<(DrawRequest, Canvas)>,
    finished: Receiver<(Canvas, Duration)>,
}

impl DrawListWorker {
    pub fn spawn() -> Self {
        let ((requests, queue), (results, finished)) = (channel::<(DrawRequest, Canvas)>(), channel());
        threads::spawn_with_pool("painter", rayon::current_num_threads(), move || {
            for (DrawRequest { snapshot, view, theme, blend, annotations }, mut canvas) in queue {
                let started = Instant::now();
                canvas.begin_frame(view, theme, blend);
                annotations.draw(&snapshot.now, &mut canvas);
                results.send((canvas, started.elapsed())).ok();
            }
        });
        let spare = Some(Canvas::default());
        Self {
            canvas: Canvas::default(),
            build_time: Duration::ZERO,
            generation: 0,
            spare,
            last_request: None,
            requests,
            finished,
        }
    }

    pub fn is_busy(&self) -> bool {
        self.spare.is_none()
    }

    fn receive_canvas(&mut self, timeout: Duration) {
        match self.finished.recv_timeout(timeout) {
            Ok((canvas, build_time)) => {
                (self.spare, self.build_time) = (Some(std::mem::replace(&mut self.canvas, canvas)), build_time);
                self.generation += 1;
            }
            Err(error) => assert_eq!(error, RecvTimeoutError::Timeout, "the painter has stopped"),
        }
    }

    /// Collects a finished canvas and, if the worker is idle and `request` is new, submits it. Waits for the result for
    /// `timeout`, or for at least `MAX_BLOCKING_TIME` if the previous canvas was built within that.
    pub fn update_canvas(&mut self, request: DrawRequest, timeout: Duration) {
        self.receive_canvas(Duration::ZERO);
        if let Some(spare) = self.spare.take_if(|_| self.last_request.as_ref() != Some(&request)) {
            threads::drop_in_background(self.last_request.replace(request.clone()));
            self.requests.send((request, spare)).ok();
            self.receive_canvas(if self.build_time < MAX_BLOCKING_TIME {
                timeout.max(MAX_BLOCKING_TIME)
            } else {
                timeout
            });
        }
    }
}
