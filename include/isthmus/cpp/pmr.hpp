/* Our resources as std::pmr's, and the reverse. */
#ifndef ISTHMUS_CPP_PMR_HPP
#define ISTHMUS_CPP_PMR_HPP

#include <isthmus/cpp/resource.hpp>
#include <isthmus/resource_table.h>

#include <algorithm>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <unordered_map>

namespace isthmus {

/* Serves standard containers from host, pinned or managed memory, and refuses device memory. It keeps the
 * resource alive, but not the stream. Blocks are freed on that stream, so a container may go while work
 * queued there still uses its elements. */
class pmr_resource final : public std::pmr::memory_resource {
  public:
    explicit pmr_resource(resource from, ist_stream *on = nullptr) : resource_(std::move(from)), stream_(on) {
        if (!resource_.get())
            check(ist_fail(IST_INVALID_ARGUMENT, "a pmr_resource needs a resource, and this one is empty"));
        if (resource_.space().kind == IST_MEMORY_DEVICE)
            check(ist_fail(
                IST_INVALID_ARGUMENT,
                "%s gives device memory, which a std::pmr container cannot touch; use host, pinned or "
                "managed memory",
                resource_.spec()));
    }

    const resource &upstream() const noexcept {
        return resource_;
    }

  private:
    /* Even zero bytes must have an address of their own. */
    void *do_allocate(size_t bytes, size_t alignment) override {
        void *data = nullptr;
        check(ist_allocate(resource_, std::max<size_t>(bytes, 1), alignment, stream_, &data));
        return data;
    }

    void do_deallocate(void *data, size_t bytes, size_t) override {
        ist_deallocate(resource_, data, std::max<size_t>(bytes, 1), stream_);
    }

    /* A container takes over an equal resource's block, and frees it on its own resource's stream. */
    bool do_is_equal(const std::pmr::memory_resource &other) const noexcept override {
        const auto *ours = dynamic_cast<const pmr_resource *>(&other);
        return ours && ist_resource_is_equivalent(resource_, ours->resource_) &&
               stream_of_frees() == ours->stream_of_frees();
    }

    ist_stream *stream_of_frees() const noexcept {
        ist_space space = resource_.space();
        return stream_ && space.kind != IST_MEMORY_HOST ? stream_ : ist_stream_default(space.device);
    }

    resource resource_;
    ist_stream *stream_;
};

namespace detail {

/* It keeps each block's request, since std::pmr wants the alignment back and trusts whatever it is given. */
class pmr_upstream {
  public:
    explicit pmr_upstream(std::pmr::memory_resource &source) : source_(source) {
    }

    static ist_resource_table table() noexcept {
        ist_resource_table made{};
        made.name = "pmr";
        made.allocate = guarded<&pmr_upstream::allocate>;
        made.deallocate = deallocate_when_idle;
        made.block_bytes = guarded<&pmr_upstream::block_bytes>;
        made.measure = guarded<&pmr_upstream::measure>;
        made.check_release = guarded<&pmr_upstream::check_release>;
        made.destroy = [](void *state) { delete static_cast<pmr_upstream *>(state); };
        return made;
    }

  private:
    struct request {
        size_t bytes, alignment;
    };

    /* Runs a member under the lock, and lets no exception reach C. */
    template <auto Member, class... Arguments>
    static ist_status guarded(void *state, Arguments... arguments) noexcept {
        try {
            auto *self = static_cast<pmr_upstream *>(state);
            std::lock_guard<std::recursive_mutex> lock(self->mutex_);
            return (self->*Member)(arguments...);
        } catch (const error &failure) {
            return ist_fail(failure.status(), "pmr: %s", failure.what());
        } catch (const std::exception &failure) {
            return ist_fail(IST_DEVICE_ERROR, "pmr: the resource threw: %s", failure.what());
        } catch (...) {
            return ist_fail(IST_DEVICE_ERROR, "pmr: the resource threw something that is no std::exception");
        }
    }

    ist_status allocate(size_t bytes, size_t alignment, ist_stream *, void **out) {
        void *data = nullptr;
        try {
            data = source_.allocate(bytes, alignment);
            live_.emplace(data, request{bytes, alignment});
        } catch (const std::bad_alloc &failure) {
            if (data)
                source_.deallocate(data, bytes, alignment);
            return ist_fail(IST_OUT_OF_MEMORY, "pmr: no memory for %zu bytes aligned to %zu: %s", bytes,
                            alignment, failure.what());
        }
        live_bytes_ += bytes;
        peak_bytes_ = std::max(peak_bytes_, live_bytes_);
        *out = data;
        return IST_OK;
    }

    /* std::pmr knows no streams. Work that has failed is over too, so the wait's result does not matter. */
    static ist_status deallocate_when_idle(void *state, void *data, size_t bytes, ist_stream *on) noexcept {
        ist_stream_wait(on);
        return guarded<&pmr_upstream::deallocate>(state, data, bytes);
    }

    ist_status deallocate(void *data, size_t bytes) {
        auto found = live_.find(data);
        if (found == live_.end())
            return refuse_unknown(data);
        if (found->second.bytes != bytes)
            return ist_fail(IST_INVALID_ARGUMENT, "pmr: %p was allocated with %zu bytes but freed with %zu",
                            data, found->second.bytes, bytes);
        source_.deallocate(data, bytes, found->second.alignment);
        live_.erase(data); /* the source may have called back, and so moved the entry */
        live_bytes_ -= bytes;
        return IST_OK;
    }

    ist_status block_bytes(const void *data, size_t *bytes) const {
        auto found = live_.find(data);
        if (found == live_.end())
            return refuse_unknown(data);
        *bytes = found->second.bytes;
        return IST_OK;
    }

    ist_status measure(ist_resource_stats *stats) const {
        stats->live_blocks = live_.size();
        stats->live_bytes = stats->reserved_bytes = live_bytes_;
        stats->peak_reserved_bytes = peak_bytes_;
        return IST_OK;
    }

    ist_status check_release() const {
        if (live_.empty())
            return IST_OK;
        return ist_fail(IST_INVALID_ARGUMENT,
                        "pmr: released while %zu of its blocks are live; free them first", live_.size());
    }

    static ist_status refuse_unknown(const void *data) {
        return ist_fail(IST_INVALID_ARGUMENT,
                        "pmr: %p is not a live block: it was freed already, or was not allocated here", data);
    }

    std::pmr::memory_resource &source_;
    std::recursive_mutex mutex_; /* the source may make room by freeing into this resource */
    std::unordered_map<const void *, request> live_;
    size_t live_bytes_ = 0, peak_bytes_ = 0;
};

} // namespace detail

/* A resource that asks `source` for every block. `source` must outlive it, and need not be thread-safe if
 * nothing else uses it. `space` says what memory it gives; in any but the host's, a free waits for its
 * stream. A std::bad_alloc becomes IST_OUT_OF_MEMORY, our own errors keep their status, and any other
 * exception becomes IST_DEVICE_ERROR. */
inline resource from_pmr(std::pmr::memory_resource &source,
                         ist_space space = {ist_device_cpu(), IST_MEMORY_HOST}) {
    const ist_resource_table table = detail::pmr_upstream::table();
    auto state = std::make_unique<detail::pmr_upstream>(source);
    ist_resource *made = nullptr;
    check(ist_resource_create(&table, state.get(), space, nullptr, 0, &made));
    static_cast<void>(state.release()); // NOLINT(bugprone-unused-return-value): the resource owns it now
    return resource::adopt(made);
}

} // namespace isthmus

#endif
