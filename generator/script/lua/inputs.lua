---What a script has loaded and read, as the interpreter saw it.
local native = require "gridsmith.native"

local inputs = {}

local paths, chunks, found = {}, {}, { numbers = {}, strings = {} }

---@param path string From the script's folder.
function inputs.note(path) paths[path] = true end

---@return string[]
function inputs.files()
  local list = {}
  for path in pairs(paths) do
    list[#list + 1] = path
  end
  table.sort(list)
  return list
end

local function keep(chunk, ...)
  chunks[#chunks + 1] = type(chunk) == "function" and chunk or nil
  return chunk, ...
end

---@param path string
---@return function
function inputs.load(path) return (keep(native.load(path))) end

local function note_opened(path)
  if type(path) == "string" and not path:find "^/dev/" and not path:find "^/proc/" then
    inputs.note(native.absolute(path))
  end
end

---Lets a script `require` the modules beside it, and follows every other way to load or read a file.
function inputs.watch()
  local open, lines, load_file, load_text, search_path = io.open, io.lines, loadfile, load, package.searchers[3]
  package.searchers[3] = function(name)
    local chunk, path = keep(search_path(name))
    note_opened(path)
    return chunk, path
  end
  table.insert(package.searchers, 2, function(name)
    local relative = name:gsub("%.", "/") .. ".lua"
    if not native.exists(relative) then return ("no file '%s/%s'"):format(native.folder, relative) end
    inputs.note(relative)
    return inputs.load(native.folder .. "/" .. relative)
  end)
  -- luacheck: push ignore 121 122
  function io.open(path, mode)
    note_opened((mode or "r"):find "^rb?$" and path)
    return open(path, mode)
  end
  function io.lines(path, ...)
    note_opened(path)
    return lines(path, ...)
  end
  function loadfile(path, ...)
    note_opened(path)
    return keep(load_file(path, ...))
  end
  function dofile(path) return assert(loadfile(path))() end
  function load(...) return keep(load_text(...)) end
  -- luacheck: pop
end

-- Lua 5.4's bytecode: the bytes before the main function, two instructions, and the tags of constants.
local HEADER, LOADI, EQI, INTEGER, FLOAT, SHORT_STRING, LONG_STRING = 32, 1, 61, 3, 19, 4, 20

local function add_constants(code, numbers, strings)
  local at = HEADER + 1
  local function take(format)
    local value
    value, at = string.unpack(format, code, at)
    return value
  end
  local function count()
    local value, byte = 0, 0
    while byte < 0x80 do
      byte = take "B"
      value = value << 7 | byte & 0x7F
    end
    return value
  end
  local function skip(bytes) at = at + math.max(bytes, 0) end
  local function read_function()
    skip(count() - 1) -- the source's name, and then the first and last lines
    count()
    count()
    skip(3)
    for _ = 1, count() do
      local instruction = take "I4"
      if instruction & 0x7F == EQI then numbers[#numbers + 1] = (instruction >> 16 & 0xFF) - 127 end
      if instruction & 0x7F == LOADI then numbers[#numbers + 1] = (instruction >> 15) - 65535 end
    end
    for _ = 1, count() do
      local tag = take "B"
      if tag == INTEGER then numbers[#numbers + 1] = take "j" end
      if tag == FLOAT then numbers[#numbers + 1] = math.tointeger(take "n") end
      if tag == SHORT_STRING or tag == LONG_STRING then strings[take("c" .. count() - 1)] = true end
    end
    skip(3 * count()) -- upvalues
    for _ = 1, count() do
      read_function()
    end
    skip(4) -- the empty lists of a stripped function
  end
  read_function()
end

---The constants in all the code that was loaded, with constant expressions worked out.
---@return integer[] numbers
---@return table<string, boolean> strings The names of fields are among them.
function inputs.constants()
  for _, chunk in ipairs(chunks) do
    add_constants(string.dump(chunk, true), found.numbers, found.strings)
  end
  chunks = {}
  return found.numbers, found.strings
end

return inputs
