target_sources(isthmus PRIVATE held.c npy.c ply.c spool.c vtp.c)
