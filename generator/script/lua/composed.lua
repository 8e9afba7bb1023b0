---The arguments that are made from others: structs, tensor maps and textures. Each adds its parts to
---the list first. The files in generator/runtime/kinds say what their numbers mean.
local arguments = require "gridsmith.arguments"
local check = require "gridsmith.check"
local native = require "gridsmith.native"

local composed = {}

local MAX_FIELDS, MAX_NUMBERS, MAX_BYTES, MAX_EXTENT = 64, native.limits.numbers, native.limits.composed_bytes, 1 << 40

---@class Described The arguments so far.
---@field list table[]
---@field scope Scope
---@field place string
---@field uses table<string, integer> How many arguments and fields have each name.
---@field reads_config? boolean

local function round_up(value, multiple) return (value + multiple - 1) // multiple * multiple end

---The bytes and the alignment of an argument as a kernel gets it.
local function layout_of(argument)
  local bytes = arguments.TYPES[argument.type].bytes
  if argument.alignment then return argument.count, argument.alignment end
  if argument.role == "scalar" or argument.role == "derived" then return bytes, bytes end
  return 8, 8
end

local function is_plain_scalar(given)
  return check.is(given, "argument") and given.role == "scalar" and not arguments.is_complex(given.type)
end

local add

local function add_part(described, given, owner)
  local shared = check.is(given, "argument") and described.uses[given.name] > 1
  local position = add(described, given, shared and owner.name .. "_" .. tostring(given.name) or nil)
  local part = described.list[position + 1]
  check.that(part.role ~= "constant", given.place, "a constant is a variable, and cannot be part of '%s'", owner.name)
  part.is_part, owner.parts = true, owner.parts or {}
  table.insert(owner.parts, position)
  return position, part
end

