tessera_test(test_seating)
tessera_test(test_fft SIMD)
tessera_test(test_crew)
