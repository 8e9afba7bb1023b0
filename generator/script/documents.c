/* A JSON file as Lua tables, for lua/t1.lua. */
#include "base/json.h"
#include "script/binding.h"

static void push_json(lua_State *lua, const json_t *value) {
    luaL_checkstack(lua, 3, "a value is nested too deeply");
    if (json_is_object(value) || json_is_array(value))
        lua_newtable(lua);
    else
        push_value(lua, json_plain(value));
    JSON_EACH_KEY(key, value) {
        push_json(lua, json_object_get(value, key));
        lua_setfield(lua, -2, key);
    }
    JSON_EACH(item, value) {
        push_json(lua, item);
        lua_rawseti(lua, -2, (lua_Integer)item_index + 1);
    }
}

int native_parse_json(lua_State *lua) {
    Error error;
    json_t *document = json_parse_text(luaL_checkstring(lua, 1), luaL_checkstring(lua, 2), &error);
    if (!document)
        return script_raise(lua, &error);
    push_json(lua, document);
    json_decref(document);
    return 1;
}
