/* Shares a node's GPUs and cores among its ranks. A "core" is what the operating system schedules, so a hardware
   thread counts as one. */
#pragma once

#include "base/compiler.h"

#include <sched.h>

enum { MOST_GPUS = 64, PCI_ADDRESS_SIZE = 16 };

struct gpu_site {
    int number;                     /* As this rank's CUDA counts. A launcher may show each rank other GPUs. */
    char address[PCI_ADDRESS_SIZE]; /* The same for all ranks of a node. */
    cpu_set_t near;                 /* Empty if unknown. */
};

/* Plain data, which ranks send each other. */
struct seat_request {
    cpu_set_t allowed; /* What the launcher has bound the rank to. */
    int threads;       /* 0 for the default. */
    int gpu_count;
    struct gpu_site gpus[MOST_GPUS];
};

struct seat {
    int gpu; /* Its number, or -1. */
    int threads;
    cpu_set_t cores;
    bool pinned;    /* Each thread is to have its own slice of the cores. */
    int first_core; /* Of the first thread's slice, once node_take_seat has pinned the others; else -1. */
    bool crowded;   /* Threads outnumber the cores, so none should spin. */
};

struct hwloc_topology;

struct node {
    struct hwloc_topology *topology;
    int quota; /* The cores' worth of time that a container allows; 0 for no limit. */
};

/* These two depend on their arguments alone. */
struct seat seat_choose(const struct node *node, const struct seat_request *requests, int count, int rank);

/* One of `count` runs of neighbouring cores. There must be at least as many cores. */
cpu_set_t seat_slice(const struct node *node, const cpu_set_t *cores, int index, int count);
