target_sources(isthmus PRIVATE
    arena.c bins.c buddy.c bump.c cache.c chunks.c contiguous.c dependencies.c pending.c pieces.c)
