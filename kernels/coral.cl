// A reef grows by Gray-Scott reaction-diffusion. The left button plants and the right clears.
#include <pixcl.h>

#pragma pixcl size 240x135
#pragma pixcl param feed 0.046 0.02..0.07
#pragma pixcl param decay 0.0625 0.055..0.068
#pragma pixcl param variety 1.0 0..2
#pragma pixcl pass plant once
#pragma pixcl pass react repeat=12
#pragma pixcl pass draw

constant uint water[4] = {0x071630, 0x0a2545, 0x0d3a5c, 0x125672};
constant uint corals[3][4] = {{0x6e2159, 0xc23c6b, 0xf7707a, 0xffc2a8},
                              {0x8a3346, 0xdb6b3d, 0xffa94d, 0xffe9a3},
                              {0x14596b, 0x1f9690, 0x4fd1ad, 0xc4fad4}};

// A pixel holds two amounts: x is food, and y is the coral that eats it.
kernel void plant(write_only image2d_t reef, uint seed) {
    int2 p = px_pixel();
    bool spore = px_hash3(p / 4, seed) % 60 == 0;
    write_imagef(reef, p, (float4)(1.0f, spore ? 0.6f : 0.0f, 0.0f, 0.0f));
}

constant sampler_t clamped = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
float2 at(read_only image2d_t reef, int2 p) { return read_imagef(reef, clamped, p).xy; }

// A step must be small to be stable, so the pass repeats. Each repeat finds the one before in `prev_reef`.
kernel void react(read_only image2d_t prev_reef, write_only image2d_t reef, float2 resolution, float4 mouse,
                  float feed, float decay, float variety) {
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    float2 here = at(prev_reef, p), spread = -here;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            if (x || y) spread += (x && y ? 0.05f : 0.2f) * at(prev_reef, p + (int2)(x, y));

    // Coral dies faster away from the middle, where the maze breaks into worms and then into polyps.
    float2 off = convert_float2(p) / resolution - 0.5f;
    float dying = feed + decay + variety * (0.013f * dot(off, off) - 0.0008f), eaten = here.x * here.y * here.y;
    here += (float2)(0.56f, 0.26f) * spread + (float2)(feed * (1.0f - here.x) - eaten, eaten - dying * here.y);

    if (distance(convert_float2(p), mouse.xy) < 4.0f && mouse.z > 0.0f) here.y = 0.4f;
    if (distance(convert_float2(p), mouse.xy) < 12.0f && mouse.w > 0.0f) here.y = 0.0f;
    // The floor keeps the amounts out of the subnormal range, where a CPU is very slow.
    write_imagef(reef, p, (float4)(clamp(here, 1e-9f, 1.0f), 0.0f, 0.0f));
}

kernel void draw(read_only image2d_t reef, write_only image2d_t screen, float time) {
    int2 p = px_pixel();
    float2 f = convert_float2(p);
    float amount = at(reef, p).y, dither = px_bayer(p, 4);
    uint ink;
    if (amount > 0.17f) {
        // Take the amount as a height, and light its slope from the top left.
        float slope = at(reef, p + 1).y - at(reef, p - 1).y;
        int kind = clamp((int)(4.4f * px_noise(f * 0.016f + 3.0f) - 0.8f + 0.25f * dither), 0, 2);
        ink = corals[kind][clamp((int)(0.6f + 4.5f * amount + 5.0f * slope), 0, 3)];
    } else {
        float ripple = 1.0f - fabs(px_simplex(f * 0.025f + (float2)(0.1f * time, 0.2f * sin(time))));
        bool shadow = at(reef, p - (int2)(1, 2)).y > 0.17f;
        ink = water[shadow ? 0 : 1 + (int)(1.9f * ripple * ripple * ripple + 0.6f * dither)];
    }
    write_imagef(screen, p, px_hex(ink));
}
