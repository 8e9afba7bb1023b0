---The shapes of a job's arguments as expressions of its sizes, by which a wheel infers sizes and allocates outputs.
local plan = require "gridsmith.plan"
local record = require "gridsmith.record"
local symbolic = require "gridsmith.symbolic"

local signature = {}

local function extents_of(argument)
  local extents = {}
  for axis, own in ipairs(argument.shape or { { extent = argument.count } }) do
    extents[axis] = own.extent
  end
  return extents
end

local function size_at(position) return { op = "size", operands = { position - 1 } } end

---A balanced sum, in which the term of the size that is asked for is the only one that is not 0.
local function looked_up(job, values, first, last)
  if first < last then
    local middle = (first + last) // 2
    return { op = "+", operands = { looked_up(job, values, first, middle), looked_up(job, values, middle + 1, last) } }
  end
  local is_there = symbolic.operand(true)
  for position, name in ipairs(job.size_names) do
    local equal = { op = "gs.equal", operands = { size_at(position), job.sizes[first][name] } }
    is_there = position == 1 and equal or { op = "gs.all", operands = { is_there, equal } }
  end
  return { op = "gs.select", operands = { is_there, values[first], 0 } }
end

---An extent that has these values at the listed sizes.
local function fitted(job, values)
  local function all(value_at)
    for i, value in ipairs(values) do
      if value ~= value_at(job.sizes[i]) then return false end
    end
    return true
  end
  for position, name in ipairs(job.size_names) do
    if all(function(size) return size[name] end) then return size_at(position) end
  end
  return all(function() return values[1] end) and values[1] or looked_up(job, values, 1, #values)
end

---A script without `accepts` may do anything with a size, so its record is used only where the listed sizes bear it out.
local function tabulated(job, config, gpu, recorded)
  local tables, shapes = {}, {}
  for i, size in ipairs(job.sizes) do
    tables[i] = plan.scope(job, config, size, gpu):describe()
  end
  for position, argument in ipairs(tables[1]) do
    shapes[position] = {}
    for axis in ipairs(extents_of(argument)) do
      local values, extent = {}, recorded and recorded[position] and extents_of(recorded[position])[axis]
      for i, size in ipairs(job.sizes) do
        values[i] = extents_of(tables[i][position])[axis] or 0
        local evaluated, value = pcall(symbolic.evaluate, extent, { s = size, gpu = gpu })
        extent = evaluated and value == values[i] and extent or nil
      end
      shapes[position][axis] = extent or fitted(job, values)
    end
  end
  return shapes
end

---@param job table
---@param config gs.Config
---@param size gs.Size
---@param gpu gs.Gpu
---@return (Expression|integer)[][] shapes For each argument. One that has only a count has that as its one extent.
function signature.shapes(job, config, size, gpu)
  local scope = record.scope(job, config, size, gpu)
  if not job.accepts then
    local traced, recorded = pcall(scope.describe, scope)
    return tabulated(job, config, gpu, traced and recorded or nil)
  end
  local shapes = {}
  for position, argument in ipairs(scope:describe()) do
    shapes[position] = extents_of(argument)
  end
  return shapes
end

return signature
