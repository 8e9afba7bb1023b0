---Works out each buffer's length and direction, and refuses what a script cannot describe.
local arguments = require "gridsmith.arguments"
local cuda = require "gridsmith.cuda"
local experiments = require "gridsmith.capture.experiments"
local inspection = require "gridsmith.inspection"
local launches = require "gridsmith.capture.launches"
local parameters = require "gridsmith.parameters"

local buffers = {}

-- As a real of any width, one is huge and the other hugely negative. No right value equals both.
local POISONS = { 0x7B, 0xFB }

---@class Variable: Parameter A __constant__ or __device__ variable that the kernel reads.
---@field symbol string

local function has_changed(region) return table.concat(region.before, " ") ~= table.concat(region.after, " ") end

---One that the source gives a value, and that no host code sets, needs nothing from the capture.
local function is_built_in(study, name)
  for _, declaration in ipairs(study.reach) do
    if declaration:find("%f[%w_]" .. name .. "[%w%s_%[%]*]*=") and not declaration:find "^[^=]*%(" then
      for call in study.source.text:gmatch "Symbol%w*%s*(%b())" do
        if cuda.mentions(call, name) then return false end
      end
      return true
    end
  end
  return false
end

local function add_variable(study, region, name)
  local short = name:match "[%w_]*$"
  if short == "" or not cuda.mentions(table.concat(study.reach, " "), short) then return end
  study.refuse(not has_changed(region), "it changes the variable '%s', and only buffers can be outputs", name)
  if is_built_in(study, short) then return end
  local own = parameters.of_variable(study.source, study.kernel.name, name)
  study.refuse(own and own.bytes == region.bytes, "the variable '%s' is not as the program had it", name)
  study.refuse(not (own.points_to_pointers or region.holds_pointers), "the variable '%s' holds pointers", name)
  own.symbol, own.type, own.label = region.variable, own.type or "u8", name
  table.insert(study.variables, own)
end

