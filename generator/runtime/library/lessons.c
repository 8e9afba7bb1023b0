/* The file in which a self-tuning library keeps what it has learnt. It is only ever appended to,
 * a line at a time, and a line that does not check out is ignored, so no damage can do harm. */
#include "library.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { GS_LESSON_VERSION = 1, GS_PATH_BYTES = 4096, GS_MAX_LESSON_LINES = 100000 };

typedef struct {
    int64_t size[GS_MAX_SIZES];
    int variant;
} gs_lesson;

static void gs_lessons_path(const gs_library *library, char path[GS_PATH_BYTES]) {
    static const char *const homes[][2] = {
        {"GRIDSMITH_STATE", ""}, {"XDG_CACHE_HOME", "/gridsmith"}, {"HOME", "/.cache/gridsmith"}};
    path[0] = '\0';
    for (int i = 0; i < 3 && !path[0]; i++) {
        const char *home = getenv(homes[i][0]);
        if (home && home[0] &&
            snprintf(path, GS_PATH_BYTES, "%s%s/%s.state", home, homes[i][1], library->name) >=
                GS_PATH_BYTES)
            path[0] = '\0';
    }
}

/* Ties a lesson to these variants and this model of GPU. */
static unsigned long long gs_lesson_seal(const gs_library *library, const char *gpu,
                                         const gs_lesson *lesson) {
    uint64_t seal = (uint64_t)lesson->variant;
    for (const char *text = library->identity; *text; text++)
        seal = gs_random(seal, (unsigned char)*text);
    for (; *gpu; gpu++)
        seal = gs_random(seal, (unsigned char)*gpu);
    for (int i = 0; i < library->size_count; i++)
        seal = gs_random(seal, (uint64_t)lesson->size[i]);
    return seal;
}

/* A line is: the version, the seal, the variant, and the size. */
static bool gs_lesson_parse(const gs_library *library, const char *gpu, char *line,
                            gs_lesson *lesson) {
    *lesson = (gs_lesson){.variant = 0};
    bool known = strtol(line, &line, 10) == GS_LESSON_VERSION;
    unsigned long long seal = strtoull(line, &line, 16);
    lesson->variant = (int)strtol(line, &line, 10);
    for (int i = 0; i < library->size_count; i++)
        lesson->size[i] = strtoll(line, &line, 10);
    return known && lesson->variant >= 0 && lesson->variant < library->variant_count &&
           seal == gs_lesson_seal(library, gpu, lesson);
}

static void gs_lessons_read(const gs_library *library, const char *gpu, const char *path,
                            void (*learn)(void *, const gs_lesson *), void *learner) {
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    char line[256];
    gs_lesson lesson;
    for (int lines = 0; file && lines < GS_MAX_LESSON_LINES && fgets(line, sizeof line, file);
         lines++)
        if (gs_lesson_parse(library, gpu, line, &lesson))
            learn(learner, &lesson);
    if (file)
        fclose(file);
}

static bool gs_lesson_save(const gs_library *library, const char *gpu, char *path,
                           const gs_lesson *lesson) {
    for (char *slash = path[0] ? strchr(path + 1, '/') : NULL; slash;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    char line[256];
    int length = sprintf(line, "\n%d %016llx %d", GS_LESSON_VERSION,
                         gs_lesson_seal(library, gpu, lesson), lesson->variant);
    for (int i = 0; i < library->size_count; i++)
        length += sprintf(line + length, " %lld", (long long)lesson->size[i]);
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0666);
    bool saved = file >= 0 && write(file, line, (size_t)length) == length;
    return file >= 0 && close(file) == 0 && saved;
}
