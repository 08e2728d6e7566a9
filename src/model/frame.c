#include "model/frame.h"

#include <stdlib.h>

void frame_clear(struct frame *frame)
{
    free(frame->positions);
    free(frame->velocities);
    free(frame->forces);
    *frame = (struct frame){0};
}
