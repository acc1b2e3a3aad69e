// pixcl.h: hashes, noise, shapes, colour, dither thresholds, a font and key names for sketches.
// The integer functions give the same results on every device. `pixcl header` prints this file.
#ifndef PIXCL_H
#define PIXCL_H

// ---- Debugging: neither macro costs anything unless pixcl is asked to listen ----

#ifdef PIXCL_EDITOR
// clangd shows no description of a macro, so it gets functions in their place.
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable

// Shows the text, line and value of a scalar or a vector in one pixel's story. It must have no side effect.
void px_watch(...) __attribute__((overloadable));

// Reports its line, and the first items for which `condition` is false. It must have no side effect.
void px_assert(bool condition);
#else
#ifndef px_watch
#define px_watch(expression) ((void)sizeof(expression))
#endif
#ifndef px_assert
#define px_assert(condition) ((void)sizeof(condition))
#endif
#endif

// ---- Places ----

// The pixel that this work-item is for.
int2 px_pixel(void) { return (int2)((int)get_global_id(0), (int)get_global_id(1)); }

// `p` wrapped into a grid of `size`.
int2 px_wrap(int2 p, int2 size) { return (p % size + size) % size; }

// The fraction of `x`, from 0 up to 1.
float px_fract(float x) { return x - floor(x); }
// px_fract for each lane of a float2.
float2 px_fract2(float2 x) { return x - floor(x); }
// px_fract for each lane of a float3.
float3 px_fract3(float3 x) { return x - floor(x); }
// px_fract for each lane of a float4.
float4 px_fract4(float4 x) { return x - floor(x); }

// GLSL's mod, which has the sign of `y` and so repeats across zero. OpenCL's fmod has the sign of `x`.
float px_mod(float x, float y) { return x - y * floor(x / y); }
// px_mod for each lane of a float2.
float2 px_mod2(float2 x, float2 y) { return x - y * floor(x / y); }
// px_mod for each lane of a float3.
float3 px_mod3(float3 x, float3 y) { return x - y * floor(x / y); }
// px_mod for each lane of a float4.
float4 px_mod4(float4 x, float4 y) { return x - y * floor(x / y); }

// `p` turned about the origin by `angle` radians, from the x axis towards the y axis.
float2 px_rotate(float2 p, float angle) { return cos(angle) * p + sin(angle) * (float2)(-p.y, p.x); }

// GLSL's fragCoord: the middle of this item's pixel, with rows counted from the bottom.
float2 px_frag_coord(void) { return (float2)(get_global_id(0) + 0.5f, get_global_size(1) - get_global_id(1) - 0.5f); }

// GLSL's texture: `uv` goes from 0 to 1, starting at the bottom left. The sampler must be `normalized`.
// It is static because rusticl 22.3 crashes on any other function that takes a sampler.
static inline float4 px_texture(read_only image2d_t image, sampler_t sampler, float2 uv) {
    return read_imagef(image, sampler, (float2)(uv.x, 1.0f - uv.y));
}

// ---- Hashes and random numbers ----

// Every bit of the result depends on every bit of `x`.
uint px_hash(uint x) {
    x += 0x9e3779b9u;
    x = (x ^ x >> 16) * 0x85ebca6bu;
    x = (x ^ x >> 13) * 0xc2b2ae35u;
    return x ^ x >> 16;
}
// A hash of the place `p`.
uint px_hash2(int2 p) { return px_hash(as_uint(p.x) + px_hash(as_uint(p.y))); }
// A hash of the place `p` and of `z`, such as the frame.
uint px_hash3(int2 p, uint z) { return px_hash(px_hash2(p) + z * 0x632be5abu); }

// A hash as a float from 0 up to 1.
float px_unit(uint hash) { return (float)(hash >> 8) * 0x1p-24f; }

// The next number from 0 up to 1 in the sequence that `state` holds. Start the state from a hash.
float px_random(uint *state) { return px_unit(px_hash(*state += 0x2545f491u)); }

// ---- Noise ----

