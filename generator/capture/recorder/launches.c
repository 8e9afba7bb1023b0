/* Counts launches by kernel and by shape. A shape that has been seen before costs two hashes. */
#include "capture/recorder/recorder.h"

#include <string.h>

enum { MOST_PARAMETER_BYTES = 32768, WORD = sizeof(gs_address), MOST_IN_FLIGHT = 1 << 19 };

typedef struct {
    uint32_t correlation;
    Counter *ns;
} InFlight;

static Arena arena;
static Table kernels;
static Table shapes;
static _Atomic size_t generation;
static InFlight in_flight[MOST_IN_FLIGHT];

/* What a shape is known by. Each pointer among the parameters is replaced by its alignment. */
static struct {
    const Kernel *kernel;
    Geometry geometry;
    gs_address words[MOST_PARAMETER_BYTES / WORD];
} key;

bool is_device_address(gs_address word) {
    gs_address base = 0;
    size_t bytes = 0;
    return word >> 32 && !(word >> 57) && vendor.cuMemGetAddressRange_v2(&base, &bytes, word) == 0;
}

void launches_forget_handles(void) {
    generation++;
}

/* The runtime launches a CUkernel, and other programs a CUfunction. */
static void read_parameters(Kernel *kernel, void *function) {
    Parameter next = {0};
    while ((vendor.cuKernelGetParamInfo(function, kernel->parameters.count, &next.offset,
                                        &next.bytes) == 0 ||
            vendor.cuFuncGetParamInfo(function, kernel->parameters.count, &next.offset,
                                      &next.bytes) == 0) &&
           next.offset + next.bytes <= MOST_PARAMETER_BYTES) {
        *LIST_ADD(&arena, &kernel->parameters) = next;
        kernel->bytes = next.offset + next.bytes;
    }
    kernel->is_pointer = arena_new(&arena, kernel->bytes / WORD + 1, sizeof(bool));
}

static bool list_kernel(Kernel *kernel) {
    SCOPED_BUFFER(line);
    buffer_put(&line, "{\"kernel\": {\"symbol\": ");
    put_quoted(&line, kernel->symbol);
    buffer_put(&line, ", \"parameters\": [");
    EACH(formal, kernel->parameters)
        buffer_format(&line, "%s[%zu, %zu]", formal > kernel->parameters.items ? ", " : "",
                      formal->offset, formal->bytes);
    buffer_put(&line, "], \"other_launches\": #, \"other_ns\": #, \"graph_launches\": #}}");
    return log_add(
        &line, (Counter *[]){&kernel->other_launches, &kernel->other_ns, &kernel->graph_launches});
}

/* A kernel that is known only from a graph has no function. NULL if the log is full. */
static Kernel *find_kernel(const char *symbol, void *function) {
    static bool is_full;
    XXH128_hash_t hash = XXH3_128bits_withSeed(
        symbol, strlen(symbol), function ? (uintptr_t)function + (generation << 48) : 0);
    Kernel *kernel = (Kernel *)table_get(&kernels, hash);
    if (kernel || is_full)
        return kernel;
    kernel =
        arena_copy(&arena, &(Kernel){kernels.count, arena_text(&arena, symbol)}, sizeof *kernel);
    if (function)
        read_parameters(kernel, function);
    is_full = !list_kernel(kernel);
    if (!is_full)
        table_set(&kernels, hash, (uintptr_t)kernel);
    return is_full ? NULL : kernel;
}

/* They come one by one, or else in a block that `extra` points to. */
static const char *gather_parameters(const Launch *launch) {
    enum { BUFFER_POINTER = 1 };
    static gs_address gathered[MOST_PARAMETER_BYTES / WORD];
    const Kernel *kernel = launch->kernel;
    const char *block = NULL;
    for (void **item = launch->extra; item && *item; item += 2)
        block = (uintptr_t)*item == BUFFER_POINTER ? item[1] : block;
    memset(gathered, 0, kernel->bytes);
    EACH(formal, kernel->parameters)
        if (launch->values || block)
            memcpy((char *)gathered + formal->offset,
                   launch->values ? launch->values[POSITION(formal, kernel->parameters)]
                                  : block + formal->offset,
                   formal->bytes);
    return (const char *)gathered;
}