---A struct of scalars alone is the caller's to fill. Any other is assembled for each call.
local function describe_struct(result, given, described)
  local fields, is_plain, seen = check.list(given.fields, given.place, "a struct's fields"), true, {}
  check.that(#fields > 0 and #fields <= MAX_FIELDS, given.place, "a struct has 1 to %d fields", MAX_FIELDS)
  for i, field in ipairs(fields) do
    check.that(check.is(field, "argument"), given.place, "field %d must be a gs.scalar, a buffer or their like", i)
    check.that(not seen[field.name or i], field.place, "two fields are named '%s'", field.name)
    seen[field.name or i], is_plain = true, is_plain and is_plain_scalar(field)
  end
  local offset, widest, items = 0, given.alignment or 1, {}
  for _, field in ipairs(fields) do
    local position, part = nil, is_plain and arguments.describe(field, given.place)
    if not is_plain then
      position, part = add_part(described, field, result)
    end
    local bytes, alignment = layout_of(part)
    local start = round_up(offset, alignment)
    for _, item in ipairs(is_plain and { part } or { position, start, bytes }) do
      items[#items + 1] = item
    end
    part.offset, offset, widest = start, start + bytes, math.max(widest, alignment)
  end
  result.count, result.alignment = round_up(offset, widest), widest
  if is_plain then
    result.fields, result.align = items, given.alignment
  else
    result.role, result.numbers = "assembly", table.move({ -1, 0, result.count }, 1, 3, #items + 1, items)
  end
end

---The buffer under a tensor map or a texture: an earlier argument's name, or one of its own.
local function buffer_of(result, given, described)
  local position, names = nil, {}
  if type(given.buffer) ~= "string" then position = add_part(described, given.buffer, result) end
  for i, argument in ipairs(described.list) do
    position, names[i] = argument.name == given.buffer and i - 1 or position, argument.name
  end
  if not position then
    check.that(
      false,
      given.place,
      "no earlier argument is named '%s'%s",
      given.buffer,
      native.suggest(given.buffer, names)
    )
  end
  local buffer = described.list[position + 1]
  check.that(buffer.align and buffer.role ~= "constant", given.place, "'%s' is not a buffer", buffer.name)
  check.that(not buffer.optional, given.place, "'%s' needs '%s', so that cannot be optional", given.name, buffer.name)
  result.parts = { position }
  return position, buffer
end

local function options_of(given, known, described)
  local options, scope = {}, described.scope
  local what = ("the options of '%s'"):format(given.name)
  for key, value in pairs(check.fields(given.options or {}, known, given.place, what)) do
    described.reads_config = described.reads_config or type(value) == "function"
    local values = table.pack(check.resolve(value, scope.c, scope.s, scope.gpu))
    options[key] = values.n > 1 and { table.unpack(values) } or values[1]
  end
  return options
end

---The position of an option's value among its choices, from 0, which is also the default.
local function choice(options, key, choices, place)
  for i, name in ipairs(choices) do
    if tostring(options[key] or name):gsub("B$", ""):gsub("^none$", "0") == name then return i - 1 end
  end
  local value = tostring(options[key])
  check.that(false, place, "%s cannot be %s%s", key, value, native.suggest(value, choices))
end

local function integers(values, count, low, high, place, label)
  values = type(values) == "table" and not getmetatable(values) and values or { values }
  check.that(#values == count, place, "%s must have %d values, and has %d", label, count, #values)
  local result = {}
  for i = 1, count do
    result[i] = arguments.integer(values[i], low, high, place, ("%s[%d]"):format(label, i))
  end
  return result
end

local TENSOR_FORMATS = { i32 = 3, i64 = 5, f16 = 6, f32 = 7, f64 = 8, bf16 = 9, [1] = 0, [2] = 1, [4] = 2, [8] = 4 }
local TENSOR_OPTIONS = { "shape", "strides", "box", "swizzle", "steps", "interleave", "promotion", "fill" }

---Which of the driver's rules it breaks, or nil. It may break one only for some configurations, so that is no error.
local function flaw_of_tensor_map(numbers, buffer)
  local element, rank, interleave, swizzle, _, fill = arguments.TYPES[buffer.type], table.unpack(numbers, 3, 7)
  local row = interleave == 0 and math.type(numbers[10]) and numbers[10] * element.bytes
  if interleave > 0 and rank < 3 then return "interleave needs 3 or more axes" end
  if interleave == 2 and swizzle ~= 1 then return "an interleave of 32 needs a swizzle of 32" end
  if fill > 0 and not (element.is_real and element.bytes > 1) then return "a fill of NaN needs f16 or a wider real" end
  if row and row % 16 ~= 0 then return ("box[1] is %d bytes, and must be a multiple of 16"):format(row) end
  if row and swizzle > 0 and row > 16 << swizzle then return ("box[1] is %d bytes, beyond the swizzle"):format(row) end
  for axis = 2, rank do
    local stride, unit = numbers[5 + 4 * axis], interleave == 2 and 32 or 16
    if math.type(stride) and stride % unit ~= 0 then
      return ("a stride of %d bytes is no multiple of %d"):format(stride, unit)
    end
  end
end

local function describe_tensor_map(result, given, described)
  local place, options = given.place, options_of(given, TENSOR_OPTIONS, described)
  local position, buffer = buffer_of(result, given, described)
  local bytes, rank = arguments.TYPES[buffer.type].bytes, type(options.shape) == "table" and #options.shape or 0
  check.that(rank >= 1 and rank <= 5, place, "shape must list 1 to 5 extents, the contiguous one first")
  local shape = integers(options.shape, rank, 0, 1 << 32, place, "shape")
  local box = integers(options.box, rank, 1, 256, place, "box")
  local steps = options.steps and integers(options.steps, rank, 1, 8, place, "steps") or {}
  local strides = options.strides and integers(options.strides, rank - 1, 0, MAX_EXTENT, place, "strides") or {}
  result.numbers = {
    position,
    check.that(TENSOR_FORMATS[buffer.type] or TENSOR_FORMATS[bytes], place, "a tensor map cannot hold %s", buffer.type),
    rank,
    choice(options, "interleave", { "0", "16", "32" }, place),
    choice(options, "swizzle", { "0", "32", "64", "128" }, place),
    choice(options, "promotion", { "0", "64", "128", "256" }, place),
    choice(options, "fill", { "zero", "nan" }, place),
  }
  strides[0] = bytes
  for axis = 1, rank do
    strides[axis] = strides[axis] or axis < rank and strides[axis - 1] * shape[axis]
    table.move(
      { shape[axis], strides[axis - 1], box[axis], steps[axis] or 1 },
      1,
      4,
      #result.numbers + 1,
      result.numbers
    )
  end
  local flaw = flaw_of_tensor_map(result.numbers, buffer)
  result.flaw = flaw and ("no driver accepts the tensor map '%s': %s"):format(result.name, flaw)
  result.count, result.alignment, buffer.align = 128, 128, math.max(buffer.align, 16)
end

local TEXEL_FORMATS = { u8 = 1, u16 = 2, u32 = 3, i8 = 8, i16 = 9, i32 = 10, f16 = 16, f32 = 32 }
local TEXTURE_OPTIONS = { "shape", "pitch", "channels", "address", "filter", "normalized", "as_float" }
local READ_AS_INTEGER, NORMALIZED = 1, 2

local function describe_texture(result, given, described)
  local place, options = given.place, options_of(given, TEXTURE_OPTIONS, described)
  local position, buffer = buffer_of(result, given, described)
  local channels, element = 1 << choice(options, "channels", { "1", "2", "4" }, place), arguments.TYPES[buffer.type]
  local extents = options.shape and integers(options.shape, 2, 0, MAX_EXTENT, place, "shape")
  local pitch = extents and (options.pitch or extents[1] * channels * element.bytes)
  result.numbers = {
    position,
    check.that(
      TEXEL_FORMATS[buffer.type],
      place,
      "a texture cannot hold %s; use integers of up to 32 bits, f16 or f32",
      buffer.type
    ),
    channels,
    ({ 1, 0, 2, 3 })[1 + choice(options, "address", { "clamp", "wrap", "mirror", "border" }, place)],
    choice(options, "filter", { "point", "linear" }, place),
    ((element.is_real or options.as_float) and 0 or READ_AS_INTEGER) | (options.normalized and NORMALIZED or 0),
    extents and 1 or 0,
    extents and extents[1] or buffer.count * element.bytes,
    extents and extents[2] or 0,
    extents and arguments.integer(pitch, 0, MAX_EXTENT, place, "pitch") or 0,
  }
  result.count, result.alignment, buffer.align = 8, 8, 512
end

local DESCRIBERS = { struct = describe_struct, tensor_map = describe_tensor_map, texture = describe_texture }

local function part_of(value, i)
  return (type(value) == "table" and not getmetatable(value) and value or { value, 0 })[i]
end

---The options of a complex scalar, for its real or its imaginary part.
local function options_of_part(given, i)
  local options = check.fields(given.options or {}, { "also", "reinterpret" }, given.place, "the table of options")
  local also = options.also and {}
  for k, value in ipairs(also and check.list(options.also, given.place, "also") or {}) do
    also[k] = part_of(value, i)
  end
  return { also = also }
end

---C has no complex type that a kernel takes, so such a scalar is a struct of two.
local function as_struct(given)
  local part_type, fields = given.type == "c64" and "f32" or "f64", {}
  for i, name in ipairs { "re", "im" } do
    fields[i] = check.tag("argument", { role = "scalar", name = name, type = part_type, fill = part_of(given.fill, i) })
    fields[i].place, fields[i].options = given.place, options_of_part(given, i)
  end
  local alignment = arguments.TYPES[given.type].bytes
  return { role = "struct", name = given.name, fields = fields, alignment = alignment, place = given.place }
end

---@param described Described
---@param given any
---@param name? string In place of its own.
---@return integer position From 0.
function add(described, given, name)
  local result
  local role = check.is(given, "argument") and given.role
  if DESCRIBERS[role] or role == "scalar" and not is_plain_scalar(given) then
    given = DESCRIBERS[given.role] and given or as_struct(given)
    result = arguments.name(name or given.name, given)
    result.type = "u8"
    DESCRIBERS[given.role](result, given, described)
  else
    result = arguments.describe(given, described.place, described.scope.job.tolerance, name)
  end
  result.place = given.place
  table.insert(described.list, result)
  return #described.list - 1
end

local function count_names(list, uses)
  for _, given in ipairs(type(list) == "table" and list or {}) do
    if check.is(given, "argument") and given.name ~= nil then
      uses[given.name] = uses[given.name] + 1
      count_names(given.fields or { given.buffer }, uses)
    end
  end
  return uses
end

---@param list any[] What `args` gave.
---@param scope Scope
---@param place string
---@return table[] arguments
---@return boolean? reads_config
function composed.describe_all(list, scope, place)
  local uses = count_names(list, setmetatable({}, { __index = function() return 0 end }))
  local described, numbers, bytes = { list = {}, scope = scope, place = place, uses = uses }, 0, 0
  for _, given in ipairs(list) do
    add(described, given)
  end
  for _, argument in ipairs(described.list) do
    numbers = numbers + #(argument.numbers or {})
    bytes = bytes + (argument.numbers and round_up(argument.count, 128) or 0)
    argument.place = argument.place or place
  end
  check.that(
    numbers <= MAX_NUMBERS and bytes <= MAX_BYTES,
    place,
    "the structs, tensor maps and textures may come to %d bytes, and about 16 tensor maps",
    MAX_BYTES
  )
  return described.list, described.reads_config
end

return composed
