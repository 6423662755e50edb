ist_add_test(status test_status.c)
ist_add_test(threads test_threads.c THREADED)
