// Turns an image or a buffer into the picture, through the palette if there is one. It follows padding.cl and pixcl.h.

// `mapping` has the number of colours, the side of the dither, the number of banks in `matches`, and 1 if NaN and
// infinity are to stand out. `palette` holds the colours, then the same in OKLab, where `w` has the colour's
// three bytes, or is 0 if it is transparent.
// `matches` remembers what `best_match` found, in banks of 2^20 entries.
// `range` has the values that are black and white, then 1 if alpha is to be kept, and then the dither's strength.
#define FINISH_PARAMS \
    write_only image2d_t screen, global const float4 *palette, int4 mapping, global uint *matches, float4 range
#define FINISH(value) write_imagef(screen, px_pixel(), finish(ranged(value, range, mapping.w), palette, mapping, matches, range.w))

float4 ranged(float4 value, float4 range, int is_loud) {
    if (is_loud && any(isnan(value))) return (float4)(1.0f, 0.0f, 1.0f, 1.0f);
    if (is_loud && any(isinf(value))) return (float4)(0.0f, 1.0f, 1.0f, 1.0f);
    value = (value - range.x) / (range.y - range.x);
    return (float4)(value.xyz, range.z != 0.0f ? value.w : 1.0f);
}

kernel void prepare_palette(global float4 *palette, int count) {
    PIXCL_GUARD
    int i = get_global_id(0);
    uint3 bytes = convert_uint3_rte(255.0f * palette[i].xyz);
    // The top byte only makes this an ordinary float, which no device flushes to zero.
    float packed = as_float(bytes.x | bytes.y << 8 | bytes.z << 16 | 0x40000000u);
    palette[count + i] = (float4)(px_to_oklab(palette[i].xyz), palette[i].w == 0.0f ? 0.0f : packed);
}

bool is_grey(float3 lab) {
    return dot(lab.yz, lab.yz) < 2e-4f;
}

// How far along the way from `one` to `other` is nearest to `lab`, and the square of the distance that is left there.
// The distance is infinite unless that place is between them.
float2 nearest_mix(float3 lab, float3 one, float3 other) {
    float3 span = other - one, off = lab - one;
    float share = dot(off, span) / fmax(dot(span, span), 1e-12f);
    off -= share * span;
    return (float2)(share, share > 0.0f && share < 1.0f ? dot(off, off) : INFINITY);
}

// How far a mix of two colours is from `lab`, with a charge for the grain that distant ones make, above all in hue.
float mix_error(float3 lab, float3 one, float3 other) {
    float3 span = other - one;
    float2 nearest = nearest_mix(lab, one, other);
    float grain = 0.08f * span.x * span.x + 0.5f * dot(span.yz, span.yz);
    return nearest.y + nearest.x * (1.0f - nearest.x) * grain;
}

// The colour to mix with `first`. A distant one is charged in full however little of it is needed, since each of its
// dots is a speck. So a neighbour wins, and stays the winner along a gradient.
int neighbour(float3 lab, global const float4 *labs, int count, int first) {
    int best = first;
    float least = INFINITY;
    for (int i = 0; i < count; i++) {
        float3 off = labs[i].xyz - lab;
        float cost = nearest_mix(lab, labs[first].xyz, labs[i].xyz).y + 0.5f * off.x * off.x + 2.0f * dot(off.yz, off.yz);
        if (labs[i].w != 0.0f && cost < least) least = cost, best = i;
    }
    return best;
}

// How many pixels of an 8x8 tile get the second of two colours, if that is to have this `share` of the mix.
// A weaker dither keeps its thresholds nearer to a half, so that it shows only where two colours meet.
uint pixels_of_second(float share, int dither, float strength) {
    float level = (rint(64.0f * share) / 64.0f - 0.5f) / fmax(strength, 1e-6f) + 0.5f;
    int cells = dither * dither;
    return (int)clamp(ceil(level * cells - 0.5f), 0.0f, (float)cells) * (64 / cells);
}

