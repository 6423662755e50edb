/* Building params, which prelude/params.h declares, and placing them where kernels read them.
 *
 *     matter_builder b;
 *     IST_TRY(ist_params_begin(matter, &b));
 *     element_id hydrogen = ist_params_push(b.elements, (element){1.008, 1, 0});
 *     part parts[] = {{hydrogen, 1}};
 *     ist_params_push(b.materials, (material){0.07, ist_params_append(b.parts, parts, 1)});
 *     IST_TRY(ist_params_finish(&b, resource, NULL, &params));
 *
 * Params never change, so any threads and streams may use them at once. They may be released at any time. A
 * `path` names a member, as in "elements" or "optics.tables". */
#ifndef ISTHMUS_PARAMS_H
#define ISTHMUS_PARAMS_H

#include <isthmus/prelude/params.h>
#include <isthmus/ref.h>
#include <isthmus/resource.h>

#define IST_PARAMS_MAX_MEMBERS 4096 /* those of nested groups included */

typedef struct ist_params ist_params;

/* Building, with types checked by the compiler
 *
 * A builder needs one thread at a time. It keeps its first failure, ignores later changes, and reports the
 * failure when it is finished, so the calls between need no checks. Items are in host memory, and are copied.
 * The macros evaluate each argument once. */

/* Starts a `name`_builder. Finish it, or pass its `untyped` to ist_params_builder_release. */
#define ist_params_begin(name, builder)                                                                      \
    (ISTI_COMPILES((builder) - (name##_builder *)8),                                                         \
     isti_params_begin(IST_TYPE(name##_view), sizeof(name##_builder), builder))

/* Adds one item to a collection, and gives its id, or null after a failure. */
#define ist_params_push(collection, ...)                                                                     \
    ISTI_PARAMS_ID(collection, isti_params_push((collection).untyped,                                        \
                                                ISTI_PARAMS_ITEM((collection).isti_item, __VA_ARGS__)))

/* Adds `count` items, and gives their range, or an empty one after a failure. */
#define ist_params_append(collection, items, count) ISTI_PARAMS_APPEND(collection, items, count, false)

/* The same, but if an earlier call of this macro added the same items, it adds nothing and gives their range.
 * Items are the same if all their fields have the same bits. */
#define ist_params_append_shared(collection, items, count) ISTI_PARAMS_APPEND(collection, items, count, true)

/* The id that the collection's next item will get. */
#define ist_params_next_id(collection)                                                                       \
    ISTI_PARAMS_ID(collection, ist_params_builder_count((collection).untyped))

/* Sets a value, which is blank until then: see ist_type_blank. */
#define ist_params_set(value, ...)                                                                           \
    isti_params_set((value).untyped, ISTI_PARAMS_ITEM((value).isti_value, __VA_ARGS__))

/* Gives an item a name, which stays on the host. An item has at most one, and no other item of the collection
 * has the same. */
#define ist_params_set_name(collection, id, name)                                                            \
    (ISTI_COMPILES(*(collection).isti_id = (id)),                                                            \
     (void)ist_params_builder_set_name((collection).untyped, (id).index, name))

/* The id of the item that has a name so far, or null. */
#define ist_params_named(collection, name)                                                                   \
    ISTI_PARAMS_ID(collection, ist_params_builder_named((collection).untyped, name))

/* ist_params_create. It then releases the builder and zeroes it, even after a failure. */
#define ist_params_finish(builder, resource, stream, out)                                                    \
    (ISTI_COMPILES(!(builder)->untyped),                                                                     \
     isti_params_finish(builder, sizeof *(builder), resource, stream, out))

/* Building from a descriptor
 *
 * An ist_params_builder stands for the whole group, or for one member, which belongs to the whole. */

/* `view` is the descriptor of a view of params. */
IST_API ist_status ist_params_builder_create(const ist_type *view, ist_params_builder **out);

/* Null and members are ignored. */
IST_API void ist_params_builder_release(ist_params_builder *builder);

IST_API ist_status ist_params_builder_member(ist_params_builder *group, const char *path,
                                             ist_params_builder **out);

/* Walks the whole group and all its members, depth first, and gives null after the last. */
IST_API ist_params_builder *ist_params_builder_next(ist_params_builder *builder);

/* The type of a collection's items, of a value, or of a group's view. These two give zero for null. */
IST_API const ist_type *ist_params_builder_type(const ist_params_builder *builder);
IST_API uint64_t ist_params_builder_count(const ist_params_builder *collection);

typedef struct ist_params_append_options {
    bool is_shared; /* as by ist_params_append_shared */
    uint64_t reserved[3];
} ist_params_append_options;

/* A collection holds as many items as its id can count. `first` may be null. */
IST_API ist_status ist_params_builder_append(ist_params_builder *collection, const ist_type *item,
                                             const void *items, uint64_t count,
                                             const ist_params_append_options *options, int64_t *first);

IST_API ist_status ist_params_builder_set(ist_params_builder *value, const ist_type *type, const void *given);

IST_API ist_status ist_params_builder_set_name(ist_params_builder *collection, int64_t index,
                                               const char *name);

/* -1 if no item has the name. */
IST_API int64_t ist_params_builder_named(const ist_params_builder *collection, const char *name);

/* Params */

/* Checks every id and range, as docs/params.md says, and gives IST_BAD_DATA for a wrong one. It then makes
 * one allocation from the resource. Device memory is filled by one copy, and the host keeps a mirror; pinned,
 * managed and host memory serve both sides. It waits for the stream, which may be null. The builder is
 * unchanged, so it can also serve another device. */
IST_API ist_status ist_params_create(const ist_params_builder *builder, ist_resource *resource,
                                     ist_stream *stream, ist_params **out);

/* Adds an owner, and returns `params`. */
IST_API ist_params *ist_params_retain(ist_params *params);

/* Does not block. Null is ignored. */
IST_API void ist_params_release(ist_params *params);

/* The descriptor of the view. */
IST_API const ist_type *ist_params_type(const ist_params *params);
IST_API ist_resource *ist_params_resource(const ist_params *params);

/* Serves as the view: on the host always, and on any device that can reach the resource's memory. */
IST_API ist_ref ist_params_ref(const ist_params *params);

/* Serves as a nested group's view, or as a read-only span or pointer of a collection. */
IST_API ist_ref ist_params_member_ref(const ist_params *params, const char *path);

/* A collection or a value, as the host sees it. */
typedef struct ist_params_member {
    const ist_type *item;
    const ist_type *index; /* the id that selects among the items; null for a value */
    const void *items;     /* they last as long as the params */
    uint64_t count;
    uint64_t name_count; /* the items that have a name */
    uint64_t reserved[3];
} ist_params_member;

IST_API ist_status ist_params_describe_member(const ist_params *params, const char *path,
                                              ist_params_member *out);

/* Gives the id that has a name, and fails if none has:
 * ist_params_find(params, "elements", "hydrogen", IST_TYPED(element_id, &id)). */
IST_API ist_status ist_params_find(const ist_params *params, const char *path, const char *name,
                                   const ist_type *id_type, void *id);

/* Gives an item's name, which lasts as long as the params, or null if it has none. */
IST_API ist_status ist_params_name(const ist_params *params, const char *path, const ist_type *id_type,
                                   const void *id, const char **out);

/* What the macros are made of */

/* ISTI_TEMPORARY is the address of a T that is made from a value, and ISTI_RESULT a value of a struct that
 * may go unused without a warning. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#ifdef __cplusplus
extern "C++" {
template <class T> class isti_temporary {
    T value;

  public:
    isti_temporary(const T &given) : value(given) {
    }
    T *address() {
        return &value;
    }
    T copy() const {
        return value;
    }
};
}
#define ISTI_TEMPORARY(T, ...) isti_temporary<T>((__VA_ARGS__)).address()
#define ISTI_RESULT(T, ...) isti_temporary<T>((__VA_ARGS__)).copy()
#else
#define ISTI_TEMPORARY(T, ...) ((T[1]){(__VA_ARGS__)})
#define ISTI_RESULT(T, ...) ((T){0} = (__VA_ARGS__))
#endif

#define ISTI_PARAMS_ITEM(pointer, ...)                                                                       \
    (ISTI_COMPILES(*(pointer) = (__VA_ARGS__)), ISTI_TEMPORARY(ISTI_TYPE_OF(*(pointer)), __VA_ARGS__))

#define ISTI_PARAMS_ID(collection, integer)                                                                  \
    ISTI_RESULT(ISTI_TYPE_OF(*(collection).isti_id),                                                         \
                ISTI_MAKE(ISTI_TYPE_OF(*(collection).isti_id),                                               \
                          (ISTI_TYPE_OF((collection).isti_id->index))(integer)))

#define ISTI_PARAMS_APPEND(collection, items, count, is_shared)                                              \
    ISTI_PARAMS_RANGE(ISTI_TYPE_OF(*(collection).isti_range), (collection).untyped,                          \
                      (ISTI_COMPILES(&(items)[0] - (collection).isti_item), (items)), ISTI_INTEGER(count),   \
                      is_shared, sizeof *(collection).isti_range)

#define ISTI_PARAMS_RANGE(T, ...)                                                                            \
    ISTI_RESULT(T, *(const T *)isti_params_append(__VA_ARGS__, ISTI_TEMPORARY(T, ISTI_MAKE(T, {0}, {0}))))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline ist_status isti_params_begin(const ist_type *view, size_t bytes, void *builder) {
    ist_params_builder *each = ISTI_NULL;
    ist_status status = ist_params_builder_create(view, builder ? &each : ISTI_NULL);
    for (size_t offset = 0; builder && offset < bytes; offset += sizeof(void *)) {
        __builtin_memcpy((char *)builder + offset, &each, sizeof(void *));
        each = ist_params_builder_next(each);
    }
    return status;
}

static inline int64_t isti_params_push(ist_params_builder *collection, const void *item) {
    int64_t index = 0;
    const ist_type *type = ist_params_builder_type(collection);
    return ist_params_builder_append(collection, type, item, 1, ISTI_NULL, &index) == IST_OK ? index : -1;
}

static inline const void *isti_params_append(ist_params_builder *collection, const void *items,
                                             uint64_t count, bool is_shared, size_t range_bytes,
                                             void *range) {
    ist_params_append_options options = {is_shared, {0}};
    int64_t first = 0;
    const ist_type *type = ist_params_builder_type(collection);
    if (ist_params_builder_append(collection, type, items, count, &options, &first) != IST_OK)
        return range;
    int64_t wide[] = {first, first + (int64_t)count};
    int32_t narrow[] = {(int32_t)wide[0], (int32_t)wide[1]};
    return __builtin_memcpy(range, range_bytes == sizeof wide ? (void *)wide : (void *)narrow, range_bytes);
}

static inline void isti_params_set(ist_params_builder *value, const void *given) {
    ist_params_builder_set(value, ist_params_builder_type(value), given);
}

static inline ist_status isti_params_finish(void *builder, size_t bytes, ist_resource *resource,
                                            ist_stream *stream, ist_params **out) {
    ist_params_builder *whole = builder ? *(ist_params_builder **)builder : ISTI_NULL;
    ist_status status = ist_params_create(whole, resource, stream, out);
    ist_params_builder_release(whole);
    if (builder)
        __builtin_memset(builder, 0, bytes);
    return status;
}

#endif
