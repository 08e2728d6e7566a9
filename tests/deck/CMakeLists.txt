tessera_test(test_request)
