#version 330 core

uniform sampler2D picture;

in vec2 canvas;
out vec4 colour;

void main() {
    colour = vec4(texelFetch(picture, ivec2(canvas), 0).rgb, 1.0);
}