// Value noise, from 0 to 1, with features about 1 apart.
float px_noise(float2 p) {
    float2 corner = floor(p), f = p - corner;
    int2 c = convert_int2(corner);
    f = f * f * (3.0f - 2.0f * f);
    float top = mix(px_unit(px_hash2(c)), px_unit(px_hash2(c + (int2)(1, 0))), f.x);
    float bottom = mix(px_unit(px_hash2(c + (int2)(0, 1))), px_unit(px_hash2(c + 1)), f.x);
    return mix(top, bottom, f.y);
}

// Simplex noise, from -1 to 1.
float px_simplex(float2 p) {
    const float skew = 0.36602540f, unskew = 0.21132487f;
    float2 cell = floor(p + (p.x + p.y) * skew);
    float2 from = p - cell + (cell.x + cell.y) * unskew;
    float sum = 0.0f;
    for (int i = 0; i < 3; i++) {
        float2 corner = i == 1 ? (from.x > from.y ? (float2)(1, 0) : (float2)(0, 1)) : (float2)(i * 0.5f);
        float2 d = from - corner + i * unskew;
        float angle = 2.0f * M_PI_F * px_unit(px_hash2(convert_int2(cell + corner)));
        float weight = fmax(0.5f - dot(d, d), 0.0f);
        sum += weight * weight * weight * weight * (d.x * cos(angle) + d.y * sin(angle));
    }
    return 99.0f * sum;
}

// Layers of value noise, each twice as fine and half as strong. From 0 to 1.
float px_fbm(float2 p, int octaves) {
    float sum = 0.0f, total = 0.0f, strength = 1.0f;
    for (int i = 0; i < octaves; i++, strength *= 0.5f) {
        sum += strength * px_noise(p);
        total += strength;
        p = 2.0f * p + 17.0f;
    }
    return sum / total;
}

// ---- Distances to shapes at the origin: negative inside ----

// The distance from `p` to a circle, which is negative inside it.
float px_circle(float2 p, float radius) { return length(p) - radius; }

// The distance from `p` to a box that reaches `half_size` each way, which is negative inside it.
float px_box(float2 p, float2 half_size) {
    float2 d = fabs(p) - half_size;
    return length(fmax(d, 0.0f)) + fmin(fmax(d.x, d.y), 0.0f);
}

// The distance from `p` to the line from `a` to `b`.
float px_segment(float2 p, float2 a, float2 b) {
    float along = clamp(dot(p - a, b - a) / fmax(dot(b - a, b - a), FLT_MIN), 0.0f, 1.0f);
    return length(p - mix(a, b, along));
}

// ---- Colour: channels are sRGB, from 0 to 1 ----

// 0xrrggbb as an opaque colour.
float4 px_hex(uint rgb) { return convert_float4((uint4)(rgb >> 16, rgb >> 8, rgb, 255u) & 255u) / 255.0f; }

// Hue goes once round from 0 to 1.
float3 px_hsv(float hue, float saturation, float value) {
    float3 turn = hue + (float3)(0.0f, 2.0f, 1.0f) / 3.0f;
    float3 pure = clamp(fabs(6.0f * (turn - floor(turn)) - 3.0f) - 1.0f, 0.0f, 1.0f);
    return value * mix((float3)(1.0f), pure, saturation);
}

// An sRGB colour as linear light.
float3 px_to_linear(float3 c) { return select(pow((c + 0.055f) / 1.055f, (float3)(2.4f)), c / 12.92f, c <= 0.04045f); }
// Linear light as an sRGB colour.
float3 px_from_linear(float3 c) {
    return select(1.055f * pow(c, (float3)(1.0f / 2.4f)) - 0.055f, c * 12.92f, c <= 0.0031308f);
}

