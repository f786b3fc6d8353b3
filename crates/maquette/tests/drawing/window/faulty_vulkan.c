// A libvulkan.so.1 that passes every call on to the real one, until a file called "lose" appears in the working directory.
// The device then reports VK_ERROR_DEVICE_LOST, as after a driver's reset, until another is created.
// REAL_LOADER is the path of the real library.

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

enum { DEVICE_LOST = -4 };

// None of the wrapped functions has more than six arguments, and each of those is passed as an integer.
#define PARAMETERS void *a, void *b, void *c, void *d, void *e, void *f
typedef int (*Function)(PARAMETERS);
typedef void *(*LookUp)(void *owner, const char *name);

static int is_lost;
static LookUp real_device_look_up;
static void *real_device;

// A lost device runs nothing more, so its caller is free to destroy whatever the last submission uses.
static int lost(void) {
    ((int (*)(void *))real_device_look_up(real_device, "vkDeviceWaitIdle"))(real_device);
    return DEVICE_LOST;
}

// The real call is made in any case, so that the real device stays in a state in which it can be destroyed.
#define WRAP(name, before) \
    static Function real_##name; \
    static int faulty_##name(PARAMETERS) { \
        before; \
        int result = real_##name(a, b, c, d, e, f); \
        return is_lost ? lost() : result; \
    }
#define ALL(EACH) \
    EACH(vkCreateDevice, is_lost = 0) \
    EACH(vkQueueSubmit, is_lost |= unlink("lose") == 0) \
    EACH(vkQueuePresentKHR, ) \
    EACH(vkWaitSemaphores, ) \
    EACH(vkGetSemaphoreCounterValue, ) \
    EACH(vkDeviceWaitIdle, )
ALL(WRAP)

static void *device_look_up(void *device, const char *name);

static void *replaced(const char *name, void *real) {
    if (real && strcmp(name, "vkGetDeviceProcAddr") == 0) return real_device_look_up = real, device_look_up;
#define REPLACE(wanted, before) \
    if (real && strcmp(name, #wanted) == 0) return real_##wanted = real, faulty_##wanted;
    ALL(REPLACE)
    return real;
}

static void *device_look_up(void *device, const char *name) {
    real_device = device;
    return replaced(name, real_device_look_up(device, name));
}

void *vkGetInstanceProcAddr(void *instance, const char *name) {
    LookUp real = dlsym(dlopen(REAL_LOADER, RTLD_NOW), "vkGetInstanceProcAddr");
    return replaced(name, real(instance, name));
}
