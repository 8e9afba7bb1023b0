---Launches a captured kernel again, perhaps changed, to see what it touches and what it gives.
local arguments = require "gridsmith.arguments"
local check = require "gridsmith.check"
local inspection = require "gridsmith.inspection"
local launches = require "gridsmith.capture.launches"
local program = require "gridsmith.program"

local experiments = {}

-- An error is taken for rounding if it is within so many of the type's tolerances, and this share, of a typical value.
local ROUNDING_TOLERANCES, ROUNDING_SHARE = 20, 0.02

---@class Change What differs from the kept launch.
---@field grid? integer[]
---@field block? integer[]
---@field shared? integer
---@field size? gs.Size

---@class Extent Bytes from a pointer.
---@field first integer
---@field last integer One past the last; 0 if nothing was touched.
---@field is_read boolean
---@field is_written boolean

---@alias Extents table<Slot, Extent>

---Compiles the kernel as it is, and traced.
---@param study Study
function experiments.prepare(study)
  local source, names, units = study.source, {}, {}
  local on_host = source.request.arch == "host"
  for i, variable in ipairs(study.variables) do
    names[i] = variable.name
  end
  for i, traced in ipairs { false, true } do
    local fields = { kernels = { study.kernel.name }, variables = names, traced = traced, ptx = traced and not on_host }
    if on_host then
      fields.compiler, fields.target = "host", "host"
    end
    units[i] = program.unit(source, fields)
  end
  local plain, traced = table.unpack(inspection.compile(units))
  check.that(not (plain.log or traced.log), source.request.path, "it does not compile:\n%s", plain.log or traced.log)
  study.images = { [false] = plain.image, [true] = traced.image }
end

---@param shape Shape
---@param owner Slot|Variable
---@return table? region
---@return integer? position From 0.
function experiments.region_of(shape, owner)
  for i, region in ipairs(shape.snapshot.regions) do
    if region.variable == (owner.symbol or "") and (owner.symbol or region.offset == owner.offset) then
      return region, i - 1
    end
  end
end

local function relaunch(study, shape, change, changed_values, traced, comparisons)
  local variables = {}
  for i, variable in ipairs(study.variables) do
    variables[i] = select(2, experiments.region_of(shape, variable))
  end
  for _, slot in ipairs(study.slots) do
    if slot.size_name and change.size then changed_values[slot] = change.size[slot.size_name] end
    if slot.role == "block" and change.block then changed_values[slot] = change.block[1] end
  end
  return inspection.relaunch {
    shape = shape.position,
    grid = change.grid or shape.grid,
    block = change.block or shape.block,
    cluster = shape.cluster,
    shared = change.shared or shape.shared,
    cooperative = shape.cooperative,
    values = launches.values_with(shape, changed_values),
    variables = variables,
    comparisons = comparisons,
    traced = traced,
    image = study.images[traced],
  }
end

local function widen(extent, footprint)
  for _, way in ipairs { "read", "written" } do
    local first, last = table.unpack(footprint[way])
    if first ~= last then
      extent.first, extent.last = math.min(extent.first or first, first), math.max(extent.last, last)
      extent["is_" .. way] = true
    end
  end
end

---What the kernel touches of each buffer, with its counters as they were and at the ends of their ranges.
---@param study Study
---@param shape Shape
---@param change Change
---@return Extents? extents
---@return string? failure
function experiments.extents(study, shape, change)
  local variations, extents = { {} }, {}
  for _, slot in ipairs(study.slots) do
    for _, value in ipairs(slot.also or {}) do
      variations[#variations + 1] = { [slot] = value }
    end
  end
  for _, changed_values in ipairs(variations) do
    local result = relaunch(study, shape, change, changed_values, true)
    if result.failure then return nil, result.failure end
    for _, slot in ipairs(study.buffers) do
      extents[slot] = extents[slot] or { last = 0 }
      widen(extents[slot], result.footprints[select(2, experiments.region_of(shape, slot)) + 1])
    end
  end
  return extents
end

---@param left Extents?
---@param right Extents
---@return boolean
function experiments.same_extents(left, right)
  for slot, extent in pairs(right) do
    if not left or left[slot].first ~= extent.first or left[slot].last ~= extent.last then return false end
  end
  return true
end

local function is_rounding(slot, agreement)
  local share = math.min(ROUNDING_TOLERANCES * arguments.TYPES[slot.type].rel, ROUNDING_SHARE)
  return not agreement.has_gaps and share > 0 and agreement.worst <= share * agreement.typical
end

---Whether the kernel gives the captured outputs. Errors of rounding that miss the usual tolerance are
---noted in each buffer's `error`.
---@param study Study
---@param case Case Whose `bytes` are known.
---@param change Change
---@param poisons table<Slot, integer> A byte to fill a buffer with beforehand.
---@return boolean
---@return string? cause
function experiments.agrees(study, case, change, poisons)
  local compared, comparisons = {}, {}
  for _, slot in ipairs(study.buffers) do
    if slot.is_written then
      local region = select(2, experiments.region_of(case.kept, slot))
      compared[#compared + 1] = slot
      comparisons[#compared] = { region = region, type = slot.type, bytes = case.bytes[slot], poison = poisons[slot] }
    end
  end
  local result = relaunch(study, case.kept, change, {}, false, comparisons)
  for i, agreement in ipairs(result.agreements) do
    if agreement.complaint and not is_rounding(compared[i], agreement) then
      return false,
        (agreement.complaint:gsub("'it'", "'" .. compared[i].label .. "'"):gsub("\nit", "\n" .. compared[i].name))
    end
  end
  for i, agreement in ipairs(result.agreements) do
    if agreement.complaint then compared[i].error = math.max(compared[i].error or 0, agreement.worst) end
  end
  return not result.failure, result.failure
end

return experiments
