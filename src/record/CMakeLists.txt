target_sources(isthmus PRIVATE compare.c intern.c validate.c value.c)
target_sources(isthmus PRIVATE build.c convert.c moves.c)
