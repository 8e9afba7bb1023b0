#include "capture/capture.h"

#include "base/file.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char header_file[] = "capture.json";

typedef struct {
    int64_t version;
} Header;

typedef struct {
    const char *kernel;
    const char *reason;
} Omission;

/* It has one of these. */
typedef struct {
    const CapturedKernel *kernel;
    const LaunchShape *shape;
    Snapshot *snapshot;
    const Omission *omission;
} LogLine;

static const Schema as_header = RECORD(Header, FIELD(Header, version, &as_integer));
static const Schema as_three = {FORM_ARRAY, 3 * sizeof(int64_t), .item = &as_integer};

const Schema as_geometry =
    RECORD(gs_shape,
    FIELD(gs_shape, grid, &as_three),
    FIELD(gs_shape, block, &as_three),
    FIELD(gs_shape, cluster, &as_three),
    FIELD(gs_shape, shared, &as_integer),
    FIELD(gs_shape, cooperative, &as_flag));

static const Schema as_span = {FORM_ARRAY, sizeof(ParameterSpan), .item = &as_integer};

static const Schema as_region =
    RECORD(Region,
    FIELD(Region, variable, &as_text),
    FIELD(Region, offset, &as_integer),
    FIELD(Region, address, &as_integer),
    FIELD(Region, skip, &as_integer),
    FIELD(Region, bytes, &as_integer),
    FIELD(Region, holds_pointers, &as_flag),
    NAMED_FIELD("before", Region, chunks[BEFORE_LAUNCH], LIST_OF(&as_integer)),
    NAMED_FIELD("after", Region, chunks[AFTER_LAUNCH], LIST_OF(&as_integer)));

static const Schema as_snapshot = RECORD(Snapshot,
    FIELD(Snapshot, shape, &as_integer),
    FIELD(Snapshot, regions, LIST_OF(&as_region)));

static const Schema as_launch_shape =
    RECORD(LaunchShape,
    FIELD(LaunchShape, kernel, &as_integer),
    FIELD(LaunchShape, geometry, &as_geometry, FLAT),
    FIELD(LaunchShape, values, &as_text),
    FIELD(LaunchShape, launches, &as_integer),
    FIELD(LaunchShape, ns, &as_integer),
    FIELD(LaunchShape, snapshot, POINTER_TO(&as_snapshot), OPTIONAL));

/* In a log, a kernel counts only what none of its shapes does. */
static const Schema as_logged_kernel =
    RECORD(CapturedKernel,
    FIELD(CapturedKernel, symbol, &as_text),
    FIELD(CapturedKernel, parameters, LIST_OF(&as_span)),
    NAMED_FIELD("other_launches", CapturedKernel, launches, &as_integer),
    NAMED_FIELD("other_ns", CapturedKernel, ns, &as_integer),
    FIELD(CapturedKernel, graph_launches, &as_integer));

static const Schema as_omission =
    RECORD(Omission,
    FIELD(Omission, kernel, &as_text),
    FIELD(Omission, reason, &as_text));

static const Schema as_log_line =
    RECORD(LogLine,
    FIELD(LogLine, kernel, POINTER_TO(&as_logged_kernel), OPTIONAL),
    FIELD(LogLine, shape, POINTER_TO(&as_launch_shape), OPTIONAL),
    FIELD(LogLine, snapshot, POINTER_TO(&as_snapshot), OPTIONAL),
    FIELD(LogLine, omission, POINTER_TO(&as_omission), OPTIONAL));

const Schema as_captured_kernel = RECORD(CapturedKernel,
    FIELD(CapturedKernel, name, &as_text),
    FIELD(CapturedKernel, symbol, &as_text),
    FIELD(CapturedKernel, parameters, LIST_OF(&as_span)),
    FIELD(CapturedKernel, launches, &as_integer),
    FIELD(CapturedKernel, graph_launches, &as_integer),
    FIELD(CapturedKernel, ns, &as_integer),
    FIELD(CapturedKernel, shapes, LIST_OF(&as_launch_shape)),
    FIELD(CapturedKernel, omissions, &as_strings));

const Schema as_capture = RECORD(Capture,
    FIELD(Capture, kernels, LIST_OF(&as_captured_kernel)),
    FIELD(Capture, omissions, &as_strings),
    FIELD(Capture, processes, &as_integer));

/* What `init` has put in subfolders stays, since scripts read it. */
static void remove_logs(const char *folder, Arena *arena) {
    Strings files = folder_list(arena, folder, "");
    EACH(file, files)
        if (text_ends_with(*file, CAPTURE_LOG) || text_ends_with(*file, CAPTURE_MEMORY))
            unlink(*file);
}

