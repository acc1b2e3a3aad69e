// Conway's Life, with an afterglow. The left button draws cells and the right one rubs them out.
#include <pixcl.h>

#pragma pixcl size 240x135
#pragma pixcl param density 0.3 0..1
#pragma pixcl param afterglow 0.96 0..0.995
#pragma pixcl param brush 3.0 1..20
#pragma pixcl pass sow once
#pragma pixcl pass live

// Only live cells have a green of 200 or more, so a program can read the grid back from the picture.
constant uint ages[4] = {0xfffbe0, 0xffe08a, 0xa8f0b0, 0x5fe0d0};
constant uint trail[8] = {0x0c0b22, 0x141232, 0x1e1745, 0x2d1c5a, 0x45226e, 0x68297e, 0x9c3585, 0xd94f80};

// A cell holds how many generations it has lived (0 if it is dead), and its glow.
kernel void sow(write_only image2d_t cells, uint seed, float density) {
    bool alive = px_unit(px_hash3(px_pixel(), seed)) < density;
    write_imagef(cells, px_pixel(), (float4)(alive ? 1.0f : 0.0f, 0.0f, 0.0f, 0.0f));
}

// One generation a frame. `prev_cells` is the one before, so all cells change at once.
kernel void live(read_only image2d_t prev_cells, write_only image2d_t cells, write_only image2d_t screen,
                 int2 resolution, float4 mouse, uint frame, float afterglow, float brush) {
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    int neighbours = 0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            if (x || y) neighbours += read_imagef(prev_cells, px_wrap(p + (int2)(x, y), resolution)).x > 0.0f;

    float2 was = read_imagef(prev_cells, p).xy;
    bool alive = neighbours == 3 || (neighbours == 2 && was.x > 0.0f);
    if (distance(convert_float2(p), mouse.xy) < brush) {
        // The brush sprays, because a solid patch would die of crowding at once.
        if (mouse.z > 0.0f) alive = px_hash3(p, frame) & 1;
        if (mouse.w > 0.0f) alive = false;
    }

    float age = alive ? fmin(was.x + 1.0f, 8.0f) : 0.0f, glow = alive ? 1.0f : fdim(was.y * afterglow, 1e-4f);
    write_imagef(cells, p, (float4)(age, glow, 0.0f, 0.0f));
    // The glow drops fast and then lingers: the first keeps cells crisp, and the second shows where they have been.
    int shade = (int)(3.9f * sqrt(glow) + 4.0f * pown(glow, 8));
    write_imagef(screen, p, px_hex(alive ? ages[31 - clz((int)age)] : trail[min(shade, 7)]));
}
