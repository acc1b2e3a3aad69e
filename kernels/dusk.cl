// A mountain lake at dusk, in layers that slide past each other as the view drifts.
#include <pixcl.h>

#pragma pixcl size 320x180
#pragma pixcl loop 12
#pragma pixcl param drift 14.0 0..40
#pragma pixcl param sun_height 27.0 0..80
#pragma pixcl param clouds 0.5 0..1
#pragma pixcl param ripple 1.0 0..3

// Shapes return a place in this table, never a colour, so the picture keeps to these inks.
// The first 14 are one ramp from night to sun, and the second row is how the lake mirrors the first.
enum { SUN = 13, ROCK = 14, SNOW = 18, SHORE = 128 };
constant uint inks[2][20] = {
    {0x0b0a1e, 0x15122f, 0x201a45, 0x30215a, 0x49296b, 0x6b3277, 0x943c7b, 0xbe4a78, 0xe0626f, 0xf48464,
     0xfca964, 0xffcd78, 0xffe69f, 0xfff9dc, 0x2c2457, 0x3f2f6b, 0x573a7d, 0x84487f, 0x8e6eae, 0xf9aa9a},
    {0x0b0a1e, 0x11132e, 0x171a3e, 0x21214f, 0x322860, 0x4b2f6c, 0x6b3873, 0x904475, 0xb65671, 0xd6716b,
     0xec9368, 0xf9b872, 0xffd48a, 0xffedb8, 0x20214b, 0x2d295b, 0x3e326b, 0x5f3d72, 0x635694, 0xbd7f8f}};

// Each peak's x, its top, and how far it slides. The nearest come first.
constant float peaks[8][3] = {{-150, 76, 0.3f}, {-36, 90, 0.3f}, {122, 84, 0.3f}, {-84, 50, 0.2f},
                              {164, 62, 0.2f}, {-122, 62, 0.15f}, {-46, 70, 0.15f}, {92, 86, 0.15f}};
constant float near_pines[4][2] = {{-146, 70}, {-120, 108}, {-178, 92}, {150, 112}};

// Noise along a line, from -1 to 1. Each `row` is another line.
float wobble(float x, int row) { return 2.0f * px_noise((float2)(x, row)) - 1.0f; }

// `p` is measured from the tip. Each tier of branches flares out, then cuts back to the next.
bool pine(float2 p, float tier) {
    float flare = px_fract((p.y - 0.35f * fabs(p.x)) / tier);
    return p.y >= 0.0f && fabs(p.x) < 0.6f + p.y * (0.13f + 0.15f * flare);
}

// A hill of pines `gap` apart. It sinks into the lake towards `valley`, which leaves room for the sun.
bool forest(float2 p, float valley, float slope, float tall, float gap, int row) {
    float land = SHORE + tall - slope * fabs(p.x - valley);
    if (p.y < land - 1.5f * tall - 4.0f) return false;
    for (int i = -2; i <= 2; i++) {
        float cell = floor(p.x / gap) + i;
        uint hash = px_hash2((int2)((int)cell, row));
        float x = floor((cell + px_unit(hash)) * gap), foot = SHORE + tall - slope * fabs(x - valley);
        float tip = floor(foot - tall * (0.6f + 0.7f * px_unit(hash << 8)));
        if (foot < SHORE + 1 && pine(p - (float2)(x, tip), fmax(2.0f, floor(tall / 6.0f)))) return true;
    }
    return p.y > land;
}

int sky(float2 p, float phase, float dither, float sun_height, float clouds) {
    float2 sun = p - (float2)(34.0f, SHORE - sun_height);
    float glow = 1.7f + p.y * 0.056f + 4.2f * exp(-length(sun * (float2)(0.55f, 1.0f)) / 42.0f);
    int ink = length(sun) < 14.5f ? SUN : length(sun) < 17.0f ? SUN - 1 : min((int)(glow + 0.45f * dither), SUN - 2);

    // Clouds are noise drawn out sideways. Where there is less cloud just below, the low sun lights the edge.
    float2 q = (float2)((p.x + 5.0f * sinpi(2.0f * phase + p.y * 0.01f)) * 0.014f + 7.0f, p.y * 0.115f);
    float cover = 0.8f - 0.44f * clouds + (p.y - 62.0f) * (p.y - 62.0f) / 7000.0f;
    if (cover < 0.9f && px_fbm(q, 4) > cover) {
        if (px_fbm(q + (float2)(0.0f, 0.14f), 4) < cover) return min((int)(glow + 3.5f), SUN - 1);
        return min((int)glow + (px_fbm(q + (float2)(0.02f, 0.4f), 4) < cover + 0.02f ? 2 : 1), SUN - 1);
    }

    float2 moon = p - (float2)(104.0f, 24.0f);
    if (length(moon) < 7.5f) return length(moon - (float2)(3.0f, -2.0f)) > 6.8f ? SUN - 1 : ink;
    uint star = px_hash2(convert_int2(floor(p)));
    if (px_unit(star) > 0.004f * (4.8f - glow)) return ink;
    return sinpi(2.0f * (3.0f * phase + px_unit(star << 12))) > 0.6f ? SUN : star & 1 ? SNOW : ROCK + 2;
}

