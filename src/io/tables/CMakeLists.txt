target_sources(isthmus PRIVATE choice.c held.c ids.c names.c npy.c ply.c spool.c vtp.c)
