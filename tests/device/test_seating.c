/* The choice of GPUs and cores, on a made-up node. */
#include "base/memory.h"
#include "device/node.h"
#include "support/testing.h"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <stdio.h>
#include <stdlib.h>

/* Two sockets of four physical cores, numbered as Linux does: core n and core n + 8 are siblings. */
#define MACHINE "package:2 core:4 pu:2(indexes=0,8,1,9,2,10,3,11,4,12,5,13,6,14,7,15)"
#define ALL "0-15"
#define SOCKET_0 "0-3,8-11"
#define SOCKET_1 "4-7,12-15"

enum { MOST_RANKS = 20 };

/* A rank's binding and the GPUs that it sees, and then what it should get. */
struct rank_case {
    const char *allowed, *gpus; /* GPUs a and b are on socket 0, c and d on socket 1, and x is nowhere. */
    int gpu, threads;
    const char *cores;
};

struct node_case {
    int threads, quota;
    bool pinned, crowded;
    struct rank_case ranks[MOST_RANKS];
};

static struct node made_up_node(int quota)
{
    struct node node = {.quota = quota};
    assert_int_equal(hwloc_topology_init(&node.topology), 0);
    assert_int_equal(hwloc_topology_set_synthetic(node.topology, MACHINE), 0);
    assert_int_equal(hwloc_topology_load(node.topology), 0);
    return node;
}

static cpu_set_t cores_of(const char *list)
{
    cpu_set_t cores;
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    assert_int_equal(hwloc_bitmap_list_sscanf(set, list), 0);
    hwloc_cpuset_to_glibc_sched_affinity(NULL, set, &cores, sizeof cores);
    hwloc_bitmap_free(set);
    return cores;
}

static void assert_cores(cpu_set_t found, const char *expected)
{
    char *list = node_list_cores(&found);
    assert_string_equal(list, expected);
    free(list);
}

static void check(struct node_case expected)
{
    struct node node = made_up_node(expected.quota);
    struct seat_request *requests = TS_NEW(struct seat_request, MOST_RANKS);
    int count = 0;
    for (; count < MOST_RANKS && expected.ranks[count].allowed; count++) {
        struct seat_request *request = &requests[count];
        request->allowed = cores_of(expected.ranks[count].allowed);
        request->threads = expected.threads;
        for (const char *name = expected.ranks[count].gpus; *name; name++, request->gpu_count++)
            request->gpus[request->gpu_count] = (struct gpu_site){request->gpu_count,
                                                                  {*name},
                                                                  cores_of(*name == 'x'  ? ""
                                                                           : *name < 'c' ? SOCKET_0
                                                                                         : SOCKET_1)};
    }
    for (int rank = 0; rank < count; rank++) {
        struct seat seat = seat_choose(&node, requests, count, rank);
        assert_int_equal(seat.gpu, expected.ranks[rank].gpu);
        assert_int_equal(seat.threads, expected.ranks[rank].threads);
        assert_cores(seat.cores, expected.ranks[rank].cores);
        assert_int_equal(seat.pinned, expected.pinned);
        assert_int_equal(seat.crowded, expected.crowded);
    }
    free(requests);
    node_close(&node);
}

#define CHECK(...) check((struct node_case){__VA_ARGS__})

static void unbound_ranks_cut_up_the_node(void **state)
{
    CHECK(.pinned = true, .ranks = {{ALL, "", -1, 16, ALL}});
    CHECK(.pinned = true, .ranks = {{ALL, "", -1, 8, SOCKET_0}, {ALL, "", -1, 8, SOCKET_1}});
    CHECK(.pinned = true,
          .ranks = {{ALL, "", -1, 5, "0-2,8-9"}, {ALL, "", -1, 5, "3-4,10-12"}, {ALL, "", -1, 5, "5-7,13-15"}});
}

