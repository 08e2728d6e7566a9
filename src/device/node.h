/* The machine that this process runs on: what it has, and binding threads to it. */
#pragma once

#include "device/seating.h"

struct node node_open(void);
void node_close(struct node *node);

struct node_counts {
    int cores, physical_cores, sockets, memories;
};
struct node_counts node_count(const struct node *node);

/* The cores that the launcher, or OMP_PLACES, gave this process. Empty if that cannot be told. */
cpu_set_t node_allowed_cores(void);
struct gpu_site node_gpu_site(const struct node *node, int gpu);

/* Sets OpenMP's thread count, and binds this process unless the user has told OpenMP how to. */
void node_take_seat(const struct node *node, struct seat *seat);

/* "0-3,8-11". Release with free(). */
char *node_list_cores(const cpu_set_t *cores);
