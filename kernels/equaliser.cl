// A skyline that dances to music, over water. Give it some with `--audio FILE`, or `--audio mic`.
#include <pixcl.h>

#pragma pixcl size 320x180
#pragma pixcl param gain 1.0 0.5..2 log
#pragma pixcl param fall 0.7 0.05..2 log
// With no sound these are plain buffers, and the -1 tells the sketch to make up a beat of its own.
#pragma pixcl buffer spectrum count=512 fill=0
#pragma pixcl buffer waveform count=512 fill=-1
#pragma pixcl buffer bands count=32
#pragma pixcl pass listen items=32
#pragma pixcl pass draw

#define BANDS 32
constant uint night[7] = {0x0b0a22, 0x141038, 0x22164f, 0x381c63, 0x5a2372, 0x8a2d7a, 0xc2407c};
constant uint lamps[6] = {0x29d8c8, 0x5ef0a0, 0xd4f56a, 0xffd35a, 0xff9350, 0xff5277};

// A kick on each beat, a snare between, and a tune that wanders over the middle bands.
float made_up_level(int band, float time) {
    float beat = 2.0f * time + 0.1f, place = band / (float)BANDS;
    float kick = exp(-2.0f * px_fract(beat) - 5.0f * place), snare = exp(-3.0f * px_fract(beat + 0.5f)) * place;
    float note = 0.25f + 0.45f * px_unit(px_hash((uint)(2.0f * beat))), away = 11.0f * (place - note);
    float tune = exp(-away * away - 2.0f * px_fract(2.0f * beat));
    return 0.16f + 0.75f * kick + 0.45f * snare + 0.6f * tune + 0.22f * px_noise((float2)(1.7f * band, 3.0f * time));
}

// Each band keeps its level in x, and in y the peak that sinks back after it.
kernel void listen(global const float *spectrum, global const float *waveform, global float2 *bands, float time,
                   float dt, float gain, float fall) {
    int band = get_global_id(0);
    // The ear hears ratios, so each band is wider than the last.
    int first = band + (int)pow(480.0f, band / (float)BANDS), end = band + 1 + (int)pow(480.0f, (band + 1.0f) / BANDS);
    float level = 0.0f;
    for (int bin = first; bin < min(end, 512); bin++) level = fmax(level, spectrum[bin]);
    level = gain * (waveform[0] < 0.0f ? made_up_level(band, time) : level * level);
    bands[band] = (float2)(level, fmax(level, bands[band].y - fall * dt));
}

// What is at `p` above the water, where the horizon is y = 0 and up is positive.
uint above_water(int2 p, int2 size, global const float2 *bands, global const float *waveform, float time) {
    int band = clamp(p.x * BANDS / size.x, 0, BANDS - 1), pitch = max(size.x / BANDS, 2);
    int tallest = size.y * 11 / 20, across = p.x - (band * size.x + BANDS - 1) / BANDS;
    int2 height = convert_int2(fmin(bands[band], 1.0f) * tallest) / 3 * 3;
    if (across > 0 && across < pitch - 1) {
        if (p.y < height.x) return p.y % 3 == 2 ? 0x0b0a22 : lamps[min(6 * p.y / tallest, 5)];
        if (p.y == height.y + 1 || p.y == height.y + 2) return 0xfff4e0;
    }

    // The waveform is a ribbon across the sky.
    float ribbon[2];
    for (int side = 0; side < 2; side++) {
        float x = (p.x + side) / (float)size.x, sample = waveform[clamp((int)(511.0f * x), 0, 511)] - 0.5f;
        if (waveform[0] < 0.0f) sample = bands[1].x * 0.25f * sin(31.0f * x + 5.0f * time) * sin(9.0f * x - time);
        ribbon[side] = floor(size.y * (0.6f + 0.16f * sample));
    }
    if (p.y >= fmin(ribbon[0], ribbon[1]) && p.y <= fmax(ribbon[0], ribbon[1])) return 0x8ff0ff;

    // The sun swells with the bass.
    float2 from_sun = convert_float2(p) - (float2)(0.68f * size.x, 0.3f * size.y);
    float outside = length(from_sun) - size.y * (0.17f + 0.04f * bands[1].x);
    bool is_slit = from_sun.y < 4.0f && (p.y + (int)(4.0f * time)) % 6 < 1.0f - from_sun.y / 12.0f;
    if (outside < 0.0f && !is_slit) return from_sun.y + 8.0f * px_bayer(p, 4) > 10.0f ? 0xffc978 : 0xff7d78;
    if (px_hash2(p) % 230 == 0 && p.y > size.y / 4) return px_hash3(p, (uint)(3.0f * time)) % 4 ? 0xb9a8e8 : 0x5a4a9a;
    float glow = 5.0f * exp(-2.6f * p.y / size.y) - 0.6f + 2.0f * exp(-fmax(outside, 0.0f) / 14.0f);
    return night[clamp((int)(glow + px_bayer(p, 4)), 0, 6)];
}

kernel void draw(global const float2 *bands, global const float *waveform, write_only image2d_t screen,
                 int2 resolution, float time) {
    int2 p = px_pixel();
    int up = resolution.y * 3 / 4 - 1 - p.y;
    if (up >= 0) {
        write_imagef(screen, p, px_hex(above_water((int2)(p.x, up), resolution, bands, waveform, time)));
        return;
    }
    int sway = (int)round(-0.08f * up * sin(0.9f * up + 3.0f * time));
    int2 mirrored = (int2)(clamp(p.x + sway, 0, resolution.x - 1), -2 * up - 2);
    float4 colour = px_hex(above_water(mirrored, resolution, bands, waveform, time));
    write_imagef(screen, p, mix(px_hex(0x0b0a22), colour, up % 2 ? 0.5f : 0.3f));
}
