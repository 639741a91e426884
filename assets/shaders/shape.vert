#version 100
attribute vec2 corner;
attribute vec2 centre;
attribute vec2 axis;
attribute vec2 half_size;
attribute vec4 style;
attribute vec4 color;
// Scale (xy) and offset (zw) from pixels to clip space.
uniform vec4 transform;
// The place within the shape (xy) and its half-size (zw), in pixels.
varying vec4 frame;
varying vec4 form;
varying vec2 lamp;
varying vec4 paint;

void main() {
    // Room for the stroke and for the soft edge.
    vec2 local = corner * (half_size + style.z / 16.0 + 0.6);
    vec2 pixel = centre + axis * local.x + vec2(-axis.y, axis.x) * local.y;
    gl_Position = vec4(pixel * transform.xy + transform.zw, 0.0, 1.0);
    frame = vec4(local, half_size);
    form = vec4(style.x, style.y / 255.0, style.z / 16.0, style.w);
    // The light stays at the upper left while the shape turns.
    lamp = vec2(dot(axis, vec2(-0.40, -0.50)), dot(axis, vec2(-0.50, 0.40)));
    paint = color / 255.0;
}
