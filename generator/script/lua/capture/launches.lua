---Reads a captured kernel's launches: the value of each parameter, and which of them are sizes.
local arguments = require "gridsmith.arguments"
local check = require "gridsmith.check"
local inspection = require "gridsmith.inspection"
local native = require "gridsmith.native"

local launches = {}

local MAX_NAMES, LARGEST_SIZE, LEAST_RUN = native.limits.size_names - 3, 1 << 40, 4
local UNSUPPORTED = {
  CUtensorMap = "a tensor map",
  cudaTextureObject_t = "a texture",
  cudaSurfaceObject_t = "a surface",
}

---@class Slot: Parameter A pointer or a number among the parameters, perhaps within a struct.
---@field label string "view.count"
---@field offset integer
---@field role "buffer"|"null"|"size"|"block"|"counter"|"fixed"|"scalar"
---@field size_name? string

---@class Shape Launches that differ only in where their buffers are.
---@field position integer Among the kernel's, from 0.
---@field block integer[]
---@field grid integer[]
---@field shared integer
---@field launches integer
---@field ns integer
---@field values string In hexadecimal.
---@field value table<Slot, number|boolean>
---@field snapshot? {regions: table[]}

---@class Case One size.
---@field size gs.Size
---@field launches integer
---@field ns integer
---@field shapes Shape[]
---@field kept? Shape One whose memory was kept.
---@field usual Shape The one that the program launched most often.

local function round_up(value, multiple) return (value + multiple - 1) // multiple * multiple end

local function alignment_of(own)
  local widest = not own.fields and own.bytes or 1
  for _, field in ipairs(own.fields or {}) do
    widest = math.max(widest, alignment_of(field))
  end
  return widest
end

