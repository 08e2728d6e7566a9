#include "domdec/halo_sums.h"

#include "domdec/exchange.h"

/* From the halos to the owners, where it adds up, or from the owners to the halos, where it replaces. */
static void send_words(struct domain *domain, int32_t *values, const int32_t *slots, bool to_owners)
{
    int ranks = comm_size(domain->comm);
    struct {
        struct move_words_args args;
        int count;
    } halo = {{WORDS_STORE, domain->incoming, values, slots + domain->atoms.home_count, NULL},
              domain->halo.first_received[ranks]},
      owners = {{WORDS_ADD, domain->incoming, values, slots, domain->sent_atoms}, domain->halo.first_sent[ranks]},
      from = to_owners ? halo : owners, to = to_owners ? owners : halo;
    from.args.move = WORDS_PACK;
    from.args.words = domain->outgoing;
    TS_LAUNCH(domain->device, move_words, from.count, &from.args);
    exchange_items(domain, domain->halo, to_owners, domain->incoming, sizeof *values);
    TS_LAUNCH(domain->device, move_words, to.count, &to.args);
}

void domain_total_with_halo(struct domain *domain, int32_t *values, const int32_t *slots)
{
    send_words(domain, values, slots, true);
    send_words(domain, values, slots, false);
}
