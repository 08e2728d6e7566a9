#include "base/queue.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_JOBS = 256, MAX_BYTES = 256 << 20 };

struct queue {
    void *context;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t job_added, job_done;
    struct job jobs[MAX_JOBS];
    int64_t submitted, done;
    size_t bytes;
    bool closing, failed;
    struct error error; /* The thread's own until `failed` is set. */
};

static void *work(void *argument)
{
    struct queue *queue = argument;
    pthread_mutex_lock(&queue->mutex);
    for (;;) {
        while (queue->done == queue->submitted && !queue->closing)
            pthread_cond_wait(&queue->job_added, &queue->mutex);
        if (queue->done == queue->submitted)
            break;
        struct job job = queue->jobs[queue->done % MAX_JOBS];
        bool failed = queue->failed;
        pthread_mutex_unlock(&queue->mutex);
        failed = failed || !job.perform(queue->context, job.data, &queue->error);
        job.release(job.data);
        pthread_mutex_lock(&queue->mutex);
        queue->failed = failed;
        queue->bytes -= job.bytes;
        queue->done++;
        pthread_cond_signal(&queue->job_done);
    }
    pthread_mutex_unlock(&queue->mutex);
    return NULL;
}

struct queue *queue_create(void *context)
{
    struct queue *queue = TS_NEW(struct queue, 1);
    queue->context = context;
    pthread_mutex_init(&queue->mutex, NULL);
    pthread_cond_init(&queue->job_added, NULL);
    pthread_cond_init(&queue->job_done, NULL);
    int code = pthread_create(&queue->thread, NULL, work, queue);
    if (code != 0)
        fatal("cannot start a thread: %s; check the limit on processes with ulimit -u", strerror(code));
    return queue;
}

void queue_destroy(struct queue *queue)
{
    pthread_mutex_lock(&queue->mutex);
    queue->closing = true;
    pthread_cond_signal(&queue->job_added);
    pthread_mutex_unlock(&queue->mutex);
    pthread_join(queue->thread, NULL);
    pthread_cond_destroy(&queue->job_added);
    pthread_cond_destroy(&queue->job_done);
    pthread_mutex_destroy(&queue->mutex);
    free(queue);
}

int64_t queue_submit(struct queue *queue, struct job job)
{
    pthread_mutex_lock(&queue->mutex);
    while (queue->submitted - queue->done == MAX_JOBS || queue->bytes > MAX_BYTES)
        pthread_cond_wait(&queue->job_done, &queue->mutex);
    queue->jobs[queue->submitted % MAX_JOBS] = job;
    queue->bytes += job.bytes;
    int64_t ticket = ++queue->submitted;
    pthread_mutex_unlock(&queue->mutex);
    pthread_cond_signal(&queue->job_added);
    return ticket;
}

bool queue_wait(struct queue *queue, int64_t ticket, struct error *error)
{
    pthread_mutex_lock(&queue->mutex);
    while (queue->done < (ticket == ALL_JOBS ? queue->submitted : ticket))
        pthread_cond_wait(&queue->job_done, &queue->mutex);
    bool failed = queue->failed;
    pthread_mutex_unlock(&queue->mutex);
    if (failed)
        *error = queue->error;
    return !failed;
}