// In OKLab, which is Björn Ottosson's, distance follows how different two colours look.
float3 px_to_oklab(float3 rgb) {
    float3 c = px_to_linear(rgb);
    float3 lms = cbrt(c.x * (float3)(0.4122214708f, 0.2119034982f, 0.0883024619f)
                    + c.y * (float3)(0.5363325363f, 0.6806995451f, 0.2817188376f)
                    + c.z * (float3)(0.0514459929f, 0.1073969566f, 0.6299787005f));
    return lms.x * (float3)(0.2104542553f, 1.9779984951f, 0.0259040371f)
         + lms.y * (float3)(0.7936177850f, -2.4285922050f, 0.7827717662f)
         + lms.z * (float3)(-0.0040720468f, 0.4505937099f, -0.8086757660f);
}

// An OKLab colour as sRGB.
float3 px_from_oklab(float3 lab) {
    float3 lms = lab.x + lab.y * (float3)(0.3963377774f, -0.1055613458f, -0.0894841775f)
                       + lab.z * (float3)(0.2158037573f, -0.0638541728f, -1.2914855480f);
    lms = lms * lms * lms;
    return px_from_linear(lms.x * (float3)(4.0767416621f, -1.2684380046f, -0.0041960863f)
                        + lms.y * (float3)(-3.3077115913f, 2.6097574011f, -0.7034186147f)
                        + lms.z * (float3)(0.2309699292f, -0.3413193965f, 1.7076147010f));
}

// The ordered-dither threshold at `p`, between 0 and 1, for a Bayer matrix whose side is 2, 4 or 8.
float px_bayer(int2 p, int side) {
    int rank = 0;
    for (int bit = 1; bit < side; bit *= 2) rank = 4 * rank + 2 * (((p.x ^ p.y) & bit) != 0) + ((p.y & bit) != 0);
    return (rank + 0.5f) / (side * side);
}

// ---- Text: letters are 3 by 5 pixels, and take 4 across ----

// From space to Z. An octal digit is a row, top first.
constant ushort px_font[59] = {
    000000, 022202, 055000, 057575, 036236, 051245, 025253, 022000, 012221, 042224, 005250, 002720, 000024, 000700,
    000002, 011244, 075557, 026227, 061247, 061216, 055711, 074616, 034757, 071222, 075757, 075716, 002020, 002024,
    012421, 007070, 042124, 061202, 025743, 025755, 065656, 034443, 065556, 074647, 074644, 034553, 055755, 072227,
    011152, 055655, 044447, 057755, 065555, 025552, 065644, 025573, 065655, 034216, 072222, 055557, 055552, 055775,
    055255, 055222, 071247,
};

// Whether `p` is ink in `letter`, whose top left is the origin.
bool px_letter(int2 p, int letter) {
    if (letter >= 'a' && letter <= 'z') letter -= 'a' - 'A';
    if (p.x < 0 || p.x > 2 || p.y < 0 || p.y > 4 || letter < ' ' || letter > 'Z') return false;
    return px_font[letter - ' '] >> (14 - 3 * p.y - p.x) & 1;
}

// Whether `p` is ink in `text`, whose top left is the origin.
bool px_text(int2 p, constant char *text) {
    if (p.y < 0 || p.y > 4) return false;
    // rusticl 22.3 miscompiles a loop that moves both a pointer and a coordinate.
    int length = 0;
    while (text[length]) length++;
    return p.x >= 0 && p.x < 4 * length && px_letter((int2)(p.x % 4, p.y), text[p.x / 4]);
}

// The last `digits` digits of `number`.
bool px_number(int2 p, uint number, int digits) {
    if (p.x < 0 || p.x >= 4 * digits) return false;
    for (int place = p.x / 4 + 1; place < digits; place++) number /= 10;
    return px_letter((int2)(p.x % 4, p.y), '0' + number % 10);
}

// ---- Keys: keys[KEY_LEFT] is 1 while that key is down. Letters and digits are keys['A'] and keys['0']. ----

enum {
    KEY_BACKSPACE = 8, KEY_ENTER = 13, KEY_SHIFT = 16, KEY_ALT = 18, KEY_SPACE = 32,
    KEY_LEFT = 37, KEY_UP = 38, KEY_RIGHT = 39, KEY_DOWN = 40
};

#endif
