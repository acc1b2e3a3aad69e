// Turns a clip into inked pixel art that doesn't flicker. Give it one with `--input FILE`, or `--input camera`.
#include <pixcl.h>

#pragma pixcl size 320x180
#pragma pixcl palette endesga32 dither=bayer4 strength=0.5
#pragma pixcl image clip file=<sample.png>
#pragma pixcl image steady format=rgba16f
#pragma pixcl param calm 0.04 0..0.2
#pragma pixcl param ink 0.7 0..1
#pragma pixcl param colour 1.15 0..2.5
#pragma pixcl param exposure 1.0 0.5..2 log
#pragma pixcl pass shrink
#pragma pixcl pass draw

constant sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

float brightness(float4 colour) { return dot(colour.xyz, (float3)(0.2126f, 0.7152f, 0.0722f)); }

// The clip fills the canvas, and what doesn't fit is cut off at both sides. Each pixel is the mean of nine taps.
kernel void shrink(read_only image2d_t clip, read_only image2d_t prev_steady, write_only image2d_t steady,
                   float2 resolution, float calm) {
    int2 p = px_pixel();
    float2 size = convert_float2(get_image_dim(clip));
    float zoom = fmin(size.x / resolution.x, size.y / resolution.y);
    float2 middle = 0.5f * size + (convert_float2(p) + 0.5f - 0.5f * resolution) * zoom;
    float4 now = 0.0f;
    for (int tap = 0; tap < 9; tap++)
        now += read_imagef(clip, smooth, middle + (float2)(tap % 3 - 1, tap / 3 - 1) * (zoom / 3.0f)) / 9.0f;

    // A dither turns the least noise into crawling dots, so a pixel keeps its colour until that is clearly wrong.
    float4 before = read_imagef(prev_steady, nearest, p);
    write_imagef(steady, p, distance(now, before) > calm ? now : before);
}

kernel void draw(read_only image2d_t steady, write_only image2d_t screen, float ink, float colour, float exposure) {
    int2 p = px_pixel();
    float4 own = read_imagef(steady, nearest, p);
    // Ink goes on the darker side of an edge, which keeps a line one pixel wide.
    float brightest = 0.0f;
    for (int side = 0; side < 4; side++) {
        int2 step = (int2)(side & 1, ~side & 1) * (side < 2 ? 1 : -1);
        brightest = fmax(brightest, brightness(read_imagef(steady, nearest, p + step)));
    }
    float edge = smoothstep(0.1f, 0.2f, brightest - brightness(own));
    float3 vivid = exposure * mix((float3)(brightness(own)), own.xyz, colour);
    write_imagef(screen, p, (float4)(vivid * (1.0f - ink * edge), 1.0f));
}
