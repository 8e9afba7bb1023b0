/* The module gridsmith.native: what our Lua modules cannot do in Lua. */
#include "runtime/call.h"
#include "script/binding.h"

#include "base/embedded.h"
#include "base/file.h"
#include "compile/source/declarations.h"
#include "compile/source/implied.h"
#include "formats/sheet.h"
#include "model/checks.h"
#include "model/plan.h"

#include <string.h>

static const char *script_path(lua_State *lua, Arena *arena, const char *path) {
    return path_join(arena, script_of(lua)->job.folder, path);
}

static int native_exists(lua_State *lua) {
    const char *path = luaL_checkstring(lua, 1);
    SCOPED_ARENA(arena);
    lua_pushboolean(lua, file_exists(script_path(lua, &arena, path)));
    return 1;
}

static bool push_text(lua_State *lua, const char *path, Error *error) {
    SCOPED_BUFFER(text);
    return file_read_text(path, &text, error) && lua_pushlstring(lua, text.data, text.size);
}

/* Gives a file's chunk and its text. */
static int native_load(lua_State *lua) {
    const char *path = luaL_checkstring(lua, 1);
    Error error;
    if (!push_text(lua, path, &error))
        return script_raise(lua, &error);
    const char *text = lua_tostring(lua, 2);
    const char *code = text[0] == '#' ? text + strcspn(text, "\n") : text;
    if (luaL_loadbufferx(lua, code, strlen(code), lua_pushfstring(lua, "@%s", path), "t") != LUA_OK)
        return lua_error(lua);
    return 1;
}

static int native_absolute(lua_State *lua) {
    const char *path = luaL_checkstring(lua, 1);
    SCOPED_ARENA(arena);
    lua_pushstring(lua, path_absolute(&arena, path));
    return 1;
}

static bool digest_data(lua_State *lua, const char *path, Digest *digest, Error *error) {
    SCOPED_ARENA(arena);
    return file_digest(script_path(lua, &arena, path), digest, error);
}

static int native_file_digest(lua_State *lua) {
    Digest digest;
    Error error;
    if (!digest_data(lua, luaL_checkstring(lua, 1), &digest, &error))
        return script_raise(lua, &error);
    lua_pushstring(lua, digest.hex);
    return 1;
}

/* Puts bytes in the cache, where workers can read them, and gives their digest. */
static int native_keep(lua_State *lua) {
    size_t size;
    const char *data = luaL_checklstring(lua, 1, &size);
    Digest digest = digest_of(data, size);
    const char *path = job_cache_path(&script_of(lua)->job, &script_of(lua)->arena, digest);
    Digest kept;
    Error error;
    if (!(file_digest(path, &kept, &error) && digest_equal(kept, digest)) &&
        !file_write(path, data, size, &error))
        return script_raise(lua, &error);
    lua_pushstring(lua, digest.hex);
    return 1;
}

static int native_hash(lua_State *lua) {
    size_t size;
    const char *text = luaL_checklstring(lua, 1, &size);
    lua_pushinteger(lua, (lua_Integer)(digest_number(text, size) >> 1));
    return 1;
}

/* Nil if the number does not fit. */
static int native_bits(lua_State *lua) {
    gs_type type = (gs_type)luaL_checkoption(lua, 1, NULL, as_element_type.names);
    double value = luaL_checknumber(lua, 2);
    lua_pushinteger(lua, (lua_Integer)gs_bits_of_real(type, value));
    if (!gs_real_fits(type, value))
        lua_pushnil(lua);
    return 1;
}

static int native_suggest(lua_State *lua) {
    const char *word = luaL_checkstring(lua, 1);
    SCOPED_ARENA(arena);
    Strings names = {0};
    pop_typed(lua, &as_strings, &names, &arena);
    lua_pushstring(lua, text_suggest(&arena, word, names));
    return 1;
}