// The ink of whatever stands on the far shore, or -1 where there is only sky.
int land(float2 p, float pan, float dither) {
    if (forest((float2)(p.x + round(0.8f * pan), p.y), 24.0f, 0.15f, 14.0f, 5.0f, 1)) return 2;
    float mist = (p.y - SHORE) / 8.0f + dither;
    if (forest((float2)(p.x + round(0.5f * pan), p.y), 36.0f, 0.19f, 6.0f, 3.0f, 2)) return mist > -0.2f ? 5 : 4;
    for (int i = 0; i < 8; i++) {
        float x = p.x + round(peaks[i][2] * pan) - peaks[i][0], down = p.y - peaks[i][1];
        if (down < 0.7f * fabs(x) - 5.0f) continue;
        if (down < 0.7f * fabs(x) + 3.0f * wobble(x * 0.11f, i) + wobble(x * 0.37f, i)) continue;
        // A crooked ridge runs down from the top, and gullies fan out from it. Faces towards the sun are lit.
        float side = (peaks[i][0] < 34.0f ? x : -x) + fmin(down * 0.4f, 6.0f) * wobble(down * 0.17f, i + 9);
        float gully = wobble(side / (down + 9.0f) * 6.0f + 0.5f * wobble(down * 0.25f, i), i + 20);
        bool lit = side > 0.0f ? gully > -0.4f : gully > 0.72f;
        if (p.y < 77.0f + 8.0f * gully + 3.0f * wobble(x * 0.4f, 30) && i > 2) return SNOW + lit;
        if (mist > -1.5f) return 6;
        return i < 3 ? ROCK + 1 + lit : ROCK + 2 + lit;
    }
    return p.y > 113.0f + 4.0f * wobble(p.x * 0.06f, 40) + wobble(p.x * 0.25f, 41) ? (mist > -0.5f ? 8 : 7) : -1;
}

kernel void dusk(write_only image2d_t screen, float2 resolution, float phase,
                 float drift, float sun_height, float clouds, float ripple) {
    // The scene is 180 units tall at any size, with x = 0 in the middle.
    int2 pixel = px_pixel();
    float2 p = (convert_float2(pixel) - (float2)(floor(resolution.x / 2.0f), 0.0f)) * (180.0f / resolution.y);
    // Everything that moves goes round a whole number of times in `phase`, so the loop has no seam.
    float pan = drift * sinpi(2.0f * phase), dither = px_bayer(pixel, 4);

    // The lake shows the scene upside down, with each row pushed sideways by a wave.
    float depth = p.y - SHORE;
    bool lake = depth >= 0.0f;
    float wave = lake ? sinpi(8.0f * phase - 3.1f * sqrt(depth) + 0.6f * wobble(p.x * 0.04f, (int)p.y)) : 0.0f;
    float2 seen = lake ? (float2)(p.x + round(ripple * wave * (0.6f + 0.07f * depth)), SHORE - 1 - 1.4f * depth) : p;
    int ink = land(seen, pan, dither);
    if (ink < 0) ink = sky(seen, phase, dither, sun_height, clouds);
    if (lake) {
        float glint = wobble(p.x * 0.1f + sinpi(4.0f * phase + p.y * 0.73f), (int)p.y) + 0.2f * wave;
        float path = fabs(p.x - 34.0f) / (9.0f + 0.4f * depth);
        if (glint > 0.15f + 0.7f * path) ink = path < 0.5f ? SUN : SUN - 2;
        else if (glint > (depth < 1.0f ? -0.5f : 0.98f)) ink = ink < ROCK ? clamp(ink + 1, 6, SUN) : SNOW;
    }

    // A few birds cross in front of the sun.
    for (int i = 0; i < 5 && fabs(p.y - 79.0f) < 10.0f; i++) {
        float2 bird = floor(p - (float2)(420.0f * px_fract(phase + 0.68f) - 210.0f - 8 * i, 74 + i * 7 % 11));
        float flap = sinpi(32.0f * phase + 0.6f * i + 0.3f);
        if (fabs(bird.x) < 3.0f && bird.y == round(-0.6f * flap * fabs(bird.x))) ink = 3;
    }

    // The near bank slides furthest.
    float2 bank = (float2)(p.x + round(1.6f * pan), p.y);
    float grass = 194.0f - 0.2f * fabs(bank.x - 20.0f) - p.y;
    if (grass < 8.0f && grass < 6.0f * pown(wobble(bank.x, 51), 4) - 2.0f * wobble(bank.x * 0.1f, 50)) ink = 0;
    for (int i = 0; i < 4 && fabs(bank.x) > 90.0f; i++) {
        float2 from_tip = bank - (float2)(near_pines[i][0], near_pines[i][1]);
        if (pine(from_tip + (float2)(0.0f, wobble(from_tip.x * 0.8f, i)), 8.0f)) ink = 0;
    }
    write_imagef(screen, pixel, px_hex(inks[lake][ink]));
}
