/* What a thread does between two looks at a flag that another thread or rank will set. */
#pragma once

#include <sched.h>
#include <stdbool.h>

/* Pausing serves the core's other hardware thread, and yielding serves a thread that has no core of its own. */
static inline void idle_briefly(bool yield)
{
    for (int pause = 0; pause < (yield ? 32 : 1); pause++) {
#if defined(__x86_64__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("yield");
#endif
    }
    if (yield)
        sched_yield();
}
