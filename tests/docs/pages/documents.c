#include "harness.h"

IST_RECORD(old_hit, (float, e), (int32_t, spare));
IST_RECORD(hit, (double, energy), (double, weight));
IST_PARAMS(matter, IST_VALUE(double, step));

/* page: * */

static ist_status load_again(ist_document *document) {
    ist_array *hits = NULL;
    {
        /* page: Loading */
        IST_TRY(ist_document_load_array(document, "hits", &options, stream, &hits));
        CHECK(strcmp(ist_array_preference(hits), "cpu") == 0);
    }
    /* page: As another type */
    CHECK(sum_of(ist_array_part(hits, "energy")) == 2.5 && sum_of(ist_array_part(hits, "weight")) == 1);
    return IST_OK;
}

static ist_status run_page(void) {
    ist_array *hits = NULL;
    ist_image *density = NULL, *image = NULL;
    ist_params *params = NULL;
    matter_builder builder;
    old_hit first = {2.5f, 0};
    IST_TRY(ist_array_create(IST_TYPE(old_hit), 0, &(ist_array_options){"cuda"}, stream, &hits));
    IST_TRY(ist_array_append(hits, IST_TYPED(old_hit, &first), 1, stream));
    IST_TRY(ist_image_create(IST_TYPE(float), &(ist_voxel_grid){{4, 3, 2}, {1, 1, 1}}, NULL, NULL, &density));
    IST_TRY(ist_params_begin(matter, &builder));
    IST_TRY(ist_params_finish(&builder, resource, stream, &params));
    /* page: Documents */
    CHECK(status == IST_OK && ist_image_grid(image)->size[1] == 3);

    IST_TRY(ist_document_open("scene.npz", &document));
    return load_again(document);
}
