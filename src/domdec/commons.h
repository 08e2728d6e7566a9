/* Arrays of a CPU rank that some other ranks of its node can reach, so that they can do part of its work. On a GPU,
   with several threads, or alone on a node, this is plain device memory and a rank has no mates. */
#pragma once

#include "comm/comm.h"
#include "device/device.h"

struct commons;

struct commons *commons_create(struct comm *comm, struct device *device);
void commons_destroy(struct commons *commons);
bool commons_are_shared(const struct commons *commons);

/* Zeroed. */
void *commons_allocate(struct commons *commons, size_t count, size_t size);
#define TS_COMMONS_NEW(commons, type, count) ((type *)commons_allocate(commons, count, sizeof(type)))
void commons_free(struct commons *commons, void *address);

/* Collective, after any rank has allocated. `entrance` is the array from which mates find the others. */
void commons_publish(struct commons *commons, void *entrance);

/* A mate's pages count towards this process's memory once it has touched them, and a scheduler may end a job for that.
   This lets go of those of large arrays; they come back when they are next used. */
void commons_release_pages(const struct commons *commons);

int commons_mate_count(const struct commons *commons);

/* NULL if the mate cannot be reached. */
void *commons_entrance(const struct commons *commons, int mate);

/* Where this process sees the array that the mate has at that address. */
void *commons_view(const struct commons *commons, int mate, const void *address);
