#include "run/joining.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

bool joining_open(struct run *run, const struct shares_setup *setup, struct error *error)
{
    return team_call(&run->team, (struct call_scalars){.kind = CALL_OPEN_SHARES}, (struct call_data){.shares = setup},
                     error);
}

void joining_append_frame(struct run *run)
{
    struct frame now = {0};
    team_call(&run->team, (struct call_scalars){.kind = CALL_APPEND_SHARES}, (struct call_data){.frame = &now}, NULL);
    TS_APPEND(run->unjoined, run->unjoined_count, now);
}

bool joining_settle(struct run *run, enum shares_goal goal, struct error *error)
{
    if (!run->team.shares || (run->unjoined_count == 0 && goal != SHARES_ON_DISK))
        return true;
    int unwritten = 0;
    bool ok = team_call(&run->team, (struct call_scalars){.kind = CALL_SETTLE_SHARES, .goal = goal},
                        (struct call_data){.unwritten = &unwritten}, error);
    int complete = run->unjoined_count - unwritten;
    for (int i = 0; i < complete; i++)
        recorder_join_frame(run->recorder, &run->unjoined[i]);
    for (int i = 0; i < unwritten; i++)
        run->unjoined[i] = run->unjoined[complete + i];
    run->unjoined_count = unwritten;
    return ok || recorder_advise(error);
}

bool joining_close(struct run *run, struct error *error)
{
    if (!run->team.shares)
        return true;
    bool ok = joining_settle(run, SHARES_ON_DISK, error);
    free(run->unjoined);
    run->unjoined = NULL;
    run->unjoined_count = 0;
    struct error after_the_first;
    return team_call(&run->team, (struct call_scalars){.kind = CALL_CLOSE_SHARES}, (struct call_data){0},
                     ok ? error : &after_the_first) &&
           ok;
}
