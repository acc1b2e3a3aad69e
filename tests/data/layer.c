// An OpenCL layer that gives PoCL cl_khr_gl_sharing, checks how it is used, and injects faults.
// It tests pixcl's protocol, and is no evidence about a GPU. A breach prints "layer: ..." and aborts.
//
// PIXCL_LAYER is the mode:
//   plain      share, with only the synchronisation that cl_khr_gl_sharing promises
//   implicit   also list cl_khr_gl_event, and keep its promise
//   stub       list cl_khr_gl_event, and don't
//   refuse     fail to make a shared context (-1000)
//   nothing    succeed at everything, and share nothing
//   never      never complete an acquire
//   crash      crash in acquire
//   lost       fail with -9999 from the 20th acquire on
//   unknown    fail in acquire with a code that no header has
//   stuck      hang when the context is released
//   slow       take a second over the first list of devices, and allow no other meanwhile
//   no-images, no-double   hide that ability
//   optimiser  claim to be a GPU, define DRAFT in a build without optimisation, and hold any other build while a
//              file called `hold` exists; fail it if there is then one called `fail`
//   intel      require that the kernels have ended before a release, which would otherwise block
//   radeonsi   claim to be rusticl, allow no profiling, and no fill pattern of more than 16 bytes
//   no-binary  refuse every binary
//   apple      claim to be Apple, allow no fill of a buffer, define cl_khr_fp64 and refuse a kernel with doubles
//   amd        append AMD's summaries to a failed build's log
// In every mode the compiler crashes on a source that says CRASH_COMPILER.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <GL/gl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct _cl_icd_dispatch ours;
static const struct _cl_icd_dispatch *next;

typedef struct {
    cl_mem image;
    GLuint texture;
    GLint width, height;
    int acquired, pending, references;
    unsigned char *pixels;
} Shared;
static Shared shared[64];
static cl_context shared_context;
#define EACH(it) for (Shared *it = shared; it < shared + 64; it++)

static int mode(const char *name) {
    const char *now = getenv("PIXCL_LAYER");
    return now && !strcmp(now, name);
}

static void require(int holds, const char *rule) {
    if (holds) return;
    fprintf(stderr, "layer: %s\n", rule);
    abort();
}

static Shared *find(cl_mem image) {
    EACH(it) if (it->image == image) return it;
    return NULL;
}

// What was released reaches GL only now, so a missing wait shows as a stale picture.
static void deliver(void) {
    EACH(it) {
        if (!it->pending || mode("nothing") || !glGetString(GL_VERSION)) continue;
        glBindTexture(GL_TEXTURE_2D, it->texture);
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, it->width, it->height, GL_RGBA, GL_UNSIGNED_BYTE, it->pixels);
        glBindTexture(GL_TEXTURE_2D, 0);
        it->pending = 0;
    }
}

static cl_int device_ids(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *ids, cl_uint *count) {
    static _Atomic int calls, is_ready;
    if (mode("slow") && calls++ == 0) sleep(1), is_ready = 1;
    require(!mode("slow") || is_ready, "devices are listed while another thread starts the driver");
    return next->clGetDeviceIDs(platform, type, room, ids, count);
}

static cl_int device_info(cl_device_id device, cl_device_info query, size_t size, void *value, size_t *length) {
    if (query == CL_DEVICE_EXTENSIONS) {
        const char *text = mode("implicit") || mode("stub") ? "cl_khr_gl_event cl_khr_fp64"
                           : mode("no-double") || mode("apple") ? ""
                                                            : "cl_khr_gl_sharing cl_khr_fp64";
        if (length) *length = strlen(text) + 1;
        if (value) snprintf(value, size, "%s", text);
        return CL_SUCCESS;
    }
    cl_int status = next->clGetDeviceInfo(device, query, size, value, length);
    if (query == CL_DEVICE_TYPE && value && mode("optimiser")) *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (query == CL_DEVICE_IMAGE_SUPPORT && value && mode("no-images")) *(cl_bool *)value = CL_FALSE;
    return status;
}

static cl_int platform_info(cl_platform_id platform, cl_platform_info query, size_t size, void *value, size_t *length) {
    const char *name = mode("radeonsi") ? "rusticl" : mode("apple") ? "Apple" : NULL;
    if (query != CL_PLATFORM_NAME || !name) return next->clGetPlatformInfo(platform, query, size, value, length);
    if (length) *length = strlen(name) + 1;
    if (value) snprintf(value, size, "%s", name);
    return CL_SUCCESS;
}

static cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                                     cl_int *status) {
    require(!mode("radeonsi") || !(properties & CL_QUEUE_PROFILING_ENABLE), "a queue is profiled for nothing");
    return next->clCreateCommandQueue(context, device, properties, status);
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *), void *data, cl_int *status) {
    int handles = 0;
    for (const cl_context_properties *p = properties; p && *p; p += 2) {
        require(p[1] != 0, "a context property is null");
        handles += p[0] == CL_GL_CONTEXT_KHR || p[0] == CL_GLX_DISPLAY_KHR || p[0] == CL_EGL_DISPLAY_KHR;
    }
    require(handles == 0 || handles == 2, "a shared context needs a GL context and one display");
    if (handles && mode("refuse")) return *status = -1000, NULL;
    cl_context context = next->clCreateContext(NULL, count, devices, notify, data, status);
    if (handles) shared_context = context;
    return context;
}

