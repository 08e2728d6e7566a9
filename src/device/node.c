#include "device/node.h"

#include "base/memory.h"
#include "device/runtime_gpu.h"

#include <ctype.h>
#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <hwloc/linux.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

/* The file holds "max PERIOD" or "QUOTA PERIOD". */
static int container_quota(void)
{
    char line[64] = "", *period = NULL;
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "r");
    if (!file)
        return 0;
    long quota = fgets(line, sizeof line, file) ? strtol(line, &period, 10) : 0;
    fclose(file);
    return quota > 0 ? int_max((int)(quota / int_max((int)strtol(period, NULL, 10), 1)), 1) : 0;
}

struct node node_open(void)
{
    struct node node = {.quota = container_quota()};
    /* Its plugins only find devices, which is not asked for here, and are slow to load. */
    setenv("HWLOC_PLUGINS_PATH", "", false);
    TS_REQUIRE(hwloc_topology_init(&node.topology) == 0);
    /* All ranks must see the same node, whatever their own limits. */
    hwloc_topology_set_flags(node.topology,
                             HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED | HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    if (hwloc_topology_load(node.topology) != 0) {
        hwloc_topology_set_synthetic(node.topology, "pu:1"); /* Nothing then gets pinned. */
        TS_REQUIRE(hwloc_topology_load(node.topology) == 0);
    }
    return node;
}

void node_close(struct node *node)
{
    hwloc_topology_destroy(node->topology);
}

struct node_counts node_count(const struct node *node)
{
    return (struct node_counts){hwloc_get_nbobjs_by_type(node->topology, HWLOC_OBJ_PU),
                                hwloc_get_nbobjs_by_type(node->topology, HWLOC_OBJ_CORE),
                                hwloc_get_nbobjs_by_type(node->topology, HWLOC_OBJ_PACKAGE),
                                hwloc_get_nbobjs_by_type(node->topology, HWLOC_OBJ_NUMANODE)};
}

cpu_set_t node_allowed_cores(void)
{
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    /* With places, OpenMP has already narrowed this thread to the first. */
    for (int place = 0; place < omp_get_num_places(); place++) {
        int count = omp_get_place_num_procs(place), *cores = TS_NEW(int, count);
        omp_get_place_proc_ids(place, cores);
        for (int i = 0; i < count; i++)
            CPU_SET(cores[i], &allowed);
        free(cores);
    }
    return allowed;
}

struct gpu_site node_gpu_site(const struct node *node, int gpu)
{
    struct gpu_site site = {.number = gpu};
    ON_GPU(cuda_pci_address(gpu, site.address, sizeof site.address));
    for (char *letter = site.address; *letter; letter++)
        *letter = (char)tolower(*letter);
    char *path = memory_format("/sys/bus/pci/devices/%s/local_cpus", site.address);
    hwloc_bitmap_t near = hwloc_bitmap_alloc();
    if (hwloc_linux_read_path_as_cpumask(path, near) == 0)
        hwloc_cpuset_to_glibc_sched_affinity(node->topology, near, &site.near, sizeof site.near);
    hwloc_bitmap_free(near);
    free(path);
    return site;
}

/* A failure to bind only costs speed, so none is checked. */
void node_take_seat(const struct node *node, struct seat *seat)
{
    omp_set_num_threads(seat->threads);
    if (getenv("OMP_PROC_BIND") || omp_get_num_places() > 0 || CPU_COUNT(&seat->cores) == 0)
        return;
    sched_setaffinity(0, sizeof seat->cores, &seat->cores);
    if (!seat->pinned || seat->gpu >= 0)
        return;
    const cpu_set_t first = seat_slice(node, &seat->cores, 0, seat->threads);
    for (int core = CPU_SETSIZE - 1; core >= 0; core--)
        seat->first_core = CPU_ISSET(core, &first) ? core : seat->first_core;
        /* The first thread keeps all the cores: the threads and programs that it starts inherit them. */
#pragma omp parallel
    if (omp_get_thread_num() > 0) {
        cpu_set_t own = seat_slice(node, &seat->cores, omp_get_thread_num(), seat->threads);
        sched_setaffinity(0, sizeof own, &own);
    }
}

char *node_list_cores(const cpu_set_t *cores)
{
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    hwloc_cpuset_from_glibc_sched_affinity(NULL, set, cores, sizeof *cores);
    char *text = NULL;
    TS_REQUIRE(hwloc_bitmap_list_asprintf(&text, set) >= 0);
    hwloc_bitmap_free(set);
    return text;
}
