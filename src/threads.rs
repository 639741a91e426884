//! Helpers for threads, thread pools and locks.

use std::sync::mpsc::{Sender, channel};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

/// Runs `work` on a new thread with a dedicated pool. In a shared pool, a short job would queue behind a long one.
pub fn spawn_with_pool<T: Send + 'static>(
    name: &str,
    thread_count: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> JoinHandle<T> {
    let name = name.to_owned();
    std::thread::spawn(move || {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).thread_name(move |_| name.clone()).build();
        pool.expect("the system can start threads").install(work)
    })
}

/// Drops `value` on a background thread, because freeing a copy of millions of balls takes several frames.
pub fn drop_in_background(value: impl Send + 'static) {
    static DROP_QUEUE: LazyLock<Sender<Box<dyn Send>>> = LazyLock::new(|| {
        let (sender, receiver) = channel();
        std::thread::spawn(|| receiver.into_iter().for_each(drop));
        sender
    });
    DROP_QUEUE.send(Box::new(value)).ok();
}

/// Locks `mutex` and ignores poisoning, so that the user's work can still be saved after another thread panics.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs both tasks, on two threads if `is_parallel`. Waking a thread takes longer than small tasks do.
pub fn join_if<A: Send, B: Send>(
    is_parallel: bool,
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    if is_parallel { rayon::join(a, b) } else { (a(), b()) }
}
