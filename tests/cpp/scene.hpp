/* Data of every kind, and one function that reads it all through iterators, on the host or on a GPU. */
#ifndef TESTS_CPP_SCENE_HPP
#define TESTS_CPP_SCENE_HPP

#include "rig.hpp"

namespace lab {

/* A class with a constructor and padding, in a namespace. */
struct reading {
    reading(int8_t from, double measured) : channel(from), value(measured) {
    }
    int8_t channel;
    double value;
};
IST_DESCRIBE(reading, (int8_t, channel), (double, value));

IST_RECORD(sensor, (ist_double_range, gains));
IST_PARAMS(setup, (double, gains), (sensor, sensors), IST_VALUE(double, offset));
IST_STATE(sums, sensor, (double, total));

} // namespace lab

using reading_columns = lab::IST_CONST_COLUMNS(reading);

struct scene {
    isthmus::params setup;
    isthmus::jagged<int32_t> pulses;
    isthmus::table<lab::reading> readings;
    isthmus::state<lab::sums_view> sums;

    scene(ist_resource *memory, ist_stream *on) : readings(0, memory, on), sums(2, memory, on) {
        using namespace lab;
        const double gains[] = {1, 2, 4, 8, 16};
        setup_builder b;
        CHECK_OK(ist_params_begin(setup, &b));
        ist_params_push(b.sensors, sensor{ist_params_append(b.gains, gains, 2)});
        ist_params_push(b.sensors, sensor{ist_params_append(b.gains, gains + 2, 3)});
        ist_params_set(b.offset, 0.5);
        setup = isthmus::params(b, memory, on);

        const int32_t sizes[] = {2, 0, 3}, items[] = {100, 200, 300, 400, 500};
        pulses = isthmus::jagged<int32_t>(ist_rows_of_sizes(IST_TYPED(int32_t, sizes), 3), memory, on);
        CHECK_OK(ist_jagged_write(pulses, 0, IST_TYPED(int32_t, items), 5, on));

        const reading rows[] = {{0, 1e4}, {1, 2e4}, {1, 4e4}};
        CHECK_OK(ist_table_append(readings, IST_TYPED(reading, rows), 3, on));
    }
};

/* The offset, a sensor's gains, the rows' pulses times their rows' sizes, and the sensor's readings. */
constexpr double TOTALS[] = {0.5 + 3 + 4200 + 1e4, 0.5 + 28 + 4200 + 6e4};

IST_FN double total_of(const lab::setup_view &setup, IST_CONST_JAGGED(int32_t) pulses,
                       reading_columns readings, lab::sensor_id sensor) {
    double total = setup.offset;
    for (ist_double_id gain : isthmus::ids(ist_at(setup.sensors, sensor).gains))
        total += ist_load(setup.gains, gain);
    for (auto row : isthmus::rows(pulses))
        for (int32_t pulse : row)
            total += pulse * static_cast<double>(row.size());
    for (lab::reading reading : isthmus::records(readings))
        total += reading.channel == sensor.index ? reading.value : 0;
    return total;
}

#endif
