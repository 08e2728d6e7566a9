/* Jobs that one background thread performs in order. After a job fails, the later ones are dropped, so a checkpoint
   never vouches for a frame that was not written. */
#pragma once

#include "base/error.h"

struct job {
    bool (*perform)(void *context, void *data, struct error *error);
    void (*release)(void *data); /* Called on `data` whether or not the job was performed. */
    void *data;
    size_t bytes; /* The memory that the job holds. */
};

struct queue;

struct queue *queue_create(void *context);

/* Finishes the jobs first. */
void queue_destroy(struct queue *queue);

/* Waits while too many jobs or bytes are queued. Returns a ticket, counted from 1. */
int64_t queue_submit(struct queue *queue, struct job job);

/* Waits for the jobs up to a ticket, or for none or all. False if any job has failed so far. */
enum { NO_JOBS = 0, ALL_JOBS = -1 };
bool queue_wait(struct queue *queue, int64_t ticket, struct error *error);
