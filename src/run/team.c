#include "run/team.h"

#include "run/signals.h"
#include "run/timing.h"

static bool after_steps(struct team *team, bool ok)
{
    team->signal = signals_caught();
    comm_max_int32(team->comm, &team->signal, 1);
    return ok;
}

static bool perform_for_output(struct team *team, const struct call_scalars *call, const struct call_data *data,
                               struct error *error)
{
    struct shares *shares = team->shares;
    switch (call->kind) {
    case CALL_PEAK_MEMORY:
        TS_REQUIRE(data->megabytes);
        *data->megabytes = comm_rank(team->comm) == ROOT ? 0 : (int)ceil(timing_peak_megabytes());
        comm_max_int32(team->comm, data->megabytes, 1);
        return true;
    case CALL_OPEN_SHARES:
        team->shares = shares_open(team->comm, data->shares, error);
        return team->shares != NULL;
    case CALL_APPEND_SHARES:
        shares_append(shares, team->engine);
        return engine_read_frame(team->engine, 0, data->frame, error);
    case CALL_SETTLE_SHARES:
        return shares_settle(shares, call->goal, data->unwritten, error);
    default:
        TS_REQUIRE(call->kind == CALL_CLOSE_SHARES);
        team->shares = NULL;
        return shares_close(shares, error);
    }
}

static bool perform(struct team *team, const struct call_scalars *call, const struct call_data *data,
                    struct error *error)
{
    struct engine *engine = team->engine;
    switch (call->kind) {
    case CALL_CREATE:
        team->engine = engine_create(team->comm, team->device, data->system, data->physics, data->source, error);
        return team->engine != NULL;
    case CALL_CONFIGURE:
        return engine_configure(engine, data->physics, error);
    case CALL_CHANGE_SYSTEM:
        return engine_change_system(engine, data->system, error);
    case CALL_SET_STEP:
        engine_set_step(engine, call->step);
        break;
    case CALL_SET_FRAME:
        return engine_set_frame(engine, data->source, error);
    case CALL_SET_STRAIN_RATE:
        engine_set_strain_rate(engine, call->rate);
        break;
    case CALL_DRAW_VELOCITIES:
        return engine_draw_velocities(engine, call->number, error);
    case CALL_SCALE_VELOCITIES:
        return engine_scale_velocities(engine, call->number, error);
    case CALL_ADVANCE:
        return after_steps(team, engine_advance(engine, call->step, error));
    case CALL_MINIMIZE:
        return after_steps(team, engine_minimize(engine, error));
    case CALL_MEASURE:
        return engine_measure(engine, data->observables, error);
    case CALL_READ_FRAME:
        return engine_read_frame(engine, call->arrays, data->frame, error);
    case CALL_DEVICE_POSITIONS:
        TS_REQUIRE(data->device_positions);
        *data->device_positions = engine_device_positions(engine, data->needed);
        break;
    case CALL_SAVE:
        engine_save(engine, data->saved_bytes, data->saved_size);
        break;
    case CALL_RESTORE:
        return engine_restore(engine, data->bytes, call->size, error);
    case CALL_ACCOUNT:
        engine_account(engine, stdout);
        break;
    case CALL_DESTROY:
        engine_destroy(engine);
        team->engine = NULL;
        break;
    default:
        return perform_for_output(team, call, data, error);
    }
    return true;
}

bool team_call(struct team *team, struct call_scalars scalars, struct call_data data, struct error *error)
{
    comm_broadcast(team->comm, &scalars, sizeof scalars);
    return perform(team, &scalars, &data, error);
}

void team_serve(struct team *team)
{
    const struct system system = {0};
    const struct physics physics = {0};
    const struct frame source = {0};
    struct frame frame = {0};
    struct observables observables;
    const struct dvec3 *positions = NULL;
    void *bytes = NULL;
    size_t size = 0;
    int number = 0;
    const struct call_data unused = {.system = &system,
                                     .physics = &physics,
                                     .source = &source,
                                     .frame = &frame,
                                     .observables = &observables,
                                     .device_positions = &positions,
                                     .saved_bytes = &bytes,
                                     .saved_size = &size,
                                     .unwritten = &number,
                                     .megabytes = &number};
    struct call_scalars call = {0};
    struct error same_as_the_roots;
    do {
        comm_broadcast(team->comm, &call, sizeof call);
        perform(team, &call, &unused, &same_as_the_roots);
    } while (call.kind != CALL_DESTROY);
}

bool team_read_frame(struct team *team, int arrays, struct frame *frame, struct error *error)
{
    return team_call(team, (struct call_scalars){.kind = CALL_READ_FRAME, .arrays = arrays},
                     (struct call_data){.frame = frame}, error);
}

bool team_measure(struct team *team, struct observables *observables, struct error *error)
{
    return team_call(team, (struct call_scalars){.kind = CALL_MEASURE}, (struct call_data){.observables = observables},
                     error);
}

bool team_restore(struct team *team, const void *bytes, size_t size, struct error *error)
{
    return team_call(team, (struct call_scalars){.kind = CALL_RESTORE, .size = size},
                     (struct call_data){.bytes = bytes}, error);
}

void team_save(struct team *team, void **bytes, size_t *size)
{
    team_call(team, (struct call_scalars){.kind = CALL_SAVE},
              (struct call_data){.saved_bytes = bytes, .saved_size = size}, NULL);
}

void team_set_step(struct team *team, int64_t step)
{
    team_call(team, (struct call_scalars){.kind = CALL_SET_STEP, .step = step}, (struct call_data){0}, NULL);
}

void team_set_strain_rate(struct team *team, struct dvec3 rate)
{
    team_call(team, (struct call_scalars){.kind = CALL_SET_STRAIN_RATE, .rate = rate}, (struct call_data){0}, NULL);
}

int team_signal(const struct team *team)
{
    return team->signal ? team->signal : signals_caught();
}
