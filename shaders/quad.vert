#version 330 core

// The canvas coordinates, in pixels, of the viewport's left, bottom, right and top edges.
uniform vec4 edges;

out vec2 canvas;

// One triangle covers the viewport: two would shade the pixels along their seam twice.
void main() {
    vec2 corner = 2.0 * vec2(gl_VertexID & 1, gl_VertexID >> 1);
    canvas = edges.xy + corner * (edges.zw - edges.xy);
    gl_Position = vec4(2.0 * corner - 1.0, 0.0, 1.0);
}
