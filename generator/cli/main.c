#include "cli/options.h"
#include "device/sanitizer.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

extern const Subcommand command_build, command_tune, command_emit, command_check, command_space,
    command_replay, command_explain, command_report, command_export, command_merge, command_capture,
    command_init, command_devices, command_toolkit;

static const Subcommand *const commands[] = {
    &command_build,   &command_tune,    &command_emit,    &command_check,   &command_space,
    &command_replay,  &command_explain, &command_report,  &command_export,  &command_merge,
    &command_capture, &command_init,    &command_devices, &command_toolkit, NULL,
};

static void print_help(FILE *out) {
    fputs("Gridsmith tunes a CUDA kernel, and builds the best variant into an executable and a "
          "library.\n\n"
          "usage: gridsmith COMMAND [options]\n\n",
          out);
    for (size_t i = 0; commands[i]; i++)
        fprintf(out, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n`gridsmith COMMAND --help` lists a command's options.\nExample: gridsmith build "
          "tuning/matadd.lua\n",
          out);
}

static bool run(const Subcommand *command, Strings words, Error *error) {
    Options options;
    bool done = options_parse(&options, command, words, error);
    if (done && options.help)
        options_print_help(command);
    else if (done)
        done = command->run(&options, error);
    arena_free(&options.arena);
    return done;
}

static bool dispatch(Strings words, Error *error) {
    SCOPED_ARENA(arena);
    const char *name = words.items[0];
    if (text_equal(name, "--version"))
        return puts("gridsmith " GRIDSMITH_VERSION) >= 0;
    if (text_equal(name, "help") && words.count > 1)
        return dispatch(STRINGS(words.items[1], "--help"), error);
    if (strings_find(STRINGS("help", "--help", "-h"), name) >= 0) {
        print_help(stdout);
        return true;
    }
    Strings names = {0};
    for (size_t i = 0; commands[i]; i++) {
        if (text_equal(name, commands[i]->name))
            return run(commands[i], (Strings){words.items + 1, words.count - 1}, error);
        strings_add(&names, &arena, commands[i]->name);
    }
    return fail(error, ERROR_INPUT, "there is no command '%s'%s", name,
                text_suggest(&arena, name, names));
}

int main(int count, const char **words) {
    Error error = {0};
    if (count < 2) {
        print_help(stderr);
        return ERROR_INPUT;
    }
    if (text_equal(words[1], SANITIZER_WORKER))
        return sanitizer_serve();
    process_catch_signals();
    bool done = dispatch((Strings){words + 1, (size_t)count - 1}, &error) &&
                ((fflush(stdout) == 0 && !ferror(stdout)) ||
                 fail(&error, ERROR_INPUT, "cannot write the output: %s", strerror(errno)));
    if (process_check(&error) && done)
        return 0;
    fflush(stdout);
    fprintf(stderr, "gridsmith: %s\n", error.message);
    return error.kind;
}
