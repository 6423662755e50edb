target_sources(isthmus PRIVATE checked.c scalar.c status.c threads.c)
