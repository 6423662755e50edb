target_sources(isthmus PRIVATE free_index.c free_store.c pool.c)
