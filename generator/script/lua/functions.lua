---Checks the user's C and Python functions, and describes them as generator/model/argument.h does.
local check = require "gridsmith.check"

local functions = {}

local OPTIONS = {
  c = { "libs", "include", "flags", "device", "params" },
  python = { "params" },
  helper = { "libs", "include", "flags" },
}

local function nonempty(list) return #list > 0 and list or nil end

---@param given {kind?: string, file: string, name: string, options?: table, place: string}
---@return table
function functions.describe(given)
  local place, is_python = given.place, given.kind == "python"
  local options = check.fields(
    given.options or {},
    OPTIONS[given.kind] or OPTIONS.helper,
    place,
    "the table of options"
  )
  check.file(given.file, place, is_python and "the Python file" or "the C file")
  check.that(
    is_python or not given.file:find '["\\]',
    place,
    "C cannot include a path with a quote or a backslash; rename it"
  )
  check.that(options.device == nil or type(options.device) == "boolean", place, "device must be true or false")
  return {
    source = given.file,
    name = check.identifier(given.name, place, "the function's name"),
    include = nonempty(check.texts(options.include, place, "include")),
    flags = nonempty(check.texts(options.flags, place, "flags")),
    libs = nonempty(check.texts(options.libs, place, "libs")),
    device = options.device or nil,
    python = is_python or nil,
  }
end

return functions
