#version 100
attribute vec2 position;
attribute vec2 uv;
attribute vec4 color;
// Scale (xy) and offset (zw) from points to clip space.
uniform vec4 transform;
varying vec2 texel;
varying vec4 tint;

void main() {
    gl_Position = vec4(position * transform.xy + transform.zw, 0.0, 1.0);
    texel = uv;
    tint = color / 255.0;
}
