// Coloured sand piles up on ledges. The left button pours more and the right one digs.
#include <pixcl.h>

#pragma pixcl size 240x135
#pragma pixcl param flow 0.5 0..1
#pragma pixcl param slip 0.7 0.05..1
#pragma pixcl param brush 4.0 1..16
#pragma pixcl image grid format=rgba8ui
#pragma pixcl pass build once
#pragma pixcl pass fall repeat=4
#pragma pixcl pass draw

// A cell is air, stone, or SAND plus its colour.
enum { AIR, STONE, SAND };
constant uint sands[8] = {0xffe6a7, 0xffbd59, 0xf5834a, 0xdb4f61, 0x9e4187, 0x5f58ad, 0x3fa3bd, 0x8fe0c4};
constant uint walls[4] = {0x100e26, 0x171433, 0x1e1a40, 0x27214d};

kernel void build(write_only image2d_t grid, int2 resolution) {
    // Staggered rows of ledges, so that what spills from one lands on the next. Their edges fall on whole pixels,
    // where a float's division would round one way on one device and the other way on another.
    int2 p = px_pixel();
    int down = 360 * p.y / resolution.y, row = down / 100;
    int along = abs((6 * p.x + resolution.x * (row + 1)) % (2 * resolution.x) - resolution.x);
    bool ledge = (row == 1 || row == 2) && down % 100 < 12 && 50 * along < resolution.x * (9 + 12 * row);
    write_imageui(grid, px_pixel(), (uint4)(ledge ? STONE : AIR));
}

uint cell(read_only image2d_t grid, int2 p) {
    if (p.x < 0 || p.x >= get_image_width(grid) || p.y >= get_image_height(grid)) return STONE;
    return p.y < 0 ? AIR : read_imageui(grid, p).x;
}

// Grains move only within 2x2 blocks (Margolus's scheme), and the blocks shift by one on each step. All four pixels
// of a block work out the same moves and each writes its own part, so no grain is lost or doubled.
kernel void fall(read_only image2d_t prev_grid, write_only image2d_t grid, int2 resolution, float4 mouse,
                 uint frame, uint iteration, uint seed, float flow, float slip, float brush) {
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    int2 part = (p + (int)iteration) & 1, corner = p - part;
    uint tick = 4 * frame + iteration, luck = px_hash3(corner, tick + px_hash(seed)), block[2][2];
    for (int i = 0; i < 4; i++) block[i / 2][i % 2] = cell(prev_grid, corner + (int2)(i % 2, i / 2));
    for (int x = 0; x < 2; x++) {
        // A grain drops if it can, or else slides off. It sometimes waits, which breaks up the streams.
        int to = block[1][x] == AIR ? x : 1 - x;
        bool room = block[1][to] == AIR && (to == x || block[0][to] == AIR);
        if (block[0][x] >= SAND && room && px_random(&luck) < (to == x ? 0.85f : slip)) {
            block[1][to] = block[0][x];
            block[0][x] = AIR;
        }
    }
    uint me = block[part.y][part.x], own = px_hash3(p, luck);

    // Three spouts swing to and fro, and change colour to lay down stripes.
    int spout = 3 * p.x / resolution.x;
    float aim = (spout + 0.5f + 0.3f * sin(frame * 0.008f + 2.1f * spout)) * resolution.x / 3.0f;
    bool pour = p.y == 0 && fabs(p.x - aim) < 1.5f, near = distance(convert_float2(p), mouse.xy) < brush;
    if (me == AIR && px_unit(own) < (pour ? 0.6f * flow : near ? 0.1f * mouse.z : 0.0f))
        me = SAND + (frame / 70 + 3 * spout) % 8;
    if (near && mouse.w > 0.0f) me = AIR;

    // The floor leaks wherever the heap above is deep, so the picture never fills up.
    if (p.y == resolution.y - 1 && own % 16 == 0 && cell(prev_grid, (int2)(p.x, resolution.y * 3 / 4)) >= SAND
        && cell(prev_grid, (int2)(p.x, resolution.y * 3 / 4 + 1)) >= SAND) me = AIR;
    write_imageui(grid, p, (uint4)(me));
}

kernel void draw(read_only image2d_t grid, write_only image2d_t screen) {
    int2 p = px_pixel();
    uint me = cell(grid, p), above = cell(grid, p - (int2)(0, 1));
    float4 colour;
    if (me >= SAND) colour = px_hex(sands[me - SAND]) * (above == AIR ? 1.1f : px_hash2(p) % 5 ? 0.95f : 0.85f);
    else if (me == STONE) colour = px_hex(above != STONE ? 0x9aa3c7 : p.x % 8 ? 0x555a8a : 0x383a66);
    else {
        // A brick wall, on which everything casts a shadow.
        bool mortar = p.y % 6 == 0 || (p.x + p.y / 6 * 7) % 14 == 0, shadow = cell(grid, max(p - 3, 0)) != AIR;
        int shade = 2 + (px_hash2((int2)((p.x + p.y / 6 * 7) / 14, p.y / 6)) % 6 == 0);
        colour = px_hex(walls[shadow ? 0 : mortar ? 1 : shade]);
    }
    write_imagef(screen, p, (float4)(colour.xyz, 1.0f));
}