// The rank of each pixel in an 8x8 Bayer matrix, as px_bayer has it. The smaller matrices are its upper bits.
#define RANK_BITS(x, y, bit) (2 * (((x) ^ (y)) >> (bit) & 1) + ((y) >> (bit) & 1))
#define RANK(x, y) (16 * RANK_BITS(x, y, 0) + 4 * RANK_BITS(x, y, 1) + RANK_BITS(x, y, 2))
#define RANKS(y) RANK(0, y), RANK(1, y), RANK(2, y), RANK(3, y), RANK(4, y), RANK(5, y), RANK(6, y), RANK(7, y)
constant uchar ranks[64] = {RANKS(0), RANKS(1), RANKS(2), RANKS(3), RANKS(4), RANKS(5), RANKS(6), RANKS(7)};

// Two colours of the palette in 10 bits each, and above them 1 plus what pixels_of_second gives.
uint best_match(uint colour, global const float4 *palette, int count, int dither, float strength) {
    uint3 bytes = (uint3)(colour, colour >> 8, colour >> 16) & 255u;
    global const float4 *labs = palette + count;
    float3 rgb = convert_float3(bytes) / 255.0f, lab = px_to_oklab(rgb);
    // The nearest colour and, for a grey, the palette's greys on either side.
    bool is_mixed_grey = dither > 1 && is_grey(lab);
    int first = 0, darker = -1, lighter = -1;
    float least = INFINITY;
    for (int i = 0; i < count; i++) {
        float3 off = labs[i].xyz - lab;
        float error = dot(off, off);
        // A transparent entry is there for its index, not its colour.
        if (labs[i].w == 0.0f) continue;
        if (error < 1e-9f && all(convert_uint3_rte(palette[i].xyz * 255.0f) == bytes)) return i | 1 << 20;
        if (error < least) least = error, first = i;
        if (!is_mixed_grey || !is_grey(labs[i].xyz)) continue;
        if (off.x < 0.0f && (darker < 0 || labs[i].x > labs[darker].x)) darker = i;
        if (off.x > 0.0f && (lighter < 0 || labs[i].x < labs[lighter].x)) lighter = i;
    }
    // The charge keeps stray dots off a flat colour. With only two colours, it would cut the ends off every ramp.
    if (count == 2) least = INFINITY;
    // The nearest is mixed with its neighbour if that comes nearer, unless the two greys do better.
    int second = dither > 1 ? neighbour(lab, labs, count, first) : first;
    float mixed = mix_error(lab, labs[first].xyz, labs[second].xyz);
    if (mixed < least) least = mixed;
    else second = first;
    if (darker >= 0 && lighter >= 0 && mix_error(lab, labs[darker].xyz, labs[lighter].xyz) < least)
        first = darker, second = lighter;
    // In one order whichever is nearer, so that the pattern doesn't flip half-way along a gradient.
    int low = min(first, second), high = max(first, second);
    float3 span = palette[high].xyz - palette[low].xyz;
    float share = clamp(dot(rgb - palette[low].xyz, span) / fmax(dot(span, span), 1e-12f), 0.0f, 1.0f);
    return low | high << 10 | (1 + pixels_of_second(share, dither, strength)) << 20;
}

// The index of the palette's colour for this item's pixel, whose red, green and blue are the low bytes of `colour`.
__attribute__((always_inline))
uint choose(uint colour, global const float4 *palette, int4 mapping, global uint *matches, float strength) {
    // Each channel's top bit, and one more of blue, go in the entry and choose the bank. The rest choose the entry.
    uint tag = (colour >> 7 & 1) | (colour >> 14 & 2) | (colour >> 20 & 12);
    // The low bits of all three come lowest, so that similar colours share a cache line and a page.
    uint fine = (colour & 3) | (colour >> 6 & 4) | (colour >> 13 & 8);
    uint middle = (colour >> 2 & 3) | (colour >> 7 & 12) | (colour >> 13 & 48);
    uint coarse = (colour >> 4 & 7) | (colour >> 8 & 120) | (colour >> 12 & 896);
    uint place = ((fine | middle << 4 | coarse << 10) ^ tag * 0x11111) | (tag & (mapping.z - 1)) << 20;
    // Work-items race for an entry, but each is one word that is right for its own tag.
    uint match = matches[place];
    if (match == 0 || match >> 28 != tag)
        matches[place] = match = best_match(colour, palette, mapping.x, mapping.y, strength) | tag << 28;
    uint rank = ranks[get_global_id(1) % 8 * 8 + get_global_id(0) % 8];
    return match >> (rank + 1 < (match >> 20 & 127) ? 10 : 0) & 1023;
}

