target_sources(isthmus_geometry PRIVATE
    builder.c join.c list.c load.c obj.c off.c ply.c ply_header.c polygon.c stl.c words.c)
