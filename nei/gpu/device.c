/* Compiled only where nvcc is found. ITR_KERNELS_PATH names what it made of kernels.cu, and
 * ITR_ARCHITECTURES for which GPUs. */
#include "nei/gpu/device.h"

#include "nei/gpu/jobs.h"
#include "nei/gpu/share.h"

#include <cuda.h>
#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

__asm__(".pushsection .rodata\n"
        ".balign 64\n"
        "itr_gpu_kernels: .incbin \"" ITR_KERNELS_PATH "\"\n"
        ".popsection");
extern const char itr_gpu_kernels[] __attribute__((visibility("hidden")));

/* clang-format off */
#define FOR_CALLS(each)                                                                            \
    each(cuInit) each(cuGetErrorString) each(cuDeviceGetCount) each(cuDeviceGet)                   \
    each(cuDeviceGetName) each(cuDeviceGetAttribute) each(cuDevicePrimaryCtxRetain)                \
    each(cuDevicePrimaryCtxRelease) each(cuCtxSetCurrent) each(cuModuleLoadData)                   \
    each(cuModuleGetFunction) each(cuModuleUnload) each(cuMemGetInfo) each(cuMemAlloc)             \
    each(cuMemFree) each(cuMemAllocHost) each(cuMemFreeHost) each(cuStreamCreate)                  \
    each(cuStreamDestroy) each(cuStreamSynchronize) each(cuMemcpyHtoDAsync)                        \
    each(cuMemcpyDtoHAsync) each(cuLaunchKernel) each(cuLaunchHostFunc)                            \
    each(cuDriverGetVersion) each(cuDevicePrimaryCtxSetFlags)
/* clang-format on */

/* cuda.h turns a name into that of its version, such as cuMemAlloc_v2, before it is quoted here. */
#define QUOTED(name) #name
#define DECLARE(name) __typeof__(name) *name;
#define FIND(name) found = found && (device->name = dlsym(library, QUOTED(name)));

#define CALL(name, ...) ITR_TRY(check(device, #name, device->name(__VA_ARGS__), err))

struct itr_device {
    FOR_CALLS(DECLARE)
    char name[256];
    int sharers;
    bool timed;
    CUdevice handle;
    CUcontext context;
    CUmodule module;
    CUfunction kernels[ITR_KERNELS];

    pthread_mutex_t lock; /* of the rest */
    int in_flight;
    double busy_since, busy_s;
};

static itr_status check(const itr_device *device, const char *call, CUresult result, itr_error *err)
{
    if (result == CUDA_SUCCESS)
        return ITR_OK;
    const char *cause = NULL;
    device->cuGetErrorString(result, &cause);
    return itr_fail(err, "%s failed in %s: %s", *device->name ? device->name : "CUDA", call,
                    cause ? cause : "unknown error");
}

/* The library stays loaded, as it has threads of its own. */
static itr_status load_driver(itr_device *device, itr_error *err)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    bool found = library;
    FOR_CALLS(FIND)
    if (!found)
        return itr_fail(err, "NVIDIA's driver cannot be loaded (%s)", dlerror());
    int version;
    CALL(cuDriverGetVersion, &version);
    if (version / 1000 < CUDA_VERSION / 1000)
        return itr_fail(err, "the driver is for CUDA %d, but this program was built with CUDA %d",
                        version / 1000, CUDA_VERSION / 1000);

    /* Streams that share one of the usual 8 hardware queues wait for each other. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", false);
    CALL(cuInit, 0);
    return ITR_OK;
}

static itr_status choose(itr_device *device, int rank, int ranks, itr_error *err)
{
    int count;
    CALL(cuDeviceGetCount, &count);
    if (count == 0)
        return itr_fail(err, "CUDA finds no device");
    count = count < ITR_MAX_DEVICES ? count : ITR_MAX_DEVICES;
    CUdevice handles[ITR_MAX_DEVICES];
    double speed[ITR_MAX_DEVICES];
    for (int d = 0; d < count; d++) {
        int processors, kilohertz;
        CALL(cuDeviceGet, &handles[d], d);
        CALL(cuDeviceGetAttribute, &processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
             handles[d]);
        CALL(cuDeviceGetAttribute, &kilohertz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE, handles[d]);
        speed[d] = (double)processors * kilohertz;
    }
    device->handle = handles[itr_share_device(speed, count, rank, ranks, &device->sharers)];
    CALL(cuDeviceGetName, device->name, sizeof device->name, device->handle);
    return ITR_OK;
}

static itr_status check_age(const itr_device *device, itr_error *err)
{
    int version, major, minor;
    CALL(cuDriverGetVersion, &version);
    CALL(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
         device->handle);
    CALL(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
         device->handle);
    int needed = itr_oldest_driver(CUDA_VERSION, ITR_ARCHITECTURES, 10 * major + minor);
    if (needed == 0)
        return itr_fail(err,
                        "this program has no code for %s; build it with CUDA_ARCHITECTURES=%d%d",
                        device->name, major, minor);
    if (version < needed)
        return itr_fail(
            err,
            "the driver is for CUDA %d.%d, but must be for %d.%d to compile this program "
            "for %s; update it, or build with CUDA_ARCHITECTURES=%d%d",
            version / 1000, version % 1000 / 10, needed / 1000, needed % 1000 / 10, device->name,
            major, minor);
    return ITR_OK;
}

itr_status itr_device_open(itr_placement placement, itr_device **out, itr_error *err)
{
    itr_device *device = *out = calloc(1, sizeof *device);
    if (!device)
        return itr_fail(err, "no memory for a device");
    device->timed = placement.device == ITR_ON_BOTH;
    pthread_mutex_init(&device->lock, NULL);
    ITR_TRY(load_driver(device, err));
    ITR_TRY(choose(device, placement.rank, placement.ranks, err));
    ITR_TRY(check_age(device, err));
    /* Every core has a thread of ours, so one that spins would hold up the driver's own. */
    CALL(cuDevicePrimaryCtxSetFlags, device->handle, CU_CTX_SCHED_BLOCKING_SYNC);
    CALL(cuDevicePrimaryCtxRetain, &device->context, device->handle);
    CALL(cuCtxSetCurrent, device->context);
    CALL(cuModuleLoadData, &device->module, itr_gpu_kernels);
    CALL(cuModuleGetFunction, &device->kernels[ITR_ADVANCE_KERNEL], device->module, "itr_advance");
    CALL(cuModuleGetFunction, &device->kernels[ITR_FINISH_KERNEL], device->module, "itr_finish");
    return ITR_OK;
}

