// Rings round the mouse: a sketch to start from. Save it, and the window follows.
#include <pixcl.h>

#pragma pixcl size 320x180
#pragma pixcl palette sweetie16 dither=bayer4
#pragma pixcl loop 2
#pragma pixcl param spacing 24.0 4..80
#pragma pixcl param ink #ffcd75
#pragma pixcl param paper #29366f

// This runs once for each pixel. Arguments are filled in by their names.
kernel void art(write_only image2d_t screen, float2 resolution, float2 mouse, float phase,
                float spacing, float3 ink, float3 paper) {
    int2 pixel = px_pixel();
    float2 p = convert_float2(pixel);
    float rings = cospi(2.0f * (distance(p, resolution / 2.0f) / spacing - phase))
                + cospi(2.0f * (distance(p, mouse) / spacing - phase));
    write_imagef(screen, pixel, (float4)(mix(paper, ink, smoothstep(-0.5f, 2.0f, rings)), 1.0f));
}
