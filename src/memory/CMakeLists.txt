target_sources(isthmus PRIVATE
    default.c free_index.c free_store.c lock.c misuse.c pointer_map.c pool.c resource.c spec.c upstream.c)
