---Turns what `args` returns into the arguments of a plan.
local check = require "gridsmith.check"
local functions = require "gridsmith.functions"
local native = require "gridsmith.native"
local symbolic = require "gridsmith.symbolic"

local arguments = {}

local MAX_COUNT, MAX_TABLE, MAX_RANK = 1 << 40, 1 << 24, native.limits.rank

---@type table<string, {bytes: integer, is_real: boolean, part: string, rel: number, abs: number, low?: integer, high?: integer}>
local TYPES, TYPE_NAMES = {}, {}
for i, row in ipairs(native.types) do
  TYPES[row.name], TYPE_NAMES[i] = row, row.name
  row.number = i - 1
  if not row.is_real then
    local bits = 8 * row.bytes - (row.is_signed and 1 or 0)
    row.low, row.high = row.is_signed and -1 << bits or 0, ~(-1 << math.min(bits, 63))
  end
end
TYPES.bool.high, arguments.TYPES = 1, TYPES

---@param element any
---@return boolean
function arguments.is_complex(element) return TYPES[element] ~= nil and TYPES[element].part ~= element end

---Requires a whole number within bounds. An expression passes; C checks it at run time.
---@param value any
---@param low integer
---@param high integer
---@param place string?
---@param label string
---@return integer|Expression
function arguments.integer(value, low, high, place, label)
  if symbolic.is(value) then return value end
  local integer = tonumber(value) and math.tointeger(tonumber(value))
  check.that(
    integer,
    place,
    "%s must be a whole number, not %s; to divide, use // or gs.ceil_div",
    label,
    check.show(value)
  )
  check.that(low <= integer and integer <= high, place, "%s is %d, outside %d to %d", label, integer, low, high)
  return integer
end

---A number as the bits of an element.
---@param value any
---@param element gs.Type
---@param place string?
---@param label string
---@return integer|Expression
local function bits_of(value, element, place, label)
  local range = TYPES[element]
  if symbolic.is(value) then
    local bits = symbolic.operation("convert", function(plain) return bits_of(plain, element, place, label) end)(value)
    bits.number = TYPES[range.part].number
    return bits
  end
  if type(value) == "boolean" then value = value and 1 or 0 end
  value = check.that(tonumber(value), place, "%s must be a number, not %s", label, check.show(value))
  if not range.low then
    return check.that(native.bits(range.part, value), place, "%s is %s, which does not fit %s", label, value, element)
  end
  return arguments.integer(value, range.low, range.high, place, ("%s (%s)"):format(label, element))
end

local file_digests = {}
local table_digests = setmetatable({}, { __mode = "k" })

