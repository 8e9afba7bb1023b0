#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_cannot(const char *verb, const char *path, Error *error) {
    bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return fail(error, ERROR_INPUT, "cannot %s %s: %s; %s", verb, path, strerror(errno),
                full                                 ? "free some space and run the command again"
                : errno == EMFILE || errno == ENFILE ? "raise ulimit -n, or use fewer --jobs"
                                                     : "check the path and its permissions");
}

static void close_file(const int *file) {
    if (*file >= 0)
        close(*file);
}

bool file_read(const char *path, Buffer *contents, Error *error) {
    SCOPED(close_file) int file = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0)
        return file_cannot("read", path, error);
    contents->size = 0;
    char chunk[1 << 16];
    while (GREATER((size_t)status.st_size, contents->size) <= FILE_SIZE_LIMIT) {
        ssize_t size = read(file, chunk, sizeof chunk);
        if (size < 0)
            return file_cannot("read", path, error);
        buffer_add(contents, chunk, (size_t)size);
        if (size == 0)
            return true;
    }
    return fail(error, ERROR_INPUT, "%s is above the limit of 1 GiB; is it the right file?", path);
}

bool file_read_text(const char *path, Buffer *text, Error *error) {
    return file_read(path, text, error) && text_tidy(text, path, error);
}

bool file_read_code(const char *path, Buffer *text, Error *error) {
    if (!file_read_text(path, text, error))
        return false;
    code_tidy(text);
    return true;
}

void code_tidy(Buffer *text) {
    for (char *at = text->data; (at = strchr(at, '\r'));)
        *at = '\n';
}

bool text_tidy(Buffer *text, const char *path, Error *error) {
    if (memchr(text->data, '\0', text->size))
        return fail(error, ERROR_INPUT, "%s is not UTF-8 text (is it UTF-16?); save it as UTF-8",
                    path);
    size_t kept = 0;
    for (size_t i = text_starts_with(text->data, "\xEF\xBB\xBF") ? 3 : 0; i < text->size; i++)
        if (text->data[i] != '\r' || text->data[i + 1] != '\n')
            text->data[kept++] = text->data[i];
    text->size = kept;
    text->data[kept] = '\0';
    return true;
}

static bool write_all(int file, const char *data, size_t size) {
    while (size) {
        ssize_t written = write(file, data, size);
        if (written < 0)
            return false;
        data += written;
        size -= (size_t)written;
    }
    return true;
}

static bool replace(const char *path, const void *data, size_t size, bool durable, Error *error) {
    SCOPED_ARENA(arena);
    if (!folder_make(path_folder(&arena, path), error))
        return false;
    /* Machines that share a folder may share a process id, but hardly an address as well. */
    const char *draft = arena_format(&arena, "%s.%d-%p.tmp", path, getpid(), (void *)&arena);
    int file = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool written = file >= 0 && write_all(file, data, size) && (!durable || fsync(file) == 0);
    if (file >= 0 && close(file) == 0 && written && rename(draft, path) == 0)
        return true;
    file_cannot("write", path, error);
    unlink(draft);
    return false;
}

bool file_write(const char *path, const void *data, size_t size, Error *error) {
    return replace(path, data, size, false, error);
}

bool file_write_durably(const char *path, const void *data, size_t size, Error *error) {
    return replace(path, data, size, true, error);
}

bool file_write_text(const char *path, const char *text, Error *error) {
    return file_write(path, text, strlen(text), error);
}

bool file_is_absent(const char *path) {
    return access(path, F_OK) != 0 && errno == ENOENT;
}

bool file_exists(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

Digest file_text_digest(const char *path) {
    SCOPED_BUFFER(text);
    Error ignored;
    return file_read_text(path, &text, &ignored) ? digest_of(text.data, text.size) : (Digest){0};
}

bool file_digest(const char *path, Digest *digest, Error *error) {
    SCOPED(close_file) int file = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0)
        return file_cannot("read", path, error);
    size_t size = (size_t)status.st_size;
    void *data = mmap(NULL, GREATER(size, 1), PROT_READ, MAP_PRIVATE, file, 0);
    if (data == MAP_FAILED)
        return file_cannot("read", path, error);
    *digest = digest_of(data, size);
    munmap(data, GREATER(size, 1));
    return true;
}

char *file_by_hash(Arena *arena, const char *folder, Digest hash) {
    return arena_format(arena, "%s/%s.bin", folder, hash.hex);
}

bool folder_exists(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool folder_make(const char *path, Error *error) {
    if (folder_exists(path))
        return true;
    SCOPED_ARENA(arena);
    const char *parent = path_folder(&arena, path);
    if (!text_equal(parent, path) && !folder_make(parent, error))
        return false;
    if (mkdir(path, 0777) == 0)
        return true;
    file_cannot("make the folder", path, error);
    return folder_exists(path); /* which another process may just have made */
}

char *folder_temporary(Arena *arena, const char *parent, Error *error) {
    if (!folder_make(parent, error))
        return NULL;
    char *folder = mkdtemp(path_join(arena, parent, "tmp-XXXXXX"));
    if (!folder)
        file_cannot("make a folder in", parent, error);
    return folder;
}

Strings folder_list(Arena *arena, const char *folder, const char *ending) {
    Strings paths = {0};
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.' && text_ends_with(entries[i]->d_name, ending))
            strings_add(&paths, arena, path_join(arena, folder, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return paths;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void folder_remove(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

char *path_join(Arena *arena, const char *folder, const char *path) {
    if (path[0] == '/' || text_equal(folder, "."))
        return arena_text(arena, path);
    return arena_format(arena, "%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", path);
}

char *path_folder(Arena *arena, const char *path) {
    return dirname(arena_text(arena, path));
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_absolute(Arena *arena, const char *path) {
    char *here = getcwd(NULL, 0);
    char *absolute = text_equal(path, ".") && here ? arena_text(arena, here)
                                                   : path_join(arena, here ? here : ".", path);
    free(here);
    return absolute;
}

char *path_with_extension(Arena *arena, const char *path, const char *extension) {
    const char *dot = strrchr(path_name(path), '.');
    return arena_format(arena, "%.*s%s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path,
                        extension);
}

char *path_of_program(Arena *arena, const char *name) {
    const char *search = getenv("PATH");
    Strings folders = text_split(arena, search ? search : "", ":");
    for (size_t i = 0; i < folders.count; i++) {
        char *path = path_join(arena, folders.items[i], name);
        if (file_exists(path) && access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}
