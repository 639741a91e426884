//! What miniquad lacks on macOS: vsync and an autorelease pool in its blocking event loop, pinch gestures, telling a
//! wheel from a trackpad, and detecting that the window is minimised.

use std::cell::Cell;
use std::ffi::c_void;

use macroquad::miniquad::window;
use objc2::runtime::{AnyClass, AnyObject, Imp, Sel};
use objc2::{class, ffi, msg_send, sel};

pub use super::system_clipboard::{read_clipboard, write_clipboard};
use super::{MonitorBounds, ScrollUnit};

/// `NSOpenGLContextParameterSwapInterval`.
const SWAP_INTERVAL_PARAMETER: isize = 222;

thread_local! {
    /// The factor by which the user has pinched since the last frame.
    static PINCH_FACTOR: Cell<f64> = const { Cell::new(1.0) };
    static AUTORELEASE_POOL: Cell<Option<*mut c_void>> = const { Cell::new(None) };
}

fn get_view() -> *mut AnyObject {
    window::apple_view().cast()
}

pub fn attach_to_window() {
    enable_vsync();
    add_pinch_handler();
}

/// miniquad turns vsync off in favour of a display link, which it does not start for a blocking event loop.
fn enable_vsync() {
    let interval = 1_i32;
    // SAFETY: this is the main thread, where miniquad's context is current, and the parameter takes one `GLint`.
    unsafe {
        let context: Option<&AnyObject> = msg_send![class!(NSOpenGLContext), currentContext];
        if let Some(context) = context {
            let () = msg_send![context, setValues: &raw const interval, forParameter: SWAP_INTERVAL_PARAMETER];
        }
    }
}

/// Adds the method `magnifyWithEvent:` to the class of miniquad's view.
fn add_pinch_handler() {
    type MagnifyMethod = extern "C-unwind" fn(&AnyObject, Sel, &AnyObject);
    extern "C-unwind" fn handle_magnify(_view: &AnyObject, _: Sel, event: &AnyObject) {
        // SAFETY: AppKit passes a magnify event, which has this property.
        let magnification: f64 = unsafe { msg_send![event, magnification] };
        PINCH_FACTOR.set(PINCH_FACTOR.get() * (1.0 + magnification));
        window::schedule_update();
    }
    // SAFETY: the view is alive, and the type string describes `MagnifyMethod`: no result, and one object argument.
    unsafe {
        let class: *const AnyClass = (*get_view()).class();
        let method = std::mem::transmute::<MagnifyMethod, Imp>(handle_magnify);
        ffi::class_addMethod(class.cast_mut(), sel!(magnifyWithEvent:), method, c"v@:@".as_ptr());
    }
}

/// Returns the fraction by which the user has pinched to enlarge since the last call, if they have pinched.
pub fn take_pinch() -> Option<f64> {
    Some(PINCH_FACTOR.replace(1.0) - 1.0).filter(|&magnification| magnification != 0.0)
}

/// Frees the objects that were autoreleased since the last frame. miniquad's event loop has no pool, so every event
/// would leak. Most of them are created between frames, so the pool has to stay open from one call to the next.
pub fn drain_autorelease_pool() {
    // SAFETY: pools must be popped in the reverse order of their creation. The run loop has a mode exactly when AppKit
    // is drawing from inside it, as during a live resize, with pools of its own open. Otherwise the caller is
    // miniquad's outermost loop, which has finished with its event, and this pool is the innermost.
    unsafe {
        let run_loop: *mut AnyObject = msg_send![class!(NSRunLoop), currentRunLoop];
        let mode: *mut AnyObject = msg_send![run_loop, currentMode];
        if mode.is_null() {
            if let Some(pool) = AUTORELEASE_POOL.take() {
                ffi::objc_autoreleasePoolPop(pool);
            }
            AUTORELEASE_POOL.set(Some(ffi::objc_autoreleasePoolPush()));
        }
    }
}

/// Returns the unit of the scroll event that is being handled.
pub fn get_scroll_unit() -> ScrollUnit {
    // SAFETY: this is the main thread, inside `scrollWheel:`, so the current event is a scroll event.
    let is_trackpad: bool = unsafe {
        let application: *mut AnyObject = msg_send![class!(NSApplication), sharedApplication];
        let event: *mut AnyObject = msg_send![application, currentEvent];
        !event.is_null() && msg_send![event, hasPreciseScrollingDeltas]
    };
    // A trackpad reports points. A wheel reports lines, from 0.1 for a slow notch, which miniquad multiplies by 10.
    if is_trackpad { ScrollUnit::Linear(40.0) } else { ScrollUnit::Accelerated(40.0) }
}

/// Does nothing: the next event brings the frame.
pub fn wake_event_loop() {}

pub fn is_minimised() -> bool {
    // SAFETY: this is the main thread, the view lives as long as the window, and both messages only read.
    unsafe {
        let window: *mut AnyObject = msg_send![get_view(), window];
        !window.is_null() && msg_send![window, isMiniaturized]
    }
}

/// Always `None`: window sizes are already in points, and AppKit keeps the window on its screen.
pub fn find_monitor() -> Option<MonitorBounds> {
    None
}

pub fn set_full_screen(enabled: bool) {
    window::set_fullscreen(enabled);
}
