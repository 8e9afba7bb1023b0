---Finds out, by launching the kernel in other ways, how its block and its grid may change.
local cuda = require "gridsmith.cuda"
local experiments = require "gridsmith.capture.experiments"
local formulas = require "gridsmith.capture.formulas"
local launches = require "gridsmith.capture.launches"
local native = require "gridsmith.native"

local geometry = {}

local WARP, MOST_THREADS, MOST_TRIED, POISON = 32, 1024, 8, 0x7B

---@class Axis
---@field is_guarded boolean The kernel ignores blocks beyond its work, so its scalars say what that is.
---@field is_free boolean The block's extent can change.
---@field scales boolean The grid must then change with it.
---@field strides boolean Fewer blocks do the same work.
---@field size_name? string If it is not guarded, the grid is an input of the artefact.
---@field block_name? string So is a block that is not free, and that the program varied.
---@field formula? GridFormula One that was shown to hold.

local function with(list, position, value)
  local copy = { table.unpack(list) }
  copy[position] = value
  return copy
end

---@param block integer[]
---@return integer
function geometry.threads(block) return block[1] * block[2] * block[3] end

local function touches_the_same(study, case, change)
  return experiments.same_extents(experiments.extents(study, case.kept, change), case.extents)
end

local function does_the_same(study, case, change)
  local poisons = {}
  for _, slot in ipairs(study.buffers) do
    poisons[slot] = slot.is_replaced and POISON or nil
  end
  return touches_the_same(study, case, change) and experiments.agrees(study, case, change, poisons)
end

---Shared memory is sized for a block, so with any, none is tried that is larger than the program's.
local function other_extent(study, shape, axis)
  local extent, threads = shape.block[axis], geometry.threads(shape.block)
  if extent % 2 == 0 and threads >= 2 * WARP then return extent // 2 end
  return extent > 1 and 2 * threads <= study.most_threads and 2 * extent or nil
end

---A launch of the same size that the program made with another extent.
local function other_shape(case, axis)
  for _, shape in ipairs(case.shapes) do
    if shape.block[axis] ~= case.kept.block[axis] then return shape end
  end
end

---Of the two grids, the smaller is tried first, since a guarded kernel is right on the larger too.
local function study_block(study, case, axis, own)
  local shape, other = case.kept, other_shape(case, axis)
  if other and does_the_same(study, case, { block = other.block, grid = other.grid, shared = other.shared }) then
    own.is_free, own.scales = true, other.grid[axis] ~= shape.grid[axis]
    return
  end
  local extent = not other and other_extent(study, shape, axis)
  if not extent then return end
  local scaled = (shape.grid[axis] * shape.block[axis] + extent - 1) // extent
  for _, blocks in ipairs { math.min(scaled, shape.grid[axis]), math.max(scaled, shape.grid[axis]) } do
    if
      does_the_same(study, case, { block = with(shape.block, axis, extent), grid = with(shape.grid, axis, blocks) })
    then
      own.is_free, own.scales = true, blocks == scaled
      return
    end
  end
end

local function study_axis(study, case, axis)
  local grid = case.kept.grid
  local own = { is_guarded = touches_the_same(study, case, { grid = with(grid, axis, grid[axis] + 1) }) }
  own.strides = axis == 1
    and own.is_guarded
    and grid[1] > 1
    and not case.kept.cooperative
    and does_the_same(study, case, { grid = with(grid, 1, grid[1] // 2) })
    and does_the_same(study, case, { grid = with(grid, 1, math.max(grid[1] // 7, 1)) })
  study_block(study, case, axis, own)
  local letter = ("xyz"):sub(axis, axis)
  if not own.is_guarded then
    own.size_name = launches.add_size_name(study, (own.scales and "threads_" or "blocks_") .. letter)
  end
  if not own.is_free and other_shape({ shapes = study.shapes, kept = case.kept }, axis) then
    own.block_name = launches.add_size_name(study, "block_" .. letter)
  end
  return own
end

---Sets the study's axes and its largest block, from the size that matters most.
---@param study Study
---@param case Case
function geometry.study(study, case)
  local has_shared = case.kept.shared > 0 or cuda.mentions(table.concat(study.reach, " "), "__shared__")
  study.most_threads = has_shared and 1 or MOST_THREADS
  for _, shape in ipairs(study.shapes) do
    study.most_threads = math.max(study.most_threads, geometry.threads(shape.block))
  end
  local axes = {}
  for axis = 1, 3 do
    axes[axis] = study_axis(study, case, axis)
  end
  study.axes = axes
  study.refuse(#study.size_names <= native.limits.size_names, "it has over %d sizes", native.limits.size_names)
end

---The kept launch with one size halved. A guarded axis keeps its grid, which is then more than enough.
local function halved(study, case, name)
  local size, grid = launches.size_of(study, case.kept), { table.unpack(case.kept.grid) }
  for axis, own in ipairs(study.axes) do
    if own.block_name == name then return nil end
    if own.size_name == name then
      grid[axis] = grid[axis] // 2
      size[name] = grid[axis] * (own.scales and case.kept.block[axis] or 1)
    end
  end
  size[name] = size[name] == case.size[name] and size[name] // 2 or size[name]
  return size[name] > 0 and { size = size, grid = grid } or nil
end

---Traces the kernel with each size halved in turn, which tells apart formulas that agree at one size.
---@param study Study
---@param case Case
---@return table<string, {size: gs.Size, grid: integer[], extents: Extents}> probes For those at which it ran.
function geometry.probe(study, case)
  local probes = {}
  for _, name in ipairs(study.size_names) do
    local probe = halved(study, case, name)
    if probe then probe.extents = experiments.extents(study, case.kept, probe) end
    probes[name] = probe and probe.extents and probe
  end
  return probes
end

local function is_borne_out(study, case, probes, axis, formula)
  for _, name in ipairs(formula.factors) do
    local probe = probes[name]
    local blocks = probe and formulas.grid_at(formula, probe.size, case.kept.block[axis])
    if not probe or blocks == probe.grid[axis] then return false end
    local change = { size = probe.size, grid = with(probe.grid, axis, blocks) }
    if not experiments.same_extents(experiments.extents(study, case.kept, change), probe.extents) then return false end
  end
  return true
end

local function candidates_for(study, axis, own)
  local observations = {}
  for i, shape in ipairs(study.shapes) do
    observations[i] = { size = launches.size_of(study, shape), value = shape.grid[axis], block = shape.block[axis] }
  end
  local candidates = (own.scales or own.strides or not own.is_free)
    and formulas.of_grid(study.size_names, observations, true)
  if own.scales or candidates and candidates[1] then return candidates end
  return formulas.of_grid(study.size_names, observations, false)
end

---Gives each guarded axis its formula, if one that fits every launch also holds at a halved size.
---@param study Study
---@param case Case
---@param probes table
function geometry.find_formulas(study, case, probes)
  for axis, own in ipairs(study.axes) do
    local is_used = own.is_guarded and (case.kept.grid[axis] > 1 or case.kept.block[axis] > 1)
    local candidates = is_used and candidates_for(study, axis, own) or {}
    for i = 1, math.min(#candidates, MOST_TRIED) do
      own.formula = own.formula or is_borne_out(study, case, probes, axis, candidates[i]) and candidates[i] or nil
    end
  end
end

return geometry
