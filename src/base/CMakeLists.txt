target_sources(isthmus PRIVATE checked.c hash_index.c large.c names.c process.c progress.c scalar.c status.c threads.c)
target_sources(isthmus PRIVATE file_calls.c number_parse.c number_print.c powers_of_ten.c sha256.c team.c text.c)
