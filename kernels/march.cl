// A ray-marched shrine in a calm sea. The palette pragma turns its blends into dither.
#include <pixcl.h>

#pragma pixcl size 240x135
#pragma pixcl palette endesga32 dither=bayer4
#pragma pixcl loop 8
#pragma pixcl param eye_height 1.7 0.5..6
#pragma pixcl param sun_height 0.6 0.1..2
#pragma pixcl param swell 0.5 0..2

constant uint sky[7] = {0xead4aa, 0xe8b796, 0xf6757a, 0xb55088, 0x68386c, 0x262b44, 0x181425};

float3 hex(uint rgb) { return px_hex(rgb).xyz; }
float box(float3 p, float3 half_size) { return length(fmax(fabs(p) - half_size, 0.0f)) - 0.02f; }
float orb(float3 p, float phase) { return length((float3)(p.xz, p.y - 1.5f - 0.1f * sinpi(4.0f * phase))) - 0.4f; }

// How far `p` is from the nearest surface: a ray can always go that far without hitting anything.
float scene(float3 p, float phase) {
    // Folding space makes four sides from one.
    float3 q = (float3)(fmax(fabs(p.x), fabs(p.z)), p.y, fmin(fabs(p.x), fabs(p.z)));
    float arch = 0.78f - length((float2)(q.z, fmax(q.y - 1.75f, 0.0f)));
    float d = fmax(box(q - (float3)(1.0f, 1.7f, 0.0f), (float3)(0.14f, 1.1f, 1.14f)), arch);
    d = fmin(d, box(q - (float3)(0.0f, 2.85f, 0.0f), (float3)(1.32f, 0.06f, 1.32f)));
    for (int i = 0; i < 3; i++) d = fmin(d, box(q, (float3)(2.3f - 0.4f * i, 0.2f + 0.2f * i, 2.3f - 0.4f * i)));
    d = fmin(d, box(q - (float3)(3.0f, 0.0f, 3.0f), (float3)(0.14f, 0.9f, 0.14f)));
    float dome = fmax(distance(q, (float3)(0.0f, 2.85f, 0.0f)) - 0.98f, 2.85f - q.y);
    return fmin(fmin(d, dome), orb(p, phase));
}

// The distance along the ray to the shrine, or INFINITY.
float march(float3 from, float3 ray, float phase) {
    float t = 0.03f;
    for (int i = 0; i < 64 && t < 16.0f && (from + t * ray).y > -0.1f; i++) {
        float d = scene(from + t * ray, phase);
        if (d < 0.004f) return t;
        t += d;
    }
    return INFINITY;
}

// `wet` picks darker inks for what the sea mirrors. The flat colours are the palette's own, so only blends dither.
float3 shade(float3 from, float3 ray, float t, float3 sun, float phase, bool wet) {
    if (isinf(t)) {
        float band = wet ? 2.3f + 8.0f * ray.y : 9.5f * sqrt(fmax(ray.y, 0.0f)) - 0.7f;
        // Streaks of cloud ruffle the bands. They follow the sun, so that the loop has no seam.
        if (!wet) band += 0.8f * px_fbm((float2)(6.0f * dot(ray.xz, sun.xz), 70.0f * ray.y), 3) - 0.4f;
        int i = clamp((int)band, 0, 5);
        return mix(hex(sky[i]), hex(sky[i + 1]), smoothstep(0.6f, 1.0f, band - i));
    }
    float3 p = from + t * ray, e = (float3)(0.01f, 0.0f, 0.0f);
    float3 slope = (float3)(scene(p + e.xyy, phase), scene(p + e.yxy, phase), scene(p + e.yyx, phase));
    float3 normal = normalize(slope - scene(p, phase));
    if (orb(p, phase) < 0.01f) return hex(wet || dot(normal, ray) > -0.7f ? 0x2ce8f5 : 0xffffff);
    float light = isinf(march(p + 0.02f * normal, sun, phase)) ? dot(normal, sun) : 0.0f;
    if (wet) return hex(light > 0.05f ? 0x5a6988 : 0x181425);
    if (p.y > 2.95f) return hex(light > 0.85f ? 0xfee761 : light > 0.4f ? 0xfeae34 : light > 0 ? 0xd77643 : 0x733e39);
    if (light < 0.05f) return hex(normal.y > 0.5f ? 0x5a6988 : 0x3a4466);
    return mix(hex(0xc28569), hex(0xead4aa), smoothstep(0.1f, 0.55f, light));
}

kernel void shrine(write_only image2d_t screen, float2 resolution, float phase,
                   float eye_height, float sun_height, float swell) {
    int2 pixel = px_pixel();
    float2 uv = (convert_float2(pixel) + 0.5f - resolution / 2.0f) / resolution.y;
    // The shrine looks the same from each side, so a quarter turn is a whole loop if the sun turns too.
    float angle = 0.5f * phase + 0.33f;
    float3 back = (float3)(cospi(angle), 0.0f, sinpi(angle)), up = (float3)(0.0f, 1.0f, 0.0f), right = cross(up, back);
    float3 eye = 10.5f * back + eye_height * up, sun = normalize(0.1f * back - right + sun_height * up);
    float3 ray = normalize(uv.x * right + ((0.95f - eye_height) * 0.13f - uv.y) * up - 1.35f * back);

    float t = march(eye, ray, phase), to_sea = ray.y < 0.0f ? -eye.y / ray.y : INFINITY;
    float3 colour;
    if (t <= to_sea) colour = shade(eye, ray, t, sun, phase, false);
    else {
        // The sea is a plane, so it needs no marching. Rings of swell bend what it mirrors.
        float3 p = eye + to_sea * ray;
        float wave = sinpi(1.6f * length(p) - 8.0f * phase) * swell / (1.0f + 0.01f * dot(p, p));
        float3 bounce = normalize((float3)(ray.x, fabs(0.08f * wave - ray.y), ray.z) + 0.04f * wave * right);
        colour = shade(p, bounce, march(p, bounce, phase), sun, phase, true);
        if (scene(p, phase) < 0.08f + 0.08f * wave) colour = hex(0xc0cbdc);
    }
    write_imagef(screen, pixel, (float4)(colour, 1.0f));
}
