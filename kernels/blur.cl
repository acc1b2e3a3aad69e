// A Gaussian blur in two passes. Give it a picture of your own with `--input FILE`.
#pragma pixcl image photo file=<sample.png>
#pragma pixcl image rows format=rgba32f
#pragma pixcl param sigma 3.0 0..20
#pragma pixcl pass across
#pragma pixcl pass down

// Past its edge, the picture repeats its last pixel.
constant sampler_t clamped = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// The weighted mean of the pixels on a line through `p`. Beyond three sigmas the weights are too small to see.
float4 blur(read_only image2d_t picture, int2 p, int2 direction, float sigma) {
    // The middle weight is 1 whatever sigma is, so a sigma of 0 copies the picture and divides by nothing.
    float3 sum = read_imagef(picture, clamped, p).xyz;
    float total = 1.0f;
    int radius = (int)ceil(3.0f * sigma);
    for (int d = 1; d <= radius; d++) {
        float weight = exp(-d * d / (2.0f * sigma * sigma));
        sum += weight * read_imagef(picture, clamped, p - d * direction).xyz;
        sum += weight * read_imagef(picture, clamped, p + d * direction).xyz;
        total += 2.0f * weight;
    }
    return (float4)(sum / total, 1.0f);
}

// A Gaussian is separable: blurring rows and then columns takes 2n reads a pixel, where a square takes n * n.
// `rows` holds floats, so that the result is rounded only once.
kernel void across(read_only image2d_t photo, write_only image2d_t rows, float sigma) {
    int2 p = (int2)((int)get_global_id(0), (int)get_global_id(1));
    write_imagef(rows, p, blur(photo, p, (int2)(1, 0), sigma));
}

kernel void down(read_only image2d_t rows, write_only image2d_t screen, float sigma) {
    int2 p = (int2)((int)get_global_id(0), (int)get_global_id(1));
    write_imagef(screen, p, blur(rows, p, (int2)(0, 1), sigma));
}
