/* The module gridsmith.inspection. Each function takes and gives plain tables, and counts from 0.
 */
#include "script/binding.h"

#include "base/file.h"
#include "capture/extract.h"
#include "compile/signature.h"
#include "compile/source/scan.h"
#include "compile/specialize/kernel.h"
#include "compile/specialize/reach.h"

#include <string.h>

enum { FOLDERS_UP = 4 };

static Inspection *inspection_of(lua_State *lua) {
    return script_of(lua)->options.inspection;
}

static const char *folder_of(lua_State *lua) {
    return inspection_of(lua)->pool->toolchain->folder;
}

/* All of it lives as long as the script, so that a Lua error leaks nothing. */
static Arena *arena_of(lua_State *lua) {
    return &script_of(lua)->arena;
}

/* The time that a compiler or a kernel took is not Lua's. */
static int give(lua_State *lua, bool worked, Typed answer, const Error *error) {
    script_of(lua)->started = 0;
    if (!worked)
        return script_raise(lua, error);
    push_typed(lua, answer);
    return 1;
}

static bool read_sources(const char *folder, const Unit *unit, Strings *texts, Strings *foreign,
                         Arena *arena, Error *error) {
    SCOPED(scan_free) Scan scan = {0};
    if (!scan_unit(&scan, folder, unit, error))
        return false;
    EACH(name, scan.foreign)
        strings_add(foreign, arena, arena_text(arena, *name));
    EACH(file, scan.files) {
        SCOPED_BUFFER(text);
        if (!file_read_code(path_join(arena, folder, file->name), &text, error))
            return false;
        strings_add(texts, arena, text_made_valid(arena, text.data));
    }
    return true;
}

/* Takes a unit. Gives the texts of its source and its own headers, and the names of its other ones.
 */
static int inspect_sources(lua_State *lua) {
    Unit unit = {0};
    Strings lists[2] = {0};
    Error error;
    pop_typed(lua, &as_unit, &unit, arena_of(lua));
    bool worked = read_sources(folder_of(lua), &unit, &lists[0], &lists[1], arena_of(lua), &error);
    return give(lua, worked, TYPED(as_strings, &lists[0]), &error) +
           give(lua, worked, TYPED(as_strings, &lists[1]), &error);
}

/* Takes a kernel's name and a text. Gives the text of each declaration that the kernel might use.
 */
static int inspect_reach(lua_State *lua) {
    Arena *arena = arena_of(lua);
    const char *name = kernel_base_name(luaL_checkstring(lua, 1), arena);
    Declarations all = {0};
    Strings texts = {0};
    declarations_add(&all, luaL_checkstring(lua, 2), arena);
    EACH(kernel, all) {
        Reach reach = kernel_is(kernel, name) ? reach_from(kernel, all, arena) : (Reach){0};
        EACH(reached, reach)
            strings_add(&texts, arena, tokens_text(reached->declaration->tokens, arena));
    }
    return give(lua, true, TYPED(as_strings, &texts), NULL);
}

/* Takes a source and a header's name. Gives the nearest folders that hold such a header, among
 * those that the source lies in and their own folders. */
static int inspect_find_header(lua_State *lua) {
    Arena *arena = arena_of(lua);
    const char *above = path_folder(arena, luaL_checkstring(lua, 1));
    const char *header = luaL_checkstring(lua, 2);
    Strings found = {0};
    for (int i = 0; i <= FOLDERS_UP && !found.count; i++, above = path_join(arena, above, "..")) {
        const char *folder = path_join(arena, folder_of(lua), above);
        Strings places = folder_list(arena, folder, "");
        strings_add(&places, arena, folder);
        EACH(place, places)
            if (file_exists(path_join(arena, *place, header)))
                strings_add(&found, arena, scan_relative_path(arena, folder_of(lua), *place));
    }
    return give(lua, true, TYPED(as_strings, &found), NULL);
}

typedef struct {
    const char *log; /* NULL if it compiled */
    bool lacks_compiler;
    Image image;
    Formals parameters; /* of a probe's one kernel */
    Formals types;
} Compiled;

static const Schema as_formal =
    RECORD(Formal,
    FIELD(Formal, bytes, &as_integer),
    FIELD(Formal, type, &as_text));

