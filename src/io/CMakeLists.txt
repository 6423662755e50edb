target_sources(isthmus PRIVATE descriptor.c input.c utf16.c)