/* Takes a source and the include folders. */
static int native_implied_macros(lua_State *lua) {
    SCOPED_ARENA(arena);
    Unit unit = {luaL_checkstring(lua, 1)};
    pop_typed(lua, &as_strings, &unit.include, &arena);
    Strings names = implied_macros(script_of(lua)->job.folder, &unit, &arena);
    push_typed(lua, TYPED(as_strings, &names));
    return 1;
}

/* A declaration as lua/cuda.lua reads it. */
typedef struct {
    Strings names;
    const char *kernel; /* with its namespaces; NULL unless it is one */
    const char *template_header;
    Strings parameters;
    const char *body;
} Declared;

static const Schema as_declared =
    RECORD(Declared,
    FIELD(Declared, names, &as_strings),
    FIELD(Declared, kernel, &as_text, OPTIONAL),
    FIELD(Declared, template_header, &as_text),
    FIELD(Declared, parameters, &as_strings),
    FIELD(Declared, body, &as_text));

/* Gives those of a text that have a body. */
static int native_declarations(lua_State *lua) {
    const char *text = luaL_checkstring(lua, 1);
    SCOPED_ARENA(arena);
    Declarations declarations = {0};
    LIST(Declared) all = {0};
    declarations_add(&declarations, text, &arena);
    EACH(declaration, declarations) {
        if (!declaration->body.count)
            continue;
        Declared *own = LIST_ADD(&arena, &all);
        EACH(name, declaration->names)
            strings_add(&own->names, &arena, token_text(**name, &arena));
        EACH(parameter, declaration->parameters)
            strings_add(&own->parameters, &arena, tokens_text(*parameter, &arena));
        if (tokens_have_any(declaration->head, "__global__"))
            own->kernel = arena_format(&arena, "%s%s", declaration->scope,
                                       token_text(*declaration->name, &arena));
        own->template_header = tokens_text(declaration->template_header, &arena);
        own->body = tokens_text(declaration->body, &arena);
    }
    push_typed(lua, (Typed){LIST_OF(&as_declared), &all});
    return 1;
}

/* Gives the header of a list of sizes, and then its rows. */
static int native_sheet(lua_State *lua) {
    SCOPED_ARENA(arena);
    SheetRows rows = {0};
    Error error;
    if (!sheet_read_sizes(script_path(lua, &arena, luaL_checkstring(lua, 1)), &rows, &arena,
                          &error)) {
        arena_free(&arena);
        return script_raise(lua, &error);
    }
    push_typed(lua, TYPED(as_sheet_rows, &rows));
    return 1;
}

static int unknown_parameter(lua_State *lua) {
    const Parameters *parameters = &script_of(lua)->job.parameters;
    push_function(lua, "check", "strict");
    lua_newtable(lua);
    for (size_t i = 0; i < parameters->count; i++) {
        lua_pushboolean(lua, true);
        lua_setfield(lua, -2, parameters->items[i].name);
    }
    lua_pushliteral(lua, "the configuration");
    lua_call(lua, 2, 1);
    lua_pushvalue(lua, 2);
    lua_gettable(lua, -2);
    return 1;
}

/* The __index of the configuration that a constraint sees. */
static int native_read_parameter(lua_State *lua) {
    Script *script = script_of(lua);
    const Parameters *parameters = &script->job.parameters;
    const char *name = lua_type(lua, 2) == LUA_TSTRING ? lua_tostring(lua, 2) : "";
    for (size_t i = 0; i < parameters->count; i++)
        if (strcmp(name, parameters->items[i].name) == 0) {
            script->evaluator.read |= 1ULL << i;
            push_value(lua, parameters->items[i].values.items[script->evaluator.config->index[i]]);
            return 1;
        }
    return unknown_parameter(lua);
}

static int native_shipped_search(lua_State *lua) {
    const char *path = lua_pushfstring(lua, SHIPPED_SEARCHES "%s.lua", luaL_checkstring(lua, 1));
    const char *text = embedded_text(path);
    return text &&
           luaL_loadbuffer(lua, text, strlen(text), lua_pushfstring(lua, "@%s", path)) == LUA_OK;
}