bool capture_create(const char *folder, bool replaces, Error *error) {
    SCOPED_ARENA(arena);
    const char *header = path_join(&arena, folder, header_file);
    if (file_exists(header) && !replaces)
        return fail(error, ERROR_INPUT,
                    "%s holds a capture; choose another folder with --out, or pass --force",
                    folder);
    if (!file_exists(header) && folder_list(&arena, folder, "").count)
        return fail(error, ERROR_INPUT,
                    "%s holds other files; give the capture a folder of its own with --out",
                    folder);
    if (!folder_make(folder, error) ||
        (chmod(folder, S_IRWXU) != 0 && !file_cannot("protect", folder, error)))
        return false;
    remove_logs(folder, &arena);
    return file_write_text(path_join(&arena, folder, ".gitignore"), "*\n", error) &&
           file_write_text(
               header,
               arena_format(&arena, "%s\n",
                            encode_line(&arena, TYPED(as_header, &(Header){CAPTURE_VERSION}))),
               error);
}

/* Where a log's shape went. */
typedef struct {
    size_t kernel;
    size_t position;
} ShapePlace;

typedef struct {
    Capture *capture;
    Arena *arena;
    DigestMap kernels; /* the position of each, by its symbol */
    /* Of the log that is being read. */
    const char *memory;
    Positions own_kernels;
    LIST(ShapePlace) own_shapes;
} Reader;

static size_t position_of(Reader *self, const char *symbol) {
    size_t *known = digest_map_get(&self->kernels, digest_of_text(symbol));
    if (known)
        return *known;
    known = arena_copy(self->arena, &self->capture->kernels.count, sizeof *known);
    digest_map_set(&self->kernels, digest_of_text(symbol), known);
    LIST_ADD(self->arena, &self->capture->kernels)->symbol = symbol;
    return *known;
}

static void add_kernel(Reader *self, const CapturedKernel *logged) {
    size_t position = position_of(self, logged->symbol);
    CapturedKernel *kernel = &self->capture->kernels.items[position];
    *LIST_ADD(self->arena, &self->own_kernels) = position;
    kernel->parameters = kernel->parameters.count ? kernel->parameters : logged->parameters;
    kernel->launches += logged->launches + logged->graph_launches;
    kernel->graph_launches += logged->graph_launches;
    kernel->ns += logged->ns;
}

static bool add_shape(Reader *self, const LaunchShape *shape) {
    if (shape->kernel >= self->own_kernels.count || shape->snapshot)
        return false;
    size_t position = self->own_kernels.items[shape->kernel];
    CapturedKernel *kernel = &self->capture->kernels.items[position];
    *LIST_ADD(self->arena, &self->own_shapes) = (ShapePlace){position, kernel->shapes.count};
    *LIST_ADD(self->arena, &kernel->shapes) = *shape;
    kernel->launches += shape->launches;
    kernel->ns += shape->ns;
    return true;
}

static bool is_whole(const Region *region) {
    size_t chunks = (region->skip + region->bytes + CAPTURE_CHUNK - 1) / CAPTURE_CHUNK;
    return region->skip < CAPTURE_CHUNK && region->bytes >> 48 == 0 &&
           region->chunks[BEFORE_LAUNCH].count == chunks &&
           region->chunks[AFTER_LAUNCH].count == chunks;
}

static bool add_snapshot(Reader *self, Snapshot *snapshot) {
    if (snapshot->shape >= self->own_shapes.count)
        return false;
    ShapePlace place = self->own_shapes.items[snapshot->shape];
    LaunchShape *shape = &self->capture->kernels.items[place.kernel].shapes.items[place.position];
    EACH(region, snapshot->regions)
        if (!is_whole(region) ||
            (!*region->variable && region->offset / 8 >= strlen(shape->values) / 16))
            return false;
    snapshot->file = self->memory;
    shape->snapshot = snapshot;
    return true;
}

static void add_omission(Reader *self, const Omission *omission) {
    size_t position = *omission->kernel ? position_of(self, omission->kernel) : 0;
    Strings *list = *omission->kernel ? &self->capture->kernels.items[position].omissions
                                      : &self->capture->omissions;
    if (strings_find(*list, omission->reason) < 0)
        strings_add(list, self->arena, omission->reason);
}

static bool add_line(Reader *self, const char *text, Error *error) {
    LogLine line = {0};
    if (!decode_text(text, &as_log_line, &line, self->arena, error))
        return false;
    if (line.kernel)
        add_kernel(self, line.kernel);
    if (line.omission)
        add_omission(self, line.omission);
    return ((!line.shape || add_shape(self, line.shape)) &&
            (!line.snapshot || add_snapshot(self, line.snapshot))) ||
           fail(error, ERROR_INPUT, "it does not fit the lines before it");
}

