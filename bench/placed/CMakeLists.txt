ist_add_races(placed operations.c placement.c)