void itr_device_close(itr_device *device)
{
    if (!device)
        return;
    if (device->context) {
        device->cuCtxSetCurrent(device->context);
        if (device->module)
            device->cuModuleUnload(device->module);
        device->cuDevicePrimaryCtxRelease(device->handle);
    }
    pthread_mutex_destroy(&device->lock);
    free(device);
}

const char *itr_device_name(const itr_device *device)
{
    return device->name;
}

itr_status itr_device_room(itr_device *device, size_t *bytes, itr_error *err)
{
    size_t total;
    CALL(cuCtxSetCurrent, device->context);
    CALL(cuMemGetInfo, bytes, &total);
    *bytes /= device->sharers;
    return ITR_OK;
}

itr_status itr_device_allocate(itr_device *device, size_t bytes, uint64_t *address, itr_error *err)
{
    CALL(cuCtxSetCurrent, device->context);
    CUdeviceptr start = 0;
    CUresult result = device->cuMemAlloc(&start, bytes);
    *address = result == CUDA_SUCCESS ? start : 0;
    return result == CUDA_ERROR_OUT_OF_MEMORY ? ITR_OK : check(device, "cuMemAlloc", result, err);
}

void itr_device_free(itr_device *device, uint64_t address)
{
    if (address && device->cuCtxSetCurrent(device->context) == CUDA_SUCCESS)
        device->cuMemFree(address);
}

static void count_in_flight(itr_device *device, int change)
{
    pthread_mutex_lock(&device->lock);
    double now = omp_get_wtime();
    device->busy_s += device->in_flight > 0 ? now - device->busy_since : 0;
    device->busy_since = now;
    device->in_flight += change;
    pthread_mutex_unlock(&device->lock);
}

static void CUDA_CB land(void *device)
{
    count_in_flight(device, -1);
}

double itr_device_busy_s(itr_device *device)
{
    pthread_mutex_lock(&device->lock);
    double seconds = device->busy_s;
    pthread_mutex_unlock(&device->lock);
    return seconds;
}

itr_status itr_queue_open(itr_device *device, size_t bytes, itr_queue *queue, itr_error *err)
{
    CUstream stream;
    void *host;
    CUdeviceptr address;
    CALL(cuCtxSetCurrent, device->context);
    CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    queue->stream = stream;
    CALL(cuMemAllocHost, &host, bytes);
    queue->host = host;
    CALL(cuMemAlloc, &address, bytes);
    queue->device = address;
    return ITR_OK;
}

void itr_queue_close(itr_device *device, itr_queue *queue)
{
    if (!queue->stream)
        return;
    device->cuCtxSetCurrent(device->context);
    device->cuStreamSynchronize(queue->stream);
    device->cuStreamDestroy(queue->stream);
    if (queue->host)
        device->cuMemFreeHost(queue->host);
    itr_device_free(device, queue->device);
}

itr_status itr_queue_upload(itr_device *device, const itr_queue *queue, uint64_t to,
                            const void *from, size_t bytes, itr_error *err)
{
    CALL(cuCtxSetCurrent, device->context);
    CALL(cuMemcpyHtoDAsync, to, from, bytes, queue->stream);
    return ITR_OK;
}

itr_status itr_queue_download(itr_device *device, const itr_queue *queue, uint64_t from,
                              size_t bytes, itr_error *err)
{
    CALL(cuCtxSetCurrent, device->context);
    CALL(cuMemcpyDtoHAsync, queue->host, from, bytes, queue->stream);
    return ITR_OK;
}

itr_status itr_queue_launch(itr_device *device, const itr_queue *queue, itr_device_kernel kernel,
                            uint64_t constants, uint64_t work, int groups, itr_error *err)
{
    unsigned blocks = 1 + (groups - 1) / (ITR_LAUNCH_THREADS / ITR_GROUP_THREADS);
    void *arguments[] = {&constants, &work, &groups};
    CALL(cuCtxSetCurrent, device->context);
    CALL(cuLaunchKernel, device->kernels[kernel], blocks, 1, 1, ITR_LAUNCH_THREADS, 1, 1, 0,
         queue->stream, arguments, NULL);
    if (!device->timed)
        return ITR_OK;
    count_in_flight(device, 1);
    CALL(cuLaunchHostFunc, queue->stream, land, device);
    return ITR_OK;
}

itr_status itr_queue_wait(itr_device *device, const itr_queue *queue, itr_error *err)
{
    CALL(cuCtxSetCurrent, device->context);
    CALL(cuStreamSynchronize, queue->stream);
    return ITR_OK;
}
