#version 100
precision highp float;
uniform sampler2D image;
varying vec2 texel;
varying vec4 tint;

void main() {
    gl_FragColor = tint * texture2D(image, texel);
}
