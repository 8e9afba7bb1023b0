/* Values between Lua and JSON. */
#include "script/binding.h"

enum { MAX_DEPTH = 32 };
static const char object_mark[] = "gridsmith.object";

void push_json(lua_State *lua, const json_t *value) {
    luaL_checkstack(lua, 3, "a value is nested too deeply");
    if (json_is_object(value)) {
        lua_createtable(lua, 0, (int)json_object_size(value));
        JSON_EACH_KEY(key, value) {
            push_json(lua, json_object_get(value, key));
            lua_setfield(lua, -2, key);
        }
    } else if (json_is_array(value)) {
        lua_createtable(lua, (int)json_array_size(value), 0);
        JSON_EACH(item, value) {
            push_json(lua, item);
            lua_rawseti(lua, -2, (lua_Integer)item_index + 1);
        }
    } else if (json_is_string(value)) {
        lua_pushstring(lua, json_string_value(value));
    } else if (json_is_integer(value)) {
        lua_pushinteger(lua, json_integer_value(value));
    } else if (json_is_real(value)) {
        lua_pushnumber(lua, json_real_value(value));
    } else if (json_is_boolean(value)) {
        lua_pushboolean(lua, json_is_true(value));
    } else {
        lua_pushnil(lua);
    }
}

void mark_as_object(lua_State *lua, int index) {
    index = lua_absindex(lua, index);
    luaL_newmetatable(lua, object_mark);
    lua_setmetatable(lua, index);
}

static bool is_object(lua_State *lua, int index) {
    if (lua_rawlen(lua, index) > 0)
        return false;
    int top = lua_gettop(lua);
    lua_pushnil(lua);
    bool object = lua_next(lua, index) || lua_getmetatable(lua, index);
    lua_settop(lua, top);
    return object;
}

static json_t *convert(lua_State *lua, int index, int depth);

static json_t *convert_table(lua_State *lua, int index, int depth) {
    if (depth > MAX_DEPTH || !lua_checkstack(lua, 4))
        return json_null();
    json_t *result = is_object(lua, index) ? json_object() : json_array();
    for (lua_Integer i = 1; i <= (lua_Integer)lua_rawlen(lua, index); i++, lua_pop(lua, 1)) {
        lua_rawgeti(lua, index, i);
        json_array_append_new(result, convert(lua, lua_gettop(lua), depth + 1));
    }
    if (json_is_object(result))
        for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1))
            if (lua_type(lua, -2) == LUA_TSTRING)
                json_object_set_new(result, lua_tostring(lua, -2),
                                    convert(lua, lua_gettop(lua), depth + 1));
    return result;
}

/* Raises no Lua error, so that nothing half built is lost. */
static json_t *convert(lua_State *lua, int index, int depth) {
    json_t *value = NULL;
    if (lua_istable(lua, index))
        value = convert_table(lua, index, depth);
    else if (lua_type(lua, index) == LUA_TSTRING)
        value = json_from_text(lua_tostring(lua, index));
    else if (lua_isinteger(lua, index))
        value = json_integer(lua_tointeger(lua, index));
    else if (lua_isnumber(lua, index))
        value = json_real(lua_tonumber(lua, index));
    else if (lua_isboolean(lua, index))
        value = json_boolean(lua_toboolean(lua, index));
    return value ? value : json_null();
}

json_t *json_from_lua(lua_State *lua, int index) {
    return convert(lua, lua_absindex(lua, index), 0);
}
