/* A subcommand. Each is one file that defines a `struct command`, listed in main.c. */
#pragma once

#include "base/option.h"
#include "comm/comm.h"
#include "device/device.h"
#include "device/seating.h"

/* A parsed command line. --device, --gpus, --threads and --help are common to all commands and handled by main. */
struct invocation {
    struct comm *comm;
    struct device *device;
    struct seat seat;
    char **operands;
    int operand_count;
    struct options options;
};

struct command {
    /* `usage` is what follows "tessera NAME"; `example` is a whole command line. */
    const char *name, *usage, *summary, *example;
    const struct option_form *options; /* Ends with an entry without a name. */
    /* Runs on all ranks and returns the exit status. With status 1, main prints the error once. */
    int (*run)(const struct invocation *invocation, struct error *error);
    bool host_only; /* It has no GPU code, so it gets the CPU and does not wait for a GPU to start. */
};

bool option_duration(const struct options *options, const char *name, double *seconds, struct error *error);
bool option_device(const struct options *options, enum device_kind *kind, struct error *error);

/* The ranks of a node take the GPUs of --gpus in turn. `present` counts the node's GPUs. */
bool option_gpu(const struct options *options, int present, int rank_on_node, int *gpu, struct error *error);

/* --first, --last and --stride, or --frame. Without them, all frames. */
struct frame_range;
bool option_frame_range(const struct options *options, struct frame_range *range, struct error *error);