static cl_int release_context(cl_context context) {
    while (context == shared_context && mode("stuck") && getenv("PIXCL_ROLE")) {
        cl_uint references = 0;
        next->clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof references, &references, NULL);
        if (references > 1) break;
        fputs("stuck in teardown\n", stderr);
        pause();
    }
    return next->clReleaseContext(context);
}

static cl_mem from_texture(cl_context context, cl_mem_flags flags, cl_GLenum target, cl_GLint level, cl_GLuint texture,
                           cl_int *status) {
    Shared *it = find(NULL);
    GLint filter, format;
    require(it != NULL, "shared images leak");
    require(context == shared_context && target == GL_TEXTURE_2D && level == 0, "a texture is shared wrongly");
    glBindTexture(target, texture);
    glGetTexLevelParameteriv(target, 0, GL_TEXTURE_WIDTH, &it->width);
    glGetTexLevelParameteriv(target, 0, GL_TEXTURE_HEIGHT, &it->height);
    glGetTexLevelParameteriv(target, 0, GL_TEXTURE_INTERNAL_FORMAT, &format);
    glGetTexParameteriv(target, GL_TEXTURE_MIN_FILTER, &filter);
    glBindTexture(target, 0);
    require(it->width > 0 && filter == GL_NEAREST && format == GL_RGBA8, "the texture is not complete RGBA8");
    cl_image_desc size = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = it->width, .image_height = it->height};
    it->image = next->clCreateImage(context, flags, &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, &size, NULL, status);
    it->texture = texture, it->references = 1, it->pixels = malloc(4 * it->width * it->height);
    return it->image;
}

static cl_int retain_mem(cl_mem image) {
    if (find(image)) find(image)->references++;
    return next->clRetainMemObject(image);
}

static cl_int release_mem(cl_mem image) {
    Shared *it = find(image);
    if (it && --it->references == 0) {
        require(!it->acquired, "an image is freed while acquired");
        require(glIsTexture(it->texture), "GL was torn down before CL");
        free(it->pixels);
        *it = (Shared){0};
    }
    return next->clReleaseMemObject(image);
}

static cl_int acquire(cl_command_queue queue, cl_uint count, const cl_mem *images, cl_uint waits, const cl_event *list,
                      cl_event *event) {
    static int calls;
    if (mode("crash")) signal(SIGSEGV, SIG_DFL), raise(SIGSEGV);
    if (mode("unknown")) return -4242;
    if (mode("lost") && ++calls >= 20) return -9999;
    for (cl_uint i = 0; i < count; i++) require(!find(images[i])->acquired++, "an image is acquired twice");
    if (!mode("never")) return next->clEnqueueMarkerWithWaitList(queue, waits, list, event);
    cl_event never = next->clCreateUserEvent(shared_context, NULL);
    return next->clEnqueueBarrierWithWaitList(queue, 1, &never, event);
}

static cl_int release(cl_command_queue queue, cl_uint count, const cl_mem *images, cl_uint waits, const cl_event *list,
                      cl_event *event) {
    for (cl_uint i = 0; i < count; i++) {
        Shared *it = find(images[i]);
        require(it->acquired--, "an image is released without an acquire");
        size_t origin[3] = {0}, region[3] = {it->width, it->height, 1};
        if (mode("never")) continue;
        next->clEnqueueReadImage(queue, it->image, CL_TRUE, origin, region, 0, 0, it->pixels, 0, NULL, NULL);
        it->pending = 1;
    }
    if (mode("implicit")) deliver();
    return next->clEnqueueMarkerWithWaitList(queue, waits, list, event);
}

static cl_int set_arg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    cl_mem image = size == sizeof(cl_mem) && value ? *(const cl_mem *)value : NULL;
    require(!image || !find(image) || find(image)->acquired, "a kernel is given an image that is not acquired");
    return next->clSetKernelArg(kernel, index, size, value);
}

static cl_int fill_image(cl_command_queue queue, cl_mem image, const void *colour, const size_t origin[3],
                         const size_t region[3], cl_uint waits, const cl_event *list, cl_event *event) {
    require(!find(image) || find(image)->acquired, "an image is cleared while not acquired");
    return next->clEnqueueFillImage(queue, image, colour, origin, region, waits, list, event);
}

static cl_int finish(cl_command_queue queue) {
    cl_int status = next->clFinish(queue);
    return deliver(), status;
}

static cl_int wait_for(cl_uint count, const cl_event *events) {
    cl_int status = next->clWaitForEvents(count, events);
    return deliver(), status;
}