static bool read_log(Reader *self, const char *path, Error *error) {
    SCOPED_BUFFER(text);
    *self = (Reader){self->capture, self->arena, self->kernels,
                     path_with_extension(self->arena, path, CAPTURE_MEMORY)};
    if (!file_read(path, &text, error))
        return false;
    size_t number = 1;
    for (char *line = text.data, *end; line && (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        if (!add_line(self, line, error))
            return fail_within(error, "%s:%zu is damaged, so capture the program again: ", path,
                               number);
        number++;
    }
    return true;
}

/* The name lies between the result, which only a template's symbol has, and the parameters. */
static const char *name_within(const char *declaration, Arena *arena) {
    static const char unnamed[] = "(anonymous namespace)::";
    char *name = arena_text(arena, declaration);
    name += text_starts_with(name, "void ") ? strlen("void ") : 0;
    for (char *at; (at = strstr(name, unnamed));)
        memmove(at, at + strlen(unnamed), strlen(at + strlen(unnamed)) + 1);
    char *end = name + strlen(name);
    for (int depth = 0; end > name && (depth || (!*end && end[-1] == ')'));) {
        end--;
        depth += (*end == ')') - (*end == '(');
    }
    *end = '\0';
    return name;
}

bool capture_demangle(Strings symbols, Strings *names, Arena *arena, Error *error) {
    CommandOutput output;
    Command command = {STRINGS("c++filt", "--no-recurse-limit"),
                       .input = text_join(arena, symbols, "\n"), .package = "binutils"};
    if (!process_succeed(&command, arena, &output, error))
        return false;
    Strings lines = text_split(arena, output.out, "\n");
    EACH(symbol, symbols)
        strings_add(names, arena,
                    lines.count == symbols.count
                        ? name_within(lines.items[POSITION(symbol, symbols)], arena)
                        : *symbol);
    return true;
}

static int by_time(const void *left, const void *right) {
    const CapturedKernel *a = left;
    const CapturedKernel *b = right;
    if (a->ns != b->ns)
        return a->ns < b->ns ? 1 : -1;
    if (a->launches != b->launches)
        return a->launches < b->launches ? 1 : -1;
    return strcmp(a->symbol, b->symbol);
}

static bool name_and_sort(Capture *capture, Arena *arena, Error *error) {
    Strings symbols = {0};
    Strings names = {0};
    if (!capture->kernels.count)
        return true;
    qsort(capture->kernels.items, capture->kernels.count, sizeof(CapturedKernel), by_time);
    EACH(kernel, capture->kernels)
        strings_add(&symbols, arena, kernel->symbol);
    if (!capture_demangle(symbols, &names, arena, error))
        return false;
    EACH(name, names)
        capture->kernels.items[POSITION(name, names)].name = *name;
    return true;
}

static bool check_version(const char *folder, Arena *arena, Error *error) {
    const char *path = path_join(arena, folder, header_file);
    Header header = {0};
    if (file_is_absent(path))
        return fail(error, ERROR_INPUT,
                    "%s is not a capture; make one with `gridsmith capture --out %s -- PROGRAM`",
                    folder, text_shell_word(arena, folder));
    return decode_file(path, &as_header, &header, arena, error) &&
           (header.version == CAPTURE_VERSION ||
            fail(error, ERROR_INPUT,
                 "%s has version %ld, and this release reads version %d; upgrade Gridsmith", path,
                 header.version, CAPTURE_VERSION));
}

bool capture_read(Capture *capture, const char *folder, Arena *arena, Error *error) {
    Strings logs = folder_list(arena, folder, CAPTURE_LOG);
    Reader reader = {capture, arena};
    *capture = (Capture){.processes = logs.count};
    bool is_read = check_version(folder, arena, error);
    EACH(log, logs)
        is_read = is_read && read_log(&reader, *log, error);
    digest_map_free(&reader.kernels);
    return is_read && name_and_sort(capture, arena, error);
}

bool snapshot_read(const Snapshot *snapshot, const Region *region, Moment moment, void *data,
                   size_t bytes, Error *error) {
    int file = open(snapshot->file, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return file_cannot("read", snapshot->file, error);
    bool is_read = bytes <= region->bytes;
    for (size_t done = 0, length; is_read && done < bytes; done += length) {
        size_t at = region->skip + done;
        size_t place = region->chunks[moment].items[at / CAPTURE_CHUNK] + at % CAPTURE_CHUNK;
        length = LESSER(bytes - done, CAPTURE_CHUNK - at % CAPTURE_CHUNK);
        is_read = pread(file, (char *)data + done, length, (off_t)place) == (ssize_t)length;
    }
    close(file);
    return is_read ||
           fail(error, ERROR_INPUT, "%s is cut short; capture the program again", snapshot->file);
}
