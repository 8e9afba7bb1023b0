/* Typed data to and from Lua. */
#include "script/binding.h"

void push_value(lua_State *lua, Value value) {
    if (value.kind == VALUE_TEXT)
        lua_pushstring(lua, value.text);
    else if (value.kind == VALUE_INTEGER)
        lua_pushinteger(lua, value.integer);
    else if (value.kind == VALUE_REAL)
        lua_pushnumber(lua, value.real);
    else if (value.kind == VALUE_FLAG)
        lua_pushboolean(lua, value.flag);
    else
        lua_pushnil(lua);
}

static Value value_at_top(lua_State *lua) {
    return lua_type(lua, -1) == LUA_TSTRING ? TEXT_VALUE(lua_tostring(lua, -1))
           : lua_isinteger(lua, -1)         ? INTEGER_VALUE(lua_tointeger(lua, -1))
           : lua_isnumber(lua, -1)          ? REAL_VALUE(lua_tonumber(lua, -1))
           : lua_isboolean(lua, -1)         ? FLAG_VALUE(lua_toboolean(lua, -1))
                                            : (Value){0};
}

/* A count that is measured, such as the registers, is an integer to a script. */
static void push_plain(lua_State *lua, Typed plain) {
    Value value = schema_get(plain);
    bool is_whole = plain.schema == &as_measure && value.real == (double)(int64_t)value.real;
    push_value(lua, is_whole ? INTEGER_VALUE(value.real) : value);
}

static void set_fields(lua_State *lua, Typed record) {
    for (const Field *field = record.schema->fields; field && field->name; field++)
        if (field->traits & FLAT) {
            if (!field->applies || field->applies(record.data))
                set_fields(lua, field_of(field, record.data));
        } else if (!field->traits || !schema_is_blank(field_of(field, record.data))) {
            push_typed(lua, field_of(field, record.data));
            lua_setfield(lua, -2, field->name);
        }
}

void push_typed(lua_State *lua, Typed typed) {
    luaL_checkstack(lua, 3, NULL);
    if (schema_is_plain(typed.schema)) {
        push_plain(lua, typed);
        return;
    }
    if (typed.schema->form == FORM_POINTER) {
        push_typed(lua, schema_item(typed, 0));
        return;
    }
    lua_newtable(lua);
    set_fields(lua, typed);
    for (size_t i = 0; typed.schema->item && i < schema_count(typed); i++) {
        Typed item = schema_item(typed, i);
        bool is_map = typed.schema->form == FORM_MAP;
        push_value(lua,
                   is_map ? TEXT_VALUE(*(const char *const *)item.data) : INTEGER_VALUE(i + 1));
        push_typed(lua, is_map ? field_of(&item.schema->fields[1], item.data) : item);
        lua_rawset(lua, -3);
    }
}

static void pop_member(lua_State *lua, const char *name, Typed into, bool required, Arena *arena) {
    lua_pushstring(lua, name);
    if (lua_rawget(lua, -2) != LUA_TNIL)
        pop_typed(lua, into.schema, (void *)into.data, arena);
    else if (required)
        luaL_error(lua, "gridsmith.binding: `%s` is missing", name);
    else
        lua_pop(lua, 1);
}

static void read_fields(lua_State *lua, Typed into, Arena *arena) {
    for (const Field *field = into.schema->fields; field->name; field++) {
        bool applies = !field->applies || field->applies(into.data);
        if (applies && (field->traits & FLAT))
            read_fields(lua, field_of(field, into.data), arena);
        else if (applies)
            pop_member(lua, field->name, field_of(field, into.data), !(field->traits & OPTIONAL),
                       arena);
    }
}

/* By name, because the order of `pairs` changes from run to run. */
static void read_map(lua_State *lua, Typed into, Arena *arena) {
    Strings names = {0};
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
        strings_add(&names, arena, arena_text(arena, lua_tostring(lua, -2)));
    strings_sort(names);
    schema_reserve(into.schema, (void *)into.data, names.count, arena);
    for (size_t i = 0; i < names.count; i++) {
        Typed item = schema_item(into, i);
        *(const char **)item.data = names.items[i];
        pop_member(lua, names.items[i], field_of(&item.schema->fields[1], item.data), true, arena);
    }
}

static void read_items(lua_State *lua, Typed into, Arena *arena) {
    schema_reserve(into.schema, (void *)into.data, lua_rawlen(lua, -1), arena);
    for (size_t i = 0; i < schema_count(into); i++) {
        if (into.schema->form == FORM_POINTER)
            lua_pushvalue(lua, -1);
        else
            lua_rawgeti(lua, -1, (lua_Integer)i + 1);
        pop_typed(lua, into.schema->item, (void *)schema_item(into, i).data, arena);
    }
}

void pop_typed(lua_State *lua, const Schema *schema, void *data, Arena *arena) {
    luaL_checkstack(lua, 3, "a value is nested too deeply");
    if (schema->shorthand && !lua_istable(lua, -1))
        schema = schema->fields->schema;
    if (schema_is_plain(schema) ? !schema_set(schema, data, value_at_top(lua), arena)
                                : !lua_istable(lua, -1))
        luaL_error(lua, "gridsmith.binding: %s is of the wrong kind here",
                   luaL_tolstring(lua, -1, NULL));
    if (!schema_is_plain(schema))
        (schema->fields             ? read_fields
         : schema->form == FORM_MAP ? read_map
                                    : read_items)(lua, (Typed){schema, data}, arena);
    lua_pop(lua, 1);
}
