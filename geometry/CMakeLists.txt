add_library(isthmus_geometry mesh.c)
add_library(isthmus::geometry ALIAS isthmus_geometry)
target_link_libraries(isthmus_geometry PUBLIC isthmus)
target_include_directories(isthmus_geometry PRIVATE .)
ist_own_target(isthmus_geometry)

add_subdirectory(formats)
