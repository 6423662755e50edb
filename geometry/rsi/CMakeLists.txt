target_sources(isthmus_geometry PRIVATE raw_input.c raw_results.c run.c)
