/* The kinds of argument that a kernel gets just as they are. */
#pragma once

#include "../call.h"

#include <string.h>

static inline gs_address gs_address_of(const gs_call *call, int position) {
    gs_address address;
    memcpy(&address, call->given[position], sizeof address);
    return address;
}

static inline int gs_bind_value(gs_call *call, int position) {
    call->bound[position] = call->given[position];
    return 0;
}

static inline int gs_bind_derived(gs_call *call, int position) {
    call->bound[position] = (void *)&call->plan->bits[position];
    return 0;
}

static inline int gs_bind_buffer(gs_call *call, int position) {
    gs_address address = gs_address_of(call, position);
    const gs_argument *argument = &call->recipe->arguments[position];
    bool usable = address ? !(address & (argument->align - 1)) : argument->optional;
    return usable || !call->plan->counts[position] ? gs_bind_value(call, position)
                                                   : GS_ERROR_POINTER;
}

static inline int gs_bind_scratch(gs_call *call, int position) {
    return gs_bind_buffer(call, position) == 0 ? 0 : GS_ERROR_WORKSPACE;
}

/* For the composed kinds. A plan is refused if its arguments would not fit. */
static inline void *gs_compose(gs_call *call, int position, size_t bytes) {
    call->bound[position] = memset(call->composed + call->composed_bytes, 0, bytes);
    call->composed_bytes += (bytes + 127) / 128 * 128;
    return call->bound[position];
}

static inline const void *gs_numbers_of(const gs_call *call, int position) {
    return &call->plan->numbers[call->recipe->arguments[position].first_number];
}
