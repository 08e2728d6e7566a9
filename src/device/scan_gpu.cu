#include "device/runtime_gpu.h"

#include "device/launch.cuh"

#include <cub/device/device_scan.cuh>

size_t cuda_scan_bytes(int count)
{
    size_t bytes = 0;
    cuda_check(cub::DeviceScan::ExclusiveSum(NULL, bytes, (const int32_t *)NULL, (int32_t *)NULL, count), "a scan");
    return bytes;
}

void cuda_scan(struct device *device, int32_t *sums, const int32_t *values, int count)
{
    size_t bytes = device->scratch_bytes;
    cuda_check(cub::DeviceScan::ExclusiveSum(device->scratch[device->current], bytes, values, sums, count,
                                             (cudaStream_t)device->stream),
               "a scan");
}
