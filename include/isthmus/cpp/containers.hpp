/* Owners of the other containers, and of params and state. Each converts to its handle for the C calls. */
#ifndef ISTHMUS_CPP_CONTAINERS_HPP
#define ISTHMUS_CPP_CONTAINERS_HPP

#include <isthmus/auxiliary.h>
#include <isthmus/cpp/owner.hpp>
#include <isthmus/cpp/view.hpp>
#include <isthmus/fixed_vector.h>
#include <isthmus/jagged.h>
#include <isthmus/params.h>
#include <isthmus/stack.h>
#include <isthmus/state.h>
#include <isthmus/table.h>

namespace isthmus {

template <class T>
class fixed_vector : public detail::container<fixed_vector<T>, ist_fixed_vector, ist_fixed_vector_release,
                                              ist_fixed_vector_ref> {
  public:
    fixed_vector() = default;

    fixed_vector(uint64_t capacity, ist_resource *resource, ist_stream *on = nullptr)
        : fixed_vector(fixed_vector::create(ist_fixed_vector_create, type_of<T>(), capacity, resource, on)) {
    }
};

template <class T>
class stack : public detail::container<stack<T>, ist_stack, ist_stack_release, ist_stack_ref> {
  public:
    stack() = default;

    stack(uint64_t capacity, ist_resource *resource, ist_stream *on = nullptr)
        : stack(stack::create(ist_stack_create, type_of<T>(), capacity, resource, on)) {
    }
};

template <class T>
class jagged : public detail::container<jagged<T>, ist_jagged, ist_jagged_release, ist_jagged_ref> {
  public:
    jagged() = default;

    jagged(ist_rows rows, ist_resource *resource, ist_stream *on = nullptr,
           const ist_jagged_options &options = {})
        : jagged(jagged::create(ist_jagged_create, type_of<T>(), rows, resource, &options, on)) {
    }
};

/* T is a record, or the view that IST_TABLE declared. */
template <class T>
class table : public detail::container<table<T>, ist_table, ist_table_release, ist_table_ref> {
  public:
    table() = default;

    table(uint64_t capacity, ist_resource *resource, ist_stream *on = nullptr)
        : table(table::create(ist_table_create, type_of<T>(), capacity, resource, on)) {
    }
};

class params : public detail::container<params, ist_params, ist_params_release, ist_params_ref> {
  public:
    params() = default;

    /* Finishes a builder, as ist_params_finish does. */
    template <class Builder> params(Builder &builder, ist_resource *resource, ist_stream *on = nullptr) {
        ist_params *made = nullptr;
        check(ist_params_finish(&builder, resource, on, &made));
        reset(made);
    }
};

template <class View>
class state : public detail::container<state<View>, ist_state, ist_state_release, ist_state_ref> {
  public:
    state() = default;

    state(uint64_t slot_count, ist_resource *resource, ist_stream *on = nullptr,
          const ist_state_options &options = {})
        : state(state::create(ist_state_create, type_of<View>(), slot_count, resource, &options, on)) {
    }
};

class aux_registry : public detail::owner<aux_registry, ist_aux_registry, ist_aux_registry_release> {
  public:
    static aux_registry create() {
        return owner::create(ist_aux_registry_create);
    }
};

class aux_states : public detail::owner<aux_states, ist_aux_states, ist_aux_states_release> {
  public:
    aux_states() = default;

    aux_states(ist_aux_registry *registry, uint64_t slot_count, ist_resource *resource,
               ist_stream *on = nullptr)
        : aux_states(create(ist_aux_states_create, registry, slot_count, resource, on)) {
    }
};

} // namespace isthmus

#endif