local function add_slots(study, own, offset, label)
  local is_plain = own.pointer or own.bytes == 1 or own.bytes == 2 or own.bytes == 4 or own.bytes == 8
  study.refuse(
    not UNSUPPORTED[own.written],
    "'%s' is %s, which a capture does not hold",
    label,
    UNSUPPORTED[own.written]
  )
  study.refuse(not own.points_to_pointers, "'%s' points to pointers, which cannot be rebuilt", label)
  if own.fields then
    local used = 0
    for _, field in ipairs(own.fields) do
      used = round_up(used, alignment_of(field))
      add_slots(study, field, offset + used, label .. "." .. field.name)
      used = used + field.bytes
    end
    is_plain = round_up(used, alignment_of(own)) == own.bytes
  else
    own.type = own.type or own.pointer and "u8" or "i" .. 8 * own.bytes
    own.type = arguments.is_complex(own.type) and not own.pointer and "i64" or own.type
    own.label, own.offset, study.slots[#study.slots + 1] = label, offset, own
  end
  study.refuse(is_plain, "the fields of '%s', which is a %s, cannot be worked out", label, own.spelled)
end

local function value_at(slot, bytes)
  local element = arguments.TYPES[slot.type]
  local is_signed = not slot.pointer and (element.is_signed or element.bytes == 8) and not element.is_real
  local bits = string.unpack((is_signed and "<i" or "<I") .. slot.bytes, bytes, slot.offset + 1)
  if slot.pointer or not (element.is_real or slot.type == "bool") then return bits end
  if slot.type == "bool" then return bits ~= 0 end
  return inspection.value(slot.type, bits)
end

local function read_shapes(study)
  local last = study.kernel.parameters[#study.kernel.parameters] or { 0, 0 }
  for i, shape in ipairs(study.kernel.shapes) do
    local bytes = shape.values:gsub("%x%x", function(digits) return string.char(tonumber(digits, 16)) end)
    shape.position, shape.value = i - 1, {}
    for _, slot in ipairs(#bytes == last[1] + last[2] and study.slots or {}) do
      shape.value[slot] = value_at(slot, bytes)
    end
    study.shapes[#study.shapes + 1] = #bytes == last[1] + last[2] and shape or nil
  end
end

---The values that a slot takes, in rising order.
---@param shapes Shape[]
---@param slot Slot
---@return integer[]
function launches.values_of(shapes, slot)
  local seen, values = {}, {}
  for _, shape in ipairs(shapes) do
    local value = shape.value[slot]
    values[#values + 1] = not seen[value] and value or nil
    seen[value] = true
  end
  table.sort(values)
  return values
end

local function is_integer(slot) return not slot.pointer and slot.type:find "^[iu]" end

local function decides_grid(study, slot)
  local grids = {}
  for _, shape in ipairs(study.shapes) do
    local key, grid = { table.unpack(shape.block) }, table.concat(shape.grid, " ") .. " " .. shape.shared
    for _, other in ipairs(study.slots) do
      key[#key + 1] = other ~= slot and is_integer(other) and shape.value[other] or nil
    end
    key = table.concat(key, " ")
    if (grids[key] or grid) ~= grid then return true end
    grids[key] = grid
  end
  return false
end

---Some kernels are told their block's width, though they could read it.
local function is_block_width(study, slot, values)
  for _, shape in ipairs(study.shapes) do
    if shape.value[slot] ~= shape.block[1] then return false end
  end
  return #values > 1 or slot.name:lower():find "block_?size" or slot.name:lower():find "threads"
end

---An integer that counts steps, or is a seed or a flag, says nothing of how large the problem is.
local function role_of(study, slot)
  local values = launches.values_of(study.shapes, slot)
  local least, most = values[1], values[#values]
  if is_block_width(study, slot, values) then return "block" end
  if #values == 1 then return most >= 2 and most <= LARGEST_SIZE and "size" or "fixed" end
  if least < 0 or most > LARGEST_SIZE then return "counter" end
  local counts = least == 0 or #values >= LEAST_RUN and most - least == #values - 1
  return counts and not decides_grid(study, slot) and "counter" or "size"
end

---A name that no size or other argument has yet, and that Lua can use after a dot.
---@param study Study
---@param wanted string
---@param owner? Slot
---@return string
function launches.add_size_name(study, wanted, owner)
  local is_taken = wanted == "weight" or not load("return s." .. wanted)
  for _, slot in ipairs(study.slots) do
    is_taken = is_taken or slot ~= owner and (slot.size_name == wanted or slot.role ~= "size" and slot.name == wanted)
  end
  if is_taken then return launches.add_size_name(study, wanted .. "_", owner) end
  table.insert(study.size_names, wanted)
  return wanted
end

local function assign_roles(study)
  local sizes = 0
  for _, slot in ipairs(study.slots) do
    slot.role = slot.pointer and "buffer" or is_integer(slot) and role_of(study, slot) or "scalar"
    sizes = sizes + (slot.role == "size" and 1 or 0)
  end
  for i = #study.slots, 1, -1 do
    local slot = study.slots[i]
    if sizes > MAX_NAMES and slot.role == "size" and #launches.values_of(study.shapes, slot) == 1 then
      slot.role, sizes = "fixed", sizes - 1
    end
  end
  study.refuse(sizes <= MAX_NAMES, "more than %d of its integers vary", MAX_NAMES)
  for _, slot in ipairs(study.slots) do
    slot.size_name = slot.role == "size" and launches.add_size_name(study, slot.name, slot) or nil
  end
end

---Sets the study's slots, shapes and size names.
---@param study Study
function launches.read(study)
  local spans = study.kernel.parameters
  for i = 1, math.max(#spans, #study.parameters) do
    local own = study.parameters[i]
    check.that(
      own and spans[i] and own.bytes == spans[i][2],
      study.source.request.path,
      "parameter %d of %s is not as the program had it; give the source that the program was built from, "
        .. "and its options with --flag",
      i,
      study.kernel.name
    )
    add_slots(study, own, spans[i][1], own.name)
  end
  read_shapes(study)
  assign_roles(study)
end

---@param study Study
---@param shape Shape
---@return gs.Size
function launches.size_of(study, shape)
  local size = {}
  for _, slot in ipairs(study.slots) do
    if slot.size_name then size[slot.size_name] = shape.value[slot] end
  end
  for axis, own in ipairs(study.axes) do
    if own.size_name then size[own.size_name] = shape.grid[axis] * (own.scales and shape.block[axis] or 1) end
    if own.block_name then size[own.block_name] = shape.block[axis] end
  end
  return size
end

---Of blocks that were launched about as often, the quickest is the fairest baseline.
local function usual_shape(shapes)
  local blocks, most, usual = {}, 0, nil
  for _, shape in ipairs(shapes) do
    local key = table.concat(shape.block, " ")
    local own = blocks[key] or { shape = shape, launches = 0, ns = 0 }
    blocks[key], own.launches, own.ns = own, own.launches + shape.launches, own.ns + shape.ns
    most = math.max(most, own.launches)
  end
  for _, key in ipairs(check.sorted_keys(blocks)) do
    local own = blocks[key]
    local is_quicker = not usual or own.ns * 1.0 * usual.launches < usual.ns * 1.0 * own.launches
    usual = own.launches >= 0.9 * most and is_quicker and own or usual
  end
  return usual.shape
end

---The sizes that have a launch whose memory was kept, by falling GPU time.
---@param study Study
---@return Case[]
function launches.cases(study)
  local by_size, cases = {}, {}
  for _, shape in ipairs(study.shapes) do
    local size = launches.size_of(study, shape)
    local case = by_size[check.pairs_text(size)] or { size = size, launches = 0, ns = 0, shapes = {} }
    by_size[check.pairs_text(size)], case.launches, case.ns = case, case.launches + shape.launches, case.ns + shape.ns
    table.insert(case.shapes, shape)
    if shape.snapshot and not case.kept then
      case.kept, cases[#cases + 1] = shape, case
    end
  end
  for _, case in ipairs(cases) do
    case.usual = usual_shape(case.shapes)
  end
  table.sort(cases, function(a, b) return a.ns > b.ns or a.ns == b.ns and a.kept.position < b.kept.position end)
  return cases
end

---A shape's parameters in hexadecimal, with other values for some integers.
---@param shape Shape
---@param changes table<Slot, integer>
---@return string
function launches.values_with(shape, changes)
  local values = shape.values
  for slot, value in pairs(changes) do
    local digits = ("<i8")
      :pack(value)
      :sub(1, slot.bytes)
      :gsub(".", function(byte) return ("%02x"):format(byte:byte()) end)
    values = values:sub(1, 2 * slot.offset) .. digits .. values:sub(2 * (slot.offset + slot.bytes) + 1)
  end
  return values
end

return launches
