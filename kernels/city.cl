// A harbour city in the rain, with neon signs and the night train.
#include <pixcl.h>

#pragma pixcl size 320x180
#pragma pixcl loop 8
#pragma pixcl param rain 0.5 0..1
#pragma pixcl param awake 0.4 0..1
#pragma pixcl param wind 0.3 -1..1

enum { QUAY = 142, RAIL = 126 };
constant uint skies[8] = {0x080c21, 0x0d1531, 0x132144, 0x1a3158, 0x22466c, 0x2d5f80, 0x3f7d93, 0x5b9fa6};
// For each row of towers, nearest first: the wall, its lit edge, a dark window and two lit ones.
constant uint towers[3][5] = {{0x0a0d22, 0x22305a, 0x141a38, 0xffc46b, 0xf08a4b},
                              {0x15214a, 0x274373, 0x1b2b57, 0x8fdbe0, 0xc79a6e},
                              {0x214069, 0x2b5680, 0x214069, 0x4c8ba3, 0x3a6f90}};
constant uint neons[3] = {0xff4f9a, 0x4ff2e0, 0xffb03b};
constant char words[3][6] = {"HOTEL", "RAMEN", "JAZZ"};

float3 hex(uint rgb) { return px_hex(rgb).xyz; }

float3 scene(int2 p, float phase, float dither, float awake) {
    // The train runs on a viaduct, and jumps back while it is out of sight.
    int car = p.x - (int)(900.0f * px_fract(phase + 0.25f)) + 330, up = RAIL - p.y;
    bool glass = up > 4 && up < 8 && car % 34 % 5 > 1;
    if (car >= 0 && car < 136 && up > 0 && up < 10 - max(car - 129, 0) && (car % 34 > 0 || up < 4))
        return hex(glass ? 0xfff0b8 : up == 3 ? 0xff4f9a : up == 9 ? 0x8fb5c9 : 0x44618a);
    int span = (p.x + 4000) % 40 - 20;
    if (up <= 0 && (up > -4 - span * span * span * span / 12000 || p.y > QUAY - 3))
        return hex(up == 0 ? 0x3f6a8c : up == -2 && span % 10 == 0 ? 0xffc46b : 0x060818);

    for (int row = 0; row < 3; row++) {
        // The street is cut into plots, and one hash decides everything about the tower on a plot.
        int plot = 43 - 13 * row, along = p.x + 4000 + 11 * row;
        uint hash = px_hash2((int2)(along / plot, row + 20));
        int wide = plot - 9 + 4 * row - hash % 7, tall = 30 + 16 * row + (hash >> 8) % (52 + 2 * row);
        int2 q = (int2)(along % plot, p.y - QUAY + tall);
        int2 board = q - (int2)(wide - 3, 7);
        if (row == 0 && tall > 50 && board.x >= 0 && board.x < 9 && board.y >= 0 && board.y < 35) {
            int kind = along / plot / 2 % 3;
            bool on = px_hash3((int2)(along / plot, 0), (uint)(phase * 64.0f)) % 24 != 0;
            int2 text = board - 3;
            bool ink = px_letter((int2)(text.x, text.y % 6), words[kind][text.y / 6]);
            float tube = ink ? 1.0f : board.x % 8 == 0 || board.y % 34 == 0 ? 0.7f : 0.16f;
            return mix(hex(towers[0][0]), hex(neons[kind]), on ? tube : 0.3f * tube);
        }
        if (q.x >= wide) continue;
        if (q.y < 0) {
            int mast = hash >> 16 & 15;
            if (q.x == 5 && q.y == -mast && mast > 7)
                return hex(px_fract(4.0f * phase + mast / 7.0f) < 0.5f ? 0xff4a4a : 0x5c2440);
            if ((q.x == 5 && q.y > -mast) || (q.x > 2 && q.x < wide - 3 - mast / 2 && q.y > -3 - mast % 4))
                return hex(towers[row][0]);
            continue;
        }
        if (q.x == 0 || q.y == 0) return hex(towers[row][1]);
        int2 pitch = (int2)(4 - row + (hash >> 20 & 1), 5 - row), pane = q % pitch;
        if (q.x < 2 || q.x > wide - 3 || q.y < 3 || pane.x < 2 - (row > 0) || pane.y < 3 - row + (row > 1))
            return hex(towers[row][0]);
        // Some floors are busier than others, and a few rooms switch their light during the loop.
        uint room = px_hash3(q / pitch, hash);
        float busy = 2.0f * awake * px_unit(px_hash(hash + q.y / pitch.y));
        bool lit = (px_unit(room) < busy) != (room % 32 == 0 && px_fract(phase + px_unit(room << 12)) < 0.5f);
        return hex(towers[row][lit ? 3 + (room % 3 == 0) : 2]);
    }

    // Low cloud, lit from the streets and by a searchlight.
    float2 f = convert_float2(p);
    float cloud = px_fbm((float2)(f.x + 6.0f * sinpi(2.0f * phase), 3.5f * f.y) * 0.018f, 4);
    float beam = fabs((f.x - 40.0f) / (QUAY + 10.0f - f.y) - 0.55f * cospi(2.0f * phase)) < 0.07f ? 1.2f : 0.0f;
    return hex(skies[clamp((int)(f.y * 0.052f + 3.4f * cloud - 1.0f + beam + 0.5f * dither), 0, 7)]);
}

kernel void city(write_only image2d_t screen, float2 resolution, float phase, float rain, float awake, float wind) {
    // The scene is 180 units tall at any size, with x = 0 in the middle.
    int2 pixel = px_pixel();
    float2 f = floor((convert_float2(pixel) - (float2)(resolution.x / 2.0f, 0.0f)) * (180.0f / resolution.y));
    int2 p = convert_int2(clamp(f, -3900.0f, 3900.0f));  // Adding 4000 then keeps `/` and `%` away from negatives.
    int depth = p.y - QUAY;
    float dither = px_bayer(pixel, 4);
    float3 colour;
    if (depth < 0) colour = scene(p, phase, dither, awake);
    else {
        float wave = sinpi(8.0f * phase + 0.71f * depth + px_noise(f * (float2)(0.06f, 1.0f)));
        int2 seen = (int2)(p.x + (int)round(wave * (1.0f + 0.07f * depth)), QUAY - 1 - 2 * depth);
        colour = mix(scene(seen, phase, dither, awake), hex(0x0c1838), depth % 2 ? 0.6f : 0.3f);
        // Each patch of water has one ring, which spreads and goes.
        uint hash = px_hash2((int2)((p.x + 4000) / 16, depth / 6));
        float age = px_fract(8.0f * phase + px_unit(hash)) * 2.5f;
        float ring = length((float2)((p.x + 4000) % 16 - 6.0f - hash % 4, 3.0f * (depth % 6 - 3)));
        if (age < 1.0f && hash % 97 < 97 * rain && fabs(ring - 5.5f * age) < 0.6f)
            colour = hex(skies[age < 0.5f ? 6 : 4]);
    }

    // Two sheets of rain. Each slanted lane has one drop, which falls a whole number of times in a loop.
    for (int sheet = 1; sheet <= 2; sheet++) {
        uint lane = px_hash2((int2)(p.x + (int)floor(wind * f.y), sheet));
        float drop = px_fract(f.y / 200.0f - (4 + 4 * sheet) * phase + px_unit(lane));
        if (lane % 256 < 400 * rain / sheet && drop < 0.02f * sheet)
            colour = mix(colour, hex(0xa9d6e5), 0.16f * sheet);
    }
    write_imagef(screen, pixel, (float4)(colour, 1.0f));
}
