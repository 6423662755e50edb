ist_add_races(placed)
