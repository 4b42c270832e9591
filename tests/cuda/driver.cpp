/* Stands in for libcuda.so.1, so that the tests run the real program's GPU path without a GPU.
 *
 *     SIMULATED_GPUS=132:800,66:40   each device's multiprocessors, and its megabytes for states
 *     SIMULATED_FAILURE=7            the process's seventh launch faults
 *     SIMULATED_LOG=file             gets a line for each device that is opened
 *     SIMULATED_CAPABILITY=120       the GPUs' compute capability, times 10
 *     SIMULATED_VERSION=11080        the CUDA version that it supports
 *
 * It is as unhelpful as the driver's manual allows: a stream does nothing until it is waited for,
 * new memory holds rubbish, the host cannot touch the device's, and half of the memory that is
 * reported free is gone when it is wanted. */
#include "tests/cuda/threads.h"

#include <cuda.h>
#include <map>
#include <mutex>
#include <sys/mman.h>
#include <vector>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "nei/gpu/kernels.cu"
#undef static

struct CUctx_st {
    int processors;
    size_t state_bytes, free_bytes = SIZE_MAX / 2;
};
struct CUstream_st {
    std::vector<std::function<void()>> work;
};

namespace
{
enum { PAGE = 4096, RUBBISH = 0xFF };

std::mutex lock;
std::vector<CUctx_st> devices;
std::map<CUdeviceptr, size_t> allocations;
thread_local CUcontext current;
int launches;
CUresult fault; /* which all later calls return */

#define ENTER                                                                                      \
    std::lock_guard guard(lock);                                                                   \
    if (!current)                                                                                  \
        return CUDA_ERROR_INVALID_CONTEXT;                                                         \
    if (fault)                                                                                     \
    return fault

size_t whole_pages(size_t bytes)
{
    return (bytes + PAGE - 1) / PAGE * PAGE;
}

void protect(CUdeviceptr start, size_t bytes, int access)
{
    mprotect((void *)(start / PAGE * PAGE), whole_pages(bytes), access);
}

bool is_allocated(CUdeviceptr start, size_t bytes)
{
    auto after = allocations.upper_bound(start);
    return after != allocations.begin() &&
           start + bytes <= std::prev(after)->first + std::prev(after)->second;
}

void run_kernel(unsigned blocks, unsigned threads)
{
    const char *failure = getenv("SIMULATED_FAILURE");
    if (++launches == (failure ? atoi(failure) : 0)) {
        fault = CUDA_ERROR_LAUNCH_FAILED;
        return;
    }
#ifdef __x86_64__
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | 0x8040); /* as nvcc's -ftz */
#endif
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++)
        for (unsigned first = 0; first < threads; first += group::SIZE)
            group::run(first);
#ifdef __x86_64__
    _mm_setcsr(mode);
#endif
}

CUresult copy(CUstream stream, void *to, const void *from, size_t bytes, CUdeviceptr on_device)
{
    ENTER;
    REQUIRE(is_allocated(on_device, bytes));
    stream->work.push_back([=] { memcpy(to, from, bytes); });
    return CUDA_SUCCESS;
}
} // namespace

