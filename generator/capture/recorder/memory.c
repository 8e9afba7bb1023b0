/* Keeps the memory that a launch can reach, before it and after it. */
#include "capture/recorder/recorder.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATIENCE_S = 10, WORDS_SEARCHED = 256 };
/* A kernel's first shapes are kept at once, and later ones when they have been launched so often.
 */
enum { FIRST_KEPT = 3, MOST_KEPT = 8, FREQUENT = 8 };

typedef LIST(uint64_t) Offsets;

/* From a pointer to the end of its allocation, or the whole of a variable. */
typedef struct {
    const char *variable;
    size_t offset; /* of the pointer among the parameters */
    gs_address address;
    size_t skip; /* chunks are counted from the allocation's start, so that pointers share them */
    size_t bytes;
    bool holds_pointers;
    Offsets chunks[2];
} Region;

static int file;
static const char *folder;
static uint64_t most_bytes;
static const char *wanted;
static Arena lasting;
static Table stored;
static uint64_t stored_bytes;

/* The launch that is being kept. */
static struct {
    Launch launch;
    LIST(Region) regions;
    void *own_stream;
    int capture_mode;
    uint64_t room;
    const char *problem;
    Arena arena;
} now;

void memory_start(int memory_file, const char *path, uint64_t bytes, const char *kernel) {
    file = memory_file;
    folder = arena_text(&lasting, path);
    most_bytes = bytes;
    wanted = kernel && *kernel ? arena_text(&lasting, kernel) : NULL;
}

static bool give_up(const char *problem) {
    now.problem = problem;
    return false;
}

/* The limit is on all processes together. */
static uint64_t room_left(void) {
    uint64_t taken = 0;
    struct stat status;
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode))
            taken += (uint64_t)status.st_size;
    if (listing)
        closedir(listing);
    return most_bytes - LESSER(taken, most_bytes);
}

/* Only the launch's own stream is waited for, since a kernel on another may be waiting for it. */
static bool wait_for_stream(void) {
    enum { UNTIMED = 2, PAUSE_US = 200 };
    void *event = NULL;
    int status = vendor.cuEventCreate(&event, UNTIMED);
    status = status ? status : vendor.cuEventRecord(event, now.launch.stream);
    status = status ? status : vendor.cuEventQuery(event);
    for (int i = 0; status == GS_CU_NOT_READY && i < PATIENCE_S * 1000000 / PAUSE_US; i++) {
        usleep(PAUSE_US);
        status = vendor.cuEventQuery(event);
    }
    if (event)
        vendor.cuEventDestroy_v2(event);
    return status == 0 || give_up(status == GS_CU_NOT_READY ? "its stream was still busy after 10 s"
                                                            : "its stream had an error");
}

static bool store_chunk(const char *chunk, size_t bytes, Offsets *offsets) {
    XXH128_hash_t hash = XXH3_128bits(chunk, bytes);
    if (!table_get(&stored, hash)) {
        if (bytes > now.room)
            return give_up("the capture had reached its limit; raise --limit, or name this kernel "
                           "with --kernel");
        if (pwrite(file, chunk, bytes, (off_t)stored_bytes) != (ssize_t)bytes)
            return give_up("the disk was full");
        table_set(&stored, hash, stored_bytes + 1);
        stored_bytes += bytes;
        now.room -= bytes;
    }
    *LIST_ADD(&now.arena, offsets) = table_get(&stored, hash) - 1;
    return true;
}

static bool has_pointer(const char *data, size_t bytes) {
    for (size_t at = 0; at + sizeof(gs_address) <= bytes; at += sizeof(gs_address)) {
        gs_address word;
        memcpy(&word, data + at, sizeof word);
        if (is_device_address(word))
            return true;
    }
    return false;
}

static bool store_region(Region *region, bool is_after) {
    static char chunk[CAPTURE_CHUNK];
    size_t total = region->skip + region->bytes;
    for (size_t at = 0; at < total; at += CAPTURE_CHUNK) {
        size_t bytes = LESSER(total - at, CAPTURE_CHUNK);
        if (vendor.cuMemcpyDtoHAsync_v2(chunk, region->address - region->skip + at, bytes,
                                        now.own_stream) != 0 ||
            vendor.cuStreamSynchronize(now.own_stream) != 0)
            return give_up("its memory could not be read");
        if (at == 0 && !is_after)
            region->holds_pointers =
                has_pointer(chunk + region->skip,
                            LESSER(bytes - region->skip, WORDS_SEARCHED * sizeof(void *)));
        if (!store_chunk(chunk, bytes, &region->chunks[is_after]))
            return false;
    }
    return true;
}

static bool store_all(bool is_after) {
    if (!wait_for_stream())
        return false;
    EACH(region, now.regions)
        if (!store_region(region, is_after))
            return false;
    return true;
}