local function table_fill(values, argument, label)
  local place, element = argument.place, argument.type
  check.that(#values <= MAX_TABLE, place, "%s is a table of over %d values; use gs.file", label, MAX_TABLE)
  check.that(
    symbolic.is(argument.count) or #values == argument.count,
    place,
    "%s has %d values, but the count is %s",
    label,
    #values,
    argument.count
  )
  table_digests[values] = table_digests[values] or {}
  local known = table_digests[values]
  if not known[element] then
    local packed = {}
    for i, value in ipairs(check.list(values, place, label)) do
      local parts = type(value) == "table" and value or { value, 0 }
      packed[i] = ""
      for k = 1, arguments.is_complex(element) and 2 or 1 do
        local bits = bits_of(parts[k], element, place, label)
        packed[i] = packed[i] .. ("<i8"):pack(bits):sub(1, TYPES[TYPES[element].part].bytes)
      end
    end
    known[element] = native.keep(table.concat(packed))
  end
  return { kind = "data", digest = known[element] }
end

local function random_fill(fill, argument, label)
  local bounds = TYPES[argument.type].low and argument.type or "f64"
  local low = bits_of(fill.low, bounds, fill.place, "the low end of " .. label)
  local high = bits_of(fill.high, bounds, fill.place, "the high end of " .. label)
  check.that(
    symbolic.is(low) or symbolic.is(high) or fill.low <= fill.high,
    fill.place,
    "a range has its low end first"
  )
  return { kind = "random", low = low, high = high, seed = native.hash(argument.name), is_captured = fill.is_captured }
end

---@param fill gs.Fill
---@param argument {name: string, type: gs.Type, count: integer, place: string}
---@return table
function arguments.fill(fill, argument)
  local label = ("the value of '%s'"):format(argument.name)
  if not check.is(fill, "fill") then
    if type(fill) == "table" and not symbolic.is(fill) then return table_fill(fill, argument, label) end
    return { kind = "number", low = bits_of(fill, argument.type, argument.place, label) }
  end
  if fill.kind == "random" then return random_fill(fill, argument, label) end
  if fill.kind == "iota" then return { kind = "iota" } end
  if fill.is_captured then return { kind = "data", is_captured = true } end
  local path = check.file(fill.file, fill.place, "the data file")
  file_digests[path] = file_digests[path] or native.file_digest(path)
  return { kind = "data", file = path, digest = file_digests[path] }
end

---@param tolerance any
---@param place string?
---@return gs.Tolerance
function arguments.tolerance(tolerance, place)
  for key, value in pairs(check.fields(tolerance, { "rel", "abs", "outliers" }, place, "tolerance")) do
    check.that(
      type(value) == "number" and value >= 0 and value < math.huge,
      place,
      "tolerance.%s must be a number, 0 or more",
      key
    )
  end
  check.that((tolerance.outliers or 0) < 1, place, "tolerance.outliers is a share of the elements, so below 1")
  return tolerance
end

local function add_tolerance(result, given, options, job_tolerance)
  local default = TYPES[given.type]
  local own = arguments.tolerance(options.tolerance or {}, given.place)
  local shared = default.is_real and job_tolerance or {}
  for _, key in ipairs { "rel", "abs" } do
    result[key] = (own[key] or shared[key] or default[key]) + 0.0
  end
  result.scales_abs = default.is_real and not (own.abs or shared.abs) or nil
  result.uniform = check.flag(options.uniform, given.place, "uniform")
  local outliers, compare = own.outliers or shared.outliers or 0, options.compare
  result.outliers = outliers > 0 and outliers + 0.0 or nil
  if compare == nil then return end
  check.that(
    check.is(compare, "comparison"),
    given.place,
    "compare must come from gs.norm, gs.unordered, gs.total or gs.c_compare"
  )
  result.comparison, result.judge = compare.comparison, compare.file and functions.describe(compare)
  if compare.comparison == "norm" then
    result.rel = arguments.tolerance({ rel = compare.rel or false }, compare.place).rel + 0.0
  end
end

---A list in place of a count is the extents of a dense array, the outermost first.
---@return table[]? shape
---@return any count
local function shape_of(given)
  if type(given.count) ~= "table" or symbolic.is(given.count) then return nil, given.count end
  local label, shape, count = ("the shape of '%s'"):format(given.name), {}, 1
  local rank = #check.list(given.count, given.place, label)
  check.that(rank >= 1 and rank <= MAX_RANK, given.place, "%s must have 1 to %d extents", label, MAX_RANK)
  for axis = rank, 1, -1 do
    local extent = arguments.integer(given.count[axis], 0, MAX_COUNT, given.place, "an extent in " .. label)
    local fits = symbolic.is(extent) or symbolic.is(count) or 1.0 * extent * count <= MAX_COUNT
    check.that(fits, given.place, "%s has more than %d elements", label, MAX_COUNT)
    shape[axis], count = { extent = extent, stride = count }, axis == rank and extent or extent * count
  end
  return shape, count
end

local BUFFER_OPTIONS = { "align", "tolerance", "compare", "reinterpret", "uniform", "in_place", "optional", "zeroed" }

local function describe_buffer(result, given, job_tolerance)
  local place, role, bytes = given.place, given.role, TYPES[given.type].bytes
  local options = check.fields(given.options or {}, BUFFER_OPTIONS, place, "the table of options")
  result.reinterpret = check.flag(options.reinterpret, place, "reinterpret")
  result.shape, result.count = shape_of(given)
  result.count = arguments.integer(result.count, 0, MAX_COUNT, place, ("the count of '%s'"):format(given.name))
  given = setmetatable({ count = result.count }, { __index = given })
  result.align = arguments.integer(options.align or 16, bytes, 512, place, "align")
  check.that(result.align & result.align - 1 == 0, place, "align must be a power of two")
  check.that(role ~= "output" or given.fill == nil, place, "an output is poisoned, so it takes no fill; use gs.inout")
  check.that(
    role ~= "scratch" or type(given.fill) ~= "table" or symbolic.is(given.fill),
    place,
    "the fill of scratch must be a number"
  )
  if given.fill ~= nil then
    result.fill = arguments.fill(given.fill, given)
  elseif role ~= "output" and role ~= "scratch" then
    result.fill = random_fill({ low = 0, high = math.min(TYPES[given.type].high or 1, 100) }, given, "the fill")
    result.any_data = true
  end
  if role == "output" or role == "inout" then add_tolerance(result, given, options, job_tolerance) end
  if options.in_place ~= nil then
    check.that(role == "output", place, "only a gs.output takes in_place")
    local names = type(options.in_place) == "table" and options.in_place or { options.in_place }
    result.in_place = check.texts(names, place, "in_place")
  end
  result.optional = check.flag(options.optional, place, "optional")
  result.zeroed = check.flag(options.zeroed, place, "zeroed")
  check.that(not result.optional or role ~= "scratch" and role ~= "constant", place, "%s cannot be optional", role)
  check.that(not result.zeroed or role == "output", place, "only a gs.output is zeroed; give scratch a fill of 0")
  check.that(not (result.zeroed and result.in_place), place, "a zeroed output cannot be in place of an input")
  check.that(result.rel or not (options.compare or options.uniform), place, "only an output or an inout is compared")
  check.that(
    role ~= "scratch" or given.fill == nil or not arguments.is_complex(given.type),
    place,
    "complex scratch takes no fill; make it real, and twice as long"
  )
end

local MAX_ALSO = 64

local function describe_value(result, given)
  local place, label = given.place, ("'%s'"):format(given.name)
  local known = given.role == "scalar" and { "also", "reinterpret" } or { "reinterpret" }
  local options = check.fields(given.options or {}, known, place, "the table of options")
  check.that(not arguments.is_complex(given.type), place, "gs.derived cannot be complex; use a gs.struct of two")
  result.fill = { kind = "number", low = bits_of(given.fill, given.type, place, label) }
  result.reinterpret = check.flag(options.reinterpret, place, "reinterpret")
  if options.also == nil then return end
  check.that(#check.list(options.also, place, "also") <= MAX_ALSO, place, "also lists at most %d values", MAX_ALSO)
  result.also, result.fixed = {}, #options.also == 0 or nil
  for i, value in ipairs(options.also) do
    result.also[i] = bits_of(value, given.type, place, "another value of " .. label)
  end
end

---What every argument starts as.
---@param name any
---@param given {role: string, type?: gs.Type, place: string}
---@return table
function arguments.name(name, given)
  local plain = given.role == "constant" and type(name) == "string" and name:gsub("^::", ""):gsub("::", "_") or name
  local c_name = check.c_name(check.identifier(plain, given.place, "an argument's name"))
  return { name = name, role = given.role, type = given.type, count = 1, c_name = c_name }
end

---@param given any What a constructor such as gs.input returned.
---@param place string Of the list that holds it.
---@param job_tolerance? gs.Tolerance
---@param name? string In place of its own.
---@return table
function arguments.describe(given, place, job_tolerance, name)
  check.that(
    check.is(given, "argument"),
    place,
    "args holds %s; use gs.input, gs.output, gs.scalar and their like",
    check.show(given)
  )
  local result = arguments.name(name or given.name, given)
  if name then given = setmetatable({ name = name }, { __index = given }) end
  if not TYPES[given.type] then
    check.that(
      false,
      given.place,
      "there is no type %s%s",
      check.show(given.type),
      native.suggest(tostring(given.type), TYPE_NAMES)
    )
  end
  if given.role == "scalar" or given.role == "derived" then
    describe_value(result, given)
  else
    describe_buffer(result, given, job_tolerance)
  end
  return result
end

return arguments
