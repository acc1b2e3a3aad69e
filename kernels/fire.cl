// A campfire whose heat rises from one frame to the next. Hold the left button to add a flame.
#include <pixcl.h>

#pragma pixcl size 240x135
#pragma pixcl param cooling 1.0 0.3..3 log
#pragma pixcl param wind 0.0 -1..1
#pragma pixcl param swirl 1.0 0..2
#pragma pixcl sampler smooth linear
#pragma pixcl pass burn
#pragma pixcl pass draw

// One ramp from night to white heat serves for the flames and for all that they light.
constant uint ramp[12] = {0x090816, 0x120e24, 0x1f132e, 0x341835, 0x521f37, 0x7d2935,
                          0xb3352e, 0xe2552a, 0xf8862f, 0xffb945, 0xffe27a, 0xfffbd6};

// Scene units: the canvas is 135 tall, and the hearth is the origin.
float2 place(float2 pixel, float2 size) { return (pixel - size * (float2)(0.5f, 0.8f)) * (135.0f / size.y); }

// `prev_heat` is `heat` as it was before this launch, so a pixel can read its neighbours with no race.
kernel void burn(read_only image2d_t prev_heat, write_only image2d_t heat, sampler_t smooth, float2 resolution,
                 float4 mouse, int frame, float cooling, float wind, float swirl) {
    int2 here = (int2)(get_global_id(0), get_global_id(1));
    float2 pixel = convert_float2(here) + 0.5f, p = place(pixel, resolution);
    float t = frame % 65536;

    // Heat comes from below, through eddies that rise with it. Air drawn in from the sides tapers the flame.
    float eddy = px_simplex((p + (float2)(0.0f, 1.1f * t)) * 0.04f);
    float2 from = (float2)(0.5f * swirl * eddy - wind + 0.008f * p.x, 1.5f) * (resolution.y / 135.0f);
    float h = read_imagef(prev_heat, smooth, pixel + from).x;
    // Cold patches rise too, and cut the flame into tongues.
    float cold = px_noise((p + (float2)(0.0f, 1.0f * t)) * (float2)(0.27f, 0.06f));
    h -= cooling * (0.008f + 0.05f * cold * cold);

    float fuel = 0.8f + 0.4f * px_noise((float2)(p.x * 0.25f, t * 0.09f)) - 0.0011f * p.x * p.x;
    if (length(p * (float2)(1.0f, 3.0f)) < 23.0f) h = fmax(h, fuel);
    if (mouse.z > 0.0f && distance(pixel, mouse.xy) < 6.0f) h = 1.0f;
    write_imagef(heat, here, (float4)(fmax(h, 0.0f)));
}

kernel void draw(read_only image2d_t heat, write_only image2d_t screen, float2 resolution, float time, float wind) {
    int2 pixel = px_pixel();
    float2 p = place(convert_float2(pixel) + 0.5f, resolution);
    float flicker = 46.0f + 7.0f * px_noise((float2)(time * 7.0f, 0.0f)), dither = 0.6f * px_bayer(pixel, 4);
    float glow = exp(-length(p + (float2)(0.0f, 20.0f)) / flicker), ink = 1.0f + 5.0f * glow + dither;

    // Two rows of trunks, each lit on the side that faces the fire.
    for (int row = 0; row < 2; row++) {
        float gap = 19.0f + 28.0f * row, plot = floor(p.x / gap), luck = px_unit(px_hash2((int2)((int)plot, row)));
        float middle = (plot + 0.3f + 0.4f * luck) * gap, girth = 1.5f + 3.5f * row + luck + exp(0.2f * p.y + 2.5f);
        float side = (middle - p.x) * sign(middle) / fmin(girth, 4.0f + 6.0f * row);
        float bark = px_noise(p * (float2)(0.7f, 0.09f));
        if (fabs(side) < 1.0f && fabs(middle) > 25.0f + 25.0f * row)
            ink = side + bark > 0.9f ? 1.5f + (7.0f + 9.0f * row) * glow : 1 - row;
    }
    float pool = exp(-length(p * (float2)(0.8f, 3.0f)) / flicker), grass = px_noise((float2)(p.x * 0.8f, 0.0f));
    if (p.y > -9.0f - 4.0f * grass) ink = 9.5f * pool + 1.2f * px_noise(p * (float2)(0.2f, 0.9f)) + dither;

    float h = read_imagef(heat, pixel).x;
    if (h > 0.06f) ink = p.y > -2.0f ? 5.0f + 5.0f * px_noise(p * 0.6f + time) : fmax(ink, 6.0f + 5.6f * h);

    for (int i = 0; i < 14; i++) {
        float life = time * (0.3f + 0.02f * i) + 0.37f * i, age = px_fract(life);
        float stray = 90.0f * (px_noise((float2)(2.5f * age + 9.0f * floor(life), i)) - 0.5f + wind) * age;
        if (all(fabs(p - (float2)(stray + i - 7.0f, -110.0f * age)) < 0.5f)) ink = 11.5f - 6.0f * age;
    }

    // Crossed logs with embers in their cracks, then the near half of a ring of stones.
    for (int side = -1; side <= 1; side += 2) {
        float2 q = (float2)(p.x * side, p.y);
        float edge = px_segment(q, (float2)(-5.0f, -5.0f), (float2)(22.0f, 5.0f)), across = q.y - 0.37f * q.x + 3.0f;
        float crack = px_noise((float2)(q.x * 0.25f + side, across)) + 0.2f * px_noise(q * 0.2f + time);
        if (edge < 4.0f) ink = edge > 3.0f ? (across < 0.0f ? 6 : 1) : crack > 0.85f ? 7 : crack > 0.5f ? 3 : 2;
    }
    for (int i = 0; i < 8; i++) {
        float2 stone = (p - (float2)(35.0f * cospi(i / 7.0f), 2.0f + 11.0f * sinpi(i / 7.0f))) * (float2)(0.7f, 1.0f);
        float size = 3.8f + 0.5f * (i * 5 % 3);
        if (length(stone) < size) ink = length(stone - (float2)(p.x * 0.03f, 1.4f)) > size ? 7 : stone.y < 0.0f ? 3 : 1;
    }
    write_imagef(screen, pixel, px_hex(ramp[clamp((int)ink, 0, 11)]));
}
