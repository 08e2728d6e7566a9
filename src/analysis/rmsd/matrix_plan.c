#include "analysis/rmsd/matrix_plan.h"

#include <math.h>

enum { LARGEST_BLOCK = 1024, LEAST_PANEL_BLOCKS = 4, JOBS_PER_RANK = 4, MOST_FRAMES = 1 << 30 };

/* Of the budget, for each of the reader's and the writer's buffers. */
#define BUFFER_SHARE 0.03

/* The panel, its square, and the nine products of a pair of blocks. With several panels, two passing blocks and their
   strips as well. */
static double bytes_needed(double block, double panel, double frames, double frame_bytes)
{
    double passing = panel < frames ? 2 * block : 0;
    panel = fmin(panel, frames);
    return (panel + passing) * (frame_bytes + panel * sizeof(float)) + 9 * block * block * sizeof(double);
}

bool matrix_plan_create(struct matrix_plan *plan, int64_t frames, double frame_bytes, int ranks, double budget,
                        struct error *error)
{
    if (frames > MOST_FRAMES)
        return error_set(error, "%lld frames are too many for a matrix; use --stride", (long long)frames);
    int count = (int)frames, least_panels = ranks > 1 ? (int)ceil(sqrt(2 * JOBS_PER_RANK * ranks)) : 1;
    int widest = divide_up(count, least_panels);
    double room = (1 - 2 * BUFFER_SHARE) * budget;
    for (int block = int_min(LARGEST_BLOCK, widest); block > 0; block /= 2) {
        int wanted = divide_up(widest, block), blocks = wanted;
        while (blocks > 0 && bytes_needed(block, (double)blocks * block, count, frame_bytes) > room)
            blocks--;
        if (blocks >= (block > 1 ? int_min(wanted, LEAST_PANEL_BLOCKS) : 1)) {
            int panels = divide_up(count, blocks * block);
            int panel = int_min(round_up(divide_up(count, panels), block), count);
            *plan = (struct matrix_plan){count, block, panel, divide_up(count, panel), BUFFER_SHARE * budget};
            return true;
        }
    }
    return error_set(error, "--memory %g is too little; these frames need at least %.2g GB", budget / 1e9,
                     1.1 * bytes_needed(1, 1, count, frame_bytes) * budget / room / 1e9);
}

bool matrix_plan_job(const struct matrix_plan *plan, int64_t number, struct matrix_job *job)
{
    /* In units of half a square, which is what a job on the diagonal takes. */
    double all = (double)plan->panels * plan->panels;
    for (int panel = 0; panel < plan->panels; panel++) {
        double left = plan->panels - panel;
        if (number < plan->panels - panel) {
            double before = all - left * left + (number > 0 ? 2.0 * (double)number - 1 : 0);
            *job = (struct matrix_job){panel, panel + (int)number, before / all, (number > 0 ? 2 : 1) / all};
            return true;
        }
        number -= plan->panels - panel;
    }
    return false;
}

int matrix_plan_frames_in(const struct matrix_plan *plan, int panel)
{
    return int_min(plan->panel_size, plan->frames - panel * plan->panel_size);
}
