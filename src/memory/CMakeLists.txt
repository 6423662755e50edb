target_sources(isthmus PRIVATE
    allocate.c checker.c default.c forms.c hold.c lock.c misuse.c pointer_map.c resource.c
    spec_parse.c spec_print.c upstream.c)
target_sources(isthmus PRIVATE upstream_blocks.c upstream_driver_pool.c)
target_sources(isthmus PRIVATE hold_books.c hold_due.c hold_graph.c)

add_subdirectory(pool)
add_subdirectory(caches)
add_subdirectory(adaptors)
add_subdirectory(instruments)
target_sources(isthmus PRIVATE checker_heaps.c checker_shadow.c)