local function find_variables(study, shape)
  local regions, symbols = {}, {}
  for _, region in ipairs(shape.snapshot.regions) do
    if region.variable ~= "" then
      regions[#regions + 1], symbols[#symbols + 1] = region, region.variable
    end
  end
  for i, name in ipairs(inspection.demangle(symbols)) do
    add_variable(study, regions[i], name)
  end
end

---Sets the study's buffers and variables, from the launch that matters most.
---@param study Study
---@param shape Shape
function buffers.find(study, shape)
  for _, slot in ipairs(study.slots) do
    local region = experiments.region_of(shape, slot)
    slot.role = slot.pointer and shape.value[slot] == 0 and "null" or slot.role
    study.refuse(slot.pointer or not region, "'%s' holds a pointer, but its type does not say to what", slot.label)
    study.refuse(region or slot.role ~= "buffer", "'%s' points to no memory of the device", slot.label)
    study.refuse(not (region and region.holds_pointers), "'%s' points to pointers, which cannot be rebuilt", slot.label)
    study.buffers[#study.buffers + 1] = region and slot
  end
  find_variables(study, shape)
end

---Whether a kept launch has the same null pointers as the one that the buffers were found in.
---@param study Study
---@param shape Shape
---@return boolean
function buffers.are_all_in(study, shape)
  for _, slot in ipairs(study.slots) do
    if slot.pointer and (slot.role == "buffer") ~= (experiments.region_of(shape, slot) ~= nil) then return false end
  end
  for _, variable in ipairs(study.variables) do
    if not experiments.region_of(shape, variable) then return false end
  end
  return true
end

---The bytes up to the end of the allocation, or to the next buffer in it.
local function room_of(study, shape, slot)
  local own = experiments.region_of(shape, slot)
  local room = own.bytes
  for _, other in ipairs(study.buffers) do
    local gap = experiments.region_of(shape, other).address - own.address
    room = gap > 0 and math.min(room, gap) or room
  end
  return room
end

---A trace does not see every kind of access, so a buffer in which it saw none gets all its room.
local function measure(study, case, slot)
  local extent, region = case.extents[slot], experiments.region_of(case.kept, slot)
  local element, room = arguments.TYPES[slot.type].bytes, room_of(study, case.kept, slot)
  study.refuse((extent.first or 0) >= 0, "it touches memory before the pointer '%s'", slot.label)
  study.refuse(extent.last <= region.bytes, "it touches memory past the end of the allocation of '%s'", slot.label)
  slot.is_read = slot.is_read or extent.is_read or extent.last == 0
  slot.is_written = slot.is_written or extent.is_written or extent.last == 0 and not slot.const and has_changed(region)
  slot.has_room = slot.has_room or extent.last > 0 and extent.last < room
  case.bytes[slot] = (extent.last > 0 and math.min(extent.last + element - 1, region.bytes) or room)
    // element
    * element
end

local function overlaps(case, left, right)
  local gap = experiments.region_of(case.kept, right).address - experiments.region_of(case.kept, left).address
  return left ~= right and gap < case.bytes[left] and -gap < case.bytes[right],
    gap == 0 and case.bytes[left] == case.bytes[right]
end

---An output may be the very memory of an input. No other overlap with a written buffer can be served.
local function check_overlap(study, case, is_early)
  for _, written in ipairs(study.buffers) do
    for _, other in ipairs(written.is_written and study.buffers or {}) do
      local overlap, is_same = overlaps(case, written, other)
      local is_in_place = is_same and not other.is_written and (is_early or written.is_replaced)
      study.refuse(not overlap or is_in_place, "'%s' is written, and overlaps '%s'", written.label, other.label)
      written.in_place = written.in_place or overlap and {} or nil
      if overlap then written.in_place[other.name] = true end
    end
  end
end

---Finds what a kept launch touches, and requires it to give the captured output again.
---@param study Study
---@param case Case
function buffers.measure(study, case)
  local extents, failure = experiments.extents(study, case.kept, {})
  study.refuse(
    extents,
    "it fails when it is launched again (%s); does it follow a pointer that is in a buffer?",
    failure
  )
  case.extents, case.bytes = extents, {}
  local writes = false
  for _, slot in ipairs(study.buffers) do
    measure(study, case, slot)
    writes = writes or slot.is_written
  end
  check_overlap(study, case, true)
  study.refuse(writes, "it writes to no buffer, so there would be nothing to check")
  local agrees, cause = experiments.agrees(study, case, {}, {})
  study.refuse(
    agrees,
    "it does not give the captured output again. It may have a race, or depend on the order of its blocks, or on the "
      .. "clock; or the program was built with other options, which --flag passes on: %s",
    cause
  )
end

local function is_independent(study, cases, slots)
  for _, case in ipairs(cases) do
    for _, byte in ipairs(POISONS) do
      local poisons = {}
      for _, slot in ipairs(slots) do
        poisons[slot] = byte
      end
      if not experiments.agrees(study, case, {}, poisons) then return false end
    end
  end
  return true
end

---Sets `is_replaced` for each buffer that is written in full, whatever it held. With another value of
---a scalar, a buffer that is read may matter, and one that a counter indexes is written elsewhere.
---@param study Study
---@param case Case
function buffers.find_outputs(study, case)
  local roles, candidates = {}, {}
  for _, slot in ipairs(study.slots) do
    roles[slot.role] = true
  end
  for _, slot in ipairs(study.buffers) do
    local is_candidate = slot.is_written and not roles.counter and not (slot.is_read and roles.scalar)
    candidates[#candidates + 1] = is_candidate and case.extents[slot].first == 0 and slot or nil
  end
  local all = #candidates > 1 and is_independent(study, { case }, candidates)
  for _, slot in ipairs(candidates) do
    slot.is_replaced = all or is_independent(study, { case }, { slot })
  end
end

---Clears `is_replaced` where it does not hold at other sizes. It is then known which overlaps can be served.
---@param study Study
---@param others Case[]
function buffers.confirm_outputs(study, others)
  for _, slot in ipairs(study.buffers) do
    slot.is_replaced = slot.is_replaced and is_independent(study, others, { slot })
  end
  for _, case in ipairs(study.cases) do
    check_overlap(study, case, false)
  end
end

---The bytes that the pointer was always aligned to, up to 16.
---@param study Study
---@param slot Slot
---@return integer
function buffers.alignment(study, slot)
  for _, value in ipairs(launches.values_of(study.shapes, slot)) do
    if value > 0 then return math.max(math.min(value, 16), arguments.TYPES[slot.type].bytes) end
  end
  return 16
end

return buffers
