tessera_test(test_seating)