static cl_program with_source(cl_context context, cl_uint count, const char **texts, const size_t *lengths, cl_int *status) {
    if (strstr(texts[0], "CRASH_COMPILER")) signal(SIGSEGV, SIG_DFL), raise(SIGSEGV);
    const char *without_doubles[] = {"#define double no_such_type\n", texts[0]};
    if (mode("apple")) return next->clCreateProgramWithSource(context, 2, without_doubles, NULL, status);
    const char *broken = "#error no double here";
    if (mode("no-double") && strstr(texts[0], "double")) return next->clCreateProgramWithSource(context, 1, &broken, NULL, status);
    return next->clCreateProgramWithSource(context, count, texts, lengths, status);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                    void (*notify)(cl_program, void *), void *data) {
    char all[1000];
    int is_draft = mode("optimiser") && strstr(options, "-cl-opt-disable");
    snprintf(all, sizeof all, "%s%s", options, is_draft ? " -DDRAFT" : "");
    int is_held = mode("optimiser") && !is_draft && strstr(options, "-cl-kernel-arg-info");
    while (is_held && access("hold", F_OK) == 0) usleep(10000);
    if (is_held && access("fail", F_OK) == 0) return CL_BUILD_PROGRAM_FAILURE;
    return next->clBuildProgram(program, count, devices, all, notify, data);
}

static cl_int build_info(cl_program program, cl_device_id device, cl_program_build_info query, size_t size, void *value,
                         size_t *length) {
    if (query != CL_PROGRAM_BUILD_LOG || !mode("amd"))
        return next->clGetProgramBuildInfo(program, device, query, size, value, length);
    static char log[1 << 16];
    cl_int status = next->clGetProgramBuildInfo(program, device, query, sizeof log - 200, log, NULL);
    if (strstr(log, "error")) strcat(log, "\nError: Failed to compile source (from CL or HIP source to LLVM IR).\n");
    if (length) *length = strlen(log) + 1;
    if (value) snprintf(value, size, "%s", log);
    return status;
}

static cl_program with_binary(cl_context context, cl_uint count, const cl_device_id *devices, const size_t *lengths,
                              const unsigned char **binaries, cl_int *statuses, cl_int *status) {
    if (mode("no-binary")) return *status = CL_INVALID_BINARY, NULL;
    return next->clCreateProgramWithBinary(context, count, devices, lengths, binaries, statuses, status);
}

static cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t length, size_t offset,
                          size_t size, cl_uint waits, const cl_event *list, cl_event *event) {
    require(!mode("apple"), "a buffer is filled");
    require(length <= 16 || !mode("radeonsi"), "a fill pattern is longer than 16 bytes");
    return next->clEnqueueFillBuffer(queue, buffer, pattern, length, offset, size, waits, list, event);
}

static cl_event last_launch;

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *items, const size_t *group, cl_uint waits, const cl_event *list, cl_event *event) {
    cl_int status = next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, items, group, waits, list, event);
    if (mode("intel") && last_launch) next->clReleaseEvent(last_launch);
    if (mode("intel")) next->clEnqueueMarkerWithWaitList(queue, 0, NULL, &last_launch);
    return status;
}

static cl_int release_when_idle(cl_command_queue queue, cl_uint count, const cl_mem *images, cl_uint waits,
                                const cl_event *list, cl_event *event) {
    cl_int state = CL_COMPLETE;
    if (last_launch) next->clGetEventInfo(last_launch, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    require(state == CL_COMPLETE, "a release would block until the kernels end");
    return release(queue, count, images, waits, list, event);
}

cl_int clGetLayerInfo(cl_layer_info query, size_t size, void *value, size_t *length) {
    if (query != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    if (value && size >= sizeof(cl_layer_api_version)) *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
    if (length) *length = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const struct _cl_icd_dispatch *target, cl_uint *count,
                   const struct _cl_icd_dispatch **table) {
    next = target;
    ours.clGetDeviceInfo = device_info, ours.clCreateContext = create_context, ours.clReleaseContext = release_context;
    ours.clCreateFromGLTexture = from_texture, ours.clRetainMemObject = retain_mem, ours.clReleaseMemObject = release_mem;
    ours.clEnqueueAcquireGLObjects = acquire, ours.clEnqueueReleaseGLObjects = release_when_idle;
    ours.clBuildProgram = build, ours.clGetProgramBuildInfo = build_info, ours.clCreateProgramWithBinary = with_binary;
    ours.clEnqueueFillBuffer = fill_buffer, ours.clEnqueueNDRangeKernel = launch;
    ours.clGetDeviceIDs = device_ids, ours.clSetKernelArg = set_arg, ours.clEnqueueFillImage = fill_image;
    ours.clFinish = finish, ours.clWaitForEvents = wait_for, ours.clCreateProgramWithSource = with_source;
    ours.clGetPlatformInfo = platform_info, ours.clCreateCommandQueue = create_queue;
    *table = &ours;
    *count = entries < sizeof ours / sizeof(void *) ? entries : sizeof ours / sizeof(void *);
    return CL_SUCCESS;
}
