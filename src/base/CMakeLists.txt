target_sources(isthmus PRIVATE checked.c process.c scalar.c status.c threads.c)
target_sources(isthmus PRIVATE number_parse.c number_print.c powers_of_ten.c)