static XXH128_hash_t hash_shape(const Launch *launch) {
    const Kernel *kernel = launch->kernel;
    key.kernel = kernel;
    key.geometry = launch->geometry;
    memcpy(key.words, launch->parameters, kernel->bytes);
    for (size_t i = 0; i < kernel->bytes / WORD; i++)
        if (kernel->is_pointer[i] && key.words[i])
            key.words[i] = 1ULL << __builtin_ctzll(key.words[i] | 16);
    return XXH3_128bits(&key, (size_t)((char *)key.words - (char *)&key) + kernel->bytes);
}

static void find_pointers(const Launch *launch) {
    const gs_address *words = (const void *)launch->parameters;
    Kernel *kernel = launch->kernel;
    EACH(formal, kernel->parameters)
        for (size_t i = formal->offset / WORD;
             formal->offset % WORD == 0 && (i + 1) * WORD <= formal->offset + formal->bytes; i++)
            kernel->is_pointer[i] = kernel->is_pointer[i] || is_device_address(words[i]);
}

/* It is the shape that was hashed last. */
static bool list_shape(const Kernel *kernel, Shape *shape) {
    SCOPED_BUFFER(line);
    const Geometry *own = &shape->geometry;
    buffer_format(&line,
                  "{\"shape\": {\"kernel\": %zu, \"grid\": [%u, %u, %u], \"block\": [%u, %u, %u], "
                  "\"cluster\": [%u, %u, %u], \"shared\": %u, \"cooperative\": %s, \"values\": \"",
                  kernel->number, own->grid[0], own->grid[1], own->grid[2], own->block[0],
                  own->block[1], own->block[2], own->cluster[0], own->cluster[1], own->cluster[2],
                  own->shared, own->cooperative ? "true" : "false");
    for (const unsigned char *at = (void *)key.words;
         at < (unsigned char *)key.words + kernel->bytes; at++)
        buffer_add(&line, (char[]){"0123456789abcdef"[*at >> 4], "0123456789abcdef"[*at & 15]}, 2);
    buffer_put(&line, "\", \"launches\": #, \"ns\": #}}");
    return log_add(&line, (Counter *[]){&shape->launches, &shape->ns});
}

static Shape *add_shape(const Launch *launch, XXH128_hash_t hash) {
    Kernel *kernel = launch->kernel;
    Shape shape = {shapes.count, launch->geometry, XXH3_64bits(key.words, kernel->bytes)};
    if (!list_shape(kernel, &shape)) {
        kernel->shapes = CAPTURE_MOST_SHAPES;
        return NULL;
    }
    Shape *kept = arena_copy(&arena, &shape, sizeof shape);
    table_set(&shapes, hash, (uintptr_t)kept);
    if (++kernel->shapes == CAPTURE_MOST_SHAPES)
        log_omission(kernel->symbol, "it has over %d shapes, and the others are only counted",
                     CAPTURE_MOST_SHAPES);
    return kept;
}

void launches_find(Launch *launch) {
    launch->kernel = find_kernel(launch->symbol, launch->function);
    if (!launch->kernel)
        return;
    launch->parameters = gather_parameters(launch);
    launch->shape = (Shape *)table_get(&shapes, hash_shape(launch));
    if (launch->shape || launch->kernel->shapes == CAPTURE_MOST_SHAPES)
        return;
    find_pointers(launch);
    XXH128_hash_t hash = hash_shape(launch);
    Shape *known = (Shape *)table_get(&shapes, hash);
    launch->shape = known ? known : add_shape(launch, hash);
}

void launches_count(const Launch *launch, uint32_t correlation) {
    Shape *shape = launch->shape;
    if (!launch->kernel)
        return;
    log_count(shape ? &shape->launches : &launch->kernel->other_launches, 1);
    in_flight[correlation % MOST_IN_FLIGHT] =
        (InFlight){correlation, shape ? &shape->ns : &launch->kernel->other_ns};
}

void launches_add_time(const CuptiKernel *record) {
    const InFlight *own = &in_flight[record->correlation % MOST_IN_FLIGHT];
    uint64_t ns = record->end_ns > record->start_ns ? record->end_ns - record->start_ns : 0;
    if (own->ns && own->correlation == record->correlation && !record->graph_node) {
        log_count(own->ns, ns);
        return;
    }
    Kernel *kernel = find_kernel(record->name ? record->name : "?", NULL);
    if (!kernel)
        return;
    log_count(&kernel->other_ns, ns);
    log_count(&kernel->graph_launches, record->graph_node != 0);
}
