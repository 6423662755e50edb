target_sources(isthmus PRIVATE
    create.c heap.c index.c lane.c live_table.c miss.c pool.c search.c spin_lock.c supply_grow.c supply_shrink.c)
