// A path tracer that adds up its frames, so the grain clears as you watch.
#include <pixcl.h>

#pragma pixcl size 240x135
#pragma pixcl param lamp #fff4e6
#pragma pixcl param roughness 0.04 0..1
#pragma pixcl param exposure 1.0 0.25..4 log
#pragma pixcl param levels 12 2..64

enum { MATTE, METAL, LAMP, BALLS = 8 };
typedef struct {
    float x, z, radius;
    uint colour, finish;
} Ball;
constant Ball balls[BALLS] = {
    {0.0f, 0.8f, 1.0f, 0xf2f2f2, METAL},    {-2.0f, 0.1f, 0.68f, 0xf7566b, MATTE},
    {1.9f, -0.1f, 0.6f, 0x45e0d0, MATTE},   {0.8f, -1.5f, 0.34f, 0xffc45e, METAL},
    {-0.9f, -1.0f, 0.36f, 0xffb060, LAMP},  {3.5f, 0.9f, 0.48f, 0xff6a9a, LAMP},
    {-3.9f, 1.9f, 0.46f, 0x58b8ff, LAMP},    {-2.0f, -1.6f, 0.24f, 0xffe08a, MATTE}};

// What a pixel has gathered, and the settings that it was gathered under.
typedef struct {
    float4 sum, settings;
} Film;

// Light adds up only in linear units. Squaring is near enough to sRGB's curve.
float3 linear(uint rgb) { return px_hex(rgb).xyz * px_hex(rgb).xyz; }

float3 on_sphere(uint *luck) {
    float y = 2.0f * px_random(luck) - 1.0f, turn = 2.0f * px_random(luck), r = sqrt(1.0f - y * y);
    return (float3)(r * cospi(turn), y, r * sinpi(turn));
}

float3 trace(float3 from, float3 ray, float3 lamp, float roughness, uint *luck) {
    float3 tint = (float3)(1.0f);
    for (int bounce = 0; bounce < 5; bounce++) {
        float nearest = ray.y < 0.0f ? -from.y / ray.y : INFINITY;
        float3 normal = (float3)(0.0f, 1.0f, 0.0f);
        int hit = -1;
        // PoCL 7.1 miscompiles this loop unless it is unrolled.
        #pragma unroll
        for (int i = 0; i < BALLS; i++) {
            float3 to = (float3)(balls[i].x, balls[i].radius, balls[i].z) - from;
            float along = dot(to, ray), inside = balls[i].radius * balls[i].radius - dot(to, to) + along * along;
            float t = inside > 0.0f ? along - sqrt(inside) : -1.0f;
            if (t > 0.0f && t < nearest) nearest = t, hit = i, normal = normalize(t * ray - to);
        }
        // The floor fades into the sky, which hides its far tiles before they get smaller than a pixel.
        float3 sky = mix(linear(0xc25a80), linear(0x2b2b66), sqrt(clamp(6.0f * fabs(ray.y), 0.0f, 1.0f)));
        if (nearest > 9.0f + 22.0f * px_random(luck)) return tint * sky;
        from += nearest * ray + 0.001f * normal;

        uint tile = (int)(floor(from.x) + floor(from.z)) & 1 ? 0xe0d5d0 : 0x77709e;
        uint finish = hit < 0 ? MATTE : balls[hit].finish;
        tint *= linear(hit < 0 ? tile : balls[hit].colour);
        if (finish == LAMP) return 9.0f * dot(normal, ray) * dot(normal, ray) * tint * lamp * lamp;
        // The normal plus a random direction scatters just as a matte surface does. A few rays glance off its polish.
        bool mirror = finish == METAL || px_random(luck) < 0.08f;
        float3 aim = mirror ? ray - 2.0f * dot(ray, normal) * normal : normal;
        ray = normalize(aim + (mirror ? roughness : 1.0f) * 0.999f * on_sphere(luck));
    }
    return (float3)(0.0f);
}

kernel void tracer(global Film *film, write_only image2d_t screen, int2 resolution, uint frame, uint seed,
                   float3 lamp, float roughness, float exposure, int levels) {
    int2 p = px_pixel();
    uint luck = px_hash3(p, frame + px_hash(seed));
    // Every ray goes through the middle of its pixel, which keeps the edges hard.
    float2 uv = convert_float2(2 * p + 1 - resolution) / (2.0f * resolution.y);
    float3 ray = normalize((float3)(uv.x, -uv.y - 0.24f, 1.6f));

    // A change of settings would blend two different scenes, so it starts the sum again.
    global Film *mine = film + p.y * resolution.x + p.x;
    float4 settings = (float4)(lamp, roughness), sum = all(mine->settings == settings) ? mine->sum : (float4)(0.0f);
    for (int i = 0; i < 2; i++) sum += (float4)(trace((float3)(0.0f, 1.7f, -6.4f), ray, lamp, roughness, &luck), 1.0f);
    mine->sum = sum;
    mine->settings = settings;

    // Lightness is cut into steps and hue is left alone, which gives each surface a ramp of its own.
    float3 lab = px_to_oklab(px_from_linear(1.0f - exp(-1.8f * exposure * sum.xyz / sum.w)));
    lab.x = floor(lab.x * levels + 0.25f + 0.5f * px_bayer(p, 4)) / levels;
    write_imagef(screen, p, (float4)(px_from_oklab(lab), 1.0f));
}
