/* device/kernel.h, whose TS_KERNEL hands _Pragma two string literals where a C compiler takes only one. */
#pragma once

#include "device/kernel.h"

#ifndef __CUDACC__
#undef TS_KERNEL
// clang-format off
#define TS_KERNEL(name) \
    void name##_cpu(struct device *device, int count, const struct name##_args *args) \
    { \
        const struct name##_args copy = *args; \
        _Pragma("omp parallel for schedule(static, 128) num_threads(device->threads) firstprivate(copy) if (count > 256)") \
        for (int item = 0; item < count; item++) \
            name##_item(&copy, item); \
    }
// clang-format on
#endif
