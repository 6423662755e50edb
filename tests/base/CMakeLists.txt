ist_add_test(number test_number.c)
ist_add_test(status test_status.c)
ist_add_test(threads test_threads.c THREADED)
