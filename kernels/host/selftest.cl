// A pattern in which every channel depends on the place and the round, so that a flip, a swap of channels, a wrong
// pitch and a stale frame all show. `interop/selftest.rs` computes the same.
kernel void pattern(write_only image2d_t screen, uint turn) {
    uint x = get_global_id(0), y = get_global_id(1);
    // One item dawdles for about a millisecond, so that OpenGL gets ahead unless it really waits.
    for (volatile int i = 0; i < 20000 && x + y == 0; i++) {}
    uint4 bytes = ((uint4)(3 * x, 5 * y, x * y, x + y) + turn * (uint4)(37, 59, 83, 101)) & 255u;
    write_imagef(screen, (int2)(x, y), convert_float4(bytes) / 255.0f);
}
