/* The functions with which lua/search.lua reads a search and runs built-in strategies. */
#pragma once

#include "script/binding.h"

/* Pushes the table of them. */
void push_search_tools(lua_State *lua, Search *search);
/* False unless the value is a table with one of its values for each parameter. */
bool config_from_lua(lua_State *lua, int index, const Parameters *parameters, Config *config);