static const Schema as_compiled =
    RECORD(Compiled,
    FIELD(Compiled, log, &as_text, OPTIONAL),
    FIELD(Compiled, lacks_compiler, &as_flag),
    FIELD(Compiled, image, &as_image),
    FIELD(Compiled, parameters, LIST_OF(&as_formal)),
    FIELD(Compiled, types, LIST_OF(&as_formal)));

static bool compile(Pool *pool, const Unit *unit, Compiled *compiled, Arena *arena, Error *error) {
    SCOPED_BUFFER(binary);
    const Build *build = pool_request(pool, unit, COMPILE_ALONE, error);
    if (!build || !pool_wait(pool, build, error)) {
        *compiled = (Compiled){arena_text(arena, error->message), true};
        return error->kind == ERROR_MISSING;
    }
    *compiled =
        (Compiled){build->binary.blame ? build->binary.log : NULL, .image = build->binary.image};
    if (compiled->log || !unit->probe)
        return true;
    if (!file_read(file_by_hash(arena, pool->toolchain->cache, compiled->image.hash), &binary,
                   error))
        return false;
    compiled->parameters = signature_read(&binary, 0, arena);
    compiled->types = signature_read(&binary, 1, arena);
    return true;
}

/* Takes units, and compiles them side by side. */
static int inspect_compile(lua_State *lua) {
    Pool *pool = inspection_of(lua)->pool;
    Units units = {0};
    LIST(Compiled) all = {0};
    Error error;
    bool worked = true;
    pop_typed(lua, &as_units, &units, arena_of(lua));
    EACH(unit, units)
        pool_request(pool, unit, COMPILE_ALONE, &error);
    EACH(unit, units)
        worked =
            worked && compile(pool, unit, LIST_ADD(arena_of(lua), &all), arena_of(lua), &error);
    return give(lua, worked, (Typed){LIST_OF(&as_compiled), &all}, &error);
}

static int inspect_demangle(lua_State *lua) {
    Strings symbols = {0};
    Strings names = {0};
    Error error;
    pop_typed(lua, &as_strings, &symbols, arena_of(lua));
    bool worked = !symbols.count || capture_demangle(symbols, &names, arena_of(lua), &error);
    return give(lua, worked, TYPED(as_strings, &names), &error);
}

/* Takes a kernel's position in the capture. The two functions below then work on that one. */
static int inspect_choose(lua_State *lua) {
    Inspection *self = inspection_of(lua);
    self->relauncher.kernel = &self->capture.kernels.items[luaL_checkinteger(lua, 1)];
    return 0;
}

static int inspect_relaunch(lua_State *lua) {
    Relaunch request = {0};
    RelaunchResult result = {0};
    Error error;
    pop_typed(lua, &as_relaunch, &request, arena_of(lua));
    bool worked =
        relaunch_run(&inspection_of(lua)->relauncher, &request, &result, arena_of(lua), &error);
    return give(lua, worked, TYPED(as_relaunch_result, &result), &error);
}

static int inspect_extract(lua_State *lua) {
    Extraction asked = {0};
    ValueRange range = {0};
    Error error;
    pop_typed(lua, &as_extraction, &asked, arena_of(lua));
    asked.path = path_join(arena_of(lua), folder_of(lua), asked.path);
    bool worked = extract_buffer(inspection_of(lua)->relauncher.kernel, &asked, &range, &error);
    return give(lua, worked, TYPED(as_value_range, &range), &error);
}

/* Takes a type and an element's bits. */
static int inspect_value(lua_State *lua) {
    gs_type type = (gs_type)luaL_checkoption(lua, 1, NULL, as_element_type.names);
    lua_pushnumber(lua, gs_value(type, (gs_bits)luaL_checkinteger(lua, 2)));
    return 1;
}

int open_inspection(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"choose", inspect_choose},
        {"compile", inspect_compile},
        {"demangle", inspect_demangle},
        {"extract", inspect_extract},
        {"find_header", inspect_find_header},
        {"reach", inspect_reach},
        {"relaunch", inspect_relaunch},
        {"sources", inspect_sources},
        {"value", inspect_value},
        {NULL, NULL},
    };
    if (!inspection_of(lua))
        return luaL_error(lua, "gridsmith.inspection is for `gridsmith init` alone");
    luaL_newlib(lua, functions);
    return 1;
}
