/* The command line of an emitted executable. */
#include "program.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

GS_API _Noreturn void gs_die(const gs_program *program, int status, const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    fprintf(stderr, "%s: ", program->name);
    vfprintf(stderr, pattern, values);
    fputc('\n', stderr);
    va_end(values);
    exit(status);
}

static void gs_print_help(const gs_program *program) {
    printf("usage: %s [options]\n\nRuns the kernel with its tuned configuration.\n\n",
           program->name);
    for (int i = 0; i < program->size_count; i++)
        printf("  --%-16s a size (default %lld)\n", program->size_names[i],
               (long long)program->first_size[i]);
    for (int i = 0; i < program->stride_count; i++)
        printf("  --%-16s a stride, in elements (default: dense)\n",
               program->size_names[program->size_count + i]);
    for (const gs_item *item = program->items; item < program->items + program->item_count; item++)
        if (item->optional)
            printf("  --without %-8s pass a null pointer for it\n", item->name);
    for (const gs_item *item = program->items; item < program->items + program->item_count; item++)
        if (item->kind == GS_SCALAR)
            printf("  --%-16s a value of type %s\n", item->name, gs_type_name(item->type));
    puts("  --load NAME=FILE   read a buffer from a .npy file, or from bare elements\n"
         "  --save NAME=FILE   write a buffer afterwards, likewise\n"
         "  --device GPU       its number, or its UUID as nvidia-smi -L gives it (default 0)\n"
         "  --repeat COUNT     launch so many times\n"
         "  --bench            time the launch\n"
         "  --verify           compare with the C reference, and time both\n"
         "  --json             print those figures, or --info, as JSON\n"
         "  --info             list the built-in variants, and the one that would run\n\n"
         "Buffers (those that are not loaded get the script's fills):");
    for (const gs_item *item = program->items; item < program->items + program->item_count; item++)
        if (gs_kind_is(item->kind, GS_DATA | GS_CHECKED))
            printf("  %-18s %s of %s\n", item->name, gs_kind_name(item->kind),
                   gs_type_name(item->type));
    printf("\nExample: %s --bench\n", program->name);
}

static bool gs_is_word(const char *text, size_t length, const char *word) {
    return strlen(word) == length && strncmp(text, word, length) == 0;
}

static gs_bits gs_parse_value(const gs_program *program, const char *name, gs_type type,
                              const char *text) {
    gs_math math = {false};
    char *end = NULL;
    errno = 0;
    gs_bits bits = 0;
    if (gs_is_real(type)) {
        double real = strtod(text, &end);
        bits = gs_bits_of_real(type, real);
        math.failed = !gs_real_fits(type, real);
    } else {
        bits = type == GS_U64 && text[0] != '-'
                   ? strtoull(text, &end, 10)
                   : (gs_bits)gs_convert(&math, type, strtoll(text, &end, 10));
    }
    if (end == text || *end || errno || math.failed)
        gs_die(program, GS_EXIT_USAGE, "--%s takes a number that fits %s, not '%s'", name,
               gs_type_name(type), text);
    return bits;
}

static void gs_parse_file(const gs_program *program, const char *option, const char *text,
                          const char **paths) {
    size_t length = strcspn(text, "=");
    for (int i = 0; i < program->item_count && text[length] && text[length + 1]; i++) {
        gs_kind kind = program->items[i].kind;
        if (gs_kind_is(kind, option[0] == 's' ? GS_DATA | GS_CHECKED : GS_DATA) &&
            gs_is_word(text, length, program->items[i].name)) {
            paths[i] = text + length + 1;
            return;
        }
    }
    gs_die(program, GS_EXIT_USAGE,
           "--%s takes NAME=FILE for a buffer that it can %s, not '%s'; --help lists them", option,
           option, text);
}

static bool gs_parse_setting(const gs_program *program, const char *name, size_t length,
                             const char *value, gs_options *options) {
    for (int i = 0; i < program->size_count + program->stride_count; i++)
        if (gs_is_word(name, length, program->size_names[i])) {
            options->size[i] =
                (int64_t)gs_parse_value(program, program->size_names[i], GS_I64, value);
            return true;
        }
    for (int i = 0; i < program->item_count; i++) {
        const gs_item *item = &program->items[i];
        if (item->optional && gs_is_word(name, length, "without") && strcmp(value, item->name) == 0)
            return options->is_absent[i] = true;
        if (item->kind == GS_SCALAR && gs_is_word(name, length, item->name)) {
            options->bits[i] = gs_parse_value(program, item->name, item->type, value);
            return options->is_set[i] = true;
        }
    }
    if (gs_is_word(name, length, "repeat"))
        options->repeat = (int64_t)gs_parse_value(program, "repeat", GS_U32, value);
    else if (gs_is_word(name, length, "device") && strchr(value, '-') > value)
        setenv("CUDA_VISIBLE_DEVICES", value, true);
    else if (gs_is_word(name, length, "device"))
        options->device = (int)gs_parse_value(program, "device", GS_U16, value);
    else if (gs_is_word(name, length, "load"))
        gs_parse_file(program, "load", value, options->load);
    else if (gs_is_word(name, length, "save"))
        gs_parse_file(program, "save", value, options->save);
    else
        return false;
    return true;
}

static bool gs_parse_switch(const gs_program *program, const char *word, gs_options *options) {
    const char *const names[] = {"--bench", "--verify", "--info", "--json"};
    bool *const switches[] = {&options->bench, &options->verify, &options->info, &options->json};
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
        gs_print_help(program);
        exit(0);
    }
    for (int i = 0; i < 4; i++)
        if (strcmp(word, names[i]) == 0)
            return *switches[i] = true;
    return false;
}

GS_API void gs_parse_options(const gs_program *program, int count, char **words,
                             gs_options *options) {
    for (int i = 0; i < program->size_count + program->stride_count; i++)
        options->size[i] = i < program->size_count ? program->first_size[i] : GS_DENSE;
    options->repeat = 1;
    for (int i = 1; i < count; i++) {
        const char *word = words[i];
        size_t length = strcspn(word, "=");
        if (gs_parse_switch(program, word, options))
            continue;
        const char *value = word[length] ? word + length + 1 : i + 1 < count ? words[++i] : "";
        if (strncmp(word, "--", 2) != 0 ||
            !gs_parse_setting(program, word + 2, length - 2, value, options))
            gs_die(program, GS_EXIT_USAGE, "there is no option '%s'; see --help", word);
    }
}
