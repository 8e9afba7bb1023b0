---gs.stride. An axis whose stride the script reads may be strided by the caller, and the others follow it densely.
local check = require "gridsmith.check"
local native = require "gridsmith.native"
local symbolic = require "gridsmith.symbolic"

local DENSE, MAX_STRIDES = -1, native.limits.strides

local layout = { DENSE = DENSE }

---@type Scope? The one whose functions are being called.
local current

---@param scope Scope
---@return Scope
function layout.enter(scope)
  current = scope
  return scope
end

local function key_of(name, axis) return name .. " " .. axis end

---@class Spacing What the gate makes of the strides that a caller may choose.
---@field kind "dense"|"padded"|"short"|"zero"
---@field bytes integer Of which each is a multiple.

---@type Spacing
layout.NO_SPACING = { kind = "dense", bytes = 0 }

---A script that branches on a stride plans otherwise for one of these.
---@type Spacing[]
layout.PROBES = {
  { kind = "padded", bytes = 1 },
  { kind = "padded", bytes = 16 },
  { kind = "padded", bytes = 256 },
  { kind = "short", bytes = 1 },
  { kind = "zero", bytes = 0 },
}

local function recorded_stride(scope, number, dense)
  local position = #scope.job.size_names + number - 1
  local given = symbolic.leaf("size", function(inputs) return (inputs.strides or {})[number] or DENSE end, position)
  return symbolic.select(symbolic.at_most(0, given), given, dense)
end

---The outermost free axis gets the finest stride, as in a transposed array. That of an input is as small as can be.
local function short_stride(buffer, numbers, wanted, unit)
  local shape, step, outer = buffer.shape, 1, 1
  for axis = buffer.strided[#buffer.strided] + 2, buffer.role == "input" and 0 or #shape do
    step = step * shape[axis].extent
  end
  for axis, own in ipairs(shape) do
    local stride = symbolic.ceil_div(step, unit) * unit
    if axis == wanted then return stride end
    outer = outer * own.extent
    if numbers[axis] then
      step, outer = stride * outer, 1
    end
  end
end

---No two padded strides leave the same gap, so that mixing them up shows.
local function free_stride(scope, buffer, numbers, axis, dense, bytes)
  if scope.records_strides then return recorded_stride(scope, numbers[axis], dense) end
  local kind, unit, stride = scope.spacing.kind, math.max(scope.spacing.bytes // bytes, 1), dense
  if kind == "dense" then return dense end
  if kind == "padded" then stride = ((dense // unit + 2 * numbers[axis]) | 1) * unit end
  if kind == "short" then stride = short_stride(buffer, numbers, axis, unit) end
  if kind == "zero" and buffer.role == "input" then stride = 0 end
  scope.strides[numbers[axis]] = stride
  scope.is_spaced = scope.is_spaced or kind == "padded" or (stride < dense and buffer.shape[axis].extent > 1)
  return stride
end

---Sets the strides of a buffer's shape, and its count to all that they span.
---@param scope Scope
---@param buffer table
---@param bytes integer Of an element.
function layout.apply(scope, buffer, bytes)
  local free, shape, numbers, dense, span = scope.job.strides or {}, buffer.shape or {}, {}, 1, 1
  for axis = #shape, 1, -1 do
    numbers[axis] = free[key_of(buffer.name, axis)]
    buffer.strided = numbers[axis] and { axis - 1, table.unpack(buffer.strided or {}) } or buffer.strided
  end
  if not buffer.strided then return end
  for axis = #shape, 1, -1 do
    local own = shape[axis]
    own.stride = numbers[axis] and free_stride(scope, buffer, numbers, axis, dense, bytes) or dense
    dense, span = own.extent * own.stride, span + (own.extent - 1) * own.stride
  end
  buffer.count = symbolic.select(symbolic.equal(buffer.count, 0), 0, span)
end

---`args` may read a stride before it has given the shape, so it is called once more for the shapes alone.
---@param name string
---@param axis integer
---@return integer
function layout.stride(name, axis)
  local scope = check.that(current, nil, "gs.stride belongs inside a function of the size, such as `args`")
  check.that(type(name) == "string" and math.type(axis), nil, 'gs.stride takes a name and an axis, such as "x", 1')
  if scope.asked then
    scope.asked[#scope.asked + 1] = { name = name, axis = axis, place = check.caller() }
    return 1
  end
  check.that(
    (scope.job.strides or {})[key_of(name, axis)],
    nil,
    "the stride of '%s' along axis %d is read only sometimes; read it in `args`, for every configuration and size",
    name,
    axis
  )
  if not scope.sketched then
    scope.asked = {}
    local sketched, list = pcall(scope.describe, scope)
    scope.asked, scope.sketched = nil, sketched and list or error(list, 0)
  end
  for _, argument in ipairs(scope.sketched) do
    if argument.name == name then return argument.shape[axis].stride end
  end
end

local function check_strided(buffer, read, names)
  local place, name = read.place, read.name
  check.that(buffer, place, "there is no buffer '%s'%s", name, native.suggest(name, names))
  check.that(
    buffer.shape and (buffer.role == "input" or buffer.role == "output" or buffer.role == "inout"),
    place,
    "'%s' has no strides; they belong to an input, an output or an inout that has a shape, such as {s.rows, s.columns}",
    name
  )
  check.that(buffer.shape[read.axis], place, "'%s' has axes 1 to %d, and no axis %d", name, #buffer.shape, read.axis)
  check.that(not buffer.zeroed, place, "'%s' is zeroed, which would clear its gaps too; leave it dense", name)
  check.that(
    (buffer.comparison or "norm") == "norm",
    place,
    "a strided output is compared by its elements or by gs.norm; leave '%s' dense",
    name
  )
end

---Two buffers with one free stride each are the same memory if they start and end together.
local function check_in_place(list, counts, place)
  for _, output in ipairs(list) do
    for _, name in ipairs(output.in_place or {}) do
      local most = math.max(counts[name] or 0, counts[output.name] or 0)
      check.that(most <= 1, place, "'%s' can be in place of '%s' only with one stride each", output.name, name)
    end
  end
end

---Numbers the strides that a first plan read, in the order of the arguments and of their axes.
---@param job table
---@param asked {name: string, axis: integer, place: string}[]
---@param list table[] The arguments.
function layout.settle(job, asked, list)
  local buffers, names, wanted, counts, count = {}, {}, {}, {}, 0
  for i, argument in ipairs(list) do
    buffers[argument.name], names[i] = argument, argument.name
  end
  for _, read in ipairs(asked) do
    check_strided(buffers[read.name], read, names)
    wanted[key_of(read.name, read.axis)] = true
  end
  job.strides = asked[1] and {}
  for _, argument in ipairs(list) do
    for axis = 1, #(argument.shape or {}) do
      if wanted[key_of(argument.name, axis)] then
        count, counts[argument.name] = count + 1, (counts[argument.name] or 0) + 1
        job.strides[key_of(argument.name, axis)] = count
      end
    end
  end
  check.that(count <= MAX_STRIDES, job.place, "a job reads at most %d strides", MAX_STRIDES)
  check_in_place(list, counts, job.place)
  job.stride_count = count
end

return layout
