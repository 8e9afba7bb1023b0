---Errors that name the place in the script, and checks of what a script hands over.
local native = require "gridsmith.native"

local check = { MAX_VALUES = native.limits.values }

---"file:line" of the nearest caller that is not one of these modules.
---@return string?
function check.caller()
  for level = 2, 40 do
    local frame = debug.getinfo(level, "Sl")
    if not frame then return nil end
    if frame.source:sub(1, 1) == "@" then return frame.source:sub(2) .. ":" .. frame.currentline end
  end
end

---Where a function is written; `otherwise` for a plain value.
---@param value any
---@param otherwise string
---@return string
function check.place_of(value, otherwise)
  local info = type(value) == "function" and debug.getinfo(value, "S")
  if not info or info.source:sub(1, 1) ~= "@" then return otherwise end
  return info.source:sub(2) .. ":" .. info.linedefined
end

---@generic T
---@param condition T?
---@param place string? The default is the script's current line.
---@param pattern string
---@return T
function check.that(condition, place, pattern, ...)
  if condition then return condition end
  place = place or check.caller()
  error((place and place .. ": " or "") .. pattern:format(...), 0)
end

---@param object table
---@return string[]
function check.sorted_keys(object)
  local keys = {}
  for key in pairs(object) do
    keys[#keys + 1] = tostring(key)
  end
  table.sort(keys)
  return keys
end

---"a=1 b=x". Tables of plain values have the same text only if they are equal.
---@param object table
---@return string
function check.pairs_text(object)
  local words = {}
  for key, value in next, object do
    words[#words + 1] = ("%s=%s"):format(key, type(value) == "string" and ("%q"):format(value) or value)
  end
  table.sort(words)
  return table.concat(words, " ")
end

---A copy in which reading an absent name is an error that suggests the nearest.
---@generic T: table
---@param object T
---@param label string
---@return T
function check.strict(object, label)
  local copy = {}
  for key, value in pairs(object) do
    copy[key] = value
  end
  return setmetatable(
    copy,
    {
      __index = function(_, key)
        check.that(false, nil, "%s has no '%s'%s", label, key, native.suggest(tostring(key), check.sorted_keys(object)))
      end,
    }
  )
end

local tags = {}

---Marks what a constructor returns with its kind and its place.
---@param kind string
---@param object table
---@return table
function check.tag(kind, object)
  tags[kind] = tags[kind] or { __name = "a " .. kind }
  object.place = check.caller()
  return setmetatable(object, tags[kind])
end

---@param value any
---@param kind string
---@return boolean
function check.is(value, kind) return tags[kind] ~= nil and getmetatable(value) == tags[kind] end

---A value as a message shows it.
---@param value any
---@return string
function check.show(value)
  if type(value) == "string" then return "'" .. value .. "'" end
  return (type(value) == "table" or type(value) == "function") and "a " .. type(value) or tostring(value)
end

---The line on which a table that starts at `place` sets a field, as far as the text shows.
---@param place string?
---@param field string
---@return string?
function check.place_of_field(place, field)
  local path, first = (place or ""):match "^(.*):(%d+)$"
  local file <close> = path and io.open(path)
  if not file then return place end
  local number = 0
  for line in file:lines() do
    number = number + 1
    if number >= tonumber(first) and line:find("%f[%w_]" .. field:gsub("%p", "%%%0") .. "%s*=[^=]") then
      return path .. ":" .. number
    end
  end
  return place
end

---Requires a table whose every key is one of `known`.
---@param object any
---@param known string[]
---@param place string?
---@param label string
---@return table
function check.fields(object, known, place, label)
  check.that(type(object) == "table", place, "%s must be a table, not %s", label, check.show(object))
  local allowed = {}
  for _, name in ipairs(known) do
    allowed[name] = true
  end
  for _, key in ipairs(check.sorted_keys(object)) do
    if not allowed[key] then
      check.that(
        false,
        check.place_of_field(place, key),
        "%s has no field '%s'%s",
        label,
        key,
        native.suggest(key, known)
      )
    end
  end
  return object
end

---Requires a list with no holes and no named members.
---@param value any
---@param place string?
---@param label string
---@return any[]
function check.list(value, place, label)
  check.that(
    type(value) == "table" and not getmetatable(value),
    place,
    "%s must be a list in braces, not %s",
    label,
    check.show(value)
  )
  local count = 0
  for _ in pairs(value) do
    count = count + 1
  end
  for i = 1, count do
    check.that(value[i] ~= nil, place, "%s must be a plain list, but it has no item %d", label, i)
  end
  return value
end

---@param value any
---@param place string?
---@param label string
---@return string
function check.text(value, place, label)
  check.that(
    type(value) == "string" and utf8.len(value) and value:find "^[^%c]+$",
    place,
    "%s must be a line of UTF-8 text, not %s",
    label,
    check.show(value)
  )
  return value
end

---@param value any True, false or nil.
---@param place string?
---@param label string
---@return true?
function check.flag(value, place, label)
  local is_flag = value == nil or type(value) == "boolean"
  check.that(is_flag, place, "%s must be true or false, not %s", label, check.show(value))
  return value or nil
end

---@param value any A string, a list of strings, or nil for none.
---@param place string?
---@param label string
---@return string[]
function check.texts(value, place, label)
  local list = type(value) == "string" and { value } or check.list(value or {}, place, label)
  for _, item in ipairs(list) do
    check.text(item, place, "each of " .. label)
  end
  return list
end

---@param value any
---@param place string?
---@param label string
---@return string
function check.identifier(value, place, label)
  check.that(
    type(value) == "string" and #value <= 100 and value:find "^[%a_][%w_]*$",
    place,
    "%s must be a C identifier (up to 100 letters, digits and _), not %s",
    label,
    check.show(value)
  )
  return value
end

local reserved = {}
for word in
  ([[alignas alignof and asm auto bool break case catch char class const constexpr continue default delete do
  double else enum explicit export extern false float for friend goto if inline int long mutable namespace new not
  nullptr operator or private protected public register restrict return short signed sizeof static struct switch
  template this throw true try typedef typename union unsigned using virtual void volatile while xor linux unix
  size_t int64_t stream workspace bytes]]):gmatch "%S+"
do
  reserved[word] = true
end

---A name that C and C++ let the emitted header use for a parameter.
---@param name string
---@return string
function check.c_name(name) return (reserved[name] or name:find "^gs_") and name .. "_" or name end

---Requires a file, given from the script's folder.
---@param path any
---@param place string?
---@param label string
---@return string
function check.file(path, place, label)
  check.that(
    native.exists(check.text(path, place, label)),
    place,
    "%s '%s' was not found; paths start from the script's folder",
    label,
    path
  )
  return path
end

---A field that may be a function or a plain value.
---@param field any
---@return any ...
function check.resolve(field, ...)
  if type(field) == "function" then return field(...) end
  return field
end

return check