CUresult cuInit(unsigned)
{
    int processors, length;
    double megabytes;
    const char *text = getenv("SIMULATED_GPUS");
    devices.clear();
    for (; text && sscanf(text, "%d:%lf%n", &processors, &megabytes, &length) == 2;
         text += length + (text[length] == ','))
        devices.push_back({processors, (size_t)(megabytes * (1 << 20))});
    return devices.empty() ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version)
{
    const char *text = getenv("SIMULATED_VERSION");
    *version = text ? atoi(text) : CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
    *text = error == CUDA_ERROR_NO_DEVICE       ? "no CUDA-capable device is detected"
            : error == CUDA_ERROR_LAUNCH_FAILED ? "unspecified launch failure"
            : error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory"
                                                : nullptr;
    return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetCount(int *count)
{
    *count = devices.size();
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int room, CUdevice device)
{
    snprintf(name, room, "Simulated GPU %d", device);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    const char *text = getenv("SIMULATED_CAPABILITY");
    int capability = text ? atoi(text) : 90;
    *value = attribute == CU_DEVICE_ATTRIBUTE_CLOCK_RATE                 ? 1000000
             : attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? capability / 10
             : attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
                 ? capability % 10
                 : devices.at(device).processors;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned)
{
    return (size_t)device < devices.size() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    *context = &devices.at(device);
    if (const char *path = getenv("SIMULATED_LOG")) {
        FILE *log = fopen(path, "a");
        fprintf(log, "%d\n", device);
        fclose(log);
    }
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice)
{
    REQUIRE(allocations.empty());
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    current = context;
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    ENTER;
    REQUIRE(*(const uint32_t *)image == 0xBA55ED50); /* a fatbin */
    *module = (CUmodule)image;
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule)
{
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule, const char *name)
{
    *function = strcmp(name, "itr_advance") == 0  ? (CUfunction)itr_advance
                : strcmp(name, "itr_finish") == 0 ? (CUfunction)itr_finish
                                                  : nullptr;
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuMemGetInfo(size_t *free_bytes, size_t *total)
{
    ENTER;
    current->free_bytes = current->state_bytes;
    *free_bytes = *total = 2 * current->state_bytes;
    return CUDA_SUCCESS;
}

/* The memory ends at a page that cannot be touched, but for CUDA's alignment to 256 bytes. */
CUresult cuMemAlloc(CUdeviceptr *start, size_t bytes)
{
    ENTER;
    REQUIRE(bytes > 0);
    if (bytes > current->free_bytes)
        return CUDA_ERROR_OUT_OF_MEMORY;
    current->free_bytes -= bytes;
    size_t mapped = whole_pages(bytes);
    void *pages = mmap(nullptr, mapped + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *start = ((CUdeviceptr)pages + mapped - bytes) / 256 * 256;
    allocations[*start] = bytes;
    protect(*start, bytes, PROT_READ | PROT_WRITE);
    memset((void *)*start, RUBBISH, bytes);
    protect(*start, bytes, PROT_NONE);
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr start)
{
    std::lock_guard guard(lock);
    size_t bytes = allocations.at(start);
    munmap((void *)(start / PAGE * PAGE), whole_pages(bytes) + PAGE);
    current->free_bytes += bytes;
    allocations.erase(start);
    return fault;
}

CUresult cuMemAllocHost(void **start, size_t bytes)
{
    ENTER;
    *start = memset(malloc(bytes), RUBBISH, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *start)
{
    free(start);
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned)
{
    ENTER;
    *stream = new CUstream_st;
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream)
{
    delete stream;
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    ENTER;
    if (stream->work.empty())
        return CUDA_SUCCESS;
    for (auto [start, bytes] : allocations)
        protect(start, bytes, PROT_READ | PROT_WRITE);
    for (const auto &task : stream->work)
        if (!fault)
            task();
    stream->work.clear();
    for (auto [start, bytes] : allocations)
        protect(start, bytes, PROT_NONE);
    return fault;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream)
{
    return copy(stream, (void *)to, from, bytes, to);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    return copy(stream, to, (void *)from, bytes, from);
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned, unsigned, unsigned threads,
                        unsigned, unsigned, unsigned, CUstream stream, void **arguments, void **)
{
    ENTER;
    REQUIRE(blocks > 0 && threads == ITR_LAUNCH_THREADS);
    auto *constants = *(const itr_gpu_constants **)arguments[0];
    char *work = *(char **)arguments[1];
    int count = *(int *)arguments[2];
    REQUIRE(is_allocated((CUdeviceptr)constants, sizeof *constants));
    stream->work.push_back([=] {
        for (const void *pointer :
             {(const void *)constants->fast.problem, (const void *)constants->problem.ion_table,
              (const void *)constants->fast.layouts,
              (const void *)itr_whole_layout(&constants->layouts),
              (const void *)constants->layout.coefficients, (const void *)constants->layout.slopes})
            REQUIRE(is_allocated((CUdeviceptr)pointer, 1));
        group::kernel = [=] { ((decltype(&itr_finish))function)(constants, work, count); };
        run_kernel(blocks, threads);
    });
    return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data)
{
    ENTER;
    stream->work.push_back([=] { function(data); });
    return CUDA_SUCCESS;
}
