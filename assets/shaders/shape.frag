#version 100
precision highp float;
varying vec4 frame;
// The form's number, its roundness or taper, half its stroke, and a ball's marking or a box's shading.
varying vec4 form;
varying vec2 lamp;
varying vec4 paint;

void main() {
    vec2 p = frame.xy;
    vec2 h = frame.zw;
    vec2 unit = p / max(h, 0.001);
    vec3 color = paint.rgb;
    float opacity = paint.a;

    // Pixels outside the edge. A rounded box is also a disc, a line and a rectangle.
    float corner = form.y * min(h.x, h.y);
    vec2 q = abs(p) - h + corner;
    float edge = length(max(q, 0.0)) + min(max(q.x, q.y), 0.0) - corner;

    if (form.x > 3.5) {
        // Glow. The dither hides the steps between its few dark shades.
        float fade = max(1.0 - dot(unit, unit), 0.0);
        float dither = fract(dot(gl_FragCoord.xy, vec2(0.7549, 0.5698))) - 0.5;
        opacity = max(opacity * fade * fade * fade + dither * min(fade, 0.008), 0.0);
    } else if (form.x > 2.5) {
        // Arrowhead.
        edge = max(-p.x - h.x, dot(vec2(p.x - h.x, abs(p.y)), normalize(vec2(h.y, 2.0 * h.x))));
    } else if (form.x > 1.5) {
        // Petal: an ellipse whose width changes along it, darker at the base and the rim.
        float taper = 2.0 * form.y - 1.0;
        float width = max(1.0 + taper * unit.x, 0.05) / (1.0 + 0.4 * taper * taper);
        vec2 e = vec2(unit.x, unit.y / width);
        float k = length(e);
        edge = (k - 1.0) * k / max(length(e / (h * vec2(1.0, width))), 0.0001);
        color *= (0.9 + 0.16 * unit.x) * (1.0 - 0.16 * k * k * k * k);
    } else if (form.x > 0.5) {
        // Ball, lit from the upper left. Tiny ones are lit less, or they would turn dark.
        if (form.w > 1.5) {
            edge = max(edge, min(0.76 * h.x - length(p), min(abs(p.x), abs(p.y)) - 0.06 * h.x));
        } else if (form.w > 0.5) {
            float inside = sign(p.x * p.y) * min(abs(p.x), abs(p.y));
            color = mix(color, vec3(1.0), 0.5 * clamp(0.5 + inside, 0.0, 1.0) * clamp(h.x * 0.2 - 0.4, 0.0, 1.0));
        }
        vec3 normal = vec3(unit, sqrt(max(1.0 - dot(unit, unit), 0.0)));
        float light = max(dot(normal, vec3(lamp, 0.768)), 0.0);
        float shine = light * light;
        shine *= shine;
        shine *= shine;
        shine *= shine;
        vec3 lit = color * (0.5 + 0.56 * light) + 0.42 * shine * shine * shine;
        color = mix(color, lit, clamp(h.x * 0.25 - 0.2, 0.0, 1.0));
    } else if (form.w > 0.5) {
        // A box that is shaded from its top to its bottom.
        color *= 1.0 + unit.y * (form.w - 128.0) / 255.0;
    }
    if (form.z > 0.0) {
        edge = abs(edge) - form.z;
    }
    opacity *= clamp(0.5 - edge, 0.0, 1.0) * min(2.0 * min(h.x, h.y), 1.0);
    gl_FragColor = vec4(min(color, 1.0) * opacity, opacity);
}
