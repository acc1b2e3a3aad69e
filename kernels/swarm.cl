// Six thousand sparks ride a current and leave trails. The left button draws them in.
#include <pixcl.h>

#pragma pixcl size 320x180
#pragma pixcl param speed 0.9 0.1..3
#pragma pixcl param eddies 1.7 0.5..6 log
#pragma pixcl param trails 0.94 0.5..0.99
#pragma pixcl buffer sparks count=6000
#pragma pixcl pass fly items=6000
#pragma pixcl pass draw

typedef struct {
    float2 place, velocity;
    int life;
} Spark;

// The light that has fallen on a pixel from each of the two flocks.
typedef struct {
    int flock[2];
} Light;

constant uint ramps[2][8] = {{0x090a1f, 0x101b3d, 0x14325e, 0x17568a, 0x1c89ad, 0x36c2c4, 0x8ff0d8, 0xf0fff5},
                             {0x090a1f, 0x24123b, 0x4a1852, 0x82215e, 0xc4355e, 0xf2664f, 0xffad5c, 0xfff2b8}};

// One work-item for each spark. The buffer starts as zeros, so every spark is born on the first frame.
kernel void fly(global Spark *sparks, global Light *light, int2 resolution, float4 mouse, uint frame, uint seed,
                float speed, float eddies) {
    int id = get_global_id(0), flock = id & 1;
    Spark spark = sparks[id];
    float2 size = convert_float2(resolution);
    if (--spark.life < 0) {
        uint luck = px_hash3((int2)(id, (int)frame), seed);
        spark.place.x = px_random(&luck) * size.x;
        spark.place.y = px_random(&luck) * size.y;
        spark.velocity = (float2)(0.0f);
        spark.life = 60 + (int)(300.0f * px_random(&luck));
    }

    // Going along the contours of the noise makes eddies. Each flock also leans towards a contour of its own,
    // which gathers it into ribbons.
    float2 q = spark.place / size.y * eddies + (float2)(3.0f * sin(0.0003f * frame), seed % 100);
    float here = px_simplex(q);
    float2 nudge = (float2)(0.01f, 0.0f);
    float2 slope = 40.0f * ((float2)(px_simplex(q + nudge), px_simplex(q + nudge.yx)) - here);
    float2 wish = (float2)(-slope.y, slope.x) + 0.22f * ((flock ? 0.42f : -0.3f) - here) * slope;
    float2 to_mouse = mouse.xy - spark.place;
    wish += mouse.z * 2.0f * to_mouse / (length(to_mouse) + 4.0f);
    spark.velocity = mix(spark.velocity, speed * wish, 0.5f);
    spark.place += spark.velocity;

    // Sparks can share a pixel. Atomic sums of integers come out the same in any order, which floats would not.
    int2 p = convert_int2_rtn(spark.place);
    if (all(p >= 0 && p < resolution)) atomic_add(&light[p.y * resolution.x + p.x].flock[flock], 256);
    else spark.life = 0;
    sparks[id] = spark;
}

kernel void draw(global Light *light, write_only image2d_t screen, int width, float trails) {
    int2 p = px_pixel();
    global int *sums = light[p.y * width + p.x].flock;
    int flock = sums[1] > sums[0];
    // A step of the ramp for each doubling of light shows lone sparks and dense ribbons alike.
    int shade = (int)(1.25f * log2(1.0f + sums[flock] / 48.0f));
    write_imagef(screen, p, px_hex(ramps[flock][min(shade, 7)]));
    for (int i = 0; i < 2; i++) sums[i] = (int)(sums[i] * trails);
}
