// A small ringed world turns under its clouds. Set `transparent` to export it as a sprite.
#include <pixcl.h>

#pragma pixcl size 240x135
#pragma pixcl loop 12
#pragma pixcl alpha
#pragma pixcl param transparent false
#pragma pixcl param rings true
#pragma pixcl param sea 0.52 0.3..0.7
#pragma pixcl param clouds 0.5 0..1
#pragma pixcl param tilt 0.45 -1..1

// A ramp for each surface, from night to noon. Shadows lean to violet and lights to yellow, as a painter's do.
enum { DEEP, SHALLOW, BEACH, GRASS, FOREST, CLOUD, RING, DUST };
constant uint ramps[8][4] = {
    {0x171644, 0x21307a, 0x2556b0, 0x2f7fd6}, {0x1c2155, 0x274b94, 0x2f8bcb, 0x52c7e8},
    {0x2e2a55, 0x70608a, 0xd1ab85, 0xfbe8a6}, {0x1b2a4d, 0x24646b, 0x4aa85c, 0x9bdb5e},
    {0x171f42, 0x1d4a5e, 0x277d5a, 0x4fb052}, {0x33336b, 0x7378b5, 0xbfcdee, 0xffffff},
    {0x3b2552, 0xa8566e, 0xf2a06b, 0xffdda1}, {0x2a1c47, 0x74406b, 0xc76b6b, 0xe8906b}};
constant uint space[4] = {0x0a0820, 0x110d2e, 0x1b123d, 0x2a184d};

// Noise in space rather than on a map has no seam and no pinch at the poles. It blends two flat slices.
float terrain(float3 p, uint seed) {
    float sum = 0.0f;
    for (float strength = 0.53f; strength > 0.05f; strength *= 0.5f, p = 2.1f * p.yzx + 5.0f) {
        float2 slice = p.xy + 37.0f * (floor(p.z) + seed % 1000);
        sum += strength * mix(px_noise(slice), px_noise(slice + 37.0f), smoothstep(0.0f, 1.0f, px_fract(p.z)));
    }
    return sum;
}

float2 turn(float2 p, float angle) { return cos(angle) * p + sin(angle) * (float2)(-p.y, p.x); }

kernel void planet(write_only image2d_t screen, float2 resolution, float phase, uint seed,
                   int transparent, int rings, float sea, float clouds, float tilt) {
    int2 pixel = px_pixel();
    // A whole radius keeps stray pixels off the outline.
    float radius = ceil(fmin(resolution.y * 0.36f, resolution.x * 0.295f) * (rings ? 1.0f : 1.25f));
    float2 p = (convert_float2(pixel) + 0.5f - resolution / 2.0f) / radius;
    float dither = px_bayer(pixel, 2) - 0.5f, r = length(p);

    float nebula = px_fbm(p * 0.9f + 9.0f, 5) * 5.5f - 0.6f - 0.9f * fabs(p.y - 0.4f * p.x);
    uint star = px_hash3(pixel, seed), ink = space[clamp((int)(nebula + 0.5f * dither), 0, 3)];
    if (star % 130 == 0) ink = ramps[CLOUD][(int)(px_unit(star) * (2.9f + sinpi(6.0f * phase + star % 7 * 0.3f)))];
    bool solid = r < 1.0f + 1.0f / radius;

    // Work in the planet's own frame: y is its axis, which leans a little towards the viewer.
    const float lean = -0.33f;
    float3 sun = (float3)(turn((float2)(-0.62f, -0.5f), tilt), 0.6f), ball = (float3)(turn(p, tilt), 0.0f);
    ball.z = sqrt(fmax(1.0f - r * r, 0.0f));
    float light = 1.55f + 2.3f * dot(ball, sun) + 0.4f * dither;
    if (r < 1.0f) {
        float3 at = ball;
        at.yz = turn(at.yz, -lean);
        at.xz = turn(at.xz, 2.0f * M_PI_F * phase);
        float height = terrain(at * 1.9f, seed) - sea;
        int surface = height < -0.04f ? DEEP : height < 0.0f ? SHALLOW : height < 0.018f ? BEACH
                    : height < 0.09f ? GRASS : FOREST;
        if (fabs(at.y) + 0.5f * height > 0.92f) surface = CLOUD;
        // Clouds go round twice as fast as the ground, and cast a shadow a little south.
        at.xz = turn(at.xz, 2.0f * M_PI_F * phase);
        float3 air = at * (float3)(1.8f, 4.6f, 1.8f);
        float cover = 0.8f - 0.36f * clouds;
        if (terrain(air, seed + 7) > cover) surface = CLOUD;
        else if (terrain(air - (float3)(0.0f, 0.2f, 0.0f), seed + 7) > cover) light = fmin(light, 3.0f) - 1.0f;
        ink = ramps[surface][clamp((int)light, 0, 3)];
    } else if (solid) ink = light > 2.6f ? 0xb5f3ff : ramps[SHALLOW][clamp((int)light + 1, 1, 3)];

    // The rings lie in the plane of the equator. The planet hides their far side, and shades some more.
    float3 ring = (float3)(ball.xy, -ball.y / tan(lean));
    float out = length(ring), behind = dot(ring, sun);
    if (rings && out > 1.28f && out < 1.76f && fabs(out - 1.6f) > 0.03f && (ring.z > 0.0f || !solid)) {
        bool shaded = behind < 0.0f && out * out - behind * behind < 1.0f;
        ink = ramps[out > 1.38f && out < 1.6f ? RING : DUST][shaded ? 0 : ring.x + 0.4f * dither < 0.5f ? 3 : 2];
        solid = true;
    }
    write_imagef(screen, pixel, transparent && !solid ? (float4)(0.0f) : px_hex(ink));
}