static void find_buffers(void) {
    const Kernel *kernel = now.launch.kernel;
    const gs_address *words = (const void *)now.launch.parameters;
    for (size_t i = 0; i < kernel->bytes / sizeof *words; i++) {
        gs_address base = 0;
        size_t bytes = 0;
        if (!kernel->is_pointer[i] || vendor.cuMemGetAddressRange_v2(&base, &bytes, words[i]) != 0)
            continue;
        size_t skip = (words[i] - base) % CAPTURE_CHUNK;
        size_t most = (size_t)CAPTURE_MOST_CHUNKS * CAPTURE_CHUNK - skip;
        *LIST_ADD(&now.arena, &now.regions) =
            (Region){"", i * sizeof *words, words[i], skip, LESSER(base + bytes - words[i], most)};
    }
}

static void find_variables(void) {
    void *function = NULL;
    void *module = NULL;
    if (vendor.cuKernelGetFunction(&function, now.launch.function) != 0)
        function = now.launch.function;
    if (vendor.cuFuncGetModule(&module, function) != 0)
        return;
    Strings variables = variables_known();
    EACH(name, variables) {
        Region region = {*name};
        if (vendor.cuModuleGetGlobal_v2(&region.address, &region.bytes, module, *name) == 0)
            *LIST_ADD(&now.arena, &now.regions) = region;
    }
}

/* A program that tries several blocks on one problem needs only one of them kept. */
static bool is_wanted(const Kernel *kernel, const Shape *shape) {
    size_t scale = wanted ? 2 : 1;
    if (!shape || shape->was_tried || kernel->attempts >= scale * MOST_KEPT ||
        (kernel->attempts >= scale * FIRST_KEPT && shape->launches.value != FREQUENT) ||
        (wanted && !strstr(kernel->symbol, wanted)))
        return false;
    EACH(other, kernel->kept)
        if ((*other)->scalars == shape->scalars &&
            memcmp((*other)->geometry.block, shape->geometry.block, sizeof shape->geometry.block) !=
                0)
            return false;
    return true;
}

static void put_offsets(Buffer *line, const char *name, Offsets offsets) {
    buffer_format(line, ", \"%s\": [", name);
    EACH(offset, offsets)
        buffer_format(line, "%s%lu", offset > offsets.items ? "," : "", *offset);
    buffer_put(line, "]");
}

static void list_snapshot(void) {
    SCOPED_BUFFER(line);
    buffer_format(&line, "{\"snapshot\": {\"shape\": %zu, \"regions\": [",
                  now.launch.shape->number);
    EACH(region, now.regions) {
        buffer_format(&line, "%s{\"variable\": ", region > now.regions.items ? ", " : "");
        put_quoted(&line, region->variable);
        buffer_format(&line,
                      ", \"offset\": %zu, \"address\": %llu, \"skip\": %zu, \"bytes\": %zu, "
                      "\"holds_pointers\": %s",
                      region->offset, region->address, region->skip, region->bytes,
                      region->holds_pointers ? "true" : "false");
        put_offsets(&line, "before", region->chunks[0]);
        put_offsets(&line, "after", region->chunks[1]);
        buffer_put(&line, "}");
    }
    buffer_put(&line, "]}}");
    if (log_add(&line, NULL))
        *LIST_ADD(&lasting, &now.launch.kernel->kept) = now.launch.shape;
}

static void end(void) {
    Kernel *kernel = now.launch.kernel;
    if (now.problem && !kernel->has_omission)
        log_omission(kernel->symbol, "the memory of a launch was not kept, because %s",
                     now.problem);
    kernel->has_omission |= now.problem != NULL;
    if (now.own_stream)
        vendor.cuStreamDestroy_v2(now.own_stream);
    vendor.cuThreadExchangeStreamCaptureMode(&now.capture_mode);
    arena_free(&now.arena);
    memset(&now, 0, sizeof now);
}

/* In the relaxed mode, these calls do not spoil a graph that another stream is capturing. */
bool memory_begin(const Launch *launch) {
    enum { RELAXED = 2, NON_BLOCKING = 1 };
    if (!launch->kernel || !is_wanted(launch->kernel, launch->shape))
        return false;
    launch->shape->was_tried = true;
    launch->kernel->attempts++;
    now.launch = *launch;
    now.room = room_left();
    now.capture_mode = RELAXED;
    vendor.cuThreadExchangeStreamCaptureMode(&now.capture_mode);
    find_buffers();
    find_variables();
    if (vendor.cuStreamCreate(&now.own_stream, NON_BLOCKING) != 0)
        give_up("no stream could be made");
    else if (store_all(false))
        return true;
    end();
    return false;
}

void memory_finish(bool was_launched) {
    if (was_launched && store_all(true))
        list_snapshot();
    end();
}
