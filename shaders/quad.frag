#version 330 core

uniform sampler2D picture;
// The side of the chequerboard's squares in the window's pixels, or 0 to ignore alpha.
uniform float chequer;
// The width of the grid's lines in the canvas's pixels, or 0 for no grid.
uniform float grid;

in vec2 canvas;
out vec4 colour;

vec3 decorate(vec4 pixel) {
    vec3 shown = pixel.rgb;
    if (chequer > 0.0) {
        ivec2 square = ivec2(gl_FragCoord.xy / chequer);
        shown = mix(vec3((square.x + square.y) % 2 == 0 ? 0.4 : 0.6), shown, pixel.a);
    }
    // A line darkens a light colour and lightens a dark one.
    bool is_on_line = any(lessThan(fract(canvas), vec2(grid)));
    return is_on_line ? mix(shown, vec3(dot(shown, vec3(1.0)) > 1.0 ? 0.0 : 0.7), 0.25) : shown;
}

// The host defines DECORATED for a second program, so that the plain one pays nothing for it.
void main() {
    vec4 pixel = texelFetch(picture, ivec2(canvas), 0);
#ifdef DECORATED
    colour = vec4(decorate(pixel), 1.0);
#else
    colour = vec4(pixel.rgb, 1.0);
#endif
}
