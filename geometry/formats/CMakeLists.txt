target_sources(isthmus_geometry PRIVATE
    builder.c join.c list.c load.c polygon.c words.c
    dxf.c dxf_blocks.c dxf_entity.c dxf_groups.c dxf_transform.c obj.c off.c ply.c ply_header.c stl.c tsurf.c)

# A fuzzer that fills gigabytes within the limit finds nothing else.
if(IST_SANITIZE MATCHES fuzzer-no-link)
    set_property(SOURCE dxf_blocks.c TARGET_DIRECTORY isthmus_geometry
        PROPERTY COMPILE_DEFINITIONS ISTI_DXF_MAX_PLACED=20000)
endif()
