target_sources(isthmus_geometry PRIVATE dealer.c portion.c shared_query.c)
