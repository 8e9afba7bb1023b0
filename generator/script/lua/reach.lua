---The sizes that a configuration reaches: where it is checked, and what it can serve.
local baseline = require "gridsmith.baseline"
local check = require "gridsmith.check"
local plan = require "gridsmith.plan"
local record = require "gridsmith.record"
local symbolic = require "gridsmith.symbolic"

local reach = {}

local MULTIPLES, FARTHEST = { 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024 }, 1 << 40

---@class Reach
---@field job table
---@field size gs.Size
---@field baked table<string, boolean> Sizes that are compiled in, and so cannot change.
---@field has_data boolean Its data comes from files or tables, which fit only some sizes.
---@field admits fun(size: gs.Size): boolean

---@return Reach
local function reach_of(job, config, size, gpu)
  local recorded, _, _, baked = record.trace(job, config, size, gpu)
  local function admits(candidate)
    for name in pairs(baked) do
      if candidate[name] ~= size[name] then return false end
    end
    return record.accepted(plan.scope(job, config, candidate, gpu))
  end
  local has_data = record.is_too_costly(recorded, {}, size) or job.reference_kind == "files"
  return { job = job, size = size, baked = baked, admits = admits, has_data = has_data }
end

---The sizes at which a configuration can be checked. A baseline that is the reference must run there too.
---@return Reach
function reach.checkable(job, config, size, gpu)
  local self = reach_of(job, config, size, gpu)
  if job.reference_kind == "baseline" then
    local own, by_config = self.admits, {}
    function self.admits(candidate)
      local reference = own(candidate) and baseline.near(job, candidate, gpu)
      if not reference then return false end
      local key = check.pairs_text(reference)
      by_config[key] = by_config[key] or reach_of(job, reference, size, gpu).admits
      return by_config[key](candidate)
    end
  end
  return self
end

---A size with each value at an odd multiple, from what `start` gives upward, and within any domain.
local function odd_size(self, start, multiple)
  local size = {}
  for i, name in ipairs(self.job.size_names) do
    local span = self.job.spans and self.job.spans[i] or { first = 0, last = math.maxinteger, multiple = 1 }
    local value, unit = start(name, i), multiple * span.multiple
    value = value <= span.first and multiple == 1 and span.first
      or (symbolic.ceil_div(math.max(value, span.first), unit) | 1) * unit
    size[name] = self.baked[name] and self.size[name] or math.min(value, span.last)
  end
  return size
end

local function first_admitted(self, start)
  for _, multiple in ipairs(MULTIPLES) do
    local candidate = odd_size(self, start, multiple)
    if self.admits(candidate) then return candidate end
  end
end

local function small(self, start)
  return function(_, i)
    return start == 1 and 1 or start + 6 * (i - 1) + (self.job.spans and self.job.spans[i].first or 0)
  end
end

