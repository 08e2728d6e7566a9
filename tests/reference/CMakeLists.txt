target_sources(test_support PRIVATE
    applied.c bonded.c born.c ewald.c pairs.c reference.c sites.c ledger.c sample.c sample_molecules.c)

tessera_test(test_reference)
