/* The closing lines of the log: where the time went, and what the ranks sent. */
#include "engine/parts.h"

static const char *const phase_names[PHASE_NONE] = {[PHASE_SEARCH] = "Search, migration",
                                                    [PHASE_PAIRS] = "Pairs",
                                                    [PHASE_AID] = "Pairs for others",
                                                    [PHASE_BONDED] = "Bonded, applied",
                                                    [PHASE_MESH] = "Mesh",
                                                    [PHASE_HALO] = "Halo",
                                                    [PHASE_UPDATE] = "Update",
                                                    [PHASE_WAITING] = "Waiting for ranks"};

/* For a step: microseconds, bytes and messages. The last row is the sum of the others. */
enum { TIME, BYTES, MESSAGES, COLUMNS, BUSY = PHASE_NONE, ROWS };

struct account {
    double mean[ROWS][COLUMNS];
    float most_time[ROWS];
};

static struct account account_of_all(const struct engine *engine)
{
    const struct meter_totals *totals = &engine->meter.totals;
    struct account account = {0};
    for (enum phase phase = 0; phase < PHASE_NONE; phase++) {
        const double own[COLUMNS] = {1e6 * totals->seconds[phase] / fmax(totals->timed_steps, 1),
                                     totals->bytes[phase] / totals->steps, totals->messages[phase] / totals->steps};
        for (int column = 0; column < COLUMNS; column++) {
            account.mean[phase][column] = own[column] / comm_size(engine->comm);
            account.mean[BUSY][column] += phase == PHASE_WAITING ? 0 : account.mean[phase][column];
        }
    }
    for (int row = 0; row < ROWS; row++)
        account.most_time[row] = (float)(account.mean[row][TIME] * comm_size(engine->comm));
    comm_sum_double(engine->comm, account.mean[0], ROWS * COLUMNS);
    comm_max_float(engine->comm, account.most_time, ROWS);
    return account;
}

static void print_row(FILE *log, const char *name, const struct account *account, int row, bool alone)
{
    const double *mean = account->mean[row];
    fprintf(log, "Info:   %-18s %10.1f %6.1f%%", name, mean[TIME],
            100 * mean[TIME] / fmax(account->mean[BUSY][TIME] + account->mean[PHASE_WAITING][TIME], 1e-9));
    if (!alone)
        fprintf(log, " %10.1f %12.0f %9.1f", account->most_time[row], mean[BYTES], mean[MESSAGES]);
    fputc('\n', log);
}

static void print_paths(const struct engine *engine, FILE *log)
{
    const bool gpu = engine->device->is_gpu;
    fprintf(log, "Info: The first rank reaches %d neighbours through %s; messages without that path go through %s\n",
            domain_peer_count(engine->domain), gpu ? "CUDA IPC" : "shared memory",
            !gpu                               ? "MPI"
            : comm_is_cuda_aware(engine->comm) ? "CUDA-aware MPI"
                                               : "MPI and pinned host memory");
}

void engine_account(struct engine *engine, FILE *log)
{
    if (engine_is_root(engine))
        fprintf(log, "Info: The engine holds %.1f MB of %s memory on the first rank; its pair lists grew %lld time%s\n",
                (double)engine->device_bytes / 1e6, engine->device->is_gpu ? "GPU" : "host",
                (long long)engine->list_growths, engine->list_growths == 1 ? "" : "s");
    meter_read_samples(&engine->meter);
    if (engine->meter.totals.timed_steps == 0)
        return;
    const struct account account = account_of_all(engine);
    const bool alone = comm_size(engine->comm) == 1;
    if (!engine_is_root(engine))
        return;
    fprintf(log, "Info: A step, as a mean over %.0f%s%s\n", engine->meter.totals.timed_steps,
            alone ? "" : " and over the ranks",
            engine->device->is_gpu ? "; these were run without graphs, and phases overlap" : "");
    fprintf(log, "Info:   %-18s %10s %7s%s\n", "Phase", "us", "share",
            alone ? "" : "    slowest   bytes sent  messages");
    for (enum phase phase = 0; phase < PHASE_WAITING; phase++)
        if (account.mean[phase][TIME] > 0 && !(alone && phase == PHASE_HALO))
            print_row(log, phase_names[phase], &account, phase, alone);
    if (alone)
        return;
    print_row(log, "All work", &account, BUSY, alone);
    print_row(log, phase_names[PHASE_WAITING], &account, PHASE_WAITING, alone);
    print_paths(engine, log);
    fprintf(log, "Info: Imbalance: the busiest rank took %.1f%% more time than the mean",
            100 * (account.most_time[BUSY] / account.mean[BUSY][TIME] - 1));
    const struct balance_record *balance = &engine->balance;
    if (balance->reviews > 0)
        fprintf(log, ", and had %.1f%% more counted work; the cuts moved at %lld of %lld searches",
                100 * balance->imbalance_sum / (double)balance->reviews, (long long)balance->moves,
                (long long)balance->reviews);
    fputc('\n', log);
}