static void ranks_keep_within_their_binding(void **state)
{
    CHECK(.pinned = true, .ranks = {{"0,8", "", -1, 2, "0,8"}, {"1,9", "", -1, 2, "1,9"}});
    CHECK(.pinned = true, .ranks = {{SOCKET_0, "", -1, 4, "0-1,8-9"},
                                    {SOCKET_1, "", -1, 8, SOCKET_1},
                                    {SOCKET_0, "", -1, 4, "2-3,10-11"}});
    CHECK(.ranks = {{"0-3", "", -1, 2, "0-3"}, {"2-5", "", -1, 2, "2-5"}});
}

static void only_a_job_that_fills_its_cores_is_pinned(void **state)
{
    CHECK(.threads = 3, .ranks = {{ALL, "", -1, 3, ALL}, {ALL, "", -1, 3, ALL}});
    CHECK(.threads = 4, .pinned = true, .ranks = {{ALL, "", -1, 4, SOCKET_0}, {ALL, "", -1, 4, SOCKET_1}});
    CHECK(.quota = 6, .ranks = {{ALL, "", -1, 3, ALL}, {ALL, "", -1, 3, ALL}});
}

static void too_many_threads_are_crowded(void **state)
{
    CHECK(.crowded = true, .ranks = {{"0-1", "", -1, 1, "0-1"}, {"0-1", "", -1, 1, "0-1"}, {"0-1", "", -1, 1, "0-1"}});
    CHECK(.threads = 8, .crowded = true, .ranks = {{"0,8", "", -1, 8, "0,8"}});
    CHECK(.quota = 1, .crowded = true, .ranks = {{ALL, "", -1, 1, ALL}, {ALL, "", -1, 1, ALL}});
}

static void bound_ranks_take_near_gpus(void **state)
{
    CHECK(.pinned = true, .ranks = {{SOCKET_0, "abcd", 0, 4, "0-1,8-9"},
                                    {SOCKET_1, "abcd", 2, 4, "4-5,12-13"},
                                    {SOCKET_0, "abcd", 1, 4, "2-3,10-11"},
                                    {SOCKET_1, "abcd", 3, 4, "6-7,14-15"}});
    CHECK(.pinned = true,
          .ranks = {{"4", "ac", 1, 1, "4"}, {"5", "ac", 1, 1, "5"}, {"0", "ac", 0, 1, "0"}, {"1", "ac", 0, 1, "1"}});
    /* No GPU idles while another is shared. */
    CHECK(.pinned = true, .ranks = {{"0", "ac", 0, 1, "0"}, {"1", "ac", 1, 1, "1"}});
}

static void unbound_ranks_move_to_their_gpus(void **state)
{
    CHECK(.pinned = true, .ranks = {{ALL, "ca", 0, 8, SOCKET_1}, {ALL, "ca", 1, 8, SOCKET_0}});
    /* As under Slurm's --gpus-per-task, where each rank sees one GPU and calls it 0. */
    CHECK(.pinned = true, .ranks = {{ALL, "d", 0, 8, SOCKET_1}, {ALL, "b", 0, 8, SOCKET_0}});
    CHECK(.pinned = true, .ranks = {{ALL, "x", 0, 8, SOCKET_0}, {ALL, "x", 0, 8, SOCKET_1}});
    CHECK(.threads = 16, .pinned = true, .ranks = {{ALL, "c", 0, 16, ALL}});
}

static void threads_get_physical_cores_of_their_own(void **state)
{
    struct node node = made_up_node(0);
    cpu_set_t socket = cores_of(SOCKET_1), unknown = cores_of("14-17");
    assert_cores(seat_slice(&node, &socket, 1, 4), "5,13");
    assert_cores(seat_slice(&node, &socket, 1, 8), "12");
    assert_cores(seat_slice(&node, &unknown, 1, 4), "14-17");
    node_close(&node);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unbound_ranks_cut_up_the_node),
        cmocka_unit_test(ranks_keep_within_their_binding),
        cmocka_unit_test(only_a_job_that_fills_its_cores_is_pinned),
        cmocka_unit_test(too_many_threads_are_crowded),
        cmocka_unit_test(bound_ranks_take_near_gpus),
        cmocka_unit_test(unbound_ranks_move_to_their_gpus),
        cmocka_unit_test(threads_get_physical_cores_of_their_own),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