float4 finish(float4 colour, global const float4 *palette, int4 mapping, global uint *matches, float strength) {
    if (mapping.x == 0) return colour;
    uint3 bytes = convert_uint3_rte(fmin(fmax(colour.xyz, 0.0f), 1.0f) * 255.0f);
    return (float4)(palette[choose(bytes.x | bytes.y << 8 | bytes.z << 16, palette, mapping, matches, strength)].xyz, colour.w);
}

constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// The pixel of an image of `size` that this item shows.
int2 stretched(int2 size) {
    int2 canvas = (int2)((int)get_global_size(0), (int)get_global_size(1));
    return all(size == canvas) ? px_pixel() : px_pixel() * size / canvas;
}

kernel void from_floats(FINISH_PARAMS, read_only image2d_t image) {
    PIXCL_GUARD
    FINISH(read_imagef(image, nearest, stretched(get_image_dim(image))));
}

kernel void from_unsigned(FINISH_PARAMS, read_only image2d_t image) {
    PIXCL_GUARD
    FINISH(convert_float4(read_imageui(image, nearest, stretched(get_image_dim(image)))));
}

kernel void from_signed(FINISH_PARAMS, read_only image2d_t image) {
    PIXCL_GUARD
    FINISH(convert_float4(read_imagei(image, nearest, stretched(get_image_dim(image)))));
}

// Maps the bytes of an RGBA8 picture of the screen's size to the palette, in place.
kernel void in_place(FINISH_PARAMS, global uint *pixels) {
    PIXCL_GUARD
    global uint *pixel = pixels + get_global_id(1) * get_global_size(0) + get_global_id(0);
    uint colour = as_uint(palette[mapping.x + choose(*pixel, palette, mapping, matches, range.w)].w);
    *pixel = (colour & 0xffffffu) | (range.z != 0.0f ? *pixel & 0xff000000u : 0xff000000u);
}

// The scalar at `index`. The host defines a SCALAR_ macro for each kind.
float scalar_at(global const uchar *data, int kind, size_t index) {
    switch (kind) {
    case SCALAR_SHORT: return ((global const short *)data)[index];
    case SCALAR_USHORT: return ((global const ushort *)data)[index];
    case SCALAR_INT: return ((global const int *)data)[index];
    case SCALAR_UINT: return ((global const uint *)data)[index];
    case SCALAR_LONG: return ((global const long *)data)[index];
    case SCALAR_ULONG: return ((global const ulong *)data)[index];
    case SCALAR_FLOAT: return ((global const float *)data)[index];
#if HAS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
    case SCALAR_DOUBLE: return ((global const double *)data)[index];
#endif
    case SCALAR_HALF: return vload_half(index, (global const half *)data);
    case SCALAR_CHAR: return ((global const char *)data)[index];
    default: return data[index];
    }
}

// `shape` is the scalar's kind, the stride, the number of channels and the number of pixels held.
// `order` has the pixels from one column to the next, those from one row to the next, and 1 if blue comes first.
// `words` has a bit for each of a pixel's first 32 words whose NaN or infinity is to show, and then a pixel's words.
kernel void from_buffer(FINISH_PARAMS, global const uchar *data, int4 shape, int3 order, uint3 words) {
    PIXCL_GUARD
    size_t pixel = get_global_id(0) * order.x + get_global_id(1) * order.y, at = pixel * shape.y;
    float4 value = (float4)(range.xxx, range.y);
    if (pixel < shape.w) {
        value.xyz = (float3)(scalar_at(data, shape.x, at));
        if (shape.z > 1) value.y = scalar_at(data, shape.x, at + 1);
        if (shape.z > 1) value.z = shape.z > 2 ? scalar_at(data, shape.x, at + 2) : range.x;
        if (shape.z > 3) value.w = scalar_at(data, shape.x, at + 3);
        for (uint floats = words.x, word = 0; floats != 0; floats >>= 1, word++) {
            float hidden = floats & 1 ? ((global const float *)data)[pixel * words.y + word] : 0.0f;
            if (isnan(hidden) || (isinf(hidden) && !isnan(value.x))) value.x = hidden;
        }
    }
    FINISH(order.z ? value.zyxw : value);
}