---@param job table
---@param config gs.Config
---@param size gs.Size
---@param gpu gs.Gpu
---@return gs.Size[] sizes The script's own, or else the smallest and a few awkward ones.
function reach.check_sizes(job, config, size, gpu)
  if not job.accepts then return {} end
  local self, sizes = reach_of(job, config, size, gpu), {}
  check.that(
    job.check_sizes or not self.has_data,
    job.place,
    "this job's data comes from files or tables; give `check_sizes` that have data, or remove `accepts`"
  )
  for _, candidate in ipairs(job.check_sizes or {}) do
    if self.admits(candidate) then sizes[#sizes + 1] = candidate end
  end
  for _, start in ipairs(job.check_sizes and {} or { 1, 37, 259 }) do
    sizes[#sizes + 1] = reach.small_size(self, start)
  end
  return sizes
end

---What sizes are measured from: the largest tuned of each, or the least of the domain.
local function origin_of(job)
  local origin = {}
  for i, name in ipairs(job.size_names) do
    origin[name] = job.spans and math.max(job.spans[i].first, 1) or 1
    for _, size in ipairs(job.spans and {} or job.sizes) do
      origin[name] = math.max(origin[name], size[name])
    end
  end
  return origin
end

---A start in which the sizes that `moves` holds are so many times the origin, and the others small.
local function along(self, origin, moves, factor)
  local others = small(self, 37)
  return function(name, i)
    return moves[name] and math.floor(math.min(origin[name] * factor, FARTHEST)) or others(name, i)
  end
end

local function with(size, name, value)
  local copy = {}
  for key, own in pairs(size) do
    copy[key] = key == name and value or own
  end
  return copy
end

---Takes one size as far as is admitted, in ever finer round steps, as divisibility may need.
local function stretched(self, size, name)
  local step = FARTHEST
  for _ = 1, 200 do
    local further = with(size, name, (size[name] // step + 1) * step)
    if further[name] <= FARTHEST and self.admits(further) then
      size = further
    elseif step == 1 then
      break
    else
      step = step // 2
    end
  end
  return size
end

local function series_of(self, origin, moves)
  local series, last = { sizes = {} }, first_admitted(self, along(self, origin, moves, 1))
  for doublings = 1, 40 do
    local size = first_admitted(self, along(self, origin, moves, 1 << doublings))
    if not size or last and check.pairs_text(size) == check.pairs_text(last) then break end
    series.sizes[#series.sizes + 1], last = size, size
  end
  last = last or self.admits(self.size) and self.size
  series.is_bounded = last and true or false
  for _, name in ipairs(last and self.job.size_names or {}) do
    if moves[name] then last = stretched(self, last, name) end
    series.is_bounded = series.is_bounded and last[name] < FARTHEST // 2
  end
  series.sizes[#series.sizes + 1] = series.is_bounded and last or nil
  return series
end

---@param job table
---@param config gs.Config
---@param size gs.Size
---@param gpu gs.Gpu
---@return table larger As generator/model/questions.h has them: one for each size, and one for all together.
function reach.larger_sizes(job, config, size, gpu)
  local self, origin, list, all = reach.checkable(job, config, size, gpu), origin_of(job), {}, {}
  for _, name in ipairs(self.has_data and {} or job.size_names) do
    all[name] = not self.baked[name] or nil
    list[#list + 1] = all[name] and series_of(self, origin, { [name] = true })
  end
  list[#list + 1] = #list > 1 and series_of(self, origin, all) or nil
  return { all = list, largest = origin }
end

---@param job table
---@param config gs.Config
---@param size gs.Size
---@param gpu gs.Gpu
---@return gs.Size[]
function reach.probes(job, config, size, gpu)
  local self, origin, sizes, seen = reach_of(job, config, size, gpu), origin_of(job), {}, {}
  local function add(candidate)
    local text = check.pairs_text(candidate)
    if not seen[text] then sizes[#sizes + 1] = candidate end
    seen[text] = true
  end
  for _, multiple in ipairs { 1, 2, 4, 8, 16, 64, 256, 1024 } do
    add(odd_size(self, small(self, 1), multiple))
    add(odd_size(self, small(self, 259), multiple))
    for _, name in ipairs(job.size_names) do
      for _, factor in ipairs { 0.25, 1, 2, 4, 64 } do
        add(with(size, name, odd_size(self, along(self, origin, { [name] = true }, factor), multiple)[name]))
      end
    end
  end
  return sizes
end

local function serves(job, config, size, gpu)
  local scope = plan.scope(job, config, size, gpu)
  for _, constraint in ipairs(job.domain and job.where or {}) do
    if not constraint(scope.c, scope.s, scope.gpu) then return false end
  end
  return record.accepted(scope) and plan.fits(scope, true)
end

---@param job table
---@param config gs.Config
---@param home gs.Size
---@param gpu gs.Gpu
---@param sizes gs.Size[]
---@return gs.Size[]
function reach.served(job, config, home, gpu, sizes)
  local served, admits = {}, not job.domain and reach_of(job, config, home, gpu).admits
  for _, size in ipairs(sizes) do
    local answered, verdict = pcall(serves, job, config, size, gpu) -- the artefact refuses what cannot be planned
    served[#served + 1] = answered and verdict and (not admits or admits(size)) and size or nil
  end
  return served
end

reach.with = with

---@param self Reach
---@param start integer
---@return gs.Size? size One that is admitted, with odd values from `start` upward.
function reach.small_size(self, start) return first_admitted(self, small(self, start)) end

return reach
