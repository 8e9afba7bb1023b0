/* A texture object over a buffer. One is made for each address and shape that a context meets, and
 * is kept, because nothing says when the launches that use it have ended. */
#pragma once

#include "plain.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Its numbers. The driver's enums give the meanings. */
typedef struct {
    int64_t buffer;
    int64_t format;
    int64_t channels;
    int64_t edges;
    int64_t filter;
    int64_t flags;
    int64_t is_pitched;
    int64_t extents[3]; /* as in gs_resource */
} gs_image_view;

typedef struct gs_texture {
    struct gs_texture *next;
    gs_address address;
    gs_image_view view;
    uint64_t handle;
} gs_texture;

static inline int gs_make_texture(const gs_call *call, gs_address address,
                                  const gs_image_view *view, gs_texture **made) {
    enum { LINEAR = 2 };
    const int64_t *extents = view->extents;
    int edges = (int)view->edges;
    gs_resource resource = {LINEAR + (int)view->is_pitched,
                            address,
                            (int)view->format,
                            (unsigned)view->channels,
                            {(size_t)extents[0], (size_t)extents[1], (size_t)extents[2]},
                            {0}};
    gs_sampler sampler = {{edges, edges, edges}, (int)view->filter, (unsigned)view->flags, {0}};
    gs_texture texture = {*call->textures, address, *view, 0};
    GS_TRY(call->driver->texture_create(&texture.handle, &resource, &sampler, NULL));
    if (!(*made = malloc(sizeof texture))) {
        call->driver->texture_destroy(texture.handle);
        return GS_CU_OUT_OF_MEMORY;
    }
    **made = texture;
    while (!atomic_compare_exchange_weak(call->textures, &(*made)->next, *made))
        continue;
    return 0;
}

static inline int gs_bind_texture(gs_call *call, int position) {
    const gs_image_view *view = gs_numbers_of(call, position);
    gs_address address = gs_address_of(call, (int)view->buffer);
    uint64_t *handle = gs_compose(call, position, sizeof *handle);
    gs_texture *texture = *call->textures;
    if (!call->plan->counts[view->buffer])
        return 0;
    while (texture &&
           (texture->address != address || memcmp(&texture->view, view, sizeof *view) != 0))
        texture = texture->next;
    GS_TRY(texture ? 0 : gs_make_texture(call, address, view, &texture));
    *handle = texture->handle;
    return 0;
}
