ist_add_races(placed placement.c)
