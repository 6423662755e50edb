target_sources(isthmus PRIVATE
    books.c callbacks.c fallback.c forward.c limit.c names.c retry.c route.c terminal.c)