static int native_strategy_names(lua_State *lua) {
    lua_Integer count = 0;
    lua_newtable(lua);
    for (const Strategy *const *strategy = strategies; *strategy; strategy++) {
        lua_pushstring(lua, (*strategy)->name);
        lua_rawseti(lua, -2, ++count);
    }
    for (const Embedded *file = embedded_files; file->path; file++)
        if (text_starts_with(file->path, SHIPPED_SEARCHES)) {
            lua_pushlstring(lua, path_name(file->path), strcspn(path_name(file->path), "."));
            lua_rawseti(lua, -2, ++count);
        }
    return 1;
}

static void set_text(lua_State *lua, const char *name, const char *text) {
    lua_pushstring(lua, text);
    lua_setfield(lua, -2, name);
}

/* A list of {name, bytes, is_real, is_signed, part, rel, abs}. */
static void push_types(lua_State *lua) {
    lua_newtable(lua);
    for (gs_type type = 0; type < GS_TYPE_COUNT; type++) {
        Setting columns[] = {{"name", TEXT_VALUE(gs_type_name(type))},
                             {"bytes", INTEGER_VALUE(gs_size_of(type))},
                             {"is_real", FLAG_VALUE(gs_is_real(type))},
                             {"is_signed", FLAG_VALUE(gs_is_signed(type))},
                             {"part", TEXT_VALUE(gs_type_name(gs_part_of(type)))},
                             {"rel", REAL_VALUE(element_types[type].rule.rel)},
                             {"abs", REAL_VALUE(element_types[type].rule.abs)}};
        push_typed(lua, TYPED(as_settings, (&(Settings){columns, COUNT_OF(columns)})));
        lua_rawseti(lua, -2, type + 1);
    }
}

/* The limits that C's arrays set. Lua holds the scripts to them. */
static void push_limits(lua_State *lua) {
    Setting limits[] = {{"arguments", INTEGER_VALUE(GS_MAX_ARGUMENTS)},
                        {"composed_bytes", INTEGER_VALUE(GS_MAX_COMPOSED_BYTES)},
                        {"numbers", INTEGER_VALUE(GS_MAX_NUMBERS)},
                        {"parameters", INTEGER_VALUE(MAX_PARAMETERS)},
                        {"rank", INTEGER_VALUE(GS_MAX_RANK)},
                        {"size_names", INTEGER_VALUE(GS_MAX_SIZES)},
                        {"steps", INTEGER_VALUE(GS_MAX_STEPS)},
                        {"strides", INTEGER_VALUE(GS_MAX_STRIDES)},
                        {"values", INTEGER_VALUE(MAX_VALUES)}};
    push_typed(lua, TYPED(as_settings, (&(Settings){limits, COUNT_OF(limits)})));
}

int open_native(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"absolute", native_absolute},
        {"bits", native_bits},
        {"declarations", native_declarations},
        {"exists", native_exists},
        {"file_digest", native_file_digest},
        {"hash", native_hash},
        {"implied_macros", native_implied_macros},
        {"keep", native_keep},
        {"load", native_load},
        {"parse_json", native_parse_json},
        {"read_parameter", native_read_parameter},
        {"sheet", native_sheet},
        {"shipped_search", native_shipped_search},
        {"strategy_names", native_strategy_names},
        {"suggest", native_suggest},
        {NULL, NULL},
    };
    const Script *script = script_of(lua);
    luaL_newlib(lua, functions);
    set_text(lua, "path", script->job.path);
    set_text(lua, "folder", script->job.folder);
    set_text(lua, "device", script->options.device);
    push_limits(lua);
    lua_setfield(lua, -2, "limits");
    push_types(lua);
    lua_setfield(lua, -2, "types");
    Strings check_names = CHECK_NAMES;
    push_typed(lua, TYPED(as_strings, &check_names));
    lua_setfield(lua, -2, "checks");
    push_typed(lua, TYPED(as_strings, &special_kinds));
    lua_setfield(lua, -2, "specializations");
    push_typed(lua, TYPED(as_pairs, &script->job.options));
    lua_setfield(lua, -2, "options");
    return 1;
}
