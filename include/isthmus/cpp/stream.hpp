/* Owners of streams, events and graphs. stream.h and graph.h say what each call does. */
#ifndef ISTHMUS_CPP_STREAM_HPP
#define ISTHMUS_CPP_STREAM_HPP

#include <isthmus/cpp/owner.hpp>
#include <isthmus/graph.h>
#include <isthmus/stream.h>

namespace isthmus {

/* Devices are never released, so they need no owner. */
inline ist_device *get_device(const char *name = nullptr) {
    ist_device *device = nullptr;
    check(ist_device_get(name, &device));
    return device;
}

class event : public detail::owner<event, ist_event, ist_event_release> {
  public:
    event() = default;

    explicit event(ist_device *device, const ist_event_options &options = {})
        : event(create(ist_event_create, device, &options)) {
    }

    void record(ist_stream *on) const {
        check(ist_event_record(get(), on));
    }

    void wait() const {
        check(ist_event_wait(get()));
    }

    bool has_finished() const {
        bool finished = false;
        check(ist_event_query(get(), &finished));
        return finished;
    }

    double seconds_since(ist_event *start) const {
        double seconds = 0;
        check(ist_event_elapsed(start, get(), &seconds));
        return seconds;
    }
};

/* Its destructor blocks until the launches have finished. */
class graph : public detail::owner<graph, ist_graph, ist_graph_release> {
  public:
    void launch(ist_stream *on) const {
        check(ist_graph_launch(get(), on));
    }
};

class stream : public detail::owner<stream, ist_stream, ist_stream_release> {
  public:
    stream() = default;

    explicit stream(ist_device *device) : stream(create(ist_stream_create, device)) {
    }

    /* Owns only the wrapper of a handle such as a cudaStream_t. */
    static stream borrow(ist_device *device, void *handle, const ist_stream_borrow_options &options = {}) {
        return create(ist_stream_borrow, device, handle, &options);
    }

    ist_device *device() const noexcept {
        return ist_stream_device(get());
    }

    /* As in `native_handle<cudaStream_t>()`. */
    template <class Native = void *> Native native_handle() const noexcept {
        return static_cast<Native>(ist_stream_handle(get()));
    }

    void wait() const {
        check(ist_stream_wait(get()));
    }

    void wait_event(ist_event *recorded) const {
        check(ist_stream_wait_event(get(), recorded));
    }

    /* Captures what `queue_work()` queues. If that throws, the capture is ended and dropped. */
    template <class Function> graph capture(Function &&queue_work) const {
        ist_graph *captured = nullptr;
        check(ist_stream_begin_capture(get()));
        try {
            std::forward<Function>(queue_work)();
        } catch (...) {
            if (ist_stream_end_capture(get(), &captured) == IST_OK)
                ist_graph_release(captured);
            throw;
        }
        check(ist_stream_end_capture(get(), &captured));
        return graph::adopt(captured);
    }
};

} // namespace isthmus

#endif
