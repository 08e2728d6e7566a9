#include "cli/placement.h"

#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_THREADS = 1024, MOST_GPUS = 64 };

/* A launcher may bind ranks to cores of their own, to a shared socket, or not at all. So the cores that any rank may
   use are shared out, and no rank takes more than it is bound to. */
static int default_threads(struct comm *comm)
{
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    int32_t in_use[CPU_SETSIZE];
    for (int core = 0; core < CPU_SETSIZE; core++)
        in_use[core] = CPU_ISSET(core, &allowed) != 0;
    comm_max_int32(comm, in_use, CPU_SETSIZE);
    int cores = 0;
    for (int core = 0; core < CPU_SETSIZE; core++)
        cores += in_use[core];
    if (getenv("OMP_NUM_THREADS") || comm_size_on_node(comm) == 1)
        return omp_get_max_threads();
    return int_clamp(cores / comm_size_on_node(comm), 1, omp_get_max_threads());
}

static bool choose_kind(const struct invocation *invocation, enum device_kind *kind, struct error *error)
{
    static const char *const names[] = {[DEVICE_AUTO] = "auto", [DEVICE_CPU] = "cpu", [DEVICE_GPU] = "gpu"};
    const char *text = option_text(invocation, "--device");
    for (*kind = DEVICE_AUTO; (int)*kind < TS_COUNT(names); ++*kind)
        if (!text || !strcmp(text, names[*kind]))
            return true;
    return error_set(error, "--device `%s`: give auto, cpu or gpu", text);
}

static bool choose_gpu(const struct invocation *invocation, enum device_kind kind, int *gpu, struct error *error)
{
    const char *text = option_text(invocation, "--gpus");
    *gpu = comm_rank_on_node(invocation->comm);
    if (!text || kind == DEVICE_CPU)
        return true;
    int listed[MOST_GPUS], count = 0, present = device_gpu_count();
    char *end = NULL;
    for (const char *next = text; !end || *end; next = end + 1) {
        long index = strtol(next, &end, 10);
        if (end == next || (*end && *end != ',') || index < 0 || count == MOST_GPUS)
            return error_set(error, "--gpus `%s`: give GPU numbers joined by commas, such as 0,1", text);
        if (present > 0 && index >= present)
            return error_set(error, "--gpus `%s`: this node's GPUs are numbered 0 to %d", text, present - 1);
        listed[count++] = (int)index;
    }
    *gpu = listed[*gpu % count];
    return true;
}

struct device *placement_open_device(const struct invocation *invocation, bool host_only, struct error *error)
{
    long threads = default_threads(invocation->comm);
    enum device_kind kind = DEVICE_AUTO;
    int gpu = 0;
    struct device *device = NULL;
    if (option_integer(invocation, "--threads", 1, MOST_THREADS, &threads, error) &&
        choose_kind(invocation, &kind, error) && choose_gpu(invocation, kind, &gpu, error)) {
        omp_set_num_threads((int)threads);
        device = device_create(host_only ? DEVICE_CPU : kind, gpu, (int)threads, error);
    }
    if (comm_agree(invocation->comm, device != NULL, error))
        return device;
    device_destroy(device);
    return NULL;
}
