#include "device/runtime_gpu.h"

#include "device/launch.cuh"

#include <stdio.h>

void cuda_check(cudaError_t status, const char *what)
{
    if (status == cudaErrorMemoryAllocation)
        fatal("out of GPU memory; use more GPUs, a smaller system, or --device cpu");
    if (status != cudaSuccess)
        fatal("CUDA failed in %s: %s", what, cudaGetErrorString(status));
}

#define CHECK(call) cuda_check(call, #call)

static cudaStream_t current(const struct device *device)
{
    return (cudaStream_t)device->stream;
}

int cuda_gpu_count(void)
{
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

void cuda_pci_address(int gpu, char *address, int size)
{
    CHECK(cudaDeviceGetPCIBusId(address, size, gpu));
}

void cuda_read_facts(int gpu, struct gpu_facts *facts)
{
    cudaDeviceProp properties;
    int kilohertz, memory_kilohertz;
    CHECK(cudaGetDeviceProperties(&properties, gpu));
    CHECK(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, gpu));
    CHECK(cudaDeviceGetAttribute(&memory_kilohertz, cudaDevAttrMemoryClockRate, gpu));
    snprintf(facts->name, sizeof facts->name, "%s", properties.name);
    facts->major = properties.major;
    facts->minor = properties.minor;
    facts->multiprocessors = properties.multiProcessorCount;
    facts->megahertz = kilohertz / 1000;
    facts->memory_bytes = properties.totalGlobalMem;
    facts->cache_bytes = properties.l2CacheSize;
    facts->peak_bandwidth = 2 * 1e3 * memory_kilohertz * properties.memoryBusWidth / 8; /* Two transfers a cycle. */
    facts->corrects_errors = properties.ECCEnabled;
}

bool cuda_is_peer(int from, int to)
{
    int can;
    CHECK(cudaDeviceCanAccessPeer(&can, from, to));
    return can;
}

void cuda_yield_when_waiting(void)
{
    CHECK(cudaSetDeviceFlags(cudaDeviceScheduleYield));
}

void cuda_open(struct device *device, int gpu)
{
    CHECK(cudaSetDevice(gpu));
    device->gpu = gpu;
    cudaDeviceProp properties;
    CHECK(cudaGetDeviceProperties(&properties, gpu));
    snprintf(device->name, sizeof device->name, "%s", properties.name);
    device->multiprocessors = properties.multiProcessorCount;
    device->can_overlap = properties.major >= 9;
    int lowest, highest;
    CHECK(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        CHECK(cudaStreamCreateWithPriority((cudaStream_t *)&device->streams[stream], cudaStreamNonBlocking,
                                           stream == STREAM_PAIRS || stream == STREAM_MORE_PAIRS ? lowest
                                           : stream == STREAM_BOUNDARY ? (lowest + highest) / 2
                                                                       : highest));
    device->event = cuda_create_event();
    device->stream = device->streams[STREAM_MAIN];
}

void cuda_attach_thread(struct device *device)
{
    CHECK(cudaSetDevice(device->gpu));
    device->stream = cudaStreamPerThread;
}

void cuda_close(struct device *device)
{
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        CHECK(cudaStreamDestroy((cudaStream_t)device->streams[stream]));
    cuda_destroy_event(device->event);
}

void *cuda_allocate(struct device *device, size_t bytes)
{
    void *block;
    CHECK(cudaMalloc(&block, bytes ? bytes : 1));
    cuda_zero(device, block, bytes);
    cuda_wait(device);
    return block;
}

void cuda_free(void *block)
{
    CHECK(cudaFree(block));
}

void *cuda_allocate_pinned(size_t bytes)
{
    void *block;
    CHECK(cudaMallocHost(&block, bytes ? bytes : 1));
    return block;
}

void cuda_free_pinned(void *block)
{
    CHECK(cudaFreeHost(block));
}

void cuda_copy(struct device *device, void *to, const void *from, size_t bytes)
{
    CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, current(device)));
}

void cuda_zero(struct device *device, void *block, size_t bytes)
{
    CHECK(cudaMemsetAsync(block, 0, bytes, current(device)));
}

void cuda_wait(struct device *device)
{
    CHECK(cudaStreamSynchronize(current(device)));
}

void cuda_order_streams(struct device *device, enum stream waiter, enum stream awaited)
{
    CHECK(cudaEventRecord((cudaEvent_t)device->event, (cudaStream_t)device->streams[awaited]));
    CHECK(cudaStreamWaitEvent((cudaStream_t)device->streams[waiter], (cudaEvent_t)device->event, 0));
}

void *cuda_create_event(void)
{
    cudaEvent_t event;
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return event;
}

void cuda_record_event(struct device *device, void *event)
{
    CHECK(cudaEventRecord((cudaEvent_t)event, current(device)));
}

void cuda_wait_for_event(void *event)
{
    CHECK(cudaEventSynchronize((cudaEvent_t)event));
}

void cuda_destroy_event(void *event)
{
    CHECK(cudaEventDestroy((cudaEvent_t)event));
}

void *cuda_mark_time(struct device *device)
{
    cudaEvent_t mark;
    CHECK(cudaEventCreate(&mark));
    cuda_record_event(device, mark);
    return mark;
}

double cuda_seconds_between(void *earlier, void *later)
{
    float milliseconds;
    cuda_wait_for_event(later);
    CHECK(cudaEventElapsedTime(&milliseconds, (cudaEvent_t)earlier, (cudaEvent_t)later));
    return milliseconds / 1000.0;
}

void cuda_begin_graph(struct device *device)
{
    CHECK(cudaStreamBeginCapture(current(device), cudaStreamCaptureModeThreadLocal));
}

struct graph *cuda_end_graph(struct device *device)
{
    cudaGraph_t recording;
    cudaGraphExec_t runnable;
    CHECK(cudaStreamEndCapture(current(device), &recording));
    CHECK(cudaGraphInstantiateWithFlags(&runnable, recording, cudaGraphInstantiateFlagUseNodePriority));
    CHECK(cudaGraphDestroy(recording));
    return (struct graph *)runnable;
}

void cuda_launch_graph(struct device *device, struct graph *graph)
{
    CHECK(cudaGraphLaunch((cudaGraphExec_t)graph, current(device)));
}

void cuda_destroy_graph(struct graph *graph)
{
    CHECK(cudaGraphExecDestroy((cudaGraphExec_t)graph));
}
