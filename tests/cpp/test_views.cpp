/* Typed owners, launches and iterators.  Usage: test_views DEVICE */
#include "scene.hpp"
#include "square_kernel.h"

#include <algorithm>
#include <numeric>

IST_DECLARE_PROGRAM(views_square_program);

static void a_type_finds_its_descriptor_in_any_namespace() {
    CHECK(isthmus::type_of<const float>() == IST_TYPE(float));
    CHECK(strcmp(isthmus::type_of<lab::reading>()->name, "reading") == 0);
    CHECK(strcmp(isthmus::type_of<lab::sensor_range>()->name, "sensor_range") == 0);
}

static void a_vector_goes_through_a_launch_and_back() {
    isthmus::resource pool = resource_from("pool(@)");
    isthmus::stream stream(device);
    isthmus::vector<int32_t> values(pool), squares(pool), on_host(resource_from("host").get());
    const int32_t seven = 7;
    values.resize(2, stream);
    values.fill(3, stream);
    values.append(&seven, 1, stream);
    squares.resize(values.size(), stream);
    square_arguments arguments = {static_cast<int32_t *>(ist_vector_data(values)),
                                  static_cast<int32_t *>(ist_vector_data(squares))};
    isthmus::launch(isthmus::load_kernel(device, views_square_program(), "square"), 3, arguments, stream);
    on_host.copy_from(squares, stream);
    CHECK(on_host.download() == std::vector<int32_t>({9, 9, 49}));
    CHECK_THROWS(isthmus::view_on_host<IST_SPAN(float)>(on_host.ref()), IST_INVALID_ARGUMENT, "not float32");
}

static void bools_are_downloaded_too() {
    isthmus::resource pool = resource_from("pool(@)");
    isthmus::vector<bool> flags(pool);
    const bool given[] = {true, false, true};
    flags.append(given, 3);
    CHECK(flags.download() == std::vector<bool>({true, false, true}));
}

static void one_function_reads_every_view_through_iterators() {
    isthmus::resource pinned = isthmus::resource::default_for({device, IST_MEMORY_PINNED});
    isthmus::stream stream(device);
    scene data(pinned, stream);
    stream.wait();
    const auto setup = isthmus::view_on_host<lab::setup_view>(data.setup.ref());
    for (lab::sensor_id sensor : isthmus::ids(ist_ids(setup.sensors)))
        CHECK(total_of(setup, isthmus::view_on_host<IST_CONST_JAGGED(int32_t)>(data.pulses.ref()),
                       isthmus::view_on_host<reading_columns>(data.readings.ref()),
                       sensor) == TOTALS[sensor.index]);
}

static void iterators_serve_the_standard_algorithms() {
    isthmus::resource host("host");
    scene data(host, nullptr);
    auto rows = isthmus::rows(isthmus::view_on_host<IST_JAGGED(int32_t)>(data.pulses.ref()));
    CHECK(rows.size() == 3 && rows[1].empty());
    std::sort(rows[2].begin(), rows[2].end(), std::greater<>());
    CHECK(rows[2][0] == 500 && rows[0][0] == 100);

    auto columns = isthmus::view_on_host<lab::IST_COLUMNS(reading)>(data.readings.ref());
    auto values = isthmus::items(columns.value);
    CHECK(std::accumulate(values.begin(), values.end(), 0.0) == 7e4);
    auto records = isthmus::records(columns);
    auto found =
        std::partition_point(records.begin(), records.end(), [](lab::reading r) { return r.value < 3e4; });
    CHECK_EQUAL(found - records.begin(), 2);
    CHECK((*std::make_reverse_iterator(records.end())).value == 4e4);

    isthmus::fixed_vector<int32_t> kept(2, host);
    isthmus::stack<int32_t> scratch(4, host);
    auto appender = isthmus::view_on_host<IST_APPENDER(int32_t)>(kept.ref());
    for (int32_t value : rows[2])
        ist_append(appender, value);
    auto items = isthmus::items(ist_appended(appender));
    CHECK(std::vector<int32_t>(items.begin(), items.end()) == std::vector<int32_t>({500, 400}));
    CHECK_EQUAL(isthmus::ids(ist_take(isthmus::view_on_host<IST_STACK(int32_t)>(scratch.ref()), 3)).size(),
                3);
}

static void a_lease_ends_with_its_scope() {
    using span = IST_SPAN(int32_t);
    isthmus::image<int32_t> image({{2, 2, 1}, {1, 1, 1}, {}}, {ist_device_name(device)});
    {
        isthmus::host_lease<span> lease(image.ref());
        std::iota(lease.view().data, lease.view().data + image.size(), 1);
        CHECK_THROWS(image.prefer("cpu"), IST_INVALID_ARGUMENT, "acquired for writing");
    }
    image.prefer(ist_device_name(device));
    CHECK(image.location().device == device);
    try {
        isthmus::host_lease<span> lease(image.ref());
        lease.view().data[3] = 0;
        throw std::runtime_error("gave up");
    } catch (const std::runtime_error &) {
        isthmus::host_lease<span> lease(image.ref());
        CHECK_EQUAL(lease.view().data[3], device == ist_device_cpu() ? 0 : 4);
    }

    auto readings = isthmus::array<lab::reading>::table(1);
    const lab::reading row(1, 2.5);
    readings.append(&row, 1);
    isthmus::host_lease<reading_columns> lease(readings.ref());
    CHECK(isthmus::records(lease.view())[1].value == 2.5);
    lease.release();
    readings.resize(1);
}

static void a_view_for_a_global_function_is_refused_but_on_cuda() {
    using span = IST_SPAN(int32_t);
    isthmus::array<int32_t> numbers(4);
    isthmus::stream own(isthmus::get_device("emu"));
    CHECK_THROWS(isthmus::device_lease<span>(numbers.ref(), own), IST_INVALID_ARGUMENT, "not of emu:0");
    int32_t number = 0;
    ist_stream *of_cpu = ist_stream_default(ist_device_cpu());
    CHECK_THROWS(isthmus::sealed<span>(isthmus::span_ref(&number, 1), of_cpu), IST_INVALID_ARGUMENT,
                 "needs a stream of cuda, and not of cpu");
}

int main(int argc, char **argv) try {
    start_tests(argc, argv);
    RUN(a_type_finds_its_descriptor_in_any_namespace);
    RUN(a_vector_goes_through_a_launch_and_back);
    RUN(bools_are_downloaded_too);
    RUN(one_function_reads_every_view_through_iterators);
    RUN(iterators_serve_the_standard_algorithms);
    RUN(a_lease_ends_with_its_scope);
    RUN(a_view_for_a_global_function_is_refused_but_on_cuda);
} catch (const std::exception &failure) {
    check_failed(__FILE__, __LINE__, failure.what());
}
