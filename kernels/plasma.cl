// A demo-scene plasma of two sines a pixel. It is the cheap, plain sketch that `pixcl bench` runs.
#pragma pixcl size 320x180
#pragma pixcl loop 4

kernel void plasma(write_only image2d_t screen, float phase) {
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    float turn = 2.0f * M_PI_F * phase;
    float a = native_sin(p.x * 0.031f + turn);
    float b = native_sin(p.y * 0.047f + 1.7f * a - turn);
    // Twelve flat bands, with a chequered edge between them.
    float band = (int)(6.0f + 2.9f * (a + b) + 0.3f * ((p.x ^ p.y) & 1)) / 11.0f;
    float3 colour = (float3)(0.08f + 1.3f * band, 0.04f + 0.9f * band * band, 0.3f + band * (0.9f - band));
    write_imagef(screen, p, (float4)(colour, 1.0f));
}
