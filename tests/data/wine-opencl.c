// An OpenCL.dll that passes every call on to the system's, and misbehaves on the Windows side as a driver there would.
// A fault inside PoCL would be on Wine's Unix side, where it looks like a clean exit.
//
// Launching a kernel called `crash` is an access violation, and one called `quit` aborts. One called `speak` prints
// through the C runtime. Unloading takes a minute once a kernel called `hang` has been launched.
// FUNCTIONS is defined as FORWARD(name) for each function other than clEnqueueNDRangeKernel.
#include <stdio.h>
#include <windows.h>

#define FORWARD(name) void *real_##name;
FUNCTIONS
#undef FORWARD

#define FORWARD(name) \
    __asm__(".text\n.globl " #name "\n" #name ": jmp *real_" #name "(%rip)\n" \
            ".section .drectve\n.ascii \" -export:" #name "\"\n.text");
FUNCTIONS
#undef FORWARD

typedef int Launch(void *, void *, unsigned, void *, void *, void *, unsigned, void *, void *);
typedef int Query(void *, unsigned, size_t, void *, size_t *);
enum { KERNEL_NAME = 0x1190 };
static Launch *real_launch;
static BOOL is_stuck;

__declspec(dllexport) int clEnqueueNDRangeKernel(void *queue, void *kernel, unsigned dimensions, void *offset,
                                                 void *items, void *group, unsigned waits, void *list, void *event) {
    char name[200] = "";
    ((Query *)real_clGetKernelInfo)(kernel, KERNEL_NAME, sizeof name, name, NULL);
    if (!strcmp(name, "crash")) RaiseException(EXCEPTION_ACCESS_VIOLATION, EXCEPTION_NONCONTINUABLE, 0, NULL);
    if (!strcmp(name, "quit")) abort();
    if (!strcmp(name, "speak")) puts("said by the driver");
    if (!strcmp(name, "hang")) is_stuck = TRUE;
    return real_launch(queue, kernel, dimensions, offset, items, group, waits, list, event);
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *unused) {
    if (reason == DLL_PROCESS_DETACH && is_stuck) Sleep(60000);
    if (reason != DLL_PROCESS_ATTACH) return TRUE;
    HMODULE system = LoadLibraryA("C:\\windows\\system32\\opencl.dll");
    real_launch = (Launch *)(void *)GetProcAddress(system, "clEnqueueNDRangeKernel");
#define FORWARD(name) real_##name = (void *)GetProcAddress(system, #name);
    FUNCTIONS
    return system != NULL && system != self;
}
