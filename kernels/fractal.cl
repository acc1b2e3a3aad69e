// A Julia set in gold and lacquer, whose spirals wind and unwind as its constant moves.
#include <pixcl.h>

#pragma pixcl size 320x180
#pragma pixcl loop 12
#pragma pixcl param c -0.765,0.165 -1.5..1.5
#pragma pixcl param wander 0.022 0..0.2
#pragma pixcl param centre 0,0 -1.5..1.5
#pragma pixcl param zoom 1.1 0.5..1000 log
#pragma pixcl param depth 160 16..1000

constant uint lacquer[6] = {0x0a0f26, 0x0e1b3b, 0x112c4f, 0x144463, 0x196577, 0x279088};
constant uint gold[7] = {0x2e1238, 0x661d47, 0xa82f47, 0xde5a3c, 0xf79640, 0xffcf66, 0xfff5c2};

float2 times(float2 a, float2 b) { return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

kernel void fractal(write_only image2d_t screen, float2 resolution, float phase,
                    float2 c, float wander, float2 centre, float zoom, int depth) {
    int2 pixel = px_pixel();
    float pixel_size = 2.0f / (zoom * resolution.y), dither = px_bayer(pixel, 4);
    float2 z = centre + (convert_float2(pixel) + 0.5f - resolution / 2.0f) * pixel_size;
    c += wander * (float2)(cospi(2.0f * phase), sinpi(2.0f * phase));

    // Square and add until z escapes. `dz` is how far z would move if the start moved by a pixel.
    float2 dz = (float2)(pixel_size, 0.0f);
    int n = 0;
    for (; n < depth && dot(z, z) < 256.0f; n++) {
        dz = 2.0f * times(z, dz);
        z = times(z, z) + c;
    }

    uint ink = gold[0];
    if (n < depth) {
        // The distance to the set, in pixels, gives an outline of the same weight at any zoom.
        float r = length(z), away = r * log(r) / length(dz), escape = n + 3.0f - log2(log2(r));
        float level = log2(fmax(escape, 1.0f));
        if (away > 0.6f) ink = lacquer[clamp((int)(1.55f * level - 2.4f + 0.4f * dither), 0, 5)];
        else ink = gold[clamp((int)(18.2f - 2.45f * level), 0, 6)];
    }
    write_imagef(screen, pixel, px_hex(ink));
}
