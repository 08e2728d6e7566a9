#include "domdec/halo_sums.h"

/* From the halos to the owners, where it adds up, or from the owners to the halos, where it replaces. */
static void send_words(struct domain *domain, int32_t *values, const int32_t *slots, bool to_owners)
{
    struct channel *channel = to_owners ? domain->to_owners : domain->to_halos;
    struct {
        struct move_words_args args;
        int count;
    } halo = {{WORDS_STORE, domain->from_owners, values, slots + domain->atoms.home_count, NULL},
              domain->halo.received_count},
      owners = {{WORDS_ADD, domain->from_halos, values, slots, domain->sent_atoms}, domain->halo.sent_count},
      from = to_owners ? halo : owners, to = to_owners ? owners : halo;
    from.args.move = WORDS_PACK;
    from.args.words = domain->outgoing;
    TS_LAUNCH(domain->device, move_words, from.count, &from.args);
    channel_send(channel, domain->outgoing, sizeof *values);
    channel_receive(channel);
    TS_LAUNCH(domain->device, move_words, to.count, &to.args);
}

void domain_total_with_halo(struct domain *domain, int32_t *values, const int32_t *slots)
{
    send_words(domain, values, slots, true);
    send_words(domain, values, slots, false);
}
