/* usage: images [cells | points] FILE...
 *
 * For each file prints a line of JSON, which has the loader's message or describes the image. It writes the
 * image's channels one after the other to FILE.raw, and saves the image as FILE.vti.
 *
 * usage: images picture FILE PATH AXIS INDEX BLACK WHITE ZOOM
 *
 * Saves a slice as FILE.png. */
#include <isthmus/image_files.h>
#include <isthmus/scalar.h>

#include "check.h"
#include "io/json.h"

#include <limits.h>

static void put_triple(isti_json_writer *json, const char *key, const double values[3]) {
    isti_json_begin_array(json, key);
    for (int axis = 0; axis < 3; axis++)
        isti_json_put_double(json, NULL, values[axis]);
    isti_json_end(json);
}

static void put_channel(isti_json_writer *json, ist_image *image, const char *name, FILE *raw) {
    ist_strided_view view;
    ist_lease *lease = NULL;
    CHECK_OK(ist_part_acquire(ist_image_part(image, name), ist_device_cpu(), IST_READ, NULL, &view, &lease));
    CHECK_EQUAL(fwrite(view.data, view.item_bytes * view.components, view.count, raw), view.count);
    CHECK_OK(ist_lease_release(lease));
    isti_json_begin_object(json, name);
    isti_json_put_string(json, "type", view.type_string);
    put_triple(json, "size", (double[]){(double)view.shape[0], (double)view.shape[1], (double)view.shape[2]});
    isti_json_put_unsigned(json, "components", view.components);
    isti_json_end(json);
}

static void put_image(isti_json_writer *json, ist_image *image, const char *path) {
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s.raw", path);
    FILE *raw = fopen(name, "wb");
    CHECK(raw);
    put_triple(json, "origin", ist_image_grid(image)->origin);
    put_triple(json, "spacing", ist_image_grid(image)->spacing);
    const ist_type *voxel = ist_array_type(ist_image_array(image));
    isti_json_begin_object(json, "channels");
    if (voxel->field_count == 0)
        put_channel(json, image, "", raw);
    for (uint32_t k = 0; k < voxel->field_count; k++)
        put_channel(json, image, voxel->fields[k].name, raw);
    isti_json_end(json);
    CHECK(fclose(raw) == 0);
    snprintf(name, sizeof name, "%s.vti", path);
    CHECK_OK(ist_image_save(name, image, NULL, NULL));
}

static void describe(const char *path, const ist_image_load_options *options) {
    isti_json_writer json = {0};
    ist_image *image = NULL;
    ist_image_file_info info;
    isti_json_begin_object(&json, NULL);
    isti_json_keep_on_one_line(&json);
    if (ist_image_load(path, options, NULL, &image, &info) == IST_OK) {
        isti_json_put_string(&json, "left_out", info.left_out);
        put_image(&json, image, path);
    } else {
        isti_json_put_string(&json, "error", ist_last_error());
    }
    isti_json_end(&json);
    puts(isti_text_string(&json.text));
    isti_text_release(&json.text);
    ist_image_release(image);
}

static void draw(char **words) {
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s.png", words[0]);
    ist_image *image = NULL;
    ist_picture_save_options options = {strtod(words[4], NULL), strtod(words[5], NULL),
                                        (uint32_t)strtoul(words[6], NULL, 10)};
    CHECK_OK(ist_image_load(words[0], NULL, NULL, &image, NULL));
    CHECK_OK(ist_picture_save(name, ist_image_part(image, words[1]), (ist_axis)strtoul(words[2], NULL, 10),
                              strtoul(words[3], NULL, 10), &options, NULL));
    ist_image_release(image);
}

int main(int count, char **words) {
    if (count == 9 && strcmp(words[1], "picture") == 0) {
        draw(words + 2);
        return 0;
    }
    ist_image_load_options options = {0};
    for (int i = 1; i < count; i++) {
        if (strcmp(words[i], "cells") == 0 || strcmp(words[i], "points") == 0)
            options.centering = words[i][0] == 'c' ? IST_CELL_DATA : IST_POINT_DATA;
        else
            describe(words[i], &options);
    }
}
