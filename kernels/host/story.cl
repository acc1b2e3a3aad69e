// It follows padding.cl while a sketch is being debugged, and makes px_watch and px_assert speak through printf.
// The host reads each line that has @pixcl@ in it. It defines PIXCL_SPEAKS if one item is to tell its story.

#ifdef PIXCL_SPEAKS
// A value goes out as its bits, because drivers disagree on how to print a float or a vector.
#define PIXCL_VALUE(type) \
    __attribute__((overloadable)) static int pixcl_value(type value) { \
        union { uint words[(sizeof(type) + 3) / 4]; type value; } bits = {{0}}; \
        bits.value = value; \
        printf("@pixcl@watch " #type); \
        for (int i = 0; i < (sizeof(type) + 3) / 4; i++) printf(" %x", bits.words[i]); \
        return 0; \
    }
#define PIXCL_VALUES(scalar) PIXCL_VALUE(scalar) PIXCL_VALUE(scalar##2) PIXCL_VALUE(scalar##3) \
    PIXCL_VALUE(scalar##4) PIXCL_VALUE(scalar##8) PIXCL_VALUE(scalar##16)
PIXCL_VALUES(char) PIXCL_VALUES(uchar) PIXCL_VALUES(short) PIXCL_VALUES(ushort) PIXCL_VALUES(int) PIXCL_VALUES(uint)
PIXCL_VALUES(long) PIXCL_VALUES(ulong) PIXCL_VALUES(float)
#if PIXCL_HAS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
PIXCL_VALUES(double)
#endif
#define px_watch(expression) \
    ((void)(PIXCL_SPEAKS && (pixcl_value(expression), printf(";%d;%s\n", __LINE__, #expression))))
#endif

static int pixcl_fail(int line) {
    return printf("@pixcl@assert %d %u %u\n", line, (uint)get_global_id(0), (uint)get_global_id(1));
}
#define px_assert(condition) ((void)((condition) || pixcl_fail(__LINE__)))

#ifdef PIXCL_SPEAKS
#define printf(...) (PIXCL_SPEAKS ? printf(__VA_ARGS__) : 0)
#endif
